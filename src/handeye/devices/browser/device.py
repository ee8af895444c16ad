"""The browser as a `Device`."""

import asyncio
import contextlib
import time
from collections.abc import AsyncIterator, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, Self, Unpack

from playwright import async_api as playwright

from handeye.core import actions
from handeye.core.actions import Action
from handeye.core.errors import ActionFailed, DeviceError, SetupError
from handeye.core.frames import Frame
from handeye.core.geometry import Size
from handeye.core.observation import Observation, Target
from handeye.core.protocols import Effect
from handeye.core.situation import DeviceInfo
from handeye.devices.browser import observing
from handeye.devices.browser.addresses import start_address
from handeye.devices.browser.allowlist import blocked_notice
from handeye.devices.browser.frames import Reached
from handeye.devices.browser.hands import NAVIGATION_SECONDS, SHORTCUTS, Hands
from handeye.devices.browser.logins import login_path, read_login, renew_login, save_login
from handeye.devices.browser.process import CLOSE_SECONDS, Chromium, LaunchOptions, reason
from handeye.devices.browser.tab import Blocked, Tab, View
from handeye.devices.browser.tabs import Tabs

DEFAULT_VIEWPORT = Size(1280, 720)
SETTLE_SECONDS = 8.0
ANSWER_SECONDS = 5  # for a page to answer at all
LAST_DOWNLOAD_SECONDS = 120
MAX_RECOVERIES = 2
_ON_PAGE = ("click", "long_press", "move", "drag", "scroll", "type", "key", "select", "upload")


