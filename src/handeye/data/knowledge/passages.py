"""Manuals, saved forum pages and subtitle files, as passages of plain words."""

import html
import itertools
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from handeye.core.errors import SetupError
from handeye.tools.prose import read_prose

PASSAGE = 5000  # characters
MAX_FILES = 100_000
_TIMING = re.compile(r"^.*\d:\d\d[.,]\d+\s*(?:-->|,)\s*\d+:\d\d.*$", re.MULTILINE)  # SubRip, WebVTT and SubViewer
# The next cue's number or name, and comments. YouTube starts cues with a line of one space.
_AFTER_CUE = re.compile(r"\n\n(NOTE\s.*|[^\n]+\n|\d+[ \t]*\n+)\Z|\n[ \t]+\n\d+[ \t]*\n\Z", re.DOTALL)
_DIALOGUE = re.compile(r"^Dialogue:(?:[^,\n]*,){9}(.*)", re.MULTILINE)  # SubStation Alpha


def files_in(places: Sequence[Path]) -> list[Path]:
    found: list[Path] = []
    for place in places:
        if not place.exists():
            raise SetupError(f"{place} does not exist.")
        inside = (path for path in place.rglob("*") if path.is_file())
        visible = (
            path for path in inside if not any(part.startswith((".", "~$")) for part in path.relative_to(place).parts)
        )
        found += sorted(itertools.islice(visible, MAX_FILES + 1)) if place.is_dir() else [place]
    if not 0 < len(found) <= MAX_FILES:
        raise SetupError(f"Give 1 to {MAX_FILES:,} files of manuals, forum pages or subtitles.")
    return found


def passages(path: Path) -> Iterator[str]:
    """Raises `ActionFailed` for a file without words. A passage ends with a paragraph, line or word if it can."""
    text, suffix = read_prose(path), path.suffix.lower()
    if suffix in (".srt", ".vtt", ".sbv"):
        text = _spoken([_AFTER_CUE.sub("", cue) for cue in _TIMING.split(text.rstrip())[1:]])
    elif suffix in (".ass", ".ssa"):
        text = _spoken([cue.replace(r"\N", "\n") for cue in _DIALOGUE.findall(text)])
    text, start = re.sub(r"\n\s*\n", "\n\n", re.sub(r"[ \t]+", " ", text)).strip(), 0
    while start < len(text):
        end = start + PASSAGE
        breaks = (text.rfind(gap, start + PASSAGE // 2, end) + 1 for gap in ("\n\n", "\n", " ") if end < len(text))
        end = next(filter(None, breaks), end)
        yield text[start:end].strip()
        start = end


def _spoken(cues: list[str]) -> str:
    """Automatic captions show each line twice, as they roll."""
    lines = (
        html.unescape(re.sub(r"<[^<>]*>|\{[^{}]*\}", "", line)).strip() for cue in cues for line in cue.split("\n")
    )
    return " ".join(line for line, _ in itertools.groupby(filter(None, lines)))
