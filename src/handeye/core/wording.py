"""Actions in plain words, for the terminal, the report and the gate's questions."""

import json
import re

from handeye.core import actions
from handeye.core.actions import Action, Aim
from handeye.core.observation import Target

_STEERING = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_MARK_LENGTH = 22  # cutting less than the mark takes would make the text longer
_CLOCK = re.compile(
    r"\d{1,2}(:\d\d){1,2}(\.\d+)?|\b\d+(\.\d+)? ?(ms|s|secs?|seconds?|mins? ago|minutes? ago)\b|\d+ ?(秒|分钟前)"
)


def quoted(value: object) -> str:
    """A value on one line, in a form that cannot pass for the text around it."""
    return json.dumps(value, ensure_ascii=False)


def shortened(text: str, limit: int) -> str:
    """The text, or its head and tail with the cut marked."""
    if len(text) <= limit + _MARK_LENGTH:
        return text
    half = limit // 2
    return f"{text[:half]}…[{len(text) - 2 * half} characters cut]…{text[len(text) - half :]}"


def describe(action: Action, target: Target | None = None) -> str:
    """Such as `click button "Pay"`. Nothing that the action carries is left out or cut."""
    # What lies under a scroll is beside the point.
    is_named = target and target.label and not isinstance(action, actions.Scroll)
    named = f"{target.role} {quoted(target.label)}" if target and is_named else ""
    if isinstance(action, actions.Drag):
        words = [named or _place(action.start), "to", _place(action.end)]
        shown = {"start", "end"}
    else:
        place = named or (_place(action) if isinstance(action, Aim) else "")
        words = [place] if isinstance(action, Aim) and place else []
        shown = {"point", "element"} if isinstance(action, Aim) else set()
    name, arguments = actions.to_call(action)
    if isinstance(action, actions.Key):
        words, shown = ["+".join(action.keys), *([f"in {named}"] if named else [])], {"keys"}
    words += [f"{key}={quoted(value)}" for key, value in arguments.items() if key not in shown]
    return " ".join([name, *words])


def _place(aim: Aim) -> str:
    if aim.point is not None:
        return f"({aim.point[0]:.0f}, {aim.point[1]:.0f})"
    return "" if aim.element is None else f"element {aim.element}"


def printable(text: str) -> str:
    """Text for a terminal: nothing in it can move the cursor, recolour or reorder what is shown."""
    return _STEERING.sub(lambda match: ascii(match[0])[1:-1], text)


def clocks_in(text: str) -> list[str]:
    return [match[0] for match in _CLOCK.finditer(text)]


def without_clocks(text: str) -> str:
    """The text without times of day, countdowns and ages, which change by themselves."""
    return _CLOCK.sub("", text)
