"""The folders, an email, and the form that writes one."""

from dataclasses import replace
from functools import partial
from itertools import count
from pathlib import PurePosixPath

from handeye.sandbox import dates
from handeye.sandbox.apps.contacts import Contact
from handeye.sandbox.apps.mail.data import FOLDERS, ME, SEPARATORS, Email, MailDraft, addresses, app, listing, outgoing
from handeye.sandbox.records import File
from handeye.sandbox.ui.kit import (
    avatar,
    badge,
    box,
    button,
    empty,
    icon,
    icon_button,
    item,
    line,
    menu,
    row,
    sheet,
    text,
)
from handeye.sandbox.ui.node import Child, Node, Popup
from handeye.sandbox.ui.ui import UI, Invalid

MAX_ROWS = 70
_PLACES = ("Downloads", "Documents", "Pictures")


@app.screen
def mailbox(ui: UI) -> Node:
    t, world = ui.t, ui.world
    search, labels = ui.search(t("Search mail", "搜索邮件")), {name: t(*label) for name, label in FOLDERS.items()}
    header = [search, ui.tabs("folder", labels)] if ui.wide else line(search, ui.choice("folder", "", labels))
    folder, known = ui["folder"], {person.email: person.name for person in world[Contact]}

    def show(mail: Email) -> None:
        world.update(mail, read=True)
        ui.go(email, id=mail.id)

    def entry(mail: Email) -> Node:
        is_mine = mail.address == ME
        name = ", ".join(known.get(address, address) for address in mail.to) if is_mine else mail.sender
        when = line(
            bool(mail.attachments) and icon("paperclip", "small dim"), text(dates.recent(world, mail.at), "small dim")
        )
        place = folder != mail.folder and badge(labels[mail.folder])
        return row(
            t("To: ", "发给：") * is_mine + name,
            mail.subject,
            " ".join(mail.body.split())[:90],
            on=partial(show, mail),
            hold=menu(lambda: _options(ui, mail)),
            key=mail,
            lead=avatar(name),
            trail=box(when, line(place, _star(ui, mail, f"star {mail.id}")), css="stack letter-marks"),
            css="bold" * (not mail.read),
        )

    def unsent(draft: MailDraft) -> Node:
        discard = icon_button("trash-2", t("Discard draft", "舍弃草稿"), partial(world.remove, draft))
        title, on = draft.subject or t("(no subject)", "（无主题）"), ui.to(compose, draft=draft.id)
        return row(title, draft.to, draft.body[:90], on=on, key=draft, lead=icon("file-pen"), trail=discard)

    if folder == "drafts":
        shown = [unsent(draft) for draft in world[MailDraft]]
    else:
        shown = [entry(mail) for mail in listing(world, folder, ui["search"])[:MAX_ROWS]]
    write = ("pencil", t("Compose", "写邮件"), ui.to(compose))
    return ui.page(labels[folder], shown or empty("inbox", t("No mail", "没有邮件")), header=header, main=write)


@app.screen
def email(ui: UI, id: int) -> Node:
    t, mail = ui.t, ui.world[Email][id]
    heads = [(t("To: ", "收件人："), mail.to), (t("Cc: ", "抄送："), mail.cc)]
    lines = [label + ", ".join(everyone) for label, everyone in heads if everyone]
    can_archive, can_trash = mail.folder == "inbox", mail.folder != "trash"
    return ui.page(
        "",
        line(text(mail.subject, "big grow"), badge(t(*FOLDERS[mail.folder]))),
        row(mail.sender, mail.address, *lines, lead=avatar(mail.sender), key="sender"),
        text(f"{dates.long(ui.world, mail.at)} {mail.at:%H:%M}", "small dim"),
        text(mail.body, "letter", key="letter"),
        mail.quoted and text(mail.quoted, "quoted dim"),
        [_attachment(ui, name, data) for name, data in mail.attachments],
        actions=[
            can_archive and icon_button("archive", t("Archive", "归档"), partial(_move, ui, mail, "archive")),
            can_trash and icon_button("trash-2", t("Delete", "删除"), partial(_move, ui, mail, "trash")),
            _star(ui, mail, "Star"),
            ui.more(lambda: _options(ui, mail)),
        ],
        footer=[
            button(t("Reply", "回复"), ui.to(compose, answers=id), "wide"),
            button(t("Reply all", "全部回复"), ui.to(compose, answers=id, everyone=True), "wide"),
            button(t("Forward", "转发"), ui.to(compose, forwards=id), "wide"),
        ],
        css="pad",
    )


