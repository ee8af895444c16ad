"""Action RL: groups of single steps, at the places where models tend to go wrong."""

import asyncio
from collections import defaultdict
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any

from handeye.assembly.settings import user_path
from handeye.core.errors import MalformedReply
from handeye.core.messages import Reply, Request
from handeye.core.protocols import Model
from handeye.data.exchanges import situation_of
from handeye.data.samples import Choice
from handeye.data.shares import Source
from handeye.models.asking import whole_text
from handeye.training.action_rewards import action_reward
from handeye.training.curves import MODEL_FOLDER
from handeye.training.groups import advantages
from handeye.training.job import Watcher, claimed
from handeye.training.mixing import drawn, sources_of
from handeye.training.own_reward import OwnReward
from handeye.training.packing import pack
from handeye.training.recipes import ActionRl
from handeye.training.reinforcing import Round, reinforce, turns_of
from handeye.training.samplers import version_of


@dataclass
class Choices:
    recipe: ActionRl
    sources: Sequence[Source]
    model: Model
    own: OwnReward | None
    state: Any = None

    async def round(self, number: int) -> Round:
        recipe, sampled = self.recipe, Round()
        samples = drawn(self.sources, str(recipe.seed), number * recipe.groups, (number + 1) * recipe.groups)
        choices = [sample for sample in samples if isinstance(sample, Choice)]
        tries = (attempts(each, self.model, recipe, recipe.group_size, self.own) for each in choices)
        groups = await asyncio.gather(*tries)
        by_name: dict[str, list[float]] = defaultdict(list)
        for choice, (request, replies, rewards) in zip(choices, groups, strict=True):
            gains = advantages(rewards)
            for reply, advantage in zip(replies, gains, strict=False):
                sampled.sequences += pack(turns_of([(request, reply)]), advantage)
            sampled.versions.update(map(version_of, replies))
            by_name["reward"] += rewards
            by_name[f"reward_{choice.error}"] += rewards
            by_name["flat_groups"].append(not gains)
            by_name["reply_tokens"] += [len(reply.sampled_ids) for reply in replies]
        sampled.numbers = {name: fmean(values) for name, values in by_name.items()}
        return sampled

    async def trained_on(self, number: int) -> None:
        pass


async def attempts(
    choice: Choice, model: Model, recipe: ActionRl, count: int, own: OwnReward | None = None
) -> tuple[Request, list[Reply], list[float]]:
    """The request for a choice, that many replies to it, and their rewards."""
    dialect = recipe.open_dialect()
    situation = situation_of(choice, dialect, recipe.budget)
    request = dialect.render(situation, recipe.budget)
    if recipe.reply_tokens:
        sampling = request.sampling.model_copy(update={"max_tokens": recipe.reply_tokens})
        request = request.model_copy(update={"sampling": sampling})

    async def reward(reply: Reply) -> float:
        try:
            decision = dialect.parse(whole_text(reply), situation, request)
        except MalformedReply:
            decision = None
        usual = action_reward(decision, choice.expected, situation, recipe.reward)
        step = {"decision": decision, "expected": choice.expected, "situation": situation, "reply": reply.text}
        return await own.score(**step, usual=usual) if own else usual

    replies = await asyncio.gather(*(model.complete(request) for _ in range(count)))
    return request, replies, await asyncio.gather(*map(reward, replies))


def train_action_rl(recipe: ActionRl, out: str | Path, watcher: Watcher | None = None) -> Path:
    """Returns the model's folder. The same `out` goes on from its newest checkpoint."""
    path, sources = user_path(out).resolve(), sources_of(recipe.data, ["choice"])
    own = OwnReward.of(recipe)
    inputs = {"sets": [source.data.fingerprint for source in sources], "reward_file": own and own.fingerprint}
    with claimed(path, recipe, inputs):
        if not (path / MODEL_FOLDER).exists():
            reinforce(recipe, path, lambda model, _: nullcontext(Choices(recipe, sources, model, own)), watcher)
    return path / MODEL_FOLDER
