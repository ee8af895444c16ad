"""How soon handeye starts, and whether its memory stays flat over a long run."""

import argparse
import asyncio
import json
import subprocess
import sys
import time
from pathlib import Path

import psutil

from figures import median_and_p90, print_setting, print_table
from handeye import Agent
from handeye.agent.episode import Episode
from handeye.core.messages import Reply, Request
from handeye.runs import events
from harnesses.with_handeye import element_id, runs_folder
from pages import PAGES, presses
from server import serve

HANDEYE = Path(sys.executable).with_name("handeye")
TASK = "Try each colour."
SAMPLE_EVERY = 50  # steps


def reply(name: str, **arguments: object) -> str:
    return f"Action: Go on.\n<tool_call>{json.dumps({'name': name, 'arguments': arguments})}</tool_call>"


def help_seconds() -> float:
    started = time.perf_counter()
    subprocess.run([HANDEYE, "--help"], stdout=subprocess.DEVNULL, check=True)
    return time.perf_counter() - started


def first_step_seconds(url: str) -> float:
    """From typing `handeye run` until a whole step is on disk, with a model that answers at once."""
    with runs_folder() as runs:
        script = runs / "script.json"
        script.write_text(json.dumps([reply("click", point=[500, 500]), reply("finish", status="success")]))
        options = ["--model", f"scripted:{script}", "--start", url, "--headless", "--runs-dir", runs]
        started = time.perf_counter()
        with subprocess.Popen(
            [HANDEYE, "run", TASK, *options], stdout=subprocess.PIPE, stderr=subprocess.STDOUT
        ) as run:
            while not any(b'"stepped"' in record.read_bytes() for record in runs.glob("*/events.jsonl")):
                if run.poll() is not None:
                    sys.exit(f"The run took no step:\n{run.stdout.read().decode()}")
                time.sleep(0.005)
            seconds = time.perf_counter() - started
            run.communicate()
        return seconds


def megabytes() -> tuple[float, float]:
    """This process's and its children's, with shared pages divided among those that share them."""

    def share(process: psutil.Process) -> float:
        try:
            return process.memory_full_info().pss / 1e6
        except psutil.NoSuchProcess:
            return 0

    own = psutil.Process()
    return share(own), sum(map(share, own.children(recursive=True)))


class Presser:
    """A model that presses one button after another. Unlike `Scripted`, it keeps no requests, which would count."""

    name = "presser"

    def __init__(self) -> None:
        self.memory: dict[int, tuple[float, float]] = {}  # by step
        self._buttons = presses()

    def watch(self, episode: Episode, event: events.Event) -> None:
        self._seen = episode.observation
        if isinstance(event, events.Stepped) and len(episode.steps) % SAMPLE_EVERY == 0:
            self.memory[len(episode.steps)] = megabytes()

    async def complete(self, request: Request) -> Reply:
        return Reply(text=reply("click", element=element_id(self._seen, next(self._buttons))))

    async def close(self) -> None:
        pass


async def memory_by_step(url: str, steps: int) -> dict[int, tuple[float, float]]:
    model = Presser()
    with runs_folder() as runs:
        async with Agent(
            model, on_event=model.watch, start=url, headless=True, max_steps=steps, runs_dir=runs
        ) as agent:
            run = await agent.run(TASK)
    if run.outcome != "step_limit" or any(result.status != "ok" for step in run.steps for result in step.results):
        sys.exit(f"Not every step worked. The run ended as {run.outcome}: {run.message}")
    return model.memory


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--starts", type=int, default=10)
    parser.add_argument("--steps", type=int, default=300)
    parser.add_argument("--page", default="table", choices=PAGES, help="for the long run")
    given = parser.parse_args()
    with serve({f"/{name}": page for name, page in PAGES.items()}) as origin:
        helps = [help_seconds() for _ in range(given.starts)]
        starts = [first_step_seconds(f"{origin}/form") for _ in range(given.starts)]
        memory = asyncio.run(memory_by_step(f"{origin}/{given.page}", given.steps))
    print_table(
        "Starting, in ms.",
        ["Command", "Median (p90)"],
        [["`handeye --help`", median_and_p90(helps)], ["`handeye run`, to its first step", median_and_p90(starts)]],
    )
    print_table(
        f"Memory in one run on the {given.page}, in MB (proportional set size).",
        ["Step", "handeye", "Browser and its driver", "Total"],
        [[step, *(f"{size:.0f}" for size in (*sizes, sum(sizes)))] for step, sizes in memory.items()],
    )
    print_setting()


if __name__ == "__main__":
    main()
