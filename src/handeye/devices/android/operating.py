"""Carries out actions on one display, each only if it still means what it meant on the screen that was seen."""

from dataclasses import dataclass
from functools import cached_property

from handeye.core import actions
from handeye.core.actions import Action, Aim
from handeye.core.errors import ActionFailed
from handeye.core.geometry import Box, to_pixel
from handeye.core.observation import Target
from handeye.core.protocols import Effect
from handeye.core.wording import quoted, shortened, without_clocks
from handeye.devices.android.adb import Adb
from handeye.devices.android.apps import Apps
from handeye.devices.android.dumps import Dumps
from handeye.devices.android.hands import Hands, swipes
from handeye.devices.android.keyboard import Keyboard
from handeye.devices.android.locks import Locks
from handeye.devices.android.scrcpy import Scrcpy
from handeye.devices.android.screen import Screen, Sight
from handeye.devices.android.tree import Pixel, Tree, View, blind_target

MAX_SWIPES = 30
LONG_PRESS_SECONDS = 0.8
CLEARED_BLIND = 200  # characters, on a phone that cannot select all, in a field that cannot be read
_NAVIGATION = ("back", "home", "recents", "power", "volume_up", "volume_down")


@dataclass(frozen=True)
class Scene:
    sight: Sight
    tree: Tree | None

    @cached_property
    def field(self) -> View | None:
        """The one with the focus."""
        focus = self.tree and self.tree.focus
        return focus if focus and focus.is_field else None


