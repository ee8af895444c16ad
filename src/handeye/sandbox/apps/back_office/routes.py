"""The ways through the back office, from which tasks are composed."""

from decimal import Decimal

from handeye.sandbox.app import View
from handeye.sandbox.apps.back_office import screens
from handeye.sandbox.apps.back_office.data import Article, Customer, Sale
from handeye.sandbox.interface import Value
from handeye.sandbox.tasks.effects import Changed
from handeye.sandbox.tasks.route import Stage, at
from handeye.sandbox.tasks.subtask import Leg


def to_table(section: View, **filters: Value) -> tuple[Stage, Stage]:
    """The way into a section, and the unfinished stage that filters its table."""
    return at(screens.overview).press(f"to {section.__name__}"), at(section).fill(filters, page=1)


def to_order(sale: Sale) -> list[Stage]:
    way_in, listing = to_table(screens.orders, search=str(sale.number))
    return [way_in, listing.press(sale)]


def shipping(sale: Sale, carrier: str, tracking: str) -> Leg:
    form = at(screens.order, id=sale.id).press("Ship").fill(carrier=carrier, tracking=tracking)
    shipped = Changed(sale, status="shipped", carrier=carrier, tracking=tracking)
    return Leg([*to_order(sale), form.press("Mark as shipped")], [shipped])


def refunding(sale: Sale, amount: Decimal, reason: str) -> Leg:
    form = at(screens.order, id=sale.id).press("Refund").fill(amount=str(amount), reason=reason)
    status = "refunded" if sale.refunded + amount == sale.total else sale.status
    refunded = Changed(sale, refunded=sale.refunded + amount, reason=reason, status=status)
    return Leg([*to_order(sale), form.press("Issue refund")], [refunded])


def reading(sale: Sale, key: str, note: str) -> Leg:
    return Leg([*to_order(sale), at(screens.order, id=sale.id).read(key, f"Order #{sale.number}: {note}")])


def editing_product(article: Article, **changes: Decimal | bool) -> Leg:
    way_in, listing = to_table(screens.products, search=article.name)
    typed = {name: str(value) if isinstance(value, Decimal) else value for name, value in changes.items()}
    form = at(screens.product, id=article.id).fill(typed).press("Save")
    return Leg([way_in, listing.press(article), form], [Changed(article, **changes)])


def receiving(article: Article, units: int, **filters: Value) -> Leg:
    way_in, listing = to_table(screens.stock, **filters or {"search": article.name})
    form = listing.press(f"Receive {article.sku}").fill(units=str(units)).press("Add to stock")
    return Leg([way_in, form], [Changed(article, stock=article.stock + units)])


def editing_customer(person: Customer, **changes: str) -> Leg:
    way_in, listing = to_table(screens.customers, search=person.name)
    form = at(screens.customer, id=person.id).fill(changes).press("Save")
    return Leg([way_in, listing.press(person), form], [Changed(person, **changes)])
