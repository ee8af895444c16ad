"""The desktop as a `Device`."""

import asyncio
import contextlib
import logging
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from handeye.core import actions
from handeye.core.actions import Action
from handeye.core.errors import ActionFailed, SetupError
from handeye.core.frames import Frame
from handeye.core.geometry import Box, Size
from handeye.core.observation import Observation, Target
from handeye.core.protocols import Effect
from handeye.core.situation import DeviceInfo
from handeye.core.wording import quoted
from handeye.devices.desktop.capture import to_frame
from handeye.devices.desktop.claiming import claim_desktop
from handeye.devices.desktop.operating import Operator
from handeye.devices.desktop.screen import Screen
from handeye.devices.desktop.stopping import stop_on_request
from handeye.devices.desktop.system import System
from handeye.devices.environment import child_environment
from handeye.devices.settling import SETTLE_SECONDS

VIRTUAL_SIZE = Size(1280, 800)
_OFFERED = ("click", "long_press", "move", "drag", "scroll", "type", "key", "open")

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Connection:
    screen: Screen
    operator: Operator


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
        self._settle_seconds = settle_seconds
        self._cleanup = contextlib.AsyncExitStack()
        self._opened: _Connection | None = None
        self._workspace = Path()
        self._run: asyncio.Task[Any] | None = None

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    @property
    def area(self) -> Box:
        """Where its monitor is, among all of them."""
        return self._connection.screen.monitor()

    async def begin(self, workspace: Path) -> None:
        self._workspace, self._run = workspace, asyncio.current_task()
        if self._opened:
            return
        try:
            screen = Screen(await self._connect(), self._number, self._settle_seconds, self._lists_elements)
            screen.monitor(SetupError)
            self._opened = _Connection(screen, Operator(screen))
            if self._start:
                await self._opened.operator.open(self._start, workspace)
        except BaseException as error:
            await self.close()
            if isinstance(error, ActionFailed):
                raise SetupError(f"Cannot start with {quoted(self._start)}. {error}") from None
            raise

    async def observe(self) -> Observation:
        return await self._connection.operator.observe(self.info.name)

    async def glance(self) -> Frame:
        """The picture right now, for a person who watches. Actions stay bound to the last observation."""
        return to_frame(await self._connection.screen.grab())

    async def locate(self, action: Action) -> Target | None:
        return Target() if isinstance(action, actions.Open) else await self._connection.operator.locate(action)

    async def perform(self, action: Action) -> Effect:
        if action.name not in _OFFERED:
            raise ActionFailed(f"A desktop cannot {action.name}.")
        operator = self._connection.operator
        if isinstance(action, actions.Open):
            return Effect(await operator.open(action.target, self._workspace), "something was opened")
        return await operator.perform(action)

    async def close(self) -> None:
        self._opened = None
        await self._cleanup.aclose()

    @property
    def _connection(self) -> _Connection:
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
