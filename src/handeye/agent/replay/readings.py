"""Where each text of a run came from: the task, or a place on a screen or in a result that can be read again."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from typing import Self

from handeye.agent.replay.words import Difference, NotInView, Swaps, occurs, whole
from handeye.core.base import Frozen
from handeye.core.observation import Observation
from handeye.core.trajectory import ActionResult
from handeye.core.wording import quoted

MAX_WORDS = 200  # of a text that is traced piece by piece
MAX_PIECE = 12  # words
SHORT = 4  # characters; a shorter value is on many screens by chance
_WORD = re.compile(r"\{\{\w+\}\}|\w+(?:[.,:/@'+-]\w+)*")
_NAME = re.compile(r"[^\W\d_]{2,}")
_NUMBER = re.compile(r"-?\d(?:[\d.,]*\d)?")
_GLUE = frozenset("a an and are at for in is it its of on the to was".split())  # noqa: SIM905


@dataclass(frozen=True)
class Page:
    """What was on the screen before a move, or with `is_result` what that move gave."""

    move: int
    is_result: bool
    lines: Sequence[str]

    @classmethod
    def of(cls, move: int, shown: Observation | ActionResult) -> Self:
        lines = _lines(shown) if isinstance(shown, Observation) else shown.output.strip().splitlines()
        return cls(move, isinstance(shown, ActionResult), lines)

    @cached_property
    def text(self) -> str:
        return "\n".join(self.lines)


def _lines(seen: Observation) -> list[str]:
    shown = (f"{each.label}: {each.value}" if each.value else each.label for each in seen.elements)
    return [*filter(None, shown), *seen.notices, *([seen.dialog.text] if seen.dialog else [])]


class Caption(Frozen):
    """What stands around a value in its line; or, if it fills the line, the line above."""

    before: str = ""
    after: str = ""
    above: str | None = None

    def values(self, lines: Sequence[str], swaps: Swaps) -> list[str]:
        if self.above is not None:
            return [line for above, line in zip(["", *lines], lines, strict=False) if above == swaps(self.above)]
        after = _NUMBER.pattern.join(map(re.escape, _NUMBER.split(swaps(self.after))))
        pattern = re.compile(f"{re.escape(swaps(self.before))}(.+){after}", re.DOTALL)
        return [match[1] for match in map(pattern.fullmatch, lines) if match]


class Source(Frozen):
    move: int
    is_result: bool
    caption: Caption

    @property
    def weight(self) -> tuple[bool, bool]:
        """A result was asked for, and a caption in front names the value; the rest may show it by chance."""
        return self.is_result, bool(_NAME.search(self.caption.before))

    def read(self, pages: Sequence[Page], swaps: Swaps) -> str:
        first, end = (bisect_left(pages, move, key=lambda page: page.move) for move in (self.move, self.move + 1))
        for page in reversed(pages[first:end]):
            if page.is_result == self.is_result and len(found := self.caption.values(page.lines, swaps)) == 1:
                return found[0]
        place = quoted(swaps.loosely(f"{self.caption.above or self.caption.before}…{self.caption.after}"))
        raise NotInView(f"no single value can be read at {place}")


class Reading(Frozen):
    value: str  # as the run used it
    sources: tuple[Source, ...]
    is_grouped: bool = False  # it was shown as 1,234 and used as 1234

    @classmethod
    def trace(cls, value: str, pages: Sequence[Page], instruction: str) -> Self | None:
        """The places that showed the value under a caption of their own."""
        for shown in _spellings(value):
            sources = [
                Source(move=page.move, is_result=page.is_result, caption=caption)
                for page in pages
                if shown in page.text
                for caption in _captions(shown, page, instruction)
            ]
            if sources:
                best = max(source.weight for source in sources)
                kept = tuple(dict.fromkeys(source for source in sources if source.weight == best))
                return cls(value=value, sources=kept, is_grouped="," in shown and "," not in value)
        return None

    def read(self, pages: Sequence[Page], swaps: Swaps) -> str:
        """It is not known which source the run relied on, so all must agree, on a value of the same kind as before."""
        value, *others = dict.fromkeys(source.read(pages, swaps) for source in self.sources)
        if others:
            raise Difference(f"what was {quoted(self.value)} now reads both {quoted(value)} and {quoted(others[0])}")
        if self.is_grouped and re.fullmatch(r"-?\d{1,3}(,\d{3})+(\.\d+)?", value):
            value = value.replace(",", "")
        if value in _spellings(self.value):
            return self.value
        if not self._is_like(value):
            raise Difference(f"what was {quoted(self.value)} now reads {quoted(value)}, which is of another kind")
        return value

    def _is_like(self, value: str) -> bool:
        if _NUMBER.fullmatch(self.value):
            return bool(_NUMBER.fullmatch(value))
        may_have_spaces = " " in self.value or self.value.isalpha()
        return ("@" in value or "@" not in self.value) and (may_have_spaces or " " not in value)


def _spellings(value: str) -> list[str]:
    """A model writes 1234.5 for the 1,234.50 that it saw."""
    if not re.fullmatch(r"-?(0|[1-9]\d{0,14})(\.\d\d?)?", value):
        return [value]
    number = Decimal(value)
    return list(dict.fromkeys([value, f"{number:.2f}", f"{number:,}", f"{number:,.2f}"]))


def _captions(value: str, page: Page, instruction: str) -> Iterator[Caption]:
    for above, line in zip(["", *page.lines], page.lines, strict=False):
        if value not in line or not (match := re.search(whole(value), line)):
            continue
        before, after = line[: match.start()], line[match.end() :]
        caption = Caption(above=above) if line == value else Caption(before=before, after=after)
        words = _NAME.findall(above if line == value else f"{before} {after}")
        if len(value) < SHORT:
            words = [word for word in words if word.lower() not in _GLUE and occurs(word, instruction)]
        is_telling = words or (page.is_result and list(page.lines) == [value])
        if is_telling and caption.values(page.lines, Swaps({})) == [value]:
            yield caption


Piece = str | Reading


def trace(text: str, pages: Sequence[Page], instruction: str, *, is_code: bool = False) -> tuple[Piece, ...] | None:
    """The text as words of the task and readings; None if some of it is neither.

    In code, such as a command or an address, only words with numbers in them are taken for data.
    """
    if not text.strip() or any(occurs(each, instruction) for each in _spellings(text.strip())):
        return (text,)
    if not (is_code and text.replace(" ", "").isalpha()) and (reading := Reading.trace(text, pages, instruction)):
        return (reading,)
    words = list((re.compile(r"\w+(?:[.@-]\w+)*") if is_code else _WORD).finditer(text))
    if len(words) > MAX_WORDS:
        return None
    pieces: list[Piece] = []
    index = done = 0
    while index < len(words):
        word, start = words[index][0], words[index].start()
        is_own = word.startswith("{{") or occurs(word, instruction) or (word.lower() in _GLUE and len(words) > 1)
        index += 1
        if is_own or (is_code and not re.search(r"\d\d|@", word)):
            continue
        for last in reversed(range(index - 1, min(index - 1 + (1 if is_code else MAX_PIECE), len(words)))):
            if reading := Reading.trace(text[start : words[last].end()], pages, instruction):
                pieces += [text[done:start], reading]
                index, done = last + 1, words[last].end()
                break
        else:
            return None
    return (*pieces, text[done:])
