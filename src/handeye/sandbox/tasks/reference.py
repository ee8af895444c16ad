"""The reference solution: a policy that follows a task's routes through the screen, from whatever state it finds."""

import contextlib
from collections.abc import AsyncIterator, Callable, Sequence

from handeye.core import actions
from handeye.core.actions import MAX_BATCH, Action
from handeye.core.errors import ActionFailed
from handeye.core.messages import ModelCall
from handeye.core.observation import Target
from handeye.core.situation import Situation
from handeye.core.trajectory import Decision, Step
from handeye.core.wording import describe
from handeye.sandbox.device import Sandbox
from handeye.sandbox.reading import listed
from handeye.sandbox.systems.base import SYSTEM
from handeye.sandbox.tasks.following import Follower, LostWay
from handeye.sandbox.tasks.problem import Problem, written
from handeye.sandbox.tasks.subtask import Leg
from handeye.sandbox.ui.tree import Part

Aimed = list[tuple[Action, Part]]
_LEADING_ON = ("link", "listitem", "row", "menuitem", "combobox")


class Reference:
    """With `by_point` it aims by coordinates, one action at a time, as a model that sees only pixels would."""

    def __init__(self, problem: Problem, devices: Sequence[Sandbox], *, by_point: bool = False) -> None:
        self.problem = problem
        self._devices = {device.info.name: device for device in devices}
        self._by_point = by_point
        self.taken_as_done: list[Action] = []  # besides the run's own actions, such as notes that it need not write

    async def decide(self, situation: Situation, record: Callable[[ModelCall], None] | None = None) -> Decision:
        device = self._devices[situation.observation.device]
        done = done_in(situation.steps) + self.taken_as_done
        batch, aimed = await self._next(device, done)
        if not self.problem.batched:
            batch = batch[:1]
        elif not self._by_point and _may_stay(batch[-1], aimed):
            with contextlib.suppress(ActionFailed, LostWay):  # which the next step will meet
                async for action, part in self._foreseeable(device, done, tuple(batch)):
                    batch.append(action)
                    aimed += [(action, part)] if part else []
        batch = batch[:MAX_BATCH]
        return Decision(actions=tuple(batch), conclusion=_conclusion(batch, aimed))

    async def _foreseeable(
        self, device: Sandbox, done: Sequence[Action], batch: Sequence[Action]
    ) -> AsyncIterator[tuple[Action, Part | None]]:
        """What can follow a batch without another look: anything after a note, and else only presses and typing, for
        as long as the screen offers the very controls that were seen. A copy of the world tells how long that is.
        """
        twin, taken = device.fork(), list(batch)
        seen: list[tuple[str, str]] = []
        while len(taken) < MAX_BATCH and all(isinstance(each, actions.Note) or _is_numbered(each) for each in batch):
            for action in batch:
                if not isinstance(action, actions.Note) and (await twin.perform(action)).surprise:
                    return
            has_acted = any(map(_is_numbered, taken))
            if has_acted and await _controls(twin) != (seen := seen or await _controls(device)):
                return
            batch, aimed = await self._next(twin, [*done, *taken])
            for action in batch:
                if has_acted and not _is_numbered(action):
                    return
                taken.append(action)
                yield action, _part_of(action, aimed)

    async def _next(self, device: Sandbox, done: Sequence[Action]) -> tuple[list[Action], Aimed]:
        follower = Follower(device, await device.layout(), done, by_point=self._by_point)
        subtask, leg = self.problem.subtask, self._next_leg(device, done)
        batch: list[Action]
        if leg is None:
            answer = None if subtask.answer is None else written(subtask.answer)
            batch = [actions.Finish(status="success" if subtask.feasible else "failure", answer=answer)]
        elif (wanted := leg.device or self.problem.devices[0]) != device.info.name:
            batch = [actions.Switch(device=wanted)]
        elif device.system.interface.trouble:
            batch = [follower.out_of_trouble()]
        else:
            batch = follower.along(leg.way) if isinstance(leg.way, Sequence) else [leg.way]
        return batch, follower.aimed

    def _next_leg(self, device: Sandbox, done: Sequence[Action]) -> Leg | None:
        legs, reached = self.problem.subtask.legs, self.problem.progress(device.world)
        for index, leg in enumerate(legs):
            if leg.effects:
                over = reached[index]
            elif leg.until:
                # What a leg prepares, such as a full cart, may be used up by the leg that it prepares for.
                served = next((reached[later] for later in range(index, len(legs)) if legs[later].effects), False)
                over = served or bool(leg.until(device.world))
            elif isinstance(leg.way, Sequence):
                over = any(
                    actions.Note(text=str(stage.moves[-1].value)) in done
                    for stage in leg.way
                    if stage.moves[-1].kind == "read"
                )
            else:
                over = leg.way in done
            if not over:
                return leg
        return None


def done_in(steps: Sequence[Step]) -> list[Action]:
    return [result.action for step in steps for result in step.results if result.status == "ok"]


async def _controls(device: Sandbox) -> list[tuple[str, str]]:
    return [(part.key, each.label) for part, each in listed(await device.layout()) if each.is_interactive]


def _is_numbered(action: Action) -> bool:
    """Whether it aims at elements that were seen. A point holds only while nothing has moved."""
    return bool(aims := actions.aims(action)) and all(aim.element is not None for aim in aims)


def _may_stay(last: Action, aimed: Aimed) -> bool:
    """Whether the same screen may still be there afterwards, so that it is worth a copy of the world to find out."""
    part = _part_of(last, aimed)
    return isinstance(last, actions.Note) or bool(part and part.scope != SYSTEM and part.node.role not in _LEADING_ON)


def _part_of(action: Action, aimed: Aimed) -> Part | None:
    return next((part for each, part in aimed if each is action), None)


def _conclusion(batch: Sequence[Action], aimed: Aimed) -> str:
    def said(action: Action) -> str:
        part = _part_of(action, aimed)
        return describe(action, Target(role=part.node.role, label=part.label) if part else None)

    words = "; ".join(dict.fromkeys(map(said, batch)))
    return words[:1].upper() + words[1:]
