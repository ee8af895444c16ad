"""Replies whose calls look like Python: `name(key='value')`. They are read as data, and never evaluated."""

import re
from dataclasses import dataclass
from typing import Any

from handeye.core.errors import MalformedReply
from handeye.core.situation import ToolSpec
from handeye.core.wording import quoted
from handeye.dialects.replies import MAX_DECODINGS, TOO_MANY, Call, Said, last_sentence, readable, untagged
from handeye.dialects.values import read_json_or_literal

_NAME = re.compile(r"[\s`]*+([\w.-]{1,200}+)\(")
_KEY = re.compile(r"[\s,]*+(?:\)|([\w.-]{1,200}+)\s*+=\s*+)")
# Models leave quotes unescaped, so one ends a string only if the next argument or the end of the call follows it.
_STRING_END = r"{0}(?=\s*+,\s*+[\w.-]++\s*+=|\s*+,?\s*+\)(?![^{0}\n<(]*+{0}))"
_RESTART = re.compile(r"</think>\s*+(?:<answer>|Thought:|Action:|do\(|finish\()")
_TAIL = re.compile(r"[\s`]*+(?:</answer>[\s`]*+)?")
_ESCAPES = {"n": "\n", "t": "\t", "\\": "\\", "'": "'", '"': '"'}


@dataclass(frozen=True)
class PythonCalls:
    opening: str  # a pattern that ends where the calls begin
    shape: str  # what a reply looks like, for a model that went wrong
    quote: str
    escapes: bool  # whether a backslash is more than itself

    def read(self, text: str) -> Said:
        """The last calls after the thinking. Each is stepped over whole, so a tag inside a string is only text."""
        marks = re.compile(f"(?P<think><think>)|(?P<thought></think>)|{self.opening}", re.MULTILINE)
        readable(text)
        found: list[Call] | str = "it holds no call"
        thinking, answered, position, start, decodings = False, False, 0, 0, 0
        while mark := marks.search(text, position):
            position = mark.end()
            if mark.lastgroup:
                thinking, answered, found = mark.lastgroup == "think", False, "no call follows the thinking"
                continue
            if answered:  # what comes next is about a screen that the model has only imagined
                found, position = "it holds more than one answer", position + 1
                continue
            decodings += 1
            if decodings > MAX_DECODINGS:
                raise MalformedReply(TOO_MANY)
            try:
                found, end = self._calls(text, position)
            except ValueError as error:
                found, position = str(error), position + 1
                continue
            reasoning, start, position, answered = text[: mark.start()], position, end, bool(mark[0])
        if thinking:
            found = "<think> was never closed"
        elif isinstance(found, list) and not _TAIL.fullmatch(text, position):
            found = "something follows the call"
        if isinstance(found, str):
            raise MalformedReply(f"The reply cannot be read: {found}. Write it as: {self.shape}")
        reasoning = untagged(re.sub(r"</think>\s*+Thought:", "\n", reasoning))
        return Said(reasoning, text[start:position].strip(), last_sentence(reasoning), tuple(found))

    def write(self, call: Call) -> str:
        name, arguments = call
        return f"{name}({', '.join(f'{key}={self._literal(value)}' for key, value in arguments.items())})"

    def _literal(self, value: Any) -> str:
        if not isinstance(value, str):
            return quoted(value)
        if self.escapes:
            value = value.replace("\\", "\\\\").replace(self.quote, f"\\{self.quote}").replace("\n", "\\n")
        return f"{self.quote}{value}{self.quote}"

    def _calls(self, text: str, position: int) -> tuple[list[Call], int]:
        calls: list[Call] = []
        while len(calls) <= MAX_DECODINGS and (name := _NAME.match(text, position)):
            arguments: dict[str, Any] = {}
            position = name.end()
            while (key := _KEY.match(text, position)) and key[1]:
                arguments[key[1]], position = self._value(text, key.end())
            if key is None:
                raise ValueError("each argument must be key=value, and the call must be closed")
            calls.append((name[1], arguments))
            position = key.end()
        if not calls:
            raise ValueError("it holds no call")
        return calls, position

    def _value(self, text: str, start: int) -> tuple[Any, int]:
        quote = text[start : start + 1]
        if quote not in ("'", '"'):
            return read_json_or_literal(text, start)
        ends = re.compile((r"\\.|" if self.escapes else "") + _STRING_END.format(quote), re.DOTALL)
        end = next((end for end in ends.finditer(text, start + 1) if end[0] == quote), None)
        if end is None or _RESTART.search(text, start, end.start()):
            raise ValueError("a string is not closed")
        value = text[start + 1 : end.start()]
        if self.escapes:
            value = re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[0]), value)
        return value, end.end()


def signature_line(function: ToolSpec) -> str:
    """A function as one line of an action space."""
    properties = function.parameters.get("properties")
    arguments = ", ".join(f"{name}=..." for name in properties) if isinstance(properties, dict) else ""
    return f"{function.name}({arguments}) # {' '.join(function.description.split())} {quoted(function.parameters)}"
