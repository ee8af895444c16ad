"""What stands in place of a script's values in this replay: what was given, and what has been read afresh."""

import contextlib
import itertools
from collections import defaultdict, deque
from collections.abc import Iterable, Mapping, Sequence

from handeye.agent.replay.readings import Page, Reading, Source
from handeye.agent.replay.words import Difference, Swaps


class FreshValues:
    """Is asked about the moves in order. A reading is not done again once the replay has left its sources behind."""

    def __init__(self, given: Mapping[str, set[str]], readings: Iterable[Reading]) -> None:
        self._given = Swaps(given)
        self._settled = dict(given)
        ends = ((max(source.move for source in reading.sources), reading) for reading in readings)
        self._open = deque(sorted(ends, key=lambda each: each[0]))  # each with the move of its last source
        self._on_screen: dict[int, list[Source]] = defaultdict(list)
        sources = dict.fromkeys(source for _, reading in self._open for source in reading.sources)
        for source in (source for source in sources if not source.is_result):
            self._on_screen[source.move].append(source)

    def sources_at(self, move: int) -> list[Source]:
        return self._on_screen.get(move, [])

    def swaps(self, move: int, pages: Sequence[Page]) -> Swaps:
        while self._open and self._open[0][0] < move:
            self._read(self._open.popleft()[1], pages, self._settled)
        values = dict(self._settled)
        for _, reading in itertools.takewhile(lambda each: each[0] == move, self._open):
            self._read(reading, pages, values)
        return Swaps(values)

    def _read(self, reading: Reading, pages: Sequence[Page], values: dict[str, set[str]]) -> None:
        with contextlib.suppress(Difference):
            values[reading.value] = values.get(reading.value, set()) | {reading.read(pages, self._given)}
