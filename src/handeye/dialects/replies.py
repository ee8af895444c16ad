"""The reply that most families share: thinking, an `Action:` line, then `<tool_call>` blocks."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

from handeye.core.actions import MAX_BATCH
from handeye.core.errors import MalformedReply
from handeye.core.wording import quoted
from handeye.dialects.values import read_json, storable

Call = tuple[str, dict[str, Any]]
ValueReader = Callable[[str, int], tuple[Any, int]]

CALL_SHAPE = '<tool_call>{"name": "...", "arguments": {...}}</tool_call>'
TOO_MANY = f"Too many calls: a reply may hold at most {MAX_BATCH} actions. Send the first ones now, the rest later."
# Drafts in the thinking count too. A failed decoding may read all of the text, so this keeps parsing linear.
MAX_DECODINGS = 10 * MAX_BATCH

_MARK = re.compile(
    r"(?P<think><think(?:ing)?>)|(?P<thought></think(?:ing)?>)"
    r"|(?:^|(?<=</think>))[ \t*]*+Action:\**(?P<conclusion>.*?)(?=</think(?:ing)?>|<tool_call>\s*+[{`<]|$)"
    r"|<conclusion>(?P<concluded>[^<]*+)"
    r"|(?P<tagged><tool_call>)\s*+(?:```\w*+\s*+)?(?=\{|<function=)"
    r'|(?P<fenced>```)(?:json)?\s*+(?=\{\s*+"name")'
    r"|(?P<stray><tool_call>)",
    re.MULTILINE,
)
_LEFTOVER = re.compile(r"\s*+[][{},]")
_STRUCTURE = re.compile(r"<(?=/?(?:think|thinking|tool_call|conclusion|answer)>)")
_THINKING_TAGS = re.compile(r"\A\s*+(?:<think(?:ing)?>)?(?:Thought:)?|</think(?:ing)?>\s*+\Z")
_SENTENCE_END = re.compile(r"(?<=[.!?])\s|(?<=[。！？\n])")


@dataclass(frozen=True)
class Said:
    """A reply taken apart. `text` is all that follows the thinking."""

    reasoning: str
    text: str
    conclusion: str
    calls: tuple[Call, ...]


@dataclass
class _Answer:
    """What has been found since the thinking last ended."""

    start: int = 0
    preamble_end: int | None = None
    still_thinking: bool = False
    stray_tag: bool = False
    conclusions: list[str] = field(default_factory=list)
    tagged: list[Call | ValueError] = field(default_factory=list)
    fenced: list[Call | ValueError] = field(default_factory=list)


def read_reply(text: str, read_value: ValueReader = read_json, shape: str = CALL_SHAPE) -> Said:
    """`shape` shows a model that went wrong what a call looks like."""
    answer = _scan(readable(text), read_value)
    calls = _calls(answer, shape)
    thinking = untagged(text[: answer.start])
    preamble = text[answer.start : answer.preamble_end].strip().removesuffix("```xml").removesuffix("```")
    conclusion = " ".join(" ".join(answer.conclusions).split())
    return Said(
        reasoning=f"{thinking}\n{untagged(preamble)}".strip(),
        text=text[answer.start :].strip(),
        conclusion=re.sub(r'^"([^"]*)"$', r"\1", conclusion),
        calls=calls,
    )


def write_reply(reasoning: str, conclusion: str, calls: Iterable[Call], padding: str = "") -> str:
    """The inverse of `read_reply`. `padding` goes on both sides of each call's JSON."""
    thinking = [f"<think>\n{prose(reasoning)}\n</think>"] if reasoning else []
    return "\n".join([*thinking, f"Action: {one_line(conclusion)}", *call_blocks(calls, padding)])


def call_blocks(calls: Iterable[Call], padding: str) -> list[str]:
    return [
        f"<tool_call>{padding}{quoted({'name': name, 'arguments': arguments})}{padding}</tool_call>"
        for name, arguments in calls
    ]


def readable(text: str) -> str:
    try:
        storable(text)
    except ValueError as error:
        raise MalformedReply(f"The reply cannot be read: {error}.") from None
    return text


def prose(text: str) -> str:
    """Text in which nothing passes for one of a reply's tags."""
    return _STRUCTURE.sub("‹", text)


def one_line(text: str) -> str:
    return prose(" ".join(text.split()))


def untagged(thinking: str) -> str:
    return _THINKING_TAGS.sub("", thinking).strip()


def last_sentence(thinking: str) -> str:
    """The conclusion, in a family whose thinking ends in one."""
    return _SENTENCE_END.split(thinking.strip().rstrip("。！？"))[-1].strip()


def _scan(text: str, read_value: ValueReader) -> _Answer:
    """One pass that steps over each call as a whole, so that a tag inside a string is only text."""
    answer, position, decodings = _Answer(), 0, 0
    while mark := _MARK.search(text, position):
        position = mark.end()
        if answer.preamble_end is None and mark.lastgroup != "stray":
            answer.preamble_end = mark.start()
        match mark.lastgroup:
            case "thought":
                answer = _Answer(start=position)
            case "think":
                answer.still_thinking = True
            case "stray":
                answer.stray_tag = True
            case "concluded":
                answer.conclusions = [mark["concluded"]]
            case "conclusion":
                answer.conclusions.append(mark["conclusion"])
                # Before the first `Action:` line and call, a bare tag was only being talked about.
                answer.stray_tag &= bool(answer.tagged) or len(answer.conclusions) > 1
            case kind:
                decodings += 1
                if decodings > MAX_DECODINGS:
                    raise MalformedReply(TOO_MANY)
                found = answer.tagged if kind == "tagged" else answer.fenced
                try:
                    value, position = read_value(text, position)
                    if _LEFTOVER.match(text, position):
                        raise ValueError("something follows its closing brace; a block holds exactly one object")
                    found.append(_call(value, read_value))
                except ValueError as error:
                    found.append(error)
    return answer


def _call(value: Any, read_value: ValueReader) -> Call:
    if not isinstance(value, dict) or not isinstance(value.get("name"), str):
        raise ValueError('it needs a "name" that is a string')
    if unknown := sorted(value.keys() - {"name", "arguments"}):
        raise ValueError(f'{quoted(unknown[0][:50])} must go inside "arguments"')
    arguments = value.get("arguments")
    if isinstance(arguments, str):
        source = arguments.strip() or "{}"
        arguments, end = read_value(source, 0)
        if end < len(source):
            raise ValueError('"arguments" must be one object')
    if not isinstance(arguments, dict | None):
        raise ValueError('"arguments" must be an object')
    return value["name"], arguments or {}


def _calls(answer: _Answer, shape: str) -> tuple[Call, ...]:
    """All of the calls or none: a batch with a hole in it is not what the model meant."""
    found = answer.tagged or answer.fenced
    if answer.still_thinking:
        raise MalformedReply("<think> was never closed. Think briefly, write </think>, then the action and its calls.")
    if answer.stray_tag:
        raise MalformedReply(f"<tool_call> must be followed by one call: {shape}")
    if not found:
        raise MalformedReply(f"The reply holds no call. It needs at least one {shape}")
    if len(found) > MAX_BATCH:
        raise MalformedReply(TOO_MANY)
    calls = []
    for number, call in enumerate(found, 1):
        if isinstance(call, ValueError):
            raise MalformedReply(f"Call {number} cannot be read: {call}. Write each call as {shape}")
        calls.append(call)
    return tuple(calls)
