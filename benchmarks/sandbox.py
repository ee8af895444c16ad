"""How many sandboxes one machine holds, and how fast it steps them: through the real loop, with drawn phone frames.

The reference solutions play. Every step is gated and recorded, and counts only if all of its actions worked.
"""

import argparse
import asyncio
import contextlib
import itertools
import statistics
import subprocess
import sys
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import psutil

from figures import chromium, print_setting, print_table
from footprint import megabytes
from handeye import Agent, Task
from handeye.agent.episode import Conditions, Episode
from handeye.core.protocols import Policy
from handeye.fleet.rollouts import each_at_once, roll_out
from handeye.sandbox.renderer import Renderer
from handeye.sandbox.tasks.suite import SandboxSuite
from handeye.sandbox.tasks.templates import TEMPLATES
from harnesses.with_handeye import runs_folder
from offline import go_offline
from pages import PAGES
from peers import BENCHMARKS, BROWSERGYM
from server import serve

T = TypeVar("T")
PARTS = ("alive", "speed", "copies", "browsergym")
AT_ONCE = 8  # steps under way
GROUP = 16
UNLIKE_THE_REST = {"long", "cross-device", "shell"}  # one would fill the sample; the others are not phone steps


def cpu_seconds() -> tuple[float, float]:
    """This process's and its children's."""
    own, theirs = psutil.Process(), 0.0
    for child in own.children(recursive=True):
        with contextlib.suppress(psutil.NoSuchProcess):
            theirs += sum(child.cpu_times()[:2])
    return time.process_time(), theirs


@contextlib.asynccontextmanager
async def phones(*, cache: bool) -> AsyncIterator[SandboxSuite]:
    suite = SandboxSuite("phone", renderer=Renderer(cache=cache, browser_path=Path(chromium())))
    try:
        yield suite
    finally:
        await suite.close()


