"""What every command does around its work: messages, errors, exit status and stopping."""

import asyncio
import contextlib
import json
import logging
import signal
import sys
from collections.abc import Coroutine, Iterator
from typing import Any, TypeVar

import typer
from rich.console import Console
from rich.text import Text

from handeye.core.errors import HandeyeError, SetupError
from handeye.core.wording import printable

T = TypeVar("T")

messages = Console(stderr=True, soft_wrap=True, highlight=False)


def say(*parts: str | tuple[str, str]) -> None:
    """Write a line to standard error. A part is text, or text and its style; none is read as markup."""
    styled = ((part, "") if isinstance(part, str) else part for part in parts)
    messages.print(Text.assemble(*((printable(text), style) for text, style in styled)))


class Output:
    """Standard output, which holds only the result."""

    def __init__(self, as_json: bool) -> None:
        self._as_json = as_json
        self._stream = sys.stdout

    def result(self, fields: dict[str, Any], text: str) -> None:
        print(json.dumps(fields) if self._as_json else printable(text), file=self._stream, flush=True)


class _Notices(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say((self.format(record), "dim" if record.levelno < logging.WARNING else "yellow"))


@contextlib.contextmanager
def command_output(as_json: bool) -> Iterator[Output]:
    output = Output(as_json)
    if hasattr(sys.stdout, "reconfigure"):
        sys.stdout.reconfigure(errors="backslashreplace")
    logger = logging.getLogger("handeye")
    logger.handlers, logger.propagate = [_Notices()], False
    logger.setLevel(logging.INFO)
    try:
        with contextlib.redirect_stdout(sys.stderr):  # tools and libraries print too
            yield output
    except (HandeyeError, OSError, KeyboardInterrupt) as error:
        message = str(error) or "Stopped."
        say(("Error: ", "bold red"), message)
        if as_json:
            output.result({"error": message}, "")
        raise typer.Exit(2 if isinstance(error, SetupError) else 1) from None


def until_stopped(work: Coroutine[Any, Any, T]) -> T:
    """Run a coroutine. Being told to end, or losing the terminal, cancels it just as Ctrl-C does."""

    async def stoppable() -> T:
        task = asyncio.current_task()
        if task and sys.platform != "win32":
            for number in (signal.SIGTERM, signal.SIGHUP):
                if signal.getsignal(number) is not signal.SIG_IGN:  # as under nohup
                    asyncio.get_running_loop().add_signal_handler(number, task.cancel)
        return await work

    try:
        return asyncio.run(stoppable())
    except asyncio.CancelledError:
        raise KeyboardInterrupt from None