@app.screen
def compose(ui: UI, answers: int = 0, forwards: int = 0, everyone: bool = False, draft: int = 0) -> Node:
    t, world = ui.t, ui.world
    start = world[MailDraft][draft] if draft else _first_draft(ui, answers, forwards, everyone)
    original = world[Email].get(start.answers or start.forwards)
    carried = original.attachments if original and start.forwards else ()
    paths = attached(ui, start.paths)
    files = [file for path in paths for file in world[File].where(path=path)]

    def recipients(name: str) -> tuple[str, ...]:
        try:
            return addresses(world, ui[name])
        except ValueError as error:
            raise Invalid(name, str(error)) from None

    def close() -> None:
        world.remove(start)
        ui.back()

    def send() -> None:
        if not (to := recipients("to")):
            raise Invalid("to", t("Add a recipient", "请填写收件人"))
        cc, mail = recipients("cc"), outgoing(world, to, ui.required("subject"), ui["message"].strip())
        enclosed = (*(carried if carried and ui["include"] else ()), *((file.name, file.data) for file in files))
        if original:
            mail = replace(mail, quotes=original.id, quoted=_quote(ui, original))
        world.add(replace(mail, cc=cc, attachments=enclosed, device=ui.interface.kind))
        ui.toast(t("Sent", "已发送"))
        close()

    def keep() -> None:
        fields = {name: ui[name] for name in ("to", "cc", "subject")}
        world.add(replace(start, body=ui["message"], paths="\n".join(paths), **fields))
        ui.toast(t("Draft saved", "已存入草稿箱"))
        close()

    def chip(file: File) -> Node:
        drop = partial(ui.set, "paths", "\n".join(path for path in paths if path != file.path))
        remove = icon_button("x", t("Remove attachment", "移除附件"), drop)
        return row(file.name, file.folder, lead=icon("paperclip"), trail=remove, css="card")

    title = (
        t("Reply", "回复") if start.answers else t("Forward", "转发") if start.forwards else t("New email", "写邮件")
    )
    return ui.page(
        title,
        _address_field(ui, "to", t("To", "收件人"), start.to),
        _address_field(ui, "cc", t("Cc", "抄送"), start.cc),
        ui.field("subject", t("Subject", "主题"), start.subject),
        map(chip, files),
        ui.field("message", t("Message", "正文"), start.body, lines=6),
        bool(carried) and ui.checkbox("include", t("Include the original attachments", "包含原邮件的附件"), True),
        original is not None and text(_quote(ui, original), "quoted small dim"),
        actions=[
            icon_button("paperclip", t("Attach file", "添加附件"), Popup(lambda: _file_picker(ui, paths))),
            button(t("Send", "发送"), send, "primary small"),
            ui.more(
                lambda: [item(t("Save draft", "存草稿"), keep, "save"), item(t("Discard", "舍弃"), close, "trash-2")]
            ),
        ],
        shortcuts={"ctrl+enter": send, "ctrl+s": keep},
        css="pad",
    )


def attached(ui: UI, at_first: str = "") -> list[str]:
    """The paths of the files attached in the form."""
    return str(ui.get("paths", at_first)).splitlines()


def _first_draft(ui: UI, answers: int, forwards: int, everyone: bool) -> MailDraft:
    if forwards:
        return MailDraft(subject=ui.t("Fwd: ", "转发：") + ui.world[Email][forwards].subject, forwards=forwards)
    if not answers:
        return MailDraft()
    mail = ui.world[Email][answers]
    to = mail.to if mail.address == ME else (mail.address,)
    cc = [address for address in (*mail.to, *mail.cc) if everyone and address not in (ME, *to)]
    subject = ui.t("Re: ", "回复：") + mail.subject
    return MailDraft(to=", ".join(to), cc=", ".join(cc), subject=subject, answers=answers)


def _quote(ui: UI, mail: Email) -> str:
    return f"{mail.sender} <{mail.address}>, {dates.long(ui.world, mail.at)}\n\n{mail.body}\n\n{mail.quoted}".strip()


