"""Where each part of a screen lies, what shows of it, and what a point hits."""

from collections.abc import Iterator, Sequence
from functools import cache

from handeye.core.geometry import Box, Size
from handeye.sandbox.ui.tree import Part, Tree

NUMBERS = 6  # measured for each part: its four edges with nothing scrolled, and how far it can scroll each way
STACKED_ROW = Size(400, 20)
MIN_VISIBLE = 8  # pixels
_SAMPLES = ((0.5, 0.5), (0.2, 0.5), (0.8, 0.5), (0.5, 0.15), (0.5, 0.85), (0.03, 0.5), (0.97, 0.5))

Position = tuple[float, float]


class Layout:
    def __init__(self, tree: Tree, size: Size, numbers: Sequence[int]) -> None:
        self.tree = tree
        self.size = size
        self.boxes: list[Box] = []  # whole, and scrolled to where they are
        self.visible: list[Box | None] = []  # less what their areas cut off
        self.room: dict[Part, tuple[int, int]] = {}  # for areas that can scroll: how far
        self.offsets: dict[Part, tuple[int, int]] = {}
        screen = Box(0, 0, *size)
        inner: list[tuple[int, int, Box | None]] = []  # for each part: the shift and clip of its children
        for part in tree.parts:
            left, top, right, bottom, *room = numbers[NUMBERS * part.index : NUMBERS * (part.index + 1)]
            x, y, clip = inner[part.parent.index] if part.parent else (0, 0, screen)
            self.boxes.append(box := Box(left - x, top - y, right - x, bottom - y))
            self.visible.append(visible := clip and box.overlap(clip))
            if part.node.scrolls and any(room):
                start = (0, room[1] if part.node.scrolls == "end" else 0)
                across, down = map(min, part.ui.screen.scrolls.get(part.key, start), room)
                self.room[part], self.offsets[part] = (room[0], room[1]), (across, down)
                x, y = x + across, y + down
            inner.append((x, y, visible if part.node.scrolls or part.node.solid else clip))
        self._solids = [part for part in tree.solids if self.visible[part.index]]

    def hit(self, position: Position) -> Part:
        return next(
            part for part in reversed(self.tree.parts) if _holds(self.visible[part.index], position) or not part.index
        )

    def shows(self, part: Part) -> bool:
        """Whether enough of the part is in its area, and not behind something, to be seen."""
        box, whole = self.visible[part.index], self.boxes[part.index]
        if not box or box.bottom - box.top < min(MIN_VISIBLE, whole.bottom - whole.top):
            return False
        covers = [
            self.visible[solid.index]
            for solid in self._solids
            if solid.index > part.index and part not in solid.lineage()
        ]
        return not covers or any(not any(_holds(cover, point) for cover in covers) for point in _samples(box))

    def point_on(self, part: Part) -> Position | None:
        """Where a press reaches the part itself, rather than a control inside it or something over it."""
        box = self.visible[part.index]
        for point in _samples(box) if box and self.shows(part) else ():
            hit = self.hit(point)
            reached = next((each for each in hit.lineage() if each is part or each.node.on or each.node.control), None)
            if reached is part or (part.node.control and part in hit.lineage()):
                return point
        return None

    def scroll(self, area: Part, across: float, down: float) -> bool:
        """Returns whether it moved. This layout is outdated then."""
        if area not in self.room:
            return False
        before = self.offsets[area]
        x, y = (
            min(max(round(at + by), 0), most)
            for at, by, most in zip(before, (across, down), self.room[area], strict=True)
        )
        area.ui.screen.scrolls[area.key] = x, y
        return (x, y) != before

    def distance(self, part: Part) -> tuple[Part, int, int] | None:
        """The area to scroll, and how far across and down, to bring a part well into view."""
        box = self.boxes[part.index]
        for area in part.lineage():
            if area is not part and area in self.room and (view := self.visible[area.index]):
                (x, y), (most_x, most_y) = self.offsets[area], self.room[area]
                across = 0 if view.left <= box.left and box.right <= view.right else box.centre[0] - view.centre[0]
                down = min(box.centre[1], box.top + (view.bottom - view.top) // 3) - view.centre[1]
                across, down = min(max(across, -x), most_x - x), min(max(down, -y), most_y - y)
                if across or down:
                    return area, across, down
        return None


class Stacked(Layout):
    """Without drawing: each part has a row to itself, nothing scrolls, and a layer hides all before it."""

    def __init__(self, tree: Tree) -> None:
        self.tree = tree
        self.size = Size(STACKED_ROW.width, STACKED_ROW.height * len(tree.parts))
        self.boxes = list(map(_row, range(len(tree.parts))))
        layers = [part for part in tree.solids if part.node.owner]
        for layer in layers:
            self.boxes[layer.index] = self.boxes[layer.index]._replace(top=0)
        self.visible = [*self.boxes]
        self.room, self.offsets = {}, {}
        self._top = layers[-1] if layers else tree.parts[0]
        self._around_top = set(self._top.lineage())

    def hit(self, position: Position) -> Part:
        if not _holds(Box(0, 0, *self.size), position):
            return self.tree.parts[0]
        return self.tree.parts[max(int(position[1] // STACKED_ROW.height), self._top.index)]

    def shows(self, part: Part) -> bool:
        return part.index > self._top.index or part in self._around_top


@cache
def _row(index: int) -> Box:
    return Box(0, index * STACKED_ROW.height, STACKED_ROW.width, (index + 1) * STACKED_ROW.height)


def _holds(box: Box | None, position: Position) -> bool:
    return box is not None and box.left <= position[0] < box.right and box.top <= position[1] < box.bottom


def _samples(box: Box) -> Iterator[Position]:
    for x, y in _SAMPLES:
        yield int(box.left + (box.right - box.left) * x), int(box.top + (box.bottom - box.top) * y)
