"""A desktop has one pointer and one focus, so one run at a time gets it."""

import asyncio
import contextlib
import os
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any
from urllib.parse import quote

from filelock import FileLock, Timeout

from handeye.core.errors import SetupError
from handeye.core.files import data_folder
from handeye.core.locks import acquire

_TAKEN = "Another run has this desktop's mouse and keyboard. Wait until it has ended."

User = Callable[[], asyncio.Task[Any] | None]  # gives the run that last began on an open device

_users: defaultdict[Path, list[User]] = defaultdict(list)  # in this process, by lock file


@contextlib.contextmanager
def claim_desktop(user: User) -> Iterator[None]:
    """A run may claim it again, as for a second monitor. A device that an ended run left open is not in the way."""
    path = data_folder() / "desktops" / f"display{quote(os.environ.get('DISPLAY', ''), safe='')}.lock"
    path.parent.mkdir(parents=True, exist_ok=True)
    if any((run := other()) and run is not user() and not run.done() for other in _users[path]):
        raise SetupError(_TAKEN)
    try:
        lock = acquire(FileLock(path, is_singleton=True, thread_local=False))
    except Timeout:
        raise SetupError(_TAKEN) from None
    with lock:
        _users[path].append(user)
        try:
            yield
        finally:
            _users[path].remove(user)
