"""Short experiments on what each training method gains. Every run that is made is reported.

All start from the starter model and play undrawn. Scores are on the words of the test split.
Online RL has two start checkpoints, each the starter after a little SFT:

- `hasty`, on templates that it knows, from a teacher that claims success a step early in half its demonstrations;
- `novice`, on templates that it has never seen, from correct demonstrations.
"""

import argparse
import asyncio
import contextlib
from collections.abc import AsyncIterator
from dataclasses import dataclass
from pathlib import Path

import handeye
from figures import print_table
from handeye.data.provoking import Provoked
from handeye.data.references import References
from handeye.data.samples import Demonstration
from handeye.data.sets import DataSet, Writer
from handeye.data.stage import run_stage
from handeye.evaluation.statistics import wilson
from handeye.flywheel.loop import run_flywheel
from handeye.flywheel.recipe import Flywheel
from handeye.training.action_rl import attempts, train_action_rl
from handeye.training.curves import read_curves
from handeye.training.online import train_online
from handeye.training.recipes import ActionRl, Online, Sft
from handeye.training.samplers.here import InProcess
from handeye.training.sft import train_sft

SUITE = "sandbox:en,undrawn,unbatched"
KNOWN = ["calendar.cancel", "contacts.favourite", "messages.mute", "notes.pin"]
NEW = ["clips.follow", "clock.add_city", "mail.reply_to_all", "mail.write"]
WITHHELD = "clock.add_city"
TEST_EPISODES = 60
TEST_SEED = 3000
AGENT = {"max_steps": 10, "reply_tokens": 64}
SMALL = {"pass_tokens": 1300, "attention": "eager"}
SFT = SMALL | {"optimiser": "muon", "learning_rate": 1e-3, "batch": 16, "swap_words": 1.0}
RL = SMALL | {"learning_rate": 2e-4, "staleness": 0, "group_size": 4}
METHODS = {
    "GRPO": {"suite": SUITE},
    "MRPO": {"suite": [f"{SUITE},phone", f"{SUITE},desktop"], "oversample": 2, "alternate": 1},
    "curriculum": {"suite": SUITE, "curriculum": True},
}


