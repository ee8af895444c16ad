"""The calendar's screens."""

import re
from calendar import monthrange
from dataclasses import replace
from datetime import date, time, timedelta
from functools import partial
from itertools import groupby
from typing import Any

from handeye.sandbox import dates
from handeye.sandbox.apps.calendar.data import CALENDARS, Event, app, clashes, in_order, invitee, parse_time
from handeye.sandbox.apps.contacts import Contact
from handeye.sandbox.ui.kit import (
    avatar,
    badge,
    box,
    button,
    empty,
    heading,
    icon_button,
    item,
    line,
    menu,
    pair,
    row,
    text,
)
from handeye.sandbox.ui.node import Child, Control, Handler, Node, Popup
from handeye.sandbox.ui.ui import UI, Invalid

_BETWEEN_NAMES = re.compile(r"[,;，；、]")


@app.screen
def overview(ui: UI) -> Node:
    t, today, events = ui.t, ui.world.now.date(), in_order(ui.world[Event])
    header = [ui.search(t("Search events", "搜索日程"))]
    chosen = date.fromisoformat(ui.get("day", today.isoformat()))
    body: Child
    if query := ui["search"].strip().casefold():
        found = [each for each in events if query in " ".join([each.title, each.place, *each.invitees]).casefold()]
        body = _agenda(ui, found)
    else:
        header.append(ui.tabs("view", [t("Month", "月"), t("Agenda", "日程")]))
        if ui["view"] == "Month":
            listed = _agenda(ui, [each for each in events if each.day == chosen])
            body = _month(ui, chosen, events), listed
        else:
            body = _agenda(ui, [each for each in events if each.day >= today])

    def new() -> None:
        ui.go(form)
        assert ui.running
        ui.running.stack[-1].values["day"] = chosen.isoformat()

    return ui.page(
        app.named(ui.world),
        body,
        header=header,
        main=("plus", t("New event", "新建日程"), new),
        actions=button(t("Today", "今天"), partial(ui.set, "day", today.isoformat()), "plain small"),
    )


@app.screen
def details(ui: UI, id: int) -> Node:
    t, event = ui.t, ui.world[Event][id]
    count, others = len(event.invitees), clashes(ui.world[Event], event)
    guests: Child = [
        heading(t(f"Invitees ({count})", f"参与人（{count}）")),
        [row(name, lead=avatar(name)) for name in sorted(event.invitees)],
    ]
    return ui.page(
        t("Event", "日程详情"),
        text(event.title, "big bold"),
        bool(others) and text(_clash_words(ui, others), "bad small"),
        pair(t("Date", "日期"), dates.long(ui.world, event.day)),
        pair(t("Time", "时间"), event.span),
        pair(t("Location", "地点"), event.place or "—"),
        pair(t("Calendar", "所属日历"), t(*CALENDARS[event.calendar])),
        event.details and [heading(t("Description", "备注")), text(event.details, key="Description")],
        count > 0 and box(guests, css="guests", key="Invitees"),
        actions=[
            icon_button("pencil", t("Edit", "编辑"), ui.to(form, id=id)),
            icon_button("trash-2", t("Delete", "删除"), _deletion(ui, event)),
        ],
        css="pad",
    )


@app.screen
def form(ui: UI, id: int | None = None) -> Node:
    t, world = ui.t, ui.world
    old = world[Event][id] if id else Event(title="", day=world.now.date(), start=time(9), end=time(10))
    calendars = {name: t(*labels) for name, labels in CALENDARS.items()}
    hint = t("Names or emails, with commas", "姓名或邮箱，用逗号分隔")
    fields = [
        ui.field("title", t("Title", "标题"), old.title),
        ui.day("day", t("Date", "日期"), old.day),
        line(
            ui.field("start", t("Starts", "开始时间"), f"{old.start:%H:%M}"),
            ui.field("end", t("Ends", "结束时间"), f"{old.end:%H:%M}"),
        ),
        ui.field("place", t("Location", "地点"), old.place),
        ui.field("invitees", t("Invitees", "参与人"), ", ".join(sorted(old.invitees)), hint=hint, lines=2),
        _suggestions(ui),
        ui.choice("calendar", t("Calendar", "所属日历"), calendars, old.calendar),
        ui.field("details", t("Description", "备注"), old.details, lines=3),
    ]

    def save() -> None:
        if id:
            world.update(old, **_entered(ui, old))
        else:
            world.add(Event(**_entered(ui, old)))
        ui.toast(t("Event saved", "已保存"))
        ui.back()

    saving: Handler = save
    try:
        others = clashes(world[Event], replace(old, **_entered(ui, old)))
    except Invalid:  # which saving will show
        others = []
    if others:
        warning = partial(text, _clash_words(ui, others), "dim")
        saving = ui.dialog(t("This time is taken", "时间冲突"), warning, t("Save anyway", "仍然保存"), save)
    title = t("Edit event", "编辑日程") if id else t("New event", "新建日程")
    return ui.page(title, fields, actions=button(t("Save", "保存"), saving, "primary small"), css="pad")


