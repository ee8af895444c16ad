import random
from itertools import pairwise

import pytest

from handeye.sandbox.apps.sheets.formulas import Cell, shown
from handeye.sandbox.apps.sheets.grid import Chart, Grid

ORDER = Grid.of([("Item", "Count", "Cost"), ("b", 10, "=B2*2"), ("C", 9, "=B3*2"), ("a", "$1,100.50", "=B4*2")])


def showing(formula):
    return shown(ORDER.updated({Cell.named("E1"): formula}).values[Cell.named("E1")])


@pytest.mark.parametrize(
    ("formula", "value"),
    [
        ("=1+2*3^2", "19"),
        ("=(1+2)*-3", "-9"),
        ("=8-2-1", "5"),
        ("=.1+0.2", "0.3"),
        ("=2/3", "0.6667"),
        ("=b2 + $B$3 + H9", "19"),
        ("=sum(B1:B999)", "1119.5"),
        ("=AVERAGE(B2:B3, 2)", "7"),
        ("=MIN(C4:B2)+MAX(B2,B3)", "19"),
        ("=COUNT(A1:C4)", "6"),
        ('=IF(B2>=10,"many",1/0)', "many"),
        ('=IF(A3<>"c",1)', "FALSE"),
        ("=0/0", "#DIV/0!"),
        ("=AVERAGE(A1:A4)", "#DIV/0!"),
        ("=A2*2", "#VALUE!"),
        ("=B2:B3", "#VALUE!"),
        ("=9^9^9^9^9^9^9^9", "#NUM!"),
        ("=(-1)^.5", "#NUM!"),
        ("=TOTAL(B2)", "#NAME?"),
        ("=SUM(B2", "#ERROR!"),
        ("=1 2", "#ERROR!"),
        ("=" + "(" * 5000, "#ERROR!"),
        ("=__import__('os')", "#ERROR!"),
        ("=SUM(D1:F1)", "#CYCLE!"),
    ],
    ids=lambda value: value[:24],
)
def test_formulas(formula, value):
    assert showing(formula) == value


def test_a_cycle_spoils_only_what_depends_on_it():
    grid = Grid.of([("=B1", "=A1", "=A1+1", "=1/0", "=SUM(D1)", "=2")])
    assert [shown(grid.values[Cell(0, x)]) for x in range(6)] == ["#CYCLE!"] * 3 + ["#DIV/0!"] * 2 + ["2"]


def test_a_chain_through_a_whole_sheet_is_calculated():
    cells = [Cell(y, x) for y in range(100) for x in range(12)]
    grid = Grid({cell: f"={after}+1" for cell, after in pairwise(cells)})
    assert grid.values[cells[0]] == 1199


def test_anything_typed_is_shown_and_stored():
    rng = random.Random(0)
    pieces = [*'+-*/^(),:"=<>.$ 09²茶', "B2", "E1", "B2:C4", "Z9:Z99", "SUM(", "IF(", "AVERAGE(", "99999999999"]
    for _ in range(3000):
        formula = "=" + "".join(rng.choices(pieces, k=rng.randint(0, 7)))
        grid = ORDER.updated({Cell.named("E1"): formula})
        assert isinstance(showing(formula), str)
        assert Grid.parse(grid.stored()) == grid


def test_the_stored_format():
    grid = Grid.parse("#sheet 1\r\na\t1\n\n\t=B1\n#chart pie A1:B3 Two words\n#chart bar\n")
    assert grid.cells == {Cell(0, 0): "a", Cell(0, 1): "1", Cell(2, 1): "=B1"}
    assert grid.charts == (Chart("pie", "A1:B3", "Two words"), Chart("bar", ""))
    assert [grid.series(chart) for chart in grid.charts] == [[("a", 1), ("", 1)], []]
    assert not Grid.parse(Grid.of([("#chart", "bar")]).stored()).charts


def test_sorting_carries_formulas_and_leaves_the_head_and_totals():
    grid = ORDER.updated({Cell.named("B5"): "=SUM(B2:B4)"})
    assert [grid.sorted_by(0, False).row(y)[0] for y in range(4)] == ["Item", "a", "b", "C"]
    assert [grid.sorted_by(1, False).row(y)[1:] for y in (1, 4)] == [["9", "=B2*2"], ["=SUM(B2:B4)", ""]]


@pytest.mark.parametrize(
    ("held", "right"), [("=b2+B3+B4", True), ("=SUM(B1:B4)", True), ("1119.5", False), ("=19+B4", False)]
)
def test_any_formula_that_does_the_same_is_accepted(held, right):
    cell = Cell.named("B5")
    assert ORDER.updated({cell: held}).amounts_to(ORDER.updated({cell: "=SUM(B2:B4)"})) == right


def test_a_chart_is_judged_by_what_it_draws():
    wanted = ORDER.with_chart(Chart("bar", "A1:B4", "Stock"))
    assert ORDER.with_chart(Chart("bar", "A2:B4", "stock")).amounts_to(wanted)
    assert not ORDER.with_chart(Chart("bar", "A2:B3", "Stock")).amounts_to(wanted)
