"""A document as a model reads it: a long text with pictures at places in it, shown one part at a time."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from handeye.core.errors import ActionFailed
from handeye.core.frames import Frame
from handeye.core.protocols import Effect
from handeye.core.wording import quoted

PART = 7000  # characters; with its heading, less than a result may hold
PICTURES_IN_A_PART = 2
LEAD_IN = 200  # characters that are shown before what was looked for


@dataclass(frozen=True)
class Document:
    text: str
    title: str = ""
    remark: str = ""  # what the reader should know about how it was read
    pictures: Mapping[int, Callable[[], Frame]] = field(default_factory=dict)  # by their place in the text

    def part(self, start: int = 0, find: str = "", length: int = PART, pictures: int = PICTURES_IN_A_PART) -> Effect:
        """The part that begins at `start`, or at the next place from there that holds `find`."""
        total = len(self.text)
        if start and start >= total:
            raise ActionFailed(f"It has only {total} characters, so nothing starts at {start}.")
        if find.strip():
            start = self._place_of(find, start)
        places = [place for place in self.pictures if start <= place < start + length]
        end = places[pictures] if len(places) > pictures else self._end(start, length)
        more = f"For the next part, use start={end}." if end < total else "This is the end."
        where = f"[Characters {start} to {end} of {total}. {more}]" if start or end < total else ""
        # The ellipses also let a secret that a cut has split be recognised.
        body = ("…" if start else "") + self.text[start:end] + ("…" if end < total else "")
        return Effect(
            "\n".join(filter(None, [self.remark, body or "(It is empty.)", where])),
            images=tuple(self.pictures[place]() for place in places if place < end),
        )

    def _place_of(self, words: str, start: int) -> int:
        pattern = re.compile(r"\s+".join(map(re.escape, words.split())), re.IGNORECASE)
        if not (found := pattern.search(self.text, start)):
            scans = " Scanned pages cannot be searched." if self.pictures else ""
            raise ActionFailed(f"{quoted(words)} is not in its text{' from there on' if start else ''}.{scans}")
        lead = max(start, found.start() - LEAD_IN)
        return lead if lead == start else self.text.find("\n", lead, found.start()) + 1 or lead

    def _end(self, start: int, length: int) -> int:
        """After a line or a word, if one ends in the second half."""
        if (end := start + length) >= len(self.text):
            return len(self.text)
        breaks = (self.text.rfind(gap, start + length // 2, end) + 1 for gap in "\n ")
        return next(filter(None, breaks), end)
