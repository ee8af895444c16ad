"""The views of a screen, as `uiautomator` dumps them: elements for the model, and targets for the gate."""

import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from xml.etree import ElementTree

from handeye.core.geometry import Box, Size
from handeye.core.observation import Element, Target
from handeye.core.wording import shortened

MAX_ELEMENTS = 300
MAX_LABEL = 1000
MAX_CONTEXT = 600
MAX_TOTAL = 100
_ROLES = {  # by how the name of the class ends
    "EditText": "textbox",
    "AutoCompleteTextView": "textbox",
    "CheckBox": "checkbox",
    "RadioButton": "radio",
    "Switch": "switch",
    "ToggleButton": "switch",
    "SeekBar": "slider",
    "Spinner": "select",
    "Button": "button",
}
_FIELDS = ("textbox", "searchbox", "password")
_DIALOG_IDS = ("android:id/parentPanel", "android:id/alertTitle", "android:id/button1")
_TOTAL = re.compile(r"(?i)\b(total|amount due|gesamt\w*|summe)\b|合计|总计|总价|实付|应付|合計")
_TERMINALS = re.compile(r"termux|androidterm|connectbot|juicessh|terminal|server\.auditor")

Pixel = tuple[int, int]


@dataclass(eq=False)
class View:
    attributes: dict[str, str]
    box: Box
    parent: "View | None"
    children: list["View"] = field(default_factory=list)

    def __getitem__(self, name: str) -> str:
        return self.attributes.get(name, "")

    def has(self, flag: str) -> bool:
        return self[flag] == "true"

    @cached_property
    def role(self) -> str:
        """Empty for a view that only holds others."""
        role = next((role for ending, role in _ROLES.items() if self["class"].endswith(ending)), "")
        if role == "textbox":
            return "password" if self.has("password") else "searchbox" if "search" in self.hints.split() else role
        if role or self.has("checkable"):
            return role or "checkbox"
        if self.has("scrollable"):
            return "scrollable"
        if self.has("clickable") or self.has("long-clickable"):
            # On a phone, a button is often a bare layout. A row of a list is more likely something to open.
            return "listitem" if self.parent and self.parent.has("scrollable") and self.children else "button"
        return "text" if self["text"] else "image" if self["content-desc"] else ""

    @property
    def is_field(self) -> bool:
        return self.role in _FIELDS

    @property
    def is_control(self) -> bool:
        return self.role not in ("", "text", "image", "scrollable")

    @cached_property
    def label(self) -> str:
        if self.is_field:
            return self["content-desc"] or self["hint"]
        own = self["text"] or self["content-desc"]
        inside = (view.label for view in self.descendants() if not view.is_control and view.control is self)
        return (own or (" ".join(filter(None, inside)) if self.is_control else ""))[:MAX_LABEL]

    @property
    def value(self) -> str:
        """An empty field gives its hint as its text. Older phones do not say what the hint is."""
        if self.has("password") and "hint" not in self.attributes and not re.search("[•●*]", self["text"]):
            return ""
        return self["text"] if self.is_field and self["text"] != self["hint"] else ""

    @property
    def hints(self) -> str:
        words = re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", self["resource-id"].rpartition("/")[2])
        return " ".join(words).lower()

    @property
    def states(self) -> tuple[str, ...]:
        flags = [name for name in ("focused", "checked", "selected") if self.has(name)]
        return (*flags, *["disabled"] * (self["enabled"] == "false"))

    @property
    def control(self) -> "View | None":
        """The one that a tap here reaches."""
        return next((view for view in self.lineage() if view.is_control), None)

    def lineage(self) -> Iterator["View"]:
        view: View | None = self
        while view:
            yield view
            view = view.parent

    def descendants(self) -> Iterator["View"]:
        waiting = self.children[::-1]
        while waiting:
            yield (view := waiting.pop())
            waiting += view.children[::-1]

    def holds(self, pixel: Pixel) -> bool:
        return self.box.left <= pixel[0] < self.box.right and self.box.top <= pixel[1] < self.box.bottom

    def element(self) -> Element:
        label = self.label or (f"(icon {self.hints})" if self.hints and self.role == "button" else "")
        value = "•" * len(self.value) if self.role == "password" else self.value[:MAX_LABEL]
        tag = self["class"].rpartition(".")[2]
        return Element(role=self.role, label=label, box=self.box, value=value, states=self.states, tag=tag)


