"""Tasks across Notes, Calendar, Clock, Settings and Contacts: values to carry between them, and whole days' errands."""

from dataclasses import replace
from datetime import timedelta

from handeye.sandbox import dates
from handeye.sandbox.apps import calendar, clock, contacts, notes, settings
from handeye.sandbox.apps.calendar.data import after
from handeye.sandbox.apps.notes.tasks import of_kind
from handeye.sandbox.tasks.subtask import Scene, Subtask
from handeye.sandbox.tasks.templates import MAX_PATH, Graph

graph = Graph("days")

# Where each app's walks begin, and the most subtasks that its records and words can always supply.
_WALKS = {
    "notes": (notes.graph, ("write", "append", "reorder", "file_away"), 8),
    "calendar": (calendar.graph, ("add", "move", "invite"), 12),
    "clock": (clock.graph, ("set_alarm", "retime"), 8),
    "settings": (settings.graph, ("flip",), 7),
    "contacts": (contacts.graph, ("add", "change_number"), 8),
}


def _errands(scene: Scene, **counts: int) -> Subtask:
    """So many subtasks from each app, as short walks in a random order."""
    walks = []
    for name, count in counts.items():
        app_graph, starts, most = _WALKS[name]
        assert count <= most
        while count:
            walks.append(app_graph.walk(scene, scene.rng.choice(starts), min(count, MAX_PATH)))
            count -= len(walks[-1])
    scene.rng.shuffle(walks)
    return scene.in_turn([part for walk in walks for part in walk])


@graph.task("long", "composed", "cross-app")
def office_day(scene: Scene) -> Subtask:
    return _errands(scene, calendar=10, notes=8, contacts=7)


@graph.task("long", "composed", "cross-app", "wheel", devices=["phone"])
def new_routine(scene: Scene) -> Subtask:
    return _errands(scene, clock=5, settings=7, calendar=9, notes=2)


@graph.task("long", "composed", "cross-app")
def spring_clean(scene: Scene) -> Subtask:
    return _errands(scene, settings=7, notes=8, contacts=7, calendar=5)


@graph.task("cross-app", "memory")
def note_to_event(scene: Scene) -> Subtask:
    note, title = of_kind(scene, "booking"), calendar.fresh_title(scene)
    day, start = calendar.some_day(scene), calendar.some_time(scene)
    end, dropped = after(start, 90), calendar.some_day(scene, but=day)
    when, first = (f"{dates.short(scene.world, each)} {start:%H:%M}–{end:%H:%M}" for each in (day, dropped))
    lines = scene.t(f"First offered: {first}\nConfirmed for: {when}", f"最初提议：{first}\n最终确定：{when}")
    note = scene.world.update(note, body=f"{note.body}\n{lines}")
    wording = scene.say(
        [
            f'My note "{note.title}" has a confirmed date and time. Put it in my calendar as "{title}".',
            f'Add an event "{title}" for the slot that is confirmed in my note "{note.title}".',
        ],
        [
            f"备忘录“{note.title}”里有最终确定的日期和时间，把它加到日历，标题写“{title}”。",
            f"按备忘录“{note.title}”里最终确定的时段，新建日程“{title}”。",
        ],
    )
    legs = [notes.reading(note, when), calendar.adding(title, day, start, end)]
    return Subtask(wording, legs).versus(Subtask("", [calendar.adding(title, dropped, start, end)]))


@graph.task("cross-app", "memory")
def invitee_to_note(scene: Scene) -> Subtask:
    (event, _), (person, other) = calendar.look_alikes(scene), contacts.look_alikes(scene)
    event, title = scene.world.update(event, invitees=frozenset({person.name})), notes.fresh_title(scene)
    wording = scene.say(
        [
            f'One person is invited to the event "{event.title}". Write their phone number in a new note "{title}".',
            f'Make a note titled "{title}" with the phone number of my contact who is invited to "{event.title}".',
        ],
        [
            f"日程“{event.title}”只邀请了一个人，把这个人的电话记到一条新备忘录里，标题是“{title}”。",
            f"新建备忘录“{title}”，写上日程“{event.title}”那位参与人在通讯录里的电话。",
        ],
    )
    looks = [calendar.reading(event, "Invitees", person.name), contacts.reading(person, "Phone", person.phone)]
    right, wrong = (notes.writing(title, each.phone) for each in (person, other))
    return Subtask(wording, [*looks, right]).versus(Subtask("", [wrong]))


@graph.task("cross-app", "memory")
def password_from_note(scene: Scene) -> Subtask:
    (network, guest), note = settings.locked_network(scene), of_kind(scene, "booking")
    lines = scene.t(
        f"Wi-Fi: {network.name}\nPassword: {network.password}", f"无线网络：{network.name}\n密码：{network.password}"
    )
    note = scene.world.update(note, body=f"{note.body}\n{lines}")
    wording = scene.say(
        [
            f'Connect to the Wi-Fi network that is given in my note "{note.title}".',
            f'My note "{note.title}" has the name and password of a Wi-Fi network. Join it.',
        ],
        [f"连接备忘录“{note.title}”里写的那个无线网络。", f"备忘录“{note.title}”里有无线网络的名称和密码，帮我连上。"],
    )
    legs = [notes.reading(note, network.name), settings.joining(scene, network)]
    return Subtask(wording, legs).versus(Subtask("", [settings.joining(scene, guest)]))


@graph.task("cross-app", "cross-device", "memory", "wheel", devices=["desktop"])
def alarm_before_event(scene: Scene) -> Subtask:
    event, _ = calendar.look_alikes(scene)
    lead, label = scene.rng.choice([20, 25, 40, 45]), clock.fresh_label(scene)
    event = scene.world.update(event, day=scene.world.now.date() + timedelta(1))
    wording = scene.say(
        [
            f'On this computer, see when the event "{event.title}" starts. Then, on my phone, set an alarm '
            f'labelled "{label}" for {lead} minutes earlier.',
            f'Set an alarm "{label}" on my phone, {lead} minutes before "{event.title}" in the computer\'s calendar.',
        ],
        [
            f"在电脑上查一下日程“{event.title}”几点开始，再到手机上设一个提前{lead}分钟的闹钟，标签是“{label}”。",
            f"在手机上添加闹钟“{label}”，时间比电脑日历里“{event.title}”的开始时间早{lead}分钟。",
        ],
    )
    right, wrong = (
        replace(clock.setting(after(event.start, minutes), label=label), device="phone") for minutes in (-lead, 0)
    )
    legs = [calendar.reading(event, "Time", event.span), right]
    return Subtask(wording, legs).versus(Subtask("", [legs[0], wrong]))
