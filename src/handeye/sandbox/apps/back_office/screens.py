"""The back office's screens."""

from collections.abc import Mapping
from functools import partial

from handeye.sandbox import dates
from handeye.sandbox.app import View
from handeye.sandbox.apps.back_office import data
from handeye.sandbox.apps.back_office.data import Article, Customer, Sale, app
from handeye.sandbox.apps.back_office.tables import Column, paged
from handeye.sandbox.apps.shop.data import GOODS
from handeye.sandbox.ui.kit import badge, box, button, card, cells, heading, item, line, pair, table, text
from handeye.sandbox.ui.node import Child, Node
from handeye.sandbox.ui.ui import UI, Invalid

PERIODS = (7, 14, 30)


@app.screen
def overview(ui: UI) -> Node:
    t, world = ui.t, ui.world
    period = ui.tabs("days", {days: t(f"Last {days} days", f"近{days}天") for days in PERIODS}, css="chips")
    groups = data.report(world, ui["days"])
    sales = [sale for group in groups.values() for sale in group]
    figures = {
        t("Net sales", "净销售额"): world.money(data.takings(sales)),
        t("Orders placed", "订单数"): str(len(sales)),
        t("Waiting to ship", "待发货"): str(len(world[Sale].where(status="paid"))),
        t("Low on stock", "库存不足"): str(sum(article.is_low for article in world[Article])),
    }
    most = max(map(data.takings, groups.values())) or 1

    def entry(goods: str, sold: list[Sale]) -> Node:
        net, units = data.takings(sold), sum(sale.quantity for sale in sold)
        meter = box(css="meter", style=f"width: {net / most:.0%}")
        return cells(t(*GOODS[goods].name), str(len(sold)), str(units), world.money(net), meter, key=goods)

    head = t("Category", "品类"), t("Orders", "订单数"), t("Units", "销量"), t("Net sales", "净销售额"), ""
    tiles = [card(text(name, "small dim"), text(value, "big")) for name, value in figures.items()]
    body = box(tiles, css="grid figures pad"), table(head, [entry(*each) for each in groups.items()])
    return _page(ui, overview, t("Overview", "经营概览"), body, actions=period)


@app.screen
def orders(ui: UI) -> Node:
    t, world = ui.t, ui.world
    statuses = {"": t("Any status", "全部状态")} | _labels(ui, data.STATUSES)
    filters = line(ui.search(t("Order number or customer", "订单号或客户")), ui.choice("status", "", statuses))
    found = [
        sale
        for sale in reversed(list(world[Sale]))
        if _matches(ui, f"#{sale.number} {world[Customer][sale.customer].name}") and ui["status"] in ("", sale.status)
    ]
    listing, pager = _sales(ui, found)
    return _page(ui, orders, t("Orders", "订单"), listing, header=filters, footer=pager)


@app.screen
def order(ui: UI, id: int) -> Node:
    t, world, sale = ui.t, ui.world, ui.world[Sale][id]
    buyer, article, carriers = world[Customer][sale.customer], world[Article][sale.article], _labels(ui, data.CARRIERS)
    reasons = _labels(ui, data.REASONS)
    shipping = ui.dialog(
        t(f"Ship order #{sale.number}", f"订单 #{sale.number} 发货"),
        lambda: [
            ui.choice("carrier", t("Carrier", "快递公司"), carriers),
            ui.field("tracking", t("Tracking number", "运单号")),
        ],
        t("Mark as shipped", "确认发货"),
        lambda: data.ship(world, sale, ui["carrier"], ui["tracking"]),
    )
    refunding = ui.dialog(
        t(f"Refund order #{sale.number}", f"订单 #{sale.number} 退款"),
        lambda: [
            ui.field("amount", t("Amount", "退款金额"), str(sale.total - sale.refunded)),
            ui.choice("reason", t("Reason", "退款原因"), reasons),
        ],
        t("Issue refund", "确认退款"),
        lambda: data.refund(world, sale, ui["amount"], ui["reason"]),
        "danger",
    )
    bought = card(
        line(heading(article.name), _status(ui, sale)),
        pair(t("Placed", "下单日期"), dates.long(world, sale.day)),
        pair(t("Quantity", "数量"), f"{sale.quantity} × {world.money(sale.total / sale.quantity)}"),
        pair(t("Total", "订单金额"), world.money(sale.total), "bold"),
        sale.reason and pair(t("Refunded", "已退款"), f"{world.money(sale.refunded)} · {reasons[sale.reason]}", "bad"),
        sale.tracking and pair(t("Tracking", "物流"), f"{carriers[sale.carrier]} {sale.tracking}"),
        css="grow",
    )
    contact = card(
        heading(buyer.name),
        pair(t("Email", "邮箱"), buyer.email),
        pair(t("Phone", "电话"), buyer.phone),
        pair(t("City", "城市"), buyer.city),
        css="grow",
    )
    message = sale.message and card(
        heading(t("Message from the customer", "客户留言")), text(sale.message, key="message")
    )
    actions = [
        sale.status != "refunded" and button(t("Refund", "退款"), refunding, "small"),
        sale.status == "paid" and button(t("Ship", "发货"), shipping, "primary small"),
    ]
    body = box(line(bought, contact, css="panes"), message, css="stack pad")
    return _page(ui, orders, t(f"Order #{sale.number}", f"订单 #{sale.number}"), body, actions=actions)


