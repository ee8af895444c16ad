"""The assistant's SQLite file: a table for each kind of record. Any number of processes and threads can share it."""

import contextlib
import errno
import sqlite3
import threading
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Any, TypeVar

from handeye.assistant import records
from handeye.assistant.records import Record
from handeye.core.errors import SetupError
from handeye.core.files import make_private_folder

FORMAT = 2
FILE = "assistant.sqlite"
_LOCK_SECONDS = 30
_PAST_ALL = 2**63 - 1
_COLUMNS = "id INTEGER PRIMARY KEY AUTOINCREMENT, body TEXT"
_INDEXED = {"Event": "affair", "Affair": "standing", "Plan": "state", "Notice": "told", "Run": "expires"}

R = TypeVar("R", bound=Record)


class Store:
    def __init__(self, home: Path) -> None:
        self.home = home
        self._turn = threading.RLock()
        try:
            make_private_folder(home)
            (home / FILE).touch(mode=0o600)
            self._db = sqlite3.connect(home / FILE, _LOCK_SECONDS, isolation_level=None, check_same_thread=False)
            self._db.execute("PRAGMA secure_delete = ON")  # what the user erases leaves the file too
            self._set_up()
        except (OSError, sqlite3.DatabaseError) as error:
            raise SetupError(f"Cannot open the assistant's store {home / FILE}: {error.__cause__ or error}.") from None

    def close(self) -> None:
        self._db.close()

    @contextlib.contextmanager
    def transaction(self) -> Iterator[None]:
        """All or nothing, with no other writer in between. Never await inside it."""
        with self._turn:
            if self._db.in_transaction:
                yield
                return
            try:
                self._db.execute("BEGIN IMMEDIATE")
                with self._db:
                    yield
            except sqlite3.OperationalError as error:
                number = errno.ENOSPC if error.sqlite_errorcode == sqlite3.SQLITE_FULL else errno.EIO
                raise OSError(number, f"Cannot write to {self.home / FILE}: {error}.") from error

    def add(self, record: R) -> R:
        with self.transaction():
            added = self._db.execute(f"INSERT INTO {type(record).__name__} (body) VALUES (?)", [_body(record)])
        return record.model_copy(update={"id": added.lastrowid})

    def get(self, kind: type[R], id: int) -> R:
        for record in self._select(kind, "WHERE id = ?", [id if abs(id) < _PAST_ALL else 0]):
            return record
        raise SetupError(f"There is no {kind.__name__.lower()} {id}.")

    def holds(self, record: Record) -> bool:
        return bool(self._select(type(record), "WHERE id = ?", [record.id]))

    def find(self, kind: type[R], limit: int = -1, skip: int = 0, **fields: str | int | None) -> list[R]:
        """The newest `limit` of those with these values, but for the very newest `skip`. Oldest first."""
        tests = " AND ".join(["TRUE", *(f"{_field(name)} IS ?" for name in fields)])
        clause = f"WHERE {tests} ORDER BY id DESC LIMIT ? OFFSET ?"
        return self._select(kind, clause, [*fields.values(), limit, skip])[::-1]

    def until(self, kind: type[R], field: str, moment: datetime) -> list[R]:
        """Those whose time is not after that moment."""
        return self._select(kind, f"WHERE {_field(field)} <= ?", [moment.isoformat()])

    def update(self, record: R, **changes: Any) -> R:
        """Changes these fields of the record as it is stored now."""
        kind = type(record)
        with self.transaction():
            changed = kind.model_validate(dict(self.get(kind, record.id)) | changes)
            self._db.execute(f"UPDATE {kind.__name__} SET body = ? WHERE id = ?", [_body(changed), record.id])
        return changed

    def remove(self, *gone: Record) -> None:
        with self.transaction():
            for record in gone:
                self._db.execute(f"DELETE FROM {type(record).__name__} WHERE id = ?", [record.id])

    def _select(self, kind: type[R], clause: str, values: list[Any]) -> list[R]:
        with self._turn:
            rows = self._db.execute(f"SELECT id, body FROM {kind.__name__} {clause}", values).fetchall()
        return [kind.model_validate_json(body).model_copy(update={"id": id}) for id, body in rows]

    def _set_up(self) -> None:
        with self.transaction():
            (version,) = self._db.execute("PRAGMA user_version").fetchone()
            if version > FORMAT:
                raise SetupError(f"{self.home / FILE} was written by a newer handeye. Upgrade to open it.")
            if version == FORMAT:
                return
            for kind in Record.__subclasses__():
                self._db.execute(f"CREATE TABLE IF NOT EXISTS {kind.__name__} ({_COLUMNS})")
            for table, name in _INDEXED.items():
                self._db.execute(f"CREATE INDEX IF NOT EXISTS {table}_{name} ON {table} ({_field(name)})")
            if not version:
                self.add(records.Preferences())
            self._db.execute(f"PRAGMA user_version = {FORMAT}")


def _field(name: str) -> str:
    return f"json_extract(body, '$.{name}')"


def _body(record: Record) -> str:
    return record.model_dump_json(exclude={"id"})
