"""What a task must change. A verifier compares the first world with the last, and accepts only these changes."""

import dataclasses
import unicodedata
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, Protocol

from handeye.sandbox.records import Record
from handeye.sandbox.world import World

ADDED, REMOVED = "added", "removed"


class Change(NamedTuple):
    kind: type[Record]
    id: int
    what: str  # ADDED, REMOVED, or a field's name

    def __str__(self) -> str:
        what = self.what if self.what in (ADDED, REMOVED) else f"its {self.what} changed"
        return f"{self.kind.__name__} {self.id}: {what}"


class Effect(Protocol):
    def claim(self, first: World, last: World, open_changes: set[Change]) -> bool:
        """Whether it holds. If so, takes the changes that it explains out of `open_changes`."""


def plain(text: str) -> str:
    """Text as it is compared: case, spacing and the width of characters do not count."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def containing(*parts: str) -> Callable[[str], bool]:
    """In place of an exact value."""
    return lambda text: all(plain(part) in plain(text) for part in parts)


def _fits(row: Record, fields: dict[str, Any]) -> bool:
    def equal(actual: Any, wanted: Any) -> bool:
        if callable(wanted):
            return bool(wanted(actual))
        return plain(actual) == plain(wanted) if isinstance(wanted, str) else bool(actual == wanted)

    return all(equal(getattr(row, name), wanted) for name, wanted in fields.items())


class Added:
    """One new record. A field is a value or a test of one; fields not named may be anything."""

    def __init__(self, kind: type[Record], /, **fields: Any) -> None:
        self.kind, self.fields = kind, fields

    def claim(self, first: World, last: World, open_changes: set[Change]) -> bool:
        added = {id for kind, id, what in open_changes if kind is self.kind and what == ADDED}
        for row in last[self.kind] if added else ():
            if row.id in added and _fits(row, self.fields):
                open_changes.remove(Change(self.kind, row.id, ADDED))
                return True
        return False


class Changed:
    """These fields of a record end up so. Its other fields must stay as they were."""

    def __init__(self, row: Record, /, **fields: Any) -> None:
        self.row, self.fields = row, fields

    def claim(self, first: World, last: World, open_changes: set[Change]) -> bool:
        row = last[type(self.row)].get(self.row.id)
        if row is None or not _fits(row, self.fields):
            return False
        open_changes -= {Change(type(row), row.id, name) for name in self.fields}
        return True


class Removed:
    def __init__(self, row: Record) -> None:
        self.change = Change(type(row), row.id, REMOVED)

    def claim(self, first: World, last: World, open_changes: set[Change]) -> bool:
        open_changes.discard(self.change)
        return last[self.change.kind].get(self.change.id) is None


def changes(first: World, last: World) -> set[Change]:
    return {change for kind in first.changed_kinds() | last.changed_kinds() for change in _changes(kind, first, last)}


def is_incidental(change: Change) -> bool:
    incidental = change.kind.incidental
    return incidental if isinstance(incidental, bool) else change.what in incidental


def _changes(kind: type[Record], first: World, last: World) -> Iterator[Change]:
    before, after = first.rows(kind), last.rows(kind)
    yield from (Change(kind, id, REMOVED) for id in before.keys() - after.keys())
    for id, row in after.items():
        if (old := before.get(id)) is None:
            yield Change(kind, id, ADDED)
        elif old is not row:
            names = (field.name for field in dataclasses.fields(row))
            yield from (Change(kind, id, name) for name in names if getattr(old, name) != getattr(row, name))
