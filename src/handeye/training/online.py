"""Online RL: groups of whole episodes, rewarded by the verdict on their final state."""

import asyncio
import contextlib
import functools
import random
import shutil
from collections import defaultdict
from collections.abc import AsyncIterator, Mapping, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatch
from pathlib import Path
from statistics import fmean
from typing import Any, Self

from handeye.assembly.settings import Settings, user_path
from handeye.assembly.suites import check_provided, open_suite, training_name
from handeye.core.errors import DeviceError, SetupError
from handeye.core.protocols import Model
from handeye.core.trajectory import Task, Trajectory
from handeye.data.sources import is_for_training
from handeye.fleet.fleet import Fleet
from handeye.fleet.rollouts import each_at_once
from handeye.runs.reader import load_run
from handeye.training.curriculum import Curriculum, evenly
from handeye.training.curves import MODEL_FOLDER
from handeye.training.groups import advantages, mixed_draw, repeated_share
from handeye.training.job import Watcher, claimed
from handeye.training.packing import Packed, pack
from handeye.training.recipes import PROMPTING, Online
from handeye.training.reinforcing import Round, reinforce, turns_of
from handeye.training.samplers import version_of

FRESH_SEEDS = range(10**6, 2**31)  # above those that evaluations use
SEED_TRIES = 10
RUNS_FOLDER = "runs"


@dataclass(frozen=True)
class Ground:
    """A suite that is trained on."""

    name: str
    tasks: Sequence[str]
    version: str


def reward_of(run: Trajectory, recipe: Online) -> float:
    assert run.verdict
    gained = run.verdict.score if recipe.partial_credit else float(bool(run.verified))
    # A scroll that shows something new is no repeat.
    steps = [(step.observation.elements or step.observation.frame, step.decision.actions) for step in run.steps]
    return gained - recipe.repeat_penalty * repeated_share(steps)


@dataclass(frozen=True)
class Played:
    """What is needed of a run. The whole of it would take too much memory while its group is still playing."""

    name: str
    passed: bool
    reward: float
    steps: int
    versions: set[int]
    sequences: list[Packed]

    @classmethod
    def of(cls, run: Trajectory, recipe: Online) -> Self:
        calls = [(call.request, call.reply) for call in run.calls if call.role == "agent"]
        versions, sequences = {version_of(reply) for _, reply in calls}, pack(turns_of(calls))
        return cls(run.path.name, bool(run.verified), reward_of(run, recipe), len(run.steps), versions, sequences)


