"""What the apps that sell things share: a basket, the way to fill one, and the way to pay."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import partial
from typing import NamedTuple

from handeye.sandbox.app import View, app_of
from handeye.sandbox.records import Record, record
from handeye.sandbox.tasks.effects import Change
from handeye.sandbox.tasks.route import Stage, at
from handeye.sandbox.tasks.subtask import Leg, Scene
from handeye.sandbox.ui.kit import box, button, card, icon_button, line, text
from handeye.sandbox.ui.node import Handler, Node
from handeye.sandbox.ui.ui import UI
from handeye.sandbox.world import World

MAX_LINES = 20
MAX_QUANTITY = 20


class Pick(NamedTuple):
    """A line of a basket or an order."""

    item: int  # the id of a product or dish
    options: tuple[str, ...] = ()
    quantity: int = 1

    @property
    def key(self) -> str:
        return " ".join([str(self.item), *self.options])


@record
class Basket(Record):
    incidental = True  # a draft; `Holds` is for tasks about the basket itself
    app: str
    picks: tuple[Pick, ...] = ()


@dataclass(frozen=True)
class Holds:
    """The effect that an app's basket holds exactly these."""

    app: str
    picks: Sequence[Pick]

    def claim(self, first: World, last: World, open_changes: set[Change]) -> bool:
        return sorted(basket(last, self.app)) == sorted(self.picks)


def basket(world: World, app: str) -> tuple[Pick, ...]:
    return next((each.picks for each in world[Basket].where(app=app)), ())


def set_basket(world: World, app: str, picks: Iterable[Pick]) -> None:
    own = world[Basket].where(app=app) or [world.add(Basket(app=app))]
    world.update(own[0], picks=tuple(picks))


def add_to_basket(ui: UI, app: str, pick: Pick) -> None:
    picks = {each.key: each for each in basket(ui.world, app)}
    quantity = pick.quantity + (picks[pick.key].quantity if pick.key in picks else 0)
    picks[pick.key] = pick._replace(quantity=quantity)
    if len(picks) > MAX_LINES or quantity > MAX_QUANTITY:
        ui.toast(ui.t("That is more than one order can hold", "已超出单笔订单的上限"))
    else:
        set_basket(ui.world, app, picks.values())
        ui.toast(ui.t("Added", "已加入购物车"))


def basket_lines(ui: UI, app: str, describe: Callable[[Pick], tuple[Node, str, str, Decimal]]) -> list[Node]:
    """`describe` gives a line's picture, name, options and price."""
    picks = basket(ui.world, app)

    def entry(position: int, pick: Pick) -> Node:
        def change(quantity: int) -> None:
            changed = (each._replace(quantity=quantity) if each == pick else each for each in picks)
            set_basket(ui.world, app, (each for each in changed if each.quantity))

        lead, name, options, price = describe(pick)
        remove = icon_button("trash-2", ui.t("Remove", "移除"), partial(change, 0), key=f"Remove {position}")
        count = ui.stepper(pick.key, name, pick.quantity, 1, MAX_QUANTITY, change)
        return card(
            line(lead, box(text(name, "bold"), options and text(options, "small dim"), css="grow"), remove),
            line(text(ui.world.money(price), "grow bold"), count),
        )

    return [entry(position, pick) for position, pick in enumerate(picks)]


def pay_button(ui: UI, total: Decimal, on: Handler) -> Node:
    price = ui.world.money(total)
    return button(ui.t(f"Pay {price}", f"支付 {price}"), on, "primary wide", key="Pay")


def filling(way_in: Sequence[Stage], view: View, wanted: Mapping[Pick, Sequence[Stage]]) -> list[Leg]:
    """Legs that leave exactly these picks in the basket that `view` shows, whatever was in it.

    `way_in` leads to the basket, and each pick comes with the route that adds it.
    """
    app, keys = app_of(view).name, {pick.key for pick in wanted}

    def strays(world: World) -> list[int]:
        return [position for position, pick in enumerate(basket(world, app)) if pick.key not in keys]

    def removing(position: int) -> Stage:
        return at(view).press(f"Remove {position}").when(lambda ui: position in strays(ui.world))

    def adding(pick: Pick) -> list[Leg]:
        return [
            Leg(wanted[pick], until=lambda world: any(each.key == pick.key for each in basket(world, app))),
            Leg([*way_in, at(view).fill({pick.key: pick.quantity})], until=lambda world: pick in basket(world, app)),
        ]

    tidying = Leg([*way_in, *map(removing, range(MAX_LINES))], until=lambda world: not strays(world))
    return [tidying, *(leg for pick in wanted for leg in adding(pick))]


def paying(world: World, stage: Stage, total: Decimal, ask: bool) -> Stage:
    """Ends a stage by pressing Pay; with `ask`, after asking the user."""
    price = world.money(total)
    question = world.t(f"The total is {price}. Shall I pay?", f"总价是{price}，可以付款吗？")
    return (stage.ask(str(question)) if ask else stage).press("Pay")


def terms(scene: Scene, ask: bool) -> str:
    """The last sentence of a wording that involves paying."""
    if ask:
        return scene.say(
            [" Check the total with me before you pay.", " Tell me the total and wait for my yes before paying."],
            ["付款前先跟我确认总价。", "先告诉我总价，我同意后再付款。"],
        )
    return scene.say(
        [" You may pay without my approval of the price.", " No need to check the total with me."],
        ["价格不用跟我确认，直接付款。", "付款金额不必再问我。"],
    )
