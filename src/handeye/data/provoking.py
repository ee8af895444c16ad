"""Single steps at which models tend to go wrong, brought about in the sandbox."""

import contextlib
import itertools
import random
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from dataclasses import replace
from difflib import SequenceMatcher
from typing import Annotated, ClassVar, get_args

from pydantic import Field

from handeye.assembly.settings import Several
from handeye.core import actions
from handeye.core.errors import SetupError, Unavailable
from handeye.core.messages import ModelCall
from handeye.core.situation import Situation
from handeye.core.suites import Suite
from handeye.core.trajectory import Decision, Task
from handeye.data.mistakes import click_on
from handeye.data.playing import Pixels, choice, played
from handeye.data.samples import Choice, ErrorKind
from handeye.data.shares import in_proportion
from handeye.data.sources import WORLDS, FromSuite, is_held_out
from handeye.data.stage import Dropped, Make
from handeye.data.truth import Solution
from handeye.data.weaknesses import exercising
from handeye.sandbox.tasks.check import is_harmless
from handeye.sandbox.tasks.following import LostWay
from handeye.sandbox.tasks.reference import Reference
from handeye.sandbox.tasks.suite import Attempt, SandboxSuite

RARE = (actions.Open, actions.AskUser, actions.LongPress, actions.Drag, actions.TakeOver)
TRIES = 20  # tasks for each sample, so that the kinds keep their shares
MAX_HISTORY = 30  # steps
TAKEN = 0.7  # the chance that a fitting step is taken, so that it is not always the first
ALIKE = 0.6

Unit = tuple[ErrorKind, list[Task]]


class Provoked(FromSuite):
    name: ClassVar[str] = "errors"
    patience: ClassVar[int] = 20

    suite: str = "sandbox"
    kinds: Annotated[Several[ErrorKind], Field(min_length=1)] = get_args(ErrorKind)
    rare_share: Annotated[float, Field(gt=0, lt=1)] = 0.4
    max_pixels: Pixels = None

    @property
    def computes(self) -> bool:
        return True

    def units(self) -> Iterator[Unit]:
        if not isinstance(self.open_suite(), SandboxSuite):
            raise SetupError("Errors are provoked in the sandbox. For other suites, mine their runs with --runs.")
        names, rng, seeds = self.task_ids(), random.Random(self.seed), itertools.count(self.seed * WORLDS)
        pools: dict[ErrorKind, list[str]] = {}
        for kind in self.kinds:
            try:
                pools[kind] = exercising(kind, names)
            except SetupError:
                if "kinds" in self.model_fields_set:  # else a kind that these tasks lack is left out
                    raise
        common = (1 - self.rare_share) / max(len(pools.keys() - {"rare_action"}), 1)
        shares = {kind: self.rare_share if kind == "rare_action" else common for kind in pools}

        def task(kind: ErrorKind) -> Task:
            return Task(instruction="", suite=self.suite, id=rng.choice(pools[kind]), seed=next(seeds))

        return ((kind, [task(kind) for _ in range(TRIES)]) for kind in in_proportion(shares))

    @contextlib.asynccontextmanager
    async def opened(self) -> AsyncIterator[Make]:
        async def make(unit: Unit) -> Sequence[Choice | Dropped]:
            kind, tasks = unit
            for task in tasks:
                with contextlib.suppress(Unavailable):
                    if found := await self._provoke(suite, kind, task):
                        return [found]
            return [Dropped(f"no step of the kind {kind} was found")]

        async with self.opened_suite() as suite:
            yield make

    async def _provoke(self, suite: Suite, kind: ErrorKind, task: Task) -> Choice | None:
        attempt, max_steps = suite.environment(task), suite.steps_for(task)
        assert isinstance(attempt, Attempt)
        if is_held_out(attempt, suite) or not attempt.problem.subtask.has_solution:
            return None
        lease = await attempt.reset()
        lure = _Lure(kind, attempt, random.Random(task.seed))
        run, offer = await played(lease, Solution(lure), min(max_steps, MAX_HISTORY), lure.is_sprung)
        if lure.at is None or run.steps[lure.at].results[0].status != "ok":
            return None
        steps, step = run.steps[: lure.at], run.steps[lure.at]
        return choice(kind, run.task, offer, max_steps, steps, step, step.decision, self.max_pixels, by="reference")


class _Lure:
    """Follows the reference, an action at a time, up to a step that invites the error."""

    def __init__(self, kind: ErrorKind, attempt: Attempt, rng: random.Random) -> None:
        self.at: int | None = None
        self._kind, self._attempt, self._rng = kind, attempt, rng
        problem = replace(attempt.problem, batched=False)
        self._right = Reference(problem, attempt.devices)
        self._wrong = Reference(replace(problem, subtask=problem.subtask.decoy or problem.subtask), attempt.devices)
        self._done = 0  # legs, before the last step
        self._vain: list[Decision] | None = None  # what is left of a loop

    async def is_sprung(self) -> bool:
        return self.at is not None

    async def decide(self, situation: Situation, record: Callable[[ModelCall], None]) -> Decision:
        right = await self._right.decide(situation)
        if self._kind == "loop" and self._vain is None and self._rng.random() < 1 - TAKEN:
            self._vain = await self._loop(situation)
        if self._vain:
            return self._vain.pop()
        if self._vain == [] or (await self._invites(situation, right) and self._rng.random() < TAKEN):
            self.at = len(situation.steps)
        return right

    async def _invites(self, situation: Situation, right: Decision) -> bool:
        action, before = right.actions[0], self._done
        self._done = sum(self._attempt.problem.progress(self._attempt.world))
        goes_on = self._done > before and not isinstance(action, actions.Finish)
        match self._kind:
            case "rare_action":
                return isinstance(action, RARE)
            case "multi_target":
                return goes_on
            case "early_finish":  # a part is done, or a form is filled in but not sent
                typed = any(isinstance(step.decision.actions[0], actions.Type) for step in situation.steps[-1:])
                return goes_on or (typed and isinstance(action, actions.Click))
            case "confusable":
                return _has_look_alike(action, situation)
            case "ranking" if isinstance(action, actions.Click | actions.LongPress | actions.Finish):
                with contextlib.suppress(LostWay):  # where the decoy's solution picks another of the same things
                    other = (await self._wrong.decide(situation)).actions[0]
                    return other != action and other.name == action.name
        return False

    async def _loop(self, situation: Situation) -> list[Decision] | None:
        """A click that does nothing, several times."""
        seen = situation.observation
        device = next(each for each in self._attempt.devices if each.info.name == seen.device)
        texts = [number for number, each in enumerate(seen.elements) if each.label and not each.is_interactive]
        vain = click_on(seen, self._rng.choice(texts)) if texts else None
        if not (vain and await is_harmless(device, vain.actions[0])):
            return None
        await (twin := device.fork()).perform(vain.actions[0])
        return [vain] * self._rng.randint(2, 3) if twin.system.tree().html == device.system.tree().html else None


def _has_look_alike(action: actions.Action, situation: Situation) -> bool:
    if not isinstance(action, actions.Click) or action.element is None:
        return False
    elements = situation.observation.elements
    meant = elements[action.element]
    others = (each for each in elements if each is not meant and each.role == meant.role and each.label)
    return any(SequenceMatcher(None, meant.label[:60], each.label[:60]).ratio() >= ALIKE for each in others)
