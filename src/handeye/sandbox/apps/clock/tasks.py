"""What can be done in the clock."""

from datetime import time
from typing import Any

from handeye.core.actions import AskUser
from handeye.sandbox import dates
from handeye.sandbox.apps.clock import data
from handeye.sandbox.apps.clock.data import Alarm, Countdown, WorldClock, app
from handeye.sandbox.apps.clock.screens import alarm_form, city_list, clocks, timer_form
from handeye.sandbox.tasks.effects import Added, Changed, Removed
from handeye.sandbox.tasks.route import Stage, at
from handeye.sandbox.tasks.subtask import Fact, Leg, Scene, Subtask
from handeye.sandbox.tasks.templates import Graph

graph = Graph(app)


def setting(moment: time, **more: Any) -> Leg:
    """A new alarm. `more` are other fields of `Alarm`; those not given may be anything."""
    route = [at(clocks).press("New alarm"), _saving(at(alarm_form), {"at": moment} | more)]
    return Leg(route, [Added(Alarm, at=moment, enabled=True, **more)])


def editing(alarm: Alarm, **changes: Any) -> Leg:
    route = [at(clocks).press(alarm), _saving(at(alarm_form, id=alarm.id), changes)]
    return Leg(route, [Changed(alarm, **changes)])


def switching(alarm: Alarm) -> Leg:
    return Leg([at(clocks).fill({f"alarm {alarm.id}": not alarm.enabled})], [Changed(alarm, enabled=not alarm.enabled)])


def deleting(alarm: Alarm) -> Leg:
    return Leg([at(clocks).hold(alarm).press("Delete", "Delete")], [Removed(alarm)])


