"""What every command does around its work: messages, errors, exit status and stopping."""

import asyncio
import contextlib
import itertools
import json
import logging
import signal
import sys
from collections.abc import Callable, Coroutine, Iterator
from pathlib import Path
from types import FrameType
from typing import Any, TypeVar

import typer
from rich.console import Console
from rich.text import Text

from handeye.core.errors import HandeyeError, SetupError
from handeye.core.files import is_disk_full
from handeye.core.wording import printable

T = TypeVar("T")
_DISK_FULL = "The disk is full. What was stored before is whole. Make room, and then go on."

messages = Console(stderr=True, soft_wrap=True, highlight=False)


def say(*parts: str | tuple[str, str]) -> None:
    """Write a line to standard error. A part is text, or text and its style; none is read as markup."""
    styled = ((part, "") if isinstance(part, str) else part for part in parts)
    messages.print(Text.assemble(*((printable(text), style) for text, style in styled)))


def how_to_resume(out: Path) -> str:
    return f"To go on, run the same command with --out {out}"


class Output:
    """Standard output, which holds only the result."""

    def __init__(self, as_json: bool) -> None:
        self._as_json = as_json
        self._stream = sys.stdout

    def result(self, fields: dict[str, Any], text: str) -> None:
        print(json.dumps(fields) if self._as_json else printable(text), file=self._stream, flush=True)

    def failure(self, fields: dict[str, Any]) -> None:
        if self._as_json:
            self.result(fields, "")


class _Notices(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say((self.format(record), "dim" if record.levelno < logging.WARNING else "yellow"))


@contextlib.contextmanager
def command_output(as_json: bool) -> Iterator[Output]:
    output = Output(as_json)
    logger = logging.getLogger("handeye")
    logger.handlers, logger.propagate = [_Notices()], False
    logger.setLevel(logging.INFO)
    try:
        with _on_stop(signal.default_int_handler), contextlib.redirect_stdout(sys.stderr):  # tools print too
            yield output
    except KeyboardInterrupt:
        say("Stopped.")
        output.failure({"error": "Stopped.", "outcome": "cancelled"})
        raise typer.Exit(1) from None
    except (HandeyeError, OSError) as error:
        is_full = is_disk_full(error)
        say(("Error: ", "bold red"), message := f"{error}\n{_DISK_FULL}" if is_full else str(error))
        output.failure({"error": message})
        raise typer.Exit(2 if isinstance(error, SetupError) and not is_full else 1) from None
    except Exception as error:  # our own bug, which keeps its traceback
        output.failure({"error": f"{type(error).__name__}: {error}"})
        raise


def until_stopped(work: Coroutine[Any, Any, T]) -> T:
    """Run a coroutine. The first Stop cancels it, so that it cleans up; a second does not wait for that."""

    async def stoppable() -> T:
        task, loop = asyncio.current_task(), asyncio.get_running_loop()
        stops = itertools.count()

        def stop(*_: object) -> None:
            if next(stops) or not task:
                raise KeyboardInterrupt
            task.cancel()
            loop.call_soon_threadsafe(lambda: None)  # wakes the loop

        with _on_stop(stop):
            return await work

    try:
        return asyncio.run(stoppable())
    except asyncio.CancelledError:
        raise KeyboardInterrupt from None
    finally:
        work.close()  # it may never have started


@contextlib.contextmanager
def _on_stop(handler: Callable[[int, FrameType | None], object]) -> Iterator[None]:
    """Being told to end, or losing the terminal, is the same as Ctrl-C. What is ignored, as under nohup, stays so."""
    numbers = [signal.SIGINT, signal.SIGTERM]
    if sys.platform == "win32":
        numbers.append(signal.SIGBREAK)
    else:
        numbers.append(signal.SIGHUP)
    with contextlib.ExitStack() as restore:
        for number in numbers:
            if signal.getsignal(number) is not signal.SIG_IGN:
                restore.callback(signal.signal, number, signal.signal(number, handler))
        yield
