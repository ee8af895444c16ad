"""A model that is whoever answers: each request is written to a folder, and the reply is read from a file.

relay/0007/request.md     the messages, to read
relay/0007/request.json   the same, for programs
relay/0007/<hash>.jpeg    the images that they name
relay/0007/pending        there from when the request is whole until it is answered or cancelled
relay/0007/reply.txt      written by whoever answers
"""

import asyncio
import itertools
import json
import logging
import os
import time
from contextlib import suppress
from pathlib import Path

import psutil

from handeye.core.errors import ModelUnavailable, SetupError
from handeye.core.files import make_private_folder, write_whole
from handeye.core.messages import Reply, Request
from handeye.models.text import well_formed

POLL_SECONDS = 0.02
# No file says that its writer has finished, so a reply counts once it has stopped changing.
QUIET_SECONDS = 0.1
QUIET_SECONDS_IF_UNFINISHED = 1.5

log = logging.getLogger(__name__)


class Relay:
    name = "relay"

    def __init__(self, folder: Path | None = None) -> None:
        self.folder = (folder or Path("relay")).absolute()
        try:
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            taken = [int(path.name) for path in self.folder.iterdir() if path.name.isdecimal()]
        except OSError as error:
            raise SetupError(f"Cannot use {self.folder} as the relay folder: {error.strerror}.") from None
        self._numbers = itertools.count(max(taken, default=0) + 1)
        self._withdraw_orphans()

    async def complete(self, request: Request) -> Reply:
        try:
            folder = self._post(request)
            log.info("Waiting for a reply: read %s, then write %s", folder / "request.md", folder / "reply.txt")
            try:
                return Reply(text=await _reply_in(folder), served_by=self.name)
            finally:
                (folder / "pending").unlink(missing_ok=True)
        except OSError as error:
            raise ModelUnavailable(f"The relay folder cannot be used: {error}") from None

    async def close(self) -> None:
        pass

    def _withdraw_orphans(self) -> None:
        """A process that was killed could not take its own marks away."""
        for mark in self.folder.glob("[0-9]*/pending"):
            with suppress(OSError, ValueError):
                if not psutil.pid_exists(int(mark.read_bytes())):
                    mark.unlink()

    def _post(self, request: Request) -> Path:
        folder = self._claim_folder()
        for message in request.messages:
            for frame in message.frames:
                (folder / frame.filename).write_bytes(frame.read())
        write_whole(folder / "request.json", well_formed(_as_json(request)))
        write_whole(folder / "request.md", well_formed(_as_markdown(request, folder)))
        write_whole(folder / "pending", str(os.getpid()))
        return folder

    def _claim_folder(self) -> Path:
        """Only one process can create a folder, so no two requests share a number."""
        while True:
            folder = self.folder / f"{next(self._numbers):04}"
            with suppress(FileExistsError):
                folder.mkdir(mode=0o700, parents=True)
                make_private_folder(folder)
                return folder


def _as_markdown(request: Request, folder: Path) -> str:
    sections = [f"# Request {folder.name}", f"Write the assistant's next message to {folder / 'reply.txt'}"]
    for message in request.messages:
        sections.append(f"## {message.role}")
        sections += [
            part if isinstance(part, str) else f"![{part.size.width}x{part.size.height}]({part.filename})"
            for part in message.parts
        ]
    return "\n\n".join(sections) + "\n"


def _as_json(request: Request) -> str:
    messages = [
        {
            "role": message.role,
            "parts": [{"text": part} if isinstance(part, str) else {"image": part.filename} for part in message.parts],
        }
        for message in request.messages
    ]
    sampling = request.sampling.model_dump(exclude_none=True)
    return json.dumps({"messages": messages, "sampling": sampling}, ensure_ascii=False, indent=2)


async def _reply_in(folder: Path) -> str:
    seen, seen_since = "", time.monotonic()
    while folder.exists():
        text = _read(folder / "reply.txt")
        if text != seen:
            seen, seen_since = text, time.monotonic()
        quiet = QUIET_SECONDS if text.endswith("</tool_call>") else QUIET_SECONDS_IF_UNFINISHED
        if text and time.monotonic() - seen_since >= quiet:
            return text
        await asyncio.sleep(POLL_SECONDS)
    raise ModelUnavailable(f"The request {folder} was deleted before it was answered.")


def _read(path: Path) -> str:
    try:
        data = path.read_bytes()
    except (FileNotFoundError, PermissionError):  # Windows locks a file while it is being written
        return ""
    # Notepad and PowerShell write byte-order marks and UTF-16.
    return data.decode(json.detect_encoding(data), "replace").replace("\r\n", "\n").strip()
