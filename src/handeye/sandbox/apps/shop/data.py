"""The shop's goods, orders and prices."""

import random
from collections.abc import Iterable, Iterator
from datetime import date, timedelta
from decimal import Decimal
from itertools import product as combinations
from typing import NamedTuple

from handeye.sandbox import people
from handeye.sandbox.app import App
from handeye.sandbox.apps.buying import Pick
from handeye.sandbox.records import Record, record
from handeye.sandbox.world import World

CSS = """
.app-shop .goods { gap: 3px; padding: 10px; } .app-shop .goods .picture { height: 84px; margin-bottom: 4px; }
.app-shop .flush { padding-inline: 0; border-top: 1px solid var(--rule); } .app-shop .split .wrap { gap: 0 20px; }
.app-shop .bar .badge { margin: -22px 0 0 -22px; padding: 0 6px; background: var(--accent); color: var(--on-accent); }
.app-shop .departments { --cell: 78px; gap: 4px; } .app-shop .departments > * { gap: 4px; align-items: center; }
.wide .app-shop .split { flex-direction: row; gap: 24px; align-items: flex-start; }
.wide .app-shop .split > :first-child { width: 230px; flex: none; } .wide .app-shop .split > :last-child { flex: 1; }
"""
app = App("shop", ("Shop", "商城"), "shopping-bag", hue=18, css=CSS)


class Goods(NamedTuple):
    name: tuple[str, str]
    icon: str
    dearest: int
    sized: bool = False


GOODS = {
    goods.name[0]: goods
    for goods in [
        Goods(("Headphones", "耳机"), "headphones", 290),
        Goods(("Speaker", "音箱"), "speaker", 290),
        Goods(("Keyboard", "键盘"), "keyboard", 190),
        Goods(("Watch", "手表"), "watch", 290),
        Goods(("Desk Lamp", "台灯"), "lamp-desk", 170),
        Goods(("Fan", "风扇"), "fan", 170),
        Goods(("Coffee Maker", "咖啡机"), "coffee", 290),
        Goods(("Rice Cooker", "电饭煲"), "cooking-pot", 250),
        Goods(("Backpack", "双肩包"), "backpack", 190),
        Goods(("Suitcase", "行李箱"), "luggage", 290),
        Goods(("Tent", "帐篷"), "tent", 290),
        Goods(("Torch", "手电筒"), "flashlight", 170),
        Goods(("Jacket", "夹克"), "shirt", 250, sized=True),
        Goods(("Hoodie", "卫衣"), "shirt", 190, sized=True),
        Goods(("Sunglasses", "太阳镜"), "glasses", 190),
        Goods(("Umbrella", "雨伞"), "umbrella", 170),
    ]
}
COLOURS = {
    "black": ("Black", "黑色"),
    "white": ("White", "白色"),
    "blue": ("Blue", "蓝色"),
    "green": ("Green", "绿色"),
    "red": ("Red", "红色"),
}
SIZES = ("S", "M", "L", "XL")
STATUSES = {
    "processing": ("Processing", "待发货"),
    "shipped": ("Shipped", "已发货"),
    "delivered": ("Delivered", "已签收"),
    "cancelled": ("Cancelled", "已取消"),
}
DELIVERY_FEES = {"standard": Decimal(4), "express": Decimal(12)}
FREE_DELIVERY_FROM = 100

_BRANDS = [
    ("Norvik", "诺岚"),
    ("Altuna", "云拓"),
    ("Brisko", "柏森"),
    ("Kelvane", "凯澜"),
    ("Ondura", "沐原"),
    ("Tessaly", "泰禾洛"),
    ("Quillon", "青屿"),
    ("Marlix", "麦栎"),
]
_MODELS = ("Air", "Air Pro", "Go", "Go Max")
_STREETS = [
    ("Alder Road", "梧桐路"),
    ("Birch Lane", "银杏街"),
    ("Canal Street", "滨河路"),
    ("Dock Avenue", "望江大道"),
    ("Elm Crescent", "翠竹巷"),
    ("Foundry Way", "学府路"),
    ("Garden Row", "花园街"),
    ("Harbour Walk", "海棠路"),
]
_OPINIONS = [
    (5, "Just as described, and it came early.", "和描述一致，到货也快。"),
    (5, "My second one. Well made.", "第二次买了，做工很好。"),
    (4, "Good for the price. The box was dented.", "性价比不错，就是包装有点压坏了。"),
    (4, "Does the job, though it is heavier than I thought.", "够用，只是比想象中重一些。"),
    (3, "Fine, but nothing special.", "还行，没什么惊喜。"),
    (2, "It looked worn after a month.", "用了一个月就显旧了。"),
]


@record
class Product(Record):
    name: str
    goods: str
    price: Decimal
    rating: Decimal
    ratings: int
    colours: tuple[str, ...]
    in_stock: bool = True


@record
class ProductReview(Record):
    product: int
    author: str
    stars: int
    text: str
    day: date


@record
class Address(Record):
    """Food is delivered to these too."""

    label: str
    street: str
    city: str

    @property
    def line(self) -> str:
        return f"{self.street}, {self.city}" if self.city.isascii() else f"{self.city}{self.street}"


