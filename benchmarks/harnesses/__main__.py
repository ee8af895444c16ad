"""Times one harness in its own interpreter. Takes a job as JSON, and writes the times to the file that it names."""

import asyncio
import json
import sys
from importlib import import_module
from pathlib import Path

from harnesses import time_presses
from offline import is_offline
from pages import presses


async def work(module: str, options: dict, chromium: str, urls: dict[str, str], pauses: list[float], out: str) -> None:
    times = {}
    for page, url in urls.items():
        async with import_module(f"harnesses.{module}").session(url, chromium, **options) as session:
            times[page] = await time_presses(session, presses(), pauses)
    Path(out).write_text(json.dumps(times))


if not is_offline():
    sys.exit("Run step.py instead, which cuts the network off first.")
asyncio.run(work(**json.loads(sys.argv[1])))
