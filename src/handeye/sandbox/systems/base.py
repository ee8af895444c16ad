"""What the phone, the desktop and the web share: showing apps, and passing presses and keys on to their handlers."""

import contextlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from datetime import timedelta
from functools import cache, lru_cache, partial

from handeye.core.errors import ActionFailed
from handeye.core.geometry import Size
from handeye.core.wording import quoted
from handeye.sandbox.app import APPS, App
from handeye.sandbox.interface import Running
from handeye.sandbox.systems import editing, trouble
from handeye.sandbox.ui.kit import box, icon, text
from handeye.sandbox.ui.node import Child, Handler, Node, Popup
from handeye.sandbox.ui.tree import Part, Tree
from handeye.sandbox.ui.ui import UI, Invalid, bring_forward
from handeye.sandbox.world import Gone, World

SYSTEM = "system"  # the scope of keys outside any app
ACTION_TIME = timedelta(seconds=1)
MENU_WIDTH = 250


class System(ABC):
    """One screen of a world. It keeps nothing: all state is the world's."""

    size: Size

    def __init__(self, world: World, name: str) -> None:
        self.world = world
        self.interface = world.interfaces[name]

    @abstractmethod
    def arrange(self, own: UI) -> Child:
        """The children of the screen's root."""

    @abstractmethod
    def system_key(self, chord: str) -> None:
        """A chord that no app or field took."""

    @property
    def front(self) -> Running | None:
        running = self.interface.running
        return running[-1] if running and not running[-1].minimised else None

    @property
    def location(self) -> str:
        return APPS[self.front.app].named(self.world) if self.front else self.world.t("Home", "主屏幕")

    @property
    def apps(self) -> list[App]:
        apps = sorted((app for app in APPS.values() if self.interface.kind in app.devices), key=lambda app: app.name)
        self.world.rng("launcher").shuffle(apps)
        return apps

    def tree(self) -> Tree:
        kept, revision = _kept(self), self.world.revision
        if revision not in kept:
            kept.clear()
            kept[revision] = _tree(self)
        return kept[revision]

    def scope(self, running: Running) -> str:
        return f"{running.app} {len(running.stack)} {running.stack[-1].name}"

    def layers(self, running: Running) -> list[Node]:
        """An app's screen, then the pop-ups over it."""
        app, screen = APPS[running.app], running.stack[-1]
        ui = UI(self.world, self.interface, screen, running)
        try:
            node = app.screens[screen.name](ui, **screen.params)
        except Gone:
            if len(running.stack) == 1:
                raise
            running.stack.pop()
            return self.layers(running)
        theme, hue, scope = f"themed app-{app.name}", f"--hue: {app.hue}", self.scope(running)
        layers = [Node(f"layer {theme}", (node,), hue, owner=ui, scope=scope)]
        own_controls = set(ui.initials)
        for depth, (key, x, y) in enumerate(screen.popups):
            popup = _opener(Tree(layers[-1]), key)
            if not isinstance(popup, Popup):  # what opened it has gone
                del screen.popups[depth:]
                break
            node = popup.build()
            if ui.wide and node.css == "menu":
                upright = f"top: {y}px" if y < self.size.height / 2 else f"bottom: {self.size.height - y}px"
                node.style = f"left: {min(x, self.size.width - MENU_WIDTH)}px; {upright}"
            fields = {"on": partial(_close_popups, ui, depth), "stays": True, "solid": True, "key": "outside"}
            layers.append(box(node, css=f"scrim {theme}", style=hue, owner=ui, scope=f"{scope} {depth + 1}", **fields))
        ui.popup_controls = [name for name in ui.initials if name not in own_controls]
        return layers

    def launcher(self, app: App, role: str = "button", gesture: str = "on") -> Node:
        opens = {"on": lambda: None, gesture: partial(self.open, app)}
        return box(app_icon(app), app.named(self.world), css="launch", role=role, key=app.name, **opens)

    def open(self, app: App) -> None:
        bring_forward(self.world, self.interface, app.name)

    def app_named(self, name: str) -> App:
        wanted = name.strip().casefold().removeprefix("https://").removeprefix("http://").removeprefix("www.")
        for app in self.apps:
            if wanted.partition("/")[0] in (app.name, app.host, *(title.casefold() for title in app.title)):
                return app
        known = ", ".join(app.host if self.interface.kind == "web" else app.named(self.world) for app in self.apps)
        raise ActionFailed(f"There is no {quoted(name)} here. There are: {known}.")

    def leave_apps(self) -> None:
        for running in self.interface.running:
            running.minimised, running.stack[-1].focus = True, ""
        self.interface.panel = ""

    def back(self) -> None:
        if self.interface.panel:
            self.interface.panel = ""
        elif self.front and (popups := self.front.stack[-1].popups):
            _close_popups(self._front_ui(), len(popups) - 1)
        elif self.front and len(self.front.stack) > 1:
            self.front.stack.pop()
        elif self.interface.kind != "desktop":
            self.leave_apps()

    @contextlib.contextmanager
    def action(self) -> Iterator[None]:
        """Around each thing that the user does: time passes, a toast fades, and trouble may follow."""
        self.world.now += ACTION_TIME
        self.interface.toast = ""
        try:
            yield
            self.interface.actions += 1
            trouble.strike(self.interface)
        finally:
            self.world.revision += 1

    def press(self, part: Part, gesture: str = "on", at: tuple[int, int] = (0, 0)) -> None:
        """`gesture` is on, hold or double. It goes to the nearest node that takes it."""
        if part.ui.running and part.ui.running is not self.front:
            bring_forward(self.world, self.interface, part.ui.running.app)
        for each in part.lineage():
            node = each.node
            if node.control and node.control.kind in ("line", "text"):
                return self.focus(each)
            if "disabled" in node.states:
                raise ActionFailed("That control is disabled.")
            if handler := getattr(node, gesture) or (gesture == "double" and node.on):
                return self._handle(each, handler, f"{'hold ' * (gesture == 'hold')}{each.key}", at)
            if node.solid:
                break
        return None

    def focus(self, field: Part) -> None:
        """Put the caret at the end of a field, unless it is there already."""
        assert field.node.control
        if field.ui.screen.focus != field.node.control.name:
            field.ui.screen.focus = field.node.control.name
            field.ui.screen.selection = (len(str(field.node.control.value)),) * 2

    def focused(self) -> Part | None:
        """The field that takes typing: one with the focus, in the topmost layer."""
        scope = self.top_scope()
        return next((part for part in self.tree().parts if "focused" in part.node.states and part.scope == scope), None)

    def top_scope(self) -> str:
        if self.interface.trouble:
            return trouble.SCOPE
        if self.interface.panel or not self.front:
            return SYSTEM
        self.tree()  # which closes screens and pop-ups whose subject has gone
        depth = len(self.front.stack[-1].popups)
        return self.scope(self.front) + (f" {depth}" if depth else "")

    def drop(self, carried: Part, onto: Part) -> bool:
        """Returns whether anything took the drop."""
        source = next((each.node.carries for each in carried.lineage() if each.node.carries), "")
        target = next((each for each in onto.lineage() if each.node.drop), None)
        if source and target and target.node.drop:
            self.run(target.ui, partial(target.node.drop, source))
        return bool(source and target)

    def type(self, words: str, field: Part | None = None, *, clear: bool = False) -> None:
        """Into the field that has the focus, or else at the end of the one given."""
        if field:
            field.ui.screen.focus = ""
            self.press(field)
        field = field or self.focused()
        if not field or field.scope != self.top_scope() or not (control := field.node.control):
            raise ActionFailed("No text field has the focus, so nothing was typed.")
        words = words.replace("\r\n", "\n")
        submits = control.kind == "line" and words.endswith("\n")
        if "\n" in (words := words.removesuffix("\n") if submits else words) and control.kind == "line":
            raise ActionFailed("This field takes a single line, so nothing was typed.")
        if clear:
            field.ui.screen.selection = (0, len(str(control.value)))
        if words or clear:
            self.run(field.ui, partial(editing.insert, field.ui.screen, control, words))
        self.world.revision += 1
        if submits:
            self.key("enter")

    def key(self, chord: str) -> None:
        tree, scope, field = self.tree(), self.top_scope(), self.focused()
        for part in tree.parts:
            if part.scope == scope and part.node.shortcuts and chord in part.node.shortcuts:
                return self._handle(part, part.node.shortcuts[chord], f"{chord} {part.key}", (0, 0))
        control = field and field.node.control
        if field and control:
            if chord == "enter" and control.kind == "line":
                button = tree.find(scope, control.enter) if control.enter else None
                return self.press(button) if button else None
            if chord in ("tab", "shift+tab"):
                fields = [part for part in tree.parts if part.scope == scope and editing.is_field(part.node)]
                return self.focus(fields[(fields.index(field) + (1 if chord == "tab" else -1)) % len(fields)])
            if edit := editing.for_key(self.world, field.ui.screen, control, chord):
                self.run(field.ui, edit)
                return None
        if chord == "escape" and self.front and self.front.stack[-1].popups and not self.interface.trouble:
            self.back()
        elif chord in ("back", "escape") and self.interface.trouble:
            trouble.dismiss(self.interface)
        elif not self.interface.trouble:
            self.system_key(chord)
        return None

    def run(self, ui: UI, handler: Callable[[], object]) -> bool:
        """Run an app's code. Returns False if it found the form invalid."""
        try:
            handler()
        except Invalid as problem:
            ui.screen.errors = {problem.name: problem.message}
            return False
        except Gone:
            ui.toast(self.world.t("That no longer exists", "该内容已不存在"))
        finally:
            self.world.revision += 1
        return True

    def _handle(self, part: Part, handler: Handler, key: str, at: tuple[int, int]) -> None:
        screen = part.ui.screen
        if isinstance(handler, Popup):
            screen.popups.append((key, *at))
            self.world.revision += 1
        elif self.run(part.ui, handler) and screen.popups and not part.node.stays and part.scope.count(" ") > 2:
            _close_popups(part.ui, 0)

    def _front_ui(self) -> UI:
        return next(part.ui for part in self.tree().parts if part.ui.running is self.front)


