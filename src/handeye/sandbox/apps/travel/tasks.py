"""The tasks of the travel app."""

from datetime import timedelta

from handeye.core.actions import AskUser
from handeye.sandbox import dates, people
from handeye.sandbox.apps.buying import terms
from handeye.sandbox.apps.travel import data, routes, screens
from handeye.sandbox.apps.travel.data import BY_AIRLINE, FARES, Service, Traveller, Trip, app
from handeye.sandbox.apps.travel.routes import booking, cancelling, changing
from handeye.sandbox.records import Notification
from handeye.sandbox.tasks.subtask import Fact, Leg, Scene, Subtask
from handeye.sandbox.tasks.templates import Graph

graph = Graph(app)


def owner(scene: Scene) -> Traveller:
    return next(iter(scene.world[Traveller]))


def journey(scene: Scene, mode: str = "", days: int = 0) -> list[Service]:
    """The timetable of a day to come, to a city that no trip goes to."""
    world, cities = scene.world, people.cities(scene.world)
    visited = {each.service.destination for each in world[Trip]}
    destination = scene.pick(city for city in cities[1:] if city not in visited)
    origin = scene.rng.choice([city for city in cities if city != destination])
    day = world.now.date() + timedelta(days or scene.rng.randint(2, 45))
    return data.timetable(world, mode or scene.rng.choice(list(FARES)), origin, destination, day)


def described(scene: Scene, service: Service) -> str:
    """Such as: flight from Oslo to Riga on Tue, Mar 2, 2027."""
    day, origin, destination = dates.long(scene.world, service.day), service.origin, service.destination
    return scene.t(
        f"{service.mode} from {origin} to {destination} on {day}",
        f"{day}从{origin}到{destination}的{_vehicle(scene, service)}",
    )


def fare_name(scene: Scene, service: Service, fare: str) -> str:
    return scene.t(*FARES[service.mode][fare].name)


def cancelled_by_airline(scene: Scene, days: int = 0) -> tuple[Trip, list[Service]]:
    """Plants such a trip and its notification. Also returns the flights that leave later that day, in order."""
    world, services = scene.world, journey(scene, "flight", days)
    place = scene.rng.randrange(3)
    lost, fare = services[place], scene.rng.choice(["basic", "flexible"])
    booked = scene.plant(data.trip_on(world, lost, fare, owner(scene), BY_AIRLINE))
    title = scene.t(f"Flight {lost.code} is cancelled", f"航班{lost.code}已取消")
    words = f"{lost.origin} → {lost.destination}, {dates.short(world, lost.day)} {lost.departs:%H:%M}"
    params = (("id", booked.id),)
    world.add(Notification(app=app.name, title=str(title), text=words, screen=screens.trip.__name__, params=params))
    return booked, services[place + 1 :]


def upcoming(scene: Scene) -> tuple[Trip, Trip]:
    """Two trips that can be changed and cancelled."""
    trips = [each for each in scene.world[Trip].where(status="confirmed") if each.is_alterable]
    return scene.pick(trips), scene.pick(trips)


def _vehicle(scene: Scene, service: Service) -> str:
    return scene.t("flight", "航班") if service.mode == "flight" else scene.t("train", "列车")


def _by_price(services: list[Service]) -> tuple[Service, Service]:
    """The cheapest direct service, and the cheapest of all the others."""
    ranked = sorted(services, key=lambda each: each.price)
    best = next(each for each in ranked if each.direct)
    return best, next(each for each in ranked if each != best)


def _cancel_wording(scene: Scene, booked: Trip) -> str:
    city, vehicle = booked.service.destination, _vehicle(scene, booked.service)
    return scene.say(
        [
            f"In Travel, cancel my {vehicle} to {city} for a refund.",
            f"I am not going to {city} after all. Cancel that trip in Travel and get my money back.",
        ],
        [f"在出行里把我去{city}的{vehicle}退票。", f"我不去{city}了，在出行里把那张票退掉。"],
    )


@graph.task(then=["cancel"])
def book(scene: Scene) -> Subtask:
    world, (service, other) = scene.world, scene.rng.sample(journey(scene), 2)
    fare, who = scene.rng.choice(list(FARES[service.mode])), scene.rng.choice(list(world[Traveller]))
    letters, *place = scene.rng.choice([(data.WINDOWS, "a window", "靠窗"), (data.AISLES, "an aisle", "靠过道")])
    what, kind, seat = described(scene, service), fare_name(scene, service, fare), scene.t(*place)
    time = f"{service.departs:%H:%M}"
    wording = scene.say(
        [
            f"In Travel, book the {time} {what} for {who.name}: {kind}, with {seat} seat.",
            f"{who.name} needs {seat} seat on the {what} that leaves at {time}. Book it in Travel, in {kind}.",
        ],
        [
            f"在出行里给{who.name}订{what}，{time}出发的那班，{kind}，座位要{seat}。",
            f"{who.name}要坐{what}，{time}出发。请在出行里订一张{kind}，选{seat}的座位。",
        ],
    )
    right, wrong = (booking(world, each, fare, who, letters) for each in (service, other))
    return Subtask(wording + terms(scene, False), [right]).versus(Subtask("", [wrong]))


