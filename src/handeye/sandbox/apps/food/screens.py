"""The screens of food delivery."""

from collections.abc import Callable, Mapping
from decimal import Decimal
from functools import partial

from handeye.sandbox import dates
from handeye.sandbox.apps import buying
from handeye.sandbox.apps.buying import Pick
from handeye.sandbox.apps.food import data
from handeye.sandbox.apps.food.data import CUISINES, Dish, MealOrder, Restaurant, app
from handeye.sandbox.apps.shop.data import Address
from handeye.sandbox.apps.shop.screens import address_choice
from handeye.sandbox.ui.kit import badge, box, button, card, empty, heading, icon_button, line, pair, picture, row, text
from handeye.sandbox.ui.node import Handler, Node
from handeye.sandbox.ui.ui import UI

_ORDERINGS: dict[str, tuple[tuple[str, str], Callable[[Restaurant], Decimal | int]]] = {
    "suggested": (("Suggested", "综合排序"), lambda each: each.id % 17),
    "rating": (("Best rated", "评分最高"), lambda each: -each.rating),
    "fastest": (("Fastest", "速度最快"), lambda each: each.minutes),
    "fee": (("Lowest delivery fee", "配送费最低"), lambda each: each.fee),
}


@app.screen
def restaurants(ui: UI) -> Node:
    t, world = ui.t, ui.world
    search = ui.search(t("Search restaurants", "搜索商家"))
    cuisines = {"": t("All", "全部")} | {name: t(*CUISINES[name].name) for name in world.words(list(CUISINES))}
    filters = box(
        ui.tabs("cuisine", cuisines, css="chips"),
        line(
            ui.choice("sort", "", {name: t(*label) for name, (label, _) in _ORDERINGS.items()}),
            ui.checkbox("favourites", t("Favourites", "我的收藏")),
        ),
        css="stack pad",
    )

    def entry(place: Restaurant) -> Node:
        closed = not place.open and badge(t("Closed", "休息中"), "bad")
        on, lead = ui.to(restaurant, id=place.id), _picture(place, "thumb")
        return row(place.name, *_facts(ui, place), on=on, key=place, lead=lead, trail=closed)

    shown = [
        entry(place)
        for place in sorted(world[Restaurant], key=_ORDERINGS[ui["sort"]][1])
        if ui["search"].strip().casefold() in place.name.casefold()
        and ui["cuisine"] in ("", place.cuisine)
        and (place.favourite or not ui["favourites"])
    ]
    actions = [
        button(t("Orders", "订单"), ui.to(orders), "plain"),
        icon_button("shopping-basket", t("Basket", "购物车"), ui.to(basket)),
    ]
    listing = shown or empty("search", t("No restaurants found", "没有找到商家"))
    return ui.page(app.named(world), filters, listing, header=search, actions=actions)


@app.screen
def restaurant(ui: UI, id: int) -> Node:
    t, world, place = ui.t, ui.world, ui.world[Restaurant][id]

    def entry(each: Dish) -> Node:
        sold = t(f"{each.sold} sold this month", f"月售{each.sold}")
        lead, price = _dish_picture(ui, each, "thumb"), text(world.money(each.price), "bold accent")
        return row(each.name, sold, on=ui.to(dish, id=each.id), key=each, lead=lead, trail=price)

    picks, star = buying.basket(world, app.name), partial(world.update, place, favourite=not place.favourite)
    worth = world.money(data.subtotal(world, picks))
    onward = button(t(f"View basket · {worth}", f"查看购物车 · {worth}"), ui.to(basket), "primary wide", "Basket")
    return ui.page(
        place.name,
        box(
            line(_picture(place, "thumb"), box([text(fact, "small") for fact in _facts(ui, place)], css="grow")),
            not place.open and text(t("Closed, and not taking orders today.", "今日休息，暂不接单。"), "bad", "closed"),
            place.notice and card(text(place.notice, "small")),
            css="stack pad",
        ),
        heading(t("Mains", "主食")),
        map(entry, world[Dish].where(restaurant=id, is_drink=False)),
        heading(t("Drinks", "饮品")),
        map(entry, world[Dish].where(restaurant=id, is_drink=True)),
        actions=icon_button("heart", t("Favourite", "收藏"), star, pressed=place.favourite),
        footer=onward if picks else None,
    )


