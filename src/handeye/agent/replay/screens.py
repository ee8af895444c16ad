"""Whether a screen is the one on which a step was taken. Its data and its looks may differ."""

import re
from collections.abc import Iterable
from typing import Self

from handeye.agent.replay.words import MIN_SWAP, Difference, NotInView, Swaps, occurs, without_numbers
from handeye.core.actions import Scroll
from handeye.core.base import Frozen
from handeye.core.geometry import to_point
from handeye.core.observation import Dialog, Element, Observation
from handeye.core.wording import quoted

_BY_SIDE = {"below": "down", "above": "up"}
_MARGIN = 4  # pixels; the middle of an area may hold one that scrolls by itself


class Screen(Frozen):
    location: str
    dialog: Dialog | None = None
    headings: tuple[str, ...] = ()
    subjects: tuple[str, ...] = ()  # what was typed earlier and is shown here, such as a name over its details
    signs: tuple[str, ...] = ()  # of success: what the last move brought up. One of them must come up again

    @classmethod
    def of(cls, seen: Observation, typed: Iterable[str]) -> Self:
        shown = set() if can_scroll(seen) else {each.label for each in seen.elements if not each.is_interactive}
        subjects = tuple(text for text in typed if len(text) >= MIN_SWAP and text in shown)
        return cls(location=seen.location, dialog=seen.dialog, headings=_headings(seen), subjects=subjects)

    def check(self, seen: Observation, swaps: Swaps) -> None:
        if not self._is_at(seen, swaps):
            raise Difference(f"the screen is {quoted(seen.location)}, not {quoted(self.location)}")
        if seen.dialog and not (self.dialog and swaps.same(self.dialog.text, seen.dialog.text)):
            raise Difference(f"a dialog says {quoted(seen.dialog.text)}")
        if self.dialog and not seen.dialog:
            raise Difference(f"the dialog {quoted(self.dialog.text)} did not come up")
        expected, found = {without_numbers(swaps.loosely(each)) for each in self.headings}, _headings(seen)
        if expected and found and expected.isdisjoint(map(without_numbers, found)):
            raise NotInView(f"the screen is headed {quoted(found[0])}, not {quoted(self.headings[0])}")
        for subject in map(swaps, self.subjects):
            if not any(occurs(subject, each.label) for each in seen.elements):
                raise NotInView(f"the screen does not show {quoted(subject)}")
        signs = {without_numbers(swaps.loosely(sign)) for sign in self.signs}
        if signs and signs.isdisjoint(without_numbers(each.label) for each in seen.elements):
            raise NotInView(f"nothing came up that did in the run, such as {quoted(self.signs[0])}")

    def after(self, before: Observation, seen: Observation) -> Self:
        """As the last screen of a run: an app that turns an entry down often stays on the same page."""
        old = {without_numbers(each.label) for each in before.elements}
        signs = tuple(each.label for each in seen.elements if each.label and without_numbers(each.label) not in old)
        return self.model_copy(update={"signs": signs})

    def _is_at(self, seen: Observation, swaps: Swaps) -> bool:
        return _place(seen.location) in (_place(self.location), _place(swaps.loosely(self.location)))


def can_scroll(seen: Observation) -> bool:
    return any(scroll_towards(seen, side) for side in _BY_SIDE)


def scroll_towards(seen: Observation, side: str) -> Scroll | None:
    """Reveals more of the largest area that goes on `above` or `below`."""
    areas = [each for each in seen.elements if f"more {side}" in each.states and each.role != "spinbutton"]
    if side in seen.more:
        return Scroll.model_validate({"direction": _BY_SIDE[side]})
    if not (areas and seen.frame):
        return None
    box = max(areas, key=area_of).box
    point = to_point((box.left + _MARGIN, box.centre[1]), seen.frame.size)
    return Scroll.model_validate({"direction": _BY_SIDE[side], "point": point})


def area_of(element: Element) -> int:
    return (element.box.right - element.box.left) * (element.box.bottom - element.box.top)


def _headings(seen: Observation) -> tuple[str, ...]:
    return tuple(each.label for each in seen.elements if each.role == "heading")


def _place(location: str) -> str:
    """The site and page, or the app, without the query and the numbers of records."""
    site, path = re.findall(r"^(\w+://[^/?#]*|[^/?#]*)([^?]*)", location)[0]
    return str(site) + re.sub(r"[\w-]*\d[\w-]*", "0", path).rstrip("/")
