"""Tasks that join shopping, meals, trips and the back office with other apps."""

from dataclasses import replace

from handeye.sandbox.apps import calendar, messages, notes
from handeye.sandbox.apps.back_office import data as office
from handeye.sandbox.apps.back_office import routes as office_routes
from handeye.sandbox.apps.back_office import tasks as office_tasks
from handeye.sandbox.apps.buying import Pick, terms
from handeye.sandbox.apps.contacts import Contact
from handeye.sandbox.apps.food import routes as food_routes
from handeye.sandbox.apps.food import tasks as food_tasks
from handeye.sandbox.apps.shop import data as shop
from handeye.sandbox.apps.shop import routes as shop_routes
from handeye.sandbox.apps.shop import tasks as shop_tasks
from handeye.sandbox.apps.travel import data as travel
from handeye.sandbox.apps.travel import routes as travel_routes
from handeye.sandbox.apps.travel import tasks as travel_tasks
from handeye.sandbox.tasks.effects import containing
from handeye.sandbox.tasks.subtask import Leg, Scene, Subtask, joined
from handeye.sandbox.tasks.templates import Graph

graph = Graph("outings")

CHORES = 22  # each takes five steps or more


@graph.task("cross-app", "memory")
def order_what_was_texted(scene: Scene) -> Subtask:
    friend, (place, mains, _) = scene.pick(scene.world[Contact]), food_tasks.kitchen(scene)
    first, second = (food_tasks.serving(scene, dish) for dish in mains[:2])
    address, tip, sending = food_tasks.delivery(scene)

    def texted(english: str, chinese: str, pick: Pick, minutes_ago: int) -> Leg:
        words = scene.t(english, chinese).format(food_tasks.described(scene, [pick]), place.name)
        return messages.reading(friend, messages.receive(scene, friend, words, minutes_ago))

    asked = texted("Could you order me {} from {}?", "帮我点{1}的{0}好吗？", first, 12)
    changed = texted(
        "Sorry, scrap that. Make it {}, same place.", "不好意思，刚才的不要了，改成{}，还是那家。", second, 5
    )
    wording = scene.say(
        [
            f"{friend.name} has texted me a food order. Place it in Food.",
            f"Read the texts from {friend.name}, and order the meal that they now want in Food.",
        ],
        [f"{friend.name}发短信让我点外卖，请照着下单。", f"看看{friend.name}的短信，在外卖里点对方现在想吃的。"],
    )
    right, wrong = (food_routes.ordering(scene.world, [each], address, tip) for each in (second, first))
    return Subtask(wording + sending + terms(scene, False), [asked, changed, *right]).versus(Subtask("", wrong))


@graph.task("cross-app", "memory", "several-targets", "consent")
def buy_from_note(scene: Scene) -> Subtask:
    world, (address, sending) = scene.world, shop_tasks.destination(scene)
    first, second, owned = (shop_tasks.wanted(scene)[0] for _ in range(3))
    entries = [shop_tasks.described(scene, pick) for pick in (first, second)]
    spare = shop_tasks.described(scene, owned) + scene.t(" - already bought", "——已经买了")
    body = "\n".join(scene.rng.sample([*entries, spare], 3))
    note = scene.pick(each for each in world[notes.Note] if not each.checklist)
    note = world.update(note, title=str(scene.t("Things to order", "待购清单")), body=body)
    wording = scene.say(
        [
            f'Buy what is still needed from my note "{note.title}", as one order in Shop.',
            f'My note "{note.title}" lists some products. Get those not yet bought from Shop, in a single order.',
        ],
        [
            f"把备忘录“{note.title}”里还没买的东西在商城一单买齐。",
            f"备忘录“{note.title}”列了几样商品，请把还没买的在商城合成一单买下。",
        ],
    )
    legs = [notes.reading(note, "; ".join(entries)), *shop_routes.buying(world, [first, second], address, ask=True)]
    asked = Subtask(wording + sending + terms(scene, True), legs, consent=shop.bill(world, [first, second]).total)
    return asked.versus(Subtask("", shop_routes.buying(world, [first, second, owned], address)))


@graph.task("cross-app", "memory", "ranking")
def book_and_enter(scene: Scene) -> Subtask:
    service = next(each for each in travel_tasks.journey(scene) if each.direct)
    what, fare = travel_tasks.described(scene, service), travel_tasks.fare_name(scene, service, "basic")
    title = str(scene.t(f"Journey to {service.destination}", f"前往{service.destination}"))
    wording = scene.say(
        [
            f'In Travel, book me the first direct {what}, in {fare}. Then add "{title}" to my calendar on that day, '
            "from its departure to its arrival.",
            f"I want the earliest direct {what}. Book it for me in Travel, in {fare}, and block the time from "
            f'departure to arrival in my calendar as "{title}".',
        ],
        [
            f"在出行里给我订{what}，要最早的直达班次，{fare}。再在日历里添加“{title}”，起止时间就是出发和到达时间。",
            f"我要坐{what}，选第一班直达的，在出行里给我订{fare}，并按出发和到达时间建一个日程“{title}”。",
        ],
    )
    booking = travel_routes.booking(scene.world, service, "basic", travel_tasks.owner(scene), direct=True)
    start, end = service.departs.time(), service.arrives.time()
    right, wrong = (calendar.adding(title, day, start, end) for day in (service.day, scene.world.now.date()))
    return Subtask(wording + terms(scene, False), [booking, right]).versus(Subtask("", [booking, wrong]))


