"""Lines about a run's steps. Each is written and counted once, however many requests show it."""

from bisect import bisect_left
from collections.abc import Callable, Hashable, Iterable
from itertools import accumulate
from typing import NamedTuple

from handeye.core.situation import Situation
from handeye.dialects.budget import line_tokens


class Log(NamedTuple):
    lines: tuple[str, ...] = ()
    steps: tuple[int, ...] = ()  # that each line is about
    totals: tuple[int, ...] = (0,)  # the tokens before each line, and of all

    @staticmethod
    def of(situation: Situation, name: Hashable, about: Callable[[int], Iterable[str]]) -> "Log":
        def advance(log: Log, indices: range) -> Log:
            new = [(line, index) for index in indices for line in about(index)]
            lines, steps = tuple(line for line, _ in new), tuple(index for _, index in new)
            totals = tuple(accumulate(map(line_tokens, lines), initial=log.totals[-1]))
            return Log(log.lines + lines, log.steps + steps, log.totals + totals[1:])

        return situation.fold(name, Log(), advance)

    def last(self, before: int, tokens: int) -> tuple[int, tuple[str, ...]]:
        """Of the lines before that step: how many of the first do not fit, and the others."""
        stop = bisect_left(self.steps, before)
        start = bisect_left(self.totals, self.totals[stop] - tokens, hi=stop)
        return start, self.lines[start:stop]
