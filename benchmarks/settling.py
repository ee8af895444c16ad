"""Whether a step, with default settings, waits for what its action started and for nothing else."""

import argparse
import asyncio
import contextlib
import itertools
import random
import sys
import time
from collections import defaultdict
from dataclasses import dataclass

from playwright import async_api as playwright

from figures import median_and_p90, milliseconds, print_setting, print_table
from handeye import Browser
from handeye.core.actions import Click, Type
from handeye.devices.browser import Chromium
from harnesses import time_presses
from harnesses.with_handeye import element_id, session_on
from pages import PAGES, has_colour, presses
from restless_pages import (
    FINISHED,
    GREEN,
    NOISES,
    PANEL_CORNERS,
    PLACES,
    REACTIONS,
    RESOURCES,
    late_pages,
    noise_corner,
)
from server import Page, serve

SHORTEST_MS = 50
PAUSE_SECONDS = (0.1, 0.6)  # as for a quick model
SLOW_SECONDS = 0.5  # after the page's end
END_SECONDS = 5  # for a page that the step left early to reach its end
ROUNDS = 2


@dataclass(frozen=True)
class Trial:
    number: int
    reaction: str
    place: str
    noise: str | None
    ms: int
    pause: float

    def __str__(self) -> str:
        return f"#{self.number} {self.reaction}, {self.ms} ms, {self.place}, {self.noise or 'quiet'}"


@dataclass(frozen=True)
class Result:
    trial: Trial
    stale_frame: bool
    stale_list: bool
    lag: float  # from the page's end to the step's

    @property
    def faults(self) -> list[str]:
        found = {"stale frame": self.stale_frame, "stale list": self.stale_list, "slow": self.lag > SLOW_SECONDS}
        return [fault for fault, is_found in found.items() if is_found]


def plan(count: int, seed: int) -> list[Trial]:
    """Every reaction in every place, with and without noise, before any comes again."""
    chance = random.Random(seed)
    cases = list(itertools.product(REACTIONS, PLACES, (False, True)))
    chance.shuffle(cases)
    trials = []
    for number, (reaction, place, noisy) in zip(range(count), itertools.cycle(cases)):
        noise = chance.choice(list(NOISES)) if noisy else None
        ms = chance.randint(SHORTEST_MS, REACTIONS[reaction].longest_ms)
        trials.append(Trial(number, reaction, place, noise, ms, chance.uniform(*PAUSE_SECONDS)))
    return trials


async def page_end(page: playwright.Page) -> float:
    """When the page itself says that it was done, by the clock that it shares with us."""
    async with asyncio.timeout(END_SECONDS):
        while True:
            for frame in page.frames:
                with contextlib.suppress(playwright.Error):  # it is navigating
                    if ended := await frame.evaluate("window.endedAt"):
                        return ended / 1000
            await asyncio.sleep(0.05)


async def run_trial(trial: Trial, chromium: Chromium, site: dict[str, Page], origin: str) -> Result:
    reaction = REACTIONS[trial.reaction]
    site |= late_pages(reaction, trial.ms, trial.place, trial.noise, origin)
    browser = Browser(origin, chromium=chromium)
    async with session_on(browser) as session:
        control = element_id(session.episode.observation, "Find" if reaction.typed else "Go")
        await asyncio.sleep(trial.pause)
        await session.step(Type(element=control, text="lisbon") if reaction.typed else Click(element=control))
        returned = time.time()
        seen = session.episode.observation
        frame = seen.frame.image()
        return Result(
            trial,
            stale_frame=not all(has_colour(frame, corner, GREEN) for corner in PANEL_CORNERS),
            stale_list=not any(element.label == FINISHED for element in seen.elements),
            lag=returned - await page_end(browser.page),
        )


async def report_late_pages(trials: list[Trial], chromium: Chromium, site: dict[str, Page], origin: str) -> None:
    results = []
    for trial in trials:
        results.append(result := await run_trial(trial, chromium, site, origin))
        print(f"{trial}: {milliseconds(result.lag)} ms", *result.faults, sep=", ", file=sys.stderr)
    groups = {name: [each for each in results if each.trial.reaction == name] for name in REACTIONS} | {"all": results}
    print_table(
        "Pages that react late. Lag is from the page's end to the step's, in ms.",
        ["Reaction", "Trials", "Stale frames", "Stale lists", "Lag: median (p90)", "Longest"],
        [
            [
                name,
                len(group),
                sum(each.stale_frame for each in group),
                sum(each.stale_list for each in group),
                median_and_p90([each.lag for each in group]),
                milliseconds(max(each.lag for each in group)),
            ]
            for name, group in groups.items()
            if group
        ],
    )
    if faulty := [[each.trial, ", ".join(each.faults), milliseconds(each.lag)] for each in results if each.faults]:
        print_table("Trials that were stale or slow.", ["Trial", "Fault", "Lag"], faulty)


async def report_restless_pages(steps: int, seed: int, chromium: Chromium, site: dict[str, Page], origin: str) -> None:
    chance = random.Random(seed)
    openings, times = defaultdict(list), defaultdict(list)
    for turn, noise in itertools.product(range(ROUNDS), (None, *NOISES)):
        site["/"] = PAGES["form"] + noise_corner(noise)
        pauses = [chance.uniform(*PAUSE_SECONDS) for _ in range(turn, steps, ROUNDS)]
        started = time.perf_counter()
        async with session_on(Browser(origin, chromium=chromium)) as session:
            openings[noise].append(time.perf_counter() - started)
            times[noise] += await time_presses(session, presses(), pauses)
    rows = []
    for noise, seconds in times.items():
        shown = list(filter(None, seconds))
        figures = [median_and_p90(shown), milliseconds(max(shown, default=0)), milliseconds(min(openings[noise]))]
        rows.append([noise or "none", *figures, f"{len(shown)}/{len(seconds)}"])
    print_table(
        "Pages that never go quiet: a click that takes effect at once, in ms.",
        ["Background work", "Step: median (p90)", "Longest", "Opening the page, at best", "Verified"],
        rows,
    )


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=200, help="on pages that react late")
    parser.add_argument("--steps", type=int, default=20, help="on each page that never goes quiet")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", nargs="+", default=[""], metavar="TEXT", help="trials with this in their names")
    given = parser.parse_args()
    trials = [trial for trial in plan(given.trials, given.seed) if any(text in str(trial) for text in given.only)]
    site = dict(RESOURCES)
    chromium = Chromium(headless=True)
    async with contextlib.AsyncExitStack() as cleanup:
        cleanup.push_async_callback(chromium.close)
        origin = cleanup.enter_context(serve(site))
        if trials:
            await report_late_pages(trials, chromium, site, origin)
        if given.steps:
            await report_restless_pages(given.steps, given.seed, chromium, site, origin)
    print_setting()


if __name__ == "__main__":
    asyncio.run(main())