@app.screen
def dish(ui: UI, id: int) -> Node:
    t, world, shown = ui.t, ui.world, ui.world[Dish][id]

    def labels(options: Mapping[str, tuple[str, str, int]]) -> dict[str, str]:
        return {key: t(*each[:2]) + f"  +{world.money(each[2])}" * bool(each[2]) for key, each in options.items()}

    extras = {} if shown.is_drink else labels(data.EXTRAS)
    form = [
        heading(t("Ice", "温度") if shown.is_drink else t("Size", "份量")),
        ui.tabs("kind", labels(data.ICE if shown.is_drink else data.SIZES), css="radios"),
        extras and [heading(t("Extras", "加料")), box([ui.checkbox(*extra) for extra in extras.items()], css="")],
    ]
    count = ui.stepper("quantity", t("quantity", "数量"), 1, 1, 9)
    pick = Pick(id, (ui["kind"], *(extra for extra in extras if ui[extra])), ui["quantity"])
    place, cost = world[Restaurant][shown.restaurant], world.money(data.price(world, pick))
    add = _into_basket(ui, place, [pick], ui.back)
    return ui.page(
        shown.name,
        _dish_picture(ui, shown),
        line(text(place.name, "dim grow"), text(world.money(shown.price), "bold accent")),
        form,
        footer=[count, button(t(f"Add · {cost}", f"加入购物车 · {cost}"), add, "primary wide", "Add")],
        css="pad",
    )


@app.screen
def basket(ui: UI) -> Node:
    t, world, picks = ui.t, ui.world, buying.basket(ui.world, app.name)
    if not picks:
        return ui.page(t("Basket", "购物车"), empty("shopping-basket", t("Your basket is empty", "购物车是空的")))

    def describe(pick: Pick) -> tuple[Node, str, str, Decimal]:
        chosen = world[Dish][pick.item]
        return _dish_picture(ui, chosen, "thumb"), chosen.name, data.options_of(world, pick), data.price(world, pick)

    place, worth = data.restaurant_of(world, picks), data.subtotal(world, picks)
    gap, is_short = world.money(place.minimum - worth), worth < place.minimum
    warning = t(f"Add {gap} more to reach the minimum order.", f"还差{gap}起送。")
    return ui.page(
        t("Basket", "购物车"),
        heading(place.name),
        buying.basket_lines(ui, app.name, describe),
        is_short and text(warning, "bad", "short"),
        footer=[
            text(t(f"Subtotal {world.money(worth)}", f"合计 {world.money(worth)}"), "bold grow"),
            button(t("Checkout", "去结算"), None if is_short else ui.to(checkout), "primary"),
        ],
        css="pad",
    )


@app.screen
def checkout(ui: UI) -> Node:
    t, world, picks = ui.t, ui.world, buying.basket(ui.world, app.name)
    if not picks:
        return basket(ui)
    tips = {tip: world.money(tip) if tip else t("No tip", "不给小费") for tip in data.TIPS}
    form = [
        address_choice(ui),
        card(heading(t("Tip for the rider", "骑手小费")), ui.tabs("tip", tips, css="chips")),
        ui.field("note", t("Note for the rider", "给骑手的备注"), hint=t("Optional", "选填")),
    ]
    draft = MealOrder(
        restaurant=data.restaurant_of(world, picks).id,
        picks=picks,
        address=world[Address][ui["address"]].line,
        tip=ui["tip"],
        total=data.total(world, picks, ui["tip"]),
        at=world.now,
        note=ui["note"].strip(),
    )

    def pay() -> None:
        ui.pay(draft.total, world[Restaurant][draft.restaurant].name)
        buying.set_basket(world, app.name, ())
        ui.back(2)
        ui.go(order, id=world.add(draft).id)
        ui.toast(t("Order placed", "下单成功"))

    footer = buying.pay_button(ui, draft.total, pay)
    return ui.page(t("Checkout", "确认订单"), form, _receipt(ui, draft), footer=footer, css="pad")


@app.screen
def orders(ui: UI) -> Node:
    def entry(placed: MealOrder) -> Node:
        place = ui.world[Restaurant][placed.restaurant]
        facts = f"{dates.recent(ui.world, placed.at)} · {ui.world.money(placed.total)}"
        on, lead = ui.to(order, id=placed.id), _picture(place, "thumb")
        return row(place.name, facts, on=on, key=placed, lead=lead, trail=_status(ui, placed))

    newest = sorted(ui.world[MealOrder], key=lambda each: each.at, reverse=True)
    return ui.page(ui.t("My orders", "我的订单"), map(entry, newest))


