"""The list of notifications, on the phone and on the desktop."""

from functools import partial
from typing import Literal

from handeye.sandbox.app import APPS
from handeye.sandbox.interface import Interface
from handeye.sandbox.records import Notification
from handeye.sandbox.systems.base import app_icon
from handeye.sandbox.ui.kit import box, button, empty, heading, line, row
from handeye.sandbox.ui.node import Child, Node
from handeye.sandbox.ui.ui import UI


def toggle_panel(interface: Interface, panel: Literal["shade", "recents"]) -> None:
    interface.panel = "" if interface.panel == panel else panel


def notifications(own: UI) -> Child:
    world = own.world
    notes = [note for note in world[Notification] if own.interface.kind in APPS[note.app].devices]

    def follow(note: Notification) -> None:
        screens = APPS[note.app].screens
        own.go(screens[note.screen or next(iter(screens))], **dict(note.params))
        world.remove(note)

    def entry(note: Notification) -> Node:
        lead = app_icon(APPS[note.app], "small")
        return row(note.title, note.text, on=partial(follow, note), key=note, lead=lead, css="card")

    def dismiss_all() -> None:
        for note in notes:
            world.remove(note)

    dismiss = button(own.t("Dismiss all", "全部忽略"), dismiss_all, "plain")
    entries = [entry(note) for note in reversed(notes)] or empty("bell-off", own.t("No notifications", "没有通知"))
    top = line(box(heading(own.t("Notifications", "通知")), css="grow"), bool(notes) and dismiss)
    return top, box(entries, scrolls="start", key="shade list")