@app.screen
def products(ui: UI) -> Node:
    t = ui.t
    kinds = {"": t("Any category", "全部品类")} | {name: t(*GOODS[name].name) for name in ui.world.words(list(GOODS))}
    filters = line(ui.search(t("Name or SKU", "商品名称或货号")), ui.choice("goods", "", kinds))

    def state(each: Article) -> Node:
        return badge(t("Listed", "在售"), "good") if each.listed else badge(t("Hidden", "已下架"), "dim")

    columns: list[Column[Article]] = [
        *_naming(ui),
        Column(t("Category", "品类"), "2fr", lambda each: kinds[each.goods]),
        Column(t("Price", "价格"), "90px", lambda each: each.price, lambda each: ui.world.money(each.price)),
        Column(t("Status", "状态"), "90px", lambda each: each.listed, state),
    ]
    found = [each for each in _articles(ui) if ui["goods"] in ("", each.goods)]
    listing, pager = paged(ui, columns, found, lambda each: ui.to(product, id=each.id))
    return _page(ui, products, t("Products", "商品"), listing, header=filters, footer=pager)


@app.screen
def product(ui: UI, id: int) -> Node:
    t, article = ui.t, ui.world[Article][id]

    def save() -> None:
        name, price = ui.required("name"), data.amount(ui.world, "price", ui["price"])
        ui.world.update(article, name=name, price=price, listed=ui["listed"])
        ui.toast(t("Product saved", "已保存"))
        ui.back()

    form = card(
        ui.field("name", t("Name", "商品名称"), article.name),
        ui.field("price", t("Price", "价格"), str(article.price), enter="Save"),
        ui.switch("listed", t("Listed in the shop", "上架销售"), article.listed),
        pair(t("In stock", "库存"), str(article.stock)),
    )
    saving = button(t("Save", "保存"), save, "primary small")
    return _page(ui, products, article.sku, box(form, css="pad"), actions=saving)


@app.screen
def stock(ui: UI) -> Node:
    t = ui.t
    filters = line(
        ui.search(t("Name or SKU", "商品名称或货号")), ui.checkbox("low", t("Low stock only", "仅看库存不足"))
    )

    def receiving(each: Article) -> Node:
        dialog = ui.dialog(
            each.name,
            lambda: ui.field("units", t("Units received", "入库数量"), enter="Add to stock"),
            t("Add to stock", "确认入库"),
            lambda: data.receive(ui.world, each, ui["units"]),
        )
        return button(t("Receive", "入库"), dialog, "plain small", f"Receive {each.sku}")

    def count(each: Article) -> Node:
        return line(text(str(each.stock)), each.is_low and badge(t("Low", "不足"), "bad"))

    columns: list[Column[Article]] = [
        *_naming(ui),
        Column(t("In stock", "库存"), "100px", lambda each: each.stock, count),
        Column(t("Reorder level", "预警值"), "120px", lambda each: each.reorder_at),
        Column(t("Action", "操作"), "90px", lambda each: each.sku, receiving),
    ]
    listing, pager = paged(ui, columns, [each for each in _articles(ui) if each.is_low or not ui["low"]])
    return _page(ui, stock, t("Stock", "库存"), listing, header=filters, footer=pager)


@app.screen
def customers(ui: UI) -> Node:
    t, tiers = ui.t, {"": ui.t("Any tier", "全部等级")} | _labels(ui, data.TIERS)
    filters = line(ui.search(t("Name, email or city", "姓名、邮箱或城市")), ui.choice("tier", "", tiers))
    sales: dict[int, list[Sale]] = {each.id: [] for each in ui.world[Customer]}
    for sale in ui.world[Sale]:
        sales[sale.customer].append(sale)
    spent = {id: data.takings(theirs) for id, theirs in sales.items()}
    columns: list[Column[Customer]] = [
        Column(t("Name", "姓名"), "2fr", lambda each: each.name),
        Column(t("Email", "邮箱"), "3fr", lambda each: each.email),
        Column(t("City", "城市"), "80px", lambda each: each.city),
        Column(t("Tier", "等级"), "70px", lambda each: tiers[each.tier]),
        Column(t("Orders", "订单数"), "70px", lambda each: len(sales[each.id])),
        Column(t("Spent", "消费额"), "90px", lambda each: spent[each.id], lambda each: ui.world.money(spent[each.id])),
    ]
    found = [
        each
        for each in sorted(ui.world[Customer], key=lambda each: each.name)
        if _matches(ui, f"{each.name} {each.email} {each.city}") and ui["tier"] in ("", each.tier)
    ]
    listing, pager = paged(ui, columns, found, lambda each: ui.to(customer, id=each.id))
    return _page(ui, customers, t("Customers", "客户"), listing, header=filters, footer=pager)


