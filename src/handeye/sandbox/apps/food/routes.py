"""The ways through food delivery, from which tasks are composed."""

from collections.abc import Sequence

from handeye.sandbox.apps.buying import Pick, basket, filling, paying
from handeye.sandbox.apps.food import screens
from handeye.sandbox.apps.food.data import Dish, MealOrder, Restaurant, app, restaurant_of, total
from handeye.sandbox.apps.shop.data import Address
from handeye.sandbox.interface import Value
from handeye.sandbox.records import Payment
from handeye.sandbox.tasks.effects import Added, Changed, containing
from handeye.sandbox.tasks.route import Stage, at
from handeye.sandbox.tasks.subtask import Leg
from handeye.sandbox.world import World


def to_restaurant(place: Restaurant, **filters: Value) -> Stage:
    """By its name, unless the list's filters are given."""
    return at(screens.restaurants).fill(filters or {"search": place.name}).press(place)


def to_order(placed: MealOrder) -> list[Stage]:
    return [at(screens.restaurants).press("Orders"), at(screens.orders).press(placed)]


def ordering(
    world: World,
    picks: Sequence[Pick],
    address: Address,
    tip: int = 0,
    note: str = "",
    ask: bool = False,
    again: MealOrder | None = None,
    **filters: Value,
) -> list[Leg]:
    """Dishes of one restaurant. With `again`, they are that order's, and its button fills the basket."""
    place = restaurant_of(world, picks)
    menu, cost = at(screens.restaurant, id=place.id), total(world, tuple(picks), tip)

    def adding(pick: Pick) -> list[Stage]:
        if again:
            return [*to_order(again), at(screens.order, id=again.id).press("Order again")]
        kind, *extras = pick.options
        choosing = at(screens.dish, id=pick.item).fill({"kind": kind} | dict.fromkeys(extras, True))
        return [
            to_restaurant(place, **filters),
            menu.press(world[Dish][pick.item]),
            choosing.fill(quantity=pick.quantity).press("Add"),
        ]

    way_in = [at(screens.restaurants).press("Basket"), menu.press("Basket").when(lambda ui: basket(ui.world, app.name))]
    form = at(screens.checkout).fill(address=address.id, tip=tip, note=note)
    placed = Added(
        MealOrder,
        picks=lambda ordered: sorted(ordered) == sorted(picks),
        address=address.line,
        tip=tip,
        note=containing(note),
        status="preparing",
    )
    route = [*way_in, at(screens.basket).press("Checkout"), paying(world, form, cost, ask)]
    filled = filling(way_in, screens.basket, {pick: adding(pick) for pick in picks})
    return [*filled, Leg(route, [placed, Added(Payment, amount=cost)])]


def cancelling(placed: MealOrder) -> Leg:
    route = [*to_order(placed), at(screens.order, id=placed.id).press("Cancel order", "Yes, cancel it")]
    return Leg(route, [Changed(placed, status="cancelled")])


def rating(placed: MealOrder, stars: int, comment: str) -> Leg:
    form = at(screens.order, id=placed.id).press("Rate").fill(stars=stars, comment=comment).press("Submit")
    return Leg([*to_order(placed), form], [Changed(placed, stars=stars, comment=containing(comment))])


def reading(placed: MealOrder, key: str, note: str) -> Leg:
    return Leg([*to_order(placed), at(screens.order, id=placed.id).read(key, note)])


def starring(place: Restaurant, **filters: Value) -> Leg:
    route = [to_restaurant(place, **filters), at(screens.restaurant, id=place.id).press("Favourite")]
    return Leg(route, [Changed(place, favourite=True)])
