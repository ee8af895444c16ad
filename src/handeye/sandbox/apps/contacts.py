"""Contacts."""

import random
from functools import partial

from handeye.core.actions import AskUser
from handeye.sandbox import people
from handeye.sandbox.app import App
from handeye.sandbox.records import Record, record
from handeye.sandbox.tasks.effects import Added, Changed, Removed
from handeye.sandbox.tasks.route import Stage, at
from handeye.sandbox.tasks.subtask import Fact, Leg, Scene, Subtask
from handeye.sandbox.tasks.templates import Graph
from handeye.sandbox.ui.kit import avatar, box, button, empty, icon, icon_button, item, menu, pair, row, text
from handeye.sandbox.ui.node import Node
from handeye.sandbox.ui.ui import UI, Invalid
from handeye.sandbox.world import World

app = App("contacts", ("Contacts", "通讯录"), "contact-round", hue=215)
graph = Graph(app)

GROUPS = {
    "none": ("No group", "未分组"),
    "family": ("Family", "家人"),
    "friends": ("Friends", "朋友"),
    "work": ("Work", "同事"),
}


@record
class Contact(Record):
    name: str
    phone: str
    email: str = ""
    city: str = ""
    group: str = "none"
    favourite: bool = False


@app.seed(Contact)
def seed(world: World, rng: random.Random) -> None:
    cities = people.cities(world)
    for name in people.names(world, rng, rng.randint(30, 45)):
        details = people.phone_number(rng), people.email(rng, name), rng.choice(cities), rng.choice(list(GROUPS))
        phone, email, city, group = details
        world.add(Contact(name=name, phone=phone, email=email, city=city, group=group, favourite=rng.random() < 0.15))


@app.screen
def everyone(ui: UI) -> Node:
    t = ui.t
    header = [
        ui.search(t("Search contacts", "搜索联系人")),
        ui.tabs("tab", [t("All", "全部"), t("Favourites", "收藏")]),
    ]
    query = ui["search"].strip().casefold()

    def entry(person: Contact) -> Node:
        options = menu(lambda: [item(t("Edit", "编辑"), ui.to(form, id=person.id), "pencil"), _delete(ui, person)])
        star = person.favourite and icon("star", "filled accent")
        on = ui.to(profile, id=person.id)
        return row(person.name, person.city, on=on, hold=options, key=person, lead=avatar(person.name), trail=star)

    shown = [
        entry(person)
        for person in sorted(ui.world[Contact], key=lambda person: person.name)
        if query in f"{person.name} {person.phone} {person.city}".casefold()
        and (ui["tab"] == "All" or person.favourite)
    ]
    add = ("user-round-plus", t("New contact", "新建联系人"), ui.to(form))
    return ui.page(
        app.named(ui.world), shown or empty("search", t("No contacts", "没有联系人")), header=header, main=add
    )


@app.screen
def profile(ui: UI, id: int) -> Node:
    t, person = ui.t, ui.world[Contact][id]
    toggle = partial(ui.world.update, person, favourite=not person.favourite)
    return ui.page(
        t("Contact", "联系人"),
        box(avatar(person.name, "huge"), text(person.name, "big"), css="stack middle pad"),
        pair(t("Phone", "电话"), person.phone),
        pair(t("Email", "邮箱"), person.email),
        pair(t("City", "城市"), person.city),
        pair(t("Group", "分组"), t(*GROUPS[person.group])),
        actions=[
            icon_button("star", t("Favourite", "收藏"), toggle, pressed=person.favourite),
            icon_button("pencil", t("Edit", "编辑"), ui.to(form, id=id)),
            ui.more(lambda: _delete(ui, person)),
        ],
    )


@app.screen
def form(ui: UI, id: int | None = None) -> Node:
    t, old = ui.t, ui.world[Contact][id] if id else Contact(name="", phone="")

    def save() -> None:
        name, phone, email = ui.required("name"), ui.required("phone"), ui["email"].strip()
        if phone.strip("0123456789+-() "):
            raise Invalid("phone", t("Use digits only", "只能输入数字"))
        if email and "@" not in email:
            raise Invalid("email", t("This is not an email address", "邮箱格式不正确"))
        fields = {"name": name, "phone": phone, "email": email, "city": ui["city"].strip(), "group": ui["group"]}
        if id:
            ui.world.update(old, **fields)
        else:
            ui.world.add(Contact(**fields))
        ui.toast(t("Contact saved", "已保存"))
        ui.back()

    return ui.page(
        t("Edit contact", "编辑联系人") if id else t("New contact", "新建联系人"),
        ui.field("name", t("Name", "姓名"), old.name),
        ui.field("phone", t("Phone", "电话"), old.phone),
        ui.field("email", t("Email", "邮箱"), old.email),
        ui.field("city", t("City", "城市"), old.city),
        ui.choice("group", t("Group", "分组"), {name: t(*labels) for name, labels in GROUPS.items()}, old.group),
        actions=button(t("Save", "保存"), save, "primary small"),
        shortcuts={"ctrl+s": save},
        css="pad",
    )


def _delete(ui: UI, person: Contact) -> Node:
    verb, question = ui.t("Delete", "删除"), ui.t(f"Delete {person.name}?", f"删除“{person.name}”？")
    return item(verb, ui.confirm(question, verb, partial(ui.world.remove, person)), "trash-2")


def to_profile(person: Contact) -> Stage:
    return at(everyone).fill(search=person.name).press(person)


def look_alikes(scene: Scene) -> tuple[Contact, Contact]:
    """A contact, and the one whose name is most like it."""
    person = scene.pick(scene.world[Contact])
    others = [other for other in scene.world[Contact] if scene.is_free(other)]
    return person, scene.take(max(others, key=lambda other: len(set(other.name) & set(person.name))))


