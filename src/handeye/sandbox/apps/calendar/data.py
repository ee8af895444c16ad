"""Events, the rules that they follow, and the calendar's tools."""

import random
import re
from collections.abc import Iterable
from dataclasses import asdict
from datetime import date, datetime, time, timedelta
from typing import Any

from handeye.core.errors import ActionFailed
from handeye.sandbox.app import App
from handeye.sandbox.apps.contacts import Contact
from handeye.sandbox.pools import pairs
from handeye.sandbox.records import Record, record
from handeye.sandbox.tasks.effects import plain
from handeye.sandbox.world import World

CSS = """
.app-calendar .month { display: grid; grid-template-columns: repeat(7, 1fr); padding: 0 12px 8px; }
.app-calendar .month > .text { text-align: center; padding: 4px 0; }
.app-calendar .date { height: 46px; display: flex; flex-direction: column; align-items: center; gap: 3px; }
.app-calendar .date .day { width: 32px; height: 32px; }
.app-calendar .dots { display: flex; gap: 3px; }
.app-calendar .dot { width: 5px; height: 5px; border-radius: 50%; background: var(--accent); }
.app-calendar .stripe { width: 5px; height: 36px; border-radius: 3px; background: var(--accent); flex: none; }
.app-calendar .guests .row { padding-inline: 0; }
.app-calendar .personal { background: #e08a1e; }
.app-calendar .line:has(> .labelled) { align-items: flex-start; }
.wide .app-calendar .date { height: 42px; border-top: 1px solid var(--rule); padding-top: 2px; gap: 1px; }
"""
app = App("calendar", ("Calendar", "日历"), "calendar-days", hue=172, devices=("phone", "desktop"), css=CSS)

HORIZON = 35  # days ahead that are seeded
CALENDARS = {"work": ("Work", "工作"), "personal": ("Personal", "个人")}
PROJECTS = pairs("""
Atlas = 北斗 | Beacon = 灯塔 | Cedar = 雪松 | Delta = 江河 | Ember = 星火 | Falcon = 猎鹰 | Granite = 磐石
Harbour = 港湾 | Iris = 鸢尾 | Juniper = 青柏 | Kite = 风筝 | Lotus = 莲花 | Maple = 红枫 | Nimbus = 祥云
Orbit = 天轨 | Pebble = 卵石
""")
_KINDS = pairs("kickoff = 项目启动会 | review = 项目评审会 | demo = 项目演示会 | planning = 项目规划会")
_PERSONAL = pairs("""
Dentist = 看牙医 | Eye test = 验光 | Haircut = 理发 | Car service = 汽车保养 | Yoga class = 瑜伽课 | Swimming = 游泳
Piano lesson = 钢琴课 | Pottery class = 陶艺课 | Parents' meeting = 家长会 | Family lunch = 家庭聚餐
""")
ROOMS = pairs("""
Room 204 = 204会议室 | Room 305 = 305会议室 | Room 240 = 240会议室 | Room 350 = 350会议室 | Main hall = 大礼堂
Library = 图书室 | East lounge = 东区休息室 | West lounge = 西区休息室 | Studio = 演播室 | Roof terrace = 屋顶露台
""")


@record
class Event(Record):
    title: str
    day: date
    start: time
    end: time
    place: str = ""
    invitees: frozenset[str] = frozenset()  # contacts' names, or others' email addresses
    calendar: str = "personal"
    details: str = ""

    @property
    def minutes(self) -> int:
        return (self.end.hour - self.start.hour) * 60 + self.end.minute - self.start.minute

    @property
    def span(self) -> str:
        return f"{self.start:%H:%M}–{self.end:%H:%M}"


def after(start: time, minutes: int) -> time:
    return (datetime.combine(date(2000, 1, 1), start) + timedelta(minutes=minutes)).time()


def in_order(events: Iterable[Event]) -> list[Event]:
    return sorted(events, key=lambda event: (event.day, event.start, event.title))


def clashes(events: Iterable[Event], event: Event) -> list[Event]:
    """The others that overlap it. One may begin as another ends."""
    same_day = (other for other in events if other.day == event.day and other.id != event.id)
    return [other for other in same_day if other.start < event.end and event.start < other.end]


