"""Ranking, and the tools that search and read without a screen."""

import math
import re

from handeye.core.errors import ActionFailed
from handeye.sandbox.apps.search.data import WebPage, app, stated
from handeye.sandbox.tasks.effects import plain
from handeye.sandbox.world import World

MAX_RESULTS = 10
TITLE_WEIGHT = 4


def terms(text: str) -> set[str]:
    """Words without a plural's s; and, as Chinese has no spaces, its characters in pairs."""
    found: set[str] = set()
    for word, run in re.findall(r"([a-z\d]+)|([\u4e00-\u9fff]+)", plain(text)):
        found |= {word.removesuffix("s")} if word else {run[at : at + 2] for at in range(max(len(run) - 1, 1))}
    return found - {""}


def ranked(world: World, query: str) -> list[WebPage]:
    """Rare terms count for more, and more again in a title: the shorter, the more."""
    asked = terms(query)
    index = [(page, terms(page.title), terms(page.prose)) for page in world[WebPage]]
    holders = {term: sum(term in title or term in prose for _, title, prose in index) for term in asked}
    scores = {
        page: sum(
            math.log(1 + len(index) / holders[term]) * (TITLE_WEIGHT + 1 / len(title) if term in title else 1)
            for term in sorted(asked & (title | prose))
        )
        for page, title, prose in index
    }
    return sorted(filter(scores.get, scores), key=lambda page: (-scores[page], page.url))[:MAX_RESULTS]


def snippet(page: WebPage) -> str:
    length = 70 if page.prose.isascii() else 28
    return page.prose[:length] + "…" * (len(page.prose) > length)


@app.tool(read_only=True)
def web_search(world: World, query: str) -> list[dict[str, str]]:
    """Search the web. The best results come first."""
    return [{"title": page.title, "url": page.url, "snippet": snippet(page)} for page in ranked(world, query)]


@app.tool(read_only=True)
def read_page(world: World, url: str) -> str:
    """Read a web page as Markdown, with its links."""
    for page in world[WebPage].where(url=re.sub(r"^https?://", "", url.strip())):
        return "\n\n".join([f"# {page.title}", *page.paragraphs, *map(": ".join, stated(world, page))])
    raise ActionFailed(f"There is no page at {url}.")
