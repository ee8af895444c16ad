"""Times one step (a click, settling, a screenshot, the element list) in handeye, browser-use and BrowserGym.

Only one harness is alive at a time, and they take turns, so that neither idle work nor drift favours one of them.
A step counts only if both its screenshot and its element list show the click's effect.
"""

import argparse
import json
import math
import random
import statistics
import subprocess
import sys
import tempfile
from collections import defaultdict
from dataclasses import dataclass, field

from figures import chromium, median_and_p90, print_setting, print_table
from offline import go_offline
from pages import PAGES
from peers import BENCHMARKS, BROWSER_USE, BROWSERGYM, Peer
from server import serve

WARM_UP_STEPS = 2
STEPS_PER_TURN = 10
PAUSE_SECONDS = (0.2, 0.3)  # varied, so that steps do not fall in time with the browser's frames
# A process namespace, which ends with its first process: browser-use kills only the script that started its Chromium.
CONTAINED = ("unshare", "--pid", "--kill-child", "--mount-proc", "sh", "-c", '"$@"; exit', "sh")

Times = dict[str, list[float | None]]  # by page


@dataclass(frozen=True)
class Harness:
    name: str
    module: str
    peer: Peer | None = None
    options: dict[str, object] = field(default_factory=dict)

    def take_turn(self, urls: dict[str, str], pauses: list[float]) -> Times:
        python = self.peer.python if self.peer else sys.executable
        with tempfile.NamedTemporaryFile() as out:
            job = {"module": self.module, "options": self.options, "chromium": chromium(), "urls": urls}
            command = [*CONTAINED, python, "-m", "harnesses", json.dumps(job | {"pauses": pauses, "out": out.name})]
            worker = subprocess.run(command, cwd=BENCHMARKS, capture_output=True, text=True)
            if worker.returncode:
                sys.exit(f"{self.name} failed:\n{worker.stdout}{worker.stderr}")
            return json.load(out)


HARNESSES = (
    Harness("handeye", "with_handeye"),
    Harness("browser-use, defaults", "with_browser_use", BROWSER_USE),
    Harness("browser-use, wait settings at 0", "with_browser_use", BROWSER_USE, {"waits": False}),
    Harness("browser-use, all waits patched out", "with_browser_use", BROWSER_USE, {"waits": False, "patched": True}),
    Harness("BrowserGym, default delay", "with_browsergym", BROWSERGYM),
    Harness("BrowserGym, delay at 0", "with_browsergym", BROWSERGYM, {"pre_observation_delay": 0}),
)


def measure(harnesses: list[Harness], urls: dict[str, str], steps: int) -> dict[str, Times]:
    times: dict[str, Times] = {harness.name: defaultdict(list) for harness in harnesses}
    chance = random.Random(0)
    for done in range(0, steps, STEPS_PER_TURN):
        pauses = [chance.uniform(*PAUSE_SECONDS) for _ in range(WARM_UP_STEPS + min(STEPS_PER_TURN, steps - done))]
        for harness in chance.sample(harnesses, len(harnesses)):
            print(f"{done}/{steps} {harness.name}", file=sys.stderr)
            for page, seconds in harness.take_turn(urls, pauses).items():
                times[harness.name][page] += seconds[WARM_UP_STEPS:]
    return times


def row(name: str, times: Times, handeye: Times | None) -> list[str]:
    def median(seconds: list[float | None]) -> float:
        return statistics.median(list(filter(None, seconds)) or [math.nan])

    cells = [name]
    for page, seconds in times.items():
        ratio = f"{median(seconds) / median(handeye[page]):.1f}x" if handeye else "-"
        cells += [median_and_p90(list(filter(None, seconds))), ratio]
    every = [each for seconds in times.values() for each in seconds]
    return [*cells, f"{len(every) - every.count(None)}/{len(every)}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=30, help="for each harness on each page")
    parser.add_argument("--only", nargs="+", default=[""], metavar="TEXT", help="harnesses with this in their names")
    parser.add_argument("--pages", nargs="+", default=list(PAGES), choices=PAGES)
    given = parser.parse_args()
    harnesses = [each for each in HARNESSES if any(text.lower() in each.name.lower() for text in given.only)]
    if not harnesses or given.steps < 1:
        parser.error("there is nothing to measure")
    peers = dict.fromkeys(harness.peer for harness in harnesses if harness.peer)
    for peer in peers:
        peer.install()
    go_offline()

    with serve({f"/{name}": page for name, page in PAGES.items()}) as origin:
        times = measure(harnesses, {name: f"{origin}/{name}" for name in given.pages}, given.steps)
    print_table(
        "One step in ms: median (p90), and the median as a multiple of handeye's. The table has 5,000 elements.",
        ["Harness", *(title for page in dict.fromkeys(given.pages) for title in (page, "ratio")), "Verified"],
        [row(name, each, times.get("handeye")) for name, each in times.items()],
    )
    print_setting(*(f"{peer.package} {peer.version}" for peer in peers))


if __name__ == "__main__":
    main()
