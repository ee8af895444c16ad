"""Files that hold a user's data: private to them, and never half written."""

import contextlib
import errno
import os
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

import platformdirs

from handeye.core.errors import SetupError
from handeye.core.locks import acquire

DRAFT_PREFIX = ".draft-"
_WORK, _LOCK = "unfinished", "lock"  # in a draft's folder. The work is begun only once the lock is held.


def data_folder() -> Path:
    return platformdirs.user_data_path("handeye", appauthor=False)


def is_disk_full(error: BaseException | None) -> bool:
    """Also if that is what led to this error."""
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        return True
    return error is not None and is_disk_full(error.__context__)


def make_private_folder(path: Path) -> None:
    """Create a folder that only its owner can enter and that git ignores."""
    path.mkdir(mode=0o700, parents=True, exist_ok=True)
    if not (ignore := path / ".gitignore").exists():
        ignore.write_text("*\n", encoding="utf-8")


def write_whole(path: Path, content: str | bytes) -> None:
    with whole_file(path) as draft:
        draft.write_bytes(content if isinstance(content, bytes) else content.encode())


@contextlib.contextmanager
def whole_file(path: Path) -> Iterator[Path]:
    """A draft that replaces the file in one move, once it is complete. Only its owner can read it."""
    with drafts_in(path.parent) as drafts:
        (draft := drafts / path.name).touch(mode=0o600)
        yield draft
        draft.replace(path)


@contextlib.contextmanager
def whole_folder(path: Path, *, replace: bool = False, private: bool = False) -> Iterator[Path]:
    """A draft that becomes the folder once it is complete. Without `replace`, that must be new or empty."""

    def check() -> None:
        if os.path.ismount(path):
            raise SetupError(f"{path} is a mount point, which cannot be replaced. Give --out a folder inside it.")
        if not replace and path.exists() and (not path.is_dir() or any(path.iterdir())):
            raise SetupError(f"{path} holds other files. Give --out a new or empty folder.")

    check()
    with drafts_in(path.parent) as drafts:
        draft = drafts / path.name
        make_private_folder(draft) if private else draft.mkdir()
        yield draft
        check()  # another command may have been quicker
        old = draft.with_name(f"old-{draft.name}")
        try:
            if path.exists():
                path.rename(old)
            draft.rename(path)
        finally:
            if old.exists() and not path.exists():
                old.rename(path)


@contextlib.contextmanager
def drafts_in(folder: Path) -> Iterator[Path]:
    """A place for unfinished files, which goes with the block. If that is killed, the next one here removes it."""
    from filelock import FileLock  # slow to import, and most commands start without it

    folder.mkdir(parents=True, exist_ok=True)
    for other in (work.parent for work in folder.glob(f"{DRAFT_PREFIX}*/{_WORK}") if not work.parent.is_symlink()):
        with contextlib.suppress(OSError, SetupError):  # it is still locked, or another user's
            with acquire(FileLock(other / _LOCK)):
                pass
            shutil.rmtree(other, ignore_errors=True)
    with (
        tempfile.TemporaryDirectory(dir=folder, prefix=DRAFT_PREFIX, ignore_cleanup_errors=True) as own,
        contextlib.ExitStack() as held,
    ):
        work = Path(own, "unlocked")  # on a network drive without locks, where nobody can tell that it was left
        with contextlib.suppress(OSError, SetupError):
            held.enter_context(acquire(FileLock(Path(own, _LOCK), thread_local=False), timeout=-1))
            work = Path(own, _WORK)
        work.mkdir()
        yield work
