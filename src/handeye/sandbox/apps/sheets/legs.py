"""Legs in Sheets, for its own tasks and those that span apps."""

from collections.abc import Callable, Mapping
from functools import partial

from handeye.sandbox.apps.files import disk
from handeye.sandbox.apps.files.copies import Copy
from handeye.sandbox.apps.files.disk import OnDisk
from handeye.sandbox.apps.sheets.formulas import Cell
from handeye.sandbox.apps.sheets.grid import Chart, Grid
from handeye.sandbox.apps.sheets.screens import selected, sheets, spreadsheet
from handeye.sandbox.tasks.route import Stage, at
from handeye.sandbox.tasks.subtask import Leg
from handeye.sandbox.ui.ui import UI


def to_sheet(path: str) -> Stage:
    return at(sheets).fill(search=disk.name_of(path)).press(path)


def holding(path: str, wanted: Grid) -> OnDisk:
    return OnDisk({path: lambda stored: Grid.parse(stored).amounts_to(wanted)})


def reading(path: str, cell: Cell, note: str) -> Leg:
    return Leg([to_sheet(path), at(spreadsheet, path=path).read(str(cell), note)])


def entering(path: str, before: Grid, entries: Mapping[Cell, object], chart: Chart | None = None) -> Leg:
    """Type into cells, perhaps add a chart, and save. `before` is what the file holds by then."""
    here, typed = at(spreadsheet, path=path), {cell: str(held) for cell, held in entries.items()}
    filled = before.updated(typed)
    after = filled.with_chart(chart) if chart else filled

    def is_next(cell: Cell, ui: UI) -> bool:
        grid = _open(ui, path)
        due = next((each for each in typed if grid.cells.get(each) != typed[each]), None)
        return due == cell and grid.updated(typed) in (filled, after)

    def is_ready(cell: Cell, ui: UI) -> bool:
        return selected(ui) == cell and is_next(cell, ui)

    stages = []
    for cell, held in typed.items():
        stages.append(here.press(str(cell)).when(partial(is_next, cell)))
        stages.append(here.fill(formula=held).when(partial(is_ready, cell)))
    if chart:
        inserting = here.press("Insert", "Chart…").fill(kind=chart.kind, range=chart.range, title=chart.title)
        stages.append(inserting.press("Insert").when(_showing(path, filled)))
    return _revising(path, after, stages)


def sorting(path: str, before: Grid, column: int, descending: bool) -> Leg:
    order = "Descending" if descending else "Ascending"
    how = at(spreadsheet, path=path).press("Data", "Sort…").fill(column=column, order=order).press("Sort")
    return _revising(path, before.sorted_by(column, descending), [how.when(_showing(path, before))])


def _revising(path: str, after: Grid, stages: list[Stage]) -> Leg:
    """Where none of the stages fits, the open copy is wrong or out of date, and is reloaded."""
    here = at(spreadsheet, path=path)
    reload, save = here.press("File", "Reload from disk", "Reload"), here.press("Save").when(_showing(path, after))
    return Leg([to_sheet(path), reload, *stages, save], [holding(path, after)])


def _open(ui: UI, path: str) -> Grid:
    return Grid.parse(Copy(ui.world, path).text)


def _showing(path: str, grid: Grid) -> Callable[[UI], bool]:
    return lambda ui: _open(ui, path) == grid
