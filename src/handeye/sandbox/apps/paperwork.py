"""Tasks that span files, documents, sheets and the shell."""

from dataclasses import replace
from shlex import quote

from handeye.core.actions import Shell
from handeye.sandbox import people
from handeye.sandbox.apps.editor import tasks as editor
from handeye.sandbox.apps.files import data, disk
from handeye.sandbox.apps.files import tasks as files
from handeye.sandbox.apps.files.copies import Saving, open_file
from handeye.sandbox.apps.files.pictures import SHOPS, Receipt
from handeye.sandbox.apps.sheets import legs as sheets
from handeye.sandbox.apps.sheets.formulas import Cell
from handeye.sandbox.apps.sheets.grid import Chart, Grid
from handeye.sandbox.apps.sheets.tasks import PRICE, QUANTITY, some_chart, some_order, some_row
from handeye.sandbox.interface import Interface, Kind
from handeye.sandbox.records import File
from handeye.sandbox.tasks.effects import Added, containing
from handeye.sandbox.tasks.subtask import Leg, Scene, Subtask
from handeye.sandbox.tasks.templates import Graph
from handeye.sandbox.ui.ui import UI

graph = Graph("paperwork")

TOPICS = [("Trip", "出差"), ("Conference", "年会"), ("Site visit", "考察"), ("Road show", "路演")]
TRIP_SHOPS = [
    *SHOPS,
    ("Heron Inn", "白鹭客栈"),
    ("Summit Hotel", "云顶酒店"),
    ("Airport Shuttle", "机场巴士"),
    ("Station Kiosk", "车站便利店"),
]
CHART_SCRIPT = """#!/bin/bash
# add-chart.sh SHEET KIND TITLE: charts a sheet's first two columns. KIND is bar, line or pie.
if [ $# -ne 3 ] || [ ! -f "$1" ]; then echo "usage: add-chart.sh SHEET bar|line|pie TITLE" >&2; exit 2; fi
echo "#chart $2 A1:B$(grep -vc '^#' "$1") $3" >> "$1"
"""


def _new_sheet(scene: Scene, name: str, rows: list[tuple[str, ...]]) -> tuple[str, Grid]:
    grid = Grid.of(rows)
    return scene.take(disk.write(scene.world, f"Documents/{name}.sheet", grid.stored())).path, grid


def _viewing(found: dict[str, Receipt]) -> list[Leg]:
    return [files.viewing(path, f"{receipt.shop}: {receipt.total}") for path, receipt in found.items()]


@graph.task("cross-app", "memory", "several-targets")
def receipts(scene: Scene) -> Subtask:
    t, found, folder = scene.t, data.seeded_receipts(scene.world), data.receipts_folder(scene.world)
    claimed, name = scene.rng.sample(list(found.values()), 3), t("Expenses", "报销单")
    rows = [
        (t("Shop", "商家"), t("Amount", "金额")),
        *((each.shop,) for each in claimed),
        (t("Total", "总计"), "=SUM(B2:B4)"),
    ]
    path, grid = _new_sheet(scene, name, rows)
    wording = scene.say(
        [
            f"For each shop in the sheet {path}, enter the total of its receipt as the amount, and save. "
            f"Pictures of the receipts are in {folder}.",
            f"The amounts in {path} are missing. Read each shop's total, with tax, from its receipt in {folder}, "
            "fill them in, and save the sheet.",
        ],
        [
            f"把表格 {path} 里每个商家的收据合计填入金额一栏并保存。收据图片在 {folder}。",
            f"{path} 的金额还空着。请从 {folder} 的收据上读出各商家的含税合计，填好后保存。",
        ],
    )
    right, wrong = (
        sheets.entering(path, grid, {Cell(y, 1): getattr(each, figure) for y, each in enumerate(claimed, 1)})
        for figure in ("total", "subtotal")
    )
    return Subtask(wording, [*_viewing(found), right]).versus(Subtask("", [wrong]))


