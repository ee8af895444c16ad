"""Steps one BrowserGym environment as fast as it goes, once told to, and prints its steps a second."""

import asyncio
import sys
import time

from harnesses.with_browsergym import session
from offline import is_offline
from pages import presses


async def work(url: str, chromium: str, seconds: str) -> None:
    async with session(url, chromium, pre_observation_delay=0) as browser:
        buttons, steps = presses(), 0
        await browser.step(browser.click_on(next(buttons)))
        print("ready", flush=True)
        sys.stdin.readline()
        started = time.perf_counter()
        while (spent := time.perf_counter() - started) < float(seconds):
            await browser.step(browser.click_on(next(buttons)))
            steps += 1
        print(steps / spent, flush=True)
        sys.stdin.read()  # while its memory is measured


if not is_offline():
    sys.exit("Run sandbox.py instead, which cuts the network off first.")
asyncio.run(work(*sys.argv[1:]))
