"""Tasks in Sheets."""

from decimal import Decimal

from handeye.core.actions import AskUser
from handeye.sandbox.apps.files import disk
from handeye.sandbox.apps.sheets import data
from handeye.sandbox.apps.sheets.formulas import Cell
from handeye.sandbox.apps.sheets.grid import CHARTS, Chart, Grid
from handeye.sandbox.apps.sheets.legs import entering, reading, sorting
from handeye.sandbox.records import File
from handeye.sandbox.tasks.subtask import Fact, Leg, Scene, Subtask
from handeye.sandbox.tasks.templates import Graph

graph = Graph(data.app)

ITEM, QUANTITY, PRICE, COST = range(4)
CHART_TITLES = [("Overview", "总览"), ("By item", "分项对比"), ("At a glance", "一览"), ("Breakdown", "构成")]


def some_order(scene: Scene) -> tuple[str, str, Grid]:
    """A seeded sheet's path, name and content."""
    path = scene.rng.choice(scene.pick(data.orders(scene.world)))
    return path, disk.name_of(path), Grid.parse(scene.take(scene.world[File].first(path=path)).text)


def some_row(scene: Scene, grid: Grid) -> tuple[int, str]:
    row = scene.rng.randrange(1, grid.height)
    return row, grid.cells[Cell(row, ITEM)]


def some_chart(scene: Scene, grid: Grid) -> tuple[Chart, str]:
    """A chart of the quantities, and the name of its kind."""
    kind = scene.rng.choice(list(CHARTS))
    title = str(scene.t(*scene.rng.choice(scene.world.words(CHART_TITLES))))
    return Chart(kind, f"A1:B{grid.height}", title), scene.t(f"{kind} chart", CHARTS[kind][1])


@graph.task(then=["add_summary", "sort", "add_chart"])
def set_quantity(scene: Scene) -> Subtask:
    path, name, grid = some_order(scene)
    (row, item), count = some_row(scene, grid), scene.rng.randrange(100, 400)
    wording = scene.say(
        [
            f"In the sheet “{name}”, change the quantity of {item} to {count}, and save it.",
            f"The quantity for {item} in “{name}” should be {count}. Correct the sheet and save.",
        ],
        [f"把表格“{name}”里{item}的数量改成 {count} 并保存。", f"“{name}”中{item}的数量应为 {count}，请更正后保存。"],
    )
    right, wrong = ([entering(path, grid, {Cell(row, column): count})] for column in (QUANTITY, PRICE))
    return Subtask(wording, right).versus(Subtask("", wrong))


@graph.task(then=["add_row", "add_chart"])
def add_summary(scene: Scene) -> Subtask:
    path, name, grid = some_order(scene)
    kinds = [("SUM", "total", "总和"), ("AVERAGE", "average", "平均值"), ("MAX", "highest", "最大值")]
    (function, english, chinese), cell = scene.rng.choice(kinds), Cell(grid.height + 1, COST)
    wording = scene.say(
        [
            f"In the sheet “{name}”, put a formula in {cell} for the {english} of the costs above it, and save.",
            f"Cell {cell} of “{name}” should work out the {english} of all the items' costs. Enter a formula and save.",
        ],
        [
            f"在表格“{name}”的 {cell} 里用公式算出上方各项金额的{chinese}并保存。",
            f"“{name}”的 {cell} 要显示所有物品金额的{chinese}，请输入公式后保存。",
        ],
    )
    right, wrong = ([entering(path, grid, {cell: f"={function}({x}2:{x}{grid.height})"})] for x in "DC")
    return Subtask(wording, right).versus(Subtask("", wrong))


