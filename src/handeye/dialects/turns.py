"""The screens between a run's steps."""

from handeye.core.observation import Observation
from handeye.core.situation import Situation


def seen_at(situation: Situation, index: int) -> Observation:
    """The observation that step `index` was, or is being, chosen on."""
    return situation.steps[index].observation if index < len(situation.steps) else situation.observation
