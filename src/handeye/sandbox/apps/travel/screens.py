"""The screens of the travel app."""

import re
from collections.abc import Callable
from datetime import date, datetime, timedelta
from functools import partial

from handeye.sandbox import dates, people
from handeye.sandbox.apps.buying import pay_button
from handeye.sandbox.apps.travel import data
from handeye.sandbox.apps.travel.data import BY_AIRLINE, FARES, Service, Traveller, Trip, app
from handeye.sandbox.ui.kit import badge, box, button, card, empty, heading, icon, icon_button, line, pair, text
from handeye.sandbox.ui.node import Handler, Node
from handeye.sandbox.ui.ui import UI, Invalid

SOMEONE_ELSE = 0
_ORDERINGS: dict[str, tuple[tuple[str, str], Callable[[Service], datetime | int]]] = {
    "earliest": (("Earliest", "出发最早"), lambda each: each.departs),
    "cheapest": (("Cheapest", "价格最低"), lambda each: each.price),
    "fastest": (("Fastest", "耗时最短"), lambda each: each.minutes),
}


@app.screen
def search(ui: UI) -> Node:
    t, cities = ui.t, people.cities(ui.world)

    def swap() -> None:
        origin, destination = ui["origin"], ui["destination"]
        ui.set("origin", destination)
        ui.set("destination", origin)

    def find() -> None:
        if ui["origin"] == ui["destination"]:
            raise Invalid("destination", t("Choose another city", "请选择其他城市"))
        if date.fromisoformat(ui["day"]) < ui.world.now.date():
            raise Invalid("day", t("This date has passed", "该日期已过"))
        ui.go(results, **{name: ui[name] for name in ("mode", "origin", "destination", "day")})

    form = card(
        line(ui.tabs("mode", {"flight": t("Flights", "机票"), "train": t("Trains", "火车票")})),
        line(
            ui.choice("origin", t("From", "出发地"), cities),
            icon_button("arrow-left-right", t("Swap", "交换"), swap),
            ui.choice("destination", t("To", "目的地"), cities, cities[1]),
        ),
        ui.day("day", t("Date", "出发日期"), ui.world.now.date() + timedelta(1)),
        button(t("Search", "查询"), find, "primary"),
        css="query",
    )
    coming = [_trip_card(ui, each) for each in _trips(ui, upcoming=True)[:1]]
    mine = button(t("My trips", "我的行程"), ui.to(trips), "plain")
    return ui.page(
        app.named(ui.world), form, coming and [heading(t("Next trip", "最近行程")), coming], actions=mine, css="pad"
    )


@app.screen
def results(ui: UI, mode: str, origin: str, destination: str, day: str) -> Node:
    when = date.fromisoformat(day)
    services = data.on_sale(ui.world, mode, origin, destination, when)
    filters, listing = _listing(
        ui, services, lambda each: ui.world.money(each.price), lambda each: ui.to(fares, ref=each.ref)
    )
    header = [text(dates.long(ui.world, when), "dim"), filters]
    return ui.page(f"{origin} → {destination}", listing, header=header, css="pad")


@app.screen
def fares(ui: UI, ref: str) -> Node:
    t, service = ui.t, data.service_of(ui.world, ref)

    def entry(key: str, fare: data.Fare) -> Node:
        about = box(text(t(*fare.name), "bold"), text(_rules(ui, fare), "small dim"), css="grow")
        price = text(ui.world.money(service.cost(key)), "bold accent")
        return card(line(about, price, icon("chevron-right", "dim")), on=ui.to(passenger, ref=ref, fare=key), key=key)

    offers = [entry(*each) for each in FARES[service.mode].items()]
    return ui.page(t("Choose a fare", "选择票价"), _summary(ui, service), offers, css="pad")


@app.screen
def passenger(ui: UI, ref: str, fare: str) -> Node:
    t = ui.t
    owner, *others = ui.world[Traveller]
    names = {owner.id: t(f"{owner.name} (me)", f"{owner.name}（本人）")} | {each.id: each.name for each in others}
    who = ui.tabs("who", names | {SOMEONE_ELSE: t("Someone else", "其他乘客")}, css="radios")
    saved = ui.world[Traveller].get(ui["who"])
    number = t("Passport number", "护照号码")

    def proceed() -> None:
        name = saved.name if saved else ui.required("name")
        document = saved.document if saved else ui.required("document").upper()
        if not re.fullmatch(r"[A-Z]\d{8}", document):
            raise Invalid("document", t("This must be a letter and eight digits", "应为1位字母加8位数字"))
        ui.go(seating, ref=ref, fare=fare, name=name, document=document)

    return ui.page(
        t("Passenger", "乘客信息"),
        card(heading(t("Who is travelling?", "选择乘客")), who),
        pair(number, saved.document)
        if saved
        else [ui.field("name", t("Full name", "姓名")), ui.field("document", number)],
        footer=button(t("Continue", "下一步"), proceed, "primary wide"),
        css="pad",
    )