@graph.task(then=["set_quantity", "add_chart"])
def sort(scene: Scene) -> Subtask:
    path, name, grid = some_order(scene)
    column, descending = scene.rng.choice([QUANTITY, PRICE]), scene.rng.random() < 0.5
    if grid.sorted_by(column, descending) == grid:
        descending = not descending
    by = grid.cells[Cell(0, column)]
    order = scene.t("highest first", "从大到小") if descending else scene.t("lowest first", "从小到大")
    wording = scene.say(
        [
            f"Sort the sheet “{name}” by {by}, {order}, and save it.",
            f"Order the rows of “{name}” by {by}, {order}. Save.",
        ],
        [f"把表格“{name}”按{by}{order}排序并保存。", f"将“{name}”的各行按{by}{order}排列，然后保存。"],
    )
    right, wrong = ([sorting(path, grid, column, way)] for way in (descending, not descending))
    return Subtask(wording, right).versus(Subtask("", wrong))


@graph.task()
def add_chart(scene: Scene) -> Subtask:
    path, name, grid = some_order(scene)
    chart, kind = some_chart(scene, grid)
    wording = scene.say(
        [
            f"In the sheet “{name}”, add a {kind} of each item's quantity, titled “{chart.title}”, and save.",
            f"“{name}” needs a {kind} called “{chart.title}” that shows the quantities by item. Add it and save.",
        ],
        [
            f"在表格“{name}”里插入各物品数量的{kind}，标题为“{chart.title}”，并保存。",
            f"给“{name}”加一张名为“{chart.title}”的{kind}，按物品显示数量，然后保存。",
        ],
    )
    costs = Chart(chart.kind, f"A1:D{grid.height}", chart.title)
    return Subtask(wording, [entering(path, grid, {}, chart)]).versus(Subtask("", [entering(path, grid, {}, costs)]))


@graph.task("several-targets")
def add_row(scene: Scene) -> Subtask:
    def adding(*figures: int) -> list[Leg]:
        row = item, *figures, f"=B{grid.height + 1}*C{grid.height + 1}"
        return [entering(path, grid, {Cell(grid.height, x): held for x, held in enumerate(row)})]

    path, name, grid = some_order(scene)
    item = _absent_item(scene, grid)
    count, price = scene.rng.sample(range(3, 60), 2)
    wording = scene.say(
        [
            f"In the first empty row of the sheet “{name}”, add {item}, quantity {count}, price {price}, "
            "with a cost formula like the other rows'. Save it.",
            f"Add “{item}” right under the last item of “{name}”: {count} at a price of {price}, "
            "with the cost worked out by a formula as above. Save the sheet.",
        ],
        [
            f"在表格“{name}”的第一个空行添加{item}，数量 {count}，单价 {price}，金额像其他行一样用公式，然后保存。",
            f"在“{name}”最后一项的正下方加上“{item}”：数量 {count}、单价 {price}，金额照上面用公式计算，并保存。",
        ],
    )
    return Subtask(wording, adding(count, price)).versus(Subtask("", adding(price, count)))


@graph.task()
def mend_formula(scene: Scene) -> Subtask:
    path, name, grid = some_order(scene)
    cell = Cell(some_row(scene, grid)[0], COST)
    broken = grid.updated({cell: scene.rng.choice(["=A{0}*C{0}", "=B{0}*D{0}", "=B{0}*"]).format(cell.row + 1)})
    disk.write(scene.world, path, broken.stored())
    wording = scene.say(
        [
            f"One cost in the sheet “{name}” shows an error. Mend its formula to match the other rows, and save.",
            f"Fix the broken formula in “{name}”, so that the cost is quantity times price again. Save it.",
        ],
        [
            f"表格“{name}”里有一项金额显示错误，请照其他行修正公式并保存。",
            f"修复“{name}”中出错的公式，使金额等于数量乘单价，然后保存。",
        ],
    )
    right, typed_in = ([entering(path, broken, {cell: held})] for held in (grid.cells[cell], grid.values[cell]))
    return Subtask(wording, right).versus(Subtask("", typed_in))


