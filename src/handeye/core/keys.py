"""The one table of key names. Each device maps these to its own codes."""

import re
from collections.abc import Iterable

MODIFIERS = ("ctrl", "alt", "shift", "meta")
PHONE_KEYS = ("back", "home", "recents", "volume_up", "volume_down", "power", "camera", "clear")
NAMED_KEYS = frozenset(
    [
        *MODIFIERS,
        *PHONE_KEYS,
        *("enter", "tab", "escape", "space", "backspace", "delete", "insert", "capslock", "menu", "forward"),
        *("left", "right", "up", "down", "end", "pageup", "pagedown"),
        *(f"f{number}" for number in range(1, 13)),
    ]
)

_SPELLINGS = {name.replace("_", ""): name for name in NAMED_KEYS} | {
    "control": "ctrl",
    "option": "alt",
    "cmd": "meta",
    "command": "meta",
    "super": "meta",
    "win": "meta",
    "windows": "meta",
    "return": "enter",
    "esc": "escape",
    "del": "delete",
    "spacebar": "space",
    "arrowleft": "left",
    "arrowright": "right",
    "arrowup": "up",
    "arrowdown": "down",
    "pgup": "pageup",
    "pgdn": "pagedown",
    "contextmenu": "menu",
    "plus": "+",
    "minus": "-",
}
_WHITESPACE = {" ": "space", "\n": "enter", "\r": "enter", "\t": "tab"}


def key_name(spelling: str) -> str:
    """The table's name for a key: a named key, or one lower-case character."""
    if len(spelling) == 1 and spelling.isprintable() and spelling != " ":
        return spelling.lower()[0]
    name = _WHITESPACE.get(spelling) or _SPELLINGS.get(re.sub(r"[\s_-]", "", spelling.lower()))
    if name is None:
        raise ValueError(f"unknown key {spelling!r}; use one character or one of {', '.join(sorted(NAMED_KEYS))}")
    return name


def chord(spellings: Iterable[str]) -> tuple[str, ...]:
    """Key names from a list whose items may themselves be chords, such as `Ctrl+ArrowLeft` or `ctrl++`."""
    parts = (part for spelling in spellings for part in re.split(r"(?<=[^+])\+(?=.)", spelling))
    return tuple(key_name(part.strip() or part) for part in parts)
