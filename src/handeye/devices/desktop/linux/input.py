"""Input through XTEST. A character that the layout lacks is put on an unused key for a moment.

As a program, it undoes what its last line of input lists once that input closes: X leaves keys down when their
sender is killed.
"""

import asyncio
import contextlib
import itertools
import json
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from Xlib import XK, X, error
from Xlib.display import Display

from handeye.core.errors import ActionFailed
from handeye.devices.desktop.linux.display import XDisplay, connected
from handeye.devices.desktop.system import Position, Window

CHUNK = 40  # keystrokes sent between chances to stop
_UNICODE = 0x01000000
_GROUP_MASK = 0x6000
_LAST_PLAIN_KEY = 94  # beyond lie keys, such as a keypad's brackets, that not every app knows
_ACCENT_KEYS = {0x07AE, *range(0x17FB, 0x1800), *range(0xFE50, 0xFE94), *range(0xFEF5, 0xFEFC), 0xFF20}
_NO_SPARE_KEY = "The keyboard layout has no unused key to type a character that it lacks."
_BUTTONS = {"left": 1, "middle": 2, "right": 3}
_WHEEL = {"up": 4, "down": 5, "left": 6, "right": 7}
_NAMES = {
    **{"ctrl": "Control_L", "alt": "Alt_L", "shift": "Shift_L", "meta": "Super_L", "enter": "Return"},
    **{"space": "space", "backspace": "BackSpace", "capslock": "Caps_Lock", "pageup": "Prior", "pagedown": "Next"},
}

Stroke = tuple[int, ...]  # key codes that go down in order


