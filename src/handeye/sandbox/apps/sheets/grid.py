"""A sheet, and the text that it is stored as, which `data.FORMAT_HELP` explains."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cached_property, lru_cache

from handeye.sandbox.apps.sheets.formulas import MAX_COLUMNS, MAX_ROWS, NAME, Cell, Value, calculate, rectangle, shown
from handeye.sandbox.tasks.effects import plain

VERSION = "#sheet 1"
MAX_CHARTS = 6
MAX_LENGTH = 100_000  # characters
CHARTS = {"bar": ("Bar", "柱状图"), "line": ("Line", "折线图"), "pie": ("Pie", "饼图")}
_DIRECTIVE = re.compile(r"#(sheet|chart)\s")


@dataclass(frozen=True)
class Chart:
    kind: str
    range: str
    title: str = ""


@dataclass(frozen=True)
class Grid:
    cells: Mapping[Cell, str]  # none of them empty
    charts: tuple[Chart, ...] = ()
    version: str = VERSION

    @classmethod
    def of(cls, rows: Iterable[Iterable[object]]) -> "Grid":
        return cls({}).updated({Cell(y, x): str(held) for y, row in enumerate(rows) for x, held in enumerate(row)})

    @staticmethod
    @lru_cache(maxsize=64)
    def parse(stored: str) -> "Grid":
        rows, charts, version = [], [], VERSION
        for line in re.split("\r?\n", stored):
            if not _DIRECTIVE.match(line):
                rows.append(line.split("\t"))
            elif line.startswith("#sheet"):
                version = " ".join(line.split())
            else:
                charts.append(Chart(*[*line.strip().split(None, 3), "", ""][1:4]))
        return replace(Grid.of(rows), charts=tuple(charts), version=version)

    def stored(self) -> str:
        rows = ("\t".join(self.row(y)).rstrip("\t") for y in range(self.height))
        lines = [" " * bool(_DIRECTIVE.match(row)) + row for row in rows]
        charts = [f"#chart {chart.kind} {chart.range} {chart.title}" for chart in self.charts]
        return "\n".join([self.version, *lines, *charts, ""])

    @cached_property
    def height(self) -> int:
        return max((cell.row + 1 for cell in self.cells), default=0)

    @cached_property
    def width(self) -> int:
        return max((cell.column + 1 for cell in self.cells), default=0)

    @cached_property
    def values(self) -> dict[Cell, Value]:
        return calculate(self.cells)

    @property
    def is_too_large(self) -> bool:
        too_long = sum(map(len, self.cells.values())) > MAX_LENGTH
        return self.height > MAX_ROWS or self.width > MAX_COLUMNS or len(self.charts) > MAX_CHARTS or too_long

    def row(self, y: int) -> list[str]:
        return [self.cells.get(Cell(y, x), "") for x in range(self.width)]

    def is_formula(self, cell: Cell) -> bool:
        return self.cells.get(cell, "").lstrip().startswith("=")

    def updated(self, changes: Mapping[Cell, str]) -> "Grid":
        return replace(self, cells={cell: held for cell, held in {**self.cells, **changes}.items() if held})

    def with_chart(self, chart: Chart) -> "Grid":
        return replace(self, charts=(*self.charts, chart))

    def sorted_by(self, column: int, descending: bool) -> "Grid":
        """Sorts the rows from the second down to a blank one, or one with a formula over several rows."""

        def is_data(y: int) -> bool:
            spans = re.findall(f"({NAME}):({NAME})", " ".join(held for held in self.row(y) if held.startswith("=")))
            return any(self.row(y)) and all(Cell.named(a).row == Cell.named(b).row for a, b in spans)

        def rank(y: int) -> tuple[bool, Decimal | str]:
            value = self.values[Cell(y, column)]
            return (False, value) if isinstance(value, Decimal) else (True, shown(value).casefold())

        def carried(held: str, old: int, new: int) -> str:
            own_row = rf'("[^"]*")|\b([A-Za-z]){old + 1}\b'
            return re.sub(own_row, lambda m: m[1] or f"{m[2]}{new + 1}", held) if held.startswith("=") else held

        places = range(1, next(y for y in range(1, self.height + 2) if not is_data(y)))
        order = sorted((y for y in places if Cell(y, column) in self.cells), key=rank, reverse=descending)
        order += [y for y in places if y not in order]
        moves = zip(order, places, strict=True)
        return self.updated(
            {Cell(new, x): carried(held, old, new) for old, new in moves for x, held in enumerate(self.row(old))}
        )

    def series(self, chart: Chart) -> list[tuple[str, Decimal]]:
        """Labels from the range's first column and numbers from its last. Rows without a number are left out."""
        pairs = [[self.values.get(row[end], "") for end in (0, -1)] for row in rectangle(chart.range) or () if row]
        return [(shown(label), value) for label, value in pairs if isinstance(value, Decimal) and chart.kind in CHARTS]

    def amounts_to(self, wanted: "Grid") -> bool:
        """Whether it shows the same, and where `wanted` has a formula, follows changed numbers in the same way."""
        if self.is_too_large or self.version != wanted.version or self._face() != wanted._face():
            return False
        inputs = [cell for cell, value in wanted.values.items() if isinstance(value, Decimal)]
        nudged = {
            cell: str(Decimal(shown(wanted.values[cell])) + 7 * place * place)
            for place, cell in enumerate(inputs, 1)
            if not wanted.is_formula(cell)
        }
        return self.updated(nudged)._face() == wanted.updated(nudged)._face()

    def _face(self) -> object:
        cells = {cell: plain(shown(value)) for cell, value in self.values.items() if value != ""}
        series = ([(plain(label), shown(value)) for label, value in self.series(chart)] for chart in self.charts)
        return cells, sorted((chart.kind, plain(chart.title), next(series)) for chart in self.charts)
