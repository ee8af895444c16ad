"""Runs an evaluation, or what is left of it."""

import logging
from collections.abc import Callable, Collection, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

from handeye.assembly.settings import user_path
from handeye.assembly.suites import check_provided
from handeye.core.errors import SetupError
from handeye.core.files import write_whole
from handeye.core.suites import Published
from handeye.core.trajectory import Task, Trajectory
from handeye.evaluation import folder, manifest, published
from handeye.evaluation.behaviour import behaviour_of
from handeye.evaluation.job import Job, resolve
from handeye.evaluation.manifest import Manifest
from handeye.evaluation.plan import plan
from handeye.evaluation.report import write_evaluation, write_view
from handeye.evaluation.scores import Result, Score
from handeye.evaluation.stored import SCORE_FILE, Evaluation, Results, read_results
from handeye.fleet import Fleet, Rollout
from handeye.runs.report.words import clipped

MAX_INSTRUCTION = 200
RUNS_FOLDER = "runs"

log = logging.getLogger(__name__)


async def evaluate(
    suite: str | None = None,
    *,
    out: str | Path | None = None,
    config: str | Path | None = None,
    on_start: Callable[[Path, Collection[Result], int], None] | None = None,
    on_result: Callable[[Result], None] | None = None,
    **options: Any,
) -> Score:
    """Score a model. `options` are the fields of `Job` and `Settings`. The same `out` goes on where it stopped."""
    job, settings, objects, earlier = resolve(options | {"suite": suite}, config)
    paper = await published.look_up(job.suite, settings) if job.protocol == "published" else None
    settings = published.applied(paper, settings) if paper else settings
    path = user_path(out or settings.runs_dir / folder.new_name("eval")).resolve()
    keywords = settings.given | objects | {"runs_dir": path / RUNS_FOLDER}
    where: dict[str, Any] = job.model_dump(include={"parallel", "workers", "ray", "inventory"})
    async with Fleet(job.suite, keywords, digest=_measured, **where) as fleet:
        planned = plan(job.suite, fleet.suite.task_ids(), job.tasks, job.episodes, settings.seed)
        check_provided(fleet.suite, (task.id for task in planned), fleet.settings, fleet.agent.conditions.tools)
        described = _manifest(job, fleet, planned, paper, sorted(objects))
        fields = described.model_dump(mode="json")
        for change in folder.changes(earlier.model_dump(mode="json"), fields) if earlier else ():
            log.warning("Not as in %s: %s.", config, change)
        with folder.claim(path, fields):
            folder.drop_torn_line(path)
            results = read_results(path)
            if on_start:
                on_start(path, [result for result in results.values() if result.is_final], len(planned))
            await _play(fleet, planned, path, results, on_result)
            evaluation = Evaluation(path, described, list(results.values()))
            write_evaluation(evaluation)
            if not (score := evaluation.score):
                why = evaluation.results[0].verdict.reason
                raise SetupError(f"Every task is unavailable here, so there is no score. {why}")
            write_whole(path / SCORE_FILE, score.model_dump_json(indent=1))
            return score


async def _play(
    fleet: Fleet, planned: Sequence[Task], path: Path, results: Results, on_result: Callable[[Result], None] | None
) -> None:
    def keep(rollout: Rollout) -> None:
        key = rollout.task.id, rollout.task.seed
        result = _result(rollout, fleet.suite.groups(rollout.task.id), results.get(key))
        folder.append_line(path, result)
        results[key] = result
        if on_result:
            on_result(result)

    over = {key for key, result in results.items() if result.is_final}
    await fleet.roll_out_all([task for task in planned if (task.id, task.seed) not in over], keep)


def _manifest(job: Job, fleet: Fleet, planned: Sequence[Task], paper: Published | None, objects: list[str]) -> Manifest:
    settings = fleet.settings
    specs = [tool.spec.model_dump(mode="json") for tool in fleet.agent.conditions.tools]
    return Manifest(
        handeye=version("handeye"),
        suite=job.suite,
        suite_version=fleet.suite.version,
        tasks=tuple(sorted(job.tasks)),
        episodes=len(planned),
        protocol=job.protocol,
        settings=manifest.scored(settings),
        contents=manifest.contents(settings) | ({"tool descriptions": manifest.digest(specs)} if specs else {}),
        objects=tuple(objects),
        published=paper and published.with_differences(paper, settings, planned, len(fleet.suite.task_ids()), objects),
        circumstances=manifest.circumstances(settings),
    )


def _result(rollout: Rollout, groups: dict[str, str], earlier: Result | None) -> Result:
    before = earlier.retries + (earlier.verdict.status == "env_error") if earlier else 0
    return Result(
        task=rollout.task.id,
        seed=rollout.task.seed,
        verdict=rollout.verdict,
        groups=groups | dict(rollout.groups),
        machine=rollout.machine,
        retries=before + len(rollout.faults),
        **rollout.digest or {},
    )


def _measured(run: Trajectory) -> dict[str, Any]:
    """A result's fields that come from its run. Workers do this, or the command would limit a cluster's speed."""
    write_view(run)
    return {
        "outcome": run.outcome,
        "steps": len(run.steps),
        "tokens": run.usage.tokens,
        "seconds": run.seconds,
        "cost": run.cost,
        "run": f"{RUNS_FOLDER}/{run.path.name}",
        "instruction": clipped(run.task.instruction, MAX_INSTRUCTION),
        "served_by": next((call.reply.served_by for call in run.calls), ""),
        "behaviour": behaviour_of(run),
    }
