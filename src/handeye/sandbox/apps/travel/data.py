"""Timetables, fares and trips."""

import random
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import NamedTuple

from handeye.sandbox import people
from handeye.sandbox.app import App
from handeye.sandbox.records import Record, record
from handeye.sandbox.world import World

CSS = """
.app-travel .service { gap: 2px; } .app-travel .clock { font-size: 1.3em; font-weight: 700; }
.app-travel .query { gap: 14px; } .app-travel .query .line:has(> .labelled) { align-items: flex-end; }
.app-travel .span { border-bottom: 1px solid var(--rule); margin: 0 6px; }
.app-travel .cabin { display: grid; grid-template-columns: repeat(3, 42px) 58px repeat(2, 42px); }
.app-travel .cabin { gap: 8px 5px; justify-content: center; }
.app-travel .cabin .option { width: 42px; padding: 11px 0; justify-self: end; text-align: center; font-size: .85em; }
.app-travel .cabin .option { border: 1px solid var(--accent); border-radius: 12px 12px 5px 5px; }
.app-travel .cabin .on { background: var(--accent); color: var(--on-accent); }
.app-travel .cabin .disabled { background: var(--rule); border-color: var(--rule); text-decoration: line-through; }
"""
app = App("travel", ("Travel", "出行"), "plane", hue=200, css=CSS)


class Fare(NamedTuple):
    name: tuple[str, str]
    share: Decimal  # of a service's lowest price
    flexible: bool  # it can be changed and cancelled
    first_row: int


FARES = {
    "flight": {
        "basic": Fare(("Economy Saver", "特价经济舱"), Decimal(1), False, 20),
        "flexible": Fare(("Economy Flex", "标准经济舱"), Decimal("1.25"), True, 12),
        "premium": Fare(("Business", "公务舱"), Decimal("2.5"), True, 1),
    },
    "train": {
        "basic": Fare(("Second Class Saver", "特惠二等座"), Decimal(1), False, 12),
        "flexible": Fare(("Second Class Flex", "标准二等座"), Decimal("1.25"), True, 12),
        "premium": Fare(("First Class", "一等座"), Decimal("1.75"), True, 1),
    },
}
ICONS = {"flight": "plane", "train": "train-front"}
BY_AIRLINE = "cancelled by the airline"
STATUSES = {
    "confirmed": ("Confirmed", "已出票"),
    "completed": ("Completed", "已出行"),
    "cancelled": ("Cancelled", "已退票"),
    BY_AIRLINE: ("Cancelled by the airline", "航空公司已取消"),
}
WINDOWS, AISLES = "AF", "CD"
DAYS_ON_SALE = 180

_CARRIERS = {
    "flight": [("VL", "Velair", "云岚航空"), ("KS", "Kestrel Air", "青隼航空"), ("NB", "Norbird", "北雁航空")],
    "train": [("G", "Arrowline", "高铁"), ("D", "Meridian Rail", "动车")],
}


class Service(NamedTuple):
    """One flight or train on one day."""

    mode: str
    origin: str
    destination: str
    code: str
    carrier: str
    departs: datetime
    minutes: int
    direct: bool
    price: int  # of the lowest fare

    @property
    def arrives(self) -> datetime:
        return self.departs + timedelta(minutes=self.minutes)

    @property
    def day(self) -> date:
        return self.departs.date()

    @property
    def ref(self) -> str:
        """What `service_of` finds it by."""
        return "_".join([self.mode, self.origin, self.destination, self.day.isoformat(), self.code])

    def cost(self, fare: str) -> Decimal:
        return round(self.price * FARES[self.mode][fare].share, 2)


@record
class Traveller(Record):
    """Saved in the account. The first is its owner."""

    name: str
    document: str


@record
class Trip(Record):
    service: Service
    fare: str
    passenger: str
    document: str
    seat: str
    paid: Decimal
    status: str = "confirmed"

    @property
    def is_alterable(self) -> bool:
        flexible = FARES[self.service.mode][self.fare].flexible
        return self.status == BY_AIRLINE or (self.status == "confirmed" and flexible)

    def change_fee(self, service: Service) -> Decimal:
        """The rise in price, unless the airline is the cause."""
        return Decimal(0) if self.status == BY_AIRLINE else max(service.cost(self.fare) - self.paid, Decimal(0))


