"""The clock's screens."""

from datetime import time, timedelta
from functools import partial
from typing import Any

from handeye.sandbox import dates
from handeye.sandbox.apps.clock.data import SOUNDS, Alarm, Countdown, WorldClock, app, cities, repeats
from handeye.sandbox.ui.kit import box, button, card, empty, icon_button, item, line, menu, row, text
from handeye.sandbox.ui.node import Child, Node, Popup
from handeye.sandbox.ui.ui import UI, Invalid


@app.screen
def clocks(ui: UI) -> Node:
    t = ui.t
    tabs = ui.tabs("tab", [t("Alarms", "闹钟"), t("World clock", "世界时钟"), t("Timers", "计时器")])
    body, label, view = {
        "Alarms": (_alarms, t("New alarm", "添加闹钟"), alarm_form),
        "World clock": (_world_clocks, t("Add city", "添加城市"), city_list),
        "Timers": (_timers, t("New timer", "新建计时器"), timer_form),
    }[ui["tab"]]
    return ui.page(app.named(ui.world), body(ui), header=tabs, main=("plus", label, partial(ui.go, view)))


@app.screen
def alarm_form(ui: UI, id: int | None = None) -> Node:
    t, old = ui.t, ui.world[Alarm][id] if id else Alarm(at=time(7, 30))

    def save() -> None:
        fields: dict[str, Any] = {name: ui[name] for name in ("sound", "snooze")}
        fields |= {"at": time(ui["hour"], ui["minute"]), "label": ui["label"].strip()}
        fields["days"] = frozenset(day for day in range(7) if ui[f"day {day}"])
        if id:
            ui.world.update(old, **fields)
        else:
            ui.world.add(Alarm(**fields))
        ui.toast(t("Alarm saved", "闹钟已保存"))
        ui.back()

    hour = _drum(ui, "hour", t("Hour", "时"), 24, old.at.hour)
    minute = _drum(ui, "minute", t("Minute", "分"), 60, old.at.minute)
    week = [ui.checkbox(f"day {day}", dates.weekday(ui.world, day)[:3], day in old.days) for day in range(7)]
    return ui.page(
        t("Edit alarm", "编辑闹钟") if id else t("New alarm", "添加闹钟"),
        line(hour, minute, css="middle"),
        text(t("Repeat", "重复"), "small dim"),
        line(week, css="week"),
        ui.field("label", t("Label", "标签"), old.label),
        ui.choice("sound", t("Sound", "铃声"), [t(*names) for names in SOUNDS.items()], old.sound),
        ui.switch("snooze", t("Snooze", "稍后提醒"), old.snooze),
        actions=[
            bool(id) and icon_button("trash-2", t("Delete", "删除"), _deletion(ui, old)),
            button(t("Save", "保存"), save, "primary small"),
        ],
        css="pad",
    )


@app.screen
def timer_form(ui: UI) -> Node:
    t = ui.t

    def start() -> None:
        if not (seconds := ui["hours"] * 3600 + ui["minutes"] * 60 + ui["seconds"]):
            raise Invalid("label", t("Choose a length first", "请先选择时长"))
        ui.world.add(Countdown(seconds=seconds, started=ui.world.now, label=ui["label"].strip()))
        ui.back()

    drums = [
        _drum(ui, "hours", t("Hours", "小时"), 24, 0),
        _drum(ui, "minutes", t("Minutes", "分钟"), 60, 5),
        _drum(ui, "seconds", t("Seconds", "秒"), 60, 0),
    ]
    return ui.page(
        t("New timer", "新建计时器"),
        line(drums, css="middle"),
        ui.field("label", t("Label", "标签")),
        footer=button(t("Start", "开始"), start, "primary wide"),
        css="pad",
    )


