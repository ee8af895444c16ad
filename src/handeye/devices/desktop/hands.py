"""Mouse and keyboard actions. Whatever goes down comes up again, however an action ends."""

import asyncio
import contextlib
import re
import sys
import unicodedata
from collections.abc import Iterator, Sequence

from handeye.core.actions import Click, Drag, Scroll, Type, TypeSecret
from handeye.core.errors import ActionFailed
from handeye.core.geometry import Box
from handeye.core.keys import MODIFIERS, PHONE_KEYS
from handeye.core.wording import quoted
from handeye.devices.desktop.system import Node, Position, System, Window

DRAG_STEPS = 12  # apps ignore a pointer that jumps
DRAG_SECONDS = 0.12
PICK_UP_SECONDS = 0.6
PAGE_SHARE = 0.8  # of an area's own size, so that one scroll skips nothing
NOTCH = 100  # pixels; apps move between 30 and 120 for one
_STANDING_FOR: dict[tuple[str, ...], tuple[str, ...]] = {("back",): ("alt", "left"), ("forward",): ("alt", "right")}
_TAKES_NO_TEXT = ("button", "link", "checkbox", "radio", "switch", "menuitem", "tab", "scrollable")


@contextlib.contextmanager
def holding(system: System, keys: Sequence[str]) -> Iterator[None]:
    with contextlib.ExitStack() as held:
        for key in keys:
            system.key(key, True)
            held.callback(system.key, key, False)
        yield


@contextlib.contextmanager
def pressed(system: System, position: Position, button: str = "left", click: int = 1) -> Iterator[None]:
    system.move(position)
    system.button(button, True, click)
    try:
        yield
    finally:
        system.button(button, False, click)


def press(system: System, *keys: str) -> None:
    keys = _STANDING_FOR.get(keys, keys)
    for key in set(keys) & {*PHONE_KEYS, "forward"} - {"home"}:
        raise ActionFailed(f"A desktop has no {key} key.")
    with holding(system, sorted(keys, key=lambda key: key not in MODIFIERS)):
        pass


def click(system: System, position: Position, action: Click) -> None:
    with holding(system, action.modifiers):
        for number in range(1, action.count + 1):
            with pressed(system, position, action.button, number):
                pass


async def drag(system: System, start: Position, end: Position, action: Drag) -> None:
    with pressed(system, start):
        await asyncio.sleep(PICK_UP_SECONDS * action.hold)
        for step in range(1, DRAG_STEPS + 1):
            x, y = (round(a + (b - a) * step / DRAG_STEPS) for a, b in zip(start, end, strict=True))
            system.move((x, y))
            await asyncio.sleep(max(action.seconds, DRAG_SECONDS) / DRAG_STEPS)


def scroll(system: System, position: Position, area: Box, monitor: Box, action: Scroll) -> None:
    box, share = (area, PAGE_SHARE) if action.amount is None else (monitor, action.amount)
    length = box.bottom - box.top if action.direction in ("up", "down") else box.right - box.left
    system.move(position)
    system.wheel(action.direction, max(1, int(length * share / NOTCH)))


def runs_of(text: str) -> list[str]:
    """The text in pieces that each end where Enter or Tab may move the focus."""
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    for character in set(text) - {"\n", "\t"}:
        if unicodedata.category(character) in ("Cc", "Cs"):
            raise ActionFailed("The text holds a control character or half a character, so nothing was typed.")
    return re.findall(r"[^\n\t]*[\n\t]|[^\n\t]+", text) or [""]


def refusal(window: Window, focus: Node | None, action: Type, *, is_known: bool) -> str:
    """Why text must not be typed here, if it must not. `is_known`: the window's elements could be read."""
    is_field = focus is not None and "editable" in focus.states and focus.role not in ("grid", "terminal")
    if isinstance(action, TypeSecret):
        at_home = all(site.casefold() == window.app for site in action.sites)
        if not (at_home and is_field and len(runs_of(action.text)) == 1):
            return f"That secret can be typed only into one text field of {' and '.join(action.sites)}"
    if focus and "readonly" in focus.states and not window.is_terminal:
        return "The field is read-only"
    if (focus.role in _TAKES_NO_TEXT if focus else is_known) and not window.is_terminal:
        return "No text field has the focus"
    return ""


def prepare_field(system: System, window: Window, focus: Node | None, action: Type) -> None:
    """Clear the field if asked to. Otherwise text that is aimed at a one-line field goes at its end."""
    role = "terminal" if window.is_terminal else focus.role if focus else ""
    is_one_line = focus is not None and role != "grid" and {"editable", "multiline"} & set(focus.states) == {"editable"}
    if is_one_line and role != "terminal" and "\n" in "".join(runs_of(action.text))[:-1] and "\t" not in action.text:
        raise ActionFailed("This field takes a single line, so nothing was typed.")
    if not action.clear:
        if action.is_aimed and is_one_line:
            press(system, "end")
    elif role == "terminal":
        press(system, "ctrl", "e")
        press(system, "ctrl", "u")
    elif role == "grid":  # where selecting all would take the whole sheet, and typing replaces a cell anyway
        if not action.text.strip():
            press(system, "delete")
    elif focus and "editable" in focus.states:
        press(system, "meta" if sys.platform == "darwin" else "ctrl", "a")
        press(system, "backspace")
    elif action.text.strip():  # which replaces the selection, and does no harm where that is not text
        press(system, "meta" if sys.platform == "darwin" else "ctrl", "a")
    else:
        raise ActionFailed("It is not known to be a text field. Select what should go, and press backspace.")


def alteration(action: Type, field: Node | None) -> str:
    """A remark if the field shows other text than was typed, as masks, limits and some input methods make it."""
    if field is None or field.role != "textbox" or isinstance(action, TypeSecret) or re.search("[\r\n\t]", action.text):
        return ""
    if action.text in field.value or field.value.endswith("…"):
        return ""
    return f"The field now holds {quoted(field.value)}, which is not what was typed."


async def write(system: System, window: Window, run: str) -> None:
    await system.write(run.rstrip("\n\t"), window)
    if run.endswith(("\n", "\t")):
        press(system, "enter" if run[-1] == "\n" else "tab")
