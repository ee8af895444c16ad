"""Text from screens and tools, made unable to pass for a part of the prompt."""

import re
from collections.abc import Sequence

from handeye.core.wording import quoted, shortened

# What ends a line, what UTF-8 cannot hold, and the start of a chat template's token, such as <|im_end|>.
_ACTIVE = re.compile(
    r"[\x00-\x1f\x85\u2028\u2029\ud800-\udfff]|<(?=[|｜]|/?(?:think|tools|image|s|\w{0,40}_[\w-]{0,40})>)"
)
_WORDS = re.compile(r"[\w -]{1,40}")


def inert(line: str) -> str:
    """The line with JSON escapes for anything active, so a model that copies it into a call gets the original."""
    return _ACTIVE.sub(lambda found: f"\\u{ord(found[0]):04x}", line)


def quote(text: str, limit: int) -> str:
    return inert(quoted(shortened(text, limit)))


def word(text: str) -> str:
    """A role or state: bare if it is plain words, since a page can put anything there."""
    return text if _WORDS.fullmatch(text) else quote(text, 40)


def listing(texts: Sequence[str], limit: int) -> str:
    """The first texts that fit into `limit` characters, and a count of the others."""
    shown: list[str] = []
    room = limit
    for text in texts:
        if room <= 0:
            return ", ".join([*shown, f"and {len(texts) - len(shown)} more"])
        shown.append(quote(text, limit))
        room -= len(shown[-1])
    return ", ".join(shown)
