"""What the manager looks up: the user's notes on their apps, and how earlier runs succeeded."""

import contextlib
import itertools
import logging
import re
import sqlite3
import textwrap
from collections.abc import Iterator, Sequence
from pathlib import Path

from handeye.core.errors import ActionFailed, SetupError
from handeye.core.situation import Situation
from handeye.core.wording import shortened
from handeye.dialects.budget import within
from handeye.dialects.decisions import conclusion_of
from handeye.dialects.quoting import quote
from handeye.runs.events import HEADER_FILE
from handeye.runs.reader import load_run, read_header
from handeye.tools.prose import read_prose

PASSAGE = 1200  # characters
MAX_NOTES = 4
MAX_RUNS = 2
MAX_OPENED_RUNS = 50
MAX_FILES = 5000
MAX_QUERY = 300  # terms
_HAN = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_COMMON = frozenset(
    re.findall(r"\w+", "a an and are as at be by do for from how i in is it me my of on or that the this to what with")
)

log = logging.getLogger(__name__)


class Knowledge:
    """Notes are read once, and runs at each look, since more are made meanwhile."""

    def __init__(self, notes: Sequence[Path], runs: Sequence[Path], tokens: int) -> None:
        for missing in (path for path in (*notes, *runs) if not path.exists()):
            raise SetupError(f"{missing} does not exist.")
        self._passages = [passage for place in notes for passage in _passages(place)]
        self._runs = runs
        self._tokens = tokens

    def __call__(self, situation: Situation) -> str:
        task, seen = situation.task.instruction, situation.observation
        order = ranked([f"{name} {text}" for name, text in self._passages], f"{seen.title} {seen.location} {task}")
        passages = (self._passages[index] for index in order[:MAX_NOTES])
        notes = (f"- The user's note {quote(name, 200)}: {quote(text, 2 * PASSAGE)}\n" for name, text in passages)
        runs = itertools.islice(self._successes(task), MAX_RUNS)
        found = "".join([*within(notes, self._tokens), *within(runs, self._tokens)])
        return found and f"These may help. They may be out of date, so read every value afresh.\n{found}"

    def _successes(self, task: str) -> Iterator[str]:
        tasks = {}
        for header in sorted((path for folder in self._runs for path in folder.glob(f"*/{HEADER_FILE}")), reverse=True):
            with contextlib.suppress(SetupError, OSError):
                tasks[header.parent] = read_header(header.parent).task.instruction
        folders = list(tasks)
        for index in ranked(list(tasks.values()), task)[:MAX_OPENED_RUNS]:
            with contextlib.suppress(SetupError, OSError):
                run = load_run(folders[index])
                if run.outcome == "done" and run.verified is not False:
                    # Without the last step, which holds that day's answer.
                    way = " > ".join(shortened(conclusion_of(step.decision), 150) for step in run.steps[:-1])
                    yield f"- The earlier task {quote(run.task.instruction, 400)} succeeded by: {quote(way, PASSAGE)}\n"


def ranked(texts: Sequence[str], query: str) -> list[int]:
    """The texts that share a word with the query, best first by BM25."""
    wanted = " OR ".join(f'"{term}"' for term in list(dict.fromkeys(_terms(query)))[:MAX_QUERY])
    if not (texts and wanted):
        return []
    with contextlib.closing(sqlite3.connect(":memory:")) as index:
        index.execute("CREATE VIRTUAL TABLE texts USING fts5(terms, tokenize='porter unicode61')")
        rows = ((number, " ".join(_terms(text))) for number, text in enumerate(texts))
        index.executemany("INSERT INTO texts(rowid, terms) VALUES (?, ?)", rows)
        return [row[0] for row in index.execute("SELECT rowid FROM texts(?) ORDER BY rank, rowid", [wanted])]


def _terms(text: str) -> list[str]:
    """Words, and pairs of characters in scripts that have no spaces."""
    words = re.findall(rf"[^\W_{_HAN}]+", text.casefold())
    return [word for word in words if word not in _COMMON] + re.findall(rf"(?=([{_HAN}]{{2}}))", text)


def _passages(place: Path) -> Iterator[tuple[str, str]]:
    found = place.rglob("*") if place.is_dir() else [place]
    names = (path.relative_to(place.parent) for path in found if path.is_file())
    visible = (name for name in names if not any(part.startswith((".", "~$")) for part in name.parts[1:]))
    if len(files := sorted(itertools.islice(visible, MAX_FILES + 1))) > MAX_FILES:
        raise SetupError(f"{place} holds over {MAX_FILES:,} files. Give a folder of app notes alone.")
    passages = []
    for name in files:
        try:
            text = read_prose(place.parent / name)
        except (ActionFailed, OSError) as error:
            log.warning("The note %s is left out: %s", place.parent / name, error)
            continue
        title = Path(*name.parts[1:] or name.parts).with_suffix("").as_posix()
        for section in re.split(r"\n(?=#{1,2} )", text):
            passages += [(title, part) for part in textwrap.wrap(section, PASSAGE, replace_whitespace=False)]
    if not passages:
        raise SetupError(f"{place} holds no notes that can be read.")
    yield from passages
