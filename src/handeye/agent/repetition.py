"""Notices when the same actions keep leading to the same screens."""

import re
from asyncio import sleep
from collections import deque
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import cached_property, reduce
from math import isclose
from time import monotonic

from PIL import ImageChops

from handeye.core.actions import Wait, aims
from handeye.core.geometry import Point, to_pixel
from handeye.core.observation import Element, Observation
from handeye.core.trajectory import Step
from handeye.core.wording import clocks_in, without_clocks

MAX_CYCLE = 5
WARN_AT = 3  # times round a cycle
STOP_AT = 5
_CELL = 16  # pixels
_NOISE = 12  # grey levels, in a cell
_INK = 64  # grey levels, in a pixel
_RESTLESS_CELLS = 12  # a clock, a caret or a spinner changes no more cells than this
_BESIDE = 150  # pixels
_CARET = 4  # pixels wide
_IN_SECONDS = re.compile(r":\d\d[:.]|(?<![\d.])\d+ ?[s秒]")  # 09:41 may be hours and minutes, and 0.5 s a setting
_CLOCK_SLACK = 1.5  # seconds
_MAX_TIMERS = 2
_TICK = 1.2  # seconds, within which a timer moves


@dataclass(frozen=True)
class _Move:
    step: Step
    seen: Observation
    seen_at: float

    @cached_property
    def text(self) -> int:
        """A hash of all that the screen and the results said. Few moves need it: most differ in their actions."""
        step, seen = self.step, self.seen
        elements = [(each.role, without_clocks(each.label), each.value, each.states) for each in seen.elements]
        places = [each.box[:2] for each in seen.elements if each.is_interactive]
        said = [(result.status, result.output, [image.hash for image in result.images]) for result in step.results]
        return hash(repr((seen.location, seen.dialog, elements, places, said)))

    @cached_property
    def times(self) -> list[str]:
        return _times_on(self.seen)

    @property
    def blind_points(self) -> list[Point]:
        """Where it acted, if no element tells what is there."""
        on_canvas = any(result.target and result.target.role == "canvas" for result in self.step.results)
        points = [aim.point for action in self.step.decision.actions for aim in aims(action) if aim.point]
        return points if on_canvas or not self.seen.elements else []


class Repetition:
    def __init__(self, look_again: Callable[[], Awaitable[Observation]]) -> None:
        self._look_again = look_again
        self._ticking: dict[int, set[int]] = {}  # by a screen's text: which of its times move by themselves
        self._moves: deque[_Move] = deque(maxlen=2 * MAX_CYCLE)
        self._streaks = dict.fromkeys(range(1, MAX_CYCLE + 1), 0)  # by cycle length: steps that repeated an earlier one

    async def rounds(self, step: Step, seen: Observation) -> int:
        """Take in a step and the screen that it led to. Returns how often in a row its cycle has been gone round."""
        if step.decision.by_person:
            self._moves.clear()  # a person is not stuck, and gives the model a new start
            return 0
        if all(isinstance(action, Wait) for action in step.decision.actions):
            return 0  # waiting for a long job is no loop; the step limit bounds it
        move = _Move(step, seen, monotonic())
        for length in self._streaks:
            earlier = list(self._moves)[-length::-length]
            repeats = bool(earlier) and _alike(move, earlier[0]) and not await self._sets_a_time(move, *earlier[:2])
            self._streaks[length] = self._streaks[length] + 1 if repeats else 0
        self._moves.append(move)
        return max(streak // length + 1 for length, streak in self._streaks.items())

    async def _sets_a_time(self, *moves: _Move) -> bool:
        """A time that is another at every round is a clock only if it follows real time."""
        passed = moves[0].seen_at - moves[-1].seen_at
        for place, readings in enumerate(zip(*(move.times for move in moves), strict=False)):
            if len(set(readings)) == 3:
                newest, middle, oldest = map(_in_seconds, readings)
                if ":" not in readings[0] and not isclose(newest - middle, middle - oldest):
                    continue  # how long something took, such as a search
                keeps_pace = abs(abs(newest - oldest) - passed) < _CLOCK_SLACK
                if not (keeps_pace and (_IN_SECONDS.search(readings[0]) or await self._ticks(moves[0], place))):
                    return True
        return False

    async def _ticks(self, move: _Move, place: int) -> bool:
        """Steady steps move a picker just as a timer moves. Only the timer goes on while nothing is done."""
        if move.text not in self._ticking:
            await sleep(_TICK)
            pairs = zip(move.times, _times_on(await self._look_again()), strict=False)
            self._ticking[move.text] = {at for at, (before, after) in enumerate(pairs) if before != after}
        return place in self._ticking[move.text]


def _times_on(seen: Observation) -> list[str]:
    return [time for each in seen.elements for time in clocks_in(each.label)]


def _in_seconds(time: str) -> float:
    return reduce(lambda total, part: 60 * total + float(part), re.findall(r"[\d.]+", time), 0.0)


def _timers(one: Observation, other: Observation) -> list[Element]:
    """On two screens with the same text. Many times that change are a list that moves."""
    changed = [(new, old) for new, old in zip(one.elements, other.elements, strict=True) if new.label != old.label]
    few = changed if len(changed) <= _MAX_TIMERS else []
    return [each for pair in few for each in pair if ":" in each.label and not without_clocks(each.label).strip()]


def _alike(one: _Move, other: _Move) -> bool:
    if one.step.decision.actions != other.step.decision.actions or one.text != other.text:
        return False
    new, old = one.seen.frame, other.seen.frame
    if new == old or not (new and old):
        return new == old
    if new.size != old.size:
        return False
    difference = ImageChops.difference(new.image(), old.image()).convert("L")
    for timer in _timers(one.seen, other.seen):  # however large it is drawn
        difference.paste(0, timer.box)
    # Where there are only pixels, a small change beside the pointer is a number being set.
    for x, y in (to_pixel(point, new.size) for point in one.blind_points):
        around = difference.crop((x - _BESIDE, y - _BESIDE, x + _BESIDE, y + _BESIDE))
        if (changed := around.point(lambda level: level > _INK).getbbox()) and changed[2] - changed[0] > _CARET:
            return False
    return sum(difference.reduce(_CELL).histogram()[_NOISE:]) <= _RESTLESS_CELLS