def _entered(ui: UI, old: Event) -> dict[str, Any]:
    def moment(name: str) -> time:
        if (parsed := parse_time(ui[name])) is None:
            raise Invalid(name, ui.t("Use a time such as 14:30", "请按 14:30 的格式填写"))
        return parsed

    def guest(written: str) -> str:
        if not (name := written if written in old.invitees else invitee(ui.world, written)):
            raise Invalid("invitees", ui.t(f"{written} is not in your contacts", f"通讯录里没有“{written}”"))
        return name

    title, start, end = ui.required("title"), moment("start"), moment("end")
    if end <= start:
        raise Invalid("end", ui.t("Must be after the start", "须晚于开始时间"))
    guests = frozenset(map(guest, filter(None, _names(ui))))
    texts = {name: ui[name].strip() for name in ("place", "calendar", "details")}
    return {
        "title": title,
        "day": date.fromisoformat(ui["day"]),
        "start": start,
        "end": end,
        "invitees": guests,
    } | texts


def _names(ui: UI) -> list[str]:
    return [name.strip() for name in _BETWEEN_NAMES.split(ui["invitees"].replace("\n", ","))]


def _suggestions(ui: UI) -> Child:
    *done, begun = _names(ui)
    if ui.screen.focus != "invitees" or not begun or invitee(ui.world, begun):
        return None

    def complete(name: str) -> None:
        ui.set("invitees", written := ", ".join([*done, name, ""]))
        ui.screen.selection = (len(written),) * 2

    names = sorted(person.name for person in ui.world[Contact] if begun.casefold() in person.name.casefold())
    return box([button(name, partial(complete, name), "small") for name in names[:3]], css="wrap")


def _month(ui: UI, chosen: date, events: list[Event]) -> Node:
    today, first = ui.world.now.date(), chosen.replace(day=1)
    days = [first + timedelta(offset) for offset in range(monthrange(first.year, first.month)[1])]
    control = Control("day", "options", chosen.isoformat(), today.isoformat(), partial(ui.set, "day"))

    def turn(icon_name: str, label: str, day: date) -> Node:
        node = icon_button(icon_name, label, partial(control.set, day.isoformat()))
        node.leads_to = ("day", day.isoformat())
        return node

    def cell(day: date) -> Node:
        dots = [box(css=f"dot {event.calendar}") for event in events if event.day == day][:4]
        number = box(str(day.day), css=f"day {'on' * (day == chosen)} {'today' * (day == today)}")
        node = box(number, box(dots, css="dots"), css="date", role="option", key=day.isoformat())
        node.label, node.states = dates.short(ui.world, day), ("selected",) * (day == chosen)
        node.on, node.leads_to = partial(control.set, day.isoformat()), ("day", day.isoformat())
        return node

    top = line(
        turn("chevron-left", ui.t("Previous month", "上个月"), first - timedelta(1)),
        text(dates.month(ui.world, first), "grow centre bold"),
        turn("chevron-right", ui.t("Next month", "下个月"), days[-1] + timedelta(1)),
    )
    initials = [box(initial, css="text small dim") for initial in ui.t("MTWTFSS", "一二三四五六日")]
    grid = box(initials, [box() for _ in range(first.weekday())], map(cell, days), css="month")
    return box(top, grid, css="", control=control, key="day")


def _agenda(ui: UI, events: list[Event]) -> Child:
    t, everything = ui.t, list(ui.world[Event])

    def entry(event: Event) -> Node:
        edit = item(t("Edit", "编辑"), ui.to(form, id=event.id), "pencil")
        return row(
            event.title,
            " · ".join(filter(None, [event.span, event.place])),
            on=ui.to(details, id=event.id),
            hold=menu(lambda: [edit, item(t("Delete", "删除"), _deletion(ui, event), "trash-2")]),
            key=event,
            lead=box(css=f"stripe {event.calendar}"),
            trail=bool(clashes(everything, event)) and badge(t("Clash", "冲突"), "bad"),
        )

    days = groupby(events, key=lambda event: event.day)
    listed: list[Child] = [[heading(dates.long(ui.world, day)), list(map(entry, theirs))] for day, theirs in days]
    return listed or empty("calendar-x", t("No events", "没有日程"))


def _clash_words(ui: UI, others: list[Event]) -> str:
    named = ", ".join(f"{other.title} ({other.span})" for other in others)
    return ui.t(f"Clashes with {named}", f"与 {named} 冲突")


def _deletion(ui: UI, event: Event) -> Popup:
    question = ui.t(f"Delete “{event.title}”?", f"删除“{event.title}”？")
    when = f"{dates.long(ui.world, event.day)} {event.span}"
    return ui.confirm(question, ui.t("Delete", "删除"), partial(ui.world.remove, event), when)
