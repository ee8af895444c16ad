"""One data set from several, by shares."""

import contextlib
import itertools
import math
import random
from collections.abc import AsyncIterator, Iterator
from pathlib import Path
from typing import Annotated, Any, ClassVar

from pydantic import Field

from handeye.assembly.settings import UserPath
from handeye.core.errors import SetupError
from handeye.data.samples import Choice, Sample
from handeye.data.sets import DataSet
from handeye.data.shares import Source, in_proportion, part_of, sources_in
from handeye.data.stage import MAX_COUNT, Make, Stage

Pick = tuple[Path, int, int]  # a data set, a place in it, and how often that has come before


class Mix(Stage):
    """A source repeats a sample only after it has given all. Without `samples`, the mix ends before any would."""

    name: ClassVar[str] = "mix"

    sources: Annotated[dict[UserPath, Annotated[float, Field(gt=0)] | None], Field(min_length=1)]  # None: by size
    samples: Annotated[int, Field(gt=0, le=MAX_COUNT)] | None = None
    rare_share: Annotated[float, Field(gt=0, lt=1)] | None = None  # of the whole, for choices of a rare action
    seed: int = 0

    def settings(self) -> dict[str, Any]:
        sources = {DataSet(path).fingerprint: share for path, share in self.sources.items()}
        return super().settings() | {"sources": list(sources.items())}

    def units(self) -> Iterator[Pick]:
        pools, rng = self._pools(), random.Random(self.seed)

        whole = sum(pool.share for pool in pools)
        total = self.samples or min(len(pool.places) * whole / pool.share for pool in pools)

        def picks(pool: Source) -> Iterator[Pick]:
            for lap in itertools.count():
                drawn = rng.sample(pool.places, len(pool.places))
                # Only those that are due are put in order for reading, so that they stay a fair draw from all.
                due = max(math.ceil(total * pool.share / whole) - lap * len(drawn), 0)
                for place in itertools.chain(pool.data.shuffled(drawn[:due], rng), drawn[due:]):
                    yield pool.data.path, place, lap

        streams = {pool: picks(pool) for pool in pools}
        mixed = (next(streams[pool]) for pool in in_proportion({pool: pool.share for pool in pools}))
        if self.samples:
            return itertools.islice(mixed, self.samples)
        return itertools.takewhile(lambda pick: not pick[2], mixed)

    @contextlib.asynccontextmanager
    async def opened(self) -> AsyncIterator[Make]:
        sets = {data.path: data for data in map(DataSet, self.sources)}

        async def make(pick: Pick) -> list[Sample]:
            source, place, lap = pick
            sample = sets[source][place]
            provenance = sample.provenance | {"mixed_from": source.name}
            return [sample.model_copy(update={"id": sample.id + f"#{lap + 1}" * bool(lap), "provenance": provenance})]

        yield make

    def _pools(self) -> list[Source]:
        pools = sources_in(self.sources, _usable)
        if self.rare_share is None:
            return pools
        marked = {pool: _rare(pool.data) for pool in pools}
        rare, others = part_of(marked, True, self.rare_share), part_of(marked, False, 1 - self.rare_share)
        if not (rare and others):
            raise SetupError("For a share of rare actions, the sets must hold choices of that kind, and other samples.")
        return [*rare, *others]


def _usable(data: DataSet) -> list[int]:
    if not len(data):
        raise SetupError(f"{data.path} is empty.")
    return [place for place, kind in enumerate(data.column("kind")) if kind != "exercise"] or list(range(len(data)))


def _rare(data: DataSet) -> set[int]:
    choices = ((place, data[place]) for place, kind in enumerate(data.column("kind")) if kind == "choice")
    return {place for place, each in choices if isinstance(each, Choice) and each.error == "rare_action"}