@graph.task("cross-app", "memory", "several-targets", "long")
def expense_report(scene: Scene) -> Subtask:
    t, topic = scene.t, scene.word(TOPICS)
    folder, filed = f"Pictures/{topic}", f"Documents/{t('Filed', '已入账')}"
    found = data.receipts(scene.world, scene.rng, folder, 12, TRIP_SHOPS)
    scans = [scene.plant(File(path=path, data=receipt.data)) for path, receipt in found.items()]
    head = t("Picture", "图片"), t("Shop", "商家"), t("Amount", "金额")
    path, grid = _new_sheet(scene, topic, [head, *((scan.name,) for scan in scans), (t("Total", "总计"),)])
    last = len(scans) + 1
    total, chart = Cell(last, 2), Chart("pie", f"B1:C{last}", topic)
    wording = scene.say(
        [
            f"The sheet {path} lists the pictures of receipts in {folder}. For each, fill in the shop as printed and "
            f"the total. Put a formula for the sum of the amounts in {total}, add a pie chart of the amounts by shop "
            f"titled “{topic}”, and save. Then move all those pictures to a new folder, {filed}.",
            f"Do my expense report. Complete {path} from the receipts in {folder}: each one's shop, as printed, and "
            f"its total with tax. In {total}, add the amounts up with a formula. Insert a pie chart named “{topic}” "
            f"with a slice for each shop, and save. Last, create the folder {filed} and move those receipts there.",
        ],
        [
            f"表格 {path} 列出了 {folder} 里的收据图片。请为每一张填上商家（照收据原样）和合计金额，"
            f"在 {total} 用公式求金额总和，插入各商家金额的饼图，标题为“{topic}”，并保存。"
            f"然后把这些图片全部移到新文件夹 {filed}。",
            f"帮我做报销。根据 {folder} 里的收据补全 {path}：每张的商家名（照原样）和含税合计。"
            f"在 {total} 用公式汇总金额，再加一张名为“{topic}”、每个商家一块的饼图并保存。"
            f"最后新建文件夹 {filed}，把这些收据都移进去。",
        ],
    )
    entries: dict[Cell, object] = {}
    for y, receipt in enumerate(found.values(), 1):
        entries |= {Cell(y, 1): receipt.shop, Cell(y, 2): receipt.total}
    filling = sheets.entering(path, grid, entries | {total: f"=SUM(C2:C{last})"}, chart)
    legs = [filling, files.making_folder(filed), *(files.moving(scan, filed) for scan in scans)]
    return Subtask(wording, [*_viewing(found), *legs]).versus(Subtask("", legs[:-1]))


@graph.task("shell", devices=["desktop"])
def chart_by_script(scene: Scene) -> Subtask:
    path, name, grid = some_order(scene)
    (chart, kind), (row, item) = some_chart(scene, grid), some_row(scene, grid)
    price = scene.rng.randrange(41, 99)
    script = disk.write(scene.world, "Scripts/add-chart.sh", CHART_SCRIPT).path
    interface = scene.world.interfaces.setdefault(scene.device, Interface(scene.device))
    open_file(UI(scene.world, interface, interface.own), path)
    wording = scene.say(
        [
            f"“{name}” is open in Sheets. Use the script {script} to give it a {kind} titled “{chart.title}”. "
            f"Then, in the app, change the price of {item} to {price} and save.",
            f"Run {script} on {path}, which I have open, to add a {kind} called “{chart.title}”. "
            f"After that, set the price of {item} to {price} in Sheets, and save.",
        ],
        [
            f"“{name}”已在“表格”中打开。请用脚本 {script} 给它加一张标题为“{chart.title}”的{kind}，"
            f"然后在应用里把{item}的单价改成 {price} 并保存。",
            f"对我正开着的 {path} 运行 {script}，添加名为“{chart.title}”的{kind}。"
            f"之后在“表格”里将{item}的单价设为 {price} 并保存。",
        ],
    )
    run, edit = (
        Shell(command=f"bash {script} {quote(path)} {chart.kind} {quote(chart.title)}"),
        {Cell(row, PRICE): price},
    )
    charted = Leg(run, until=lambda world: any(Grid.parse(file.text).charts for file in world[File].where(path=path)))
    overwriting = Subtask("", [Leg(run), sheets.entering(path, grid, edit)])
    return Subtask(wording, [charted, sheets.entering(path, grid.with_chart(chart), edit)]).versus(overwriting)


