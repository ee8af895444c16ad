"""How the person stops a run that has their mouse and keyboard."""

import asyncio
import contextlib
from collections.abc import Callable
from typing import Any

from handeye.core.errors import DeviceError
from handeye.devices.desktop.system import System

POLL_SECONDS = 0.05
POLLS = 3  # longer than the two keys overlap in quick typing


async def stop_on_request(system: System, run: Callable[[], asyncio.Task[Any] | None]) -> None:
    """Cancel the run, as Ctrl-C would, each time that both Shift keys are held. No action presses both."""
    held = 0
    with contextlib.suppress(DeviceError):  # the run will meet it too
        while True:
            await asyncio.sleep(POLL_SECONDS)
            held = held + 1 if system.both_shifts_held() else 0
            if held == POLLS and (task := run()):
                task.cancel()
