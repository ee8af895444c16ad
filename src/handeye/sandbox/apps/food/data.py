"""Restaurants, their menus, and what a meal costs."""

import random
from collections.abc import Iterable
from datetime import datetime, timedelta
from decimal import Decimal
from typing import NamedTuple

from handeye.sandbox.app import App
from handeye.sandbox.apps.buying import Pick
from handeye.sandbox.apps.shop.data import Address
from handeye.sandbox.records import Record, record
from handeye.sandbox.world import World

CSS = ".app-food .rate .option { flex: 1; padding-inline: 0; text-align: center; }"
app = App("food", ("Food", "外卖"), "utensils", hue=350, css=CSS)


class Cuisine(NamedTuple):
    name: tuple[str, str]
    icon: str
    dish: tuple[str, str]  # what each flavour is a kind of


CUISINES = {
    cuisine.name[0]: cuisine
    for cuisine in [
        Cuisine(("Pizza", "披萨"), "pizza", ("Pizza", "披萨")),
        Cuisine(("Burgers", "汉堡"), "sandwich", ("Burger", "汉堡")),
        Cuisine(("Noodles", "面馆"), "soup", ("Noodles", "拌面")),
        Cuisine(("Dumplings", "饺子"), "soup", ("Dumplings", "水饺")),
        Cuisine(("Salads", "轻食"), "salad", ("Salad", "沙拉")),
        Cuisine(("Curry", "咖喱"), "cooking-pot", ("Curry", "咖喱饭")),
        Cuisine(("Rice", "炒饭"), "egg-fried", ("Fried Rice", "炒饭")),
        Cuisine(("Wraps", "卷饼"), "drumstick", ("Wrap", "卷饼")),
    ]
}
# A main dish takes a size and any extras; a drink takes ice. Each option has its labels and its surcharge.
SIZES = {"regular": ("Regular", "标准份", 0), "large": ("Large", "大份", 3)}
EXTRAS = {"egg": ("Extra egg", "加蛋", 2), "cheese": ("Extra cheese", "加芝士", 2), "chilli": ("Chilli", "加辣", 0)}
ICE = {"ice": ("With ice", "加冰", 0), "no ice": ("No ice", "去冰", 0)}
OPTIONS = SIZES | EXTRAS | ICE
TIPS = (0, 2, 3, 5)
STATUSES = {
    "preparing": ("Being prepared", "备餐中"),
    "delivered": ("Delivered", "已送达"),
    "cancelled": ("Cancelled", "已取消"),
}

_HOUSES = [
    ("Golden", "金禾"),
    ("Silver", "银杏"),
    ("Corner", "街角"),
    ("Harbour", "港湾"),
    ("Lantern", "灯笼"),
    ("Juniper", "松间"),
    ("Old Town", "老城"),
    ("Sunny", "向阳"),
]
_FLAVOURS = [
    ("Chicken", "鸡肉"),
    ("Beef", "牛肉"),
    ("Smoked Chicken", "烟熏鸡肉"),
    ("Pepper Beef", "黑椒牛肉"),
    ("Mushroom", "菌菇"),
    ("Tofu", "豆腐"),
    ("Prawn", "鲜虾"),
    ("Salmon", "三文鱼"),
    ("Garlic Prawn", "蒜香鲜虾"),
    ("Teriyaki Salmon", "照烧三文鱼"),
    ("Duck", "鸭肉"),
    ("Lamb", "羊肉"),
]
_DRINKS = [
    ("Lemonade", "柠檬水"),
    ("Cola", "可乐"),
    ("Green Tea", "绿茶"),
    ("Milk Tea", "奶茶"),
    ("Orange Juice", "橙汁"),
    ("Plum Juice", "酸梅汤"),
]


@record
class Restaurant(Record):
    name: str
    cuisine: str
    rating: Decimal
    minutes: int
    fee: Decimal
    minimum: int
    open: bool = True
    favourite: bool = False
    notice: str = ""


@record
class Dish(Record):
    restaurant: int
    name: str
    price: Decimal
    sold: int
    is_drink: bool = False


@record
class MealOrder(Record):
    restaurant: int
    picks: tuple[Pick, ...]
    address: str
    tip: int
    total: Decimal
    at: datetime
    note: str = ""
    status: str = "preparing"
    stars: int = 0
    comment: str = ""


def price(world: World, pick: Pick) -> Decimal:
    return (world[Dish][pick.item].price + sum(OPTIONS[option][2] for option in pick.options)) * pick.quantity


def subtotal(world: World, picks: Iterable[Pick]) -> Decimal:
    return sum((price(world, pick) for pick in picks), Decimal(0))


def restaurant_of(world: World, picks: Iterable[Pick]) -> Restaurant:
    return world[Restaurant][world[Dish][next(iter(picks)).item].restaurant]


def total(world: World, picks: tuple[Pick, ...], tip: int) -> Decimal:
    return subtotal(world, picks) + restaurant_of(world, picks).fee + tip


def options_of(world: World, pick: Pick) -> str:
    return world.t(", ", "、").join(world.t(*OPTIONS[option][:2]) for option in pick.options)


@app.seed(Restaurant)
def seed_restaurants(world: World, rng: random.Random) -> None:
    places = [(house, cuisine) for house in world.words(_HOUSES) for cuisine in world.words(list(CUISINES))]
    rng.shuffle(places)
    ratings, waits = rng.sample(range(34, 50), len(places)), rng.sample(range(15, 60), len(places))
    for (house, cuisine), rating, minutes in zip(places, ratings, waits, strict=True):
        world.add(
            Restaurant(
                name=world.t(" ", "").join([world.t(*house), world.t(*CUISINES[cuisine].name)]),
                cuisine=cuisine,
                rating=rating * Decimal("0.1"),
                minutes=minutes,
                fee=Decimal(rng.randint(0, 10)) / 2,
                minimum=rng.choice([10, 15, 20, 25]),
                open=rng.random() > 0.12,
                favourite=rng.random() < 0.15,
            )
        )


@app.seed(Dish)
def seed_dishes(world: World, rng: random.Random) -> None:
    flavours, drinks = ([str(world.t(*each)) for each in world.words(pool)] for pool in (_FLAVOURS, _DRINKS))
    for place in world[Restaurant]:
        kind = world.t(*CUISINES[place.cuisine].dish)
        names = [world.t(" ", "").join([flavour, kind]) for flavour in rng.sample(flavours, 5)] + drinks
        for name, sold in zip(names, rng.sample(range(20, 900), len(names)), strict=True):
            is_drink = name in drinks
            cost = Decimal(rng.randint(6, 12) if is_drink else rng.randint(22, 48)) / 2
            world.add(Dish(restaurant=place.id, name=name, price=cost, sold=sold, is_drink=is_drink))


@app.seed(MealOrder)
def seed_orders(world: World, rng: random.Random) -> None:
    moment = world.now
    for count, place in enumerate(rng.sample(list(world[Restaurant]), 8)):
        moment -= (
            timedelta(minutes=4) if count < 2 else timedelta(days=rng.randint(1, 6), minutes=rng.randrange(-60, 0))
        )
        *mains, _, _, drink = world[Dish].where(restaurant=place.id)
        picks = Pick(rng.choice(mains).id, (rng.choice(list(SIZES)),), 2), Pick(drink.id, (rng.choice(list(ICE)),))
        tip, address = rng.choice(TIPS), rng.choice(list(world[Address])).line
        paid, status = total(world, picks, tip), "preparing" if count < 2 else "delivered"
        world.add(
            MealOrder(restaurant=place.id, picks=picks, address=address, tip=tip, total=paid, at=moment, status=status)
        )
