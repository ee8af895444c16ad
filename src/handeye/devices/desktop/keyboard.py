"""Getting text into the field that was meant, and into no other."""

import re
import sys
import unicodedata
from dataclasses import replace

from handeye.core.actions import Type, TypeSecret
from handeye.core.errors import ActionFailed
from handeye.core.wording import quoted
from handeye.devices.desktop.hands import press
from handeye.devices.desktop.scene import Scene
from handeye.devices.desktop.screen import Screen
from handeye.devices.desktop.system import Node, System, Window, active_window

_TAKES_NO_TEXT = ("button", "link", "checkbox", "radio", "switch", "menuitem", "tab", "scrollable")


def runs_of(text: str) -> list[str]:
    """The text in pieces that each end where Enter or Tab may move the focus."""
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    for character in set(text) - {"\n", "\t"}:
        if unicodedata.category(character) in ("Cc", "Cs"):
            raise ActionFailed("The text holds a control character or half a character, so nothing was typed.")
    return re.findall(r"[^\n\t]*[\n\t]|[^\n\t]+", text) or [""]


async def type_text(screen: Screen, action: Type, runs: list[str], scene: Scene, meant: Window | None) -> None:
    """`runs` is the text as `runs_of` gives it. The focus is checked before each."""
    system = screen.system
    for index, run in enumerate(runs):
        window, focus = scene.focus()
        if window is None or meant is None or window.id != meant.id:
            why = "The window that was meant does not have the focus"
        else:
            why = _refusal(window, focus, action, is_known=window.id in scene.tree.whole)
        if why or not window:
            done = f"only the first {len(''.join(runs[:index]))} characters were" if index else "nothing was"
            raise ActionFailed(f"{why}, so {done} typed.")
        if index == 0:
            _prepare_field(system, window, focus, action)
        await _write(system, window, run)
        if index + 1 == len(runs):
            break
        if focus and (focus.role == "grid" or ("multiline" in focus.states and run[-1] == "\n")):
            await system.catch_up(window)  # the focus stays there, unless a dialog opens
            if (front := active_window(system.windows())) and front.id == window.id:
                continue
        windows, tree = await screen.read()
        scene = replace(scene, windows=windows, tree=tree)


def alteration(action: Type, field: Node | None) -> str:
    """A remark if the field shows other text than was typed, as masks, limits and some input methods make it."""
    if field is None or field.role != "textbox" or isinstance(action, TypeSecret) or re.search("[\r\n\t]", action.text):
        return ""
    if action.text in field.value or field.value.endswith("…"):
        return ""
    return f"The field now holds {quoted(field.value)}, which is not what was typed."


def _refusal(window: Window, focus: Node | None, action: Type, *, is_known: bool) -> str:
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


def _prepare_field(system: System, window: Window, focus: Node | None, action: Type) -> None:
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


async def _write(system: System, window: Window, run: str) -> None:
    await system.write(run.rstrip("\n\t"), window)
    if run.endswith(("\n", "\t")):
        press(system, "enter" if run[-1] == "\n" else "tab")
