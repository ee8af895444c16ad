"""The progress bar of a job that can be resumed."""

import contextlib
from collections.abc import Iterator, Sized
from pathlib import Path

from rich import progress

from handeye.cli.output import how_to_resume, messages, say
from handeye.core.trajectory import Verdict


class Count:
    def __init__(self, what: str) -> None:
        columns = (progress.BarColumn(), progress.MofNCompleteColumn(), progress.TimeRemainingColumn())
        self._bar = progress.Progress(*columns, console=messages, transient=True, disable=not messages.is_terminal)
        self._row = self._bar.add_task("", total=None)
        self._what = what
        self._folder: Path | None = None

    def start(self, folder: Path, done: Sized, total: int) -> None:
        self._folder = folder
        say((f"{total - len(done)} of {total} {self._what}, in {folder}", "dim"))
        self._bar.update(self._row, completed=len(done), total=total)

    def add(self, verdict: Verdict, name: str, details: str) -> None:
        style = {"passed": "green", "failed": "red"}.get(verdict.status, "yellow")
        say((f"{verdict.status:<12}", style), name, (f"  {details}{verdict.reason}", "dim"))
        self._bar.advance(self._row)

    @contextlib.contextmanager
    def shown(self) -> Iterator[None]:
        try:
            with self._bar:
                yield
        except BaseException:
            if self._folder:
                say(how_to_resume(self._folder))
            raise
