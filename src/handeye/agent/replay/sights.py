"""Whether a replay has been shown just what the run was. Then what the run worked out from that still holds."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterator
from typing import Self

from handeye.core.base import Frozen
from handeye.core.observation import Element, Observation
from handeye.core.trajectory import ActionResult

MAX_ICON_SIDE = 64  # pixels
_PICTURES = ("image", "canvas")
_DATE = re.compile(r"\d+[-/.]\d+[-/.]\d+|\b\d\d?/\d\d?\b|\b(19|20)\d\d\b|\d ?[月日]")
_FROM_NOW = re.compile(
    r"\b(today|tonight|tomorrow|yesterday|ago|from now|current|how old|in \w+ (minute|hour|day|week|month|year)s?"
    r"|(this|next|last|coming) (week|month|year|\w+day))\b"
    r"|[今明昨前后][天晚早年]|[本这上下]个?[周月]|[钟时天周][前后]|现在",
    re.IGNORECASE,
)


class Sight(Frozen):
    """A screen before a move, or with `is_result` what that move gave."""

    move: int
    is_result: bool
    digest: str

    @classmethod
    def of(cls, move: int, shown: Observation | ActionResult) -> Self:
        return cls(move=move, is_result=isinstance(shown, ActionResult), digest=digest_of(shown))


class Sights:
    """All that a run has been shown. It is digested only if a move needs that, and few do."""

    def __init__(self) -> None:
        self._new: list[tuple[int, Observation | ActionResult]] = []
        self._known: dict[Sight, None] = {}

    def add(self, move: int, shown: Observation | ActionResult) -> None:
        self._new.append((move, shown))

    def so_far(self) -> tuple[Sight, ...]:
        self._known |= dict.fromkeys(Sight.of(*each) for each in self._new)
        self._new.clear()
        return tuple(self._known)


def digest_of(shown: Observation | ActionResult) -> str:
    if isinstance(shown, ActionResult):
        return _digest([shown.status, shown.output, [image.hash for image in shown.images]])
    # The order of the rest is data: two prices may have changed places.
    labels = Counter(each.label for each in shown.elements)
    beside = (each.box for each in shown.elements if each.role not in ("button", "heading", "scrollable"))
    rows = {(box.top, box.bottom) for box in beside}
    floating: list[Element] = []
    rest: list[Element] = []
    for each in (each for each in shown.elements if each.role != "scrollable"):
        is_alone, middle = each.role == "button" and labels[each.label] == 1, each.box.centre[1]
        (floating if is_alone and not any(top <= middle < bottom for top, bottom in rows) else rest).append(each)
    around = [shown.location, shown.title, shown.dialog, shown.notices]
    return _digest([*around, sorted(map(_said, floating)), list(map(_said, rest)), list(_pictures(shown))])


def may_age(text: str, instruction: str) -> bool:
    """Whether it may follow from the day or the hour, which a model can know though no element says it."""
    return bool(_DATE.search(text) or _FROM_NOW.search(instruction))


def _said(element: Element) -> str:
    states = sorted(each for each in element.states if each != "focused" and not each.startswith("more "))
    return repr((element.role, element.label, element.value, states, element.options))


def _pictures(seen: Observation) -> Iterator[str]:
    """What no label tells."""
    if seen.frame and not seen.elements:
        yield seen.frame.hash
    boxes = [each.box for each in seen.elements if each.role in _PICTURES]
    if seen.frame and (
        large := [box for box in boxes if max(box.right - box.left, box.bottom - box.top) > MAX_ICON_SIDE]
    ):
        image = seen.frame.image()
        yield from (hashlib.sha256(image.crop(box).tobytes()).hexdigest() for box in large)


def _digest(parts: list[object]) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:32]
