"""Samples in a dialect: what a model is asked, and what it should reply. Training and exports both use this."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from handeye.agent.grounding import IMAGE_SHARE
from handeye.core.actions import Action
from handeye.core.geometry import to_point
from handeye.core.messages import ContextBudget, Request
from handeye.core.observation import Observation
from handeye.core.protocols import Dialect
from handeye.core.situation import WHOLE_STEPS, Situation
from handeye.core.trajectory import Decision, Step
from handeye.data.restating import ways_to
from handeye.data.samples import Chat, Choice, Demonstration, Pointer, Sample
from handeye.dialects.pointing import Pointing


@dataclass(frozen=True)
class Exchange:
    request: Request
    reply: str


def exchanges(sample: Sample, dialect: Dialect, budget: ContextBudget) -> list[Exchange]:
    """One for each trained step. What the dialect cannot say is left out, so there may be none."""
    match sample:
        case Demonstration():
            said = [exchange for _, exchange in _retold(sample, dialect, budget)]
            return [exchange for index, exchange in enumerate(said) if exchange and index not in sample.masked]
        case Choice():
            exchange = _exchange(sample.expected, situation_of(sample, dialect, budget), dialect, budget)
            return [exchange] if exchange else []
        case Pointer() if pointing := getattr(dialect, "pointing", None):
            return [_pointed(sample, pointing, budget)]
        case Chat():
            return [Exchange(Request(messages=sample.messages), sample.reply)]
    return []


def due(sample: Sample) -> int:
    """The exchanges that it gives in a dialect that can say everything."""
    return len(sample.steps) - len(sample.masked) if isinstance(sample, Demonstration) else 1


def situation_of(choice: Choice, dialect: Dialect | None = None, budget: ContextBudget | None = None) -> Situation:
    """With a dialect, the earlier steps are as they would be had a model written them in it."""
    steps = [step for step, _ in _retold(choice, dialect, budget or ContextBudget())] if dialect else choice.steps
    return _situation(choice, remembered(steps), choice.observation)


def remembered(steps: Sequence[Step]) -> tuple[Step, ...]:
    """As the loop holds them."""
    return *(step.without_elements() for step in steps[:-WHOLE_STEPS]), *steps[-WHOLE_STEPS:]


def _retold(
    sample: Demonstration | Choice, dialect: Dialect, budget: ContextBudget
) -> Iterator[tuple[Step, Exchange | None]]:
    """Each step as the loop would have recorded it, had the model given the written reply."""
    steps: list[Step] = []
    for step, following in itertools.zip_longest(sample.steps, sample.steps[1:]):
        if len(steps) > WHOLE_STEPS:
            steps[-WHOLE_STEPS - 1] = steps[-WHOLE_STEPS - 1].without_elements()
        situation = _situation(sample, steps, step.observation)
        decision, results = step.decision.model_copy(update={"reply": ""}), step.results
        if exchange := _exchange(decision, situation, dialect, budget, following):
            decision = dialect.parse(exchange.reply, situation, exchange.request)
            if [action.name for action in decision.actions] == [result.action.name for result in results]:
                pairs = zip(results, decision.actions, strict=True)
                results = tuple(result.model_copy(update={"action": action}) for result, action in pairs)
        steps.append(step.model_copy(update={"decision": decision, "results": results}))
        yield steps[-1], exchange


def _situation(sample: Demonstration | Choice, steps: Sequence[Step], observation: Observation) -> Situation:
    return Situation(sample.task, sample.offer, tuple(steps), observation, sample.max_steps - len(steps))


def _exchange(
    decision: Decision, situation: Situation, dialect: Dialect, budget: ContextBudget, following: Step | None = None
) -> Exchange | None:
    request = dialect.render(situation, budget)

    def written(actions: Sequence[Action]) -> str | None:
        try:
            return dialect.write(decision.model_copy(update={"actions": tuple(actions)}), situation, request)
        except ValueError:
            return None

    def restated() -> Iterator[Action]:
        last = next((result.action for step in situation.steps[-1:] for result in step.results[-1:]), None)
        around = [last, *decision.actions, following.decision.actions[0] if following else None]
        for before, action, after in zip(around, decision.actions, around[2:], strict=False):
            yield from next(filter(written, ways_to(action, before, after, situation)), [action])

    reply = written(decision.actions) or written(list(restated()))
    return Exchange(request, reply) if reply else None


def _pointed(sample: Pointer, pointing: Pointing, budget: ContextBudget) -> Exchange:
    optics = replace(pointing.optics, max_pixels=budget.pixels or pointing.optics.max_pixels)
    frame = optics.picture(sample.frame, int(budget.tokens * IMAGE_SHARE) * optics.patch**2).frame()
    point = sample.box and to_point(sample.box.centre, sample.frame.size)
    return Exchange(pointing.request(frame, sample.query), pointing.write(point, frame))