class Operator:
    def __init__(self, adb: Adb, screen: Screen, scrcpy: Scrcpy | None, locks: Locks, sdk: int, elements: bool) -> None:
        self.screen = screen
        self.hands = Hands(adb, screen.display, sdk)
        self.seen: Scene | None = None
        self._dumps = Dumps(adb, locks, screen.display) if elements else None
        self._keyboard = Keyboard(adb, screen, self.hands, locks, sdk)
        self._apps = Apps(adb, scrcpy, locks, screen.display)
        self._window = ""  # as it was seen, or as the last action left it
        self._located: tuple[Action, Target] | None = None  # what the gate ruled on

    async def observe(self) -> Scene:
        self.seen = await self._scene()
        self._window = self.seen.sight.state.window
        return self.seen

    async def locate(self, action: Action) -> Target:
        if _needs_no_screen(action):
            return Target(location=(await self.screen.state()).app)
        self._located = action, self._target(action, await self._now())
        return self._located[1]

    async def perform(self, action: Action) -> Effect:
        try:
            if isinstance(action, actions.Open):
                return Effect(await self.open(action.target), "something was opened")
            window = self._window
            if isinstance(action, actions.Key) and _needs_no_screen(action):
                await self.screen.look()
                await self.hands.press(action.keys)
                remark, after = "", await self._settle()
            else:
                remark, after = await self._do(action, await self._now())
        except ActionFailed:
            self._forget()
            raise
        if after.state.window != window or (self.seen and after.state.size != self.seen.sight.state.size):
            return Effect(remark, "the screen changed")
        return Effect(remark, "" if after.settled else "the screen is still changing")

    async def open(self, target: str) -> str:
        state = (await self.screen.look()).state
        if state.is_off or state.is_locked:
            raise ActionFailed(state.obstacle)
        package = await self._apps.open(target, state)
        now = (await self._settle()).state
        if package in now.elsewhere:
            raise ActionFailed(f"Android would not show {quoted(target)} on this display.")
        return "" if package in ("", now.app) else f"It was started, but {now.app or 'nothing'} is in front."

    async def close(self) -> None:
        if self._dumps:
            await self._dumps.close()

    async def _scene(self) -> Scene:
        sight = await self.screen.look()
        for _ in range(2 if self._dumps else 0):
            assert self._dumps
            before, tree = sight, await self._dumps.tree(sight)
            sight = await self.screen.look()  # a dump takes seconds, and is of the screen at its end
            if sight.state == before.state:
                return Scene(sight, tree)
        return Scene(sight, None)

    async def _now(self) -> Scene:
        if self.seen is None:
            raise ActionFailed("Nothing can be done until the screen has been seen.")
        scene = await self._scene()
        state = scene.sight.state
        if state.obstacle:
            raise ActionFailed(state.obstacle)
        if state.size != self.seen.sight.state.size:
            raise ActionFailed("The phone was turned or folded after it was seen, so nothing was done.")
        if state.window != self._window:
            raise ActionFailed("Another window came to the front after the screen was seen, so nothing was done.")
        return scene

    def _place(self, aim: Aim, scene: Scene) -> Pixel:
        if aim.element is None:
            return to_pixel(aim.point or (500, 500), scene.sight.state.size)
        before = self.seen and self.seen.tree
        if not before or aim.element >= len(before.listed):
            raise ActionFailed(f"There is no element {aim.element}.")
        if not scene.tree:
            raise ActionFailed("The elements cannot be read just now. Aim by point.")
        old = before.listed[aim.element]
        if not (view := old if scene.tree is before else scene.tree.same_as(old, before)):
            raise ActionFailed(f"Element {aim.element} is gone.")
        return scene.tree.spot(view)

    def _target(self, action: Action, scene: Scene) -> Target:
        tree, app = scene.tree, scene.sight.state.app
        places = [self._place(aim, scene) for aim in actions.aims(action)]
        if not (tree and (view := tree.at(places[0]) if places else tree.focus)):
            is_typing = isinstance(action, actions.Type) and not places
            return blind_target(app).model_copy(update={"states": ("editable",) * is_typing})
        end = tree.at(places[1]) if places[1:] else None
        return tree.target(view, app).model_copy(update={"onto": f"{end.label[:30]} {end.hints}" if end else ""})

    async def _do(self, action: Action, scene: Scene) -> tuple[str, Sight]:
        located, self._located = self._located, None
        ruled_on = located[1].label if located and located[0] is action and action.name != "scroll" else ""
        if ruled_on and without_clocks(ruled_on) != without_clocks(self._target(action, scene).label):
            raise ActionFailed("Something else is in that place now, so nothing was done.")
        places = [self._place(aim, scene) for aim in actions.aims(action)]
        view = scene.tree.at(places[0]) if scene.tree and places else None
        if view and "disabled" in view.states and not isinstance(action, actions.Scroll | actions.Drag):
            raise ActionFailed("That control is disabled.")
        match action:
            case actions.Click() if action.modifiers or action.button == "middle":
                raise ActionFailed("A touch screen has no middle button, and no keys to hold.")
            case actions.Click(button="right"):
                await self.hands.hold(places[0], LONG_PRESS_SECONDS)
            case actions.Click():
                await self.hands.tap(places[0], action.count)
            case actions.LongPress():
                await self.hands.hold(places[0], action.seconds)
            case actions.Drag():
                await self.hands.drag(places[0], places[1], action)
            case actions.Key(keys=("clear",)) if scene.field:  # few fields heed that key's own code
                await self.hands.make_way(len(scene.field["text"]), "")
            case actions.Key():
                await self.hands.press(action.keys)
            case actions.Scroll():
                return await self._scroll(action, places[0] if places else None, scene)
            case actions.Select():
                await self._select(action.option, places[0], view)
            case actions.Type():
                return await self._type(action, places[0] if places else None, view, scene)
        return "", await self._settle()

    async def _scroll(self, action: actions.Scroll, at: Pixel | None, scene: Scene) -> tuple[str, Sight]:
        sight, size = scene.sight, scene.sight.state.size
        view = scene.tree and scene.tree.area(at)
        area = view.box if view else Box(0, size.height // 8, size.width, size.height * 7 // 8)
        strokes = swipes(action, at or area.centre, area, size)
        for count, stroke in enumerate(strokes[:MAX_SWIPES]):
            await self.hands.pull(*stroke)
            before, sight = sight, await self._settle()
            if sight.is_like(before):
                return "" if count else "There was nothing more on that side to scroll to there.", sight
        return f"It stopped after {MAX_SWIPES} swipes." if len(strokes) > MAX_SWIPES else "", sight

    async def _select(self, option: str, place: Pixel, view: View | None) -> None:
        if not view or view.role != "select":
            raise ActionFailed("That is no drop-down list. Click it, and then the option.")
        await self.hands.tap(place)
        await self._settle()
        tree = (await self._scene()).tree
        found = [each for each in (tree.listed if tree else ()) if each.label == option]
        if not (tree and found):
            raise ActionFailed(f"The list is open, but {quoted(option)} is not among the options in view.")
        await self.hands.tap(tree.spot(found[-1]))

    async def _type(self, action: actions.Type, at: Pixel | None, view: View | None, scene: Scene) -> tuple[str, Sight]:
        write = await self._keyboard.writer(action)
        if at and not (view and view is scene.field):
            await self.hands.tap(at)
            await self._settle()
            before, scene = scene, await self._scene()
            if before.field and scene.field and before.field.box == scene.field.box and not scene.field.holds(at):
                raise ActionFailed("That did not take the focus, so nothing was typed.")
        field, state = scene.field, scene.sight.state
        if state.obstacle:
            raise ActionFailed(state.obstacle)
        if isinstance(action, actions.TypeSecret):
            await self._check_secret(action, field)
        # Where the elements cannot be read, a virtual display has no other sign of a focus: it shows no keyboard.
        if not (field or await self._keyboard.is_shown() or (self.screen.display and not scene.tree)):
            raise ActionFailed("No text field has the focus, so nothing was typed.")
        if action.clear:
            await self.hands.make_way(len(field["text"]) if field else CLEARED_BLIND, action.text)
        elif at and not (field and not field.value):
            await self.hands.go_to_end()
        await write(action.text)
        self._forget()
        after = await self._scene()
        self._window = after.sight.state.window
        return _confirm(action, scene, after), after.sight

    async def _check_secret(self, action: actions.TypeSecret, field: View | None) -> None:
        if not field:
            raise ActionFailed("A secret is typed only into a field that is listed and has the focus.")
        for site in action.sites:
            if not await self._apps.is_called(field["package"], site):
                raise ActionFailed(f"That secret is for {site}, and this field is in {field['package']}.")

    async def _settle(self) -> Sight:
        self._forget()
        sight = await self.screen.after_input()
        self._window = sight.state.window
        return sight

    def _forget(self) -> None:
        if self._dumps:
            self._dumps.forget()


def _needs_no_screen(action: Action) -> bool:
    is_navigation = isinstance(action, actions.Key) and len(action.keys) == 1 and action.keys[0] in _NAVIGATION
    return is_navigation or isinstance(action, actions.Open)


def _confirm(action: actions.Type, before: Scene, after: Scene) -> str:
    """A remark if the field does not hold what was typed. Apps may reformat it, or move on to the next field."""
    old, new, text = before.field, after.field, action.text
    if not (old and new) or new.role == "password" or not text or text == new["hint"]:
        return ""
    if new.value == old.value and not (action.clear and new.value == text) and after.sight.is_like(before.sight):
        raise ActionFailed("The field did not take the text.")
    if isinstance(action, actions.TypeSecret) or (new.value == text if action.clear else text in new.value):
        return ""
    return f"The field now reads {quoted(shortened(new.value, 300))}."
