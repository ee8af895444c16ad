import asyncio
import contextlib

import pytest

from handeye import SetupError
from handeye.devices.desktop.claiming import claim_desktop


async def test_two_runs_of_one_process_cannot_share_the_desktop():
    async def claim(devices):
        run = asyncio.current_task()
        devices.enter_context(claim_desktop(lambda: run))

    with contextlib.ExitStack() as left_open:
        with contextlib.ExitStack() as monitors:
            await claim(monitors)
            await claim(monitors)
            with pytest.raises(SetupError, match="Another run"):
                await asyncio.create_task(claim(left_open))
        await asyncio.create_task(claim(left_open))
        await asyncio.create_task(claim(left_open))
