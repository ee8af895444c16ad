"""Supervised training: stages of mixed data, for one model or for experts that are then merged."""

import itertools
import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

from handeye.assembly.settings import user_path
from handeye.core.errors import SetupError
from handeye.data.sets import DataSet
from handeye.data.shares import Source
from handeye.training.curves import MODEL_FOLDER
from handeye.training.job import Watcher, claimed, is_first_process, working
from handeye.training.lessons import Lessons, in_batches
from handeye.training.merging import merge
from handeye.training.mixing import drawn, for_expert, sources_of
from handeye.training.objectives import imitation
from handeye.training.packing import Packed
from handeye.training.recipes import Sft, Stage
from handeye.training.trainer import Trainer

POOL_BATCHES = 4  # a pool has this many samples for each step of a batch; its steps are shuffled together
HELD_OUT_SAMPLES = 200
HELD_OUT_CHECKS = 10


@dataclass(frozen=True)
class Pool:
    stage: Stage
    sources: Sequence[Source]
    seed: str
    start: int
    stop: int

    @property
    def steps(self) -> float:
        """About how many it trains on."""
        each = [max(source.data.index.steps / len(source.data), 1) for source in self.sources]
        return (self.stop - self.start) * fmean(each, [source.share for source in self.sources])

    def batches(self, lessons: Lessons, steps: int) -> list[list[Packed]]:
        rng = random.Random(f"{self.seed} {self.start}")
        samples = drawn(self.sources, self.seed, self.start, self.stop)
        return in_batches(lessons.of(samples, self.stage, rng), steps, rng)


def train_sft(recipe: Sft, out: str | Path, watcher: Watcher | None = None) -> Path:
    """Returns the model's folder. The same `out` goes on from its newest checkpoint."""
    path = user_path(out).resolve()
    if not recipe.experts:
        return _train(recipe, path, watcher)
    plans = {domain: pools_of(recipe, domain) for domain in recipe.experts}
    with claimed(path, recipe, {}):
        experts = [_train(recipe, path / "experts" / domain, watcher, pools) for domain, pools in plans.items()]
        if is_first_process() and not (path / MODEL_FOLDER).exists():
            merge(experts, path / MODEL_FOLDER)
    return path / MODEL_FOLDER


def pools_of(recipe: Sft, domain: str | None = None) -> list[Pool]:
    pools = []
    for number, stage in enumerate(recipe.stage):
        sources = sources_of(stage.data)
        size = sum(len(source.places) for source in sources)
        if domain is not None:
            own = sum(source.data.domains[domain] for source in sources)
            sources = for_expert(sources, domain, recipe.other_domains)
            size = round(own / (1 - recipe.other_domains))
        samples = max(round(size * stage.epochs), 1) if size else 0
        count = -(-samples // (POOL_BATCHES * recipe.batch))
        edges = [samples * part // count for part in range(count + 1)] if count else []
        pools += [Pool(stage, sources, f"{recipe.seed} {number}", *ends) for ends in itertools.pairwise(edges)]
    if not pools:
        known = {name for stage in recipe.stage for path in stage.data for name in DataSet(path).domains}
        raise SetupError(f"No sample is of the domain {domain!r}. The data has: {', '.join(sorted(known))}.")
    return pools


def _train(recipe: Sft, path: Path, watcher: Watcher | None, pools: Sequence[Pool] = ()) -> Path:
    pools = pools or pools_of(recipe)
    sets = [DataSet(each).fingerprint for stage in recipe.stage for each in stage.data]
    with claimed(path, recipe, {"sets": sets}):
        if (path / MODEL_FOLDER).exists():
            return path / MODEL_FOLDER
        trainer = Trainer(recipe)
        lessons = Lessons(recipe, trainer.prompter)
        held_out = held_out_of(recipe, lessons)
        with working(path, trainer, watcher) as job:
            for batch, place, before, after in _batches(pools, lessons, recipe.batch, job.state or [0, 0]):
                numbers = {}
                if held_out and not job.step:
                    numbers["held_out_loss_before"] = trainer.measure(held_out, imitation)["loss"]
                numbers |= trainer.update(batch, imitation, (before + after) / 2)
                if held_out and int(after * HELD_OUT_CHECKS) > int(before * HELD_OUT_CHECKS):
                    numbers |= {f"held_out_{name}": n for name, n in trainer.measure(held_out, imitation).items()}
                job.advance(after, numbers | {"trained_steps": sum(each.turns for each in batch)}, place)
            if not job.step:
                raise SetupError(f"The dialect {recipe.dialect} can say none of these samples.")
    return path / MODEL_FOLDER


def held_out_of(recipe: Sft, lessons: Lessons) -> list[Packed]:
    if not recipe.held_out:
        return []
    (source,) = sources = sources_of({recipe.held_out: None})
    return lessons.of(drawn(sources, "held out", 0, min(len(source.places), HELD_OUT_SAMPLES)))


def _batches(
    pools: Sequence[Pool], lessons: Lessons, steps: int, start: list[int]
) -> Iterator[tuple[list[Packed], list[int], float, float]]:
    """Each batch from `start` on, with the place after it, and how much of the run is done before and after it."""
    ends = [0, *itertools.accumulate(pool.steps for pool in pools)]
    for number in range(start[0], len(pools)):
        batches = pools[number].batches(lessons, steps)
        for index in range(start[1] if number == start[0] else 0, len(batches)):
            left = (pools[number].steps * (1 - part / len(batches)) for part in (index, index + 1))
            before, after = ((ends[number + 1] - each) / ends[-1] for each in left)
            yield batches[index], [number, index + 1], before, after