@app.screen
def customer(ui: UI, id: int) -> Node:
    t, person = ui.t, ui.world[Customer][id]

    def save() -> None:
        if "@" not in ui["email"]:
            raise Invalid("email", t("This is not an email address", "邮箱格式不正确"))
        ui.world.update(person, tier=ui["tier"], **{name: ui.required(name) for name in ("email", "phone", "city")})
        ui.toast(t("Customer saved", "已保存"))
        ui.back()

    form = card(
        line(ui.field("email", t("Email", "邮箱"), person.email), ui.field("phone", t("Phone", "电话"), person.phone)),
        line(
            ui.field("city", t("City", "城市"), person.city),
            ui.choice("tier", t("Tier", "等级"), _labels(ui, data.TIERS), person.tier),
        ),
    )
    listing, pager = _sales(ui, ui.world[Sale].where(customer=id)[::-1])
    saving = button(t("Save", "保存"), save, "primary small")
    return _page(ui, customers, person.name, [box(form, css="pad"), listing], actions=saving, footer=pager)


def _page(
    ui: UI, section: View, title: str, body: Child, actions: Child = None, header: Child = None, footer: Child = None
) -> Node:
    """A page beside the list of sections."""
    t = ui.t
    sections: list[tuple[View, str, str]] = [
        (overview, t("Overview", "概览"), "layout-dashboard"),
        (orders, t("Orders", "订单"), "receipt-text"),
        (products, t("Products", "商品"), "package"),
        (stock, t("Stock", "库存"), "warehouse"),
        (customers, t("Customers", "客户"), "users"),
    ]

    def switch(view: View) -> None:
        assert ui.running
        ui.back(len(ui.running.stack))
        ui.go(view)

    def entry(view: View, label: str, icon_name: str) -> Node:
        node = item(label, partial(switch, view), icon_name, key=f"to {view.__name__}")
        node.role, node.css = "link", f"item {'on' * (view is section)}"
        return node

    page = ui.page(title, body, actions=actions, header=header, footer=footer, css="full")
    return box(box([entry(*each) for each in sections], css="sidebar stack"), page, css="office")


def _sales(ui: UI, sales: list[Sale]) -> tuple[Node, list[Node]]:
    t, world = ui.t, ui.world
    columns: list[Column[Sale]] = [
        Column(t("Order", "订单号"), "70px", lambda each: f"#{each.number}"),
        Column(t("Date", "日期"), "74px", lambda each: each.number, lambda each: dates.short(world, each.day)),
        Column(t("Customer", "客户"), "2fr", lambda each: world[Customer][each.customer].name),
        Column(t("Product", "商品"), "4fr", lambda each: world[Article][each.article].name),
        Column(t("Total", "金额"), "84px", lambda each: each.total, lambda each: world.money(each.total)),
        Column(t("Status", "状态"), "84px", lambda each: each.status, partial(_status, ui)),
    ]
    return paged(ui, columns, sales, lambda each: ui.to(order, id=each.id))


def _naming(ui: UI) -> list[Column[Article]]:
    return [
        Column(ui.t("SKU", "货号"), "84px", lambda each: each.sku),
        Column(ui.t("Product", "商品"), "4fr", lambda each: each.name),
    ]


def _articles(ui: UI) -> list[Article]:
    found = (each for each in ui.world[Article] if _matches(ui, f"{each.sku} {each.name}"))
    return sorted(found, key=lambda each: each.name)


def _matches(ui: UI, words: str) -> bool:
    return all(word in words.casefold() for word in ui["search"].casefold().split())


def _labels(ui: UI, options: Mapping[str, tuple[str, str]]) -> dict[str, str]:
    return {key: ui.t(*labels) for key, labels in options.items()}


def _status(ui: UI, sale: Sale) -> Node:
    css = {"paid": "accent", "delivered": "good", "refunded": "bad"}.get(sale.status, "")
    return badge(ui.t(*data.STATUSES[sale.status]), css)
