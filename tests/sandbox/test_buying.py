"""Prices, timetables and refunds; and routes that start from a basket with an earlier mistake in it."""

from dataclasses import replace
from datetime import timedelta
from decimal import Decimal

import pytest

from handeye.core.errors import ActionFailed
from handeye.sandbox.apps.back_office import data as office
from handeye.sandbox.apps.buying import Pick, set_basket
from handeye.sandbox.apps.food import data as food
from handeye.sandbox.apps.shop import data as shop
from handeye.sandbox.apps.travel import data as travel
from handeye.sandbox.apps.travel.tasks import cancelled_by_airline
from handeye.sandbox.tasks.check import check
from handeye.sandbox.tasks.subtask import Scene
from handeye.sandbox.tasks.suite import Selection
from handeye.sandbox.tasks.templates import TEMPLATES
from handeye.sandbox.tools import tools_of
from handeye.sandbox.world import Variant, World


@pytest.fixture
def world():
    return World(Variant.of(1, language="en"))


def priced(world, price):
    return world.update(world[shop.Product].first(), price=Decimal(price)).id


def test_only_standard_delivery_is_free_on_a_large_order(world):
    product = priced(world, "50")
    assert shop.bill(world, [Pick(product)]).total == 54
    assert shop.bill(world, [Pick(product, quantity=2)]).total == 100
    assert shop.bill(world, [Pick(product, quantity=2)], "express").total == 112


@pytest.mark.parametrize(("minimum", "days", "discount"), [(30, 0, "5.08"), (40, 0, "0"), (30, -1, "0")])
def test_a_coupon_needs_its_minimum_and_its_date(world, minimum, days, discount):
    world.add(shop.Coupon(code="SAVE", percent=15, minimum=minimum, last_day=world.now.date() + timedelta(days)))
    assert shop.bill(world, [Pick(priced(world, "33.90"))], code="SAVE").discount == Decimal(discount)


def test_a_meal_costs_its_options_for_each_portion_and_delivery_once(world):
    dish = world.update(world[food.Dish].first(), price=Decimal(10))
    world.update(world[food.Restaurant][dish.restaurant], fee=Decimal("1.50"))
    assert food.total(world, (Pick(dish.id, ("large", "egg"), 2),), tip=3) == Decimal("34.50")


@pytest.mark.parametrize("mode", travel.FARES)
def test_a_timetable_has_no_ties_and_arrives_on_its_day(world, mode):
    for days in range(60):
        day = world.now.date() + timedelta(days)
        services = travel.timetable(world, mode, "Oslo", "Riga", day)
        for measure in ("code", "price", "minutes", "departs", "arrives"):
            assert len({getattr(each, measure) for each in services}) == len(services)
        assert {each.arrives.date() for each in services} == {day}


def test_a_flight_that_the_airline_cancelled_is_off_sale_and_free_to_change(world):
    trip, later = cancelled_by_airline(Scene(world, "phone", "test"))
    world, lost = World.from_json(world.to_json()), trip.service
    on_sale = travel.on_sale(world, "flight", lost.origin, lost.destination, lost.day)
    assert lost not in on_sale
    assert set(later) <= set(on_sale)
    dearer = lost._replace(price=lost.price + 100)
    assert trip.change_fee(dearer) == 0
    assert replace(trip, status="confirmed").change_fee(dearer) == dearer.cost(trip.fare) - trip.paid


async def test_refunds_add_up_to_no_more_than_was_paid(world, tmp_path):
    sale = world.update(world[office.Sale].first(), total=Decimal("20.50"))
    refund = next(tool for tool in tools_of("back_office", world) if tool.spec.name == "refund_order")
    order = {"number": sale.number, "reason": "Damaged"}
    await refund.run(order | {"amount": 20}, tmp_path)
    for amount, complaint in [(0.51, r"At most \$0.50"), (-1, "above zero"), (0.001, "above zero")]:
        with pytest.raises(ActionFailed, match=complaint):
            await refund.run(order | {"amount": amount}, tmp_path)
    await refund.run(order | {"amount": 0.5}, tmp_path)
    assert (world[office.Sale][sale.id].refunded, world[office.Sale][sale.id].status) == (sale.total, "refunded")


@pytest.mark.parametrize(
    ("name", "kind", "options"),
    [("shop.buy", shop.Product, ("red", "XL")), ("food.order_meal", food.Dish, ("large", "egg", "cheese"))],
)
async def test_a_route_clears_what_was_left_in_the_basket(name, kind, options):
    def littered(scene):
        strays = [Pick(each.id, options, 2) for each in list(scene.world[kind])[:2]]
        set_basket(scene.world, name.partition(".")[0], strays)
        return TEMPLATES[name].build(scene)

    findings = await check(replace(TEMPLATES[name], build=littered), 0, Selection(draw=False))
    assert findings.trials > 1
    assert findings.faults == []
