"""What the back office offers besides its screens. Prices and customers can be edited only on screen."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from handeye.core.errors import ActionFailed
from handeye.sandbox.apps.back_office import data
from handeye.sandbox.apps.back_office.data import Article, Customer, Sale, app
from handeye.sandbox.ui.ui import Invalid
from handeye.sandbox.world import Gone, World


@app.tool(read_only=True)
def list_orders(world: World, status: str = "", customer: str = "") -> list[dict[str, object]]:
    """The shop's orders, newest first. `status` is To ship, Shipped, Delivered or Refunded; `customer` is a name."""
    wanted = status and _option(data.STATUSES, status)
    return [
        {
            "number": sale.number,
            "date": sale.day,
            "customer": name,
            "sku": world[Article][sale.article].sku,
            "quantity": sale.quantity,
            "total": sale.total,
            "refunded": sale.refunded,
            "status": world.t(*data.STATUSES[sale.status]),
        }
        for sale in reversed(list(world[Sale]))
        if wanted in ("", sale.status)
        and customer.casefold() in (name := world[Customer][sale.customer].name).casefold()
    ]


@app.tool(read_only=True)
def list_products(world: World, query: str = "", low_stock_only: bool = False) -> list[dict[str, object]]:
    """The shop's products whose name or SKU contains `query`, with their prices and stock."""
    return [
        {"sku": each.sku, "name": each.name, "price": each.price, "stock": each.stock, "reorder_level": each.reorder_at}
        for each in world[Article]
        if query.casefold() in f"{each.sku} {each.name}".casefold() and (each.is_low or not low_stock_only)
    ]


@app.tool()
def ship_order(world: World, number: int, carrier: str, tracking: str) -> str:
    """Mark an order as shipped. `carrier` is the carrier's name."""
    with _explained():
        data.ship(world, world[Sale].first(number=number), _option(data.CARRIERS, carrier), tracking)
    return f"Order {number} is shipped."


@app.tool()
def refund_order(world: World, number: int, amount: float, reason: str) -> str:
    """Refund part or all of an order. `reason` is Damaged, Late delivery, Wrong item or Returned."""
    with _explained():
        data.refund(world, world[Sale].first(number=number), str(amount), _option(data.REASONS, reason))
    return f"Refunded {amount:.2f} of order {number}."


@app.tool()
def receive_stock(world: World, sku: str, units: int) -> str:
    """Add units to a product's stock."""
    with _explained():
        data.receive(world, world[Article].first(sku=sku), str(units))
    return f"{sku} now has {world[Article].first(sku=sku).stock} in stock."


def _option(options: Mapping[str, tuple[str, str]], name: str) -> str:
    for key, labels in options.items():
        if name.strip().casefold() in map(str.casefold, labels):
            return key
    raise ActionFailed(f"{name!r} is none of: {', '.join(english for english, _ in options.values())}.")


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except Invalid as problem:
        raise ActionFailed(problem.message) from None
    except Gone as missing:
        raise ActionFailed(f"There is no {missing}.") from None
