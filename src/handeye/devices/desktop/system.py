"""What the desktop needs from an operating system. Positions are in its input units, and may be negative."""

import contextlib
import re
import sys
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

import psutil

from handeye.core.geometry import Box
from handeye.devices.settling import Picture

Position = tuple[int, int]

_TERMINALS = re.compile(
    r"term(?!ark)|[ck]onsole|kitty|alacritty|rxvt|tilix|tilda|ghostty|guake|yakuake|ptyxis|sakura|warp|tabby|mintty"
    r"|powershell|^(st|st-\w+|kgx|cmd|pwsh|conhost|hyper|putty)$"
)


@dataclass(frozen=True)
class Window:
    id: int
    box: Box  # with its title bar and borders
    app: str  # in lower case
    title: str
    pid: int
    active: bool = False
    popup: bool = False  # a menu or a drop-down

    @property
    def is_terminal(self) -> bool:
        return bool(_TERMINALS.search(self.app))

    def is_computing(self) -> bool:
        with contextlib.suppress(psutil.Error):
            if self.pid and sys.platform == "linux":  # elsewhere, a process counts as running even while it waits
                return psutil.Process(self.pid).status() in (psutil.STATUS_RUNNING, psutil.STATUS_DISK_SLEEP)
        return False

    def started_us(self) -> bool:
        """Whether it is the terminal or editor that this process runs in."""
        return self.pid in {parent.pid for parent in psutil.Process().parents()}


@dataclass(frozen=True)
class Node:
    """A control or a piece of text, or a dialog, form or row that holds some."""

    id: str
    window: Window
    role: str
    box: Box
    label: str = ""
    value: str = ""
    states: tuple[str, ...] = ()
    groups: tuple["Node", ...] = ()  # outermost first
    floats: bool = False  # drawn in a pop-up, outside its window


@dataclass
class Tree:
    nodes: list[Node] = field(default_factory=list)  # in reading order
    whole: set[int] = field(default_factory=set)  # the windows that were read to the end
    late: set[str] = field(default_factory=set)  # the apps that ran out of time


class System(Protocol):
    """Raises `SetupError` for what the person must mend, and `DeviceError` once the display is gone."""

    def monitors(self) -> list[Box]:
        """The main one first."""

    def grab(self, monitor: Box) -> Picture:
        """Blue, green, red and a spare byte, at the monitor's own resolution."""

    def windows(self) -> list[Window]:
        """Those on screen, the topmost first."""

    def activate(self, window: Window) -> None: ...

    def check_input(self, window: Window) -> None:
        """Raise `ActionFailed` if the system would drop input to this window."""

    async def catch_up(self, window: Window) -> bool:
        """Wait until its app has taken the input so far. False if it does not answer."""

    async def read(self, windows: Sequence[Window]) -> Tree: ...

    def move(self, position: Position) -> None: ...

    def button(self, name: str, down: bool, click: int = 1) -> None:
        """`click` is 2 for the second of a double click."""

    def wheel(self, direction: str, notches: int) -> None: ...

    def key(self, name: str, down: bool) -> None: ...

    async def write(self, text: str, window: Window) -> None:
        """Type text that has no control characters."""

    def both_shifts_held(self) -> bool: ...

    async def open_app(self, name: str, workspace: Path) -> None: ...

    async def open_document(self, file_or_url: str, workspace: Path) -> None: ...

    async def close(self) -> None: ...


def holds(box: Box, position: Position) -> bool:
    return box.left <= position[0] < box.right and box.top <= position[1] < box.bottom


def overlap(a: Box, b: Box) -> Box | None:
    box = Box(max(a.left, b.left), max(a.top, b.top), min(a.right, b.right), min(a.bottom, b.bottom))
    return box if box.left < box.right and box.top < box.bottom else None


def window_at(windows: Sequence[Window], position: Position) -> Window | None:
    return next((window for window in windows if holds(window.box, position)), None)


def active_window(windows: Sequence[Window]) -> Window | None:
    return next((window for window in windows if window.active), None)
