"""BrowserGym: `env.step` on its open-ended task."""

import asyncio
import contextlib
import functools
import io
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from browsergym.core.env import BrowserEnv
from browsergym.core.task import OpenEndedTask
from browsergym.utils.obs import flatten_axtree_to_str
from PIL import Image
from playwright.sync_api import BrowserType

from pages import VIEWPORT

_launch = BrowserType.launch
_thread = ThreadPoolExecutor(1)  # Playwright's blocking interface cannot share a thread with an event loop


async def _call(function: Callable[..., Any], *arguments: Any) -> Any:
    return await asyncio.wrap_future(_thread.submit(function, *arguments))


class Session:
    def __init__(self, env: BrowserEnv, seen: dict[str, Any]) -> None:
        self._env = env
        self._seen = seen

    def click_on(self, button: str) -> str:
        nodes = (node for node in self._seen["axtree_object"]["nodes"] if "browsergym_id" in node and "name" in node)
        node = next(node for node in nodes if (node["role"]["value"], node["name"]["value"]) == ("button", button))
        return f"click({node['browsergym_id']!r})"

    async def step(self, action: str) -> None:
        self._seen, *_ = await _call(self._env.step, action)

    def observation(self) -> tuple[bytes, str]:
        screenshot = io.BytesIO()
        Image.fromarray(self._seen["screenshot"]).save(screenshot, "BMP")
        return screenshot.getvalue(), flatten_axtree_to_str(self._seen["axtree_object"])


@contextlib.asynccontextmanager
async def session(url: str, chromium: str, **options: Any) -> AsyncIterator[Session]:
    # Its chat window starts a second browser, whose path has no setting.
    BrowserType.launch = functools.partialmethod(_launch, executable_path=chromium)
    env = BrowserEnv(
        OpenEndedTask,
        {"start_url": url},
        viewport={"width": VIEWPORT[0], "height": VIEWPORT[1]},
        slow_mo=0,  # each task chooses its own, and this task's full second would flatter handeye
        **options,
    )
    try:
        seen, _ = await _call(env.reset)
        yield Session(env, seen)
    finally:
        await _call(env.close)
