"""Run by the system's Python: a GTK window that counts a click at once, and changes colour after the next delay."""

import json
import sys

import gi

gi.require_versions({"Gtk": "3.0", "Gdk": "3.0"})
from gi.repository import GLib, Gtk  # noqa: E402

delays = enumerate(json.loads(sys.argv[1]), 1)
style, count = Gtk.CssProvider(), Gtk.Label(label="0", valign="start")


def paint(number):
    style.load_from_data(f"* {{ background: {('red', 'lime', 'blue')[number % 3]} }}".encode())


def clicked(*_):
    number, delay = next(delays)
    count.set_text(f"Click {number}")
    GLib.timeout_add(delay, paint, number)


area = Gtk.EventBox(child=count)
area.get_style_context().add_provider(style, Gtk.STYLE_PROVIDER_PRIORITY_USER)
area.connect("button-release-event", clicked)
paint(0)
window = Gtk.Window(title="Late", child=area)
window.maximize()
window.show_all()
Gtk.main()
