"""A few Chromium pages that draw and measure whichever screen is asked for."""

import asyncio
import base64
import hashlib
import json
from array import array
from collections import OrderedDict
from collections.abc import Mapping
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from typing import Any

from playwright.async_api import BrowserContext, CDPSession, Error, Page

from handeye.core.errors import DeviceError
from handeye.core.frames import JPEG_QUALITY
from handeye.core.geometry import Size
from handeye.devices.browser.process import Chromium, close_quietly, reason
from handeye.sandbox.app import APPS

PAGES = 4  # drawn on at once
KEPT_PAGES = 12  # since finding one of the right size is much cheaper than resizing
PAGE_USES = 100  # Chromium is slow to free what a page no longer shows, so pages are replaced
CACHED_SCREENS = 2000
DRAW_SECONDS = 30
ATTEMPTS = 3

# Measures with nothing scrolled, so that scrolling needs no new measurement.
_SHOW = """
window.show = async (html, scrolls, picture) => {
  document.body.innerHTML = html;
  if (document.images.length) await Promise.allSettled([...document.images].map((image) => image.decode()));
  const numbers = [];
  const areas = [];
  for (const element of document.querySelectorAll("[data-i]")) {
    const { left, top, right, bottom } = element.getBoundingClientRect();
    const moves = element.dataset.i in scrolls;
    numbers.push(left, top, right, bottom);
    numbers.push(moves ? element.scrollWidth - element.clientWidth : 0);
    numbers.push(moves ? element.scrollHeight - element.clientHeight : 0);
    if (moves) areas.push(element);
  }
  for (const area of areas) area.scrollTo(...scrolls[area.dataset.i]);
  if (!picture) document.body.replaceChildren(); // before it is painted
  return numbers.map(Math.round).join();
}
"""


def _styles() -> int:
    """Changes when the style sheet does, which is when apps are loaded."""
    return hash(tuple(app.css for app in APPS.values()))


def style_sheet() -> str:
    kit = (files(__package__) / "ui" / "style.css").read_text(encoding="utf-8")
    return "\n".join([kit, *(app.css for app in APPS.values())])


@dataclass(frozen=True, slots=True)
class Drawing:
    numbers: "array[int]"  # for `Layout`
    jpeg: bytes


@dataclass
class _Easel:
    page: Page
    session: CDPSession
    styles: int
    uses: int = 0
    size: Size | None = None
    deadline: asyncio.Timeout | None = None  # while it is being drawn on
    is_gone: bool = False

    def lose(self, _: object) -> None:
        """A call that is under way when its page dies is never answered."""
        self.is_gone = True
        if self.deadline and not self.deadline.expired():
            self.deadline.reschedule(0)


class Renderer:
    """Shared by any number of sandboxes. Equal screens are drawn once, unless `cache` is off."""

    def __init__(self, *, pages: int = PAGES, cache: bool = True, browser_path: Path | None = None) -> None:
        flags: tuple[str, ...]
        flags = ("--disable-gpu", "--disable-partial-raster", "--disable-lcd-text")
        flags += ("--renderer-process-limit=1",)  # so that the pages share their fonts and glyphs
        self._chromium = Chromium(headless=True, executable=browser_path, flags=flags)
        self._context: BrowserContext | None = None
        self._starting = asyncio.Lock()
        self._turns = asyncio.Semaphore(pages)
        self._idle: list[_Easel] = []
        self._limit = CACHED_SCREENS if cache else 0
        self._drawings: OrderedDict[bytes, asyncio.Task[Drawing]] = OrderedDict()
        self.drawn = 0

    async def draw(self, html: str, scrolls: Mapping[int, tuple[int, int]], size: Size, *, picture: bool) -> Drawing:
        """`scrolls` holds the offsets of the parts that scroll. Without `picture`, the screen is only measured."""
        expression = f"show({json.dumps(html)}, {json.dumps(scrolls)}, {json.dumps(picture)})"
        if not self._limit:
            return await self._draw(expression, size, picture)
        key = hashlib.blake2b(f"{size} {_styles()} {expression}".encode(), digest_size=16).digest()
        task = self._drawings.pop(key, None)
        if task is None or (task.done() and (task.cancelled() or task.exception())):
            task = asyncio.create_task(self._draw(expression, size, picture))
        self._drawings[key] = task
        if len(self._drawings) > self._limit:
            self._drawings.popitem(last=False)
        return await asyncio.shield(task)

    async def close(self) -> None:
        for task in self._drawings.values():
            task.cancel()
        self._drawings.clear()
        self._idle, self._context = [], None
        await self._chromium.close()

    async def _draw(self, expression: str, size: Size, picture: bool) -> Drawing:
        """Drawing changes nothing, so after a fault it is simply done again, on a new page."""
        async with self._turns:
            for _ in range(ATTEMPTS):
                context = self._context
                try:
                    async with asyncio.timeout(DRAW_SECONDS) as deadline:
                        easel = await self._easel(size)
                        easel.deadline = deadline
                        try:
                            drawing = await self._paint(easel, expression, size, picture)
                        finally:
                            easel.deadline = None
                except (Error, TimeoutError) as error:
                    await self._start_afresh(context)
                    why = reason(error) if isinstance(error, Error) else "it did not answer"
                else:
                    easel.uses += 1
                    if easel.uses < PAGE_USES:
                        self._idle.append(easel)
                    else:
                        await close_quietly(easel.page)
                    return drawing
        raise DeviceError(f"The browser that draws the sandbox failed: {why}")

    async def _start_afresh(self, faulty: BrowserContext | None) -> None:
        """The pages share a process, so if one hangs, all do."""
        if faulty and faulty is self._context:
            self._idle, self._context = [], None
            await close_quietly(faulty)

    async def _paint(self, easel: _Easel, expression: str, size: Size, picture: bool) -> Drawing:
        if easel.size != size:
            metrics = {**size._asdict(), "deviceScaleFactor": 1, "mobile": False}
            await easel.session.send("Emulation.setDeviceMetricsOverride", metrics)
            easel.size = size
        reply: Any = await easel.session.send("Runtime.evaluate", {"expression": expression, "awaitPromise": True})
        numbers = array("i", map(int, reply["result"]["value"].split(",")))
        if not picture:
            return Drawing(numbers, b"")
        options = {"format": "jpeg", "quality": JPEG_QUALITY, "optimizeForSpeed": True}
        capture = await easel.session.send("Page.captureScreenshot", options)
        self.drawn += 1
        return Drawing(numbers, base64.b64decode(capture["data"]))

    async def _easel(self, size: Size) -> _Easel:
        self._idle = [easel for easel in self._idle if easel.styles == _styles() and not easel.is_gone]
        fitting = [easel for easel in self._idle if easel.size == size]
        if fitting or len(self._idle) >= KEPT_PAGES:
            self._idle.remove(easel := fitting[-1] if fitting else self._idle[0])
            return easel
        async with self._starting:
            if self._context is None or self._context.is_closed():
                self._context = await self._chromium.context(traced=False, no_viewport=True, offline=True)
            page = await self._context.new_page()
        await page.set_content(f"<!doctype html><style>{style_sheet()}</style><script>{_SHOW}</script><body>")
        easel = _Easel(page, await page.context.new_cdp_session(page), _styles())
        page.on("close", easel.lose)
        page.on("crash", easel.lose)
        return easel
