"""A screen of a world, as a `Device`."""

from collections.abc import Sequence
from datetime import timedelta
from pathlib import Path
from typing import Self, get_args

from handeye.core import actions
from handeye.core.actions import Action, Aim
from handeye.core.errors import ActionFailed, SetupError
from handeye.core.frames import Frame
from handeye.core.geometry import to_pixel
from handeye.core.keys import MODIFIERS
from handeye.core.observation import Observation, Target
from handeye.core.protocols import Effect
from handeye.core.situation import DeviceInfo
from handeye.sandbox import catalog, reading, shell
from handeye.sandbox.interface import Interface, Kind
from handeye.sandbox.renderer import Drawing, Renderer
from handeye.sandbox.systems import trouble
from handeye.sandbox.systems.base import System
from handeye.sandbox.systems.desktop import Desktop
from handeye.sandbox.systems.editing import is_field
from handeye.sandbox.systems.phone import Phone
from handeye.sandbox.systems.pointer import Pointer
from handeye.sandbox.systems.web import Web
from handeye.sandbox.ui.layout import Layout, Position, Stacked
from handeye.sandbox.ui.tree import Part, Tree
from handeye.sandbox.world import Language, Variant, World

SYSTEMS: dict[Kind, type[System]] = {"phone": Phone, "desktop": Desktop, "web": Web}
_ACTIONS = ("click", "long_press", "drag", "scroll", "type", "key", "open", "wait")
_FAR = 1_000_000


