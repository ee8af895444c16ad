"""What macOS and Windows share: capture through mss and input through pynput. There is no element list."""

import asyncio
from collections.abc import Sequence

import mss
from pynput import keyboard, mouse

from handeye.core.errors import ActionFailed
from handeye.core.geometry import Box
from handeye.devices.desktop.capture import Camera
from handeye.devices.desktop.system import Position, Tree, Window
from handeye.devices.settling import Picture

_NAMES = {"meta": "cmd", "escape": "esc", "capslock": "caps_lock", "pageup": "page_up", "pagedown": "page_down"}
_WHEEL = {"up": (0, 1), "down": (0, -1), "left": (-1, 0), "right": (1, 0)}


class Portable:
    def __init__(self) -> None:
        self._camera = Camera()  # first: on Windows it makes all positions physical pixels, whatever the scaling
        self._mouse, self._keyboard = mouse.Controller(), keyboard.Controller()

    def monitors(self) -> list[Box]:
        with mss.MSS() as source:  # each one remembers what it found first
            boxes = [Box(m["left"], m["top"], m["left"] + m["width"], m["top"] + m["height"]) for m in source.monitors]
        return sorted(boxes[1:], key=lambda box: (box[:2] != (0, 0), box))

    def grab(self, monitor: Box) -> Picture:
        return self._camera.grab(monitor)

    async def catch_up(self, window: Window) -> bool:
        return True

    async def read(self, windows: Sequence[Window]) -> Tree:
        return Tree()

    def move(self, position: Position) -> None:
        self._mouse.position = position

    def button(self, name: str, down: bool, click: int = 1) -> None:
        (self._mouse.press if down else self._mouse.release)(mouse.Button[name])

    def wheel(self, direction: str, notches: int) -> None:
        for _ in range(notches):
            self._mouse.scroll(*_WHEEL[direction])

    def key(self, name: str, down: bool) -> None:
        key = name if len(name) == 1 else keyboard.Key.__members__.get(_NAMES.get(name, name))
        if key is None:
            raise ActionFailed(f"This keyboard has no {name} key.")
        self._keyboard.touch(key, down)

    async def write(self, text: str, window: Window) -> None:
        for character in text:
            self.write_character(character)
            await asyncio.sleep(0.002)

    def write_character(self, character: str) -> None:
        self._keyboard.type(character)

    async def close(self) -> None:
        self._camera.close()