class XInput:
    def __init__(self, display: XDisplay, environment: Mapping[str, str], *, guarded: bool) -> None:
        self._display, self._x = display, display.x
        self._first = self._x.display.info.min_keycode
        self._held: set[tuple[int, int]] = set()  # as the events that release them
        self._strokes: dict[str, Stroke] = {}  # of the named keys that are down
        self._borrowed: dict[int, int] = {}  # key code -> symbol
        self._shifts = [self._x.keysym_to_keycode(symbol) for symbol in (XK.XK_Shift_L, XK.XK_Shift_R)]
        self._guard = None
        if guarded:
            command = [sys.executable, "-P", "-m", __name__]
            self._guard = subprocess.Popen(
                command, stdin=subprocess.PIPE, stderr=subprocess.DEVNULL, env=environment, start_new_session=True
            )

    @connected
    def move(self, position: Position) -> None:
        self._x.xtest_fake_input(X.MotionNotify, x=position[0], y=position[1])
        self._x.sync()

    @connected
    def button(self, name: str, down: bool, click: int = 1) -> None:
        swapped = self._x.get_pointer_mapping()  # for the left hand
        self._send(X.ButtonPress, swapped.index(_BUTTONS[name]) + 1, down)
        self._x.sync()

    @connected
    def wheel(self, direction: str, notches: int) -> None:
        code = self._x.get_pointer_mapping().index(_WHEEL[direction]) + 1
        for kind in (X.ButtonPress, X.ButtonRelease) * notches:
            self._x.xtest_fake_input(kind, code)
        self._x.sync()

    @connected
    def key(self, name: str, down: bool) -> None:
        if down:
            symbol = _symbol(name) if len(name) == 1 else XK.string_to_keysym(_NAMES.get(name, name.title()))
            layout, spare = self._layout()
            if symbol not in layout:
                if not spare:
                    raise ActionFailed(f"The keyboard has no {name} key.")
                layout[symbol] = self._borrow(spare[0], symbol)
            self._strokes[name] = tuple(code for code in layout[symbol] if (X.KeyRelease, code) not in self._held)
        for code in self._strokes[name] if down else reversed(self._strokes.pop(name, ())):
            self._send(X.KeyPress, code, down)
        self._x.sync()

    async def write(self, text: str, window: Window) -> None:
        locked = self._state() & X.LockMask
        if locked:
            self._toggle_caps_lock()
        try:
            while text:
                plain = "".join(itertools.takewhile(lambda each: not _misread(each, window), text[:CHUNK]))
                text = text[self._write_some(plain) if plain else self._write_by_number(text[0]) :]
                if self._borrowed:
                    # An app looks a key up when it gets to it, so the key must keep its meaning until then.
                    if not await self._display.catch_up(window):
                        raise ActionFailed("The app stopped answering, so not all of the text was typed.")
                    self._give_back()
                elif text:
                    await self._display.catch_up(window)
                await asyncio.sleep(0)
        finally:
            if locked:
                self._toggle_caps_lock()

    @connected
    def both_shifts_held(self) -> bool:
        down = self._x.query_keymap()
        return all(down[code // 8] >> code % 8 & 1 for code in self._shifts)

    def let_go(self) -> None:
        with contextlib.suppress(error.ConnectionClosedError):
            _undo(self._x, list(self._held), list(self._borrowed))
        if self._guard:
            with contextlib.suppress(BrokenPipeError), self._guard:
                self._guard.kill()

    @connected
    def _write_some(self, text: str) -> int:
        """Type from the start of the text until the unused keys run out, and give the number typed."""
        layout, spare = self._layout()
        # An input method would turn plain letters into others, and lets those with Unicode symbols through.
        bypass = bool(self._display.attribute(self._display.root, "XIM_SERVERS"))
        strokes = []
        for character in text:
            symbol = _UNICODE + ord(character) if bypass else _symbol(character)
            if symbol not in layout:
                if not spare:
                    break
                layout[symbol] = self._borrow(spare.pop(), symbol)
            strokes.append(layout[symbol])
        if not strokes and not self._borrowed:
            raise ActionFailed(_NO_SPARE_KEY)
        for stroke in strokes:
            self._tap(stroke)
        self._x.sync()
        return len(strokes)

    @connected
    def _write_by_number(self, character: str) -> int:
        """GTK's Ctrl+Shift+U. Its digits go on unused keys, as a Shift among them would end the number."""
        layout, spare = self._layout()
        keys = f"U{ord(character):x} "
        if len(spare) < len(set(keys)):
            raise ActionFailed(_NO_SPARE_KEY)
        strokes = {key: self._borrow(spare.pop(), ord(key)) for key in set(keys)}
        strokes["U"] = (*layout[XK.XK_Control_L], *layout[XK.XK_Shift_L], *strokes["U"])
        for key in keys:
            self._tap(strokes[key])
        self._x.sync()
        return 1

    def _layout(self) -> tuple[dict[int, Stroke], list[int]]:
        """How to get each symbol, and the unused keys. It is read each time, as people switch layouts."""
        if not self._held:
            self._tap((self._first,))  # means nothing, but makes X report the layout of the keyboard that we type on
        count = self._x.display.info.max_keycode - self._first + 1
        keys = list(enumerate(self._x.get_keyboard_mapping(self._first, count), self._first))[1:]
        # Only the first of several layouts can be looked up, though shortcuts go by that one anyway.
        plain_keys = 0 if self._state() & _GROUP_MASK and not self._held else _LAST_PLAIN_KEY
        layout: dict[int, Stroke] = {}
        for level, modifiers in enumerate([(), (self._shifts[0],)]):
            for code, symbols in keys:
                if code <= plain_keys or code in self._borrowed or symbols[level] >> 8 == 0xFF:
                    layout.setdefault(symbols[level], (*modifiers, code))
        return layout, [code for code, symbols in keys if not any(symbols)]

    def _borrow(self, code: int, symbol: int) -> Stroke:
        self._borrowed[code] = symbol
        self._tell_guard()
        self._x.change_keyboard_mapping(code, [(symbol, symbol)])
        return (code,)

    @connected
    def _give_back(self) -> None:
        _undo(self._x, [], list(self._borrowed))
        self._borrowed.clear()
        self._tell_guard()

    @connected
    def _state(self) -> int:
        return int(self._display.root.query_pointer().mask)

    def _toggle_caps_lock(self) -> None:
        self.key("capslock", True)
        self.key("capslock", False)

    def _tap(self, stroke: Stroke) -> None:
        for kind, codes in ((X.KeyPress, stroke), (X.KeyRelease, stroke[::-1])):
            for code in codes:
                self._x.xtest_fake_input(kind, code)

    def _send(self, press: int, code: int, down: bool) -> None:
        release = press + 1
        if down:
            self._held.add((release, code))
            self._tell_guard()
        self._x.xtest_fake_input(press if down else release, code)
        if not down:
            self._x.flush()
            self._held.discard((release, code))
            self._tell_guard()

    def _tell_guard(self) -> None:
        if self._guard and self._guard.stdin:
            self._guard.stdin.write(json.dumps([list(self._held), list(self._borrowed)]).encode() + b"\n")
            self._guard.stdin.flush()


def _symbol(character: str) -> int:
    return ord(character) + (_UNICODE if ord(character) > 0xFF else 0)


def _misread(character: str, window: Window) -> bool:
    """GTK 3 keeps 16 bits of a symbol, and so takes some characters, such as a full-width @, for accent keys."""
    if ord(character) & 0xFFFF in _ACCENT_KEYS:
        with contextlib.suppress(OSError):
            return b"libgtk-3" in Path(f"/proc/{window.pid}/maps").read_bytes()
    return False


def _undo(x: Any, held: list[tuple[int, int]], borrowed: list[int]) -> None:
    for release, code in held:
        x.xtest_fake_input(release, code)
    for code in borrowed:
        x.change_keyboard_mapping(code, [(X.NoSymbol, X.NoSymbol)])
    x.sync()


if __name__ == "__main__":
    last = "[[], []]"
    for line in sys.stdin:
        last = line
    _undo(Display(), *json.loads(last))