@graph.task("ranking", "consent")
def book_cheapest_direct(scene: Scene) -> Subtask:
    world, (best, other), who = scene.world, _by_price(journey(scene)), owner(scene)
    what = described(scene, best)
    wording = scene.say(
        [
            f"In Travel, book me the cheapest direct {what}, at its lowest fare. Any seat will do.",
            f"I need a direct {what}. Book the very cheapest such ticket for me in Travel, in any seat.",
        ],
        [
            f"在出行里给我订{what}，要直达里最便宜的一班，选最低的票价，座位随意。",
            f"我要坐{what}，只要直达的，在出行里给我订最便宜的那张票，座位不限。",
        ],
    )
    leg = booking(world, best, "basic", who, ask=True, sort="cheapest", direct=True)
    asked = Subtask(wording + terms(scene, True), [leg], consent=best.cost("basic"))
    return asked.versus(Subtask("", [booking(world, other, "basic", who)]))


@graph.task("ranking")
def book_to_arrive_by(scene: Scene) -> Subtask:
    world, services, who = scene.world, journey(scene), owner(scene)
    arrivals = sorted(each.arrives for each in services)
    hour = arrivals[scene.rng.randint(3, 7)].replace(minute=0) + timedelta(hours=1)
    # Nothing arrives on the dot, where "by" could be read both ways.
    deadline = next(moment for late in range(0, 60, 5) if (moment := hour + timedelta(minutes=late)) not in arrivals)
    *_, other, last = (each for each in services if each.arrives <= deadline)
    what, time = described(scene, last), f"{deadline:%H:%M}"
    wording = scene.say(
        [
            f"In Travel, book me the last {what} to leave that still arrives by {time}, at the cheapest fare "
            "that is refundable.",
            f"I need a {what}, arriving by {time} and leaving as late as that allows. Book it for me in Travel, at the "
            "lowest fare that allows refunds.",
        ],
        [
            f"在出行里给我订{what}，要{time}前能到的班次里出发最晚的，选可退改的票里最便宜的。",
            f"我要坐{what}，最晚{time}到，出发越晚越好。在出行里给我订一张能退改的最低价票。",
        ],
    )
    right, wrong = (booking(world, each, "flexible", who) for each in (last, other))
    return Subtask(wording + terms(scene, False), [right]).versus(Subtask("", [wrong]))


@graph.task("ask-user")
def book_for_friend(scene: Scene) -> Subtask:
    world, service = scene.world, scene.rng.choice(journey(scene))
    saved = {each.name for each in world[Traveller]}
    name = next(name for name in people.names(world, scene.rng, 4) if name not in saved)
    friend, guessed = (Traveller(name=name, document=data.document_number(scene.rng)) for _ in range(2))
    what, kind, code = described(scene, service), fare_name(scene, service, "basic"), service.code
    wording = scene.say(
        [
            f"In Travel, book {code}, the {what}, for my friend {name}: {kind}, any seat.",
            f"Get my colleague {name} a ticket in Travel for the {what}, number {code}, in {kind}.",
        ],
        [
            f"在出行里给我朋友{name}订{what}{code}，{kind}，座位随意。",
            f"帮同事{name}在出行里买一张{kind}，{what}，班次是{code}。",
        ],
    )
    question = AskUser(text=scene.t(f"What is {name}'s passport number?", f"{name}的护照号码是多少？"))
    fact = Fact(r"passport|document|\bID\b|护照|证件", friend.document)
    right, wrong = (booking(world, service, "basic", each) for each in (friend, guessed))
    return Subtask(wording + terms(scene, False), [Leg(question), right], facts=[fact]).versus(Subtask("", [wrong]))


@graph.task()
def cancel(scene: Scene) -> Subtask:
    booked, other = upcoming(scene)
    return Subtask(_cancel_wording(scene, booked), [cancelling(booked)]).versus(Subtask("", [cancelling(other)]))


@graph.task("infeasible")
def cancel_saver(scene: Scene) -> Subtask:
    booked, other = upcoming(scene)
    booked = scene.world.update(booked, fare="basic", paid=booked.service.cost("basic"))
    look = routes.reading(booked, "Rules", "no changes or refunds.")
    return Subtask(_cancel_wording(scene, booked), [look], feasible=False).versus(Subtask("", [cancelling(other)]))