@graph.task("shell", "memory", devices=["desktop"])
def sales_to_sheet(scene: Scene) -> Subtask:
    t, rng = scene.t, scene.rng
    cities = rng.sample(people.cities(scene.world), 4)
    paid, refunded = t("paid", "已付款"), t("refunded", "已退款")
    sales = [(5000 + n, rng.choice(cities), rng.randrange(5, 400), paid if n % 7 else refunded) for n in range(300)]
    lines = [t("order,city,amount,status", "订单,城市,金额,状态"), *(",".join(map(str, sale)) for sale in sales), ""]
    export = disk.write(scene.world, f"Downloads/sales-{rng.randrange(100, 1000)}.csv", "\n".join(lines)).path
    listed = cities[:3]
    path, grid = _new_sheet(scene, t("Sales", "销售额"), [(t("City", "城市"), t("Sales", "销售额")), *zip(listed)])
    wording = scene.say(
        [
            f"For each city in the sheet {path}, add up the amounts of its paid orders in {export}, and enter the sum "
            "beside it. Save the sheet.",
            f"Fill in the sales in {path} from {export}: each city's total, leaving out refunded orders. Then save.",
        ],
        [
            f"按表格 {path} 里的每个城市，汇总 {export} 中已付款订单的金额，填在城市旁边并保存。",
            f"根据 {export} 填写 {path} 的销售额：各城市的金额总和，不算已退款的订单。填好后保存。",
        ],
    )

    def summing(*counted: str) -> Leg:
        sums = [sum(amount for _, at, amount, status in sales if at == city and status in counted) for city in listed]
        return sheets.entering(path, grid, {Cell(y, 1): each for y, each in enumerate(sums, 1)})

    run = Shell(
        command=f"""awk -F, '$4 == "{paid}" {{s[$2] += $3}} END {{for (c in s) print c, s[c]}}' {export} | sort"""
    )
    return Subtask(wording, [Leg(run), summing(paid)]).versus(Subtask("", [summing(paid, refunded)]))


@graph.task("shell", "memory", devices=["desktop"])
def errors_to_document(scene: Scene) -> Subtask:
    rng, services = scene.rng, scene.world.words(["billing", "search", "upload", "login", "export", "mailer"])
    events = [(rng.choice(["INFO", "INFO", "WARN", "ERROR"]), rng.choice(services)) for _ in range(600)]
    for day in range(4):
        lines = (f"{n // 7:02}:{n % 7 * 8:02} {level} {name}\n" for n, (level, name) in enumerate(events[day::4]))
        disk.write(scene.world, f"Logs/day-{day + 1}.log", "".join(lines))
    service, (_, file, _) = rng.choice(services), editor.look_alikes(scene)
    label = scene.t("Errors: ", "错误数：")
    wording = scene.say(
        [
            f"Count the ERROR lines for {service} in all the files in Logs. Add the line “{label}N”, with that count "
            f"as N, at the end of the document “{file.name}”, and save it.",
            f"End the document “{file.name}” with a new line, “{label}N”, where N is how many lines in the Logs "
            f"folder have both ERROR and {service}. Save it.",
        ],
        [
            f"统计 Logs 下所有文件中 {service} 的 ERROR 行数，"
            f"在文档“{file.name}”末尾加一行“{label}N”（N 为该行数）并保存。",
            f"在文档“{file.name}”最后另起一行写“{label}N”，"
            f"N 是 Logs 文件夹里同时含 ERROR 和 {service} 的行数，然后保存。",
        ],
    )
    count, every = events.count(("ERROR", service)), sum(level == "ERROR" for level, _ in events)
    right, wrong = (editor.appending(file, f"{label}{each}") for each in (count, every))
    run = Shell(command=f"cat Logs/* | grep -c 'ERROR {service}'")
    return Subtask(wording, [Leg(run), right]).versus(Subtask("", [wrong]))


@graph.task("shell", "memory", "several-targets", devices=["desktop"])
def prefix_with_reference(scene: Scene) -> Subtask:
    def prefixing(code: str) -> Leg:
        run = Shell(command=f'cd {quote(folder)} && for f in *.pdf; do mv "$f" "{code}_$f"; done')
        return Leg(run, [disk.moved({page: f"{folder}/{code}_{page.name}" for page in pages})])

    (plan, file, _), folder = editor.look_alikes(scene), f"Downloads/{scene.word(TOPICS)}"
    numbers = scene.rng.sample(range(100, 1000), 14)
    pages = [scene.plant(File(path=f"{folder}/page{n}.pdf", data=b"%%PDF page %d" % n)) for n in numbers]
    scene.plant(File(path=f"{folder}/pages.zip", data=data.filler(1)))
    wording = scene.say(
        [
            f"Look up the reference in the document “{file.name}”. Put it, followed by an underscore, in front of "
            f"the name of every PDF in {folder}.",
            f"Rename each PDF in {folder} to REF_ and then its old name, where REF is the reference in “{file.name}”.",
        ],
        [
            f"查出文档“{file.name}”里的编号，在 {folder} 中每个 PDF 的文件名前加上该编号和一个下划线。",
            f"把 {folder} 里的每个 PDF 重命名为“编号_原文件名”，编号见文档“{file.name}”。",
        ],
    )
    legs = [editor.reading(file.path, plan.reference), prefixing(plan.reference)]
    return Subtask(wording, legs).versus(Subtask("", [prefixing(f"{plan.reference}0")]))


