"""The desktop at 1920x1080: input plus capture beside PyAutoGUI, and whether default settling gives stale frames."""

import argparse
import asyncio
import contextlib
import json
import os
import random
import shutil
import statistics
import subprocess
import tempfile
import time
from collections import defaultdict
from pathlib import Path

from figures import median_and_p90, print_setting, print_table
from handeye import Desktop
from handeye.core.actions import Click, Key, Open
from handeye.core.geometry import Size, to_pixel
from offline import go_offline
from peers import Peer

PYAUTOGUI = Peer("pyautogui", "0.9.54")
SIZE = Size(1920, 1080)
HERE = Path(__file__).resolve().parent
MAX_DELAY_MS = 150
CELLS = [(x, y) for y in (400, 600, 800) for x in (150, 350, 550, 750)]  # 0-1000 points on Calc's sheet
ROUNDS = 4
REST_SECONDS = 0.1  # untimed, so that Calc has drawn one click before the next
CHECK_SECONDS = 0.4


@contextlib.asynccontextmanager
async def virtual_desktop():
    with tempfile.TemporaryDirectory() as workspace:
        async with Desktop(virtual=True, size=SIZE) as desktop:
            await desktop.begin(Path(workspace))
            yield desktop


async def step(desktop, action):
    """As a run takes it: the gate's look-up, the action and the next observation."""
    started = time.perf_counter()
    await desktop.locate(action)
    await desktop.perform(action)
    seen = await desktop.observe()
    return seen, time.perf_counter() - started


async def open_calc(desktop):
    await desktop.perform(Open(target="LibreOffice Calc"))
    while not (await desktop.observe()).title.startswith("Tip of the Day"):
        await asyncio.sleep(0.2)
    await desktop.perform(Key(keys="escape"))
    await asyncio.sleep(2)
    await desktop.observe()


async def beside_pyautogui(virtual, trials):
    """Each clicks cells of the same Calc and makes a JPEG, with no settling and no elements. They take turns."""
    cells = [CELLS[index % len(CELLS)] for index in range(max(trials // ROUNDS, 1))]
    os.environ.update(virtual.environment)
    times = defaultdict(list)
    async with Desktop(elements=False, settle_seconds=0) as desktop:
        await desktop.begin(Path())
        for _ in range(ROUNDS):
            await desktop.observe()
            for cell in cells:
                started = time.perf_counter()
                await desktop.perform(Click(point=cell))
                await desktop.observe()
                times["handeye"].append(time.perf_counter() - started)
                await asyncio.sleep(REST_SECONDS)
            job = json.dumps({"pixels": [to_pixel(cell, SIZE) for cell in cells], "rest": REST_SECONDS})
            peer = [PYAUTOGUI.python, "-I", HERE / "harnesses" / "with_pyautogui.py", job]
            for name, seconds in json.loads(subprocess.run(peer, stdout=subprocess.PIPE, check=True).stdout).items():
                times[name] += seconds
    ours = statistics.median(times["handeye"])
    rows = [(name, median_and_p90(each), f"{statistics.median(each) / ours:.1f}x") for name, each in times.items()]
    print_table("Input plus capture", ["Driver", "Median ms (p90)", "Against handeye"], rows)


async def on_calc(desktop, trials):
    """Stale: the sheet looks different a while later, or the same as before, or the elements lag."""
    stale, times = 0, []
    sheet = next(each.box for each in (await desktop.observe()).elements if each.role == "grid")
    for index in range(trials):
        before = await desktop.observe()
        seen, seconds = await step(desktop, Click(point=CELLS[(index * 5 + 1) % len(CELLS)]))
        await asyncio.sleep(CHECK_SECONDS)
        later = await desktop.observe()
        old, new, last = (each.frame.image().crop(sheet).tobytes() for each in (before, seen, later))
        stale += new != last or (index > 0 and new == old) or seen.elements != later.elements
        times.append(seconds)
    return "LibreOffice Calc", trials, stale, median_and_p90(times)


async def on_late_repaints(trials):
    """A window that shows a click at once, and its result, a new colour, up to 150 ms later."""
    delays = random.Random(0)
    delays = [delays.randint(0, MAX_DELAY_MS) if index % 10 else MAX_DELAY_MS for index in range(trials)]
    async with virtual_desktop() as desktop:
        command = ["/usr/bin/python3", "-I", HERE / "late_window.py", json.dumps(delays)]
        subprocess.Popen(command, env=desktop.environment)  # it ends with the desktop
        while not (await desktop.observe()).title:
            await asyncio.sleep(0.2)
        stale, times = 0, []
        for index in range(trials):
            seen, seconds = await step(desktop, Click(point=CELLS[index % len(CELLS)]))
            colour = seen.frame.image().getpixel((SIZE.width // 2, SIZE.height // 2))
            stale += colour.index(max(colour)) != (index + 1) % 3
            times.append(seconds)
    return f"Repaints delayed by 0-{MAX_DELAY_MS} ms", trials, stale, median_and_p90(times)


async def main(trials):
    async with virtual_desktop() as desktop:
        await open_calc(desktop)
        rows = [await on_calc(desktop, trials)]
        outside = dict(os.environ)
        await beside_pyautogui(desktop, trials // 5)
        os.environ.clear()
        os.environ.update(outside)
    rows.append(await on_late_repaints(trials))
    print_table("Default settling, with elements", ["Screen", "Trials", "Stale", "Median step ms (p90)"], rows)
    print_setting(f"{PYAUTOGUI.package} {PYAUTOGUI.version}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=200)
    trials = parser.parse_args().trials
    if not shutil.which("scrot"):
        raise SystemExit("PyAutoGUI takes its screenshots with scrot: apt install scrot")
    PYAUTOGUI.install()
    go_offline()
    asyncio.run(main(trials))
