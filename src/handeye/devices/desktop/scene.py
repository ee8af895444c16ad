"""One monitor at one moment: its windows and elements, and the one transform between its frame and input units."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from handeye.core.geometry import Box, Size, to_pixel
from handeye.core.observation import Element, Target
from handeye.core.wording import quoted, shortened
from handeye.devices.desktop.system import Node, Position, Tree, Window, active_window, holds, overlap, window_at

MAX_ELEMENTS = 400
MAX_CONTEXT = 1000
_INERT = ("text", "heading", "image", "scrollable")
_FOR_THE_GATE = ("editable", "default")


@dataclass(frozen=True)
class Scene:
    monitor: Box
    size: Size  # of the frame
    windows: Sequence[Window]
    tree: Tree

    def position(self, point: tuple[float, float]) -> Position:
        (x, y), (across, down) = to_pixel(point, self.size), self._pixels_per_unit
        return self.monitor.left + int(x / across), self.monitor.top + int(y / down)

    def in_frame(self, box: Box) -> Box | None:
        if not (part := overlap(box, self.monitor)):
            return None
        origin, scale = self.monitor[:2] * 2, self._pixels_per_unit * 2
        return Box(*(round((side - start) * by) for side, start, by in zip(part, origin, scale, strict=True)))

    @cached_property
    def visible(self) -> list[Node]:
        """Those of the topmost window first, so that a full list leaves out the least likely ones."""
        return [node for node in self.tree.nodes if self.middle(node)]

    def middle(self, node: Node) -> Position | None:
        """Where to click it, unless that is covered or on another monitor."""
        part = overlap(node.box, self.monitor)
        return part.centre if part and self._shows(node, part.centre) else None

    def elements(self) -> tuple[Element, ...]:
        return tuple(
            Element(
                role=node.role,
                label=node.label,
                box=self.in_frame(node.box) or node.box,
                value=node.value,
                states=tuple(state for state in node.states if state not in _FOR_THE_GATE),
            )
            for node in self.visible[:MAX_ELEMENTS]
        )

    def notices(self) -> tuple[str, ...]:
        notices = [f"{quoted(app)} did not answer in time, so elements are missing." for app in sorted(self.tree.late)]
        if len(self.visible) > MAX_ELEMENTS:
            notices.append("The element list is full, so it leaves out the rest. Aim at that by point.")
        if not self.windows:
            notices.append("No window is open. Open an app by its name, or a file in the workspace.")
        return tuple(notices)

    def under(self, position: Position) -> tuple[Window | None, Node | None]:
        nodes = [node for node in self.tree.nodes if holds(node.box, position) and self._shows(node, position)]
        nodes = [node for node in nodes if node.role not in _INERT] or nodes
        return window_at(self.windows, position), nodes[-1] if nodes else None

    def focus(self) -> tuple[Window | None, Node | None]:
        window = active_window(self.windows)
        chosen = [node for node in self.tree.nodes if node.role == "menuitem" and "selected" in node.states]
        focused = [node for node in self.tree.nodes if node.window == window and "focused" in node.states]
        return window, next(reversed(chosen or focused), None)  # an open menu takes the keys

    def target(self, window: Window | None, node: Node | None) -> Target:
        if window is None:
            return Target(role="desktop")
        box, where = self.in_frame(node.box if node else window.box), (f"window {quoted(window.title)}",)
        if window.is_terminal and not (node and node.role == "menuitem"):
            return Target(role="terminal", box=box, ancestors=where, location=window.app, states=("editable",))
        if node is None:
            # In a window that could not be read, anything may be a button that pays.
            role = "window" if window.id in self.tree.whole else "button"
            return Target(role=role, box=box, ancestors=where, location=window.app, context=window.title)

        group = node.groups[-1] if node.groups else None
        near = [n for n in self.tree.nodes if n.window == node.window and (group is None or group in n.groups)]
        buttons = [each for each in near if each.role == "button"]
        submit = [each for each in buttons if "default" in each.states] or (buttons if group else [])
        in_dialog = any(each.role == "dialog" for each in node.groups)
        words = [group.label if group else "", *(each.label for each in near if each.role in ("text", "heading"))]
        # A line break is always the Enter key here, so the gate must not take any field for a multiline one.
        states = [state for state in node.states if state != "multiline"]
        return Target(
            role=node.role,
            label=node.label,
            box=box,
            ancestors=(*where, *(f"{each.role} {quoted(each.label)}" for each in node.groups)),
            location=node.window.app,
            context=shortened(" ".join(filter(None, words)), MAX_CONTEXT),
            fields=tuple((each.label, each.value) for each in near if each.value and "editable" in each.states),
            submit=" | ".join(each.label for each in submit if each.label) if "editable" in states else "",
            states=(*states, *["in dialog"] * in_dialog),
        )

    @property
    def _pixels_per_unit(self) -> tuple[float, float]:
        left, top, right, bottom = self.monitor
        return self.size.width / (right - left), self.size.height / (bottom - top)

    def _shows(self, node: Node, position: Position) -> bool:
        top = window_at(self.windows, position)
        return top is not None and (top.popup if node.floats else top.id == node.window.id)
