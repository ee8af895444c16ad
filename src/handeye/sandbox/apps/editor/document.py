"""Text with bold, italic and underlined parts. A .doc file marks them with <b>, <i> and <u>; others are plain."""

import html
import re
from dataclasses import dataclass
from itertools import groupby

from handeye.sandbox.tasks.effects import plain

RICH = "doc"
Style = frozenset[str]  # of b, i and u


@dataclass(frozen=True)
class Document:
    text: str
    styles: tuple[Style, ...]  # one for each character
    is_rich: bool = True

    @classmethod
    def parse(cls, stored: str, is_rich: bool = True) -> "Document":
        text, style = "", Style()
        styles: list[Style] = []
        for index, piece in enumerate(re.split(r"<(/?[biu])>", stored) if is_rich else [stored]):
            if index % 2:
                style = style - {piece[1]} if piece[0] == "/" else style | {piece}
            else:
                text += (words := html.unescape(piece) if is_rich else piece)
                styles += [style] * len(words)
        return cls(text, tuple(styles), is_rich)

    def stored(self) -> str:
        pieces = []
        for style, run in groupby(zip(self.text, self.styles, strict=True), key=lambda pair: pair[1]):
            words = html.escape("".join(character for character, _ in run), quote=False)
            for tag in sorted(style):
                words = f"<{tag}>{words}</{tag}>"
            pieces.append(words)
        return "".join(pieces) if self.is_rich else self.text

    def spliced(self, start: int, end: int, words: str) -> "Document":
        """New text takes the style of what it replaces, or else of what it follows on its line."""
        continues = start and self.text[start - 1] != "\n" and not words.startswith("\n")
        style = self.styles[start] if start < end else self.styles[start - 1] if continues else Style()
        styles = self.styles[:start] + (style,) * len(words) + self.styles[end:]
        return Document(self.text[:start] + words + self.text[end:], styles, self.is_rich)

    def edited(self, text: str) -> "Document":
        """With this text, keeping the styles before and after what differs."""
        start = _alike(self.text, text)
        kept = _alike(self.text[start:][::-1], text[start:][::-1])
        return self.spliced(start, len(self.text) - kept, text[start : len(text) - kept])

    def has(self, tag: str, start: int, end: int) -> bool:
        return start < end and all(tag in style for style in self.styles[start:end])

    def styled(self, start: int, end: int, tags: str, on: bool = True) -> "Document":
        changed = tuple(style | set(tags) if on else style - set(tags) for style in self.styles[start:end])
        return Document(self.text, self.styles[:start] + changed + self.styles[end:], self.is_rich)

    def find(self, words: str, match_case: bool = False) -> list[tuple[int, int]]:
        found = re.finditer(re.escape(words), self.text, 0 if match_case else re.IGNORECASE)
        return [match.span() for match in found if words]

    def replaced(self, spans: list[tuple[int, int]], words: str) -> "Document":
        document = self
        for start, end in reversed(spans):
            document = document.spliced(start, end, words)
        return document

    def reads_as(self, other: "Document") -> bool:
        """Blank lines, spacing, and the style of spaces and punctuation do not count."""
        return self._essence() == other._essence()

    def _essence(self) -> tuple[list[str], list[Style]]:
        lines = [plain(line).replace(" ", "") for line in self.text.splitlines() if line.strip()]
        return lines, [style for character, style in zip(self.text, self.styles, strict=True) if character.isalnum()]


def _alike(one: str, other: str) -> int:
    """How many characters both begin with."""
    return next((at for at, (a, b) in enumerate(zip(one, other, strict=False)) if a != b), min(len(one), len(other)))