class Sandbox:
    """`name` is phone, desktop or web. With a number after it, such as phone2, it is one more display of the world.

    Without a `world` it makes one from `seed` and `language`, and without a `renderer` it starts its own. With `draw`
    off it gives no frames. `apps` are files of the user's own apps.
    """

    def __init__(
        self,
        name: str = "phone",
        world: World | None = None,
        *,
        seed: int = 0,
        language: Language | None = None,
        start: str | None = None,
        apps: Sequence[str | Path] = (),
        renderer: Renderer | None = None,
        browser_path: Path | None = None,
        draw: bool = True,
        with_shell: bool = False,
    ) -> None:
        catalog.load(map(Path, apps))
        kind = next((kind for kind in SYSTEMS if kind == name.rstrip("0123456789")), None)
        if kind is None:
            raise SetupError(f"Unknown sandbox {name!r}. Choose from: {', '.join(SYSTEMS)}.")
        if language not in (None, *get_args(Language)):
            raise SetupError(f"Unknown language {language!r}. Choose from: {', '.join(get_args(Language))}.")
        self.world = world or World(Variant.of(seed, language=language))
        self.world.interfaces.setdefault(name, Interface(kind))
        self.system = SYSTEMS[kind](self.world, name)
        self.info = DeviceInfo(
            name=name,
            kind="browser" if kind == "web" else kind,
            actions=_ACTIONS + ("shell",) * with_shell,
            shell=shell.DESCRIPTION * with_shell,
            shell_confined=with_shell,
            disposable=True,
        )
        self._renderer = (renderer or Renderer(browser_path=browser_path)) if draw else None
        self._owns_renderer = renderer is None
        self._measured: tuple[int, Sequence[int]] = (0, ())  # the hash of some HTML, and its numbers
        self._listed: tuple[str, ...] = ()  # the keys of the last observation's elements
        self._seen_size = self.system.size
        if start:
            try:
                self.system.open(self.system.app_named(start))
            except ActionFailed as error:
                raise SetupError(str(error)) from None
            self.world.revision += 1

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    def beside(self, name: str) -> "Sandbox":
        """Another screen of the same world. It is drawn by this one's renderer, so close this one last."""
        return self._alike(name, self.world)

    def fork(self) -> "Sandbox":
        """A copy, on a copy of the world, that goes on exactly as this one would."""
        twin = self._alike(self.info.name, self.world.fork())
        twin._measured, twin._listed, twin._seen_size = self._measured, self._listed, self._seen_size
        return twin

    async def begin(self, workspace: Path) -> None:
        if self.info.shell:
            await shell.require()

    async def observe(self) -> Observation:
        if self._renderer:
            # Among many worlds, this tree may no longer be kept once it has been drawn.
            drawing = await self._draw(tree := self.system.tree(), picture=True)
            frame, layout = Frame.from_bytes(drawing.jpeg), Layout(tree, self.system.size, drawing.numbers)
        else:
            frame, layout = None, await self.layout()
        listed = reading.listed(layout)
        self._listed, self._seen_size = tuple(part.key for part, _ in listed), layout.size
        elements = tuple(element for _, element in listed)
        return Observation(device=self.info.name, frame=frame, elements=elements, location=self.system.location)

    async def locate(self, action: Action) -> Target | None:
        if isinstance(action, actions.Shell):
            return None
        aims = actions.aims(action)
        position = await self._position(aims[0]) if aims else None
        layout = await self.layout()
        part = layout.hit(position) if position else self.system.focused()
        target = reading.target(layout, part, self.system.location) if part else Target(location=self.system.location)
        if position and isinstance(action, actions.Drag) and "multiline" in target.states:
            selection = Pointer(self.system, layout).selection(position, await self._position(action.end))
            return target.model_copy(update={"selection": selection})
        return target

    async def perform(self, action: Action) -> Effect:
        system, interface = self.system, self.system.interface
        if action.name not in self.info.actions:
            raise ActionFailed(f"This device cannot {action.name}.")
        if interface.trouble == "offline" and not isinstance(action, actions.Wait):
            raise ActionFailed("The device is offline, so nothing was done. It may come back shortly.")
        before, focus = (system.top_scope(), interface.panel), system.focused()
        with system.action():
            output = await self._do(action)
        if (field := system.focused()) and field.key != (focus and focus.key):
            await self._reveal(field.key)
        surprise = "something came up on the screen" if interface.trouble else "the screen changed"
        return Effect(output, "" if (system.top_scope(), interface.panel) == before else surprise)

    async def close(self) -> None:
        if self._renderer and self._owns_renderer:
            await self._renderer.close()

    async def layout(self) -> Layout:
        tree = self.system.tree()
        if not self._renderer:
            return Stacked(tree)
        if self._measured[0] != hash(tree.html):
            await self._draw(tree, picture=False)
        return Layout(tree, self.system.size, self._measured[1])

    def number(self, part: Part) -> int | None:
        """A part's number in the last observation."""
        return self._listed.index(part.key) if part.key in self._listed else None

    def _alike(self, name: str, world: World) -> "Sandbox":
        renderer = self._renderer
        return Sandbox(name, world, renderer=renderer, draw=bool(renderer), with_shell=self.info.shell_confined)

    async def _do(self, action: Action) -> str:
        system = self.system
        positions = [await self._position(aim) for aim in actions.aims(action)]
        pointer = Pointer(system, layout := await self.layout())
        match action:
            case actions.Click():
                gesture = "hold" if action.button == "right" else "on" if action.count == 1 else "double"
                pointer.press(positions[0], gesture, action.count)
            case actions.LongPress():
                pointer.press(positions[0], "hold")
            case actions.Drag():
                pointer.drag(*positions, held=action.hold)
            case actions.Scroll():
                at = positions[0] if positions else (layout.size.width / 2, layout.size.height / 2)
                if not pointer.scroll(at, action.direction, action.amount):
                    return "There was nothing more on that side to scroll to there."
            case actions.Type():
                reached = layout.hit(positions[0]).lineage() if positions else ()
                field = next((part for part in reached if is_field(part.node)), None)
                if positions and not field:
                    raise ActionFailed("That is no text field, so nothing has the focus and nothing was typed.")
                system.type(action.text, field, clear=action.clear)
            case actions.Key():
                keys = ["ctrl" if key == "meta" and action.keys[-1] != "d" else key for key in action.keys]
                system.key("+".join(sorted(keys, key=lambda key: MODIFIERS.index(key) if key in MODIFIERS else 9)))
            case actions.Open() if system.interface.trouble:
                raise ActionFailed("Something on the screen must be dealt with first.")
            case actions.Open():
                system.open(system.app_named(action.target))
            case actions.Wait():
                self.world.now += timedelta(seconds=action.seconds)
                if system.interface.trouble in trouble.PASSES_WITH_TIME:
                    system.interface.trouble = ""
            case actions.Shell():
                return await shell.run(self.world, action)
        return ""

    async def _position(self, aim: Aim) -> Position:
        if aim.point is not None:
            return to_pixel(aim.point, self._seen_size)
        if aim.element is None or aim.element >= len(self._listed):
            raise ActionFailed(f"There is no element {aim.element}.")
        key = self._listed[aim.element]
        if key not in self.system.tree().by_key:
            raise ActionFailed(f"Element {aim.element} is gone.")
        for _ in range(2):
            layout = await self.layout()
            if position := layout.point_on(layout.tree.by_key[key]):
                return position
            await self._reveal(key)  # the keyboard may have come up over it
        raise ActionFailed(f"Element {aim.element} is now hidden or covered.")

    async def _reveal(self, key: str) -> None:
        layout = await self.layout()
        part = layout.tree.by_key[key]
        if not layout.point_on(part) and (distance := layout.distance(part)):
            layout.scroll(*distance)

    async def _draw(self, tree: Tree, *, picture: bool) -> Drawing:
        assert self._renderer
        scrolls = {
            part.index: part.ui.screen.scrolls.get(part.key, (0, _FAR if part.node.scrolls == "end" else 0))
            for part in tree.parts
            if part.node.scrolls
        }
        drawing = await self._renderer.draw(tree.html, scrolls, self.system.size, picture=picture)
        self._measured = hash(tree.html), drawing.numbers
        return drawing
