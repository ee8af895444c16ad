"""The tools `search` and `read`. Their docstrings are for the model."""

import asyncio
from typing import Annotated
from urllib.parse import urldefrag

from pydantic import BeforeValidator, Field, NonNegativeInt

from handeye.core.errors import ActionFailed
from handeye.core.protocols import Effect
from handeye.core.trajectory import Source
from handeye.core.wording import shortened
from handeye.tools.documents import PART, PICTURES_IN_A_PART, Document
from handeye.tools.functions import Tool
from handeye.tools.web.fetch import fetch
from handeye.tools.web.pages import open_page
from handeye.tools.web.providers import MAX_HITS, Provider
from handeye.tools.web.reach import Reach

MAX_URLS = 4
MAX_URL = 2000
KEPT_PAGES = 12
HEADING = 400  # characters set aside for what is said around each further page

Urls = Annotated[
    list[Annotated[str, Field(max_length=MAX_URL)]],
    Field(min_length=1, max_length=MAX_URLS),
    BeforeValidator(lambda value: [value] if isinstance(value, str) else value),
]


class Research:
    """One run's searching and reading."""

    def __init__(self, provider: Provider, reach: Reach) -> None:
        self._provider = provider
        self._reach = reach
        self._kept: dict[str, tuple[str, Document]] = {}  # so that a page's parts all come from one version of it

    @property
    def tools(self) -> list[Tool]:
        return [Tool(self.search, read_only=True), Tool(self.read, read_only=True)]

    async def search(self, query: Annotated[str, Field(min_length=1, max_length=500)]) -> str:
        """Search the web. The snippets are only hints: read a page before you rely on it."""
        found = [hit for hit in await self._provider(query) if hit.url]
        hits = [hit for hit in found if self._reach.allows(hit.url)]
        lines = [
            f"{number}. {_brief(hit.title, 120)}\n{hit.url}\n{_brief(hit.snippet, 300)}"
            for number, hit in enumerate(hits[:MAX_HITS], 1)
        ]
        if len(hits) < len(found):
            lines.append(f"({len(found) - len(hits)} left out, as they are not on the allowed hosts.)")
        return "\n".join(lines) or "Nothing was found. Try other words."

    async def read(self, urls: Urls, start: NonNegativeInt = 0, find: str = "") -> Effect:
        """Read web pages or PDFs, without the browser and its sign-ins. Several at once give a shorter part of each. \
A long one comes in parts: start is the character to begin at, and find skips to the next place with those words. \
Note what you need, with its address. In your answer, cite the addresses you rely on, and only ones you have read."""
        urls = list(dict.fromkeys(urldefrag(url.strip()).url for url in urls))
        length = (PART + HEADING - sum(map(len, urls))) // len(urls) - HEADING
        pictures = PICTURES_IN_A_PART if len(urls) == 1 else 1
        parts = await asyncio.gather(*(self._part(url, start, find, max(length, 200), pictures) for url in urls))
        text = "\n\n".join(part.output for part in parts)
        if not (sources := tuple(source for part in parts for source in part.sources)):
            raise ActionFailed(text)
        return Effect(text, images=tuple(image for part in parts for image in part.images), sources=sources)

    async def _part(self, url: str, start: int, find: str, length: int, pictures: int) -> Effect:
        try:
            if url not in self._kept or not (start or find):
                page = await fetch(url, self._reach)
                self._kept[url] = page.url, await asyncio.to_thread(open_page, page)
            final, document = self._kept[url] = self._kept.pop(url)
            if len(self._kept) > KEPT_PAGES:
                del self._kept[next(iter(self._kept))]
            part = await asyncio.to_thread(document.part, start, find, length, pictures)
        except ActionFailed as failure:
            return Effect(f"=== {url}\nNOT READ. {failure}")
        title = _brief(document.title, 120)
        heading = [f"=== {final}", "" if final == url else f"(redirected from {url})", title and f"Title: {title}"]
        source = Source(url=final, title=title, asked_as="" if final == url else url)
        return Effect("\n".join(filter(None, [*heading, part.output])), images=part.images, sources=(source,))


def _brief(text: str | None, limit: int) -> str:
    return shortened(" ".join((text or "").split()), limit)
