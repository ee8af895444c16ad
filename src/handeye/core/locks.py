"""Taking file locks, which some network drives do not have."""

import contextlib
import errno
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import platformdirs

from handeye.core.errors import SetupError

if TYPE_CHECKING:
    from filelock import BaseFileLock

_NO_LOCKS = (errno.ENOLCK, errno.ENOSYS, errno.ENOTSUP, errno.EOPNOTSUPP)


def acquire(lock: "BaseFileLock", timeout: float = 0) -> contextlib.AbstractContextManager[object]:
    """Raises filelock's `Timeout` if another has it. A negative `timeout` waits for ever."""
    with needing_locks(Path(lock.lock_file).parent):
        return lock.acquire(timeout)


@contextlib.contextmanager
def needing_locks(folder: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, NotImplementedError) as error:  # the second is an older filelock's word for ENOSYS
        if isinstance(error, OSError) and error.errno not in _NO_LOCKS:
            raise
        raise SetupError(
            f"{folder} is on a drive without file locks, such as a network drive, so other commands cannot be kept "
            f"out. Use a folder on a local disk.{_how_to_move(folder)}"
        ) from None


def _how_to_move(folder: Path) -> str:
    """For the folders that no option names."""
    homes = {"XDG_DATA_HOME": platformdirs.user_data_path(), "XDG_CACHE_HOME": platformdirs.user_cache_path()}
    moving = (f" {variable} moves this one." for variable, home in homes.items() if folder.is_relative_to(home))
    return next(moving, "") if sys.platform == "linux" else ""
