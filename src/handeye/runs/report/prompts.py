"""What is new in each request. Requests repeat their history, so showing them whole would grow with the square."""

from dataclasses import dataclass
from itertools import groupby, takewhile

from handeye.core.frames import Frame
from handeye.core.messages import Message, ModelCall

# A shorter repeat is easier to read again than to look up.
MIN_REPEATED_LINES = 12


@dataclass(frozen=True)
class Repeat:
    """Stands for messages, or lines, that earlier steps show."""

    count: int
    first_step: int
    last_step: int


@dataclass(frozen=True)
class Shown:
    role: str
    parts: list[str | Frame | Repeat]


class Prompts:
    """Give it the calls of a run in order."""

    def __init__(self) -> None:
        self._shown_in: dict[Message, int] = {}
        self._previous: dict[str, tuple[Message, ...]] = {}

    def news(self, call: ModelCall, step: int) -> list[Shown | Repeat]:
        messages = call.request.messages
        previous = dict(enumerate(self._previous.get(call.role, ())))
        news: list[Shown | Repeat] = []
        for is_old, group in groupby(enumerate(messages), lambda pair: pair[1] in self._shown_in):
            if is_old:
                steps = [self._shown_in[message] for _, message in group]
                news.append(Repeat(len(steps), min(steps), max(steps)))
            else:
                news += [self._shown(message, previous.get(index)) for index, message in group]
        for message in messages:
            self._shown_in.setdefault(message, step)
        self._previous[call.role] = messages
        return news

    def _shown(self, message: Message, before: Message | None) -> Shown:
        """A summary of old steps is a new message each time, but begins like the one whose place it takes."""
        old_parts = dict(enumerate(before.parts if before else ()))
        parts: list[str | Frame | Repeat] = []
        for index, part in enumerate(message.parts):
            old = old_parts.get(index)
            if before and isinstance(part, str) and isinstance(old, str):
                lines = part.split("\n")
                pairs = zip(lines, old.split("\n"), strict=False)
                same = sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], pairs))
                if same >= MIN_REPEATED_LINES:
                    step = self._shown_in[before]
                    parts += [Repeat(same, step, step), "\n".join(lines[same:])]
                    continue
            parts.append(part)
        return Shown(message.role, parts)