class Browser:
    """A browser session. Give `chromium` to share a process, or `Chromium`'s own options to start one.

    If `handeye login` has kept a session for the site of `start`, it is used.
    """

    def __init__(
        self,
        start: str | None = None,
        *,
        name: str = "browser",
        viewport: tuple[int, int] = DEFAULT_VIEWPORT,
        scale: float = 1,
        settle_seconds: float = SETTLE_SECONDS,
        disposable: bool = False,
        renews_login: bool = True,
        chromium: Chromium | None = None,
        **launch: Unpack[LaunchOptions],
    ) -> None:
        if chromium and launch:
            raise SetupError(f"{', '.join(launch)} cannot be set on a browser process that is shared.")
        offered = (*_ON_PAGE, "dialog", "tab", "open")
        self.info = DeviceInfo(name=name, kind="browser", actions=offered, disposable=disposable)
        self._chromium = chromium or Chromium(**launch)
        self._owns_process = chromium is None
        self._start = start and start_address(start)
        if start and not self._start:
            raise SetupError(f"The start page {start!r} is neither a web address nor a file.")
        if self._start and not self._chromium.allow_list.allows(self._start):
            raise SetupError(f"The start page at {blocked_notice(self._start)}")
        own_session = not (disposable or self._chromium.attach or self._chromium.profile)
        self._login = login_path(self._start) if self._start and own_session else None
        self._renews_login = renews_login
        self._options: dict[str, Any] = {"viewport": Size(*viewport)._asdict(), "device_scale_factor": scale}
        self._settle_seconds = settle_seconds
        self._tabs: Tabs | None = None
        self._seen: tuple[Tab, View] | None = None
        self._located: tuple[Action, Reached] | None = None
        self._overdue = False  # the last action's effects have had their time

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    @property
    def page(self) -> playwright.Page:
        """Playwright's page for the tab in front, for set-up and verifiers."""
        if not self._session.front:
            raise DeviceError("The browser has no tab open.")
        return self._session.front.page

    async def begin(self, workspace: Path) -> None:
        if self._tabs:
            self._tabs.workspace = workspace
            return
        state = read_login(self._login) if self._login and self._login.exists() else None
        with self._device_faults():
            context = await self._chromium.context(**self._options, storage_state=state)
            self._tabs = Tabs(self._chromium, context, workspace, self._options["device_scale_factor"])
            if context.pages and not (self._chromium.attach and self._start):
                self._tabs.take(context.pages[0])
            tab = await self._tabs.active()
            if self._start:
                try:
                    with contextlib.suppress(Blocked):
                        await tab.guard(self._hands(tab).go_to(self._start), NAVIGATION_SECONDS + ANSWER_SECONDS)
                except ActionFailed as failure:
                    raise DeviceError(str(failure)) from None

    async def observe(self) -> Observation:
        tabs = self._session
        deadline = time.monotonic() + (0 if self._overdue else self._settle_seconds)
        self._overdue, self._seen, self._located = False, None, None
        give_up = deadline + (MAX_RECOVERIES + 1) * (ANSWER_SECONDS + self._settle_seconds)
        with self._device_faults():
            while time.monotonic() < give_up:
                tab = await tabs.active()
                try:
                    if tab.dialog:
                        return await observing.without_view(self.info.name, tabs, tab)
                    view = await tab.guard(tab.look(deadline), max(deadline - time.monotonic(), 0) + ANSWER_SECONDS)
                except Blocked:
                    self._check_connection()
                except TimeoutError:
                    await tabs.revive(tab)
                    deadline = time.monotonic() + self._settle_seconds
                else:
                    if tab is tabs.front:
                        self._seen = tab, view
                        return await observing.of_view(self.info.name, tabs, tab, view)
        raise DeviceError("The page keeps crashing or does not answer.")

    async def glance(self) -> Frame | None:
        """The picture right now, for a person who watches. Actions stay bound to the last observation."""
        with contextlib.suppress(playwright.Error, Blocked, TimeoutError):
            if (tab := self._session.front) and not tab.dialog:
                return await tab.guard(tab.capture(), ANSWER_SECONDS)
        return None

    async def locate(self, action: Action) -> Target | None:
        with self._device_faults():
            tab = await self._session.active()
        if tab.dialog:
            return Target(role=tab.dialog.type, label=tab.dialog.message, location=tab.page.url)
        if not _is_on_page(action):
            return Target(location=tab.page.url)
        async with self._action_faults():
            reached = await tab.guard(self._hands(tab).reach(action), ANSWER_SECONDS)
            target = observing.target(reached, tab, self._seen[1] if self._seen else None)
            if isinstance(action, actions.Drag):
                end = await tab.guard(self._hands(tab).reach(actions.Move(**dict(action.end))), ANSWER_SECONDS)
                target = await tab.guard(observing.dragged(target, reached, end), ANSWER_SECONDS)
            self._located = action, reached
            return target

    async def perform(self, action: Action) -> Effect:
        with self._device_faults():
            tab = await self._session.active()
        remark, before = "", None
        located, self._located = self._located, None
        hands = replace(self._hands(tab), located=located[1] if located and located[0] is action else None)
        async with self._action_faults():
            if isinstance(action, actions.AnswerDialog):
                await tab.answer_dialog(action.accept, action.text)
            elif tab.dialog:
                raise ActionFailed("A dialog is open, and must be answered first.")
            else:
                if not _is_on_page(action):
                    # Going back or opening an address may stay within the page; but a hung one must not prevent it.
                    with contextlib.suppress(TimeoutError, playwright.Error):
                        await tab.guard(tab.arm(), 1)
                else:
                    before = await tab.guard(tab.arm(), ANSWER_SECONDS)
                    self._check_binding(tab, before)
                    if tab.opener in self._session.open:  # a pop-up's effects are often in the page that opened it
                        with contextlib.suppress(Blocked, TimeoutError, playwright.Error):
                            await tab.opener.guard(tab.opener.arm(), 1)
                with contextlib.suppress(Blocked):  # which is the action's effect, not its failure
                    remark = await tab.guard(hands.do(action), NAVIGATION_SECONDS + ANSWER_SECONDS)
        with self._device_faults():
            after = await self._settle(tab)
        return Effect(remark, self._surprise(tab, before, after))

    async def close(self) -> None:
        tabs, self._tabs, self._seen = self._tabs, None, None
        try:
            if tabs:
                task = asyncio.current_task()
                await tabs.downloads.wait(0 if task and task.cancelling() else LAST_DOWNLOAD_SECONDS)
                if self._renews_login and self._login and self._login.exists():  # sites renew their tokens
                    with contextlib.suppress(playwright.Error, OSError):  # the session stays as it was
                        await asyncio.wait_for(renew_login(self._login, tabs.context), CLOSE_SECONDS)
                await tabs.close()
        finally:
            if self._owns_process:
                await self._chromium.close()

    async def keep_login(self) -> Path:
        """Keep the present session for later runs that start on this site."""
        if not self._login:
            raise SetupError("A session can be kept only for a web address, in a browser without a profile.")
        with self._device_faults():
            await save_login(self._login, self._session.context)
        return self._login

    @property
    def _session(self) -> Tabs:
        if not self._tabs:
            raise SetupError("The browser is not open. Call begin(workspace) first, or give it to an agent.")
        return self._tabs

    def _hands(self, tab: Tab) -> Hands:
        view = self._seen[1] if self._seen and self._seen[0] is tab else None
        return Hands(self._session, tab, view, self._chromium.allow_list)

    def _check_binding(self, tab: Tab, now: dict[str, Any]) -> None:
        then = self._seen[1].survey.state if self._seen and self._seen[0] is tab else {}
        if then.get("document") != now["document"]:
            raise ActionFailed("The page is no longer the one that was seen, so nothing was done.")
        if then["size"] != now["size"]:
            raise ActionFailed("The window changed size after it was seen, so nothing was done.")

    async def _settle(self, tab: Tab) -> dict[str, Any] | None:
        """Settle the tab that was acted on, and then each that comes to the front."""
        deadline = time.monotonic() + self._settle_seconds
        after = None
        with contextlib.suppress(Blocked, TimeoutError):
            after = await tab.guard(tab.settle(deadline), self._settle_seconds + 1)
        while (front := await self._session.active()) is not tab:
            tab = front
            with contextlib.suppress(Blocked, TimeoutError):
                await tab.guard(tab.settle(deadline), self._settle_seconds + 1)
        await self._session.downloads.wait_for_new(deadline - time.monotonic())
        self._overdue = time.monotonic() >= deadline
        return after

    def _surprise(self, tab: Tab, before: dict[str, Any] | None, after: dict[str, Any] | None) -> str:
        if self._session.front is not tab:
            return "another tab came to the front"
        if tab.dialog:
            return "a dialog opened"
        if after is None:
            return "the page is still changing"
        before = before or (self._seen[1].survey.state if self._seen else None)
        if before is None or (before["document"], before["route"]) != (after["document"], after["route"]):
            return "the page changed"
        return "a dialog opened" if after["modal"] not in (0, before["modal"]) else ""

    def _check_connection(self) -> None:
        if self._tabs and self._tabs.context.is_closed():
            raise DeviceError("The browser was closed, or crashed.")

    @contextlib.contextmanager
    def _device_faults(self) -> Iterator[None]:
        try:
            yield
        except playwright.Error as error:
            self._check_connection()
            raise DeviceError(f"The browser failed: {reason(error)}") from None

    @contextlib.asynccontextmanager
    async def _action_faults(self) -> AsyncIterator[None]:
        try:
            yield
        except (playwright.Error, Blocked, TimeoutError) as error:
            with self._device_faults():
                await self._session.context.cookies("http://localhost")  # any call tells a dead browser from a page
            why = reason(error) if isinstance(error, playwright.Error) else "it changed or did not answer"
            raise ActionFailed(f"The page did not take the action: {why}") from None


def _is_on_page(action: Action) -> bool:
    return action.name in _ON_PAGE and not (isinstance(action, actions.Key) and action.keys in SHORTCUTS)
