"""SFT and then online RL on the example library, a web app over SQLite, by the commands that the manual gives."""

import argparse
import json
import subprocess
import sys
from pathlib import Path

from figures import print_table
from handeye.evaluation.statistics import wilson

APP = Path(__file__).parents[1] / "examples" / "library"
SMALL = ["pass_tokens=1300", "attention=eager"]


def handeye(*words: object, settings: list[str] | None = None) -> dict:
    command = [sys.executable, "-m", "handeye", *map(str, words), *(f"--set={each}" for each in settings or ())]
    return json.loads(subprocess.run([*command, "--json"], stdout=subprocess.PIPE, check=True).stdout)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path, help="the same folder resumes")
    parser.add_argument("--trajectories", type=int, default=40)
    parser.add_argument("--updates", type=int, default=8)
    parser.add_argument("--episodes", type=int, default=40)
    arguments = parser.parse_args()
    out, suite, rows = arguments.out, APP / "tasks.yaml", []
    with subprocess.Popen([sys.executable, APP / "app.py"], stdout=subprocess.PIPE) as app:
        try:
            for _ in range(4):
                app.stdout.readline()  # an address for each copy that is up
            handeye("data", "trajectories", f"{suite}:train", "--count", arguments.trajectories, "--out", out / "data")
            sft = [*SMALL, "optimiser=muon", "learning_rate=1e-3", "batch=16", "epochs=3", "swap_words=1"]
            handeye("train", "sft", "--model", "starter", "--data", out / "data", "--out", out / "sft", settings=sft)
            rl = [*SMALL, "learning_rate=2e-4", f"updates={arguments.updates}", "groups=5", "group_size=4"]
            start = out / "sft" / "model"
            handeye("train", "online", "--model", start, "--suite", suite, "--out", out / "rl", settings=rl)
            for name in ("sft", "rl"):
                size = ["--episodes", arguments.episodes, "--out", out / f"{name}-test"]
                scores = handeye("eval", f"{suite}:test", "--model", out / name / "model", *size)
                low, high = wilson(scores["passed"], scores["episodes"])
                rows.append((name, f"{scores['passed']} of {scores['episodes']}", f"{low:.0%} to {high:.0%}"))
        finally:
            app.terminate()
    print_table("The library app's test split", ["After", "Passed", "95 % interval"], rows)


if __name__ == "__main__":
    main()
