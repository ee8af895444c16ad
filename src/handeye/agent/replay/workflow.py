"""The workflow file: runs in a chain, each once or once for each new row."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Literal, Self

from pydantic import Field, ValidationError, model_validator

from handeye.agent.replay.rows import Row, read_rows, rows_on
from handeye.agent.replay.script import Script
from handeye.agent.replay.words import name_key
from handeye.core.base import Frozen, explain
from handeye.core.errors import SetupError
from handeye.core.reading import WrongEncoding, read_toml
from handeye.core.trajectory import Trajectory
from handeye.core.wording import quoted


class Stage(Frozen):
    name: str = Field(min_length=1)  # by which the ledger knows it
    run: Path
    values: dict[str, str] = Field(default_factory=dict)
    rows: Path | None = None  # a CSV file
    downloaded: str | None = None  # a pattern for CSV files in the workspace of the last stage without rows
    on_screen: str | None = None  # a pattern for the lines of that stage's last screen
    encoding: str | None = None  # of those files, if it is not UTF-8
    columns: dict[str, str] = Field(default_factory=dict)  # for each parameter that is named otherwise
    key: tuple[str, ...] = ()  # the columns that tell rows apart
    answer: bool = False

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if sum(each is not None for each in (self.rows, self.downloaded, self.on_screen)) > 1:
            raise ValueError("give only one of rows, downloaded and on_screen")
        if self.follows and not self.key:
            raise ValueError('give the columns that tell its rows apart, as in key = ["Invoice"]')
        if self.downloaded is not None and not re.fullmatch(r"[^/\\]+", self.downloaded):
            raise ValueError('downloaded is a file name, such as "invoices*.csv"')
        try:
            re.compile(self.on_screen or "")
        except re.error as error:
            raise ValueError(f"on_screen is not a regular expression: {error}") from None
        return self

    @property
    def follows(self) -> bool:
        return self.downloaded is not None or self.on_screen is not None

    def jobs(self, script: Script, before: Trajectory | None) -> dict[str, dict[str, str]]:
        """The values of each row, by its key. All rows are checked before any is entered."""
        jobs: dict[str, dict[str, str]] = {}
        repeats: Counter[str] = Counter()
        for row in self._rows(script, before):
            values = self._values(script, row)
            cells = [_cell(row, name) for name in self.key]
            if not all(cells):
                raise SetupError(f"A row has no {' or '.join(self.key)}: {quoted(row)}")
            key = " | ".join(cells or (values[name] for name in script.parameters if name in values))
            repeats[key] += 1
            key += f" #{repeats[key]}" if repeats[key] > 1 and not self.key else ""
            if jobs.setdefault(key, values) != values:
                raise SetupError(f"Two different rows have the key {quoted(key)}.")
        return jobs

    def _rows(self, script: Script, before: Trajectory | None) -> list[Row]:
        files: Sequence[Path] = [self.rows] if self.rows else []
        if before and before.last_observation and self.on_screen is not None:
            return rows_on(before.last_observation, self.on_screen)
        if before and self.downloaded:
            files = sorted((before.path / "workspace").glob(self.downloaded))
        if not files:
            raise SetupError(f"No file {quoted(self.downloaded)} was downloaded for the stage {quoted(self.name)}.")
        named = set(map(name_key, (*self.key, *self.columns.values())))

        def is_wanted(name: str) -> bool:
            return name_key(name) in named or any(name_key(name) == name_key(each) for each in script.parameters)

        try:
            return [row for file in files for row in read_rows(file, is_wanted, script.offer, self.encoding)]
        except WrongEncoding as error:
            raise SetupError(f'{error} A workflow\'s stage can name another, as in encoding = "cp1252".') from None

    def _values(self, script: Script, row: Row) -> dict[str, str]:
        renamed = set(map(name_key, self.columns.values()))
        values = {name: _cell(row, column) for name, column in self.columns.items()}
        values |= {name: cell for name, cell in row.items() if name_key(name) not in renamed and script.parameter(name)}
        given = script.resolve(values | self.values)
        # A misspelt column must not let the run's own value be entered for every row.
        fresh = {move.parameter for move in script.moves if move.readings}
        missing = [name for name in script.parameters if name not in given and name not in fresh]
        used = {*renamed, *map(name_key, (*values, *self.key))}
        spare = [name for name in row if name_key(name) not in used]
        if not values or (missing and spare):
            raise SetupError(
                f"No parameter takes the column {quoted((spare or list(row))[0])}, and no column gives "
                f"{', '.join(map(quoted, missing))}. Rename or remove the column, or set those parameters."
            )
        return given


class Workflow(Frozen):
    format: Literal[1]
    stage: tuple[Stage, ...] = Field(min_length=1)

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if len({stage.name for stage in self.stage}) < len(self.stage):
            raise ValueError("two stages have the same name")
        if next((stage.follows for stage in self.stage if not stage.rows), False):
            raise ValueError("downloaded and on_screen need a stage without rows before them")
        return self

    @classmethod
    def read(cls, path: Path) -> Self:
        """Its paths count from the file's folder."""
        try:
            workflow = cls.model_validate(read_toml(path))
        except ValidationError as error:
            raise SetupError(f"Wrong workflow in {path}: {explain(error)}") from None
        stages = (
            each.model_copy(update={"run": path.parent / each.run, "rows": each.rows and path.parent / each.rows})
            for each in workflow.stage
        )
        return workflow.model_copy(update={"stage": tuple(stages)})


def _cell(row: Row, column: str) -> str:
    for name, cell in row.items():
        if name_key(name) == name_key(column):
            return cell
    raise SetupError(f"There is no column {quoted(column)}, only: {', '.join(map(quoted, row))}.")
