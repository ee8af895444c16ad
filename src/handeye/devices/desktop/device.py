"""The desktop as a `Device`."""

import asyncio
import contextlib
import logging
import math
import sys
import time
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

from handeye.core import actions
from handeye.core.actions import Action, Aim
from handeye.core.errors import ActionFailed, DeviceError, SetupError
from handeye.core.frames import Frame
from handeye.core.geometry import Box, Size
from handeye.core.observation import Observation, Target
from handeye.core.protocols import Effect
from handeye.core.situation import DeviceInfo
from handeye.core.wording import quoted
from handeye.devices.desktop import hands
from handeye.devices.desktop.capture import to_frame
from handeye.devices.desktop.claiming import claim_desktop
from handeye.devices.desktop.opening import open_target
from handeye.devices.desktop.scene import MAX_ELEMENTS, Scene
from handeye.devices.desktop.stopping import stop_on_request
from handeye.devices.desktop.system import Position, System, Tree, Window, active_window, holds, window_at
from handeye.devices.environment import child_environment
from handeye.devices.settling import SETTLE_SECONDS, Picture, Settler, Still

VIRTUAL_SIZE = Size(1280, 800)
OPEN_SECONDS = 30
LATE_TEXT_SECONDS = 2
DOUBLE_CLICK_SECONDS = 0.55
DOUBLE_CLICK_PIXELS = 16
_OFFERED = ("click", "long_press", "move", "drag", "scroll", "type", "key", "open")

log = logging.getLogger(__name__)
Reading = tuple[list[Window], Tree]


