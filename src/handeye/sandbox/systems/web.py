"""The web: each app as a site, in one browser tab."""

from urllib.parse import urlencode

from handeye.core.geometry import Size
from handeye.sandbox.app import APPS
from handeye.sandbox.systems.base import System
from handeye.sandbox.ui.kit import box, icon, icon_button, line, text
from handeye.sandbox.ui.node import Child
from handeye.sandbox.ui.ui import UI
from handeye.sandbox.world import World


class Web(System):
    def __init__(self, world: World, name: str) -> None:
        super().__init__(world, name)
        self.size = Size(*world.variant.desktop_size)

    @property
    def location(self) -> str:
        if not self.front:
            return "https://start.test/"
        screen = self.front.stack[-1]
        path = "" if len(self.front.stack) == 1 else f"{screen.name}?{urlencode(screen.params)}".rstrip("?")
        return f"https://{APPS[self.front.app].host}/{path}"

    def arrange(self, own: UI) -> Child:
        if self.front:
            app, layers = APPS[self.front.app], self.layers(self.front)
            layers[0].children = (
                line(icon(app.icon), text(app.named(self.world)), css="masthead"),
                *layers[0].children,
            )
        else:
            sites = box([self.launcher(app, "link") for app in self.apps], css="grid sites")
            layers = [box(sites, css="layer", scrolls="start", key="launcher")]
        bar = line(
            icon_button("arrow-left", own.t("Back", "后退"), self.back, key="back"),
            icon_button("house", own.t("Home", "主页"), self.leave_apps, key="home"),
            text(self.location, "grow clip", key="address"),
            css="address",
        )
        return bar, layers

    def system_key(self, chord: str) -> None:
        if chord in ("back", "alt+left"):
            self.back()
