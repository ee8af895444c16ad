"""The images that tools gave. They share the image budget with the screens, and the newest screen comes first."""

from collections.abc import Callable

from handeye.core.frames import Frame
from handeye.core.situation import Situation
from handeye.dialects.pictures import Picture
from handeye.dialects.recap import name_of
from handeye.dialects.turns import seen_at


def images_shown(situation: Situation, index: int, limit: int) -> int:
    """How many go before step `index`, in a turn that may hold `limit` images."""
    return min(len(_given(situation, index)), limit - bool(seen_at(situation, index).frame))


def tool_images(situation: Situation, index: int, limit: int, draw: Callable[[Frame], Picture]) -> list[str | Picture]:
    """Each with its caption. They go before the screenshot, so that the last image is the one to point at."""
    given, count = _given(situation, index), images_shown(situation, index, limit)
    parts: list[str | Picture] = []
    for caption, image in given[:count]:
        parts += [f"{caption}:\n", draw(image), "\n"]
    if count < len(given):
        advice = "Ask for fewer in one step." if count else "This run has room only for the screenshot."
        parts.append(f"({len(given) - count} of the tools' images cannot be shown. {advice})\n")
    return [*parts, "The current screen:\n"] if count and seen_at(situation, index).frame else parts


def _given(situation: Situation, index: int) -> list[tuple[str, Frame]]:
    results = situation.steps[index - 1].results if index else ()
    return [
        (f"Image {number} from call {call}, {name_of(result.action)}", image)
        for call, result in enumerate(results, 1)
        for number, image in enumerate(result.images, 1)
    ]
