"""Where each action of a batch is drawn on its frame.

Places are fractions of the frame, so marks keep their size however large the frame is shown.
"""

from dataclasses import dataclass, field
from typing import NamedTuple

from handeye.core import actions
from handeye.core.actions import Action, Aim
from handeye.core.geometry import SCALE, Box, Size, to_pixel, to_point
from handeye.core.observation import Element
from handeye.core.trajectory import ActionResult
from handeye.runs.report.words import clipped

LABEL_LENGTH = 28
_MIDDLE = Aim(point=(SCALE / 2, SCALE / 2))


class Spot(NamedTuple):
    x: float
    y: float


class Area(NamedTuple):
    x: float
    y: float
    width: float
    height: float


@dataclass(frozen=True)
class Mark:
    number: int
    result: ActionResult
    label: str
    spots: list[Spot]  # a point, or where arrows start and end; an element needs only its outline
    areas: list[Area]  # the outlines of what it reaches


@dataclass
class Overlay:
    marks: list[Mark] = field(default_factory=list)
    # Numbers that belong at the same spot stand in one row, so that none hides another.
    tags: dict[Spot, list[Mark]] = field(default_factory=dict)
    placeless: list[Mark] = field(default_factory=list)


def overlay_of(results: tuple[ActionResult, ...], elements: tuple[Element, ...], size: Size) -> Overlay:
    overlay = Overlay()
    for number, result in enumerate(results, 1):
        mark = _mark(number, result, elements, size)
        overlay.marks.append(mark)
        if mark.spots:
            overlay.tags.setdefault(mark.spots[0], []).append(mark)
        elif mark.areas:
            area = mark.areas[0]
            overlay.tags.setdefault(Spot(area.x + area.width, area.y), []).append(mark)
        else:
            overlay.placeless.append(mark)
    return overlay


def _mark(number: int, result: ActionResult, elements: tuple[Element, ...], size: Size) -> Mark:
    action = result.action
    aims = actions.aims(action) or (_MIDDLE if isinstance(action, actions.Scroll) else Aim(),)
    # The frame shows the screen before the batch, so the listed box fits it better than one looked up midway.
    boxes = [_listed(aim, elements) for aim in aims]
    if result.target:
        boxes[0] = boxes[0] or result.target.box
    spots = []
    for aim, box in zip(aims, boxes, strict=True):
        if aim.point:
            spots.append(_spot(to_pixel(aim.point, size), size))
        elif box and isinstance(action, actions.Drag | actions.Scroll):
            spots.append(_spot(box.centre, size))
    areas = [_area(box, size) for box in boxes if box]
    return Mark(number, result, _label(action, placed=bool(spots or areas)), spots, areas)


def _listed(aim: Aim, elements: tuple[Element, ...]) -> Box | None:
    return elements[aim.element].box if aim.element is not None and aim.element < len(elements) else None


def _spot(pixel: tuple[int, int], size: Size) -> Spot:
    return Spot(*(_inside(value / SCALE) for value in to_point(pixel, size)))


def _area(box: Box, size: Size) -> Area:
    left, top, right, bottom = (_inside(edge / side) for edge, side in zip(box, (*size, *size), strict=True))
    return Area(left, top, right - left, bottom - top)


def _inside(fraction: float) -> float:
    return min(max(fraction, 0), 1)


def _label(action: Action, *, placed: bool) -> str:
    """The few words beside a number. A plain click needs none."""
    match action:
        case actions.Type(text=text) | actions.Select(option=text):
            return f"“{clipped(text, LABEL_LENGTH)}”"
        case actions.Key():
            return clipped("+".join(action.keys), LABEL_LENGTH)
        case actions.Click() if placed:
            button = () if action.button == "left" else (action.button,)
            count = () if action.count == 1 else (f"×{action.count}",)
            return " ".join([*action.modifiers, *button, *count])
        case actions.Drag() | actions.Scroll() if placed:
            return ""
    return clipped(actions.to_call(action)[0], LABEL_LENGTH)
