"""A dry run: the settings as they resolve, and one sequence with its loss mask. No weights are loaded."""

import itertools
import re
from dataclasses import dataclass

from handeye.core.errors import SetupError
from handeye.models.cards import located
from handeye.models.weights import load_prompter
from handeye.training.lessons import Lessons
from handeye.training.mixing import drawn, sources_of
from handeye.training.online import grounds_of
from handeye.training.own_reward import OwnReward
from handeye.training.recipes import ActionRl, Online, Recipe, Sft
from handeye.training.sft import pools_of

TRIED_SAMPLES = 50
_REPEATED_TOKEN = re.compile(r"(<[^<>\s]+>)\1{2,}")


@dataclass(frozen=True)
class Preview:
    facts: list[str]
    spans: list[tuple[str, bool]]  # text, and whether the loss is on it


def preview(recipe: Recipe) -> Preview:
    match recipe:
        case Sft():
            pools = pools_of(recipe)
            sources, facts = pools[-1].sources, [f"{sum(pool.stop - pool.start for pool in pools):,} samples in all."]
        case ActionRl():
            OwnReward.of(recipe)
            sources = sources_of(recipe.data, ["choice"])
            facts = ["The loss is on the sampled replies, which stand where the expected one is marked here."]
        case Online():
            load_prompter(located(recipe.model))
            facts = [f"{ground.name}: {len(ground.tasks)} tasks." for ground in grounds_of(recipe)]
            rollouts = recipe.updates * recipe.groups * recipe.group_size * recipe.oversample
            return Preview([*facts, f"{rollouts:,} episodes in all. The loss is on every sampled token."], [])
        case _:
            return Preview([], [])
    prompter = load_prompter(located(recipe.model))
    lessons = Lessons(recipe, prompter)
    found = (sequence for sample in drawn(sources, "", 0, TRIED_SAMPLES) for sequence in lessons.of([sample]))
    if not (sequence := next(found, None)):
        raise SetupError(f"The dialect {recipe.dialect} can say none of the first {TRIED_SAMPLES} samples.")
    trained, spans = set(sequence.trained), []
    for is_trained, places in itertools.groupby(range(len(sequence.ids)), trained.__contains__):
        text = prompter.tokenizer.decode([sequence.ids[place] for place in places])
        spans.append((_REPEATED_TOKEN.sub(lambda run: f"{run[1]}×{len(run[0]) // len(run[1])}", text), is_trained))
    counts = f"steps: {sequence.turns}, images: {len(sequence.frames)}, tokens: {len(sequence.ids):,}"
    return Preview([*facts, f"One sequence ({counts}, trained: {len(trained):,}); the loss is on ⟦this⟧:"], spans)
