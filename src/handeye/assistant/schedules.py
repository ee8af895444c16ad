"""Runs tasks and workflows when they are due. Times that were missed make one run, and no run is ever repeated."""

import contextlib
import logging
from pathlib import Path

from handeye.assembly.workflows import run_workflow
from handeye.assistant.gates.base import StepGate
from handeye.assistant.inbox import Inbox
from handeye.assistant.records import Notice, Schedule
from handeye.assistant.times import next_time
from handeye.assistant.worker import Worker, result_of
from handeye.core.errors import HandeyeError
from handeye.core.protocols import User
from handeye.core.trajectory import Task
from handeye.runs.report.words import OUTCOMES

CUT_SHORT = "It was cut short, and is not repeated, since some of it may have been done."

logger = logging.getLogger(__name__)


def take_due(inbox: Inbox) -> list[Schedule]:
    """Marks them as running."""
    now = inbox.now()
    with inbox.store.transaction():
        due = [each for each in inbox.schedules() if each.due and each.due.timestamp() <= now.timestamp()]
        due = [each for each in due if not each.running]
        return [inbox.store.update(each, running=True, last=now, due=next_time(each.when, now)) for each in due]


async def run(inbox: Inbox, worker: Worker, schedule: Schedule, user: User) -> None:
    result, path = CUT_SHORT, None
    try:
        if schedule.workflow:
            result, path = await _workflow(worker, schedule.workflow, user)
        else:
            result, path = await _task(worker, schedule.task, user)
    except (HandeyeError, OSError) as error:
        result = f"It could not run. {error}"
    except Exception as error:  # which must not end the watch
        logger.exception("An unexpected error ended schedule %d", schedule.id)
        result = f"An error in handeye ended this: {error!r}"
    finally:
        end(inbox, schedule, result, path)


def end(inbox: Inbox, schedule: Schedule, result: str, path: Path | None = None) -> None:
    with inbox.store.transaction():
        inbox.store.add(Notice(text=f"{schedule.name}: {result}", at=inbox.now()))
        if inbox.store.holds(schedule):
            inbox.store.update(schedule, running=False, result=result, run=path and path.absolute())


async def _task(worker: Worker, task: str, user: User) -> tuple[str, Path]:
    async with contextlib.AsyncExitStack() as cleanup:
        devices = [await cleanup.enter_async_context(worker.displays.lend(name)) for name in worker.displays.names]
        episode = await worker.play(Task(instruction=task), devices, StepGate(), user)
    return result_of(episode), episode.path


async def _workflow(worker: Worker, path: Path, user: User) -> tuple[str, Path | None]:
    """On the devices that its runs were recorded on, and with no model."""
    shared = {"runs_dir", "headless", "browser_path", "approve", "grant", "secret", "allow_host"}
    settings = worker.agent.settings
    options = {name: getattr(settings, name) for name in shared & settings.model_fields_set}
    async with worker.displays.alone():
        tally = await run_workflow(path, user=user, on_event=worker.agent.conditions.listener, **options)
    rows = {"entered": tally.entered, "done before": tally.skipped, "in doubt": tally.in_doubt}
    words = [f"{OUTCOMES[tally.outcome][0]}.", *(run.message for run in tally.runs[-1:])]
    words += [f"Rows {name}: {len(keys)}." for name, keys in rows.items() if keys]
    return " ".join(words), tally.runs[-1].path if tally.runs else None