class Desktop:
    """One monitor of this computer, counted from the main one, or a `virtual` desktop that only the run sees.

    `start` is an app, a web address or a file in the workspace, opened when the desktop is.
    """

    def __init__(
        self,
        start: str | None = None,
        *,
        name: str = "desktop",
        monitor: int = 1,
        virtual: bool = False,
        size: tuple[int, int] | None = None,
        elements: bool = True,
        settle_seconds: float = SETTLE_SECONDS,
        disposable: bool = False,
    ) -> None:
        if size and not virtual:
            raise SetupError("Only a virtual desktop can be given a size.")
        if virtual and sys.platform != "linux":
            raise SetupError("A virtual desktop needs Linux.")
        self.info = DeviceInfo(name=name, kind="desktop", actions=_OFFERED, disposable=disposable)
        self.environment = child_environment()  # once begun on Linux, with what makes a program appear here
        self._start, self._number, self._lists_elements = start, monitor, elements
        self._virtual_size = Size(*size or VIRTUAL_SIZE) if virtual else None
        self._settler = Settler(self._grab, self._read, seconds=settle_seconds)
        self._waits = settle_seconds > 0
        self._cleanup = contextlib.AsyncExitStack()
        self._opened: System | None = None
        self._workspace = Path()
        self._run: asyncio.Task[Any] | None = None
        self._seen: Scene | None = None
        self._expected: list[Window] = []  # as they were seen, or as the last action left them
        self._clicked: tuple[Position, float] = (0, 0), 0
        self._always_busy = 0  # the process of an app, such as a game, that computes without end
        self._overdue = False  # the last action's effects had not ended at the deadline

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    @property
    def area(self) -> Box:
        """Where its monitor is, among all of them."""
        return self._monitor()

    async def begin(self, workspace: Path) -> None:
        self._workspace, self._run = workspace, asyncio.current_task()
        if self._opened:
            return
        try:
            self._opened = await self._connect()
            self._monitor(SetupError)
            if self._start:
                await self._open(self._start)
        except BaseException as error:
            await self.close()
            if isinstance(error, ActionFailed):
                raise SetupError(f"Cannot start with {quoted(self._start)}. {error}") from None
            raise

    async def observe(self) -> Observation:
        still = await self._settler.look()
        self._seen = scene = self._scene(still)
        self._expected, overdue, self._overdue = list(scene.windows), self._overdue, False
        front = active_window(scene.windows)
        return Observation(
            device=self.info.name,
            frame=to_frame(still.picture),
            elements=scene.elements(),
            location=front.app if front else "",
            title=front.title if front else "",
            notices=scene.notices(),
            settled=still.settled and not overdue and not (front and front.app in scene.tree.late),
        )

    async def glance(self) -> Frame:
        """The picture right now, for a person who watches. Actions stay bound to the last observation."""
        return to_frame(await self._grab())

    async def locate(self, action: Action) -> Target | None:
        if isinstance(action, actions.Open):
            return Target()
        scene = await self._now(action)
        if aims := actions.aims(action):
            return scene.target(*scene.under(self._position(aims[0], scene)))
        return scene.target(*scene.focus())

    async def perform(self, action: Action) -> Effect:
        if action.name not in _OFFERED:
            raise ActionFailed(f"A desktop cannot {action.name}.")
        if isinstance(action, actions.Open):
            return Effect(await self._open(action.target), "something was opened")
        scene = await self._now(action)
        self._settler.forget()  # looking has just told it what moves by itself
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

    async def close(self) -> None:
        self._opened = self._seen = None
        self._settler.forget()
        await self._cleanup.aclose()

    @property
    def _system(self) -> System:
        if not self._opened:
            raise SetupError("The desktop is not open. Call begin(workspace) first, or give it to an agent.")
        return self._opened

    async def _connect(self) -> System:
        system: System
        if sys.platform == "darwin":
            from handeye.devices.desktop.macos import MacOS

            system = MacOS()
        elif sys.platform == "win32":
            from handeye.devices.desktop.windows import Windows

            system = Windows()
        else:
            from handeye.devices.desktop.linux.system import Linux

            system = await Linux.connect(self._virtual_size)
            self.environment = system.environment
        self._cleanup.push_async_callback(system.close)
        if not self._virtual_size:
            self._cleanup.enter_context(claim_desktop(lambda: self._run))
            log.warning("This run uses your mouse and keyboard. To stop it, hold down both Shift keys.")
            watch = asyncio.create_task(stop_on_request(system, lambda: self._run))
            self._cleanup.callback(watch.cancel)
        return system

    def _monitor(self, fault: type[Exception] = DeviceError) -> Box:
        monitors = self._system.monitors()
        if not 1 <= self._number <= len(monitors):
            sizes = (f"{n} is {box.right - box.left}x{box.bottom - box.top}" for n, box in enumerate(monitors, 1))
            raise fault(f"There is no monitor {self._number}: {', '.join(sizes)}.")
        return monitors[self._number - 1]

    async def _grab(self) -> Picture:
        await asyncio.sleep(0)  # or looking at a still screen would give a stop no chance
        return self._system.grab(self._monitor())

    async def _read(self) -> Reading:
        front = active_window(self._system.windows())
        if front and self._waits and not await self._system.catch_up(front):
            return self._system.windows(), Tree(late={front.app})
        windows = self._system.windows()
        return windows, await self._system.read(windows) if self._lists_elements else Tree()

    def _scene(self, still: Still[Reading]) -> Scene:
        windows, tree = still.reading
        if tree.late:
            self._settler.forget()
        height, width, _ = still.picture.shape
        return Scene(self._monitor(), Size(width, height), windows, tree)

    async def _settle(self) -> Scene:
        front = active_window(self._system.windows())
        watched = front if front and front.pid != self._always_busy else None
        still = await self._settler.after_input(lambda: bool(watched and watched.is_computing()))
        if front and not still.settled and front.is_computing():
            self._always_busy = front.pid
        self._expected, self._overdue = still.reading[0], not still.settled
        return self._scene(still)

    async def _now(self, action: Action) -> Scene:
        """The live scene, if the action still means there what it meant on the one that was seen."""
        if self._seen is None:
            raise ActionFailed("Nothing can be done until the screen has been seen.")
        meant, front = active_window(self._expected), active_window(self._system.windows())
        if meant and front and front.id != meant.id and front.started_us():
            self._system.activate(meant)  # they went there to answer a question
            self._settler.forget()
        scene = self._scene(await self._settler.look())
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
                runs = hands.runs_of(action.text)
                if places and not (node and node == scene.focus()[1] and node.role != "grid"):
                    await self._click(places[0], actions.Click(point=(0, 0)))
                    scene = await self._settle()
                    self._settler.forget()
                await self._type(action, runs, scene, window)

    async def _click(self, position: Position, action: actions.Click) -> None:
        where, when = self._clicked
        if math.dist(where, position) < DOUBLE_CLICK_PIXELS:  # two clicks must not add up to a double one
            await asyncio.sleep(when + DOUBLE_CLICK_SECONDS - time.monotonic())
        hands.click(self._system, position, action)
        self._clicked = position, time.monotonic()

    async def _type(self, action: actions.Type, runs: list[str], scene: Scene, meant: Window | None) -> None:
        for index, run in enumerate(runs):
            window, focus = scene.focus()
            if window is None or meant is None or window.id != meant.id:
                why = "The window that was meant does not have the focus"
            else:
                why = hands.refusal(window, focus, action, is_known=window.id in scene.tree.whole)
            if why or not window:
                done = f"only the first {len(''.join(runs[:index]))} characters were" if index else "nothing was"
                raise ActionFailed(f"{why}, so {done} typed.")
            if index == 0:
                hands.prepare_field(self._system, window, focus, action)
            await hands.write(self._system, window, run)
            if index + 1 == len(runs):
                break
            if focus and (focus.role == "grid" or ("multiline" in focus.states and run[-1] == "\n")):
                await self._system.catch_up(window)  # the focus stays there, unless a dialog opens
                if (front := active_window(self._system.windows())) and front.id == window.id:
                    continue
            windows, tree = await self._read()
            scene = replace(scene, windows=windows, tree=tree)

    async def _check_text(self, action: actions.Type, scene: Scene) -> str:
        """An input method passes keys on in its own time, so text that is missing may yet come."""
        deadline = time.monotonic() + LATE_TEXT_SECONDS
        while (remark := hands.alteration(action, scene.focus()[1])) and time.monotonic() < deadline:
            scene = await self._settle()
        return remark

    async def _open(self, target: str) -> str:
        """Returns a remark for the model if no window came."""

        def shown() -> set[tuple[int, str]]:
            return {(window.id, window.title) for window in self._system.windows() if window.active}

        before, deadline = shown(), time.monotonic() + OPEN_SECONDS
        await self._settler.before_input()
        await open_target(self._system, target, self._workspace)
        while not (came := shown() - before) and time.monotonic() < deadline:
            await asyncio.sleep(0.05)
        await self._settle()
        return "" if came else f"No window came to the front in {OPEN_SECONDS} s."
