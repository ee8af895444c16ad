"""Getting a suite ready, so that an evaluation does not find out halfway what it lacks."""

import contextlib
from pathlib import Path
from typing import Any

from handeye.assembly.suites import kind_and_detail, open_suite
from handeye.core import registry
from handeye.core.base import Frozen
from handeye.evaluation.job import resolve
from handeye.evaluation.plan import plan
from handeye.fleet.inventory import machines_of
from handeye.fleet.upkeep import repair


class Prepared(Frozen):
    suite: str
    tasks: int
    files: list[str]  # what was fetched, or was there already
    machines: list[str]  # that were checked
    problems: list[str]
    ready: bool


async def prepare(suite: str | None = None, *, config: str | Path | None = None, **options: Any) -> Prepared:
    """Fetch the suite's data, then start and check each machine that its tasks could lease. They are left running."""
    job, settings, *_ = resolve(options | {"suite": suite}, config)
    kind, detail = kind_and_detail(job.suite)
    files = await registry.load("suite", kind).fetch(detail)
    async with contextlib.AsyncExitStack() as cleanup:
        source = open_suite(job.suite, settings, owner=cleanup)
        tasks = plan(job.suite, source.task_ids(), job.tasks, None, settings.seed)
        kinds = {needs.kind for task in tasks if (needs := source.needs(task))}
        machines = [machine for machine in machines_of(job.inventory, source) if machine.kind in kinds]
        lacking = sorted(kinds - {machine.kind for machine in machines})
        problems = [f'No machine of the kind "{each}" is listed. Give --inventory a file with one.' for each in lacking]
        if names := [machine.name for machine in machines]:
            troubles = await repair(names, job.inventory, source, job.ray)
            problems += [f"{part}: {trouble}" for part, trouble in troubles.items()]
    return Prepared(
        suite=job.suite, tasks=len(tasks), files=files, machines=names, problems=problems, ready=not problems
    )
