"""An observation in words."""

from collections.abc import Iterator
from functools import lru_cache, partial

from handeye.core.geometry import SCALE, Size, to_point
from handeye.core.observation import Element, Observation
from handeye.dialects.budget import Detail
from handeye.dialects.quoting import listing, quote, word
from handeye.dialects.recap import element_lines, unseen

# Where the spot inside an element matters, the model needs its extent.
BOXED_ROLES = frozenset({"slider", "scrollbar", "canvas", "scrollable", "draggable", "image", "video", "application"})
MAX_HEADING = 300
MAX_ELEMENT_TEXT = 2000


def screen_facts(observation: Observation, limit: int) -> Iterator[str]:
    short = min(limit, MAX_HEADING)
    if observation.location:
        yield f"Location: {quote(observation.location, short)}"
    if observation.title:
        yield f"Title: {quote(observation.title, short)}"
    for index, tab in enumerate(observation.tabs):
        active = " (active)" if tab.active else ""
        yield f"Tab {index}{active}: {quote(tab.title, short // 3)} {quote(tab.url, short // 3)}"
    if observation.more:
        yield f"Scrolling would show more: {', '.join(map(word, observation.more))}"
    yield from unseen(observation, limit)


def element_list(observation: Observation, detail: Detail) -> str:
    size = observation.frame.size if observation.frame else None
    return _listed(observation.elements, size, min(detail.characters, MAX_ELEMENT_TEXT), detail.element_tokens)


@lru_cache(32)  # a screen is shown in up to five requests
def _listed(elements: tuple[Element, ...], size: Size | None, limit: int, tokens: int) -> str:
    lines = element_lines(elements, partial(_line, size, limit), tokens)
    return "\n".join(["\nElements:", *lines]) if lines else ""


def _line(size: Size | None, limit: int, number: int, element: Element) -> str:
    words = [f"[{number}]", word(element.role)]
    if element.label:
        words.append(quote(element.label, limit))
    if element.value:
        words.append(f"value={quote(element.value, limit)}")
    if element.states:
        words.append(", ".join(map(word, element.states)))
    if element.options:
        words.append(f"options=[{listing(element.options, limit)}]")
    if size:
        words.append(f"({_scaled(element.box.centre, size)})")
    if size and element.role in BOXED_ROLES:
        left, top, right, bottom = element.box
        words.append(f"box=[{_scaled((left, top), size)}, {_scaled((right - 1, bottom - 1), size)}]")
    return " ".join(words)


def _scaled(pixel: tuple[int, int], size: Size) -> str:
    return ", ".join(str(min(max(round(value), 0), SCALE)) for value in to_point(pixel, size))
