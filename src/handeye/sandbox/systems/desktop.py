"""The desktop: icons, overlapping windows and a taskbar."""

from functools import partial

from handeye.core.geometry import Size
from handeye.sandbox import dates
from handeye.sandbox.app import APPS
from handeye.sandbox.interface import Running
from handeye.sandbox.systems.base import SYSTEM, System, app_icon
from handeye.sandbox.systems.shade import notifications, toggle_panel
from handeye.sandbox.ui.kit import box, icon_button, line, text
from handeye.sandbox.ui.node import Child, Handler, Node
from handeye.sandbox.ui.ui import UI
from handeye.sandbox.world import World

TASKBAR_HEIGHT = 44
TITLE_BAR = "title bar"
_GRIP = 80  # how much of a window stays on the screen, however it is dragged


class Desktop(System):
    def __init__(self, world: World, name: str) -> None:
        super().__init__(world, name)
        self.size = Size(*world.variant.desktop_size)

    def arrange(self, own: UI) -> Child:
        shown = [self.layers(running) for running in self.interface.running if not running.minimised]
        icons = box([self.launcher(app, gesture="double") for app in self.apps], css="desk wallpaper")
        style = "left: auto; width: 380px"
        shade = self.interface.panel and box(notifications(own), css="panel stack", style=style, solid=True)
        if shade:
            shade.owner, shade.scope = own, SYSTEM
        windows = [self._window(layers[0]) for layers in shown]
        return [box(icons, windows, shade, css="stage"), self._taskbar(own), shown and shown[-1][1:]]

    def system_key(self, chord: str) -> None:
        if chord in ("back", "alt+left") or (chord == "escape" and self.interface.panel):
            self.back()
        elif chord == "alt+tab" and len(self.interface.running) > 1:
            self.open(APPS[self.interface.running[-2].app])
        elif chord in ("alt+f4", "ctrl+w", "ctrl+q") and self.front:
            self.interface.running.pop()
        elif chord == "meta+d":
            self.leave_apps()

    def move(self, running: Running, across: float, down: float) -> None:
        x, y = running.corner
        self.open(APPS[running.app])
        if not running.maximised:
            running.corner = (
                round(min(max(x + across, 0), self.size.width - _GRIP)),
                round(min(max(y + down, 0), self.size.height - TASKBAR_HEIGHT - _GRIP)),
            )

    def _window(self, layer: Node) -> Node:
        ui: UI = layer.owner
        assert ui.running
        running, app = ui.running, APPS[ui.running.app]

        def maximise() -> None:
            running.maximised = not running.maximised

        def control(name: str, label: str, on: Handler) -> Node:
            node = icon_button(name, label, on, key=f"window {name}")
            node.hints = "window toggle"
            return node

        bar = box(
            app_icon(app, "small"),
            text(app.named(self.world), "grow"),
            control("minus", ui.t("Minimise", "最小化"), partial(self._minimise, running)),
            control("square", ui.t("Maximise", "最大化"), maximise),
            control("x", ui.t("Close window", "关闭窗口"), partial(self.interface.running.remove, running)),
            css="title-bar line",
            role="titlebar",
            key=TITLE_BAR,
            double=maximise,
        )
        width, height = self.size.width - 320, self.size.height - TASKBAR_HEIGHT - 112
        place = "left: {}px; top: {}px; width: {}px; height: {}px".format(*running.corner, width, height)
        layer.children, layer.solid = (bar, *layer.children), True
        layer.css += f" window {'front' * (running is self.front)}"
        layer.style += f"; {'inset: 0' if running.maximised else place}"
        return layer

    def _minimise(self, running: Running) -> None:
        running.minimised = True
        self.interface.running.sort(key=lambda each: not each.minimised)

    def _taskbar(self, own: UI) -> Node:
        def entry(running: Running) -> Node:
            app, in_front = APPS[running.app], running is self.front
            on = partial(self._minimise, running) if in_front else partial(self.open, app)
            name = box(app.named(self.world), css="clip")
            return box(app_icon(app, "small"), name, css=f"task line {'front' * in_front}", role="tab", on=on)

        return box(
            icon_button("layout-grid", own.t("Show desktop", "显示桌面"), self.leave_apps),
            line([entry(running) for running in sorted(self.interface.running, key=lambda each: each.app)], css="grow"),
            icon_button("bell", own.t("Notifications", "通知"), partial(toggle_panel, self.interface, "shade")),
            text(f"{dates.long(self.world, self.world.now)}  {self.world.now:%H:%M}", "small"),
            css="taskbar line",
            solid=True,
        )
