"""Dates as each language writes them, whatever this machine's locale."""

from datetime import date, datetime

from handeye.sandbox.world import World

_MONTHS = "January February March April May June July August September October November December".split()  # noqa: SIM905
_WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")


def weekday(world: World, number: int) -> str:
    """Monday is 0."""
    return world.t(_WEEKDAYS[number], f"周{'一二三四五六日'[number]}")


def month(world: World, day: date) -> str:
    return world.t(f"{_MONTHS[day.month - 1]} {day.year}", f"{day.year}年{day.month}月")


def short(world: World, day: date) -> str:
    return world.t(f"{_MONTHS[day.month - 1][:3]} {day.day}", f"{day.month}月{day.day}日")


def long(world: World, day: date) -> str:
    name = weekday(world, day.weekday())
    return world.t(f"{name[:3]}, {short(world, day)}, {day.year}", f"{day.year}年{short(world, day)} {name}")


def recent(world: World, moment: datetime) -> str:
    """As lists of messages show it: the time if it is today, else the day."""
    return f"{moment:%H:%M}" if moment.date() == world.now.date() else short(world, moment)
