"""Evaluations on the flywheel's own seeds of a training split."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from handeye.assembly.settings import Settings
from handeye.assembly.suites import open_suite
from handeye.core.trajectory import Task
from handeye.data.exercises import is_sandbox
from handeye.data.sources import is_held_out
from handeye.evaluation.runner import evaluate
from handeye.evaluation.scores import Result
from handeye.evaluation.stored import read_results
from handeye.flywheel.recipe import Flywheel


@dataclass(frozen=True)
class Trial:
    suite: str
    path: Path
    results: list[Result]


async def trial(
    recipe: Flywheel, model: str, suite: str, tasks: Sequence[str], episodes: int, seed: int, path: Path
) -> Trial:
    """Without the episodes that lead through a template of the test split."""
    options = recipe.model_dump(include={"dialect", "parallel", "workers", "ray", "inventory"})
    options.update(recipe.agent)
    await evaluate(suite, out=path, model=model, tasks=tasks, episodes=episodes, seed=seed, **options)
    results = [result for _, result in sorted(read_results(path).items()) if result.verdict.status != "unavailable"]
    if not is_sandbox(suite):
        return Trial(suite, path, results)
    opened = open_suite(suite, Settings.resolve(recipe.agent))

    def is_kept(result: Result) -> bool:
        return not is_held_out(opened.environment(Task(instruction="", id=result.task, seed=result.seed)), opened)

    return Trial(suite, path, list(filter(is_kept, results)))