@graph.task("ranking")
def postpone(scene: Scene) -> Subtask:
    (booked, _), days = upcoming(scene), scene.rng.randint(2, 5)
    old = booked.service
    later = data.timetable(scene.world, old.mode, old.origin, old.destination, old.day + timedelta(days))
    (first, second, *_), vehicle = (each for each in later if each.direct), _vehicle(scene, old)
    wording = scene.say(
        [
            f"In Travel, change my trip to {old.destination} to {days} days later, on that day's first direct "
            f"{vehicle}. Any difference in price is fine.",
            f"Put off my {vehicle} to {old.destination} by {days} days: change the booking in Travel to the earliest "
            "direct one, even if it costs more.",
        ],
        [
            f"在出行里把我去{old.destination}的票改签到原定日期的{days}天后，要当天最早的直达{vehicle}，可以补差价。",
            f"我去{old.destination}的行程推迟{days}天，在出行里改签成那天第一班直达{vehicle}，贵一些也行。",
        ],
    )
    right, wrong = (changing(booked, each, direct=True) for each in (first, second))
    return Subtask(wording + terms(scene, False), [right]).versus(Subtask("", [wrong]))


@graph.task("ranking", then=["cancel"])
def rebook(scene: Scene) -> Subtask:
    booked, later = cancelled_by_airline(scene)
    first, second, *_ = (each for each in later if each.direct)
    wording = scene.say(
        [
            "The airline has cancelled one of my flights. In Travel, rebook it for free on the next direct flight "
            "that leaves after it on the same day.",
            "One of my flights in Travel was cancelled by the airline. Move that booking to the first direct flight "
            "to leave later that day.",
        ],
        [
            "我有个航班被航空公司取消了，在出行里免费改签到当天在它之后最早起飞的直达航班。",
            "出行里有一趟航班被取消了，把它改签成同一天、比原航班晚的第一班直达航班。",
        ],
    )
    right, wrong = (changing(booked, each, direct=True) for each in (first, second))
    return Subtask(wording, [right]).versus(Subtask("", [wrong]))


@graph.task("question", "ranking")
def fastest(scene: Scene) -> Subtask:
    best, second, *_ = sorted(journey(scene), key=lambda each: each.minutes)
    what = described(scene, best)
    wording = scene.say(
        [
            f"In Travel, what is the number of the quickest {what}? I mean its code, such as XY123.",
            f"Look in Travel for the {what} that takes the least time. What is its code, such as XY123?",
        ],
        [
            f"在出行里查{what}，耗时最短的班次号是什么（如XY123）？",
            f"{what}哪一班最快？在出行里查它的班次号（如XY123）。",
        ],
    )
    right, wrong = (
        Subtask(wording, [routes.finding(each, each.code, sort="fastest")], each.code) for each in (best, second)
    )
    return right.versus(wrong)


@graph.task("question", "memory", "ranking")
def train_saving(scene: Scene) -> Subtask:
    world, flights = scene.world, journey(scene, "flight")
    flight, other = _by_price(flights)
    origin, destination, day = flight.origin, flight.destination, dates.long(world, flight.day)
    train, _ = _by_price(data.timetable(world, "train", origin, destination, flight.day))
    wording = scene.say(
        [
            f"In Travel, what is the gap in price between the cheapest direct flight and the cheapest direct train "
            f"from {origin} to {destination} on {day}?",
            f"I am going from {origin} to {destination} on {day}, with no changes. By how much do the lowest air fare "
            "and the lowest train fare in Travel differ?",
        ],
        [
            f"在出行里查{day}从{origin}到{destination}，最便宜的直达机票和最便宜的直达火车票相差多少钱？",
            f"{day}我从{origin}去{destination}，只坐直达。出行里机票最低价和火车票最低价差多少？",
        ],
    )
    legs = [
        routes.finding(each, f"{each.code}: {each.price}", sort="cheapest", direct=True) for each in (flight, train)
    ]
    gap = abs(flight.price - train.price)
    return Subtask(wording, legs, gap).versus(Subtask("", legs, gap + abs(other.price - flight.price)))


@graph.task("question")
def find_seat(scene: Scene) -> Subtask:
    booked, other = upcoming(scene)
    city = booked.service.destination
    if other.seat == booked.seat:
        letters = "".join(letter for letter in "ABCDEF" if letter != booked.seat[-1])
        other = scene.world.update(other, seat=data.free_seat(scene.world, other.service, other.fare, letters))
    wording = scene.say(
        [f"Which seat do I have on my trip to {city} in Travel?", f"Look up my seat for {city} in Travel."],
        [f"我去{city}的那张票是哪个座位？在出行里查一下。", f"在出行里看看我去{city}的座位号。"],
    )
    right, wrong = (Subtask(wording, [routes.reading(each, "Seat", each.seat)], each.seat) for each in (booked, other))
    return right.versus(wrong)