class Episodes:
    def __init__(
        self, recipe: Online, grounds: Sequence[Ground], fleets: Mapping[str, Fleet], runs: Path, state: Any
    ) -> None:
        self._recipe, self._grounds, self._fleets, self._runs = recipe, grounds, fleets, runs
        self._curriculum = Curriculum(state["outcomes"] if state else {})
        self._successes: dict[str, list[str]] = state["successes"] if state else {}  # the names of their runs
        self._spent: dict[int, set[str]] = defaultdict(set)  # runs that a round reads

    @property
    def state(self) -> Any:
        return {"outcomes": dict(self._curriculum.outcomes), "successes": dict(self._successes)}

    async def round(self, number: int) -> Round:
        recipe, grounds, rng = self._recipe, self._grounds, random.Random(f"{self._recipe.seed} {number}")
        if recipe.alternate:
            grounds = [grounds[number // recipe.alternate % len(grounds)]]
        tasks = {f"{ground.name} {task}": (ground.name, task) for ground in grounds for task in ground.tasks}
        size = recipe.group_size * recipe.oversample
        allotted = (
            self._curriculum.allot(list(tasks), recipe.groups, size, rng)
            if recipe.curriculum
            else [(key, size) for key in evenly(list(tasks), recipe.groups, rng)]
        )
        sampled, measures = Round(), defaultdict[str, list[float]](list)

        async def group(allotment: tuple[str, int, random.Random]) -> None:
            key, count, rng = allotment
            suite, name = tasks[key]
            seeds = (rng.choice(FRESH_SEEDS[: recipe.seeds]) for _ in range(SEED_TRIES))
            drawn = (Task(instruction="", suite=suite, id=name, seed=seed) for seed in seeds)
            if not (task := next((each for each in drawn if is_for_training(self._fleets[suite].suite, each)), None)):
                faults.append(f"{name} always leads through a task of the test split.")
                return
            pool: list[Played] = []

            async def play(task: Task) -> None:
                rollout = await self._fleets[suite].roll_out(task)
                is_judged = rollout.verdict.status in ("passed", "failed")
                measures["env_errors"].append(not is_judged)
                if run := rollout.trajectory:
                    self._spent[number].add(run.path.name)
                if run and is_judged:
                    pool.append(Played.of(run, recipe))
                else:
                    faults.append(rollout.verdict.reason)

            await each_at_once(play, [task] * count, count)
            rng.shuffle(pool)  # short episodes end first, and the curriculum keeps only the last outcomes
            # Rates come from the whole pool, which no exchange or replay has touched.
            outcomes = [each.passed for each in pool]
            self._curriculum.record(key, outcomes)
            measures["success"] += outcomes
            measures["reward"] += [each.reward for each in pool]
            measures["episode_steps"] += [each.steps for each in pool]
            sampled.versions.update(*(each.versions for each in pool))
            members = [pool[index] for index in mixed_draw(outcomes, recipe.group_size, rng)]
            members = self._with_replay(f"{key} {task.seed}", pool, members, number, rng)
            gains = advantages([each.reward for each in members])
            measures["flat_groups"].append(not gains)
            for member, advantage in zip(members, gains, strict=False):
                sampled.sequences += [replace(each, advantage=advantage) for each in member.sequences]

        faults: list[str] = []
        await each_at_once(group, [(*each, random.Random(rng.random())) for each in allotted], len(allotted))
        if not measures["success"]:
            raise DeviceError(f"No episode of update {number + 1} could be judged. The last: {faults[-1]}")
        sampled.numbers = {name: fmean(values) for name, values in measures.items()}
        sampled.numbers["rollouts"] = len(measures["env_errors"])
        if recipe.curriculum:
            sampled.numbers["active_tasks"] = sum(map(self._curriculum.is_active, tasks))
        return sampled

    async def trained_on(self, number: int) -> None:
        spent = self._spent.pop(number)
        if not self._recipe.keep_runs:
            for name in spent.difference(*self._successes.values(), *self._spent.values()):
                await asyncio.to_thread(shutil.rmtree, self._runs / name, ignore_errors=True)

    def _with_replay(
        self, key: str, pool: list[Played], members: list[Played], number: int, rng: random.Random
    ) -> list[Played]:
        """A group without a success gets an earlier one in place of a failure."""
        if not self._recipe.replay:
            return members
        # A checkpoint may name runs that were deleted after it was saved.
        earlier = [name for name in self._successes.get(key, ()) if (self._runs / name).exists()]
        self._successes[key] = [*earlier, *(each.name for each in pool if each.passed)][-self._recipe.replay :]
        self._spent[number].update(earlier)
        if earlier and len(members) > 1 and not any(each.passed for each in members):
            return [Played.of(load_run(self._runs / rng.choice(earlier)), self._recipe), *members[1:]]
        return members


def grounds_of(recipe: Online) -> list[Ground]:
    """Always a suite's training split, if it has one."""
    settings, grounds = Settings.resolve(recipe.agent), []
    for name in dict.fromkeys(training_name(each, settings) for each in recipe.suite):
        suite = open_suite(name, settings)
        tasks = [task for task in suite.task_ids() if any(fnmatch(task, each) for each in recipe.tasks or "*")]
        if not tasks:
            raise SetupError(f"No task of {name} matches {', '.join(recipe.tasks)}.")
        check_provided(suite, tasks, settings)
        grounds.append(Ground(name, tasks, suite.version))
    for pattern in recipe.tasks:
        if not any(fnmatch(task, pattern) for ground in grounds for task in ground.tasks):
            raise SetupError(f"No training task of {' or '.join(recipe.suite)} matches {pattern!r}.")
    return grounds


@contextlib.asynccontextmanager
async def _episodes(
    recipe: Online, grounds: Sequence[Ground], runs: Path, model: Model, state: Any
) -> AsyncIterator[Episodes]:
    settings = recipe.model_dump(include={*PROMPTING, "reply_tokens"}, exclude_none=True) | {"runs_dir": runs}
    where = recipe.model_dump(include={"parallel", "workers", "ray", "inventory"})
    async with contextlib.AsyncExitStack() as stack:
        fleets = {
            ground.name: await stack.enter_async_context(
                Fleet(ground.name, recipe.agent | settings, model=model, one_of=len(grounds), **where)
            )
            for ground in grounds
        }
        yield Episodes(recipe, grounds, fleets, runs, state)


def train_online(recipe: Online, out: str | Path, watcher: Watcher | None = None) -> Path:
    """Returns the model's folder. The same `out` goes on from its newest checkpoint."""
    path, grounds = user_path(out).resolve(), grounds_of(recipe)
    with claimed(path, recipe, {"suite_versions": {ground.name: ground.version for ground in grounds}}):
        if not (path / MODEL_FOLDER).exists():
            reinforce(recipe, path, functools.partial(_episodes, recipe, grounds, path / RUNS_FOLDER), watcher)
            if not recipe.keep_runs:
                shutil.rmtree(path / RUNS_FOLDER, ignore_errors=True)
    return path / MODEL_FOLDER
