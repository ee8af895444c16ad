"""What the commands around an evaluation take when it is large. The results in it are made up.

python benchmarks/reports.py --episodes 1000 10000 100000
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from playwright.sync_api import sync_playwright

from figures import chromium, print_table
from handeye.evaluation.plan import plan
from handeye.sandbox.tasks.suite import SandboxSuite

SUITE = "sandbox:undrawn"
EVAL = ("eval", SUITE, "--model", "idle", "--episodes")
VOTE = json.dumps({"reason": "The last screen shows the message still unsent, in the drafts.", "verdict": "failed"})


def command(folder: Path, *words: object) -> str:
    """Its processor time and its peak memory."""
    with (folder / "log").open("w+") as log:
        arguments = [sys.executable, "-m", "handeye", *map(str, words)]
        with subprocess.Popen(arguments, cwd=folder, stdout=log, stderr=log) as process:
            _, status, used = os.wait4(process.pid, 0)
    if status:
        sys.exit((folder / "log").read_text())
    return f"{used.ru_utime + used.ru_stime:.1f} s, {used.ru_maxrss / 1000:,.0f} MB"


def made_up(real: dict, episodes: int, skill: float) -> Iterator[dict]:
    rng, suite = random.Random(skill), SandboxSuite("undrawn")
    for number, task in enumerate(plan(SUITE, suite.task_ids(), (), episodes, 0)):
        is_passed, steps = rng.random() < skill * (len(task.id) % 11) / 10, rng.randint(3, 40)
        verdict = {"status": "passed", "score": 1} if is_passed else real["verdict"]
        yield real | {
            **{"task": task.id, "seed": task.seed, "verdict": verdict, "steps": steps, "seconds": steps * 2.3},
            "run": f"runs/20300101-000000-{number:08x}",
            "instruction": f"Find the message numbered {number}, and forward it to everyone who was invited.",
            "groups": suite.groups(task.id) | {"device": rng.choice(["phone", "desktop"])},
            "behaviour": real["behaviour"] | {"actions": steps, "acting_steps": steps},
        }


def store(folder: Path, manifest: dict, lines: Iterator[dict]) -> None:
    folder.mkdir()
    (folder / "manifest.json").write_text(json.dumps(manifest))
    with (folder / "results.jsonl").open("w") as file:
        file.writelines(json.dumps(line) + "\n" for line in lines)


def stored(folder: Path) -> tuple[dict, dict]:
    return tuple(json.loads((folder / name).read_bytes()) for name in ("manifest.json", "results.jsonl"))


def measure(root: Path, judge: tuple[str, ...], episodes: int) -> dict[str, str]:
    (folder := root / str(episodes)).mkdir()
    manifest, real = stored(root / "real")
    for name, skill in {"first": 0.8, "second": 0.9}.items():
        store(folder / name, manifest | {"episodes": episodes}, made_up(real, episodes, skill))
    manifest, judged = stored(root / "judged")
    runs = (str(folder / "first" / line["run"]) for line in made_up(real, episodes, 0.8))
    store(folder / "judged", manifest, (judged | {"run": run, "length": 0} for run in runs))
    found = {
        "`eval` resumes, scores and reports": command(folder, *EVAL, episodes, "--out", "first"),
        "`report`": command(folder, "report", "first"),
        "`compare`": command(folder, "compare", "first", "second"),
        "`judge` resumes and sums up": command(folder, "judge", "first", *judge, "--out", "judged"),
    }
    report = folder / "first" / "report.html"
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium()).new_page()
        page.set_default_timeout(0)
        return found | {
            "The report's size": f"{report.stat().st_size / 1e6:.1f} MB",
            "A browser opens it": timed(lambda: page.goto(report.as_uri())),
            "searches it": timed(lambda: page.fill("#episodes input", "numbered 7")),
            "and sorts it": timed(lambda: page.click("#episodes th:has-text('Steps') button")),
        }


def timed(work: Callable[[], object]) -> str:
    started = time.perf_counter()
    work()
    return f"{time.perf_counter() - started:.2f} s"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--episodes", type=int, nargs="+", default=[1000, 10_000, 100_000])
    parser.add_argument("--keep", type=Path, help="a new folder to leave the pages in")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        (root := (given.keep or Path(scratch)).resolve()).mkdir(exist_ok=True)
        (root / "votes.json").write_text(json.dumps([VOTE] * 5))
        judge = "--judge", f"scripted:{root / 'votes.json'}"
        command(root, *EVAL, 1, "--out", "real")
        command(root, "judge", "real", *judge, "--out", "judged")
        columns = [measure(root, judge, episodes) for episodes in given.episodes]
    rows = ([name, *(column[name] for column in columns)] for name in columns[0])
    print_table("Processor time and peak memory, by episodes.", ["", *map("{:,}".format, given.episodes)], rows)


if __name__ == "__main__":
    main()
