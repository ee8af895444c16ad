"""The list of sheets, and the grid."""

from collections.abc import Callable
from dataclasses import replace
from decimal import Decimal
from functools import partial

from handeye.sandbox.apps.files.copies import FORMATS, Commands, Copy, Format, command, shelf
from handeye.sandbox.apps.sheets.charts import plot
from handeye.sandbox.apps.sheets.data import FORMAT_HELP, app
from handeye.sandbox.apps.sheets.formulas import MAX_COLUMNS, MAX_ROWS, Cell, Fault, shown
from handeye.sandbox.apps.sheets.grid import CHARTS, VERSION, Chart, Grid
from handeye.sandbox.ui.kit import box, button, card, empty, icon_button, line, sheet, text
from handeye.sandbox.ui.node import Child, Handler, Node, Popup
from handeye.sandbox.ui.ui import UI, Invalid

Change = Callable[[Grid], None]
_STEPS = {"enter": (1, 0), "down": (1, 0), "up": (-1, 0), "tab": (0, 1), "shift+tab": (0, -1)}
_SIDEWAYS = {"left": (0, -1), "right": (0, 1)}  # which move the caret instead, once a cell is being edited


def selected(ui: UI) -> Cell:
    return Cell.named(ui.get("cell", "A1"))


@app.screen
def sheets(ui: UI) -> Node:
    return shelf(ui, spreadsheet, ui.t("New sheet", "新建表格"), "sheet", Grid({}).stored())


@app.screen
def spreadsheet(ui: UI, path: str) -> Node:
    t, copy = ui.t, Copy(ui.world, path)
    commands, grid, cell = Commands(ui, copy), Grid.parse(copy.text), selected(ui)
    too_large = t("This is more than a sheet can hold", "超出了表格的容量")
    if grid.is_too_large or grid.version != VERSION:
        why = too_large if grid.is_too_large else t("This version of the format is unknown", "无法识别此格式版本")
        return ui.page(copy.file.name, empty("file-x", why))

    def change(new: Grid) -> None:
        if new.is_too_large:
            ui.toast(too_large)
        else:
            copy.edit(new.stored())

    def select(row: int, column: int) -> None:
        """With its content selected in the formula bar, so that typing replaces it."""
        to = Cell(min(max(row, 0), MAX_ROWS - 1), min(max(column, 0), MAX_COLUMNS - 1))
        ui.set("cell", str(to))
        ui.screen.focus, ui.screen.selection = "formula", (0, len(grid.cells.get(to, "")))

    def enter(typed: str) -> None:
        pieces = typed.replace("\r", " ").split("\t")
        change(grid.updated({Cell(cell.row, x): held for x, held in enumerate(pieces, cell.column)}))
        if len(pieces) > 1:
            select(cell.row, cell.column + len(pieces) - 1)
            ui.screen.selection = (len(pieces[-1]),) * 2

    held = grid.cells.get(cell, "")
    bar = ui.field("formula", t("Value or formula", "输入内容或公式"), held, bare=True, on=enter)
    is_editing = ui.screen.focus == "formula" and ui.selection("formula") != (0, len(held))
    steps = _STEPS if is_editing else _STEPS | _SIDEWAYS
    moves: dict[str, Handler] = {key: partial(select, cell.row + y, cell.column + x) for key, (y, x) in steps.items()}
    close = button(t("Close", "关闭"), lambda: None, "plain")
    about = t("Formulas and file format", "公式与文件格式")
    menus: dict[str, Callable[[], Child]] = {
        t("File", "文件"): commands.menu,
        t("Edit", "编辑"): lambda: [
            command(ui, t("Undo", "撤销"), copy.undo, "Ctrl+Z"),
            command(ui, t("Clear cell", "清除单元格"), partial(enter, "")),
        ],
        t("Insert", "插入"): lambda: command(ui, t("Chart…", "图表…"), _charting(ui, grid, change)),
        t("Data", "数据"): lambda: command(ui, t("Sort…", "排序…"), _sorting(ui, grid, change)),
        t("Help", "帮助"): lambda: command(ui, about, Popup(lambda: sheet(about, text(t(*FORMAT_HELP)), close))),
    }
    charts = [_chart(ui, grid, index, change) for index in range(len(grid.charts))]
    return ui.page(
        commands.title,
        _squares(ui, grid, select),
        charts and box(charts, css="stack charts"),
        menus=menus,
        actions=commands.buttons(),
        header=line(text(str(cell), "name-box", "name box"), box("fx", css="italic dim"), bar),
        shortcuts=commands.shortcuts | moves,
        css="full spread",
    )


