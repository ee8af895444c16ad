"""A desktop has one pointer and one focus, so one process at a time gets it."""

import os
from contextlib import AbstractContextManager
from urllib.parse import quote

from filelock import FileLock, Timeout

from handeye.core.errors import SetupError
from handeye.core.files import data_folder


def claim_desktop() -> AbstractContextManager[object]:
    """A process may claim it again, as for a second monitor."""
    path = data_folder() / "desktops" / f"display{quote(os.environ.get('DISPLAY', ''), safe='')}.lock"
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        return FileLock(path, is_singleton=True, thread_local=False).acquire(blocking=False)
    except Timeout:
        raise SetupError("Another run has this desktop's mouse and keyboard. Wait until it has ended.") from None
