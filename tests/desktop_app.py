"""A GTK app for desktop tests, run by the system's Python. It has the conformance suite's controls, and a few more.

Arguments: its title, and where it goes as X,Y.
"""

import sys
import time

import gi

gi.require_versions({"Gtk": "3.0", "Gdk": "3.0"})
from gi.repository import Gdk, GLib, Gtk  # noqa: E402

GLib.set_prgname("stage")
Gdk.set_program_class("Stage")
window = Gtk.Window(title=sys.argv[1])
last = Gtk.Label(label="Last: nothing")
memory = {"presses": 0, "since": 0, "double": False}


def say(what):
    last.set_text(f"Last: {what}")


def button(label, **signals):
    made = Gtk.Button(label=label)
    for signal, handler in signals.items():
        made.connect(signal.replace("_", "-"), handler)
    return made


def named(widget, name):
    widget.get_accessible().set_name(name)
    return widget


def row(*widgets):
    box = Gtk.Box(spacing=10)
    for widget in widgets:
        box.add(widget)
    return box


def press(_):
    memory["presses"] += 1
    say("double press" if memory["double"] else f"press {memory['presses']}")


def drop(_, event):
    x, y = parcel.translate_coordinates(shelf, event.x, event.y)
    if 0 <= x < shelf.get_allocated_width() and 0 <= y < shelf.get_allocated_height():
        say("drop")


def ask(_):
    dialog = Gtk.MessageDialog(transient_for=window, text="Delete all 3 files?", buttons=Gtk.ButtonsType.YES_NO)
    say(Gtk.ResponseType(dialog.run()).value_nick)
    dialog.destroy()


def key(_, event):
    if event.state & Gdk.ModifierType.CONTROL_MASK and not event.is_modifier:
        say(f"ctrl {Gdk.keyval_name(event.keyval)}")


name = named(Gtk.Entry(), "Name")
name.connect("activate", lambda _: say("enter"))
parcel, shelf = Gtk.EventBox(child=Gtk.Label(label="Parcel")), Gtk.Label(label="Shelf", margin_start=150)
parcel.connect("button-release-event", drop)
rows = Gtk.Box(orientation="vertical", spacing=4)
for number in range(1, 61):
    rows.add(Gtk.Label(label=f"Row {number}"))
spinner = Gtk.Spinner()
item = Gtk.MenuItem(label="Send now")
item.connect("activate", lambda _: say("sent"))
menu = Gtk.MenuItem(label="Mail", submenu=Gtk.Menu(child=item))

page = Gtk.Box(orientation="vertical", spacing=6, margin=10)
for part in (
    Gtk.MenuBar(child=menu),
    last,
    row(
        button(
            "Press",
            clicked=press,
            button_press_event=lambda _, event: memory.update(double=event.type == Gdk.EventType._2BUTTON_PRESS),
        ),
        button(
            "Hold",
            button_press_event=lambda _, event: memory.update(since=event.time),
            button_release_event=lambda _, event: say("hold" if event.time - memory["since"] > 500 else "tap"),
        ),
        button("Vanish", clicked=lambda self: self.destroy()),
    ),
    row(name, named(Gtk.Entry(visibility=False), "Password")),
    row(parcel, shelf),
    Gtk.ScrolledWindow(child=rows, min_content_height=150),
    row(
        button("Clean up", clicked=ask),
        button("Think", clicked=lambda _: (time.sleep(1), say("thought"))),
        button("Spin", clicked=lambda _: spinner.start()),
        spinner,
    ),
):
    page.add(part)
window.add(page)
window.connect("key-press-event", key)
window.move(*map(int, sys.argv[2].split(",")))
window.show_all()
Gtk.main()
