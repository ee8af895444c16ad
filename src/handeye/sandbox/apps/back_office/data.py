"""The back office's records, and the rules for changing them, which its screens and tools share."""

import random
import re
from datetime import date, timedelta
from decimal import Decimal

from handeye.sandbox import people
from handeye.sandbox.app import App
from handeye.sandbox.apps.shop.data import GOODS, catalogue
from handeye.sandbox.records import Record, record
from handeye.sandbox.ui.ui import Invalid
from handeye.sandbox.world import World

CSS = """
.app-back_office .office { display: flex; flex: 1; min-height: 0; }
.app-back_office .sidebar { width: 150px; flex: none; padding: 8px; gap: 2px; background: var(--soft); }
.app-back_office .sidebar .item { border-radius: 8px; padding: 0 10px; }
.app-back_office .sidebar .on { background: var(--accent); color: var(--on-accent); }
.app-back_office .cells { min-height: 34px; padding-block: 4px; } .app-back_office .head .line { gap: 2px; }
.app-back_office .figures { --cell: 150px; } .app-back_office .figures .card { gap: 2px; }
.app-back_office .panes { align-items: flex-start; gap: 12px; } .app-back_office .header .search { flex: 2; }
.app-back_office .meter { height: 10px; border-radius: 5px; background: var(--accent); }
.app-back_office .masthead { padding: 0 18px; }
"""
app = App("back_office", ("Back Office", "商家后台"), "store", hue=262, devices=("desktop", "web"), css=CSS)

STATUSES = {
    "paid": ("To ship", "待发货"),
    "shipped": ("Shipped", "已发货"),
    "delivered": ("Delivered", "已签收"),
    "refunded": ("Refunded", "已退款"),
}
CARRIERS = {"swift": ("Swiftpost", "迅达快递"), "parcel": ("Parcelo", "百通快递"), "blue": ("Bluevan", "蓝鸟物流")}
REASONS = {
    "damaged": ("Damaged", "商品破损"),
    "late": ("Late delivery", "配送超时"),
    "wrong": ("Wrong item", "发错商品"),
    "returned": ("Returned", "客户退货"),
}
TIERS = {"regular": ("Regular", "普通"), "silver": ("Silver", "银卡"), "gold": ("Gold", "金卡")}
MAX_UNITS = 9999


@record
class Article(Record):
    sku: str
    name: str
    goods: str
    price: Decimal
    stock: int
    reorder_at: int
    listed: bool = True

    @property
    def is_low(self) -> bool:
        return self.stock < self.reorder_at


@record
class Customer(Record):
    name: str
    email: str
    phone: str
    city: str
    tier: str


@record
class Sale(Record):
    number: int
    customer: int
    article: int
    quantity: int
    total: Decimal
    day: date
    status: str
    carrier: str = ""
    tracking: str = ""
    refunded: Decimal = Decimal(0)
    reason: str = ""
    message: str = ""  # from the customer


def amount(world: World, name: str, written: str) -> Decimal:
    """A sum of money that was typed into the control of that name."""
    digits = written.strip().lstrip("$¥￥")
    if not re.fullmatch(r"(\d{1,6}|\d{1,3},\d{3})(\.\d\d?)?", digits) or not (
        value := Decimal(digits.replace(",", ""))
    ):
        raise Invalid(name, world.t("Enter an amount above zero, such as 12.50", "请输入大于零的金额，如12.50"))
    return value


def ship(world: World, sale: Sale, carrier: str, tracking: str) -> None:
    if sale.status != "paid":
        raise Invalid("tracking", world.t("This order is not waiting to be shipped", "该订单不是待发货状态"))
    if not re.fullmatch(r"[A-Z]{2}\d{6}", tracking := tracking.strip().upper()):
        raise Invalid(
            "tracking", world.t("A tracking number is two letters and six digits", "运单号应为2位字母加6位数字")
        )
    world.update(sale, status="shipped", carrier=carrier, tracking=tracking)


def refund(world: World, sale: Sale, written: str, reason: str) -> None:
    refunded, left = sale.refunded + amount(world, "amount", written), world.money(sale.total - sale.refunded)
    if refunded > sale.total:
        raise Invalid("amount", world.t(f"At most {left} can be refunded", f"最多可退{left}"))
    world.update(sale, refunded=refunded, reason=reason, status="refunded" if refunded == sale.total else sale.status)


def receive(world: World, article: Article, written: str) -> None:
    if not re.fullmatch(r"[1-9]\d{0,3}", written.strip()):
        raise Invalid("units", world.t(f"Enter a number from 1 to {MAX_UNITS}", f"请输入1至{MAX_UNITS}的整数"))
    world.update(article, stock=article.stock + int(written))


def takings(sales: list[Sale]) -> Decimal:
    return sum((sale.total - sale.refunded for sale in sales), Decimal(0))


def report(world: World, days: int) -> dict[str, list[Sale]]:
    """The sales of the last days, by kind of goods."""
    groups: dict[str, list[Sale]] = {goods: [] for goods in world.words(list(GOODS))}
    for sale in world[Sale]:
        if (world.now.date() - sale.day).days < days:
            groups[world[Article][sale.article].goods].append(sale)
    return groups


def tracking_number(rng: random.Random) -> str:
    return "".join(rng.choices("ACEHKMPRTX", k=2)) + str(rng.randrange(10**5, 10**6))


@app.seed(Article)
def seed_articles(world: World, rng: random.Random) -> None:
    products = list(catalogue(world, rng, 7))
    for product, number in zip(products, rng.sample(range(1000, 10_000), len(products)), strict=True):
        sku, stock, least = f"{product.goods[:2].upper()}-{number}", rng.randint(20, 180), rng.choice([10, 15, 20])
        world.add(
            Article(sku=sku, name=product.name, goods=product.goods, price=product.price, stock=stock, reorder_at=least)
        )
    for article in rng.sample(list(world[Article]), 3):
        world.update(article, stock=rng.randrange(article.reorder_at))


@app.seed(Customer)
def seed_customers(world: World, rng: random.Random) -> None:
    cities = people.cities(world)
    for name in people.names(world, rng, 48):
        email, phone, tier = people.email(rng, name), people.phone_number(rng), rng.choice(list(TIERS))
        world.add(Customer(name=name, email=email, phone=phone, city=rng.choice(cities), tier=tier))


@app.seed(Sale)
def seed_sales(world: World, rng: random.Random) -> None:
    first, articles, customers = rng.randrange(20_000, 80_000), list(world[Article]), list(world[Customer])
    statuses = ["delivered"] * 40 + ["shipped"] * 14 + ["paid"] * 30
    for index, status in enumerate(statuses):
        article, quantity, is_sent = rng.choice(articles), rng.randint(1, 4), status != "paid"
        world.add(
            Sale(
                number=first + index,
                customer=rng.choice(customers).id,
                article=article.id,
                quantity=quantity,
                total=article.price * quantity,
                day=world.now.date() - timedelta((len(statuses) - index) ** 2 // 130),
                status=status,
                carrier=rng.choice(list(CARRIERS)) * is_sent,
                tracking=tracking_number(rng) * is_sent,
            )
        )
