"""browser-use: the two calls that its agent makes in a step, without the agent's prompt, history and files."""

import asyncio
import base64
import contextlib
import functools
import sys
from collections.abc import AsyncIterator
from types import SimpleNamespace
from typing import Any

from browser_use import BrowserSession, Tools
from browser_use.browser.watchdogs.default_action_watchdog import DefaultActionWatchdog

from pages import VIEWPORT

_NO_WAITS = {
    "minimum_wait_page_load_time": 0,
    "wait_for_network_idle_page_load_time": 0,
    "wait_between_actions": 0,
    "highlight_elements": False,
}
_MODULES_THAT_SLEEP = (
    "browser_use.tools.service",
    "browser_use.browser.watchdogs.default_action_watchdog",
    "browser_use.browser.watchdogs.dom_watchdog",
)
_click_and_await_download = DefaultActionWatchdog._execute_click_with_download_detection


class Session:
    def __init__(self, browser: BrowserSession) -> None:
        self._browser = browser
        self._tools = Tools()
        self._action = self._tools.registry.create_action_model()

    def click_on(self, button: str) -> Any:
        nodes = self._state.dom_state.selector_map.items()
        index = next(n for n, node in nodes if node.tag_name == "button" and node.get_all_children_text() == button)
        return self._action.model_validate({"click": {"index": index}})

    async def step(self, action: Any) -> None:
        await self._tools.act(action, self._browser)
        await self.observe()

    async def observe(self) -> None:
        self._state = await self._browser.get_browser_state_summary(include_screenshot=True)

    def observation(self) -> tuple[bytes, str]:
        return base64.b64decode(self._state.screenshot), self._state.dom_state.llm_representation()


def _skip_fixed_waits() -> None:
    """These have no setting: the half second after each click in case a download starts, and several sleeps."""
    DefaultActionWatchdog._execute_click_with_download_detection = functools.partialmethod(
        _click_and_await_download, download_start_timeout=0
    )
    sleepless = SimpleNamespace(**vars(asyncio) | {"sleep": lambda _: asyncio.sleep(0)})
    for module in _MODULES_THAT_SLEEP:
        sys.modules[module].asyncio = sleepless


@contextlib.asynccontextmanager
async def session(url: str, chromium: str, waits: bool = True, patched: bool = False) -> AsyncIterator[Session]:
    browser = BrowserSession(
        executable_path=chromium,
        headless=True,
        viewport={"width": VIEWPORT[0], "height": VIEWPORT[1]},
        chromium_sandbox=False,  # as for the others: in the namespace, everyone is root
        enable_default_extensions=False,
        **({} if waits else _NO_WAITS),
    )
    try:
        await browser.start()
        await browser.navigate_to(url)
        if patched:
            _skip_fixed_waits()
        opened = Session(browser)
        await opened.observe()
        yield opened
    finally:
        await browser.kill()
