"""The ways through the shop, from which tasks are composed."""

from collections.abc import Sequence
from dataclasses import replace

from handeye.sandbox.apps.buying import Holds, Pick, filling, paying
from handeye.sandbox.apps.shop import screens
from handeye.sandbox.apps.shop.data import GOODS, Address, Product, Purchase, app, bill
from handeye.sandbox.interface import Value
from handeye.sandbox.records import Payment
from handeye.sandbox.tasks.effects import Added, Changed
from handeye.sandbox.tasks.route import Stage, at
from handeye.sandbox.tasks.subtask import Leg
from handeye.sandbox.world import World


def to_results(query: str) -> Stage:
    return at(screens.home).fill(search=query).press("Search")


def to_product(world: World, product: Product, **filters: Value) -> list[Stage]:
    """By its name; or, with the filters of the results, among its kind of goods."""
    query = str(world.t(*GOODS[product.goods].name)) if filters else product.name
    return [to_results(query), at(screens.results, query=query).fill(filters).press(product)]


def to_order(placed: Purchase) -> list[Stage]:
    return [at(screens.home).press("Orders"), at(screens.orders).press(placed)]


def _to_cart(picks: Sequence[Pick]) -> list[Stage]:
    return [at(screens.home).press("Cart"), *(at(screens.product, id=pick.item).press("Cart") for pick in picks)]


def _filling(world: World, picks: Sequence[Pick], **filters: Value) -> list[Leg]:
    def adding(pick: Pick) -> list[Stage]:
        options = dict(zip(("colour", "size"), pick.options, strict=False))
        choosing = at(screens.product, id=pick.item).fill(options, quantity=pick.quantity).press("Add to cart")
        return [*to_product(world, world[Product][pick.item], **filters), choosing]

    return filling(_to_cart(picks), screens.cart, {pick: adding(pick) for pick in picks})


def carting(world: World, picks: Sequence[Pick]) -> list[Leg]:
    """Leaves exactly these in the cart."""
    *legs, last = _filling(world, picks)
    return [*legs, replace(last, effects=[Holds(app.name, picks)])]


def buying(
    world: World,
    picks: Sequence[Pick],
    address: Address,
    delivery: str = "standard",
    coupon: str = "",
    ask: bool = False,
    **filters: Value,
) -> list[Leg]:
    total = bill(world, picks, delivery, coupon).total
    form = at(screens.checkout).fill(address=address.id, delivery=delivery, coupon=coupon)
    route = [*_to_cart(picks), at(screens.cart).press("Checkout"), paying(world, form, total, ask)]
    placed = Added(
        Purchase,
        picks=lambda bought: sorted(bought) == sorted(picks),
        address=address.line,
        delivery=delivery,
        status="processing",
    )
    return [*_filling(world, picks, **filters), Leg(route, [placed, Added(Payment, amount=total)])]


def cancelling(placed: Purchase) -> Leg:
    route = [*to_order(placed), at(screens.order, id=placed.id).press("Cancel order", "Yes, cancel it")]
    return Leg(route, [Changed(placed, status="cancelled")])


def reading(placed: Purchase, key: str, note: str) -> Leg:
    return Leg([*to_order(placed), at(screens.order, id=placed.id).read(key, f"Order #{placed.id}: {note}")])


def adding_address(label: str, street: str, city: str) -> Leg:
    route = [
        at(screens.home).press("More", "Addresses"),
        at(screens.addresses).press("New address"),
        at(screens.address_form).fill(label=label, street=street, city=city).press("Save"),
    ]
    return Leg(route, [Added(Address, label=label, street=street, city=city)])