@dataclass
class Lab:
    out: Path
    seeds: list[int]

    def demonstrations(self, name: str, tasks: list[str], count: int) -> Path:
        stage = References(suite=SUITE, tasks=tasks, mistakes=0.05)
        return asyncio.run(run_stage(stage, self.out / "data" / name, count=count, parallel=1)).path

    def sft(self, name: str, data: Path, **more: object) -> Path:
        return train_sft(Sft.read(model="starter", data=data, **SFT | more), self.out / name)

    def hasty(self) -> Path:
        if not (data := self.out / "data" / "hasty").exists():
            with Writer(data) as writer:
                for number, sample in enumerate(DataSet(self.demonstrations("known", KNOWN, 64))):
                    writer.add(cut_short(sample) if number // len(KNOWN) % 2 else sample)
        return self.sft("hasty", data)

    def novice(self) -> Path:
        return self.sft("novice", self.demonstrations("new", NEW, 96))


def cut_short(sample: Demonstration) -> Demonstration:
    *before, last, finish = sample.steps
    return sample.model_copy(update={"steps": (*before, last.model_copy(update={"decision": finish.decision}))})


@contextlib.asynccontextmanager
async def opened(model: Path) -> AsyncIterator[InProcess]:
    """In this process, which has imported torch already. It takes the likeliest token at each place."""
    sampler = InProcess(Online.read(model=str(model), suite=SUITE), "cpu")
    yield sampler
    await sampler.close()


def score(model: Path, tasks: list[str], episodes: int = TEST_EPISODES) -> str:
    out = model.with_name(f"{model.name}-test-{len(tasks)}")
    job = {"tasks": tasks, "episodes": episodes, "seed": TEST_SEED, "parallel": episodes, "workers": 0}

    async def passed() -> int:
        async with opened(model) as policy:
            return (await handeye.evaluate(SUITE, model=policy, out=out, **job, **AGENT)).passed

    return share(asyncio.run(passed()), episodes)


def share(count: int, among: int) -> str:
    low, high = wilson(count, among)
    return f"{count / among:.0%} ({low:.0%} to {high:.0%})"


def reinforced(lab: Lab, start: Path, tasks: list[str], methods: list[str], updates: int, rollouts: int) -> None:
    """Every method plays that many episodes for an update."""
    rows, name = [("the start", "", score(start, tasks), "")], start.parent.name
    for seed in lab.seeds:
        for method in methods:
            groups = rollouts // RL["group_size"] // METHODS[method].get("oversample", 1)
            sizes = {"updates": updates, "groups": groups, "parallel": rollouts, "workers": 0}
            recipe = Online.read(model=str(start), tasks=tasks, agent=AGENT, seed=seed, **RL | sizes | METHODS[method])
            model = train_online(recipe, lab.out / f"{name}-{method}-{seed}")
            played = sum(count for _, count in read_curves(model.parent)["rollouts"])
            rows.append((method, seed, score(model, tasks), f"{played:.0f}"))
    print_table(f"Online RL from the {name} checkpoint", ["Method", "Seed", "Passed", "Rollouts"], rows)


def hasty(lab: Lab) -> None:
    reinforced(lab, lab.hasty(), KNOWN, list(METHODS), updates=5, rollouts=32)


def novice(lab: Lab) -> None:
    reinforced(lab, lab.novice(), NEW, ["GRPO"], updates=12, rollouts=64)


def action_rl(lab: Lab) -> None:
    kinds, start = ["confusable", "loop"], lab.novice()

    def errors(name: str, seed: int, count: int) -> Path:
        stage = Provoked(suite=SUITE, tasks=NEW, kinds=kinds, seed=seed)
        return asyncio.run(run_stage(stage, lab.out / "data" / name, count=count, parallel=1)).path

    async def wrong(model: Path) -> list[str]:
        """The share of held-out choices at which the likeliest reply is not wholly right, by kind and in all."""
        recipe, choices = ActionRl.read(model=str(model), data=held_out, reply_tokens=64), list(DataSet(held_out))
        async with opened(model) as policy:
            tried = await asyncio.gather(*(attempts(choice, policy, recipe, 1) for choice in choices))
        missed = [(choice.error, rewards[0] < 1) for choice, (_, _, rewards) in zip(choices, tried, strict=True)]
        by_kind = [[miss for error, miss in missed if kind in (error, "all")] for kind in (*kinds, "all")]
        return [share(sum(misses), len(misses)) for misses in by_kind]

    trained, held_out = errors("errors", 1, 240), errors("errors-held-out", 2, 180)
    rows = [("the start", *asyncio.run(wrong(start)))]
    for seed in lab.seeds:
        recipe = ActionRl.read(model=str(start), data=trained, seed=seed, updates=20, groups=32, reply_tokens=64, **RL)
        rows.append((f"seed {seed}", *asyncio.run(wrong(train_action_rl(recipe, lab.out / f"action-rl-{seed}")))))
    print_table("Action RL: wrong steps", ["Model", *kinds, "all"], rows)


def merging(lab: Lab) -> None:
    rows, data, domains = [], lab.demonstrations("new", NEW, 96), ["phone", "browser"]
    for seed in lab.seeds:
        merged = lab.sft(f"experts-{seed}", data, experts=domains, seed=seed, epochs=4)
        models = [*(merged.parent / "experts" / domain / "model" for domain in domains), merged]
        rows.append((seed, *(score(model, NEW, 40) for model in models)))
    print_table("Merging: passed, on all devices", ["Seed", "Phone expert", "Browser expert", "Merged"], rows)


def flywheel(lab: Lab) -> None:
    """The start checkpoint has had no demonstration of one template, and the flywheel is not told which."""
    start = lab.sft("gap", data := lab.demonstrations("known", KNOWN, 64), epochs=0.5)
    rows = [("the start", "", "", score(start, [WITHHELD], 30), score(start, KNOWN, 32))]
    for seed in lab.seeds:
        sizes = {"episodes": 30, "validation": 60, "causes": 1, "trajectories": 64, "parallel": 60, "workers": 0}
        given = {"model": str(start), "suite": SUITE, "tasks": [*KNOWN, WITHHELD], "data": data, "agent": AGENT}
        recipe = Flywheel.read(seed=seed, sft=SFT | {"epochs": 2.5}, **given, **sizes)
        outcome = run_flywheel(recipe, lab.out / f"flywheel-{seed}")
        (done,), model = outcome.rounds, Path(outcome.model)
        cause = f"{done.causes[0].area}, {done.causes[0].fault}"
        rows.append((f"seed {seed}", cause, done.status, score(model, [WITHHELD], 30), score(model, KNOWN, 32)))
    print_table("The flywheel", ["Model", "First cause", "Decision", "Withheld template", "The others"], rows)


def plot(lab: Lab) -> None:
    """The runs made so far, as curves. Needs matplotlib."""
    from matplotlib import pyplot

    panels = {
        "Online RL, hasty start": ("success", {method: f"hasty-{method}" for method in METHODS}),
        "Online RL, novice start": ("success", {"GRPO": "novice-GRPO"}),
        "Action RL": ("reward", {"Action RL": "action-rl"}),
    }
    figure, axes = pyplot.subplots(1, len(panels), figsize=(11, 3), sharey=True, layout="constrained")
    for axis, (title, (number, runs)) in zip(axes, panels.items(), strict=True):
        for colour, (label, prefix) in enumerate(runs.items()):
            for seed in lab.seeds:
                if points := read_curves(lab.out / f"{prefix}-{seed}").get(number):
                    axis.plot(*zip(*points, strict=True), f"C{colour}", label=label if seed == lab.seeds[0] else None)
        axis.set(title=title, xlabel="update", ylabel=f"{number} in training", ylim=(0, 1.02))
        axis.xaxis.get_major_locator().set_params(integer=True)
    axes[0].legend(frameon=False)
    figure.savefig(lab.out / "learning.png", dpi=90)


def main() -> None:
    experiments = {each.__name__: each for each in (hasty, novice, action_rl, merging, flywheel, plot)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("out", type=Path, help="the same folder resumes")
    parser.add_argument("experiment", choices=experiments, nargs="+")
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    arguments = parser.parse_args()
    for name in arguments.experiment:
        experiments[name](Lab(arguments.out.resolve(), arguments.seeds))


if __name__ == "__main__":
    main()