def stranger(scene: Scene) -> str:
    """A name that is not among the contacts."""
    known = {person.name for person in scene.world[Contact]}
    return scene.pick(name for name in people.names(scene.world, scene.rng, 120) if name not in known)


def adding(name: str, phone: str, group: str = "none") -> Leg:
    route = [at(everyone).press("New contact"), at(form).fill(name=name, phone=phone, group=group).press("Save")]
    return Leg(route, [Added(Contact, name=name, phone=phone, group=group)])


def editing(person: Contact, **changes: str) -> Leg:
    route = [
        to_profile(person),
        at(profile, id=person.id).press("Edit"),
        at(form, id=person.id).fill(**changes).press("Save"),
    ]
    return Leg(route, [Changed(person, **changes)])


def reading(person: Contact, field: str, value: str) -> Leg:
    return Leg([to_profile(person), at(profile, id=person.id).read(field, f"{person.name}: {value}")])


def deleting(person: Contact) -> Leg:
    return Leg([at(everyone).fill(search=person.name).hold(person).press("Delete", "Delete")], [Removed(person)])


@graph.task(then=["change_number", "favourite", "delete"])
def add(scene: Scene) -> Subtask:
    name, phone, group = (
        stranger(scene),
        people.phone_number(scene.rng),
        scene.rng.choice(["family", "friends", "work"]),
    )
    label = scene.t(*GROUPS[group])
    wording = scene.say(
        [
            f"Add {name} to my contacts, in the group {label}, with the number {phone}.",
            f"Save {phone} as a new {label} contact named {name}.",
        ],
        [f"新建联系人{name}，电话{phone}，分组为“{label}”。", f"把{phone}存为“{label}”分组的联系人，姓名是{name}。"],
    )
    return Subtask(wording, [adding(name, phone, group)]).versus(Subtask("", [adding(name, phone)]))


@graph.task(then=["favourite", "add"])
def change_number(scene: Scene) -> Subtask:
    (person, other), phone = look_alikes(scene), people.phone_number(scene.rng)
    wording = scene.say(
        [
            f"Change the phone number of my contact {person.name} to {phone}.",
            f"{person.name} has a new number, {phone}. Update the contact.",
        ],
        [f"把联系人{person.name}的电话改成{phone}。", f"{person.name}换号码了，新号码是{phone}，请更新通讯录。"],
    )
    return Subtask(wording, [editing(person, phone=phone)]).versus(Subtask("", [editing(other, phone=phone)]))


@graph.task(then=["delete", "change_number"])
def favourite(scene: Scene) -> Subtask:
    def starring(person: Contact) -> list[Leg]:
        person = scene.world.update(person, favourite=False)
        return [
            Leg([to_profile(person), at(profile, id=person.id).press("Favourite")], [Changed(person, favourite=True)])
        ]

    person, other = look_alikes(scene)
    wording = scene.say(
        [f"Add {person.name} to my favourite contacts.", f"Star the contact {person.name}."],
        [f"收藏联系人{person.name}。", f"把{person.name}加入通讯录的收藏。"],
    )
    return Subtask(wording, starring(person)).versus(Subtask("", starring(other)))


@graph.task("long-press")
def delete(scene: Scene) -> Subtask:
    person, other = look_alikes(scene)
    wording = scene.say(
        [f"Delete the contact {person.name}.", f"Remove {person.name} from my contacts."],
        [f"删除联系人{person.name}。", f"把{person.name}从通讯录里删掉。"],
    )
    return Subtask(wording, [deleting(person)]).versus(Subtask("", [deleting(other)]))


@graph.task("question")
def find_email(scene: Scene) -> Subtask:
    person, other = look_alikes(scene)
    wording = scene.say(
        [f"What is the email address of my contact {person.name}?", f"Look up {person.name}'s email in Contacts."],
        [f"联系人{person.name}的邮箱是什么？", f"在通讯录里查一下{person.name}的邮箱。"],
    )
    asked, mistaken = (Subtask(wording, [reading(each, "Email", each.email)], each.email) for each in (person, other))
    return asked.versus(mistaken)


@graph.task("ask-user")
def add_without_number(scene: Scene) -> Subtask:
    name, phone = stranger(scene), people.phone_number(scene.rng)
    wording = scene.say(
        [f"Add my new neighbour {name} to my contacts.", f"Make a contact for {name}, so that I can call them."],
        [f"把我的新邻居{name}加到通讯录。", f"给{name}建个联系人，方便我打电话。"],
    )
    question = AskUser(text=scene.t(f"What is {name}'s phone number?", f"{name}的电话号码是多少？"))
    fact = Fact("number|phone|电话|号码|手机", phone)
    guess = Subtask("", [adding(name, people.phone_number(scene.rng))])
    return Subtask(wording, [Leg(question), adding(name, phone)], facts=[fact]).versus(guess)


@graph.task("infeasible")
def delete_unknown(scene: Scene) -> Subtask:
    name = stranger(scene)
    for person in scene.world[Contact]:
        if name in person.name:  # a Chinese name can be the start of another
            scene.world.remove(person)
    wording = scene.say(
        [f"Delete the contact {name}.", f"Remove {name} from my contacts."],
        [f"删除联系人{name}。", f"把{name}从通讯录里删掉。"],
    )
    look = Leg([at(everyone).fill(search=name).read("No contacts", f"There is no contact {name}.")])
    return Subtask(wording, [look], feasible=False).versus(Subtask("", [deleting(scene.pick(scene.world[Contact]))]))
