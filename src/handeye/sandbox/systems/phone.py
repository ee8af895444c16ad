"""The phone: status bar, launcher, notification shade, recents, keyboard and navigation bar."""

from functools import partial

from handeye.core.geometry import Size
from handeye.sandbox import dates
from handeye.sandbox.app import APPS
from handeye.sandbox.interface import Running
from handeye.sandbox.records import Notification
from handeye.sandbox.systems.base import SYSTEM, System, app_icon
from handeye.sandbox.systems.shade import notifications, toggle_panel
from handeye.sandbox.ui.kit import box, empty, heading, icon, icon_button, line, row, text
from handeye.sandbox.ui.node import Child, Node
from handeye.sandbox.ui.ui import UI
from handeye.sandbox.world import World

_LETTERS = ("qwertyuiop", "asdfghjkl", "zxcvbnm")
_SYMBOLS = ("1234567890", "@#$&-+()/", "*\"':;!?")


class Phone(System):
    def __init__(self, world: World, name: str) -> None:
        super().__init__(world, name)
        self.size = Size(*world.variant.phone_size)

    def arrange(self, own: UI) -> Child:
        layers = self.layers(self.front) if self.front else [self._home()]
        panel = self.interface.panel and (
            self._recents(own) if self.interface.panel == "recents" else notifications(own)
        )
        ui = layers[0].owner
        typing = bool(ui and not panel and ui.screen.focus in (ui.popup_controls if layers[1:] else ui.initials))
        return [
            self._status_bar(own),
            box(layers, panel and box(panel, css="panel stack", solid=True, owner=own, scope=SYSTEM), css="stage"),
            typing and self._keyboard(own),
            self._navigation_bar(own),
        ]

    def system_key(self, chord: str) -> None:
        if chord == "back" and self.focused():
            assert self.front
            self.front.stack[-1].focus = ""  # which puts the keyboard away
        elif chord in ("back", "escape"):
            self.back()
        elif chord == "home":
            self.leave_apps()
        elif chord == "recents":
            toggle_panel(self.interface, "recents")

    def _status_bar(self, own: UI) -> Node:
        waiting = [icon(APPS[app].icon) for app in dict.fromkeys(note.app for note in self.world[Notification])][:5]
        parts = (f"{self.world.now:%H:%M}", line(waiting, css="grow"), icon("wifi"), icon("battery-medium"))
        label = f"{own.t('Status bar', '状态栏')} {self.world.now:%H:%M}"
        shade = partial(toggle_panel, self.interface, "shade")
        return box(parts, css="status line", role="button", label=label, key="status bar", on=shade)

    def _navigation_bar(self, own: UI) -> Node:
        buttons = [
            ("chevron-left", own.t("Back", "返回"), "back"),
            ("circle", own.t("Home", "主屏幕"), "home"),
            ("square", own.t("Recent apps", "最近任务"), "recents"),
        ]
        nodes = [icon_button(name, label, partial(self.system_key, key), key=key) for name, label, key in buttons]
        for node, (_, _, key) in zip(nodes, buttons, strict=True):
            node.hints = f"navigation {key}"
        return line(nodes, css="navigation")

    def _home(self) -> Node:
        today = box(text(f"{self.world.now:%H:%M}", "huge"), text(dates.long(self.world, self.world.now)), css="centre")
        apps = box([self.launcher(app) for app in self.apps], css="apps")
        return box(today, apps, css="stack grow wallpaper launcher", scrolls="start", key="launcher")

    def _recents(self, own: UI) -> Child:
        def entry(running: Running) -> Node:
            app = APPS[running.app]
            close = icon_button("x", own.t("Close", "关闭"), partial(self.interface.running.remove, running))
            return row(app.named(self.world), on=partial(self.open, app), lead=app_icon(app), trail=close, css="card")

        entries = [entry(running) for running in reversed(self.interface.running)]
        nothing = empty("layers", own.t("No recent apps", "没有最近任务"))
        return heading(own.t("Recent apps", "最近任务")), box(entries or nothing, scrolls="start", key="recents list")

    def _keyboard(self, own: UI) -> Node:
        """Its keys can be tapped, but are not listed: typing is an action of its own."""
        mode = own.get("keyboard")

        def key(face: Child, on: partial[None], css: str = "") -> Node:
            return box(face, css=f"key {css}", on=on)

        def switch(face: Child, to: str) -> Node:
            return key(face, partial(own.set, "keyboard", "" if mode == to else to), "broad")

        faces = _SYMBOLS if mode == "symbols" else [keys.upper() if mode == "shift" else keys for keys in _LETTERS]
        top, middle, low = ([key(face, partial(self.type, face)) for face in keys] for keys in faces)
        erase = key(icon("delete"), partial(self.key, "backspace"), "broad")
        comma, space, stop = (key(face.strip(), partial(self.type, face), "space" * (face == " ")) for face in ", .")
        enter = key(icon("corner-down-left"), partial(self.key, "enter"), "broad")
        rows: list[Child] = [
            top,
            middle,
            [switch(icon("arrow-big-up"), "shift"), low, erase],
            [switch("?123", "symbols"), comma, space, stop, enter],
        ]
        label = own.t("On-screen keyboard", "屏幕键盘")
        return box([line(keys) for keys in rows], css="keyboard stack", role="image", label=label, key="keyboard")
