"""The list of conversations, a conversation, and the choice of whom to write to."""

from functools import partial

from handeye.sandbox import dates
from handeye.sandbox.apps import contacts
from handeye.sandbox.apps.contacts import Contact
from handeye.sandbox.apps.messages.data import ChatMark, TextMessage, app, conversation, digits, names
from handeye.sandbox.ui.kit import avatar, badge, box, empty, icon, icon_button, item, line, menu, row, text
from handeye.sandbox.ui.node import Handler, Node
from handeye.sandbox.ui.ui import UI

_MARKS = {
    "pinned": ("pin", ("Pin", "置顶"), ("Unpin", "取消置顶")),
    "muted": ("bell-off", ("Mute", "消息免打扰"), ("Unmute", "取消免打扰")),
}


@app.screen
def chats(ui: UI) -> Node:
    t, world, known = ui.t, ui.world, names(ui.world)
    header = ui.search(t("Search conversations", "搜索短信"))
    query = ui["search"].strip().casefold()
    marks = {(each.number, each.mark) for each in world[ChatMark]}
    latest = {
        message.number: message
        for message in sorted(world[TextMessage], key=lambda message: message.at)
        if query in f"{known.get(message.number, '')} {message.number} {message.text}".casefold()
    }

    def entry(last: TextMessage) -> Node:
        number, name = last.number, known.get(last.number, last.number)
        unread = len(world[TextMessage].where(number=number, read=False))
        signs = [icon(_MARKS[mark][0], "small dim") for mark in _MARKS if (number, mark) in marks]
        when = text(dates.recent(world, last.at), "small dim")
        return row(
            name,
            t("You: ", "我：") * last.mine + last.text,
            on=partial(_open, ui, number),
            hold=menu(lambda: _options(ui, number)),
            key=number,
            lead=avatar(name),
            trail=box(when, line(signs, unread > 0 and badge(str(unread))), css="stack status-marks"),
            css="bold" * bool(unread),
        )

    shown = sorted(latest.values(), key=lambda last: ((last.number, "pinned") in marks, last.at), reverse=True)
    body = [entry(last) for last in shown] or empty("search", t("No messages", "没有短信"))
    new = ("message-square-plus", t("New message", "新建短信"), ui.to(recipients))
    return ui.page(app.named(world), body, header=header, main=new)


@app.screen
def chat(ui: UI, number: str) -> Node:
    t, world = ui.t, ui.world

    def send() -> None:
        if words := ui["message"].strip():
            _send(ui, number, words)
            ui.set("message", "")
            ui.screen.scrolls.clear()

    def copy(message: TextMessage) -> None:
        world.clipboard = message.text
        ui.toast(t("Copied", "已复制"))

    def options(message: TextMessage) -> list[Node]:
        verb = t("Delete", "删除")
        question = t("Delete this message?", "删除这条短信？")
        return [
            item(t("Copy", "复制"), partial(copy, message), "copy"),
            item(t("Forward", "转发"), ui.to(recipients, forward=message.id), "forward"),
            item(verb, ui.confirm(question, verb, partial(world.remove, message), message.text), "trash-2"),
        ]

    bubbles, previous = [], None
    for message in conversation(world, number)[-60:]:
        if not previous or (message.at - previous.at).total_seconds() > 600:
            bubbles.append(text(f"{dates.short(world, message.at)} {message.at:%H:%M}", "small dim centre"))
        css, hold = f"text bubble {'mine' * message.mine}", menu(partial(options, message))
        bubbles.append(box(message.text, css=css, role="listitem", key=message, hold=hold))
        previous = message
    details = [
        item(t("View contact", "查看联系人"), ui.to(contacts.profile, id=person.id), "user-round")
        for person in world[Contact].where(phone=number)[:1]
    ]
    return ui.page(
        names(world).get(number, number),
        text(number, "small dim centre"),
        bubbles,
        actions=ui.more(lambda: [details, _options(ui, number)]),
        footer=[
            ui.field("message", t("Text message", "短信内容"), bare=True, enter="Send"),
            icon_button("send-horizontal", t("Send", "发送"), send, "primary"),
        ],
        from_end=True,
        css="chat",
    )


@app.screen
def recipients(ui: UI, forward: int | None = None) -> Node:
    t, world = ui.t, ui.world
    header = ui.search(t("Name or phone number", "姓名或电话号码"))
    query = ui["search"].strip().casefold()
    passed_on = forward and world[TextMessage][forward].text

    def choose(number: str) -> None:
        if passed_on:
            _send(ui, number, passed_on)
        ui.back()
        _open(ui, number)

    def entry(name: str, number: str, detail: str) -> Node:
        on: Handler = partial(choose, number)
        if passed_on:
            on = ui.dialog(t(f"Send to {name}?", f"发送给{name}？"), lambda: text(passed_on), t("Send", "发送"), on)
        return row(name, detail, on=on, key=number, lead=avatar(name))

    dialled = "" if query.strip("0123456789+-() ") else digits(query)
    found = [
        person
        for person in sorted(world[Contact], key=lambda person: person.name)
        if query in person.name.casefold() or (dialled and dialled in digits(person.phone))
    ]
    shown = [entry(person.name, person.phone, person.phone) for person in found]
    if len(dialled) >= 3 and all(digits(person.phone) != dialled for person in found):
        number = next((each.number for each in world[TextMessage] if digits(each.number) == dialled), query)
        shown.insert(0, entry(number, number, t("Not in your contacts", "不在通讯录中")))
    title = t("Forward to", "转发给") if forward else t("New message", "新建短信")
    return ui.page(title, shown or empty("search", t("No contacts", "没有联系人")), header=header)


def _send(ui: UI, number: str, words: str) -> None:
    ui.world.add(TextMessage(number=number, text=words, at=ui.world.now, mine=True))


def _open(ui: UI, number: str) -> None:
    for message in ui.world[TextMessage].where(number=number, read=False):
        ui.world.update(message, read=True)
    ui.go(chat, number=number)


def _options(ui: UI, number: str) -> list[Node]:
    t, world = ui.t, ui.world

    def toggle(mark: str) -> Node:
        picture, add, drop = _MARKS[mark]
        for existing in world[ChatMark].where(number=number, mark=mark):
            return item(t(*drop), partial(world.remove, existing), picture)
        return item(t(*add), partial(world.add, ChatMark(number=number, mark=mark)), picture)

    def delete() -> None:
        for message in conversation(world, number):
            world.remove(message)
        ui.back()

    name = names(world).get(number, number)
    question = t(f"Delete the conversation with {name}?", f"删除与{name}的全部短信？")
    confirm = ui.confirm(question, t("Delete", "删除"), delete, t("This cannot be undone.", "删除后无法恢复。"))
    return [*map(toggle, _MARKS), item(t("Delete conversation", "删除会话"), confirm, "trash-2")]
