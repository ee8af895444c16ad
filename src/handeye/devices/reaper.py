"""Ends what shell commands left running. As a program, it does so once its input closes: when handeye is gone."""

import contextlib
import sys

import psutil

MARK = "HANDEYE_COMMAND"  # inherited by all that a command starts, wherever it moves in the process tree


def end_marked(prefix: str) -> None:
    ended: set[psutil.Process] = set()
    while found := {process for process in psutil.process_iter() if _mark(process).startswith(prefix)} - ended:
        for process in found:  # one may have forked meanwhile, hence the next round
            with contextlib.suppress(psutil.Error):
                process.kill()
        ended |= found


def _mark(process: psutil.Process) -> str:
    try:
        return process.environ().get(MARK, "")
    except (psutil.Error, OSError):
        return ""


if __name__ == "__main__":
    sys.stdin.read()
    end_marked(sys.argv[1])