@record
class Coupon(Record):
    code: str
    percent: int
    minimum: int
    last_day: date


@record
class Purchase(Record):
    picks: tuple[Pick, ...]
    address: str
    delivery: str
    total: Decimal
    day: date
    status: str = "processing"


class Bill(NamedTuple):
    goods: Decimal
    discount: Decimal
    delivery: Decimal

    @property
    def total(self) -> Decimal:
        return self.goods - self.discount + self.delivery


def subtotal(world: World, picks: Iterable[Pick]) -> Decimal:
    return sum((world[Product][pick.item].price * pick.quantity for pick in picks), Decimal(0))


def refusal(world: World, code: str, goods: Decimal) -> str:
    """Why a coupon's code cannot be used, if it cannot."""
    if not (found := world[Coupon].where(code=code)):
        return world.t("There is no such coupon", "优惠码不存在")
    if found[0].last_day < world.now.date():
        return world.t("This coupon has expired", "优惠券已过期")
    return world.t("Spend more to use this coupon", "未达到使用门槛") if goods < found[0].minimum else ""


def bill(world: World, picks: Iterable[Pick], delivery: str = "standard", code: str = "") -> Bill:
    goods = subtotal(world, picks)
    percent = 0 if refusal(world, code, goods) else world[Coupon].first(code=code).percent
    is_free = delivery == "standard" and goods >= FREE_DELIVERY_FROM
    return Bill(goods, round(goods * percent / 100, 2), Decimal(0) if is_free else DELIVERY_FEES[delivery])


def options_of(world: World, pick: Pick) -> str:
    colour, *size = pick.options
    return " / ".join([world.t(*COLOURS[colour]), *size])


def some_options(rng: random.Random, product: Product) -> tuple[str, ...]:
    return (rng.choice(product.colours), *[rng.choice(SIZES)] * GOODS[product.goods].sized)


def street(world: World, rng: random.Random) -> str:
    name, number = world.t(*rng.choice(world.words(_STREETS))), rng.randint(2, 240)
    return str(world.t(f"{number} {name}", f"{name}{number}号"))


def coupon_code(rng: random.Random) -> str:
    return "".join(rng.choices("ACDEFHKMNPRTWXY", k=4)) + str(rng.randint(22, 99))


def catalogue(world: World, rng: random.Random, each: int) -> Iterator[Product]:
    """Of each kind of goods, look-alikes among which no two have the same price or rating."""
    for goods in world.words(list(GOODS)):
        names = rng.sample(list(combinations(world.words(_BRANDS), _MODELS)), each)
        prices, ratings = rng.sample(range(19, GOODS[goods].dearest, 3), each), rng.sample(range(34, 50), each)
        for (brand, model), price, rating in zip(names, prices, ratings, strict=True):
            yield Product(
                name=f"{world.t(*brand)} {model} {world.t(*GOODS[goods].name)}",
                goods=goods,
                price=price + Decimal(rng.choice(["0.50", "0.90", "0.99"])),
                rating=rating * Decimal("0.1"),
                ratings=rng.randint(12, 2400),
                colours=tuple(rng.sample(list(COLOURS), 3)),
                in_stock=rng.random() > 0.1,
            )


@app.seed(Product)
def seed_products(world: World, rng: random.Random) -> None:
    for product in catalogue(world, rng, 8):
        world.add(product)


@app.seed(ProductReview)
def seed_reviews(world: World, rng: random.Random) -> None:
    authors = people.names(world, rng, 30)
    for product in world[Product]:
        for author, (stars, *words) in zip(rng.sample(authors, 2), rng.sample(_OPINIONS, 2), strict=True):
            day, said = world.now.date() - timedelta(rng.randint(2, 90)), str(world.t(*words))
            world.add(ProductReview(product=product.id, author=author, stars=stars, text=said, day=day))


@app.seed(Address)
def seed_addresses(world: World, rng: random.Random) -> None:
    city = rng.choice(people.cities(world))
    for label in [("Home", "家"), ("Office", "公司"), ("Parents", "父母家")]:
        world.add(Address(label=str(world.t(*label)), street=street(world, rng), city=city))


@app.seed(Coupon)
def seed_coupons(world: World, rng: random.Random) -> None:
    # All have expired: a task that does not mention coupons then has one right total.
    for percent in (25, 30):
        last_day = world.now.date() - timedelta(rng.randint(1, 20))
        world.add(Coupon(code=coupon_code(rng), percent=percent, minimum=15, last_day=last_day))


@app.seed(Purchase)
def seed_purchases(world: World, rng: random.Random) -> None:
    day, statuses = world.now.date(), ["processing"] * 4 + ["shipped"] * 2 + ["delivered"] * 5 + ["cancelled"]
    for product, status in zip(rng.sample(list(world[Product]), len(statuses)), statuses, strict=True):
        day -= timedelta(1 if status == "processing" else rng.randint(2, 12))
        picks = (Pick(product.id, some_options(rng, product), rng.choice([1, 1, 2])),)
        address, delivery = rng.choice(list(world[Address])).line, rng.choice(list(DELIVERY_FEES))
        total = bill(world, picks, delivery).total
        world.add(Purchase(picks=picks, address=address, delivery=delivery, total=total, day=day, status=status))
