"""Looking at a stored run: by the sandbox's truth where there is one, and else through a judge."""

import contextlib
import math
import re
from collections.abc import AsyncIterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from handeye.assembly.settings import Settings
from handeye.assembly.suites import kind_and_detail, open_judge, open_suite
from handeye.core.errors import ContextOverflow, ModelError, ModelRefused, ModelUnavailable, Unavailable
from handeye.core.protocols import Model
from handeye.core.situation import Offer
from handeye.core.suites import Suite
from handeye.core.trajectory import Trajectory, Verdict
from handeye.data.exercises import KIND, exercise_of, is_sandbox, pose
from handeye.data.labels import label_steps
from handeye.data.samples import Exercise
from handeye.data.sources import is_held_out
from handeye.data.truth import Moment, distance, retrace
from handeye.judge.steps import StepLabel, judge_steps
from handeye.judge.votes import judge
from handeye.runs.reader import read_header
from handeye.sandbox.tasks.problem import Problem
from handeye.sandbox.tasks.suite import Attempt, SandboxSuite
from handeye.suites.own.format import SuiteFile

NO_ANSWER = "no usable reply"


class Unusable(Exception):
    """Its message is the reason by which the run is counted as dropped."""


@dataclass(frozen=True)
class Retraced:
    problem: Problem
    moments: list[Moment]

    async def is_open(self, index: int) -> bool:
        """Whether the task could still be passed before that step."""
        return await distance(self.problem, self.moments[index].world, self.moments[index].done) < math.inf


class Reviewer:
    """Opens the judge and the runs' suites when they are first needed."""

    def __init__(self, settings: Settings, judge: Model | None, cleanup: contextlib.AsyncExitStack) -> None:
        self._settings, self._judge, self._cleanup = settings, judge, cleanup
        self._suites: dict[str, Suite] = {}
        self._tested: dict[Path, set[str]] = {}  # the test tasks of suites' files

    @classmethod
    @contextlib.asynccontextmanager
    async def opened(cls, settings: Settings, judge: Model | None = None) -> AsyncIterator["Reviewer"]:
        async with contextlib.AsyncExitStack() as cleanup:
            yield cls(settings, judge, cleanup)

    @cached_property
    def judge(self) -> Model:
        if self._judge:
            return self._judge
        model = open_judge(self._settings)
        self._cleanup.push_async_callback(model.close)
        return model

    def exercise(self, run: Trajectory) -> Exercise:
        return exercise_of(self._suite(run), run.task)

    def is_held_out(self, run: Trajectory) -> bool:
        """Whether it is of a test split's task, or has a part that is. Raises `Unusable` if nothing can tell."""
        suite, exercise = self._suite(run), self.exercise(run)
        if isinstance(suite, SandboxSuite):
            selection = suite.selection
            return selection.split != "train" or is_held_out(Attempt(run.task, pose(exercise, selection)), suite)
        kind, detail = kind_and_detail(exercise.task.suite)
        if kind == "file" and not re.search(r":[^:/\\]+$", detail):  # played without a split, so with all of them
            return exercise.task.id in self._tested_in(Path(detail.removesuffix(":")).expanduser())
        return "test" in (word.strip().lower() for word in re.split("[:,]", detail))

    async def verdict(self, run: Trajectory) -> Verdict | None:
        """The run's own, or else that of the judge, if there is one."""
        if not run.steps:
            raise Unusable("no steps")
        if run.outcome in ("cancelled", "interrupted", "device_error", "internal_error"):
            raise Unusable("cut short")
        verdict = run.verdict
        if verdict is None and (self._judge or self._settings.judge):
            async with answered():
                judgement = await judge(run, self.judge, votes=3)
            if not judgement.is_decided:
                raise Unusable(NO_ANSWER)
            verdict = judgement.verdict
        if verdict and verdict.status not in ("passed", "failed"):
            raise Unusable("spoiled by the environment")
        return verdict

    async def retraced(self, run: Trajectory) -> Retraced | None:
        """None for a run that is not of a sandbox task with a solution."""
        suite = self._suite(run)
        if not (suite and is_sandbox(self.exercise(run).task.suite)):
            return None
        attempt = suite.environment(run.task)
        assert isinstance(attempt, Attempt)
        if not attempt.problem.subtask.has_solution:
            return None
        try:
            moments = await retrace(run, attempt)
        except Unavailable:
            raise Unusable("unavailable here") from None
        if moments is None or attempt.task.instruction != run.task.instruction:
            raise Unusable("it does not replay")
        return Retraced(attempt.problem, moments)

    async def labels(self, run: Trajectory, truth: Retraced | None) -> list[StepLabel]:
        if truth:
            return await label_steps(truth.problem, run.steps, truth.moments)
        async with answered():
            return await judge_steps(run, self.judge)

    def _tested_in(self, file: Path) -> set[str]:
        """Only the file is read: opening its suite would run code that a stored run has named."""
        if file not in self._tested:
            if not file.is_file():
                raise Unusable("its suite's file, which says if it is for testing, is not here")
            self._tested[file] = {name for name, task in SuiteFile(file).tasks.items() if "test" in task.splits}
        return self._tested[file]

    def _suite(self, run: Trajectory) -> Suite | None:
        name = run.task.suite
        if name not in self._suites and (kind_and_detail(name)[0] == KIND or is_sandbox(name)):
            self._suites[name] = open_suite(name, self._settings, owner=self._cleanup)
        return self._suites.get(name)


@contextlib.asynccontextmanager
async def answered() -> AsyncIterator[None]:
    """A model that cannot be reached ends the job; one that talks nonsense loses only this case."""
    try:
        yield
    except ModelUnavailable:
        raise
    except ContextOverflow:
        raise Unusable("too long for the model") from None
    except ModelError as error:
        raise Unusable("the model refused" if isinstance(error, ModelRefused) else NO_ANSWER) from None


def conditions_of(run: Trajectory) -> tuple[Offer, int]:
    """What the run offered, and its step limit."""
    offer, max_steps = read_header(run.path).offer, run.settings.get("max_steps")
    if offer is None:
        raise Unusable("it does not record what was offered")
    return offer, max(max_steps if isinstance(max_steps, int) else Settings().max_steps, len(run.steps))
