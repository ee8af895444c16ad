"""The browsers that a `Renderer` draws in. Both kinds give the same pictures."""

import asyncio
import contextlib
import re
import sys
from collections.abc import Awaitable, Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Protocol

from playwright.async_api import BrowserContext, Error

from handeye.core.errors import DeviceError
from handeye.core.frames import JPEG_QUALITY
from handeye.core.geometry import Size
from handeye.devices.browser.install import find_browser
from handeye.devices.browser.pipe import Pipe
from handeye.devices.browser.process import Chromium, can_sandbox, close_quietly, reason

_FLAGS = (
    *("--disable-gpu", "--disable-partial-raster", "--disable-lcd-text", "--disable-checker-imaging"),
    "--renderer-process-limit=1",  # so that the pages share their fonts and glyphs
    "--host-resolver-rules=MAP * ~NOTFOUND",  # no network
)
_SHELL_FLAGS = (
    *("--enable-begin-frame-control", "--run-all-compositor-stages-before-draw", "--force-color-profile=srgb"),
    *("--disable-background-networking", "--disable-dev-shm-usage", "--disable-field-trial-config"),
    *("--in-process-gpu", "--num-raster-threads=1"),  # fewer hand-overs
)
_JPEG = {"format": "jpeg", "quality": JPEG_QUALITY, "optimizeForSpeed": True}


@dataclass(frozen=True)
class Easel:
    """A page. Its calls raise `DeviceError`."""

    send: Callable[[str, dict[str, Any]], Awaitable[Any]]  # a DevTools call
    capture: Callable[[], Awaitable[str]]  # a JPEG, in base64
    close: Callable[[], Awaitable[object]]


class Studio(Protocol):
    """It and its easels take one call at a time: pages that are asked to paint at once lose each other's frames."""

    async def easel(self, html: str, size: Size) -> Easel: ...

    async def close(self) -> None: ...


async def open_studio(browser_path: Path | None) -> Studio:
    path = browser_path or find_browser(headless=True)
    if path and sys.platform == "linux" and re.search("headless[-_]shell", Path(path).name):
        as_root = () if can_sandbox() else ("--no-sandbox",)
        return _HeadlessShell(await Pipe.launch([str(path), *_FLAGS, *_SHELL_FLAGS, *as_root]))
    chromium = Chromium(headless=True, executable=path, flags=_FLAGS)
    try:
        with _as_device_errors():
            return _AnyChrome(chromium, await chromium.context(traced=False, no_viewport=True))
    except BaseException:
        await chromium.close()
        raise


class _HeadlessShell:
    """It paints only when it is asked to, and so once for a picture. That and the pipe halve a picture's cost."""

    def __init__(self, pipe: Pipe) -> None:
        self._pipe = pipe

    async def easel(self, html: str, size: Size) -> Easel:
        browser = self._pipe.send
        wanted = {"url": "about:blank", "enableBeginFrameControl": True, **size._asdict()}
        target = await browser("Target.createTarget", wanted)
        attached = await browser("Target.attachToTarget", target | {"flatten": True})
        send = partial(browser, session=attached["sessionId"])
        await send("Page.setFontFamilies", {"fontFamilies": {"fixed": "Monospace"}})  # as Playwright does
        await send("Page.setDocumentContent", {"frameId": target["targetId"], "html": html})

        async def capture() -> str:
            if picture := (await send("HeadlessExperimental.beginFrame", {"screenshot": _JPEG})).get("screenshotData"):
                return str(picture)
            raise DeviceError("it gave no picture")

        return Easel(send, capture, partial(browser, "Target.closeTarget", target))

    async def close(self) -> None:
        await self._pipe.close()


class _AnyChrome:
    def __init__(self, chromium: Chromium, context: BrowserContext) -> None:
        self._chromium = chromium
        self._context = context

    async def easel(self, html: str, size: Size) -> Easel:
        with _as_device_errors():
            page = await self._context.new_page()
            await page.set_content(html)
            session = await self._context.new_cdp_session(page)
        gone: asyncio.Future[Any] = asyncio.get_running_loop().create_future()

        def lose(_: object) -> None:
            gone.cancel()

        page.on("close", lose)
        page.on("crash", lose)

        async def send(method: str, params: dict[str, Any]) -> Any:
            """A call that is under way when its page dies is never answered."""
            call = asyncio.ensure_future(session.send(method, params))
            try:
                await asyncio.wait([call, gone], return_when=asyncio.FIRST_COMPLETED)
                if not call.done():
                    raise DeviceError("it ended")
                with _as_device_errors():
                    return call.result()
            finally:
                call.cancel()

        async def capture() -> str:
            return str((await send("Page.captureScreenshot", _JPEG))["data"])

        await send("Emulation.setDeviceMetricsOverride", {**size._asdict(), "deviceScaleFactor": 1, "mobile": False})
        return Easel(send, capture, partial(close_quietly, page))

    async def close(self) -> None:
        await self._chromium.close()


@contextlib.contextmanager
def _as_device_errors() -> Iterator[None]:
    try:
        yield
    except Error as error:
        raise DeviceError(reason(error)) from None
