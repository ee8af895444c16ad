"""What the sandbox knows about a run: each state that it went through, and how far that was from the goal."""

import contextlib
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from handeye.core.actions import Action, AskUser, Note, Switch
from handeye.core.errors import ModelError
from handeye.core.messages import ModelCall
from handeye.core.protocols import Policy
from handeye.core.situation import Situation
from handeye.core.trajectory import Decision, Step, Task, Trajectory
from handeye.data.playing import played
from handeye.sandbox.device import Sandbox
from handeye.sandbox.tasks.following import LostWay
from handeye.sandbox.tasks.problem import Problem
from handeye.sandbox.tasks.reference import Reference
from handeye.sandbox.tasks.suite import Attempt, SandboxSuite
from handeye.sandbox.world import World


@dataclass(frozen=True)
class Solution:
    """A reference in states that its author may not have foreseen, where losing its way is no fault of ours."""

    reference: Policy

    async def decide(self, situation: Situation, record: Callable[[ModelCall], None] = lambda _: None) -> Decision:
        try:
            return await self.reference.decide(situation, record)
        except LostWay as error:
            raise ModelError(str(error)) from None


@dataclass(frozen=True)
class Moment:
    """The state before a step."""

    world: World
    app: str
    screen: str
    done: tuple[Action, ...]  # what the reference need not do again, though the world does not show it
    advice: Decision | None  # what the reference would do


class Witness:
    """Watches someone else's attempt."""

    def __init__(self, problem: Problem, devices: Sequence[Sandbox], *, by_point: bool = False) -> None:
        self._devices = {device.info.name: device for device in devices}
        self._reference = Reference(problem, devices, by_point=by_point)
        self._last: Decision | None = None

    async def moment(self, situation: Situation) -> Moment:
        """Call it before each step."""
        known, device = self._reference.taken_as_done, self._devices[situation.observation.device]
        did = [each.action for step in situation.steps[-1:] for each in step.results if each.status == "ok"]
        known += did
        if self._last and any(isinstance(action, AskUser) for action in did):  # in words of its own
            known += (action for action in self._last.actions if isinstance(action, AskUser))
        # What the reference would note is on the screen, so it has been seen.
        while (advice := await self._advice(situation)) and isinstance(advice.actions[0], Note):
            if advice.actions[0] in known:
                break
            known.append(advice.actions[0])
        self._last, front = advice, device.system.front
        return Moment(device.world.fork(), front.app if front else "", device.system.top_scope(), tuple(known), advice)

    async def _advice(self, situation: Situation) -> Decision | None:
        with contextlib.suppress(LostWay):
            return await self._reference.decide(situation)
        return None


async def distance(problem: Problem, world: World, done: Sequence[Action]) -> float:
    """The actions that the reference needs from here, less scrolling. Infinite if it can no longer pass."""
    attempt = Attempt(Task(instruction=""), problem)
    lease = await attempt.reset(world)
    for interface in attempt.world.interfaces.values():
        interface.coming.clear()
    reference = Reference(problem, attempt.devices)
    reference.taken_as_done += done
    run, _ = await played(lease, Solution(reference), SandboxSuite.max_steps)
    if attempt.verdict(run.steps).status != "passed":
        return math.inf
    results = (result for step in run.steps for result in step.results)
    return sum(result.status == "ok" and not isinstance(result.action, Switch) for result in results)


class _Again:
    def __init__(self, steps: Sequence[Step], witness: Witness) -> None:
        self.moments: list[Moment] = []
        self._steps, self._witness = steps, witness

    async def decide(self, situation: Situation, record: Callable[[ModelCall], None]) -> Decision:
        self.moments.append(await self._witness.moment(situation))
        return self._steps[len(situation.steps)].decision

    async def is_over(self) -> bool:
        return len(self.moments) == len(self._steps)


async def retrace(run: Trajectory, attempt: Attempt) -> list[Moment] | None:
    """Play a run again: the moment before each step, and the last. None if it does not go the same way."""
    lease = await attempt.reset()
    witness = Witness(attempt.problem, attempt.devices)
    again = _Again(run.steps, witness)
    twin, offer = await played(lease, again, max(len(run.steps), 1), again.is_over)  # it may have none

    def course(each: Trajectory) -> list[object]:
        return [(step.observation.location, [result.status for result in step.results]) for step in each.steps]

    if course(twin) != course(run) or not twin.last_observation:
        return None
    return [*again.moments, await witness.moment(Situation(twin.task, offer, twin.steps, twin.last_observation, 1))]
