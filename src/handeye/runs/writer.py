"""Writes a run as it happens, so that a kill at any moment loses at most the event being written."""

import json
import os
import secrets
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Self

from pydantic import JsonValue

from handeye.core.base import Frozen
from handeye.core.errors import SetupError
from handeye.core.files import make_private_folder
from handeye.core.locks import acquire
from handeye.core.messages import Message
from handeye.core.situation import Offer
from handeye.core.trajectory import Task
from handeye.runs.events import (
    EVENTS_FILE,
    HEADER_FILE,
    IMAGES_FOLDER,
    Called,
    Event,
    Header,
    Observed,
    Resulted,
    Resumed,
)
from handeye.runs.reader import load_run
from handeye.runs.resuming import check_resumable, mend, seconds_spent, this_process


class RunWriter:
    """Holds no open file, so that thousands of runs can be live at once."""

    _previous: tuple[Message, ...] = ()

    def __init__(self, runs_dir: Path, task: Task, settings: dict[str, JsonValue], offer: Offer | None = None) -> None:
        started = datetime.now().astimezone()
        self.path = runs_dir.resolve() / f"{started:%Y%m%d-%H%M%S}-{secrets.token_hex(4)}"
        # The folder gets its name only once it can be opened.
        draft = self.path.with_name(f".{self.path.name}")
        try:
            make_private_folder(draft)
            (draft / IMAGES_FOLDER).mkdir()
            (draft / self.workspace.name).mkdir()
            (draft / EVENTS_FILE).touch()
            header = Header(
                started=started, task=task, settings=settings, folder=Path.cwd(), process=this_process(), offer=offer
            )
            (draft / HEADER_FILE).write_bytes(_encoded(header, indent=1))
            draft.rename(self.path)
        except OSError as error:
            raise SetupError(f"Cannot store a run in {runs_dir}: {error.strerror}.") from None

    @classmethod
    def reopen(cls, path: Path, settings: dict[str, JsonValue], warning: str) -> Self:
        """Go on writing a run that was cut short. Of two processes that try, one is refused."""
        from filelock import FileLock

        writer = cls.__new__(cls)
        writer.path = path
        try:
            with acquire(FileLock(path / ".lock"), timeout=-1):
                check_resumable(run := load_run(path))
                mend(path)
                spent = seconds_spent(run)
                writer.append(Resumed(settings=settings, process=this_process(), seconds=spent, warning=warning))
        except OSError as error:
            raise SetupError(f"Cannot write to {path}: {error.strerror}.") from None
        return writer

    @property
    def workspace(self) -> Path:
        return self.path / "workspace"

    @cached_property
    def _log(self) -> Path:
        return self.path / EVENTS_FILE

    def append(self, event: Event, *, durable: bool = False) -> None:
        """With `durable`, the event also survives a power cut."""
        if isinstance(event, Observed) and event.observation.frame:
            event.observation.frame.save(self.path / IMAGES_FOLDER)
        for image in event.result.images if isinstance(event, Resulted) else ():
            image.save(self.path / IMAGES_FOLDER)
        if isinstance(event, Called):
            event = self._without_repeats(event)
        with self._log.open("ab") as log:
            log.write(_encoded(event) + b"\n")
            if durable:
                log.flush()
                os.fsync(log.fileno())

    def _without_repeats(self, event: Called) -> Called:
        request = event.call.request
        pairs = list(zip(request.messages, self._previous, strict=False))
        shared = next((index for index, (new, old) in enumerate(pairs) if new != old), len(pairs))
        self._previous = request.messages
        for message in request.messages:
            for frame in message.frames:
                frame.save(self.path / IMAGES_FOLDER)
        rest = request.model_copy(update={"messages": request.messages[shared:]})
        return Called(call=event.call.model_copy(update={"request": rest}), shared=shared)


class Unwritten(RunWriter):
    """For an episode that is of use only in memory. `runs_dir` is a folder of its own, for the workspace."""

    def __init__(self, runs_dir: Path, task: Task, settings: dict[str, JsonValue], offer: Offer) -> None:
        self.path = runs_dir
        self.workspace.mkdir()

    def append(self, event: Event, *, durable: bool = False) -> None:
        pass


def _encoded(value: Frozen, indent: int | None = None) -> bytes:
    try:
        return value.model_dump_json(indent=indent).encode()
    except ValueError:
        # Half of an emoji, from a page or a model, has no UTF-8 form. It is stored as "?".
        return json.dumps(value.model_dump(mode="json"), ensure_ascii=False, indent=indent).encode(errors="replace")
