"""A table that is sorted by its headings, and paged."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Generic, TypeVar

from handeye.sandbox.records import Record
from handeye.sandbox.tasks.route import Stage
from handeye.sandbox.ui.kit import box, cells, empty, icon, table, text
from handeye.sandbox.ui.node import Handler, Node, key_of
from handeye.sandbox.ui.ui import UI

R = TypeVar("R", bound=Record)

PAGE = 12


@dataclass(frozen=True)
class Column(Generic[R]):
    name: str
    width: str
    value: Callable[[R], Any]  # what it is sorted by
    shown: Callable[[R], Node | str] | None = None  # if not that value


def paged(
    ui: UI, columns: Sequence[Column[R]], rows: Sequence[R], on: Callable[[R], Handler] | None = None
) -> tuple[Node, list[Node]]:
    """The table, and the pager to put under it. Rows keep their order until a heading is pressed."""
    sort, falling = _sorting(ui)

    def resort(name: str) -> None:
        ui.set("falling", name == sort and not falling)
        ui.set("sort", name)
        ui.set("page", 1)

    def title(column: Column[R]) -> Node:
        name = key_of(column.name)
        arrow = name == sort and icon("chevron-down" if falling else "chevron-up", "small")
        return box(column.name, arrow, css="line", role="button", key=f"by {name}", on=partial(resort, name))

    def entry(row: R) -> Node:
        values = (column.shown(row) if column.shown else str(column.value(row)) for column in columns)
        return cells(*values, on=on(row) if on else None, key=row)

    if by := next((column for column in columns if key_of(column.name) == sort), None):
        rows = sorted(rows, key=by.value, reverse=falling)
    pages = {number + 1: str(number + 1) for number in range(max(-(-len(rows) // PAGE), 1))}
    page = ui.get("page", 1) if ui.get("page", 1) in pages else 1
    shown = [entry(row) for row in rows[(page - 1) * PAGE : page * PAGE]]
    nothing = empty("search", ui.t("Nothing found", "没有符合条件的记录"))
    count = ui.t(f"Results: {len(rows)}", f"共{len(rows)}条")
    pager = [text(count, "dim grow", "count"), ui.tabs("page", pages, page, partial(ui.set, "page"), "chips")]
    return table(list(map(title, columns)), shown or [nothing], " ".join(each.width for each in columns)), pager


def sorting(stage: Stage, column: str, falling: bool = False) -> Stage:
    """To put last in a route: presses a heading until the table is sorted so."""
    return stage.press(f"by {column}").when(lambda ui: _sorting(ui) != (column, falling))


def _sorting(ui: UI) -> tuple[str, bool]:
    return ui.get("sort"), ui.get("falling", False)
