"""The shop's screens."""

from collections.abc import Callable
from decimal import Decimal
from functools import partial

from handeye.sandbox import dates
from handeye.sandbox.apps.buying import Pick, add_to_basket, basket, basket_lines, pay_button, set_basket
from handeye.sandbox.apps.shop import data
from handeye.sandbox.apps.shop.data import GOODS, Address, Coupon, Product, ProductReview, Purchase, app
from handeye.sandbox.ui.kit import (
    avatar,
    badge,
    box,
    button,
    card,
    empty,
    heading,
    icon,
    icon_button,
    item,
    line,
    pair,
    picture,
    row,
    text,
)
from handeye.sandbox.ui.node import Node
from handeye.sandbox.ui.ui import UI, Invalid

PRICE_LIMITS = range(20, 301, 20)
_ORDERINGS: dict[str, tuple[tuple[str, str], Callable[[Product], Decimal | int]]] = {
    "popular": (("Most popular", "销量优先"), lambda each: -each.ratings),
    "cheapest": (("Price: low to high", "价格从低到高"), lambda each: each.price),
    "dearest": (("Price: high to low", "价格从高到低"), lambda each: -each.price),
    "rating": (("Best rated", "评分最高"), lambda each: -each.rating),
}


@app.screen
def home(ui: UI) -> Node:
    t = ui.t

    def department(goods: str) -> Node:
        name = t(*GOODS[goods].name)
        face = picture(goods, GOODS[goods].icon, "thumb"), text(name, "small centre")
        return box(face, role="button", key=goods, on=ui.to(results, query=str(name)))

    def account() -> list[Node]:
        return [
            item(t("Addresses", "收货地址"), ui.to(addresses), "map-pin"),
            item(t("Coupons", "优惠券"), ui.to(coupons), "ticket"),
        ]

    search = ui.search(t("Search products", "搜索商品"), enter="Search")
    find = button(t("Search", "搜索"), lambda: ui.go(results, query=ui["search"].strip()), "primary")
    popular = sorted(ui.world[Product], key=lambda each: -each.ratings)[:10]
    return ui.page(
        app.named(ui.world),
        box([department(goods) for goods in ui.world.words(list(GOODS))], css="grid departments"),
        heading(t("Best sellers", "热卖商品")),
        box([_tile(ui, each) for each in popular], css="grid"),
        header=line(search, find),
        actions=[button(t("Orders", "订单"), ui.to(orders), "plain"), _cart_button(ui), ui.more(account)],
        css="pad",
    )


@app.screen
def results(ui: UI, query: str) -> Node:
    t = ui.t
    filters = box(
        ui.choice("sort", "", {name: t(*label) for name, (label, _) in _ORDERINGS.items()}),
        ui.slider("limit", t("Highest price ($)", "最高价格（元）"), PRICE_LIMITS[-1], PRICE_LIMITS),
        box(
            ui.checkbox("stocked", t("In stock", "仅看有货")),
            ui.checkbox("liked", t("4 stars and up", "4分及以上")),
            css="wrap",
        ),
    )
    found = [
        each
        for each in sorted(ui.world[Product], key=_ORDERINGS[ui["sort"]][1])
        if all(word in each.name.casefold() for word in query.casefold().split())
        and each.price <= ui["limit"]
        and (each.in_stock or not ui["stocked"])
        and (each.rating >= 4 or not ui["liked"])
    ]
    tiles = box([_tile(ui, each) for each in found], css="grid")
    listing = tiles if found else empty("search", t("No products found", "没有找到商品"))
    title = query or t("All products", "全部商品")
    return ui.page(title, box(filters, listing, css="stack split"), actions=_cart_button(ui), css="pad")


@app.screen
def product(ui: UI, id: int) -> Node:
    t, shown = ui.t, ui.world[Product][id]
    sized = GOODS[shown.goods].sized

    def add() -> None:
        add_to_basket(ui, app.name, Pick(id, (ui["colour"], ui["size"]) if sized else (ui["colour"],), ui["quantity"]))
        ui.screen.values.clear()

    details = box(
        text(shown.name, "bold"),
        line(text(ui.world.money(shown.price), "big accent grow", key="price"), _rating(shown)),
        text(t("Colour", "颜色"), "small dim"),
        ui.tabs("colour", {colour: t(*data.COLOURS[colour]) for colour in shown.colours}, css="chips"),
        sized and [text(t("Size", "尺码"), "small dim"), ui.tabs("size", data.SIZES, css="chips")],
        line(text(t("Quantity", "数量"), "grow"), ui.stepper("quantity", t("quantity", "数量"), 1, 1, 9)),
        row(t("Reviews", "用户评价"), on=ui.to(reviews, id=id), trail=icon("chevron-right", "dim"), css="flush"),
    )
    label = t("Add to cart", "加入购物车") if shown.in_stock else t("Out of stock", "暂时缺货")
    return ui.page(
        t("Product", "商品详情"),
        box(_picture(shown, "cover"), details, css="stack split"),
        actions=_cart_button(ui),
        footer=button(label, add if shown.in_stock else None, "primary wide"),
        css="pad",
    )


