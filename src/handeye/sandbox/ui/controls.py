"""Widgets that hold a value.

A control's value is kept by its screen until a handler reads it with `ui[name]`. Given `on`, it is the app's own value
instead: `initial` is shown, and each change goes straight to `on`.
"""

import calendar
import re
from collections.abc import Callable, Mapping, Sequence
from datetime import date, timedelta
from functools import partial
from typing import Any

from handeye.sandbox import dates
from handeye.sandbox.interface import Screen, Value
from handeye.sandbox.ui.kit import box, icon, icon_button, item, line, menu, text
from handeye.sandbox.ui.node import Control, Node, Popup, key_of
from handeye.sandbox.world import World

OnChange = Callable[[Any], object] | None
Options = Mapping[Any, str] | Sequence[str]  # values with their labels; or labels, whose English is the value
WHEEL_REACH = 2  # values shown on each side of the chosen one
_WORD = re.compile(r"[^\W\u2e80-\uffef]+|.", re.DOTALL)  # a word, or else one character, as in Chinese


class Controls:
    def __init__(self, world: World, screen: Screen) -> None:
        self.world = world
        self.screen = screen
        self.t = world.t
        self.initials: dict[str, Value] = {}

    def __getitem__(self, name: str) -> Any:
        """The value of a control that this screen has already made."""
        return self.screen.values.get(name, self.initials[name])

    def get(self, name: str, default: Any = "") -> Any:
        """A value that the screen keeps, whether or not a control shows it."""
        return self.screen.values.get(name, default)

    def set(self, name: str, value: Value) -> None:
        self.screen.values[name] = value
        self.screen.errors.pop(name, None)

    def selection(self, name: str) -> tuple[int, int]:
        """The start and end of the text selected in a field."""
        start, end = sorted(self.screen.selection) if self.screen.focus == name else (0, 0)
        return start, end

    def field(
        self,
        name: str,
        label: str,
        initial: str = "",
        *,
        hint: str = "",
        enter: str = "",
        lines: int = 1,
        secret: bool = False,
        bare: bool = False,
        on: OnChange = None,
        styles: Callable[[int], str] | None = None,
    ) -> Node:
        """`enter` is the key of the button that Enter presses. A `bare` field shows its label only while empty.

        With several `lines`, words can be selected, and `styles` gives the classes of the word at an offset.
        """
        details: dict[str, Any] = {"enter": key_of(enter), "secret": secret, "hint": hint or (label if bare else "")}
        control = self._control(name, "text" if lines > 1 else "line", initial, on, **details)
        value = "•" * len(str(control.value)) if secret else str(control.value)
        focused = self.screen.focus == name
        states = ("focused",) * focused + ("multiline",) * (lines > 1) + ("invalid",) * (name in self.screen.errors)
        shown = self._words(value, focused, lines > 1, styles)
        entry = box(shown, not value and box(control.hint, css="hint"), css=f"field {' '.join(states)}", key=name)
        entry.role, entry.label, entry.value = "password" if secret else "textbox", label, value
        entry.states, entry.control, entry.style = states, control, f"--lines: {lines}"
        return self._labelled(name, "" if bare else label, entry)

    def search(self, label: str = "", name: str = "search", enter: str = "") -> Node:
        field = self.field(name, label or self.t("Search", "搜索"), bare=True, enter=enter)
        field.role = "searchbox"
        return box(icon("search", "dim"), field, css="search line")

    def switch(self, name: str, label: str, initial: bool = False, on: OnChange = None, detail: str = "") -> Node:
        words = box(text(label), detail and text(detail, "small dim"), css="grow")
        return self._toggle(name, label, initial, on, "switch", lambda state: [words, box(css=f"switch {state}")])

    def checkbox(self, name: str, label: str, initial: bool = False, on: OnChange = None, bare: bool = False) -> Node:
        def parts(state: str) -> list[Node]:
            return [box(icon("check"), css=f"check {state}"), *([] if bare else [text(label, "grow")])]

        return self._toggle(name, label, initial, on, "checkbox", parts)

    def tabs(self, name: str, options: Options, initial: Any = None, on: OnChange = None, css: str = "tabs") -> Node:
        """Every option in view. Classes: tabs, chips, radios."""
        labels = _labels(options)
        control = self._control(name, "options", next(iter(labels)) if initial is None else initial, on)
        role, mark = ("radio", "checked") if "radios" in css else ("tab", "selected")
        choices = [
            box(label, css=f"option {'on' * chosen}", role=role, states=(mark,) * chosen, **_sets(control, value))
            for value, label in labels.items()
            for chosen in [value == control.value]
        ]
        return self._labelled(name, "", box(choices, css=css, control=control, key=name))

    def choice(self, name: str, label: str, options: Options, initial: Any = None, on: OnChange = None) -> Node:
        """A drop-down list."""
        labels = _labels(options)
        control = self._control(name, "options", next(iter(labels)) if initial is None else initial, on)

        def items() -> list[Node]:
            return [
                item(words, hint="✓" * (value == control.value), **self._picks(control, value))
                for value, words in labels.items()
            ]

        return self._picker(control, label, labels.get(control.value, ""), "chevron-down", menu(items))

    def day(self, name: str, label: str, initial: date, on: OnChange = None) -> Node:
        """A date picker. Its value is ISO text, which `date.fromisoformat` reads."""
        control = self._control(name, "options", initial.isoformat(), on)
        chosen = date.fromisoformat(str(control.value))
        popup = Popup(lambda: self._month(control, chosen))
        return self._picker(control, label, dates.long(self.world, chosen), "calendar", popup)

    def stepper(self, name: str, label: str, initial: int, low: int, high: int, on: OnChange = None) -> Node:
        control = self._control(name, "options", initial, on)
        count = int(control.value)

        def step(icon_name: str, verb: str, value: int) -> Node:
            node = icon_button(
                icon_name, f"{verb} {label}", partial(control.set, value), "ringed", f"{name}:{icon_name}"
            )
            node.leads_to, node.stays = (name, value), True
            return node

        less = step("minus", self.t("Decrease", "减少"), max(count - 1, low))
        more = step("plus", self.t("Increase", "增加"), min(count + 1, high))
        return box(less, text(str(count), "count"), more, css="line", control=control, key=name)

    def slider(self, name: str, label: str, initial: int, steps: range, on: OnChange = None, unit: str = "") -> Node:
        control = self._control(name, "slider", initial, on, steps=steps)
        share = (int(control.value) - steps[0]) / (steps[-1] - steps[0])
        reading = f"{control.value}{unit}"
        fields: dict[str, Any] = {"label": label, "value": reading, "control": control, "key": name}
        track = box(css="slider", role="slider", style=f"--share: {share:.2%}", **fields)
        return box(line(text(label, "grow"), text(reading, "dim")), track, css="stack sliding")

    def wheel(self, name: str, label: str, options: Options, initial: Any, on: OnChange = None) -> Node:
        """A drum that is turned by dragging or scrolling."""
        labels = _labels(options)
        values = list(labels)
        control = self._control(name, "wheel", initial, on, steps=values)
        middle = values.index(control.value)
        notches = [
            box(labels[values[at]], css=f"notch away{abs(at - middle)}", role="option", **_sets(control, values[at]))
            if 0 <= at < len(values)
            else box(css="notch")
            for at in range(middle - WHEEL_REACH, middle + WHEEL_REACH + 1)
        ]
        fields: dict[str, Any] = {"label": label, "value": labels[control.value], "control": control, "key": name}
        return box(notches, css="wheel", role="spinbutton", **fields)

    def _control(self, name: str, kind: Any, initial: Value, on: OnChange, **details: Any) -> Control:
        self.initials[name] = initial
        return Control(name, kind, initial if on else self[name], initial, on or partial(self.set, name), **details)

    def _labelled(self, name: str, label: str, node: Node) -> Node:
        error = self.screen.errors.get(name)
        if not (label or error):
            return node
        return box(label and box(label, css="small dim"), node, error and text(error, "small bad"), css="labelled")

    def _toggle(
        self, name: str, label: str, initial: bool, on: OnChange, role: str, parts: Callable[[str], list[Node]]
    ) -> Node:
        control = self._control(name, "toggle", initial, on)
        state = "checked" if control.value else "unchecked"
        fields = _sets(control, not control.value) | {"key": name, "control": control, "states": (state,)}
        return self._labelled(name, "", box(parts(state), css=f"toggle {role}-row", role=role, label=label, **fields))

    def _picker(self, control: Control, label: str, shown: str, icon_name: str, popup: Popup) -> Node:
        fields: dict[str, Any] = {"label": label, "value": shown, "control": control, "key": control.name, "on": popup}
        entry = box(box(shown, css="grow clip"), icon(icon_name, "dim"), css="field line", role="combobox", **fields)
        return self._labelled(control.name, label, entry)

    def _picks(self, control: Control, value: Value) -> dict[str, Any]:
        """An option in a picker's own pop-up, which closes, while a dialog beneath stays."""

        def pick() -> None:
            self.screen.popups.pop()
            self.screen.values.pop(f"{control.name}:month", None)
            control.set(value)

        return _sets(control, value) | {"on": pick}

    def _month(self, control: Control, chosen: date) -> Node:
        shown = f"{control.name}:month"
        first = date.fromisoformat(self.get(shown, chosen.isoformat())).replace(day=1)
        days = [first.replace(day=day + 1) for day in range(calendar.monthrange(first.year, first.month)[1])]

        def turn(icon_name: str, label: str, day: date) -> Node:
            node = icon_button(icon_name, label, partial(self.set, shown, day.isoformat()))
            node.leads_to, node.stays = (control.name, day.isoformat()), True
            return node

        top = line(
            turn("chevron-left", self.t("Previous month", "上个月"), first - timedelta(1)),
            text(dates.month(self.world, first), "grow centre bold"),
            turn("chevron-right", self.t("Next month", "下个月"), days[-1] + timedelta(1)),
        )
        grid = [box(initial, css="day small dim") for initial in self.t("MTWTFSS", "一二三四五六日")]
        grid += [box() for _ in range(first.weekday())]
        for day in days:
            css = f"day {'on' * (day == chosen)} {'today' * (day == self.world.now.date())}"
            grid.append(box(str(day.day), css=css, role="option", **self._picks(control, day.isoformat())))
        return box(top, box(grid, css="days"), css="dialog stack", solid=True)

    def _words(self, value: str, focused: bool, selectable: bool, styles: Callable[[int], str] | None) -> list[Node]:
        start, end = (min(at, len(value)) for at in sorted(self.screen.selection)) if focused else (0, 0)
        cuts = {0, start, end, len(value), *(word.start() for word in _WORD.finditer(value) if selectable)}
        edges = sorted(cuts)
        nodes = []
        for left, right in zip(edges, [*edges[1:], None], strict=True):
            if focused and left == start == end:
                nodes.append(Node("word caret"))
            if right is not None:
                css = f"word {'chosen' * (start <= left < end)} {styles(left) if styles else ''}"
                is_word = selectable and not value[left:right].isspace()
                nodes.append(Node(css, (value[left:right],), span=(left, right) if is_word else None))
        return nodes


def _labels(options: Options) -> dict[Any, str]:
    return dict(options) if isinstance(options, Mapping) else {key_of(label): label for label in options}


def _sets(control: Control, value: Value) -> dict[str, Any]:
    name = control.name
    return {"on": partial(control.set, value), "leads_to": (name, value), "key": f"{name}={value}", "stays": True}
