"""A training folder: its recipe, its numbers, its newest checkpoint and at last its model."""

import contextlib
import gc
import json
import os
import shutil
import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch

from handeye.core.errors import HandeyeError
from handeye.core.files import write_whole
from handeye.evaluation.folder import claim
from handeye.evaluation.manifest import digest
from handeye.training.curves import METRICS_FILE, MODEL_FOLDER, write_summary
from handeye.training.recipes import Recipe
from handeye.training.trainer import Trainer

_PROGRESS_FILE = "progress.json"

Watcher = Callable[[float, Mapping[str, float]], None]  # the share that is done, and the newest numbers


@dataclass
class Job:
    path: Path
    trainer: Trainer
    watcher: Watcher | None
    step: int = 0
    state: Any = None  # JSON: whatever else the loop needs to go on from its checkpoint

    def __post_init__(self) -> None:
        self._board: Any = None
        self._saved = self._last = time.monotonic()

    def resume(self) -> None:
        if whole := list(self.path.glob(f"checkpoint-*/{_PROGRESS_FILE}")):
            newest = max(whole, key=lambda file: int(file.parent.name.partition("-")[2]))
            progress = json.loads(newest.read_bytes())
            self.step, self.state = progress["step"], progress["state"]
            self.trainer.load(newest.parent)
        if self.trainer.is_first:
            from torch.utils.tensorboard import SummaryWriter

            file = self.path / METRICS_FILE
            kept = file.read_bytes().splitlines(keepends=True)[: self.step] if file.exists() else []
            write_whole(file, b"".join(kept))
            self._board = SummaryWriter(self.path / "tensorboard", purge_step=self.step + 1)

    def advance(self, done: float, numbers: Mapping[str, float], state: Any) -> None:
        """Record an update, and save if it is time."""
        now = time.monotonic()
        self.step, self.state = self.step + 1, state
        numbers, self._last = {**numbers, "seconds": now - self._last}, now
        if self.trainer.is_first:
            with (self.path / METRICS_FILE).open("a", encoding="utf-8") as file:
                print(json.dumps({"step": self.step, **numbers}), file=file)
            for name, number in numbers.items():
                self._board.add_scalar(name, number, self.step)
            if self.watcher:
                self.watcher(done, numbers)
        if self.trainer.shared(now - self._saved >= self.trainer.recipe.save_seconds):
            self._save()

    def finish(self) -> None:
        self.trainer.export(self.path / MODEL_FOLDER)
        self._drop_checkpoints()

    def close(self) -> None:
        if self._board:
            self._board.close()
            write_summary(self.path)

    def _save(self) -> None:
        self.trainer.save(folder := self.path / f"checkpoint-{self.step}")
        if self.trainer.is_first:
            write_whole(folder / _PROGRESS_FILE, json.dumps({"step": self.step, "state": self.state}))
            write_summary(self.path)
        self._drop_checkpoints(folder)
        self._saved = time.monotonic()

    def _drop_checkpoints(self, *kept: Path) -> None:
        for folder in set(self.path.glob("checkpoint-*")) - set(kept) if self.trainer.is_first else ():
            shutil.rmtree(folder)


@contextlib.contextmanager
def claimed(path: Path, recipe: Recipe, inputs: Mapping[str, Any]) -> Iterator[None]:
    """Start in a new folder, or go on in one with the same recipe and `inputs`. The first process holds it."""
    settings = recipe.model_dump(mode="json", exclude=set(recipe.free))
    manifest = {"training": recipe.kind, **settings, **inputs, "system_prompt": recipe.prompt and digest(recipe.prompt)}
    with claim(path, manifest, "a training run") if is_first_process() else contextlib.nullcontext():
        gc.collect()  # an earlier trainer of this process, which its hooks keep alive, still holds the GPU's memory
        try:
            yield
        except torch.OutOfMemoryError:
            raise HandeyeError(
                "The GPU ran out of memory. Lower pass_tokens or set recompute = true, and go on; "
                "or start again with lora, shard, or a lower max_pixels or context_tokens."
            ) from None


@contextlib.contextmanager
def working(path: Path, trainer: Trainer, watcher: Watcher | None) -> Iterator[Job]:
    """The job from its newest checkpoint. Its model is exported if the block ends well."""
    with contextlib.closing(Job(path, trainer, watcher)) as job:
        job.resume()
        yield job
        job.finish()


def is_one_of_many() -> bool:
    return int(os.environ.get("WORLD_SIZE", 1)) > 1


def is_first_process() -> bool:
    return os.environ.get("RANK", "0") == "0"