def timing(seconds: int, **label: str) -> Leg:
    form = at(timer_form).fill(hours=seconds // 3600, minutes=seconds // 60 % 60, seconds=seconds % 60, **label)
    route = [at(clocks).fill(tab="Timers").press("New timer"), form.press("Start")]
    return Leg(route, [Added(Countdown, seconds=seconds, **label)])


def fresh_label(scene: Scene) -> str:
    """One that no alarm has."""
    used = {alarm.label for alarm in scene.world[Alarm]}
    return scene.pick(label for entry in scene.world.words(data.LABELS) if (label := str(scene.t(*entry))) not in used)


def some_time(scene: Scene) -> time:
    """One for which no alarm is set."""
    used = {alarm.at for alarm in scene.world[Alarm]}
    moments = (time(hour, minute) for hour in range(5, 22) for minute in range(0, 60, 5))
    return scene.pick(moment for moment in moments if moment not in used)


def _saving(stage: Stage, fields: dict[str, Any]) -> Stage:
    for name, value in fields.items():
        if name == "at":
            stage = stage.fill(hour=value.hour, minute=value.minute)
        elif name == "days":
            stage = stage.fill({f"day {day}": day in value for day in range(7)})
        else:
            stage = stage.fill({name: value})
    return stage.press("Save")


def _named(scene: Scene, days: frozenset[int]) -> str:
    *most, last = (dates.weekday(scene.world, day) for day in sorted(days))
    return str(scene.t(f"{', '.join(most)} and {last}", f"{'、'.join(most)}和{last}"))


def _looking(clock: WorldClock) -> Leg:
    return Leg([at(clocks).fill(tab="World clock").read(clock, f"{clock.city}: {clock.ahead:+} h")])


@graph.task("wheel", then=["retime", "repeat"])
def set_alarm(scene: Scene) -> Subtask:
    moment, label, days = some_time(scene), fresh_label(scene), data.some_days(scene.rng)
    named = _named(scene, days)
    wording = scene.say(
        [
            f'Set an alarm for {moment:%H:%M} every {named}, labelled "{label}".',
            f'I need a new alarm called "{label}" that repeats on {named} at {moment:%H:%M}.',
        ],
        [
            f"设一个{moment:%H:%M}的闹钟，每{named}重复，标签是“{label}”。",
            f"添加闹钟“{label}”，每逢{named}的{moment:%H:%M}响。",
        ],
    )
    right, wrong = (setting(moment, days=each, label=label) for each in (days, days ^ {0}))
    return Subtask(wording, [right]).versus(Subtask("", [wrong]))


@graph.task("wheel", then=["set_alarm", "start_timer"])
def retime(scene: Scene) -> Subtask:
    alarm, moment = scene.pick(scene.world[Alarm]), some_time(scene)
    wording = scene.say(
        [
            f'Change the time of my "{alarm.label}" alarm to {moment:%H:%M}.',
            f'Move the alarm labelled "{alarm.label}" to {moment:%H:%M}, and change nothing else about it.',
        ],
        [
            f"把“{alarm.label}”闹钟的时间改成{moment:%H:%M}。",
            f"将标签为“{alarm.label}”的闹钟调到{moment:%H:%M}，其他不变。",
        ],
    )
    wrong = moment.replace(minute=moment.minute + 1)
    return Subtask(wording, [editing(alarm, at=moment)]).versus(Subtask("", [editing(alarm, at=wrong)]))


@graph.task(then=["set_alarm", "start_timer"])
def repeat(scene: Scene) -> Subtask:
    alarm, days = scene.world.update(scene.pick(scene.world[Alarm]), days=data.WORKDAYS), data.some_days(scene.rng)
    named = _named(scene, days)
    wording = scene.say(
        [
            f'Make my "{alarm.label}" alarm repeat only on {named}.',
            f'Set the repeat days of the alarm "{alarm.label}" to {named}, and no others.',
        ],
        [f"让“{alarm.label}”闹钟只在{named}重复。", f"把闹钟“{alarm.label}”的重复日改为{named}，其他日子不要。"],
    )
    return Subtask(wording, [editing(alarm, days=days)]).versus(
        Subtask("", [editing(alarm, days=days | data.WEEKEND | {0, 1})])
    )


@graph.task("wheel")
def start_timer(scene: Scene) -> Subtask:
    minutes, seconds = scene.pick(range(8, 46)), scene.rng.choice([10, 15, 20, 30])
    wording = scene.say(
        [
            f"Start a timer for {minutes} minutes and {seconds} seconds.",
            f"In Clock, count down {minutes} min {seconds} s.",
        ],
        [f"开始一个{minutes}分{seconds}秒的计时器。", f"用时钟倒计时{minutes}分{seconds}秒。"],
    )
    return Subtask(wording, [timing(minutes * 60 + seconds)]).versus(Subtask("", [timing(minutes * 60)]))


@graph.task("long-press")
def delete(scene: Scene) -> Subtask:
    alarm = scene.pick(scene.world[Alarm])
    twin = scene.plant(Alarm(at=some_time(scene), label=alarm.label, days=alarm.days))
    alarm, twin = scene.rng.sample([alarm, twin], 2)
    wording = scene.say(
        [
            f'Delete the "{alarm.label}" alarm that is set for {alarm.at:%H:%M}.',
            f'I have two alarms called "{alarm.label}". Remove the {alarm.at:%H:%M} one.',
        ],
        [
            f"删除{alarm.at:%H:%M}的那个“{alarm.label}”闹钟。",
            f"我有两个“{alarm.label}”闹钟，把{alarm.at:%H:%M}的删掉。",
        ],
    )
    return Subtask(wording, [deleting(alarm)]).versus(Subtask("", [deleting(twin)]))


@graph.task("several-targets")
def lie_in(scene: Scene) -> Subtask:
    alarms = sorted(scene.world[Alarm], key=lambda alarm: alarm.at)
    for alarm, days in zip(scene.rng.sample(alarms, 3), [data.WEEKEND, frozenset({2, 5}), data.WORKDAYS], strict=True):
        scene.world.update(alarm, days=days, enabled=True)
    for alarm in scene.world[Alarm].where(days=frozenset()):  # which might ring on any day
        scene.world.update(alarm, enabled=False)
    legs = [switching(alarm) for alarm in scene.world[Alarm].where(enabled=True) if 5 in alarm.days]
    wording = scene.say(
        [
            "Switch off every alarm that would ring on a Saturday. Do not edit or delete any.",
            "I want quiet Saturdays: turn off all the alarms whose days include Saturday, using just their switches.",
        ],
        [
            "关闭所有周六会响的闹钟，不要修改或删除它们。",
            "我周六想清静一下：凡是重复日包含周六的闹钟，都只把开关关掉。",
        ],
    )
    return Subtask(wording, legs).versus(Subtask("", legs[:-1]))


@graph.task("question", "ranking")
def first_on_day(scene: Scene) -> Subtask:
    day, world = scene.rng.randrange(7), scene.world
    for alarm in world[Alarm].where(days=frozenset()):
        world.update(alarm, enabled=False)
    for alarm in scene.rng.sample(list(world[Alarm]), 2):
        world.update(alarm, days=alarm.days | {day}, enabled=True)
    ringing = sorted((each for each in world[Alarm] if each.enabled and day in each.days), key=lambda each: each.at)
    name = dates.weekday(world, day)
    wording = scene.say(
        [
            f"What is the label of the alarm that goes off first every {name}?",
            f"Of the alarms that are on, which rings earliest on {name}s? Give its label.",
        ],
        [f"每{name}最先响的闹钟，标签是什么？", f"已开启的闹钟里，{name}响得最早的是哪个？请给出它的标签。"],
    )
    right, wrong = (Subtask(wording, [Leg([at(clocks).read(each, each.label)])], each.label) for each in ringing[:2])
    return right.versus(wrong)


@graph.task("search")
def add_city(scene: Scene) -> Subtask:
    def adding(city: str) -> list[Leg]:
        route = [at(clocks).fill(tab="World clock").press("Add city"), at(city_list).fill(search=city).press(city)]
        return [Leg(route, [Added(WorldClock, city=city)])]

    new = [city for city in data.cities(scene.world) if not scene.world[WorldClock].where(city=city)]
    city, other = scene.pick(new), scene.pick(new)
    wording = scene.say(
        [f"Add {city} to my world clock.", f"I want the Clock app to show the time in {city} too."],
        [f"把{city}加到世界时钟。", f"我想在时钟里也看到{city}的时间，帮我加上。"],
    )
    return Subtask(wording, adding(city)).versus(Subtask("", adding(other)))


@graph.task("memory", "wheel")
def alarm_abroad(scene: Scene) -> Subtask:
    clock, moment = scene.pick(scene.world[WorldClock]), some_time(scene)
    there = moment.replace(hour=(moment.hour + clock.ahead) % 24)
    wording = scene.say(
        [
            f"Set an alarm that rings when it is {there:%H:%M} in {clock.city}, going by my world clock.",
            f"I must call {clock.city} at {there:%H:%M} their time. See my world clock and set an alarm for then.",
        ],
        [
            f"按我的世界时钟，设一个在{clock.city}时间{there:%H:%M}响的闹钟。",
            f"我要在{clock.city}当地时间{there:%H:%M}打电话，看一下世界时钟，设好那一刻的闹钟。",
        ],
    )
    return Subtask(wording, [_looking(clock), setting(moment)]).versus(Subtask("", [setting(there)]))


@graph.task("ask-user", "wheel")
def alarm_without_time(scene: Scene) -> Subtask:
    moment, label = some_time(scene), fresh_label(scene)
    wording = scene.say(
        [f'Set a new alarm labelled "{label}".', f'I need an alarm called "{label}", so that I am not late.'],
        [f"添加一个标签为“{label}”的闹钟。", f"帮我设个叫“{label}”的闹钟，免得我错过。"],
    )
    question = AskUser(text=scene.t("What time should it ring?", "闹钟定在几点？"))
    fact = Fact("time|when|几点|时间|时候", f"{moment:%H:%M}")
    guess = Subtask("", [setting(some_time(scene), label=label)])
    return Subtask(wording, [Leg(question), setting(moment, label=label)], facts=[fact]).versus(guess)
