"""The loop that Action RL and online RL share: sample groups, update, give the sampler the new weights."""

import contextlib
import functools
import logging
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

from anyio.from_thread import start_blocking_portal

from handeye.core.messages import Reply, Request
from handeye.core.protocols import Model
from handeye.models.prompting import frames_of
from handeye.training.curves import read_curves
from handeye.training.job import Watcher, working
from handeye.training.objectives import policy_gradient
from handeye.training.packing import Packed, Turn
from handeye.training.recipes import Reinforcement
from handeye.training.samplers import Sampler, open_sampler
from handeye.training.trainer import Trainer

# Whatever the dialect or the checkpoint would have: the update assumes samples of the policy itself.
UNBIASED = {"temperature": 1.0, "top_p": 1.0, "top_k": -1, "frequency_penalty": 0.0}

log = logging.getLogger(__name__)


@dataclass
class Round:
    """What is sampled for one update."""

    sequences: list[Packed] = field(default_factory=list)
    numbers: dict[str, float] = field(default_factory=dict)
    versions: set[int] = field(default_factory=set)  # of the weights that sampled it


class Experience(Protocol):
    @property
    def state(self) -> Any:
        """JSON, which a checkpoint keeps."""

    async def round(self, number: int) -> Round: ...

    async def trained_on(self, number: int) -> None: ...


@dataclass(frozen=True)
class OnPolicy:
    """The sampler, as episodes get it."""

    sampler: Sampler
    is_local = True

    @property
    def name(self) -> str:
        return self.sampler.name

    async def complete(self, request: Request) -> Reply:
        sampling = request.sampling.model_copy(update=UNBIASED)
        return await self.sampler.complete(request.model_copy(update={"sampling": sampling, "grammar": None}))

    async def close(self) -> None:
        pass


Opener = Callable[[Model, Any], contextlib.AbstractAsyncContextManager[Experience]]  # also takes a saved `state`


def turns_of(exchanges: Iterable[tuple[Request, Reply]]) -> list[Turn]:
    """From the ids that were really read and sampled. Nothing is tokenised again."""
    return [
        Turn(reply.prompt_ids, frames_of(request.messages), reply.sampled_ids, reply.logprobs)
        for request, reply in exchanges
    ]


def reinforce(recipe: Reinforcement, path: Path, open_experience: Opener, watcher: Watcher | None) -> None:
    trainer = Trainer(recipe, with_reference=recipe.kl > 0)
    objective = functools.partial(policy_gradient, clip=recipe.clip, kl=recipe.kl, entropy=recipe.entropy)
    with working(path, trainer, watcher) as job, contextlib.ExitStack() as stack:
        # Rollouts have a thread of their own, so they go on during an update.
        portal = stack.enter_context(start_blocking_portal())
        if trainer.is_first:
            sampler = open_sampler(recipe, trainer, path)
            stack.callback(portal.call, sampler.close)
            opened = portal.wrap_async_context_manager(open_experience(OnPolicy(sampler), job.state))
            experience = stack.enter_context(opened)
        rounds: dict[int, Future[Round]] = {}
        stack.callback(lambda: [each.cancel() for each in rounds.values()])
        for number in range(job.step, recipe.updates):
            weights, sampled = trainer.weights(), Round()
            if trainer.is_first:
                portal.call(sampler.load, weights, number)
                for ahead in range(number, min(number + recipe.staleness + 1, recipe.updates)):
                    rounds[ahead] = rounds.get(ahead) or portal.start_task_soon(experience.round, ahead)
                sampled = rounds[number].result()
                del rounds[number]
            del weights
            sampled = trainer.shared(sampled)
            numbers = sampled.numbers | {"staleness": number - min(sampled.versions, default=number)}
            # A model can sample an image's token, and no picture could be put there.
            fits = trainer.prompter.fits
            if sequences := [each for each in sampled.sequences if fits([each.ids[place] for place in each.trained])]:
                numbers |= trainer.update(sequences, objective, (number + 0.5) / recipe.updates)
            if trainer.is_first:
                portal.call(experience.trained_on, number)
            job.advance((number + 1) / recipe.updates, numbers, experience.state if trainer.is_first else None)
    if trainer.is_first and "gradient" not in read_curves(path):
        log.warning(
            "Nothing was learnt, since each group's rewards were all alike. "
            "Give it tasks that the model only sometimes gets right, or a larger group_size."
        )
