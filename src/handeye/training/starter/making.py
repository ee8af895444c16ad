"""From nothing to a starter model: trajectories, drills, a tokenizer, random weights, and SFT."""

import asyncio
import itertools
import logging
import random
from collections.abc import Iterator
from pathlib import Path

from handeye.assembly.settings import user_path
from handeye.data.exchanges import exchanges
from handeye.data.references import References
from handeye.data.samples import Demonstration
from handeye.data.sets import DataSet, Writer
from handeye.data.stage import run_stage
from handeye.dialects.handeye.compact import PIXELS
from handeye.training.job import Watcher, claimed
from handeye.training.recipes import Recipe, Sft, Starter
from handeye.training.sft import train_sft
from handeye.training.starter.blank import make_blank
from handeye.training.starter.drills import drills
from handeye.training.swapping import swapped

READ_FOR_VOCABULARY = 400  # trajectories

log = logging.getLogger(__name__)


def make_starter(recipe: Starter, out: str | Path, watcher: Watcher | None = None) -> Path:
    """Returns the model's folder. The same `out` goes on where it stopped."""
    path = user_path(out).resolve()
    trajectories, exercises, blank = path / "trajectories", path / "drills", path / "blank"
    with claimed(path, recipe, {}):
        log.info("Recording %s reference solutions.", f"{recipe.episodes:,}")
        stage = References(**recipe.model_dump(include={"suite", "tasks", "seed", "mistakes"}), max_pixels=PIXELS)
        asyncio.run(run_stage(stage, trajectories, count=recipe.episodes))
        if not blank.exists():
            with Writer(exercises) as writer:
                for drill in drills(recipe.drills, recipe.seed):
                    writer.add(drill)
            make_blank(_texts(DataSet(trajectories), recipe), recipe.shape, recipe.seed, blank)
        log.info("Training.")
        shared = recipe.model_dump(include={*Recipe.model_fields, "batch"})
        solutions = {"data": trajectories, "swap_words": recipe.swap_words}
        first = {"model": str(blank), "stage": [{"data": exercises}, solutions | {"epochs": recipe.epochs}]}
        rough = train_sft(Sft.model_validate(shared | first), path / "sft", watcher)
        log.info("Polishing.")
        last = {"model": str(rough), "stage": [solutions | {"epochs": recipe.polish, "swap_for": "tokens"}]}
        gently = {"learning_rate": recipe.learning_rate / 2, "warm_up": 0.05, "cool_down": 0.9}
        return train_sft(Sft.model_validate(shared | last | gently), path / "polish", watcher)


def _texts(trajectories: DataSet, recipe: Starter) -> Iterator[str]:
    rng, dialect = random.Random(recipe.seed), recipe.open_dialect()
    for sample in itertools.islice(trajectories, READ_FOR_VOCABULARY):
        assert isinstance(sample, Demonstration)
        for exchange in swapped(sample, exchanges(sample, dialect, recipe.budget), recipe.swap_words, rng):
            yield from (*(message.text for message in exchange.request.messages), exchange.reply)
