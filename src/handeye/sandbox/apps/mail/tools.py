"""The mailbox without its screens."""

from typing import Literal

from handeye.core.errors import ActionFailed
from handeye.sandbox.apps.mail.data import Email, addresses, app, listing, outgoing
from handeye.sandbox.world import World

Folder = Literal["inbox", "sent", "archive", "spam", "trash"]


@app.tool(read_only=True)
def search_mail(world: World, query: str = "", folder: Folder = "inbox") -> list[dict[str, object]]:
    """List a folder's emails that contain every word of the query, newest first."""
    return [_summary(mail) for mail in listing(world, folder, query) if mail.folder == folder]


@app.tool(read_only=True)
def read_mail(world: World, id: int) -> dict[str, object]:
    """Read an email, by the id that search_mail gives."""
    mail = _find(world, id)
    files = {name: data.decode(errors="replace")[:4000] for name, data in mail.attachments}
    return _summary(mail) | {"to": mail.to, "cc": mail.cc, "body": mail.body, "quoted": mail.quoted, "files": files}


@app.tool()
def send_mail(world: World, to: str, subject: str, body: str) -> str:
    """Send a new email. Separate several addresses with commas."""
    try:
        everyone = addresses(world, to)
    except ValueError as error:
        raise ActionFailed(f"Nothing was sent: {error}") from None
    if not (everyone and subject.strip()):
        raise ActionFailed("Nothing was sent: an email needs a recipient and a subject.")
    world.add(outgoing(world, everyone, subject.strip(), body.strip()))
    return "Sent."


@app.tool()
def move_mail(world: World, id: int, folder: Folder) -> str:
    """Move an email to a folder."""
    world.update(_find(world, id), folder=folder)
    return f"Moved to {folder}."


def _find(world: World, id: int) -> Email:
    if not (mail := world[Email].get(id)):
        raise ActionFailed(f"There is no email with the id {id}.")
    return mail


def _summary(mail: Email) -> dict[str, object]:
    sender = f"{mail.sender} <{mail.address}>"
    return {"id": mail.id, "from": sender, "subject": mail.subject, "date": f"{mail.at:%Y-%m-%d %H:%M}"}
