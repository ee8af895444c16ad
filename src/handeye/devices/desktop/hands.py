"""Mouse and keyboard actions. Whatever goes down comes up again, however an action ends."""

import asyncio
import contextlib
from collections.abc import Iterator, Sequence

from handeye.core.actions import Click, Drag, Scroll
from handeye.core.errors import ActionFailed
from handeye.core.geometry import Box
from handeye.core.keys import MODIFIERS, PHONE_KEYS
from handeye.devices.desktop.system import Position, System

DRAG_STEPS = 12  # apps ignore a pointer that jumps
DRAG_SECONDS = 0.12
PICK_UP_SECONDS = 0.6
PAGE_SHARE = 0.8  # of an area's own size, so that one scroll skips nothing
NOTCH = 100  # pixels; apps move between 30 and 120 for one
_STANDING_FOR: dict[tuple[str, ...], tuple[str, ...]] = {("back",): ("alt", "left"), ("forward",): ("alt", "right")}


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
