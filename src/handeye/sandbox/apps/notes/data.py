"""Notes' records, and what a new world holds."""

import random
from datetime import datetime, timedelta

from handeye.sandbox import people
from handeye.sandbox.app import App
from handeye.sandbox.pools import pairs
from handeye.sandbox.records import Record, record
from handeye.sandbox.world import World

CSS = """
.app-notes .paper { line-height: 1.6; }
.app-notes .task-row { padding: 2px 4px; border-bottom: 1px solid var(--rule); }
.app-notes .task-row .toggle { flex: 1; }
.app-notes .task-row .toggle:has(.checked) .text { text-decoration: line-through; color: var(--faint); }
"""
app = App("notes", ("Notes", "备忘录"), "notebook-pen", hue=38, devices=("phone", "desktop"), css=CSS)

FOLDERS = pairs("Home = 家里 | Family = 家庭 | Plans = 计划 | Projects = 项目 | Personal = 个人 | Hobbies = 爱好")
ARCHIVE = ("Archive", "归档")
TOPICS = pairs("""
Housewarming = 乔迁宴 | Garden party = 花园派对 | Wedding = 婚礼 | Road trip = 自驾游 | Book club = 读书会
Picnic = 野餐 | Marathon = 马拉松 | Film night = 电影之夜 | Reunion = 同学会 | Camping = 露营 | Workshop = 工作坊
Birthday = 生日会 | Ski trip = 滑雪之旅 | Charity sale = 义卖 | Photo show = 摄影展 | Team outing = 团建
""")
KINDS = {
    "budget": ("budget", "预算"),
    "booking": ("booking", "预订"),
    "ideas": ("ideas", "想法"),
    "checklist": ("checklist", "清单"),
}
THINGS = pairs("""
Paper cups = 纸杯 | Paper plates = 纸盘 | Batteries = 电池 | Charger = 充电器 | Umbrella = 雨伞 | Raincoat = 雨衣
Name tags = 名牌 | Markers = 记号笔 | Tape = 胶带 | Scissors = 剪刀 | Speaker = 音箱 | Tripod = 三脚架 | Snacks = 零食
Fruit = 水果 | First-aid kit = 急救包 | Sunscreen = 防晒霜 | Blanket = 毯子 | Folding chairs = 折叠椅 | Torch = 手电筒
Candles = 蜡烛 | Bin bags = 垃圾袋 | Napkins = 餐巾纸 | Thermos = 保温杯 | Ice box = 保温箱
""")
_IDEAS = pairs("""
Start early to beat the traffic = 早点出发，避开堵车 | Keep the guest list short = 人数不要太多
Make a shared photo album = 建一个共享相册 | Have a plan for rain = 准备下雨的备选方案
Borrow rather than buy = 能借的就不买 | Ask about allergies = 问清楚有没有忌口
Put a playlist together = 整理一份歌单 | Send a reminder the day before = 提前一天提醒大家
Take a group photo first = 先拍一张合影 | Split the costs afterwards = 结束后再分摊费用
""")


@record
class NoteFolder(Record):
    name: str


@record
class Note(Record):
    """A checklist has `items` in place of a body."""

    incidental = ("edited",)
    title: str
    edited: datetime
    body: str = ""
    folder: str = ""
    pinned: bool = False
    checklist: bool = False
    items: tuple[str, ...] = ()
    ticked: frozenset[str] = frozenset()

    @property
    def content(self) -> str:
        return "\n".join(self.items) or self.body


def title_of(world: World, topic: tuple[str, str], kind: tuple[str, str]) -> str:
    return str(world.t(f"{topic[0]} {kind[0]}", topic[1] + kind[1]))


def reference(rng: random.Random) -> str:
    return f"{''.join(rng.sample('ACEFHKMNPRTWX', 2))}-{rng.randrange(10_000, 100_000)}"


def budget_text(world: World, rng: random.Random, total: int) -> str:
    venue, food = rng.randrange(total // 5, total // 2), rng.randrange(total // 10, total // 3)
    labels = pairs("Venue = 场地 | Food = 餐饮 | Other = 其他 | Total = 合计")
    sums = zip(labels, (venue, food, total - venue - food, total), strict=True)
    lines = [f"{world.t(*label)}{world.t(': ', '：')}{world.money(amount)}" for label, amount in sums]
    return "\n".join([world.t("Rough figures so far", "目前的粗略估算"), *lines])


def booking_text(world: World, rng: random.Random, code: str, phone: str = "") -> str:
    name, phone = people.names(world, rng, 1)[0], phone or people.phone_number(rng)
    return str(
        world.t(
            f"Confirmed by phone\nContact: {name}\nPhone: {phone}\nReference: {code}",
            f"已电话确认\n联系人：{name}\n电话：{phone}\n预订号：{code}",
        )
    )


@app.seed(Note, NoteFolder)
def seed(world: World, rng: random.Random) -> None:
    def some(pool: list[tuple[str, str]], count: int) -> tuple[str, ...]:
        return tuple(str(world.t(*entry)) for entry in rng.sample(world.words(pool), count))

    folders = some(FOLDERS, 3)
    for name in (*folders, str(world.t(*ARCHIVE))):
        world.add(NoteFolder(name=name))
    for topic in world.words(TOPICS):
        folder, items = rng.choice(folders), some(THINGS, rng.randint(6, 8))
        bodies = {
            "budget": budget_text(world, rng, rng.randrange(300, 3000, 10)),
            "booking": booking_text(world, rng, reference(rng)),
            "ideas": "\n".join(some(_IDEAS, 3)),
        }
        for kind, words in KINDS.items():
            listed = () if kind in bodies else items
            note = Note(
                title=title_of(world, topic, words),
                edited=world.now - timedelta(minutes=rng.randrange(30, 90_000)),
                body=bodies.get(kind, ""),
                folder=folder if rng.random() < 0.75 else "",
                pinned=rng.random() < 0.07,
                checklist=bool(listed),
                items=listed,
                ticked=frozenset(listed and rng.sample(listed, rng.randint(0, 2))),
            )
            world.add(note)