def tasks(suite: SandboxSuite, count: int) -> Iterator[Task]:
    """Each with a seed of its own, so that no two share a world, and spread over the templates."""
    names = [name for name in suite.task_ids() if not TEMPLATES[name].tags & UNLIKE_THE_REST]
    for seed in range(count):
        yield Task(instruction="", id=names[seed * max(len(names) // count, 1) % len(names)], seed=seed)


async def each(things: Iterable[T], work: Callable[[T], Awaitable[None]]) -> None:
    waiting = iter(things)

    async def worker() -> None:
        for thing in waiting:
            await work(thing)

    await asyncio.gather(*(worker() for _ in range(AT_ONCE)))


@dataclass
class Live:
    episode: Episode
    policy: Policy

    async def step(self) -> None:
        if not self.episode.ending:
            step = await self.episode.step(await self.policy.decide(self.episode.situation, self.episode.record_call))
            if not self.episode.observation.frame or any(result.status == "failed" for result in step.results):
                sys.exit(
                    f"A step of {self.episode.task.id}, seed {self.episode.task.seed}, did not work: {step.results}"
                )


async def alive(count: int, rounds: int) -> None:
    """All are started, and then all are stepped in turn. One whose task is over stays in memory."""
    lives: list[Live] = []
    rows = []

    async def start(task: Task) -> None:
        lease = await suite.environment(task).reset()
        lives.append(
            live := Live(
                Episode(lease.task, lease.devices, Conditions(runs, tools=lease.tools, user=lease.user)),
                lease.reference,
            )
        )
        await live.episode.begin()

    def note(stage: str) -> None:
        own, browser = megabytes()
        steps = sum(len(live.episode.steps) for live in lives)
        each_kb = f"{(own - empty) * 1000 / len(lives):.0f}"
        rows.append([stage, f"{steps:,}", *(f"{size:,.0f}" for size in (own, browser, own + browser)), each_kb])
        print(*rows[-1], file=sys.stderr)

    with runs_folder() as runs:
        async with phones(cache=True) as suite:
            empty, _ = megabytes()
            await each(tasks(suite, count), start)
            note("started")
            for number in range(1, rounds + 1):
                await each(lives, Live.step)
                note(f"after round {number}")
    print_table(
        f"{count:,} environments alive, with the frame cache on. Memory in MB (proportional set size).",
        ["When", "Steps", "handeye", "Browser", "Total", "handeye's growth, kB each"],
        rows,
    )


async def rolled_out(name: str, count: int, repeats: int, *, cache: bool) -> list[str]:
    """As `handeye eval` plays them: resetting, verifying and reading the record back are all in the time."""
    steps = 0

    async def play(task: Task) -> None:
        nonlocal steps
        rollout = await roll_out(agent, suite, task)
        if rollout.verdict.status != "passed":
            sys.exit(f"{rollout.task.id}, seed {rollout.task.seed}, did not pass: {rollout.verdict.reason}")
        steps += len(rollout.trajectory.steps)

    with runs_folder() as runs:
        async with phones(cache=cache) as suite, Agent("reference", runs_dir=runs, max_steps=300) as agent:
            warm_up = (task.model_copy(update={"seed": -1 - task.seed}) for task in tasks(suite, AT_ONCE))
            await each_at_once(play, warm_up, AT_ONCE)
            planned = itertools.chain.from_iterable([task] * repeats for task in tasks(suite, count))
            steps, before, started = 0, cpu_seconds(), time.perf_counter()
            await each_at_once(play, planned, AT_ONCE)
            seconds, spent = (
                time.perf_counter() - started,
                [now - then for now, then in zip(cpu_seconds(), before, strict=True)],
            )
    return [name, f"{steps:,}", f"{steps / seconds:.1f}", *(f"{cpu * 1000 / steps:.1f}" for cpu in spent)]


async def speed(episodes: int) -> None:
    groups = max(episodes // GROUP, 1)
    print_table(
        f"Whole episodes, {AT_ONCE} at a time. The rollouts of a group are alike, which is the cache's best case.",
        ["Run", "Steps", "Steps/s", "handeye, CPU ms a step", "Browser, CPU ms a step"],
        [
            await rolled_out("All different, cache off", episodes, 1, cache=False),
            await rolled_out(f"Groups of {GROUP}, cache off", groups, GROUP, cache=False),
            await rolled_out(f"Groups of {GROUP}, cache on", groups, GROUP, cache=True),
        ],
    )


async def copies(count: int) -> None:
    suite = SandboxSuite("phone,undrawn")
    times: dict[str, list[float]] = {
        "Make a task from its seed, and reset": [],
        "Reset again": [],
        "Fork, 3 steps in": [],
    }

    @contextlib.contextmanager
    def timed(index: int) -> Iterator[None]:
        started = time.perf_counter()
        yield
        list(times.values())[index].append((time.perf_counter() - started) * 1000)

    with runs_folder() as runs:
        for task in tasks(suite, count):
            with timed(0):
                await (attempt := suite.environment(task)).reset()
            with timed(1):
                lease = await attempt.reset()
            episode = Episode(lease.task, lease.devices, Conditions(runs, tools=lease.tools, user=lease.user))
            await episode.begin()
            while len(episode.steps) < 3 and not episode.ending:
                await episode.step(await lease.reference.decide(episode.situation, episode.record_call))
            with timed(2):
                attempt.devices[0].fork()
    rows = [
        [name, f"{statistics.median(ms):.2f}", f"{statistics.quantiles(ms, n=10)[-1]:.2f}"]
        for name, ms in times.items()
    ]
    print_table("Before drawing, in ms.", ["What", "Median", "p90"], rows)


def browsergym(counts: Iterable[int], seconds: float) -> None:
    """Each environment is a process, as in its own parallel runs, and steps a small form with its delay at 0."""
    rows = []
    with serve({"/": PAGES["form"]}) as origin:
        for count in counts:
            command = [BROWSERGYM.python, "-m", "harnesses.stepping", origin, chromium(), str(seconds)]
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "cwd": BENCHMARKS}
            with contextlib.ExitStack() as cleanup:
                workers = [cleanup.enter_context(subprocess.Popen(command, **pipes)) for _ in range(count)]
                if not all(worker.stdout.readline() == "ready\n" for worker in workers):
                    sys.exit("BrowserGym did not start.")
                for worker in workers:
                    print("go", file=worker.stdin, flush=True)
                rate = sum(float(worker.stdout.readline()) for worker in workers)
                _, memory = megabytes()
            rows.append([count, f"{rate:.1f}", f"{memory:,.0f}", f"{memory / count:,.0f}"])
    print_table(
        "BrowserGym on a small form at 1280x720, delay at 0.", ["Environments", "Steps/s", "MB", "MB each"], rows
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", default=PARTS, choices=PARTS)
    parser.add_argument("--environments", type=int, default=10_000)
    parser.add_argument("--rounds", type=int, default=3, help="steps that each environment takes")
    parser.add_argument("--episodes", type=int, default=320, help="for speed, resets and forks")
    parser.add_argument("--peer-environments", type=int, nargs="+", default=[1, 2, 4])
    parser.add_argument("--peer-seconds", type=float, default=20)
    given = parser.parse_args()
    if "browsergym" in given.only:
        BROWSERGYM.install()
    go_offline()
    if "copies" in given.only:
        asyncio.run(copies(given.episodes))
    if "speed" in given.only:
        asyncio.run(speed(given.episodes))
    if "alive" in given.only:
        asyncio.run(alive(given.environments, given.rounds))
    if "browsergym" in given.only:
        browsergym(given.peer_environments, given.peer_seconds)
    print_setting(*[f"{BROWSERGYM.package} {BROWSERGYM.version}"] * ("browsergym" in given.only))


if __name__ == "__main__":
    main()