@app.screen
def reviews(ui: UI, id: int) -> Node:
    def entry(review: ProductReview) -> Node:
        stars = text("★" * review.stars + "☆" * (5 - review.stars), "small accent")
        author = box(text(review.author, "bold"), stars, css="grow")
        day = text(dates.short(ui.world, review.day), "small dim")
        return card(line(avatar(review.author), author, day), text(review.text), key=review)

    written = sorted(ui.world[ProductReview].where(product=id), key=lambda each: each.day, reverse=True)
    return ui.page(ui.t("Reviews", "用户评价"), heading(ui.world[Product][id].name), map(entry, written), css="pad")


@app.screen
def cart(ui: UI) -> Node:
    t, world, picks = ui.t, ui.world, basket(ui.world, app.name)

    def describe(pick: Pick) -> tuple[Node, str, str, Decimal]:
        chosen = world[Product][pick.item]
        return _picture(chosen, "thumb"), chosen.name, data.options_of(world, pick), chosen.price * pick.quantity

    goods = world.money(data.subtotal(world, picks))
    footer = [
        text(t(f"Subtotal {goods}", f"合计 {goods}"), "bold grow"),
        button(t("Checkout", "去结算"), ui.to(checkout), "primary"),
    ]
    lines = basket_lines(ui, app.name, describe) or empty("shopping-cart", t("Your cart is empty", "购物车是空的"))
    return ui.page(t("Cart", "购物车"), lines, footer=footer if picks else None, css="pad")


@app.screen
def checkout(ui: UI) -> Node:
    t, world, picks = ui.t, ui.world, basket(ui.world, app.name)
    speeds = {
        "standard": t("Standard, 3 to 5 days", "标准配送，3至5天"),
        "express": t("Express, next day", "加急配送，次日达"),
    }
    form = [
        address_choice(ui),
        card(heading(t("Delivery", "配送方式")), ui.tabs("delivery", speeds, css="radios")),
        ui.field("coupon", t("Coupon code", "优惠码"), hint=t("Optional", "选填")),
    ]
    code = ui["coupon"].strip().upper()
    bill = data.bill(world, picks, ui["delivery"], code)
    problem = code and data.refusal(world, code, bill.goods)

    def pay() -> None:
        if problem:
            raise Invalid("coupon", problem)
        address, today = world[Address][ui["address"]].line, world.now.date()
        placed = Purchase(picks=picks, address=address, delivery=ui["delivery"], total=bill.total, day=today)
        ui.pay(bill.total, app.named(world))
        set_basket(world, app.name, ())
        ui.back(2)
        ui.go(order, id=world.add(placed).id)
        ui.toast(t("Order placed", "下单成功"))

    return ui.page(
        t("Checkout", "确认订单"),
        form,
        problem and "coupon" not in ui.screen.errors and text(problem, "small bad"),
        box(
            [_bought(ui, pick) for pick in picks],
            pair(t("Items", "商品金额"), world.money(bill.goods)),
            bool(bill.discount) and pair(t("Coupon", "优惠"), f"-{world.money(bill.discount)}", "good"),
            pair(t("Delivery fee", "运费"), world.money(bill.delivery)),
            pair(t("Total", "应付总额"), world.money(bill.total), "bold"),
            css="card",
        ),
        footer=pay_button(ui, bill.total, pay) if picks else None,
        css="pad",
    )


@app.screen
def orders(ui: UI) -> Node:
    t, world = ui.t, ui.world
    tabs = ui.tabs("tab", [t("All", "全部"), t("Open", "进行中"), t("Past", "已结束")])

    def entry(placed: Purchase) -> Node:
        top = text(f"#{placed.id} · {dates.short(world, placed.day)}", "small dim grow")
        bought = [_bought(ui, pick) for pick in placed.picks]
        return card(line(top, _status(ui, placed)), bought, on=ui.to(order, id=placed.id), key=placed)

    shown = [
        entry(placed)
        for placed in sorted(world[Purchase], key=lambda each: each.day, reverse=True)
        if ui["tab"] in ("All", "Open" if placed.status in ("processing", "shipped") else "Past")
    ]
    return ui.page(t("My orders", "我的订单"), shown, header=tabs, css="pad")


