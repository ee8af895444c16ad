"""The person at a terminal, and the absence of one."""

import asyncio
import os
import select
import sys

from handeye.core.protocols import Approval
from handeye.core.wording import printable, quoted

ANSWER_SECONDS = 600
PIPE_SECONDS = 30  # a program on the other end of a pipe answers soon or never
_POLL_SECONDS = 0.02


class Nobody:
    async def answer(self, question: str) -> None:
        return None

    async def approve(self, question: str, grant: str | None) -> None:
        return None

    async def take_over(self, request: str) -> bool:
        return False


class Terminal:
    """Asks on standard error and reads standard input. Silence, or the end of the input, is no answer."""

    def __init__(self, timeout: float | None = ANSWER_SECONDS) -> None:
        self._timeout = timeout
        self._turn = asyncio.Lock()
        self._out_of_step = False  # a pipe's late answer would be taken for that to the next question

    async def answer(self, question: str) -> str | None:
        return await self.ask(f"The agent asks: {question}")

    async def approve(self, question: str, grant: str | None) -> Approval | None:
        lasting = f"\n[r] allow {quoted(grant)} for this run, [a] and whenever this task is run" if grant else ""
        reply = await self.ask(f"The agent wants to:\n{question}\n[y] yes, [n] no, or say what to do instead{lasting}")
        if reply is None:
            return None
        match reply.lower().rstrip(".!"):
            case "y" | "yes":
                return Approval("once")
            case "r" if grant:
                return Approval("run")
            case "a" if grant:
                return Approval("task")
            case "" | "n" | "no" | "r" | "a":
                return Approval("no")
        return Approval("no", instead=reply)

    async def take_over(self, request: str) -> bool:
        reply = await self.ask(f"The agent needs you to take over: {request}\nPress Enter when done, or [n] to refuse")
        return reply is not None and reply.lower() not in ("n", "no")

    async def ask(self, prompt: str) -> str | None:
        async with self._turn:
            try:
                source = sys.stdin.fileno()
            except (AttributeError, OSError, ValueError):
                return None
            if self._out_of_step:
                return None
            typed = os.isatty(source)
            if typed:
                _forget_keys(source)
            print(f"\n{printable(prompt)}\n> ", end="", file=sys.stderr, flush=True)
            timeout = self._timeout if typed or self._timeout is None else min(self._timeout, PIPE_SECONDS)
            try:
                line = await asyncio.wait_for(_read_line(source), timeout)
            except OSError:  # the time is up, or the terminal has gone
                line, self._out_of_step = None, not typed
            if line is None or not typed:
                print("(no answer)" if line is None else "", file=sys.stderr)
            return line


async def _read_line(source: int) -> str | None:
    """Polls, because a thread blocked on the input could be neither cancelled nor kept from taking a later line."""
    line = b""
    while not line.endswith(b"\n"):
        if not _has_input(source):
            await asyncio.sleep(_POLL_SECONDS)
        elif byte := os.read(source, 1):
            line += byte
            await asyncio.sleep(0)  # endless input must not hold off the time limit, or Ctrl-C
        else:
            break
    return line.decode(sys.stdin.encoding, errors="replace").strip() if line else None


def _forget_keys(source: int) -> None:
    """Those pressed earlier must not answer this question."""
    if sys.platform == "win32":
        import msvcrt

        while msvcrt.kbhit():
            msvcrt.getwch()
    else:
        import termios

        termios.tcflush(source, termios.TCIFLUSH)


def _has_input(source: int) -> bool:
    if sys.platform == "win32":
        import _winapi
        import msvcrt

        if os.isatty(source):
            return msvcrt.kbhit()
        try:
            return any(_winapi.PeekNamedPipe(msvcrt.get_osfhandle(source)))
        except OSError:  # a file, or a pipe that has ended: reading will not wait
            return True
    return bool(select.select([source], [], [], 0)[0])
