"""Each device's interface state. It is plain data; what is on screen is computed from it and from the tables."""

from dataclasses import dataclass, field
from typing import Literal

Kind = Literal["phone", "desktop", "web"]
Value = str | int | bool  # of a form control; dates are ISO text
Param = str | int | bool


@dataclass(slots=True)
class Screen:
    name: str
    params: dict[str, Param] = field(default_factory=dict)
    values: dict[str, Value] = field(default_factory=dict)
    errors: dict[str, str] = field(default_factory=dict)
    scrolls: dict[str, tuple[int, int]] = field(default_factory=dict)
    popups: list[tuple[str, int, int]] = field(default_factory=list)  # the key that opened each, and where
    focus: str = ""  # a field's name
    selection: tuple[int, int] = (0, 0)  # in it: the anchor and the caret


@dataclass(slots=True)
class Running:
    """An open app: a task on the phone, a window on the desktop."""

    app: str
    stack: list[Screen]
    corner: tuple[int, int] = (0, 0)
    maximised: bool = False
    minimised: bool = False


@dataclass(slots=True)
class Interface:
    kind: Kind
    running: list[Running] = field(default_factory=list)  # the last is in front, unless it is minimised
    own: Screen = field(default_factory=lambda: Screen("system"))  # of the launcher, shade and other system parts
    panel: Literal["", "shade", "recents"] = ""
    toast: str = ""
    actions: int = 0
    trouble: str = ""  # the one that is showing
    coming: dict[int, str] = field(default_factory=dict)  # trouble, by the number of the action that brings it on
