"""Ends what commands and servers left running. As a program, it does so once its input closes: when handeye is gone."""

import contextlib
import secrets
import subprocess
import sys
from collections.abc import Iterator

import psutil

MARK = "HANDEYE_COMMAND"  # inherited by all that a command starts, wherever it moves in the process tree


@contextlib.contextmanager
def watching(environment: dict[str, str]) -> Iterator[str]:
    """Gives a mark. Processes that carry it end with this block, or with this process, even if it is killed."""
    mark = secrets.token_hex(8)
    with subprocess.Popen(
        [sys.executable, "-P", __file__, mark],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        env=environment,
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),  # on Windows, so that it outlives the terminal
    ) as watcher:
        try:
            yield mark
        finally:
            end_marked(mark)
            watcher.kill()


def end_marked(prefix: str) -> None:
    ended: set[psutil.Process] = set()
    while found := {process for process in psutil.process_iter() if _mark(process).startswith(prefix)} - ended:
        for process in found:  # one may have forked meanwhile, hence the next round
            with contextlib.suppress(psutil.Error):
                process.kill()
        ended |= found


def end_family(pid: int) -> None:
    """A process and its descendants. A daemon that has left them, such as adb's shared server, stays."""
    with contextlib.suppress(psutil.Error):
        parent = psutil.Process(pid)
        for process in [parent, *parent.children(recursive=True)]:
            with contextlib.suppress(psutil.Error):
                process.kill()


def _mark(process: psutil.Process) -> str:
    try:
        return process.environ().get(MARK, "")
    except (psutil.Error, OSError):
        return ""


if __name__ == "__main__":
    sys.stdin.read()
    end_marked(sys.argv[1])
