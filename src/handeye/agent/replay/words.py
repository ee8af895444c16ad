"""Comparing the words of two screens, when the values that were typed may differ."""

import re
from collections.abc import Mapping

from handeye.core.wording import quoted

MIN_SWAP = 3  # characters; a shorter value turns up in labels by chance
_AGE = re.compile(r"\d+ ?[a-z]+ ago|just now|\d+ ?(秒|分钟|小时|天)前", re.IGNORECASE)
_EDGE = "0-9A-Za-zÀ-ԯ"  # of scripts that set their words apart


class Difference(Exception):
    """Things are not as they were in the run, so the replay must not go on by itself."""


class NotInView(Difference):
    """What is looked for may yet be scrolled to."""


def whole(value: str) -> str:
    """A pattern for the value where it is not part of a longer word or number."""
    before = rf"(?<![{_EDGE}])(?<!\d[.,])" if re.match(f"[{_EDGE}]", value) else ""
    after = rf"(?![{_EDGE}]|[.,]\d)" if re.search(f"[{_EDGE}]$", value) else ""
    return before + re.escape(value) + after


def occurs(value: str, text: str) -> bool:
    return bool(value and re.search(whole(value), text, re.IGNORECASE))


def name_key(name: str) -> str:
    return re.sub(r"[\W_]", "", name).casefold() or name


def without_numbers(text: str) -> str:
    return re.sub(r"\d+([.,]\d+)*", "0", text)


class Swaps:
    """Values of the run, each with those that stand in its place now."""

    def __init__(self, values: Mapping[str, set[str]]) -> None:
        self._values = {old: new for old, new in values.items() if old.strip() and new != {old}}

    def __bool__(self) -> bool:
        return bool(self._values)

    def __call__(self, text: str) -> str:
        """Raises `Difference` if it cannot be told what the text would say now."""
        return self._swapped(text, [old for old in self._values if old in text])

    def loosely(self, text: str) -> str:
        """With only the swaps that are beyond doubt."""
        return self._swapped(text, [old for old in self._values if old in text and self._is_sure(old)])

    def same(self, then: str, now: str, *, is_row: bool = False) -> bool:
        """A row that is known by a swapped value is another record, whose other cells say other things."""
        swapped = self(then)
        expected, found = (_AGE.sub("", text).split() for text in (swapped, now))
        if expected == found or not (is_row and swapped != then and len(expected) == len(found)):
            return expected == found
        new = {word for old in self._values if occurs(old, then) for word in self(old).split()}
        known = [(one, other) for one, other in zip(expected, found, strict=True) if any(w in one for w in new)]
        return bool(known) and all(one == other for one, other in known)

    def _swapped(self, text: str, olds: list[str]) -> str:
        return re.sub("|".join(map(whole, sorted(olds, key=len, reverse=True))), self._new, text) if olds else text

    def _is_sure(self, old: str) -> bool:
        return len(old) >= MIN_SWAP and len(self._values[old]) == 1

    def _new(self, match: re.Match[str]) -> str:
        if not self._is_sure(match[0]):
            raise Difference(f"it is unclear whether {quoted(match[0])} in {quoted(match.string)} is a changed value")
        return next(iter(self._values[match[0]]))
