"""The clock's records, and what a new world holds."""

import random
from datetime import datetime, time

from handeye.sandbox import dates
from handeye.sandbox.app import App
from handeye.sandbox.pools import pairs
from handeye.sandbox.records import Record, record
from handeye.sandbox.world import World

CSS = """
.app-clock .alarm { padding: 8px 16px; border-bottom: 1px solid var(--rule); }
.app-clock .face { font-size: 2.1em; line-height: 1.15; }
.app-clock .alarm .toggle .grow { display: none; }
.app-clock .alarm .toggle { gap: 0; }
.app-clock .week { gap: 4px; justify-content: space-between; }
.app-clock .week .check { display: none; }
.app-clock .week .toggle { width: 42px; height: 42px; border-radius: 50%; background: var(--soft); font-size: 13px; }
.app-clock .week .toggle:has(.checked) { background: var(--accent); color: var(--on-accent); }
.app-clock .week .text { text-align: center; }
.app-clock .drum { align-items: center; gap: 2px; }
"""
app = App("clock", ("Clock", "时钟"), "alarm-clock", hue=262, devices=("phone",), css=CSS)

WORKDAYS, WEEKEND = frozenset(range(5)), frozenset({5, 6})
SOUNDS = dict(pairs("Chimes = 风铃 | Birdsong = 鸟鸣 | Ripple = 涟漪 | Radar = 雷达 | Sunrise = 日出"))
LABELS = pairs("""
Wake up = 起床 | Get up = 早起 | Gym = 健身 | Morning run = 晨跑 | Vitamins = 吃维生素 | Medicine = 吃药
School run = 送孩子 | School pick-up = 接孩子 | Walk the dog = 遛狗 | Feed the cat = 喂猫 | Stretch = 拉伸
Meditate = 冥想 | Water plants = 浇花 | Bins out = 倒垃圾 | Early bus = 早班车 | Late train = 末班车 | Nap = 午睡
Bedtime = 睡觉 | Call home = 给家里打电话 | Call the bank = 给银行打电话 | Laundry = 洗衣服 | Dishes = 洗碗
Study = 学习 | Reading = 阅读 | Timesheet = 填工时 | Clock in = 打卡 | Pack lunch = 带午饭 | Start dinner = 做晚饭
Guitar = 练吉他 | Violin = 练小提琴 | Eye drops = 滴眼药水 | Drink water = 喝水 | Market = 买菜 | Bakery = 买面包
Parcel = 取快递 | Parking = 挪车 | Diary = 写日记 | Backup = 备份 | Podcast = 听播客 | News = 看新闻
""")
# Hours from Greenwich. There is no summer time in the sandbox.
_ZONES = {
    -10: "Honolulu = 檀香山",
    -8: "Vancouver = 温哥华 | Seattle = 西雅图 | San Diego = 圣迭戈",
    -7: "Denver = 丹佛 | Calgary = 卡尔加里",
    -6: "Chicago = 芝加哥 | Mexico City = 墨西哥城",
    -5: "Toronto = 多伦多 | Lima = 利马",
    -4: "Santiago = 圣地亚哥 | Halifax = 哈利法克斯",
    -3: "São Paulo = 圣保罗 | Montevideo = 蒙得维的亚",
    1: "Paris = 巴黎 | Berlin = 柏林 | Bern = 伯尔尼 | Lagos = 拉各斯",
    2: "Cairo = 开罗 | Helsinki = 赫尔辛基",
    3: "Nairobi = 内罗毕 | Istanbul = 伊斯坦布尔",
    4: "Dubai = 迪拜 | Baku = 巴库",
    5: "Karachi = 卡拉奇 | Tashkent = 塔什干",
    7: "Bangkok = 曼谷 | Jakarta = 雅加达",
    9: "Tokyo = 东京 | Seoul = 首尔",
    10: "Sydney = 悉尼 | Melbourne = 墨尔本",
    12: "Auckland = 奥克兰",
}
CITIES = [(names, zone) for zone, entries in _ZONES.items() for names in pairs(entries)]


@record
class Alarm(Record):
    at: time
    label: str = ""
    days: frozenset[int] = frozenset()  # Monday is 0; with none, it rings once
    enabled: bool = True
    sound: str = "Chimes"
    snooze: bool = True


@record
class Countdown(Record):
    seconds: int
    started: datetime
    label: str = ""


@record
class WorldClock(Record):
    city: str
    ahead: int  # hours, of the time at home


def cities(world: World) -> dict[str, int]:
    """How many hours each is ahead of home."""
    home = 8 if world.variant.language == "zh" else 0
    return {str(world.t(*names)): zone - home for names, zone in world.words(CITIES)}


def repeats(world: World, days: frozenset[int]) -> str:
    named = {
        frozenset[int](): ("Once", "仅一次"),
        WORKDAYS: ("Weekdays", "周一至周五"),
        WEEKEND: ("Weekends", "周末"),
        WORKDAYS | WEEKEND: ("Every day", "每天"),
    }
    return world.t(*named[days]) if days in named else " ".join(dates.weekday(world, day)[:3] for day in sorted(days))


def some_days(rng: random.Random) -> frozenset[int]:
    return frozenset(rng.sample(range(7), rng.randint(2, 3)))


@app.seed(Alarm, WorldClock)
def seed(world: World, rng: random.Random) -> None:
    labels, minutes = rng.sample(world.words(LABELS), 11), rng.sample(range(5 * 60, 22 * 60, 5), 11)
    for label, minute in zip(labels, minutes, strict=True):
        days = rng.choice([frozenset[int](), WORKDAYS, WEEKEND, WORKDAYS | WEEKEND, some_days(rng)])
        world.add(
            Alarm(at=time(minute // 60, minute % 60), label=str(world.t(*label)), days=days, enabled=rng.random() < 0.6)
        )
    for city, ahead in rng.sample(list(cities(world).items()), 4):
        world.add(WorldClock(city=city, ahead=ahead))