@graph.task("question", "ranking")
def dearest(scene: Scene) -> Subtask:
    def naming(row: int) -> Subtask:
        item = grid.cells[Cell(row, ITEM)]
        return Subtask(wording, [reading(path, Cell(row, PRICE), f"The price of {item} is the one.")], item)

    path, name, grid = some_order(scene)
    wording = scene.say(
        [
            f"Which item has the second highest unit price in the sheet “{name}”?",
            f"Going by the Price column of “{name}”, which item is the second dearest?",
        ],
        [f"表格“{name}”里单价第二高的是哪件物品？", f"按“{name}”的单价一列，第二贵的物品是什么？"],
    )
    *_, second, first = sorted(range(1, grid.height), key=lambda row: Decimal(grid.cells[Cell(row, PRICE)]))
    return naming(second).versus(naming(first))


@graph.task("question", "memory")
def compare_years(scene: Scene) -> Subtask:
    paths = scene.pick(data.orders(scene.world))
    grids = [Grid.parse(scene.world[File].first(path=path).text) for path in paths]
    (row, item), (one, two) = some_row(scene, grids[0]), map(disk.name_of, paths)
    cell = Cell(row, QUANTITY)
    counts = [int(grid.cells[cell]) for grid in grids]
    wording = scene.say(
        [
            f"What is the quantity of {item} in the sheets “{one}” and “{two}” together?",
            f"Add up the quantities given for {item} in “{one}” and in “{two}”.",
        ],
        [f"表格“{one}”和“{two}”里{item}的数量一共是多少？", f"把“{one}”与“{two}”中{item}的数量加起来。"],
    )
    legs = [reading(path, cell, f"{path}: {count}") for path, count in zip(paths, counts, strict=True)]
    return Subtask(wording, legs, sum(counts)).versus(Subtask("", legs[:1], counts[0]))


@graph.task("ask-user")
def new_price(scene: Scene) -> Subtask:
    path, name, grid = some_order(scene)
    (row, item), (price, guess) = some_row(scene, grid), scene.rng.sample(range(41, 99), 2)
    wording = scene.say(
        [
            f"The supplier told me a new price for {item}. Put it in the sheet “{name}” and save.",
            f"Update “{name}” with the price that I was just quoted for {item}, and save it.",
        ],
        [
            f"供应商告诉了我{item}的新单价，请填进表格“{name}”并保存。",
            f"把“{name}”里{item}的单价改成我刚拿到的报价，然后保存。",
        ],
    )
    question = AskUser(text=scene.t(f"What is the new price of {item}?", f"{item}的新单价是多少？"))
    right, wrong = (entering(path, grid, {Cell(row, PRICE): each}) for each in (price, guess))
    task = Subtask(wording, [Leg(question), right], facts=[Fact("price|much|quote|cost|价|多少", str(price))])
    return task.versus(Subtask("", [wrong]))


@graph.task("infeasible")
def set_missing(scene: Scene) -> Subtask:
    path, name, grid = some_order(scene)
    item, count = _absent_item(scene, grid), scene.rng.randrange(100, 400)
    wording = scene.say(
        [
            f"In the sheet “{name}”, change the quantity in the existing row for {item} to {count}. Add no rows.",
            f"Correct the quantity of {item} in “{name}” to {count}, without adding a row.",
        ],
        [
            f"把表格“{name}”里已有的{item}一行的数量改成 {count}，不要新增行。",
            f"将“{name}”中{item}的数量更正为 {count}，不要添加新行。",
        ],
    )
    look = reading(path, Cell(grid.height - 1, ITEM), f"There is no row for {item}.")
    return Subtask(wording, [look], feasible=False).versus(
        Subtask("", [entering(path, grid, {Cell(1, QUANTITY): count})])
    )


def _absent_item(scene: Scene, grid: Grid) -> str:
    goods = [str(scene.t(*pair)) for pair in scene.world.words(data.GOODS)]
    return scene.rng.choice([item for item in goods if item not in grid.cells.values()])