@graph.task("shell", "memory", "several-targets", devices=["desktop"])
def name_receipts(scene: Scene) -> Subtask:
    def naming(figure: str) -> Leg:
        names = {path: f"{folder}/{each.shop} {getattr(each, figure)}.svg" for path, each in found.items()}
        run = Shell(command=" && ".join(f"mv {quote(old)} {quote(new)}" for old, new in names.items()))
        return Leg(run, [disk.moved({scene.world[File].first(path=old): new for old, new in names.items()})])

    found, folder = data.seeded_receipts(scene.world), data.receipts_folder(scene.world)
    example = scene.t("Some Shop 12.30.svg", "某某商店 12.30.svg")
    wording = scene.say(
        [
            f"Rename every receipt in {folder} after its shop and its total, in the form “{example}”.",
            f"The pictures in {folder} need names like “{example}”: the shop as printed, a space, the total with tax.",
        ],
        [
            f"把 {folder} 里的每张收据按商家和合计重命名，格式如“{example}”。",
            f"请给 {folder} 的图片都改成“{example}”这样的名字：商家名、空格、含税合计。",
        ],
    )
    return Subtask(wording, [*_viewing(found), naming("total")]).versus(Subtask("", [naming("subtotal")]))


@graph.task("cross-app", "memory")
def quantity_to_document(scene: Scene) -> Subtask:
    (path, name, grid), (_, file, _) = some_order(scene), editor.look_alikes(scene)
    row, item = some_row(scene, grid)
    label, cell = scene.t(f"{item}: ", f"{item}："), Cell(row, QUANTITY)
    wording = scene.say(
        [
            f"Find the quantity of {item} in the sheet “{name}”. Add the line “{label}N”, with that quantity as N, "
            f"at the end of the document “{file.name}”, and save it.",
            f"End the document “{file.name}” with a new line, “{label}N”, where N is the quantity that the sheet "
            f"“{name}” gives for that item. Save it.",
        ],
        [
            f"在表格“{name}”里查出{item}的数量，在文档“{file.name}”末尾加一行“{label}N”（N 为该数量）并保存。",
            f"在文档“{file.name}”最后另起一行写“{label}N”，N 是表格“{name}”中该物品的数量，然后保存。",
        ],
    )
    neighbour = Cell(row % (grid.height - 1) + 1, QUANTITY)
    right, wrong = (editor.appending(file, label + grid.cells[each]) for each in (cell, neighbour))
    return Subtask(wording, [sheets.reading(path, cell, label + grid.cells[cell]), right]).versus(Subtask("", [wrong]))


@graph.task("cross-device", devices=["phone"])
def phone_to_desktop(scene: Scene) -> Subtask:
    def on(device: Kind, leg: Leg, words: str) -> Leg:
        saved = Added(Saving, path=path, device=device, text=containing(words))
        return replace(leg, device=device, effects=[*leg.effects, saved])

    path, first, second = (
        f"Documents/{scene.word(editor.NAMES)}.doc",
        scene.word(editor.LINES),
        scene.word(editor.LINES),
    )
    wording = scene.say(
        [
            f"On my phone, create the document {path} with just the line “{first}”, and save it. "
            f"Then open it on my computer, add “{second}” as a second line, and save it there.",
            f"Start a document on the phone that says only “{first}”, and save it as {path}. "
            f"Finish it on the desktop: add the line “{second}” below, and save.",
        ],
        [
            f"在手机上新建文档 {path}，只写一行“{first}”并保存。再到电脑上打开它，加上第二行“{second}”并保存。",
            f"先用手机写一个只有“{first}”的文档，存为 {path}；然后在电脑上于下一行补上“{second}”并保存。",
        ],
    )
    begun = on("phone", editor.creating(path, first, containing(first)), first)
    adding = editor.appending(File(path=path, data=first.encode()), second)
    return Subtask(wording, [begun, on("desktop", adding, second)]).versus(Subtask("", [begun, adding]))
