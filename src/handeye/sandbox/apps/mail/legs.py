"""Parts of solutions in Mail, for its own tasks and for other apps'."""

from collections.abc import Callable, Sequence
from datetime import timedelta
from typing import Any

from handeye.sandbox.apps.contacts import Contact
from handeye.sandbox.apps.mail.data import HISTORY, ME, Email, letter
from handeye.sandbox.apps.mail.screens import attached, compose, email, mailbox
from handeye.sandbox.records import File
from handeye.sandbox.tasks.effects import Added, Changed
from handeye.sandbox.tasks.route import Stage, at
from handeye.sandbox.tasks.subtask import Leg, Scene

Accept = Callable[[str], bool] | None


def receive(scene: Scene, person: Contact, subject: str, words: str, **fields: Any) -> Email:
    """Plant a contact's email in the inbox, at any time in the last three weeks. `fields` are `Email`'s."""
    usual = {"at": scene.world.now - timedelta(minutes=scene.rng.randrange(30, HISTORY))}
    fields = usual | {"read": scene.rng.random() < 0.7} | fields
    body = letter(scene.world, person, words)
    return scene.plant(Email(sender=person.name, address=person.email, subject=str(subject), body=body, **fields))


def sent(address: str, **fields: Any) -> Added:
    """An email went to this address, and unless `fields` say otherwise, to no other and with no attachment."""
    return Added(Email, **{"address": ME, "to": (address,), "cc": (), "attachments": ()} | fields)


def sending(
    address: str,
    subject: str,
    body: str = "",
    accept: Accept = None,
    files: Sequence[File] = (),
    contact: str = "",
    **fields: Any,
) -> Leg:
    """Write a new email. Without `accept`, a body that is given must be exact. `fields` must hold of the `Email`.

    The files may be ones that an earlier leg makes; they are known by their paths and contents. `contact` is the
    name to find the address by, where the task does not give it.
    """
    form, picking = _addressed(at(compose), address, contact)
    form, wanted = form.fill(subject=subject, message=body), [file.path for file in files]

    def attaching(file: File) -> Stage:
        pick = form.press("Attach file").fill(file=file.name).press(file.path)
        return pick.when(lambda ui: file.path not in attached(ui))

    route = [at(mailbox).press("Compose"), form.press("Send"), *map(attaching, files)]
    route.append(form.press("Remove attachment").when(lambda ui: not set(attached(ui)) <= set(wanted)))
    route += picking
    enclosed = sorted((file.name, file.data) for file in files)
    fields = {"attachments": lambda found: sorted(found) == enclosed} | fields
    return Leg(route, [sent(address, subject=subject, body=accept or body or _anything, **fields)])


def reading(mail: Email, note: str = "", query: str = "") -> Leg:
    look = at(email, id=mail.id).read("letter", note or " ".join(mail.body.split()))
    return Leg([finding(mail, query).press(mail), look])


def replying(mail: Email, body: str, accept: Accept = None, *, to_all: bool = False, query: str = "") -> Leg:
    form = at(compose, answers=mail.id, everyone=to_all or None).fill(message=body)
    route = [finding(mail, query).press(mail), at(email, id=mail.id).press("Reply all" if to_all else "Reply")]
    route += _sends(form)
    others = tuple(address for address in (*mail.to, *mail.cc) if to_all and address != ME)
    effect = sent(mail.address, quotes=mail.id, body=accept or body, cc=lambda cc: sorted(cc) == sorted(others))
    return Leg(route, [effect])


def forwarding(mail: Email, address: str, contact: str = "") -> Leg:
    form, picking = _addressed(at(compose, forwards=mail.id), address, contact)
    route = [finding(mail).press(mail), at(email, id=mail.id).press("Forward"), *_sends(form), *picking]
    return Leg(route, [sent(address, quotes=mail.id, attachments=mail.attachments)])


def moving(mail: Email, folder: str) -> Leg:
    """From the inbox or the archive, by the email's menu."""
    verb = {"inbox": "Move to Inbox", "archive": "Archive", "spam": "Report spam", "trash": "Delete"}[folder]
    return Leg([finding(mail).hold(mail).press(verb)], [Changed(mail, folder=folder)])


def saving(mail: Email, name: str, folder: str = "Downloads") -> Leg:
    """Save an attachment to Downloads, Documents or Pictures."""
    save = at(email, id=mail.id).press(f"download {name}").fill(place=folder).press("Save")
    effect = Added(File, path=f"{folder}/{name}", data=dict(mail.attachments)[name])
    return Leg([finding(mail).press(mail), save], [effect])


def finding(mail: Email, query: str = "") -> Stage:
    """By its sender, unless the task tells only something else."""
    return at(mailbox).fill(search=query or mail.sender)


def _addressed(form: Stage, address: str, contact: str) -> tuple[Stage, list[Stage]]:
    """The form with its address. A contact's is picked from the suggestions, by stages that must end the route."""
    if not contact:
        return form.fill(to=address), []
    picked, pick = f"{address}, ", form.fill(to=contact).press(contact)
    pick = pick.when(lambda ui: ui["to"] != picked and (ui["to"] != contact or ui.screen.focus == "to"))
    return form.fill(to=picked), [pick]


def _sends(form: Stage) -> list[Stage]:
    return [form.press("Send"), form.press("Remove attachment").when(attached)]


def _anything(_: str) -> bool:
    return True
