"""One module for each harness. Each offers `session(url, chromium, **options)`, which yields a `Session`."""

import asyncio
import time
from collections.abc import Iterable
from typing import Any, Protocol

from pages import shows_press


class Session(Protocol):
    def click_on(self, button: str) -> Any:
        """The action that a model would choose from the last observation: a click by element id."""

    async def step(self, action: Any) -> None:
        """Act, then get a screenshot and the elements. Only this is timed."""

    def observation(self) -> tuple[bytes, str]:
        """The last screenshot, and the elements as text."""


async def time_presses(session: Session, buttons: Iterable[str], pauses: Iterable[float]) -> list[float | None]:
    """Seconds for each step, or None where its observation did not show the press."""
    times = []
    for button, pause in zip(buttons, pauses, strict=False):
        action = session.click_on(button)
        await asyncio.sleep(pause)
        started = time.perf_counter()
        await session.step(action)
        seconds = time.perf_counter() - started
        times.append(seconds if shows_press(button, *session.observation()) else None)
    return times
