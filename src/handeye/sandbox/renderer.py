"""A few browsers that draw and measure whichever screen is asked for."""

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

from handeye.core.errors import DeviceError
from handeye.core.geometry import Size
from handeye.sandbox.app import APPS
from handeye.sandbox.studios import Easel, Studio, open_studio

BROWSERS = 2  # at most; the second starts when the first is busy
KEPT_PAGES = 8  # in a browser: one for each size
SWEEP_EVERY = 200  # screens. Unasked, Chromium is slow to free what it no longer shows
BROWSER_USES = 3000  # screens, after which it is replaced, with all that it has cached
CACHED_SCREENS = 2000
RECENT_LAYOUTS = 100  # even with the cache off, since a world and its forks ask for the same ones
DRAW_SECONDS = 30
ATTEMPTS = 3

# Measures with nothing scrolled, so that scrolling needs no new measurement.
_SHOW = """
window.show = async (html, scrolls, picture) => {
  document.body.innerHTML = html;
  const loading = [...document.images].filter((image) => !image.complete);
  await Promise.all(loading.map((image) => new Promise((go) => (image.onload = image.onerror = go))));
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


class _Painter:
    """Draws one screen at a time. Its browser starts on first use, and again after `close`."""

    def __init__(self, browser_path: Path | None) -> None:
        self._browser_path = browser_path
        self._studio: Studio | None = None
        self._easels: dict[tuple[Size, int], Easel] = {}  # by size and styles
        self._uses = 0

    async def draw(self, expression: str, size: Size, picture: bool) -> Drawing:
        """Drawing changes nothing, so after a fault it is simply done again, in a new browser."""
        if self._uses >= BROWSER_USES:
            await self.close()
        for _ in range(ATTEMPTS):
            try:
                async with asyncio.timeout(DRAW_SECONDS):
                    return await self._paint(expression, size, picture)
            except BaseException as error:
                await self.close()  # a cancelled call may still be under way in it
                if not isinstance(error, DeviceError | TimeoutError):
                    raise
                why = str(error) or "it did not answer"
        raise DeviceError(f"The browser that draws the sandbox failed: {why}")

    async def close(self) -> None:
        studio, self._studio, self._easels, self._uses = self._studio, None, {}, 0
        if studio:
            await studio.close()

    async def _paint(self, expression: str, size: Size, picture: bool) -> Drawing:
        easel = await self._easel(size)
        self._uses += 1
        if self._uses % SWEEP_EVERY == 0:
            await easel.send("HeapProfiler.collectGarbage", {})
        reply = await easel.send("Runtime.evaluate", {"expression": expression, "awaitPromise": True})
        numbers = array("i", map(int, reply["result"]["value"].split(",")))
        return Drawing(numbers, base64.b64decode(await easel.capture()) if picture else b"")

    async def _easel(self, size: Size) -> Easel:
        if (kind := (size, _styles())) not in self._easels:
            html = f"<!doctype html><style>{style_sheet()}</style><script>{_SHOW}</script><body>"
            self._studio = self._studio or await open_studio(self._browser_path)
            self._easels[kind] = await self._studio.easel(html, size)
            if len(self._easels) > KEPT_PAGES:
                await self._easels.pop(next(iter(self._easels))).close()
        return self._easels[kind]


class Renderer:
    """Shared by any number of sandboxes. Equal screens are drawn once, unless `cache` is off."""

    def __init__(self, *, cache: bool = True, browser_path: Path | None = None) -> None:
        self._cache = cache
        self._painters = [_Painter(browser_path) for _ in range(BROWSERS)]
        self._idle = list(self._painters)
        self._turns = asyncio.Semaphore(BROWSERS)
        self._drawings: OrderedDict[bytes, asyncio.Task[Drawing]] = OrderedDict()
        self._under_way: set[asyncio.Task[Drawing]] = set()  # in a long queue, some are no longer among those
        self.drawn = 0

    async def draw(self, html: str, scrolls: Mapping[int, tuple[int, int]], size: Size, *, picture: bool) -> Drawing:
        """`scrolls` holds the offsets of the parts that scroll. Without `picture`, the screen is only measured."""
        expression = f"show({json.dumps(html)}, {json.dumps(scrolls)}, {json.dumps(picture)})"
        if picture and not self._cache:
            return await self._draw(expression, size, picture)
        key = hashlib.blake2b(f"{size} {_styles()} {expression}".encode(), digest_size=16).digest()
        task = self._drawings.pop(key, None)
        if task is None or (task.done() and (task.cancelled() or task.exception())):
            self._under_way.add(task := asyncio.create_task(self._draw(expression, size, picture)))
            task.add_done_callback(self._under_way.discard)
        self._drawings[key] = task
        if len(self._drawings) > (CACHED_SCREENS if self._cache else RECENT_LAYOUTS):
            self._drawings.popitem(last=False)
        return await asyncio.shield(task)

    async def close(self) -> None:
        self._drawings.clear()
        await asyncio.gather(*[task for task in self._under_way if task.cancel()], return_exceptions=True)
        for painter in self._painters:
            await painter.close()

    async def _draw(self, expression: str, size: Size, picture: bool) -> Drawing:
        async with self._turns:
            painter = self._idle.pop()
            try:
                drawing = await painter.draw(expression, size, picture)
            finally:
                self._idle.append(painter)
        self.drawn += picture
        return drawing
