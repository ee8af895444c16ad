"""What a screen's function is given: the world, its own controls, and the ways to move between screens."""

from collections.abc import Callable, Mapping
from decimal import Decimal
from functools import partial

from handeye.sandbox.app import APPS, View, app_of
from handeye.sandbox.interface import Interface, Param, Running, Screen
from handeye.sandbox.records import Payment, Visit
from handeye.sandbox.ui.controls import Controls
from handeye.sandbox.ui.kit import box, button, icon_button, line, menu, sheet, text
from handeye.sandbox.ui.node import Child, Handler, Node, Popup
from handeye.sandbox.world import World


class Invalid(Exception):
    """Raised by a handler, before it changes anything, to show a message under a control."""

    def __init__(self, name: str, message: str) -> None:
        self.name = name
        self.message = message


def screen_of(view: View, params: Mapping[str, Param | None]) -> Screen:
    return Screen(view.__name__, {name: value for name, value in params.items() if value is not None})


class UI(Controls):
    def __init__(self, world: World, interface: Interface, screen: Screen, running: Running | None = None) -> None:
        super().__init__(world, screen)
        self.interface = interface
        self.running = running
        self.wide = interface.kind != "phone"
        self.popup_controls: list[str] = []  # whose values are dropped when the pop-ups close

    def to(self, view: View, **params: Param | None) -> Callable[[], None]:
        """The handler that opens a screen."""
        return partial(self.go, view, **params)

    def go(self, view: View, **params: Param | None) -> None:
        """Open a screen, of this app or of another."""
        running = bring_forward(self.world, self.interface, app_of(view).name)
        self.screen.focus = ""
        screen = screen_of(view, params)
        if (running.stack[-1].name, running.stack[-1].params) != (screen.name, screen.params):
            running.stack.append(screen)

    def back(self, count: int = 1) -> None:
        """Close this screen, or as many. The app's first screen stays."""
        assert self.running
        del self.running.stack[max(len(self.running.stack) - count, 1) :]

    def toast(self, message: str) -> None:
        self.interface.toast = message

    def required(self, name: str) -> str:
        """A text field's value, which must not be blank."""
        if not (value := str(self[name]).strip()):
            raise Invalid(name, self.t("This is required", "此项为必填项"))
        return value

    def pay(self, amount: Decimal, payee: str) -> None:
        self.world.add(Payment(amount=amount, payee=payee, at=self.world.now))

    def dialog(self, title: str, body: Callable[[], Child], verb: str, on: Handler, css: str = "primary") -> Popup:
        """A dialog with Cancel and one more button, whose key is its label."""
        cancel = self.t("Cancel", "取消")
        return Popup(lambda: sheet(title, body(), [button(cancel, lambda: None, "plain"), button(verb, on, css)]))

    def confirm(self, question: str, verb: str, on: Handler, detail: str = "") -> Popup:
        return self.dialog(question, lambda: detail and text(detail, "dim"), verb, on, "danger")

    def more(self, items: Callable[[], Child], key: str = "More") -> Node:
        """The button of an overflow menu."""
        return icon_button("ellipsis-vertical", self.t("More", "更多"), menu(items), key=key)

    def page(
        self,
        title: str,
        *body: Child,
        actions: Child = None,
        main: tuple[str, str, Handler] | None = None,
        menus: Mapping[str, Callable[[], Child]] | None = None,
        header: Child = None,
        footer: Child = None,
        shortcuts: Mapping[str, Handler] | None = None,
        from_end: bool = False,
        css: str = "",
    ) -> Node:
        """A whole screen: a top bar, a fixed header, a scrolling body and a fixed footer.

        `main` is the icon, label and handler of the page's chief action. The class `pad` spaces a form out; `full`
        lets the body take a wide window's whole width.
        """
        floats = self.world.variant.floating_button and not self.wide and not footer
        chief = None
        if main:
            chief = button(main[1], main[2], "primary small") if self.wide else icon_button(*main, "fab" * floats)
            chief.solid = floats
        is_first = not self.running or self.running.stack[0] is self.screen
        leave = not is_first and icon_button("arrow-left", self.t("Back", "返回"), self.back)
        name = box(title, css="page-title grow clip", role="heading")
        return box(
            menus and line([button(label, menu(items), "plain small") for label, items in menus.items()], css="menus"),
            line(leave, name, not floats and chief, actions, css="bar"),
            header and box(header, css="header stack"),
            box(box(body, css=f"content {css}"), css="body", scrolls="end" if from_end else "start", key="body"),
            footer and box(footer, css="footer line"),
            floats and chief,
            css=f"page {'floating' * bool(floats and main)} {'full' * ('full' in css)}",
            shortcuts=shortcuts,
        )


def bring_forward(world: World, interface: Interface, name: str) -> Running:
    """Put an app in front, as it was left, or start it."""
    running = next((each for each in interface.running if each.app == name), None)
    if running:
        interface.running.remove(running)
    else:
        offset = 28 * (len(interface.running) % 4)
        running = Running(name, [Screen(next(iter(APPS[name].screens)))], corner=(210 + offset, 16 + offset))
        if not world[Visit].where(app=name):
            world.add(Visit(app=name))
    running.minimised, interface.panel = False, ""
    interface.running.append(running)
    return running
