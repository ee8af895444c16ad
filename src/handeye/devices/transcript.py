"""What the model is told of a command, on whichever device it ran."""

from handeye.core.errors import ActionFailed

KEPT_BYTES = 3500  # of the output's start, and again of its end


class Transcript:
    """Keeps the head and tail of any amount of output."""

    def __init__(self) -> None:
        self._head = self._tail = b""
        self._total = 0

    def add(self, data: bytes) -> None:
        room = KEPT_BYTES - len(self._head)
        self._head += data[:room]
        self._tail = (self._tail + data[room:])[-KEPT_BYTES:]
        self._total += len(data)

    def text(self) -> str:
        missing = self._total - len(self._head) - len(self._tail)
        cut = f"…[{missing} bytes cut]…".encode() if missing else b""
        return (self._head + cut + self._tail).decode(errors="replace").rstrip()


def outcome(status: int | None, output: str, timeout: float) -> str:
    """The output of a command that succeeded, or else `ActionFailed`. One that ran out of time has no status."""
    if status == 0:
        return output
    ending = f"Stopped after {timeout:g} s" if status is None else f"Exit status {status}"
    raise ActionFailed(f"{ending}.\n{output}".rstrip())