@app.screen
def city_list(ui: UI) -> Node:
    t, world = ui.t, ui.world

    def add(city: str, ahead: int) -> None:
        if not world[WorldClock].where(city=city):
            world.add(WorldClock(city=city, ahead=ahead))
        ui.back()

    search = ui.search(t("Search cities", "搜索城市"))
    found = [
        row(city, on=partial(add, city, ahead), trail=f"{world.now + timedelta(hours=ahead):%H:%M}")
        for city, ahead in sorted(cities(world).items())
        if ui["search"].strip().casefold() in city.casefold()
    ]
    return ui.page(t("Add city", "添加城市"), found or empty("globe", t("No cities", "没有找到城市")), header=search)


def _drum(ui: UI, name: str, label: str, count: int, initial: int) -> Node:
    wheel = ui.wheel(name, label, {number: f"{number:02}" for number in range(count)}, initial)
    return box(box(label, css="small dim"), wheel, css="stack drum")


def _alarms(ui: UI) -> Child:
    def entry(alarm: Alarm) -> Node:
        face, about = f"{alarm.at:%H:%M}", " · ".join(filter(None, [alarm.label, repeats(ui.world, alarm.days)]))
        words = box(text(face, f"face {'dim' * (not alarm.enabled)}"), text(about, "small dim"), css="grow")
        switch = ui.switch(
            f"alarm {alarm.id}", f"{face} {alarm.label}", alarm.enabled, lambda on: ui.world.update(alarm, enabled=on)
        )
        hold = menu(lambda: item(ui.t("Delete", "删除"), _deletion(ui, alarm), "trash-2"))
        on = ui.to(alarm_form, id=alarm.id)
        return box(words, switch, css="line alarm", role="listitem", key=alarm, on=on, hold=hold)

    alarms = sorted(ui.world[Alarm], key=lambda alarm: alarm.at)
    return [entry(alarm) for alarm in alarms] or empty("alarm-clock", ui.t("No alarms", "没有闹钟"))


def _deletion(ui: UI, alarm: Alarm) -> Popup:
    question = ui.t(f"Delete the {alarm.at:%H:%M} alarm?", f"删除 {alarm.at:%H:%M} 的闹钟？")
    return ui.confirm(question, ui.t("Delete", "删除"), partial(ui.world.remove, alarm), alarm.label)


def _world_clocks(ui: UI) -> Child:
    t, world = ui.t, ui.world

    def entry(clock: WorldClock) -> Node:
        there, hours = world.now + timedelta(hours=clock.ahead), abs(clock.ahead)
        ahead, behind = t(f"{hours} h ahead", f"快 {hours} 小时"), t(f"{hours} h behind", f"慢 {hours} 小时")
        about = f"{dates.short(world, there)} · {ahead if clock.ahead > 0 else behind}"
        hold = menu(lambda: item(t("Remove", "移除"), partial(world.remove, clock), "trash-2"))
        return row(clock.city, about, key=clock, trail=text(f"{there:%H:%M}", "face"), hold=hold, css="alarm")

    here = f"{t('Local time', '本地时间')} · {dates.long(world, world.now)}"
    home = box(text(f"{world.now:%H:%M}", "huge accent"), text(here, "dim"), css="stack middle pad")
    return home, map(entry, sorted(world[WorldClock], key=lambda clock: clock.city))


def _timers(ui: UI) -> Child:
    t = ui.t

    def entry(timer: Countdown) -> Node:
        left = timer.seconds - int((ui.world.now - timer.started).total_seconds())
        face = text(str(timedelta(seconds=left)), "face") if left > 0 else text(t("Time is up", "时间到"), "face bad")
        about = text(" · ".join(filter(None, [timer.label, str(timedelta(seconds=timer.seconds))])), "small dim")
        cancel = button(t("Cancel", "取消"), partial(ui.world.remove, timer), "small", key=timer)
        return card(line(box(face, about, css="grow"), cancel))

    timers = [entry(timer) for timer in ui.world[Countdown]]
    return box(timers, css="stack pad") if timers else empty("hourglass", t("No timers", "没有计时器"))
