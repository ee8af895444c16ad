"""Which rows have been entered. A row is written down before it is typed, so that a kill cannot hide it."""

import contextlib
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal

import filelock
from pydantic import ValidationError

from handeye.agent.replay.words import name_key
from handeye.core.base import Frozen
from handeye.core.errors import SetupError
from handeye.core.locks import acquire
from handeye.core.wording import quoted

State = Literal["new", "begun", "done"]


class Entry(Frozen):
    format: Literal[1] = 1
    stage: str
    key: str
    state: State
    run: str = ""
    by: tuple[str, ...] | None = None  # the columns that make the key; none of them, if all values do


class Ledger:
    def __init__(self, path: Path) -> None:
        self.path = path
        path.touch(mode=0o600)
        data = path.read_bytes()
        whole = data[: data.rfind(b"\n") + 1]
        try:
            entries = [Entry.model_validate_json(line) for line in whole.splitlines() if line.strip()]
        except ValidationError:
            raise SetupError(f"The ledger {path} is damaged, or from a newer handeye.") from None
        if whole != data:  # torn by a kill, before what it announces could happen
            os.truncate(path, len(whole))
        self._states = {(entry.stage, entry.key): entry.state for entry in entries}
        self._by = {entry.stage: entry.by for entry in entries if entry.by is not None}

    def know_by(self, stage: str, columns: Sequence[str]) -> None:
        """Under other keys, every row that is done would look new."""
        earlier = self._by.setdefault(stage, tuple(columns))
        if list(map(name_key, earlier)) != list(map(name_key, columns)):
            how = f"the key {', '.join(map(quoted, earlier))}" if earlier else "no key"
            raise SetupError(f"The rows in {self.path} were noted with {how}. Keep to that, or they are entered again.")

    def state(self, stage: str, key: str) -> State:
        return self._states.get((stage, key), "new")

    def write(self, stage: str, key: str, state: State, run: str = "") -> None:
        entry = Entry(stage=stage, key=key, state=state, run=run, by=self._by.get(stage))
        with self.path.open("ab") as file:
            file.write(entry.model_dump_json().encode() + b"\n")
            file.flush()
            os.fsync(file.fileno())
        self._states[stage, key] = state

    def settle(self, key: str, state: State) -> None:
        """Take a person's word on a row that may have been entered."""
        stages = [stage for (stage, each), was in self._states.items() if (each, was) == (key, "begun")]
        if len(stages) != 1:
            raise SetupError(f"{len(stages) or 'No'} rows in doubt have the key {key!r} in {self.path}.")
        self.write(stages[0], key, state)


@contextlib.contextmanager
def open_ledger(path: Path) -> Iterator[Ledger]:
    try:
        lock = acquire(filelock.FileLock(f"{path}.lock"))
    except filelock.Timeout:
        raise SetupError(f"Another replay is using {path}. Wait until it has ended.") from None
    with lock:
        yield Ledger(path)
