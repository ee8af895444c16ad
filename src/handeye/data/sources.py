"""Stages that take their tasks from a suite, or their samples from a data set."""

import contextlib
import itertools
import random
from collections.abc import AsyncIterator, Iterator
from functools import cached_property
from typing import Any

from handeye.assembly.settings import Several, UserPath
from handeye.assembly.suites import open_suite, training_name
from handeye.core.errors import SetupError
from handeye.core.protocols import Environment
from handeye.core.suites import Suite
from handeye.core.trajectory import Task
from handeye.data.sets import DataSet
from handeye.data.stage import Configured
from handeye.evaluation.plan import plan
from handeye.sandbox.tasks.suite import Attempt, SandboxSuite

NEIGHBOURS = 4  # tasks that share a world, and so their first screens, which are drawn once
WORLDS = 10**7  # for each seed of a job, so that jobs with other seeds share none
HELD_OUT = "held out for testing"


def is_held_out(environment: Environment, suite: Suite) -> bool:
    """A path that starts in the sandbox's training split may lead through a template of the test split."""
    if not (isinstance(environment, Attempt) and isinstance(suite, SandboxSuite) and suite.selection.split == "train"):
        return False
    used = {part.template for part in environment.problem.subtask.parts if part.template}
    return bool(used) and not used <= set(suite.task_ids())


class FromSet(Configured):
    source: UserPath

    @cached_property
    def data(self) -> DataSet:
        return DataSet(self.source)

    def settings(self) -> dict[str, Any]:
        return super().settings() | {"source": self.data.fingerprint}

    def positions(self, kind: str) -> list[int]:
        if not (found := [position for position, each in enumerate(self.data.column("kind")) if each == kind]):
            raise SetupError(f"{self.data.path} holds no samples of the kind {kind}.")
        return found


def is_for_training(suite: Suite, task: Task) -> bool:
    return not (isinstance(suite, SandboxSuite) and is_held_out(suite.environment(task), suite))


class FromSuite(Configured):
    suite: str
    tasks: Several[str] = ()  # patterns
    seed: int = 0

    def model_post_init(self, context: Any) -> None:
        """Without a split the sandbox uses the test split's words, which training must never see."""
        object.__setattr__(self, "suite", training_name(self.suite, self.chosen))

    def open_suite(self) -> Suite:
        return open_suite(self.suite, self.chosen)

    @contextlib.asynccontextmanager
    async def opened_suite(self) -> AsyncIterator[Suite]:
        async with contextlib.AsyncExitStack() as cleanup:
            yield open_suite(self.suite, self.chosen, owner=cleanup)

    def settings(self) -> dict[str, Any]:
        return super().settings() | {"suite_version": self.open_suite().version}

    def task_ids(self) -> list[str]:
        source = self.open_suite()
        if not (ids := source.task_ids()):
            raise SetupError(f"{self.suite} has no tasks.")
        return sorted(task.id for task in plan(self.suite, ids, self.tasks, None, 0))

    def groups(self, size: int = NEIGHBOURS, *, once: bool = False) -> Iterator[tuple[Task, ...]]:
        """Every task once before any comes again."""
        ids, rng, worlds = self.task_ids(), random.Random(self.seed), itertools.count(self.seed * WORLDS)

        def laps() -> Iterator[list[str]]:
            for _ in range(1) if once else itertools.count():
                groups = [ids[start : start + size] for start in range(0, len(ids), size)]
                yield from rng.sample(groups, len(groups))

        return (
            tuple(Task(instruction="", suite=self.suite, id=name, seed=seed) for name in group)
            for group, seed in zip(laps(), worlds, strict=False)
        )