def parse_time(written: str) -> time | None:
    """As people write it: 14:30, 9, 2.30 pm."""
    if not (found := re.fullmatch(r"([0-9]{1,2})(?:[:.]?([0-5][0-9]))? ?([ap]m)?", plain(written))):
        return None
    hour, minute, half = int(found[1]), int(found[2] or 0), found[3]
    if hour not in (range(1, 13) if half else range(24)):
        return None
    return time(hour % 12 + 12 * (half == "pm") if half else hour, minute)


def invitee(world: World, written: str) -> str | None:
    """The contact with this name or address, or else the address itself."""
    known = (person.name for person in world[Contact] if plain(written) in (plain(person.name), plain(person.email)))
    return next(known, written if re.fullmatch(r"\S+@\S+\.\S+", written) else None)


def title_of(world: World, project: tuple[str, str], kind: tuple[str, str]) -> str:
    return str(world.t(f"{project[0]} {kind[0]}", project[1] + kind[1]))


@app.seed(Event)
def seed(world: World, rng: random.Random) -> None:
    today, names = world.now.date(), [person.name for person in world[Contact]]
    rooms = [str(world.t(*room)) for room in world.words(ROOMS)]
    titles = [title_of(world, project, kind) for project in world.words(PROJECTS) for kind in _KINDS]
    personal = [str(world.t(*entry)) for entry in world.words(_PERSONAL)]
    days = [day for offset in range(1, HORIZON) if (day := today + timedelta(offset)).weekday() < 5]
    # Slots are two hours apart, so that nothing clashes unless a task plants it.
    slots = rng.sample([(day, hour) for day in days for hour in (10, 12, 14, 16)], len(titles) + len(personal))
    for title, (day, hour) in zip(titles + personal, slots, strict=True):
        start, fields = time(hour, rng.choice([0, 30])), dict[str, Any]()
        if title in titles:
            guests = frozenset(rng.sample(names, rng.randint(1, 4)))
            fields = {"place": rng.choice(rooms), "invitees": guests, "calendar": "work"}
        world.add(Event(title=title, day=day, start=start, end=after(start, rng.choice([30, 45, 60, 90])), **fields))
    weekly = str(world.t("Team stand-up", "团队周会"))
    world.add(Event(title=str(world.t("Evening walk", "傍晚散步")), day=today, start=time(19), end=time(19, 45)))
    for week in range(-3, 5):
        monday = today + timedelta(7 * week - today.weekday())
        world.add(Event(title=weekly, day=monday, start=time(9), end=time(9, 30), place=rooms[0], calendar="work"))


@app.tool(read_only=True)
def list_events(world: World, first_day: date, last_day: date) -> list[dict[str, Any]]:
    """The calendar's events from one day to another, both included."""
    return [_described(event) for event in in_order(world[Event]) if first_day <= event.day <= last_day]


@app.tool()
def create_event(world: World, title: str, day: date, start: time, end: time, place: str = "") -> dict[str, Any]:
    """Add an event to the calendar. Times are local, such as 14:30."""
    if not title.strip():
        raise ActionFailed("An event needs a title.")
    _check_times(start, end)
    return _described(world.add(Event(title=title.strip(), day=day, start=start, end=end, place=place.strip())))


@app.tool()
def move_event(world: World, id: int, day: date, start: time | None = None) -> dict[str, Any]:
    """Move an event to a day, and to another local start time if one is given. Its length stays."""
    event = _found(world, id)
    start = start or event.start
    _check_times(start, end := after(start, event.minutes))
    return _described(world.update(event, day=day, start=start, end=end))


@app.tool()
def delete_event(world: World, id: int) -> str:
    """Delete an event from the calendar."""
    world.remove(event := _found(world, id))
    return f"Deleted {event.title}."


def _found(world: World, id: int) -> Event:
    if not (event := world[Event].get(id)):
        raise ActionFailed(f"There is no event {id}.")
    return event


def _check_times(start: time, end: time) -> None:
    if start.tzinfo or end.tzinfo:
        raise ActionFailed("Give local times, without a time zone.")
    if end <= start:
        raise ActionFailed("An event must end after it starts, on the same day.")


def _described(event: Event) -> dict[str, Any]:
    return asdict(event) | {"invitees": sorted(event.invitees)}
