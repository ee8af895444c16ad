"""A round's training, and the loss on retention data."""

import asyncio
import gc
import glob
import logging
from collections.abc import Mapping, Sequence
from pathlib import Path

import torch

from handeye.core.errors import SetupError
from handeye.data.mining import Mined
from handeye.data.stage import run_stage
from handeye.flywheel.findings import Finding
from handeye.flywheel.recipe import Flywheel
from handeye.training.action_rl import train_action_rl
from handeye.training.job import Watcher
from handeye.training.lessons import Lessons
from handeye.training.objectives import imitation
from handeye.training.online import train_online
from handeye.training.own_reward import OwnReward
from handeye.training.recipes import ActionRl, Online, Sft
from handeye.training.sft import held_out_of, train_sft
from handeye.training.trainer import Trainer

log = logging.getLogger(__name__)


def check_training(recipe: Flywheel) -> None:
    """Before hours are spent on an evaluation."""
    recipe.training(Sft, recipe.model, data="data")
    OwnReward.of(recipe.training(ActionRl, recipe.model, data="data"))
    recipe.training(Online, recipe.model, suite=recipe.suite)


def mend(
    recipe: Flywheel,
    model: str,
    failures: Sequence[Finding],
    mix: tuple[Mapping[Path, float], float],
    folder: Path,
    watcher: Watcher | None,
) -> str:
    """Returns the new model. `mix` is SFT's shares, and the epochs that count as one."""
    sft = recipe.training(Sft, model, data=mix[0])
    stage = sft.stage[0].model_copy(update={"epochs": sft.stage[0].epochs * mix[1]})
    model = str(train_sft(sft.model_copy(update={"stage": (stage,)}), folder / "sft", watcher))
    _free_the_gpu()
    if recipe.action_rl is not None:
        mined = Mined(runs=[folder / each.run for each in failures if each.run], options=recipe.agent)
        if (errors := asyncio.run(run_stage(mined, folder / "errors"))).written:
            action_rl = recipe.training(ActionRl, model, data=errors.path)
            model = str(train_action_rl(action_rl, folder / "action-rl", watcher))
            _free_the_gpu()
        else:
            log.warning("The failed runs hold no step for Action RL, so it is left out.")
    if recipe.online is not None:
        suites, tasks = sorted({each.suite for each in failures}), sorted({glob.escape(each.task) for each in failures})
        where = recipe.model_dump(include={"workers", "ray", "inventory"} - recipe.online.keys())
        online = recipe.training(Online, model, suite=suites, tasks=tasks, agent=recipe.agent, **where)
        model = str(train_online(online, folder / "online", watcher))
        _free_the_gpu()
    return model


def retention_loss(recipe: Flywheel, model: str) -> float:
    """Per token of the replies."""
    sft = recipe.training(Sft, model, data=recipe.held_out, held_out=recipe.held_out)
    trainer = Trainer(sft)
    if not (sequences := held_out_of(sft, Lessons(sft, trainer.prompter))):
        raise SetupError(f"The dialect {sft.dialect} can say none of the samples in {recipe.held_out}.")
    loss = trainer.measure(sequences, imitation)["loss"]
    del trainer
    _free_the_gpu()
    return loss


def _free_the_gpu() -> None:
    """For the next trainer, or for an evaluation, which runs its model in another process."""
    gc.collect()
    torch.cuda.empty_cache()