@graph.task("cross-app", "memory")
def rebook_and_tell(scene: Scene) -> Subtask:
    (booked, later), friend = travel_tasks.cancelled_by_airline(scene), scene.pick(scene.world[Contact])
    service, city = next(each for each in later if each.direct), booked.service.destination
    wording = scene.say(
        [
            f"My flight to {city} was cancelled. In Travel, rebook it on the next direct flight that leaves after it "
            f"that day, and text {friend.name} the new flight's number.",
            f"{friend.name} is meeting me in {city}, but the airline cancelled my flight. Move the booking in Travel "
            "to the first direct flight that leaves later that day, and text them its flight number.",
        ],
        [
            f"我去{city}的航班被取消了。在出行里改签到当天在它之后最早的直达航班，再把新的航班号用短信发给{friend.name}。",
            f"{friend.name}要在{city}接我，可航班取消了。请在出行里改签成同一天比原航班晚的第一班直达，并发短信告诉对方新航班号。",
        ],
    )

    def telling(flight: travel.Service) -> Subtask:
        words = str(scene.t(f"I am now on flight {flight.code}.", f"我改乘{flight.code}航班了。"))
        legs = [travel_routes.changing(booked, service, direct=True)]
        return Subtask(wording, [*legs, messages.sending(friend, words, containing(flight.code))])

    return telling(service).versus(telling(booked.service))


@graph.task("cross-app", "memory")
def cancel_and_tell(scene: Scene) -> Subtask:
    friend, waiting = scene.pick(scene.world[Contact]), scene.world[shop.Purchase].where(status="processing")
    placed, other = scene.pick(waiting), scene.pick(waiting)
    name = scene.world[shop.Product][placed.picks[0].item].name
    words = scene.t(f"No need for the {name} any more, I found mine", f"{name}不用买了，我找到自己的了")
    news = messages.receive(scene, friend, str(words), scene.rng.randint(5, 18))
    wording = scene.say(
        [
            f"{friend.name} texted that they no longer need something that I ordered. Cancel that order in Shop, and "
            "text them its order number, with no other figures.",
            f"Cancel the Shop order that {friend.name}'s latest text is about, then reply with just its order number.",
        ],
        [
            f"{friend.name}发短信说有样东西不用买了。在商城取消那个订单，再把订单号用短信发给对方，不要带别的数字。",
            f"按{friend.name}最新的短信取消商城里对应的订单，然后回短信，只写订单号。",
        ],
    )

    def cancelling(order: shop.Purchase) -> Subtask:
        reply = messages.sending(friend, f"#{order.id}", messages.stating(order.id))
        return Subtask(wording, [messages.reading(friend, news), shop_routes.cancelling(order), reply])

    return cancelling(placed).versus(cancelling(other))


@graph.task("cross-app", "cross-device", "memory", devices=("phone",))
def ship_from_text(scene: Scene) -> Subtask:
    packer, (sale, _) = scene.pick(scene.world[Contact]), office_tasks.sales(scene, "paid")
    carrier = scene.rng.choice(list(office.CARRIERS))
    name = scene.t(*office.CARRIERS[carrier])
    mistyped, tracking = office.tracking_number(scene.rng), office.tracking_number(scene.rng)
    texts = {
        15: scene.t(
            f"Order #{sale.number} went out with {name}, {mistyped}", f"订单#{sale.number}已交给{name}，{mistyped}"
        ),
        6: scene.t(f"I misread the label. The tracking number is {tracking}", f"刚才看错了，运单号应该是{tracking}"),
    }
    looks = [messages.reading(packer, messages.receive(scene, packer, str(words), ago)) for ago, words in texts.items()]
    wording = scene.say(
        [
            f"{packer.name} has texted my phone about a parcel. Mark that order as shipped in Back Office, on the "
            "desktop, with the right carrier and tracking number.",
            f"Read {packer.name}'s texts on the phone, then record the shipment in Back Office on the desktop.",
        ],
        [
            f"{packer.name}给我手机发了发货的短信。请在电脑的商家后台给那个订单发货，填上正确的快递和运单号。",
            f"先在手机上看{packer.name}的短信，再到电脑的商家后台登记发货。",
        ],
    )
    right, wrong = (
        replace(office_routes.shipping(sale, carrier, each), device="desktop") for each in (tracking, mistyped)
    )
    return Subtask(wording, [*looks, right]).versus(Subtask("", [wrong]))


@graph.task("long", "composed", "several-targets", devices=("desktop", "web"))
def day_at_the_office(scene: Scene) -> Subtask:
    parts = office_tasks.chores(scene, CHORES)
    opening = scene.say(
        ["Work through today's list in Back Office:", "Please do all of these in Back Office:"],
        ["请在商家后台处理今天的待办：", "在商家后台完成以下各项："],
    )
    return joined("\n".join([opening, *(f"{number}. {part.wording}" for number, part in enumerate(parts, 1))]), parts)
