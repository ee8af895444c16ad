"""Correcting a teacher's wrong steps before they are taken. No prompt that is trained on shows the advice."""

import math
from collections.abc import Callable
from dataclasses import replace

from pydantic import BaseModel

from handeye.core import actions
from handeye.core.errors import ActionFailed
from handeye.core.messages import ContextBudget, Message, ModelCall
from handeye.core.observation import Target
from handeye.core.protocols import Lease, Model, Policy
from handeye.core.situation import Situation
from handeye.core.trajectory import Decision, Trajectory
from handeye.core.wording import describe, quoted, shortened
from handeye.data.truth import Moment, Witness, distance
from handeye.dialects.quoting import inert
from handeye.judge.asking import ask_within
from handeye.judge.evidence import BUDGET, WHOSE_WORDS, Detail, Evidence, Parts, fitted
from handeye.sandbox.device import Sandbox
from handeye.sandbox.tasks.reference import Reference

PATIENCE = 4  # steps that bring the goal no nearer, after which the reference takes one
MAX_ADVICE = 500
PROMPT = f"""\
You watch an agent that operates a phone, a computer or a browser for a user. You get the user's task, the screens and \
steps so far, and the step that the agent is about to take. The final screen is the one that it sees \
now. Points are from 0 to 1000 across and down.

Object only if the step is wrong: it aims at the wrong thing, enters a wrong value, breaks a condition of the task, \
repeats what has already failed, does needless harm, or ends the run too early or with a false claim. A slower way, or \
a look around, is not wrong. {WHOSE_WORDS}

Reason briefly, then end with one JSON object:
{{"wrong": true or false, "advice": "if it is wrong: why, and what to do on this screen instead"}}"""

Record = Callable[[ModelCall], None]


def monitored(lease: Lease, teacher: Policy, judge: Callable[[], Model]) -> Policy:
    if isinstance(lease.reference, Reference):
        return TruthMonitor(lease, lease.reference, teacher)
    return ModelMonitor(lease, teacher, judge())


class TruthMonitor:
    """Tries each step on a fork. The reference steps in where it would lose the task, or after too long a search."""

    def __init__(self, lease: Lease, reference: Reference, teacher: Policy) -> None:
        self._devices = {each.info.name: each for each in lease.devices if isinstance(each, Sandbox)}
        self._problem, self._teacher = reference.problem, teacher
        self._witness = Witness(self._problem, list(self._devices.values()))
        self._nearest, self._idle = math.inf, 0

    async def decide(self, situation: Situation, record: Record) -> Decision:
        decision = await self._teacher.decide(situation, record)
        moment = await self._witness.moment(situation)
        far = await self._distance_after(decision, self._devices[situation.observation.device].fork(), moment)
        self._nearest, self._idle = min(self._nearest, far), 0 if far < self._nearest else self._idle + 1
        if moment.advice and (far == math.inf or self._idle >= PATIENCE):
            return moment.advice.model_copy(update={"memo": decision.memo | {"corrected": decision.conclusion}})
        return decision

    async def _distance_after(self, decision: Decision, twin: Sandbox, moment: Moment) -> float:
        for action in decision.actions:
            if isinstance(action, actions.Finish):
                return 0 if self._problem.verify(twin.world, action).status == "passed" else math.inf
            if isinstance(action, actions.Note):
                continue
            try:
                if action.name not in twin.info.actions or (await twin.perform(action)).surprise:
                    break
            except ActionFailed:
                break
        return await distance(self._problem, twin.world, moment.done)


class _Opinion(BaseModel):
    wrong: bool
    advice: str = ""


class ModelMonitor:
    """Shows each step to a judge. If it objects, the teacher chooses once more, with its advice."""

    def __init__(self, lease: Lease, teacher: Policy, judge: Model) -> None:
        self._devices = {device.info.name: device for device in lease.devices}
        self._teacher, self._judge = teacher, judge

    async def decide(self, situation: Situation, record: Record) -> Decision:
        decision = await self._teacher.decide(situation, record)
        said = [describe(action, await self._target(action, situation)) for action in decision.actions]
        so_far = Trajectory.model_construct(  # type: ignore[call-arg]
            task=situation.task, steps=situation.steps, last_observation=situation.observation
        )
        evidence, now = Evidence(so_far), len(situation.steps)

        def compose(detail: Detail) -> Parts:
            story = evidence.story(detail, range(now + 1)[-min(detail.images, 2) :], focus=[now])
            return [evidence.task(), *story, "The agent is about to:\n", *(f"- {inert(each)}\n" for each in said)]

        def question(room: ContextBudget) -> list[Message]:
            return fitted(PROMPT, compose, now, room)

        opinion = await ask_within(self._judge, question, _Opinion, BUDGET)
        if not opinion.wrong:
            return decision
        better = await advised(self._teacher, situation, "; ".join(said), opinion.advice, record)
        return better.model_copy(update={"memo": better.memo | {"corrected": opinion.advice[:MAX_ADVICE]}})

    async def _target(self, action: actions.Action, situation: Situation) -> Target | None:
        try:
            return await self._devices[situation.observation.device].locate(action) if actions.aims(action) else None
        except ActionFailed:
            return None


async def advised(policy: Policy, situation: Situation, rejected: str, advice: str, record: Record) -> Decision:
    """What a policy does when it is told why its step is wrong. Its thinking would give that away, so it goes."""
    hint = (
        f"\n\nFor step {len(situation.steps) + 1} only: a reviewer has rejected {quoted(rejected)}, and says: "
        f"{quoted(shortened(advice, MAX_ADVICE))} Choose a better action, and do not mention the reviewer."
    )
    task = situation.task.model_copy(update={"instruction": situation.task.instruction + hint})
    decision = await policy.decide(replace(situation, task=task), record)
    return decision.model_copy(update={"reasoning": ""})