def _opener(tree: Tree, key: str) -> Handler | None:
    """`key` is a part's, after "hold" or a chord if that opened the pop-up."""
    if part := tree.by_key.get(key):
        return part.node.on
    gesture, _, key = key.partition(" ")
    part = tree.by_key.get(key)
    return {"hold": part.node.hold, **(part.node.shortcuts or {})}.get(gesture) if part else None


def _close_popups(ui: UI, depth: int) -> None:
    del ui.screen.popups[depth:]
    for name in ui.popup_controls if depth == 0 else ():
        ui.screen.values.pop(name, None)
        ui.screen.errors.pop(name, None)
        if ui.screen.focus == name:
            ui.screen.focus = ""
    ui.world.revision += 1


def app_icon(app: App, css: str = "") -> Node:
    return _tile(app.icon, app.hue, css)


@cache
def _tile(icon_name: str, hue: int, css: str) -> Node:
    return box(icon(icon_name), css=f"app-icon {css}", style=f"--hue: {hue}")


# A step needs the same tree several times, but ten thousand idle worlds must not each hold one.
@lru_cache(maxsize=64)
def _kept(system: System) -> dict[int, Tree]:
    """The system's latest tree, by the world's revision."""
    return {}


def _tree(system: System) -> Tree:
    variant, interface = system.world.variant, system.interface
    own = UI(system.world, interface, interface.own)
    width, height = system.size
    hue = system.world.rng("wallpaper").randrange(360)
    root = box(
        system.arrange(own),
        trouble.layer(own),
        interface.toast and box(text(interface.toast, key="toast"), css="toast"),
        css=f"screen {interface.kind} {'wide' * own.wide} {'dark' * variant.dark}",
        style=f"width: {width}px; height: {height}px; font-size: {variant.text_size - own.wide}px; --hue: {hue}",
        owner=own,
        scope=SYSTEM,
    )
    return Tree(root)
