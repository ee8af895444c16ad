"""Fitting a request into a model's context, by giving up detail in a fixed order."""

import math
import string
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from handeye.core.errors import ContextOverflow
from handeye.core.geometry import Size
from handeye.core.messages import ContextBudget, Function, FunctionCall, Message, Reply, Request, Role, Sampling, Usage
from handeye.dialects.pictures import FINE_PATCH, PATCH, Picture

MESSAGE_TOKENS = 8  # a chat template's own, around each message and each image
MIN_REPLY_TOKENS = 128
MAX_PIXELS = 3_072_000

# Each byte as its kind: a for lower case, A for upper case, 0 for a digit, H for the start of a Han character or kana.
_KINDS = bytes.maketrans(
    (string.ascii_lowercase + string.ascii_uppercase + string.digits).encode() + bytes(range(0xE3, 0xEA)),
    b"a" * 26 + b"A" * 26 + b"0" * 10 + b"H" * 7,
)


@dataclass(frozen=True)
class Draft:
    """A message whose pictures are not drawn yet."""

    role: Role
    parts: Sequence[str | Picture]
    functions: tuple[Function, ...] = ()
    calls: tuple[FunctionCall, ...] = ()
    call_id: str = ""

    @cached_property
    def tokens(self) -> int:
        return request_tokens([self]) + MESSAGE_TOKENS


@dataclass(frozen=True)
class Detail:
    """How much of a situation a request shows."""

    start: int  # the first step that is a turn of its own; earlier ones are summarised
    summary_tokens: int
    element_tokens: int  # for each screen's list
    note_tokens: int
    characters: int  # for each output, label or value
    pixels: int  # for each frame
    images: int  # in all


# What shrinks once only the newest screen is left, and how far, from the first thing given up to the last.
_FLOORS = (
    {"summary_tokens": 150},
    {"characters": 200, "element_tokens": 400},
    {"pixels": 512**2},
    {"summary_tokens": 0, "element_tokens": 0, "characters": 60},
    {"note_tokens": 0},
    {"pixels": 256**2},
)


def text_tokens(text: str) -> int:
    """An estimate that errs high: a token for each byte, less for what every tokenizer compresses."""
    kinds = text.encode(errors="replace").translate(_KINDS)
    compressed = kinds.count(b"a") + kinds.count(b" ") + kinds.count(b"H")
    broken_up = kinds.count(b" 0") + kinds.count(b"aA")  # numbers, and identifiers such as base64
    return math.ceil(len(kinds) - 0.7 * (compressed - broken_up))


def line_tokens(line: str) -> int:
    return text_tokens(line) + 1


def image_tokens(size: Size) -> int:
    patch = PATCH if size.width % FINE_PATCH or size.height % FINE_PATCH else FINE_PATCH  # as it was sized for
    return math.ceil(size.width / patch) * math.ceil(size.height / patch) + MESSAGE_TOKENS


def request_tokens(messages: Sequence[Message | Draft]) -> int:
    natives = (each.model_dump_json() for message in messages for each in (*message.functions, *message.calls))
    parts = (*(part for message in messages for part in message.parts), *natives)
    return sum(text_tokens(part) if isinstance(part, str) else image_tokens(part.size) for part in parts)


def usage_of(request: Request, reply: Reply) -> Usage:
    """What the model did not count is estimated, so that budgets hold for it too."""
    counted = reply.usage or Usage(output_tokens=text_tokens(reply.reasoning + reply.text))
    return counted if counted.input_tokens else counted + Usage(input_tokens=request_tokens(request.messages))


def within(lines: Iterable[str], tokens: int) -> list[str]:
    """As many of the first lines as fit."""
    kept = []
    for line in lines:
        tokens -= line_tokens(line)
        if tokens < 0:
            break
        kept.append(line)
    return kept


def fit(
    compose: Callable[[Detail], list[Draft]], starts: Sequence[int], budget: ContextBudget, sampling: Sampling
) -> Request:
    """The fullest request that fits. `starts` are the windows to try, widest first, all within the image limit."""
    reply_tokens = min(sampling.max_tokens, max(MIN_REPLY_TOKENS, budget.tokens // 8))
    room = budget.tokens - reply_tokens
    # No one part may crowd out the rest. The shares depend on the budget alone, so turns read the same at every step.
    fullest = Detail(
        start=starts[0],
        summary_tokens=budget.tokens // 4,
        element_tokens=budget.tokens // 3,
        note_tokens=budget.tokens,
        characters=10_000,
        pixels=min(budget.pixels or MAX_PIXELS, budget.tokens // 3 * PATCH**2),
        images=budget.images,
    )
    drafts = compose(fullest)
    if (needed := _tokens(drafts)) > room:
        floors = list(_towards_floors(replace(fullest, start=starts[-1])))

        def at(rung: int) -> list[Draft]:
            return compose(replace(fullest, start=starts[rung]) if rung < len(starts) else floors[rung - len(starts)])

        drafts = at(bisect_left(range(len(starts) + len(floors) - 1), True, key=lambda rung: _tokens(at(rung)) <= room))
        needed = _tokens(drafts)
    if needed + min(reply_tokens, MIN_REPLY_TOKENS) > budget.tokens:
        raise ContextOverflow(
            f"The instructions, the task and the newest screen need about {needed} tokens and leave no room for a "
            f"reply in a context of {budget.tokens}. Serve the model with a longer context (vLLM: --max-model-len, "
            "llama.cpp: --ctx-size), or shorten the task or the list of tools."
        )
    max_tokens = min(reply_tokens, budget.tokens - needed)
    return Request(messages=tuple(map(drawn, drafts)), sampling=sampling.model_copy(update={"max_tokens": max_tokens}))


def _towards_floors(detail: Detail) -> Iterator[Detail]:
    for floors in _FLOORS:
        while above := [name for name, floor in floors.items() if getattr(detail, name) > floor]:
            detail = replace(detail, **{name: max(floors[name], getattr(detail, name) * 3 // 4) for name in above})
            yield detail


def _tokens(drafts: Sequence[Draft]) -> int:
    return sum(draft.tokens for draft in drafts) + MESSAGE_TOKENS


def drawn(draft: Draft) -> Message:
    parts = tuple(part if isinstance(part, str) else part.frame() for part in draft.parts if part)
    return Message(role=draft.role, parts=parts, functions=draft.functions, calls=draft.calls, call_id=draft.call_id)