@app.screen
def order(ui: UI, id: int) -> Node:
    t, world, placed = ui.t, ui.world, ui.world[MealOrder][id]
    place = world[Restaurant][placed.restaurant]

    def rating() -> list[Node]:
        stars = ui.tabs("stars", {count: f"{count} ★" for count in range(1, 6)}, 5, css="chips rate")
        return [stars, ui.field("comment", t("Comment", "评价内容"), hint=t("Optional", "选填"))]

    def save() -> None:
        world.update(placed, stars=ui["stars"], comment=ui["comment"].strip())

    rate = ui.dialog(t(f"Rate {place.name}", f"评价{place.name}"), rating, t("Submit", "提交"), save)
    call_off = partial(world.update, placed, status="cancelled")
    cancel = ui.confirm(t("Cancel this order?", "确定取消该订单？"), t("Yes, cancel it", "确定取消"), call_off)
    again = _into_basket(ui, place, list(placed.picks), ui.to(basket))
    return ui.page(
        place.name,
        card(
            _status(ui, placed),
            pair(t("Placed", "下单时间"), f"{dates.short(world, placed.at)} {placed.at:%H:%M}"),
            pair(t("Address", "收货地址"), placed.address),
            placed.note and pair(t("Note", "备注"), placed.note),
            bool(placed.stars) and pair(t("Your rating", "我的评价"), f"{'★' * placed.stars} {placed.comment}"),
        ),
        _receipt(ui, placed),
        footer=[
            placed.status == "preparing" and button(t("Cancel order", "取消订单"), cancel, "wide"),
            placed.status == "delivered" and button(t("Rate", "评价"), rate, "wide"),
            button(t("Order again", "再来一单"), again, "primary wide"),
        ],
        css="pad",
    )


def _into_basket(ui: UI, place: Restaurant, picks: list[Pick], then: Callable[[], object]) -> Handler | None:
    """A basket holds one restaurant's dishes, so another's are first thrown out, after asking."""
    t, held = ui.t, buying.basket(ui.world, app.name)
    is_mixed = bool(held) and data.restaurant_of(ui.world, held).id != place.id

    def add() -> None:
        buying.set_basket(ui.world, app.name, () if is_mixed else held)
        for pick in picks:
            buying.add_to_basket(ui, app.name, pick)
        then()

    if not place.open:
        return None
    why = t("Your basket has dishes from another restaurant.", "购物车里有其他商家的商品。")
    return ui.confirm(t("Start a new basket?", "清空购物车？"), t("Start anew", "清空"), add, why) if is_mixed else add


def _facts(ui: UI, place: Restaurant) -> tuple[str, str]:
    fee, least = ui.world.money(place.fee), ui.world.money(place.minimum)
    return (
        ui.t(f"★ {place.rating} · {place.minutes} min", f"★ {place.rating} · {place.minutes}分钟"),
        ui.t(f"Delivery {fee} · Min. {least}", f"配送{fee} · 起送{least}"),
    )


def _picture(place: Restaurant, css: str) -> Node:
    return picture(place.name, CUISINES[place.cuisine].icon, css)


def _dish_picture(ui: UI, shown: Dish, css: str = "") -> Node:
    cuisine = CUISINES[ui.world[Restaurant][shown.restaurant].cuisine]
    return picture(shown.name, "cup-soda" if shown.is_drink else cuisine.icon, css)


def _receipt(ui: UI, placed: MealOrder) -> Node:
    t, world = ui.t, ui.world

    def entry(pick: Pick) -> Node:
        name, price = f"{pick.quantity} × {world[Dish][pick.item].name}", text(world.money(data.price(world, pick)))
        return row(name, data.options_of(world, pick), trail=price)

    return box(
        map(entry, placed.picks),
        pair(t("Delivery fee", "配送费"), world.money(world[Restaurant][placed.restaurant].fee)),
        pair(t("Tip", "小费"), world.money(placed.tip)),
        pair(t("Total", "总计"), world.money(placed.total), "bold"),
        css="card",
    )


def _status(ui: UI, placed: MealOrder) -> Node:
    css = {"delivered": "good", "cancelled": "dim"}.get(placed.status, "accent")
    return badge(ui.t(*data.STATUSES[placed.status]), css)
