"""Carries out actions on one monitor, each only if it still means what it meant on the screen that was seen."""

import asyncio
import math
import time
from pathlib import Path

from handeye.core import actions
from handeye.core.actions import Action, Aim
from handeye.core.errors import ActionFailed
from handeye.core.observation import Observation, Target
from handeye.core.protocols import Effect
from handeye.devices.desktop import hands, keyboard
from handeye.devices.desktop.capture import to_frame
from handeye.devices.desktop.opening import open_target
from handeye.devices.desktop.scene import MAX_ELEMENTS, Scene
from handeye.devices.desktop.screen import Screen
from handeye.devices.desktop.system import Position, Window, active_window, holds, window_at

OPEN_SECONDS = 30
LATE_TEXT_SECONDS = 2
DOUBLE_CLICK_SECONDS = 0.55
DOUBLE_CLICK_PIXELS = 16


class Operator:
    def __init__(self, screen: Screen) -> None:
        self._screen, self._system = screen, screen.system
        self._seen: Scene | None = None
        self._expected: list[Window] = []  # as they were seen, or as the last action left them
        self._clicked: tuple[Position, float] = (0, 0), 0
        self._overdue = False  # the last action's effects had not ended at the deadline

    async def observe(self, device: str) -> Observation:
        still = await self._screen.settler.look()
        self._seen = scene = self._screen.scene(still)
        self._expected, overdue, self._overdue = list(scene.windows), self._overdue, False
        front = active_window(scene.windows)
        return Observation(
            device=device,
            frame=to_frame(still.picture),
            elements=scene.elements(),
            location=front.app if front else "",
            title=front.title if front else "",
            notices=scene.notices(),
            settled=still.settled and not overdue and not (front and front.app in scene.tree.late),
        )

    async def locate(self, action: Action) -> Target:
        scene = await self._now(action)
        if aims := actions.aims(action):
            return scene.target(*scene.under(self._position(aims[0], scene)))
        return scene.target(*scene.focus())

    async def perform(self, action: Action) -> Effect:
        scene = await self._now(action)
        self._screen.settler.forget()  # looking has just told it what moves by itself
        try:
            await self._do(action, scene)
        except ActionFailed:
            self._expected = self._system.windows()
            raise
        after = await self._settle()
        was, now = (front.id if front else None for front in map(active_window, (scene.windows, after.windows)))
        if now != was and all(window.id != now for window in scene.windows):
            return Effect(surprise="another window came to the front")
        if now != was and not actions.aims(action):
            return Effect(surprise="another window has the focus")
        remark = await self._check_text(action, after) if isinstance(action, actions.Type) else ""
        return Effect(remark, "the screen is still changing" if self._overdue else "")

    async def open(self, target: str, workspace: Path) -> str:
        """Returns a remark for the model if no window came."""

        def shown() -> set[tuple[int, str]]:
            return {(window.id, window.title) for window in self._system.windows() if window.active}

        before, deadline = shown(), time.monotonic() + OPEN_SECONDS
        await self._screen.settler.before_input()
        await open_target(self._system, target, workspace)
        while not (came := shown() - before) and time.monotonic() < deadline:
            await asyncio.sleep(0.05)
        await self._settle()
        return "" if came else f"No window came to the front in {OPEN_SECONDS} s."

    async def _settle(self) -> Scene:
        still = await self._screen.after_input()
        self._expected, self._overdue = still.reading[0], not still.settled
        return self._screen.scene(still)

    async def _now(self, action: Action) -> Scene:
        """The live scene, if the action still means there what it meant on the one that was seen."""
        if self._seen is None:
            raise ActionFailed("Nothing can be done until the screen has been seen.")
        meant, front = active_window(self._expected), active_window(self._system.windows())
        if meant and front and front.id != meant.id and front.started_us():
            self._system.activate(meant)  # they went there to answer a question
            self._screen.settler.forget()
        scene = self._screen.scene(await self._screen.settler.look())
        if (scene.monitor, scene.size) != (self._seen.monitor, self._seen.size):
            raise ActionFailed("The screen changed size or place after it was seen, so nothing was done.")
        if isinstance(action, actions.Type | actions.Key) and not actions.aims(action):
            front = active_window(self._system.windows())  # on another monitor, no pixel here need have changed
            if (front and front.id) != (meant and meant.id):
                raise ActionFailed("Another window took the focus after the screen was seen, so nothing was done.")
            if front and not scene.in_frame(front.box):
                raise ActionFailed("The window with the focus is on another monitor, so nothing was done.")
        return scene

    def _position(self, aim: Aim, scene: Scene) -> Position:
        """Where an aim is now. Without a target, that is the middle of the screen."""
        assert self._seen
        if aim.element is None:
            position = scene.position(aim.point or (500, 500))
            then, now = (window_at(windows, position) for windows in (self._expected, scene.windows))
            if (then and (then.id, then.box)) != (now and (now.id, now.box)):
                raise ActionFailed("A window moved, opened or closed there after it was seen, so nothing was done.")
            return position
        if aim.element >= len(listed := self._seen.visible[:MAX_ELEMENTS]):
            raise ActionFailed(f"There is no element {aim.element}.")
        node = next((node for node in scene.tree.nodes if node.id == listed[aim.element].id), None)
        if not (middle := node and scene.middle(node)):
            raise ActionFailed(f"Element {aim.element} is {'covered' if node else 'gone'}.")
        return middle

    async def _do(self, action: Action, scene: Scene) -> None:
        system = self._system
        aims = actions.aims(action) or ((action,) if isinstance(action, actions.Scroll) else ())
        places = [self._position(aim, scene) for aim in aims]
        window, node = scene.under(places[0]) if places else scene.focus()
        if window:
            system.check_input(window)
        match action:
            case actions.Click():
                if node and "disabled" in node.states and node.role == "button":
                    raise ActionFailed("That control is disabled.")
                await self._click(places[0], action)
            case actions.LongPress():
                with hands.pressed(system, places[0]):
                    await asyncio.sleep(action.seconds)
            case actions.Move():
                system.move(places[0])
                await asyncio.sleep(action.seconds)
            case actions.Drag():
                await hands.drag(system, places[0], places[1], action)
            case actions.Scroll():
                areas = [n for n in scene.visible if n.role in ("scrollable", "grid") and holds(n.box, places[0])]
                area = areas[-1].box if areas else window.box if window else scene.monitor
                hands.scroll(system, places[0], area, scene.monitor, action)
            case actions.Key():
                hands.press(system, *action.keys)
            case actions.Type():
                runs = keyboard.runs_of(action.text)
                if places and not (node and node == scene.focus()[1] and node.role != "grid"):
                    await self._click(places[0], actions.Click(point=(0, 0)))
                    scene = await self._settle()
                    self._screen.settler.forget()
                await keyboard.type_text(self._screen, action, runs, scene, window)

    async def _click(self, position: Position, action: actions.Click) -> None:
        where, when = self._clicked
        if math.dist(where, position) < DOUBLE_CLICK_PIXELS:  # two clicks must not add up to a double one
            await asyncio.sleep(when + DOUBLE_CLICK_SECONDS - time.monotonic())
        hands.click(self._system, position, action)
        self._clicked = position, time.monotonic()

    async def _check_text(self, action: actions.Type, scene: Scene) -> str:
        """An input method passes keys on in its own time, so text that is missing may yet come."""
        deadline = time.monotonic() + LATE_TEXT_SECONDS
        while (remark := keyboard.alteration(action, scene.focus()[1])) and time.monotonic() < deadline:
            scene = await self._settle()
        return remark