class Tree:
    """The window in front on one display. Raises `ValueError` if the dump does not have one."""

    def __init__(self, xml: str, display: int, size: Size) -> None:
        self.views: list[View] = []  # in the order in which they are drawn
        waiting: list[tuple[ElementTree.Element, View | None]] = [(_window(xml, display), None)]
        while waiting:
            node, parent = waiting.pop()
            left, top, right, bottom = map(int, re.findall(r"-?\d+", node.get("bounds", "")))
            box = Box(max(left, 0), max(top, 0), min(right, size.width), min(bottom, size.height))
            if box.left < box.right and box.top < box.bottom:
                self.views.append(view := View(node.attrib, box, parent))
                if parent:
                    parent.children.append(view)
                parent = view
            waiting += [(child, parent) for child in reversed(node)]

    @cached_property
    def listed(self) -> list[View]:
        """Words inside a control are its label, unless it has one of its own."""

        def is_label(view: View) -> bool:
            control = view.control
            return bool(control and not (control["text"] or control["content-desc"]))

        shown = (view for view in self.views if view.role)
        return [view for view in shown if view.role not in ("text", "image") or not is_label(view)][:MAX_ELEMENTS]

    @property
    def focus(self) -> View | None:
        return next((view for view in reversed(self.views) if view.has("focused")), None)

    def at(self, pixel: Pixel) -> View | None:
        """A touch passes through whatever does not react to it."""
        under = [view for view in reversed(self.views) if view.role and view.holds(pixel)]
        return next((view for view in under if view.is_control), under[0] if under else None)

    def area(self, pixel: Pixel | None) -> View | None:
        """The innermost one that scrolls there, or without a place the largest."""
        areas = [view for view in self.views if view.has("scrollable") and (pixel is None or view.holds(pixel))]
        areas.sort(key=lambda view: (view.box.right - view.box.left) * (view.box.bottom - view.box.top))
        return areas[0 if pixel else -1] if areas else None

    def same_as(self, old: View, before: "Tree") -> View | None:
        """Views have no identity, so it is the one that looks the same, if that leaves no doubt."""

        def twins(tree: Tree) -> list[View]:
            return [view for view in tree.listed if _likeness(view) == _likeness(old)]

        then, now = twins(before), twins(self)
        if len(then) == len(now) == 1:
            return now[0]
        rows = [view for view in now if _context(view) == _context(old)]
        return rows[then.index(old)] if len(rows) == len(then) else rows[0] if len(rows) == 1 else None

    def spot(self, view: View) -> Pixel:
        """A place where a tap reaches the view, rather than a control inside it."""
        (x, y), box = view.box.centre, view.box
        places = ((x, y), ((box.left + x) // 2, y), ((x + box.right) // 2, y), (x, (box.top + y) // 2))
        return next((place for place in places if self.at(place) is view), (x, y))

    def target(self, view: View | None, app: str) -> Target:
        if view is None:  # a canvas, the keyboard or another window, any of which may hold a button that pays
            return blind_target(app)
        fields = [each for each in self.views if each.is_field and each.value and each.role != "password"]
        place = self.views.index(view)
        onwards = self.views[place:] + self.views[:place]  # a form's button is often in the bar above it
        buttons = (each.label or f"({each.hints})" for each in onwards if each.role == "button")
        states = {
            "editable": view.is_field,
            "in search": view.role == "searchbox",
            "in dialog": any(each["resource-id"] in _DIALOG_IDS for each in self.views),
            "in row": _row(view) is not None,
        }
        return Target(
            role="terminal" if _TERMINALS.search(app) else view.role,
            label=view.label,
            box=view.box,
            location=app,
            hints=view.hints,
            context=shortened(_context(view, self.views[0]), MAX_CONTEXT),
            fields=tuple((each.label or each.hints, each.value) for each in fields),
            totals=self._totals(),
            submit=" | ".join(buttons) if view.is_field else "",
            states=(*view.states, *(name for name, holds in states.items() if holds)),
        )

    def _totals(self) -> tuple[str, ...]:
        """The sum is often a view of its own, after the word."""
        texts = [view["text"] for view in self.views if view["text"]]
        pairs = itertools.pairwise([*texts, ""])
        lines = (text if re.search(r"\d", text) else f"{text} {then}" for text, then in pairs if _TOTAL.search(text))
        return tuple(line[:MAX_TOTAL] for line in lines if re.search(r"\d", line))


def blind_target(app: str) -> Target:
    """A button without a name, which the gate asks about."""
    return Target(role="terminal" if _TERMINALS.search(app) else "button", location=app)


def _window(xml: str, display: int) -> ElementTree.Element:
    try:
        root = ElementTree.fromstring(xml)
    except ElementTree.ParseError as error:
        raise ValueError(error) from None
    windows = root.findall(f"display[@id='{display}']//window[@type='TYPE_APPLICATION']")
    front = max(windows, key=lambda window: int(window.get("layer", 0)), default=None)
    node = front.find("hierarchy/node") if front is not None else root.find("node") if display == 0 else None
    if node is None:
        raise ValueError(f"no window on display {display}")
    return node


def _likeness(view: View) -> tuple[str, ...]:
    return view["package"], view["class"], view["resource-id"], view.label


def _row(view: View) -> View | None:
    """The entry of a list that it is a part of."""
    rows = (each for each in view.lineage() if each.parent and re.search("(Recycler|List)View$", each.parent["class"]))
    return next((row for row in rows if row is not view), None)


def _context(view: View, otherwise: View | None = None) -> str:
    around = _row(view) or otherwise
    words = (each["text"] for each in (around.descendants() if around else ()) if not each.is_field)
    return " ".join(filter(None, words))
