"""Where each text of a run came from: the task, or a place on a screen or in a result that can be read again."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from handeye.agent.replay.words import NotInView, Swaps, occurs, whole
from handeye.core.base import Frozen
from handeye.core.observation import Observation
from handeye.core.wording import quoted

MAX_WORDS = 200  # of a text that is traced piece by piece
MAX_PIECE = 12  # words
SHORT = 4  # characters; a shorter value is on many screens by chance
_WORD = re.compile(r"\{\{\w+\}\}|\w+(?:[.,:/@'+-]\w+)*")
_NUMBER = re.compile(r"-?\d(?:[\d.,]*\d)?")
_GLUE = frozenset("a an and are at for in is it its of on the to was".split())  # noqa: SIM905


@dataclass(frozen=True)
class Page:
    """What was on the screen before a move, or with `is_result` what that move gave."""

    move: int
    is_result: bool
    lines: Sequence[str]


def lines_of(seen: Observation) -> list[str]:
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


class Reading(Frozen):
    value: str  # what was read in the run
    move: int
    is_result: bool
    captions: tuple[Caption, ...]

    @classmethod
    def trace(cls, value: str, pages: Sequence[Page], instruction: str) -> Self | None:
        """The latest page that showed the value under a caption of its own."""
        pattern = re.compile(whole(value))
        for page in reversed(pages):
            captions = []
            for above, line in zip(["", *page.lines], page.lines, strict=False):
                if value not in line or not (match := pattern.search(line)):
                    continue
                before, after = line[: match.start()], line[match.end() :]
                caption = Caption(above=above) if line == value else Caption(before=before, after=after)
                words = re.findall(r"[^\W\d_]{2,}", above if line == value else f"{before} {after}")
                if len(value) < SHORT:
                    words = [word for word in words if word.lower() not in _GLUE and occurs(word, instruction)]
                is_telling = words or (page.is_result and list(page.lines) == [value])
                if is_telling and caption.values(page.lines, Swaps({})) == [value]:
                    captions.append(caption)
            if captions:
                return cls(value=value, move=page.move, is_result=page.is_result, captions=tuple(captions))
        return None

    def read(self, pages: Sequence[Page], swaps: Swaps) -> str:
        """All its captions must give one value, of the same kind as before."""
        for page in reversed(pages):
            if (page.move, page.is_result) == (self.move, self.is_result):
                found = [caption.values(page.lines, swaps) for caption in self.captions]
                if len(found[0]) == 1 and all(each == found[0] for each in found) and self._is_like(found[0][0]):
                    return found[0][0]
        first = self.captions[0]
        place = quoted(swaps.loosely(f"{first.above or first.before}…{first.after}"))
        raise NotInView(f"no single value can be read at {place}")

    def _is_like(self, value: str) -> bool:
        if _NUMBER.fullmatch(self.value):
            return bool(_NUMBER.fullmatch(value))
        return ("@" in value or "@" not in self.value) and (
            " " in self.value or " " not in value or self.value.isalpha()
        )


Piece = str | Reading


def trace(text: str, pages: Sequence[Page], instruction: str, *, is_code: bool = False) -> tuple[Piece, ...] | None:
    """The text as words of the task and readings; None if some of it is neither.

    In code, such as a command or an address, only words with numbers in them are taken for data.
    """
    if not text.strip() or occurs(text.strip(), instruction):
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
