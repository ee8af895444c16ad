"""Settling for devices that show only pixels: watch the screen until an action's effects are over.

await settler.before_input()
...  # send the input
await settler.after_input()
still = await settler.look()
"""

import asyncio
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

SETTLE_SECONDS = 8.0
REACTION_SECONDS = 0.19  # an app may take this long to begin drawing
QUIET_SECONDS = (0.11, 0.4)  # least and most; the longer a screen has kept changing, the longer a pause must be
DRAWING_SECONDS = 0.04  # from the end of an app's work to its result on the screen
POLL_SECONDS = 0.015
SAMPLE_SECONDS = 0.15  # spent telling what keeps moving from what changed once
RESTLESS_SECONDS = 1.5  # how long a place stays known as moving by itself
CELL = 16  # pixels
CARET = (4, 80)  # the largest width and height

Picture = NDArray[np.uint8]  # rows, columns and channels, as `numpy.asarray` makes of an image
Cells = NDArray[np.bool_]
T = TypeVar("T")


@dataclass(frozen=True)
class Still(Generic[T]):
    picture: Picture
    reading: T
    settled: bool  # false when the screen was still changing at the deadline


class Settler(Generic[T]):
    """`grab` gives the screen as it is now. Differences of up to `noise` in a channel, as video has, are none.

    `read` gives whatever must match the picture, such as its elements. It runs during the wait, and is cancelled and
    started again when the screen changes. It must limit its own time.
    """

    def __init__(
        self,
        grab: Callable[[], Awaitable[Picture]],
        read: Callable[[], Awaitable[T]],
        *,
        seconds: float = SETTLE_SECONDS,
        reaction: float = REACTION_SECONDS,
        noise: int = 0,
    ) -> None:
        self._grab, self._read = grab, read
        self._seconds, self._reaction, self._noise = seconds, reaction, noise
        self._picture: Picture = np.zeros((0, 0, 0), np.uint8)
        self._restless_until = np.zeros((0, 0))
        self._still: Still[T] | None = None  # while it is what the screen shows

    async def before_input(self) -> None:
        """Learn what moves by itself, such as a spinner or a video, so that it is not waited for."""
        await self._learn()
        self._still = None

    async def after_input(self, busy: Callable[[], bool] = bool) -> Still[T]:
        """`busy` tells whether the app is still working, though it may draw nothing."""
        return await self._settle(self._reaction, busy)

    async def look(self) -> Still[T]:
        """The screen now. It is read again only if it has changed."""
        await self._learn()
        return self._still or await self._settle(0, bool)

    def forget(self) -> None:
        """Have the next look read again, even if no pixel has changed."""
        self._still = None

    async def _learn(self) -> None:
        if self._is_news(await self._changes()):
            end = time.monotonic() + min(SAMPLE_SECONDS, self._seconds)
            while time.monotonic() < end:
                await asyncio.sleep(POLL_SECONDS)
                if (cells := await self._changes()) is not None:
                    self._mark_restless(cells)

    async def _settle(self, reaction: float, busy: Callable[[], bool]) -> Still[T]:
        began = time.monotonic()
        earliest, quiet_at = began + reaction, began + QUIET_SECONDS[0]
        reading: asyncio.Future[T] | None = None
        outdated = False  # something ignored has moved since the reading began
        try:
            while True:
                now = time.monotonic()  # before the grab, which shows the screen as it was then or later
                if reading and reading.done() and busy():  # not before, as reading keeps an app busy too
                    earliest = max(earliest, now + DRAWING_SECONDS)
                cells = await self._changes()
                if self._is_news(cells):
                    changed = time.monotonic()
                    quiet_at = changed + min(max(QUIET_SECONDS[0], 0.6 * (changed - began)), QUIET_SECONDS[1])
                    if reading:
                        reading.cancel()
                    reading = None
                elif reading is None:
                    reading, outdated = asyncio.ensure_future(self._read()), False
                elif cells is not None:
                    outdated = True
                due = max(earliest, quiet_at)
                settled = now >= due and reading is not None and reading.done()
                if settled or now >= began + self._seconds:
                    result = await (reading if reading and not (outdated and settled) else self._read())
                    self._still = Still(self._picture, result, settled)
                    return self._still
                left = due - time.monotonic()
                await asyncio.sleep(left if 0 < left < 2 * POLL_SECONDS else POLL_SECONDS)
        finally:
            if reading:
                reading.cancel()

    async def _changes(self) -> Cells | None:
        """Grab, and give the cells that differ from the last grab."""
        old, new = self._picture, await self._grab()
        self._picture = new
        if old.shape != new.shape:
            self._restless_until = np.zeros((-(-new.shape[0] // CELL), -(-new.shape[1] // CELL)))
            cells: Cells | None = np.ones(self._restless_until.shape, bool)
        else:
            cells = differing_cells(old, new, self._noise)
        if cells is not None:
            self._still = None
        return cells

    def _is_news(self, cells: Cells | None) -> bool:
        if cells is None:
            return False
        restless = self._restless_until > time.monotonic()
        if (cells & ~restless).any():
            return True
        self._mark_restless(cells)  # which follows a thing that travels
        return False

    def _mark_restless(self, cells: Cells) -> None:
        nearby = np.lib.stride_tricks.sliding_window_view(np.pad(cells, 2), (5, 5)).any(axis=(2, 3))
        self._restless_until[nearby] = time.monotonic() + RESTLESS_SECONDS


def differing_cells(old: Picture, new: Picture, noise: int) -> Cells | None:
    """None if no pixel differs; no cells for a caret."""
    height, width, channels = new.shape
    cells = np.zeros((-(-height // CELL), -(-width // CELL)), bool)
    columns = np.zeros(width, bool)
    for row, top in enumerate(range(0, height, CELL)):  # a band fits the processor's cache, and most are the same
        a, b = old[top : top + CELL], new[top : top + CELL]
        if a.tobytes() != b.tobytes():
            band = (np.maximum(a, b) - np.minimum(a, b)).max(axis=0) > noise
            cells[row] = np.logical_or.reduceat(band.ravel(), range(0, width * channels, CELL * channels))
            columns |= band.any(axis=1)
    if not cells.any():
        return None
    is_caret = np.ptp(np.flatnonzero(columns)) < CARET[0] and cells.any(axis=1).sum() * CELL <= CARET[1]
    return np.zeros_like(cells) if is_caret else cells
