"""Whether a stored run can go on, and mending what a kill left half written."""

import contextlib
import hashlib
import os
from pathlib import Path

import psutil

from handeye.core import frames
from handeye.core.errors import SetupError
from handeye.core.trajectory import Trajectory
from handeye.runs.events import EVENTS_FILE, IMAGES_FOLDER, Process
from handeye.runs.reader import last_process

_FINAL = ("done", "gave_up", "declined")
_CLOCK_DRIFT = 2  # seconds by which a process's start can seem to move


def this_process() -> Process:
    return Process(id=os.getpid(), started=psutil.Process().create_time())


def check_resumable(run: Trajectory) -> None:
    if run.outcome in _FINAL:
        raise SetupError(f"{run.path} has ended, as {run.outcome}, so there is nothing to resume. Start a new run.")
    if run.task.suite:
        raise SetupError(f"{run.path} is an episode of an evaluation. Run that again with the same --out.")
    if "replay_of" in run.settings:
        raise SetupError(f"{run.path} is a replay, which cannot be resumed.")
    if run.outcome == "interrupted" and (process := last_process(run.path)) and is_alive(process):
        raise SetupError(f"{run.path} is still going, in process {process.id}. Stop that first.")


def seconds_spent(run: Trajectory) -> float:
    """A killed run has no total, but its steps and calls have their own."""
    return max(run.seconds, sum(step.seconds for step in run.steps) + sum(call.seconds for call in run.calls))


def mend(folder: Path) -> None:
    """Drop a torn line, and a torn image, whose name would keep the whole one from being stored."""
    log = folder / EVENTS_FILE
    os.truncate(log, log.read_bytes().rfind(b"\n") + 1)
    for image in (folder / IMAGES_FOLDER).glob("*.*"):
        is_ours = frames.FILENAME.fullmatch(image.name)
        if is_ours and not hashlib.sha256(image.read_bytes()).hexdigest().startswith(image.stem):
            image.unlink()


def is_alive(process: Process) -> bool:
    with contextlib.suppress(psutil.NoSuchProcess):
        found = psutil.Process(process.id)
        return abs(found.create_time() - process.started) < _CLOCK_DRIFT and found.status() != psutil.STATUS_ZOMBIE
    return False
