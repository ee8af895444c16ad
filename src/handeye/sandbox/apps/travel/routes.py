"""The ways through the travel app, from which tasks are composed."""

from handeye.sandbox.apps.buying import paying
from handeye.sandbox.apps.travel import screens
from handeye.sandbox.apps.travel.data import Service, Traveller, Trip, free_seat
from handeye.sandbox.interface import Value
from handeye.sandbox.records import Payment
from handeye.sandbox.tasks.effects import Added, Changed, Effect
from handeye.sandbox.tasks.route import Stage, at
from handeye.sandbox.tasks.subtask import Leg
from handeye.sandbox.world import World


def _searching(service: Service, **filters: Value) -> tuple[Stage, Stage]:
    query = {"mode": service.mode, "origin": service.origin, "destination": service.destination}
    query["day"] = service.day.isoformat()
    return at(screens.search).fill(query).press("Search"), at(screens.results, **query).fill(filters)


def to_trip(booked: Trip) -> list[Stage]:
    return [at(screens.search).press("My trips"), at(screens.trips).press(booked)]


def finding(service: Service, note: str, **filters: Value) -> Leg:
    query, listing = _searching(service, **filters)
    return Leg([query, listing.read(service.code, note)])


def booking(
    world: World,
    service: Service,
    fare: str,
    who: Traveller,
    letters: str = "ABCDEF",
    ask: bool = False,
    **filters: Value,
) -> Leg:
    """Any seat with one of these `letters` will do. A traveller who is not saved, and so has no id, is typed in."""
    seat, cost, ref = free_seat(world, service, fare, letters), service.cost(fare), service.ref
    person, (query, listing) = {"name": who.name, "document": who.document}, _searching(service, **filters)
    route = [
        query,
        listing.press(service.code),
        at(screens.fares, ref=ref).press(fare),
        at(screens.passenger, ref=ref, fare=fare).fill(who=who.id).fill({} if who.id else person).press("Continue"),
        at(screens.seating, ref=ref, fare=fare, **person).fill(seat=seat).press("Continue"),
        paying(world, at(screens.payment, ref=ref, fare=fare, seat=seat, **person), cost, ask),
    ]
    booked = Added(
        Trip,
        service=service,
        fare=fare,
        passenger=who.name,
        document=who.document,
        seat=lambda chosen: chosen[-1] in letters,
        status="confirmed",
    )
    return Leg(route, [booked, Added(Payment, amount=cost)])


def changing(booked: Trip, service: Service, **filters: Value) -> Leg:
    """Also rebooks a flight that the airline has cancelled."""
    fee = booked.change_fee(service)
    listing = at(screens.change, id=booked.id).fill(day=service.day.isoformat()).fill(filters)
    route = [
        *to_trip(booked),
        at(screens.trip, id=booked.id).press("Change"),
        listing.press(service.code, "Pay" if fee else "Confirm"),
    ]
    # The app gives out the new seat, so any will do.
    effects: list[Effect] = [Changed(booked, service=service, status="confirmed", seat=bool, paid=booked.paid + fee)]
    return Leg(route, effects + [Added(Payment, amount=fee)] * bool(fee))


def cancelling(booked: Trip) -> Leg:
    route = [*to_trip(booked), at(screens.trip, id=booked.id).press("Cancel trip", "Yes, cancel it")]
    return Leg(route, [Changed(booked, status="cancelled")])


def reading(booked: Trip, key: str, note: str) -> Leg:
    return Leg([*to_trip(booked), at(screens.trip, id=booked.id).read(key, f"Booking {booked.id}: {note}")])
