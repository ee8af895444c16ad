"""Erases a run's record, and never a file that the run or a person has left with it."""

import shutil
from pathlib import Path

from handeye.core import frames
from handeye.runs.events import EVENTS_FILE, HEADER_FILE, IMAGES_FOLDER
from handeye.runs.report import REPORT_FILE

_RECORD = {HEADER_FILE, EVENTS_FILE, IMAGES_FOLDER, REPORT_FILE, ".gitignore", ".lock", ".DS_Store"}


def erase_if_bare(run: Path) -> bool:
    """Whether it was erased. A run that holds any other file, such as a download, stays whole."""
    if not run.is_dir() or run.is_symlink():
        return False
    others = (part for part in run.iterdir() if part.name not in _RECORD)
    if any(part.name != "workspace" or any(part.iterdir()) for part in others):
        return False
    if not all(frames.FILENAME.fullmatch(image.name) for image in (run / IMAGES_FOLDER).glob("[!.]*")):
        return False
    shutil.rmtree(run)
    return True
