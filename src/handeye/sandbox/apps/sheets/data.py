"""The sheets that a world starts with, and the note on their format."""

import random

from handeye.sandbox.app import App
from handeye.sandbox.apps.files.data import SHELVES, documents_folder
from handeye.sandbox.apps.sheets.grid import Grid
from handeye.sandbox.records import File
from handeye.sandbox.world import World

CSS = """
.app-sheets .content.spread { flex-flow: row wrap; align-items: flex-start; gap: 12px; }
.app-sheets .squares { display: grid; flex: none; font-size: .92em; background: var(--raised); }
.app-sheets .squares > * {
  height: 30px; line-height: 29px; padding: 0 6px; border: solid var(--rule); border-width: 0 1px 1px 0;
}
.app-sheets .squares > .edge { background: var(--soft); color: var(--faint); text-align: center; padding: 0; }
.app-sheets .squares > .current { outline: 2px solid var(--accent); outline-offset: -2px; }
.app-sheets .name-box { width: 44px; text-align: center; font-weight: 700; }
.app-sheets .header .field { padding: 5px 10px; min-height: 32px; border-radius: 4px; }
.app-sheets .charts { width: 340px; margin: 0 8px 12px; } .app-sheets .charts .card { padding-top: 2px; gap: 2px; }
.app-sheets .plot svg { display: block; width: 100%; height: 130px; fill: var(--accent); }
.app-sheets .plot polyline { fill: none; stroke: var(--accent); stroke-width: 3; vector-effect: non-scaling-stroke; }
.app-sheets .plot { border-bottom: 1px solid var(--faint); } .app-sheets .ticks { gap: 1px; font-size: 10px; }
.app-sheets .pie { width: 140px; height: 140px; border-radius: 50%; flex: none; }
.app-sheets .swatch { width: 10px; height: 10px; flex: none; }
"""
app = App("sheets", ("Sheets", "表格"), "sheet", hue=148, css=CSS)

FORMAT_HELP = (
    """A .sheet file is plain text, which a script can edit.
The first line is: #sheet 1
Each further line is a row, from row 1 on, with a tab between its cells.
A cell that begins with = is a formula. It may use + - * / ^, comparisons, cells such as B2, ranges such as B2:B9, \
and SUM, AVERAGE, MIN, MAX, COUNT and IF.
A chart is a line at the end, such as: #chart bar A1:B7 Its title
The kinds are bar, line and pie. Labels come from the range's first column, and numbers from its last.
Sheets reads a file when it is opened, and again on File > Reload from disk. Saving writes the whole file.""",
    """.sheet 文件是纯文本，可以用脚本修改。
第一行固定为：#sheet 1
其后每一行对应表格的一行（从第 1 行起），单元格之间用制表符分隔。
以 = 开头的单元格是公式，可使用 + - * / ^、比较运算、B2 这样的单元格、B2:B9 这样的区域，\
以及 SUM、AVERAGE、MIN、MAX、COUNT 和 IF。
图表是文件末尾的一行，例如：#chart bar A1:B7 图表标题
类型有 bar、line 和 pie。标签取自区域的第一列，数值取自最后一列。
“表格”只在打开文件和选择“文件 > 从磁盘重新载入”时读取文件，保存时会写入整个文件。""",
)
TITLES = [
    ("Office order", "办公采购"),
    ("Studio stock", "工作室库存"),
    ("Club supplies", "社团物资"),
    ("School order", "学校采购"),
    ("Fair stall", "展位用品"),
    ("Library order", "图书馆采购"),
    ("Clinic supplies", "诊所物资"),
    ("Lab stock", "实验室库存"),
]
GOODS = [
    *(("Pens", "签字笔"), ("Pencils", "铅笔"), ("Folders", "文件夹"), ("Binders", "活页夹")),
    *(("Markers", "记号笔"), ("Erasers", "橡皮"), ("Tape", "胶带"), ("Glue", "胶水")),
    *(("Labels", "标签纸"), ("Stamps", "印章"), ("Cables", "数据线"), ("Batteries", "电池")),
    *(("Mugs", "马克杯"), ("Lamps", "台灯"), ("Scissors", "剪刀"), ("Rulers", "直尺")),
    *(("Clips", "回形针"), ("Staplers", "订书机"), ("Notepads", "便签本"), ("Envelopes", "信封")),
]


def orders(world: World) -> list[tuple[str, str]]:
    """The paths of each seeded sheet, and of the same for the year before."""
    rng, year = world.rng("orders"), world.variant.start.year
    stems = [f"{documents_folder(world, rng.choice(SHELVES))}/{world.t(*title)}" for title in world.words(TITLES)]
    return [(f"{stem} {year}.sheet", f"{stem} {year - 1}.sheet") for stem in stems]


@app.seed(File)
def seed(world: World, rng: random.Random) -> None:
    t = world.t
    head = t("Item", "物品"), t("Quantity", "数量"), t("Price", "单价"), t("Cost", "金额")
    for paths in orders(world):
        goods = [t(*each) for each in rng.sample(world.words(GOODS), rng.randint(6, 8))]
        for path in paths:
            figures = zip(
                goods, rng.sample(range(2, 90), len(goods)), rng.sample(range(2, 40), len(goods)), strict=True
            )
            rows = [(*row, f"=B{y}*C{y}") for y, row in enumerate(figures, 2)]
            world.add(File(path=path, data=Grid.of([head, *rows]).stored().encode()))
    world.add(File(path=f"Documents/{t('About sheet files', '表格文件说明')}.txt", data=t(*FORMAT_HELP).encode()))