FORMATS["sheet"] = Format(spreadsheet, "sheet")


def _squares(ui: UI, grid: Grid, select: Callable[[int, int], None]) -> Node:
    current = selected(ui)
    least = (5 if grid.charts else 8) if ui.wide else 4  # charts stand beside the grid
    height = min(max(grid.height + 3, 14 if ui.wide else 12, current.row + 2), MAX_ROWS)
    width = min(max(grid.width, least, current.column + 2), MAX_COLUMNS)

    def square(cell: Cell) -> Node:
        value, held = grid.values.get(cell, ""), grid.cells.get(cell, "")
        words = shown(value) if grid.is_formula(cell) else held
        marks = {
            "right": isinstance(value, Decimal),
            "bad": isinstance(value, Fault),
            "bold": not cell.row,
            "current": cell == current,
        }
        css = " ".join(["clip", *(name for name, holds in marks.items() if holds)])
        node = box(words, css=css, role="gridcell", key=str(cell), on=partial(select, *cell))
        node.label, node.value, node.states = str(cell), words, ("selected",) * (cell == current)
        return node

    top = [box(chr(ord("A") + x) if x >= 0 else "", css="edge") for x in range(-1, width)]
    rows = [[box(str(y + 1), css="edge"), *(square(Cell(y, x)) for x in range(width))] for y in range(height)]
    columns = f"36px 140px 130px repeat({width - 2}, 90px)" if ui.wide else f"28px 108px repeat({width - 1}, 74px)"
    return box(top, rows, css="squares", style=f"grid-template-columns: {columns}")


def _chart(ui: UI, grid: Grid, index: int, change: Change) -> Node:
    t, chart = ui.t, grid.charts[index]
    without = replace(grid, charts=grid.charts[:index] + grid.charts[index + 1 :])
    remove = icon_button("trash-2", t("Delete chart", "删除图表"), partial(change, without), "small")
    series = grid.series(chart)
    problem = t(f"Cannot draw “{chart.kind} {chart.range}”", f"无法绘制“{chart.kind} {chart.range}”")
    body = plot(chart.kind, series) if series else text(problem, "bad")
    return card(line(text(chart.title, "bold grow clip"), remove), body)


def _charting(ui: UI, grid: Grid, change: Change) -> Popup:
    t = ui.t

    def body() -> Child:
        return [
            ui.tabs("kind", {kind: t(*names) for kind, names in CHARTS.items()}, css="chips"),
            ui.field("range", t("Data range", "数据区域"), hint="A1:B5", enter="Insert"),
            text(t("Labels in the first column, numbers in the last.", "第一列为标签，最后一列为数值。"), "small dim"),
            ui.field("title", t("Title", "标题"), enter="Insert"),
        ]

    def insert() -> None:
        chart = Chart(ui["kind"], ui.required("range").upper(), " ".join(ui["title"].split()))
        if not grid.series(chart):
            raise Invalid("range", t("Enter a range with numbers, such as A1:B5", "请输入含数值的区域，如 A1:B5"))
        change(grid.with_chart(chart))

    return ui.dialog(t("New chart", "插入图表"), body, t("Insert", "插入"), insert)


def _sorting(ui: UI, grid: Grid, change: Change) -> Popup:
    t = ui.t

    def body() -> Child:
        columns = {x: f"{chr(ord('A') + x)}  {name}" for x, name in enumerate(grid.row(0) or [""])}
        return [
            ui.choice("column", t("By column", "排序依据"), columns),
            ui.tabs("order", [t("Ascending", "升序"), t("Descending", "降序")], css="radios"),
            text(t("The first row and any totals stay in place.", "首行和合计行保持不动。"), "small dim"),
        ]

    def sort() -> None:
        change(grid.sorted_by(ui["column"], ui["order"] == "Descending"))

    return ui.dialog(t("Sort rows", "对行排序"), body, t("Sort", "排序"), sort)