@app.screen
def order(ui: UI, id: int) -> Node:
    t, world, placed = ui.t, ui.world, ui.world[Purchase][id]
    verb, refund = t("Cancel order", "取消订单"), world.money(placed.total)
    cancel = ui.confirm(
        t("Cancel this order?", "确定取消该订单？"),
        t("Yes, cancel it", "确定取消"),
        partial(world.update, placed, status="cancelled"),
        t(f"{refund} will be refunded.", f"{refund}将原路退回。"),
    )
    late = t("This order has been sent and can no longer be cancelled.", "商品已发出，订单无法取消。")
    speed = t("Express", "加急配送") if placed.delivery == "express" else t("Standard", "标准配送")
    return ui.page(
        t(f"Order #{id}", f"订单 #{id}"),
        card(_status(ui, placed), [_bought(ui, pick) for pick in placed.picks]),
        card(
            pair(t("Placed", "下单日期"), dates.long(world, placed.day)),
            pair(t("Address", "收货地址"), placed.address),
            pair(t("Delivery", "配送方式"), speed),
            pair(t("Total paid", "实付款"), refund, "bold"),
        ),
        placed.status == "shipped" and text(late, "small dim", key="too late"),
        footer=placed.status == "processing" and button(verb, cancel, "wide"),
        css="pad",
    )


@app.screen
def addresses(ui: UI) -> Node:
    saved = [
        row(each.label, each.line, on=ui.to(address_form, id=each.id), key=each, lead=icon("map-pin", "accent"))
        for each in ui.world[Address]
    ]
    add = ("plus", ui.t("New address", "新增地址"), ui.to(address_form))
    return ui.page(ui.t("Addresses", "收货地址"), saved, main=add)


@app.screen
def address_form(ui: UI, id: int | None = None) -> Node:
    t, old = ui.t, ui.world[Address][id] if id else Address(label="", street="", city="")

    def save() -> None:
        label, street, city = ui.required("label"), ui.required("street"), ui.required("city")
        if any(each.id != id for each in ui.world[Address].where(label=label)):
            raise Invalid("label", t("Another address has this name", "该名称已被使用"))
        if id:
            ui.world.update(old, label=label, street=street, city=city)
        else:
            ui.world.add(Address(label=label, street=street, city=city))
        ui.back()

    return ui.page(
        t("Edit address", "编辑地址") if id else t("New address", "新增地址"),
        ui.field("label", t("Name of the address", "地址名称"), old.label, hint=t("Such as Home", "例如：家")),
        ui.field("street", t("Street and number", "街道门牌"), old.street),
        ui.field("city", t("City", "城市"), old.city),
        footer=button(t("Save", "保存"), save, "primary wide"),
        css="pad",
    )


@app.screen
def coupons(ui: UI) -> Node:
    t, world = ui.t, ui.world

    def entry(coupon: Coupon) -> Node:
        least, day = world.money(coupon.minimum), dates.short(world, coupon.last_day)
        worth = text(t(f"{coupon.percent}% off", f"减{coupon.percent}%"), "big accent grow")
        expired = coupon.last_day < world.now.date() and badge(t("Expired", "已过期"), "bad")
        rules = text(t(f"On orders of {least} or more, until {day}", f"满{least}可用，有效期至{day}"), "small dim")
        return card(line(worth, expired), text(t(f"Code {coupon.code}", f"优惠码 {coupon.code}")), rules, key=coupon)

    return ui.page(t("Coupons", "优惠券"), map(entry, sorted(world[Coupon], key=lambda each: each.code)), css="pad")


def address_choice(ui: UI) -> Node:
    saved = {each.id: f"{each.label} · {each.line}" for each in ui.world[Address]}
    return card(heading(ui.t("Deliver to", "收货地址")), ui.tabs("address", saved, css="radios"))


def _cart_button(ui: UI) -> list[Node]:
    count = sum(pick.quantity for pick in basket(ui.world, app.name))
    return [icon_button("shopping-cart", ui.t("Cart", "购物车"), ui.to(cart)), *[badge(str(count))] * bool(count)]


def _picture(shown: Product, css: str = "") -> Node:
    return picture(shown.name, GOODS[shown.goods].icon, css)


def _rating(shown: Product) -> Node:
    return text(f"★ {shown.rating} ({shown.ratings:,})", "small dim")


def _tile(ui: UI, shown: Product) -> Node:
    price = text(ui.world.money(shown.price), "bold accent")
    missing = not shown.in_stock and text(ui.t("Out of stock", "暂时缺货"), "small bad")
    face = _picture(shown), text(shown.name), _rating(shown), price, missing
    return card(face, on=ui.to(product, id=shown.id), key=shown, css="goods")


def _bought(ui: UI, pick: Pick) -> Node:
    bought = ui.world[Product][pick.item]
    options = data.options_of(ui.world, pick)
    return row(bought.name, options, lead=_picture(bought, "thumb"), trail=f"× {pick.quantity}")


def _status(ui: UI, placed: Purchase) -> Node:
    css = {"delivered": "good", "cancelled": "dim"}.get(placed.status, "accent")
    return badge(ui.t(*data.STATUSES[placed.status]), css)
