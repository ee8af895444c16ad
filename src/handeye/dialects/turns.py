"""The shape of a conversation: a system message, an opening, then screens and replies in turn."""

from collections.abc import Callable, Sequence

from handeye.core.observation import Observation
from handeye.core.situation import Situation
from handeye.core.trajectory import Step
from handeye.dialects.budget import Draft
from handeye.dialects.pictures import Picture


def seen_at(situation: Situation, index: int) -> Observation:
    """The observation that step `index` was, or is being, chosen on."""
    return situation.steps[index].observation if index < len(situation.steps) else situation.observation


def conversation(
    system: str,
    opening: str,
    turns: Sequence[Sequence[str | Picture]],
    steps: Sequence[Step],
    written: Callable[[Step], str],
) -> list[Draft]:
    """`steps` lie between the turns. Each is shown in the model's own words, or else as `written`."""
    drafts = [Draft("system", [system]), Draft("user", [opening, *turns[0]])]
    for step, turn in zip(steps, turns[1:], strict=True):
        drafts += [Draft("assistant", [step.decision.reply or written(step)]), Draft("user", turn)]
    return drafts