def timetable(world: World, mode: str, origin: str, destination: str, day: date) -> list[Service]:
    """In order of departure, no two alike in price, length, departure or arrival. It is computed, not stored."""
    rng, count = world.rng(f"timetable {mode} {origin} {destination} {day}"), 10
    shortest, lowest = (70, 140) if mode == "flight" else (150, 60)
    starts = sorted(rng.sample(range(6 * 60, 18 * 60, 20), count))
    prices, numbers = rng.sample(range(lowest, lowest * 3, 4), count), rng.sample(range(100, 1000), count)
    # Lengths differ modulo the 20 minutes between slots, which keeps arrivals apart too.
    lengths = [shortest + extra + 20 * rng.randrange(3) for extra in rng.sample(range(20), count)]
    indirect, services = rng.sample(range(count), 4), []
    for index, start in enumerate(starts):
        letters, *names = rng.choice(_CARRIERS[mode])
        departs, direct = datetime.combine(day, time()) + timedelta(minutes=start), index not in indirect
        run = f"{letters}{numbers[index]}", str(world.t(*names)), departs, lengths[index] + 100 * (not direct)
        services.append(Service(mode, origin, destination, *run, direct, prices[index]))
    return services


def on_sale(world: World, mode: str, origin: str, destination: str, day: date) -> list[Service]:
    """The timetable, less what has left and what the airline has cancelled."""
    dropped = {each.service for each in world[Trip].where(status=BY_AIRLINE)}
    last = world.now + timedelta(DAYS_ON_SALE)
    services = timetable(world, mode, origin, destination, day)
    return [each for each in services if world.now < each.departs < last and each not in dropped]


def service_of(world: World, ref: str) -> Service:
    mode, origin, destination, day, code = ref.split("_")
    services = timetable(world, mode, origin, destination, date.fromisoformat(day))
    return next(each for each in services if each.code == code)


def seats(world: World, service: Service, fare: str) -> dict[str, bool]:
    """The seats of a fare's cabin, and whether each is free. Some of each letter always are."""
    rng, first = world.rng(f"seats {service.ref}"), FARES[service.mode][fare].first_row
    rows = range(first, first + 7)
    taken = {f"{row}{letter}" for letter in "ABCDEF" for row in rng.sample(rows, rng.randint(2, 5))}
    return {f"{row}{letter}": f"{row}{letter}" not in taken for row in rows for letter in "ABCDEF"}


def free_seat(world: World, service: Service, fare: str, letters: str = "ABCDEF") -> str:
    return next(seat for seat, is_free in seats(world, service, fare).items() if is_free and seat[-1] in letters)


def document_number(rng: random.Random) -> str:
    return f"{rng.choice('EKP')}{rng.randrange(10**7, 10**8)}"


def trip_on(world: World, service: Service, fare: str, who: Traveller, status: str = "confirmed") -> Trip:
    seat = free_seat(world, service, fare, world.rng(service.ref).choice("ABCDEF"))
    paid = service.cost(fare)
    return Trip(
        service=service, fare=fare, passenger=who.name, document=who.document, seat=seat, paid=paid, status=status
    )


@app.seed(Traveller)
def seed_travellers(world: World, rng: random.Random) -> None:
    for name in people.names(world, rng, 3):
        world.add(Traveller(name=name, document=document_number(rng)))


@app.seed(Trip)
def seed_trips(world: World, rng: random.Random) -> None:
    """Each has a destination of its own. Two cities are left over, for the trips that tasks are about."""
    home, *others = people.cities(world)
    owner, *_ = world[Traveller]
    offsets = [*rng.sample(range(3, 40), 3), *rng.sample(range(-60, -2), 2)]
    for destination, offset in zip(rng.sample(others, len(offsets)), offsets, strict=True):
        day = world.now.date() + timedelta(offset)
        service = rng.choice(timetable(world, rng.choice(list(FARES)), home, destination, day))
        world.add(trip_on(world, service, "flexible", owner, "confirmed" if offset > 0 else "completed"))