@app.screen
def seating(ui: UI, ref: str, fare: str, name: str, document: str) -> Node:
    t, free = ui.t, data.seats(ui.world, data.service_of(ui.world, ref), fare)
    cabin = ui.tabs("seat", list(free), "", css="cabin")
    for option, is_free in zip(cabin.children, free.values(), strict=True):
        if isinstance(option, Node) and not is_free:
            option.on, option.states = None, ("disabled",)
    legend = t("Window: A, F · Aisle: C, D · Grey seats are taken", "靠窗：A、F · 过道：C、D · 灰色为已占")
    onward = ui.to(payment, ref=ref, fare=fare, name=name, document=document, seat=ui["seat"])
    return ui.page(
        t("Choose a seat", "选择座位"),
        text(legend, "small dim centre"),
        cabin,
        footer=button(t("Continue", "下一步"), onward if ui["seat"] else None, "primary wide"),
        css="pad",
    )


@app.screen
def payment(ui: UI, ref: str, fare: str, name: str, document: str, seat: str) -> Node:
    service = data.service_of(ui.world, ref)
    draft = Trip(service=service, fare=fare, passenger=name, document=document, seat=seat, paid=service.cost(fare))

    def pay() -> None:
        ui.pay(draft.paid, service.carrier)
        ui.back(5)
        ui.go(trip, id=ui.world.add(draft).id)
        ui.toast(ui.t("Your ticket is booked", "出票成功"))

    body = _summary(ui, service), _ticket(ui, draft)
    return ui.page(ui.t("Review and pay", "确认并支付"), body, footer=pay_button(ui, draft.paid, pay), css="pad")


@app.screen
def trips(ui: UI) -> Node:
    t = ui.t
    tabs = ui.tabs("tab", [t("Upcoming", "待出行"), t("Past and refunded", "历史行程")])
    shown = [_trip_card(ui, each) for each in _trips(ui, upcoming=ui["tab"] == "Upcoming")]
    return ui.page(
        t("My trips", "我的行程"), shown or empty("luggage", t("No trips", "暂无行程")), header=tabs, css="pad"
    )


@app.screen
def trip(ui: UI, id: int) -> Node:
    t, booked = ui.t, ui.world[Trip][id]
    dropped, refund = booked.status == BY_AIRLINE, ui.world.money(booked.paid)
    cancel = ui.confirm(
        t("Cancel this trip?", "确定退票？"),
        t("Yes, cancel it", "确定退票"),
        partial(ui.world.update, booked, status="cancelled"),
        t(f"{refund} will be refunded.", f"{refund}将原路退回。"),
    )
    sorry = t("Rebook on another flight for free, or cancel for a full refund.", "可免费改签其他航班，或全额退票。")
    buttons = [
        button(t("Cancel trip", "退票"), cancel, "wide"),
        button(
            t("Rebook", "免费改签") if dropped else t("Change", "改签"), ui.to(change, id=id), "primary wide", "Change"
        ),
    ]
    return ui.page(
        t(f"Booking {id}", f"订单 {id}"),
        _status(ui, booked),
        dropped and text(sorry, "bad"),
        _summary(ui, booked.service),
        _ticket(ui, booked),
        footer=buttons if booked.is_alterable else None,
        css="pad",
    )