def _address_field(ui: UI, name: str, label: str, initial: str) -> Child:
    """With the contacts that fit what is being typed."""
    field = ui.field(name, label, initial)
    finished = [part for part in SEPARATORS.split(ui[name]) if "@" in part]
    typed = " ".join(part for part in SEPARATORS.split(ui[name].casefold()) if part and "@" not in part)

    def take(person: Contact) -> None:
        ui.set(name, value := ", ".join([*finished, person.email, ""]))
        ui.screen.selection = (len(value), len(value))

    fitting = [
        person
        for person in (ui.world[Contact] if typed and ui.screen.focus == name else ())
        if person.email and typed in f"{person.name} {person.email}".casefold()
    ]
    return field, [row(each.name, each.email, on=partial(take, each), lead=avatar(each.name)) for each in fitting[:4]]


def _file_picker(ui: UI, paths: list[str]) -> Node:
    search = ui.search(ui.t("Search files", "搜索文件"), "file")
    rows = [
        row(file.name, file.folder, on=attach, key=file.path, lead=icon("file"))
        for file in sorted(ui.world[File], key=lambda file: file.path)
        if ui["file"].strip().casefold() in file.path.casefold() and file.path not in paths
        for attach in [partial(ui.set, "paths", "\n".join([*paths, file.path]))]
    ]
    body = [search, rows[:MAX_ROWS] or empty("file-search", ui.t("No files", "没有文件"))]
    return sheet(ui.t("Attach file", "添加附件"), body, button(ui.t("Cancel", "取消"), lambda: None, "plain"))


def _attachment(ui: UI, name: str, data: bytes) -> Node:
    t, world = ui.t, ui.world

    def save() -> None:
        taken, path = {file.path for file in world[File]}, PurePosixPath(ui["place"], name)
        copies = (str(path.with_stem(f"{path.stem} ({n})") if n else path) for n in count())
        saved = world.add(File(path=next(each for each in copies if each not in taken), data=data))
        ui.toast(t(f"Saved as {saved.path}", f"已保存为 {saved.path}"))

    def preview() -> Node:
        try:
            content = text(data.decode()[:4000], key="preview")
        except UnicodeDecodeError:
            content = empty("file", t("Save this file to open it", "请保存后再打开"))
        return sheet(name, content, button(t("Close", "关闭"), lambda: None, "plain"))

    where = ui.dialog(t("Save to", "保存到"), lambda: ui.tabs("place", _PLACES, css="radios"), t("Save", "保存"), save)
    download = icon_button("download", t("Download", "下载"), where, key=f"download {name}")
    size = f"{len(data) // 1024 + 1} KB"
    return row(name, size, on=Popup(preview), key=name, lead=icon("file-text", "accent"), trail=download, css="card")


def _star(ui: UI, mail: Email, key: str) -> Node:
    toggle = partial(ui.world.update, mail, starred=not mail.starred)
    return icon_button("star", ui.t("Star", "星标"), toggle, key=key, pressed=mail.starred)


def _move(ui: UI, mail: Email, folder: str) -> None:
    ui.world.update(mail, folder=folder)
    ui.toast(ui.t(f"Moved to {FOLDERS[folder][0]}", f"已移至“{FOLDERS[folder][1]}”"))
    ui.back()


def _options(ui: UI, mail: Email) -> list[Node]:
    t = ui.t
    moves = {
        "inbox": (t("Move to Inbox", "移至收件箱"), "inbox"),
        "archive": (t("Archive", "归档"), "archive"),
        "spam": (t("Report spam", "举报垃圾邮件"), "octagon-alert"),
        "trash": (t("Delete", "删除"), "trash-2"),
    }
    flag = t("Mark as unread", "标为未读") if mail.read else t("Mark as read", "标为已读")
    items = [item(flag, partial(ui.world.update, mail, read=not mail.read), "mail-open")]
    items += [
        item(label, partial(_move, ui, mail, folder), picture)
        for folder, (label, picture) in moves.items()
        if folder != mail.folder
    ]
    if mail.folder == "trash":
        verb, question = t("Delete forever", "彻底删除"), t("Delete this email forever?", "彻底删除这封邮件？")
        items.append(item(verb, ui.confirm(question, verb, partial(ui.world.remove, mail)), "trash-2"))
    return items
