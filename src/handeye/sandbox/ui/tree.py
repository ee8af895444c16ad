"""A whole screen's nodes as a flat list of those that can be listed, hit or measured, and as HTML."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from html import escape

from handeye.sandbox.ui.node import Node
from handeye.sandbox.ui.ui import UI

_PASSIVE = ("text", "heading")


@dataclass(slots=True, eq=False)
class Part:
    index: int  # in painting order
    node: Node
    key: str  # unique on the screen, and steady while the same screen shows
    parent: "Part | None"
    ui: UI
    scope: str
    listed: bool

    def lineage(self) -> Iterator["Part"]:
        """Itself, then its ancestors."""
        part: Part | None = self
        while part:
            yield part
            part = part.parent

    @property
    def label(self) -> str:
        node = self.node
        if "icon-button" in node.css and not self.ui.world.variant.labelled_icons:
            return ""
        return node.label or ("" if node.scrolls else node.text())


class Tree:
    def __init__(self, root: Node) -> None:
        self.root = root
        self.parts: list[Part] = []
        self.by_key: dict[str, Part] = {}
        self.solids: list[Part] = []
        self._counts: dict[str, int] = {}
        self._collect(root, None, root.owner, root.scope, captioned=False)

    def find(self, scope: str, key: str) -> Part | None:
        return self.by_key.get(f"{scope}/{key}")

    @cached_property
    def html(self) -> str:
        """Each part's element carries its index as `data-i`."""
        pieces: list[str] = []
        indexes = {part.node: part.index for part in self.parts}

        def write(node: Node) -> None:
            index = f' data-i="{indexes[node]}"' if node in indexes else ""
            style = f' style="{escape(node.style)}"' if node.style else ""
            pieces.append(f'<div class="{escape(node.classes)}"{style}{index}>{node.markup}')
            for child in node.children:
                if isinstance(child, str):
                    pieces.append(escape(child, quote=False))
                else:
                    write(child)
            pieces.append("</div>")

        write(self.root)
        return "".join(pieces)

    def _collect(self, node: Node, parent: Part | None, ui: UI, scope: str, captioned: bool) -> None:
        if node.owner:
            ui, scope = node.owner, node.scope
        listed = bool(node.role) and not (captioned and node.role in _PASSIVE)
        reacts = node.on or node.hold or node.double or node.drop or node.carries or node.shortcuts or node.control
        if listed or reacts or node.key or node.solid or node.scrolls or node.span or node.owner:
            key = f"{scope}/{node.key or (node.text() if listed else '')}"
            count = self._counts[key] = self._counts.get(key, 0) + 1
            parent = Part(len(self.parts), node, key if count == 1 else f"{key}#{count}", parent, ui, scope, listed)
            self.parts.append(parent)
            self.by_key[parent.key] = parent
            if node.solid:
                self.solids.append(parent)
        for child in node.children:
            if isinstance(child, Node):
                self._collect(child, parent, ui, scope, captioned or listed)
