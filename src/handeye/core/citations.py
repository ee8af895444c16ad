"""The web addresses in an answer, and whether they are those of known pages."""

import re
from collections.abc import Iterable, Iterator
from urllib.parse import unquote, urlsplit

from pydantic import JsonValue

from handeye.core.hosts import endpoint, site_of

# An address ends at a space, a quote, CJK punctuation, the middle of a Markdown link, or the next one of a list.
_ADDRESS = re.compile(
    r"(?:https?://|(?<![\w@./])www\.)(?:(?!\]\(|[,;]https?://)[^\s<>\"`|\\“”«»\u3000-\u303f\uff00-\uffef])+", re.I
)
_CLOSING = ".,;:!?)]}'’*_…"


def cited(answer: JsonValue) -> Iterator[str]:
    """Each address as it is written, with any punctuation that follows it."""
    if isinstance(answer, str):
        yield from _ADDRESS.findall(answer)
    elif isinstance(answer, list | dict):
        for item in answer if isinstance(answer, list) else [*answer, *answer.values()]:
            yield from cited(item)


def bare(address: str) -> str:
    return address.rstrip(_CLOSING)


def is_among(address: str, pages: Iterable[str]) -> bool:
    """Whether a cited address is one of these. A bracket at its end may be its own, or the sentence's."""
    known = {_page(url) for url in pages} - {None}
    address = address if "://" in address[:8] else f"http://{address}"
    shortest = len(bare(address))
    return any(_page(address[:end]) in known for end in range(shortest, min(len(address), shortest + 5) + 1))


def _page(url: str) -> tuple[str, str, str] | None:
    if not endpoint(url):
        return None
    parts = urlsplit(url.replace("\\", "/"))
    return site_of(url).removeprefix("www."), unquote(parts.path).rstrip("/"), unquote(parts.query)