@app.screen
def change(ui: UI, id: int) -> Node:
    t, world, booked = ui.t, ui.world, ui.world[Trip][id]
    old = booked.service

    def offer(service: Service) -> Handler:
        fee = booked.change_fee(service)

        def move() -> None:
            if fee:
                ui.pay(fee, service.carrier)
            seat = data.free_seat(world, service, booked.fare, booked.seat[-1])
            world.update(booked, service=service, seat=seat, paid=booked.paid + fee, status="confirmed")
            ui.toast(t("Your trip has been changed", "改签成功"))
            ui.back()

        def body() -> list[Node]:
            when = f"{dates.short(world, service.day)} {service.departs:%H:%M}"
            return [pair(t("Departs", "出发时间"), when), pair(t("To pay", "需补差价"), world.money(fee), "bold")]

        verb = t("Pay", "支付") if fee else t("Confirm", "确认改签")
        return ui.dialog(t(f"Change to {service.code}?", f"改签至{service.code}？"), body, verb, move)

    def extra(service: Service) -> str:
        return f"+{world.money(fee)}" if (fee := booked.change_fee(service)) else t("Free", "免费")

    picker = ui.day("day", t("New date", "改签日期"), old.day)
    services = data.on_sale(world, old.mode, old.origin, old.destination, date.fromisoformat(ui["day"]))
    filters, listing = _listing(ui, [each for each in services if each != old], extra, offer)
    return ui.page(f"{old.origin} → {old.destination}", listing, header=[picker, filters], css="pad")


def _listing(
    ui: UI, services: list[Service], priced: Callable[[Service], str], on: Callable[[Service], Handler]
) -> tuple[Node, list[Node]]:
    t = ui.t
    orderings = {name: t(*label) for name, (label, _) in _ORDERINGS.items()}
    filters = line(ui.choice("sort", "", orderings), ui.checkbox("direct", t("Direct only", "仅看直达")))

    def entry(service: Service) -> Node:
        price = text(priced(service), "bold accent")
        bottom = line(text(f"{service.carrier} {service.code}", "small dim grow"), price)
        return card(_times(ui, service), bottom, on=on(service), key=service.code, css="service")

    ordered = sorted(services, key=_ORDERINGS[ui["sort"]][1])
    shown = [entry(each) for each in ordered if each.direct or not ui["direct"]]
    return filters, shown or [empty("calendar", t("Nothing is on sale for this day", "当天暂无可售班次"))]


def _times(ui: UI, service: Service) -> Node:
    hours, minutes = divmod(service.minutes, 60)
    stops = ui.t("Direct", "直达") if service.direct else ui.t("1 change", "中转1次")
    span = ui.t(f"{hours}h {minutes:02}m · {stops}", f"{hours}时{minutes:02}分 · {stops}")
    return line(
        text(f"{service.departs:%H:%M}", "clock"),
        text(span, "small dim centre grow span"),
        text(f"{service.arrives:%H:%M}", "clock"),
    )


def _summary(ui: UI, service: Service, *more: Node, on: Handler | None = None, key: Trip | str = "journey") -> Node:
    return card(
        line(icon(data.ICONS[service.mode], "accent"), text(f"{service.origin} → {service.destination}", "bold")),
        _times(ui, service),
        text(f"{dates.long(ui.world, service.day)} · {service.carrier} {service.code}", "small dim"),
        more,
        on=on,
        key=key,
    )


def _ticket(ui: UI, booked: Trip) -> Node:
    t, fare = ui.t, FARES[booked.service.mode][booked.fare]
    return box(
        pair(t("Passenger", "乘客"), booked.passenger),
        pair(t("Passport number", "护照号码"), booked.document),
        pair(t("Seat", "座位"), booked.seat),
        pair(t("Fare", "票种"), t(*fare.name)),
        pair(t("Rules", "退改规则"), _rules(ui, fare)),
        pair(t("Total", "总价"), ui.world.money(booked.paid), "bold"),
        css="card",
    )


def _rules(ui: UI, fare: data.Fare) -> str:
    return (
        ui.t("Changes and refunds allowed", "可退可改") if fare.flexible else ui.t("No changes or refunds", "不可退改")
    )


def _trips(ui: UI, upcoming: bool) -> list[Trip]:
    shown = [each for each in ui.world[Trip] if (each.status in ("confirmed", BY_AIRLINE)) is upcoming]
    return sorted(shown, key=lambda each: each.service.departs, reverse=not upcoming)


def _trip_card(ui: UI, booked: Trip) -> Node:
    bottom = line(text(booked.passenger, "small grow"), _status(ui, booked))
    return _summary(ui, booked.service, bottom, on=ui.to(trip, id=booked.id), key=booked)


def _status(ui: UI, booked: Trip) -> Node:
    return badge(
        ui.t(*data.STATUSES[booked.status]), {"confirmed": "good", BY_AIRLINE: "bad"}.get(booked.status, "dim")
    )
