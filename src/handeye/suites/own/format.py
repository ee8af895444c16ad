"""What a suite's file can say."""

import re
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from handeye.core.base import Frozen
from handeye.core.errors import SetupError
from handeye.suites.own.solution import Move
from handeye.suites.own.values import Name, Parameter, Split
from handeye.suites.records import FileName, Several, Words, by_id, checked, fields_of, read_records

_ADDED_UP = ("reset", "setup", "teardown")


def _from_cell(value: Any) -> Any:
    return [name for name in re.split(r"\s*[,;|\n]\s*", value) if name] if isinstance(value, str) else value


def _is_no_flag(hook: str) -> str:
    if hook.strip().lower() in ("yes", "no", "y", "n"):  # as a command, `yes` would fill the disk
        raise ValueError(f"write a command or FILE.py:NAME, not {hook}")
    return hook


Hook = Annotated[Words, AfterValidator(_is_no_flag)]


class _Shared(Frozen):
    """What the suite can say for all its tasks."""

    device: Annotated[Several[Words], Field(min_length=1)] = ("browser",)
    start: str = ""
    viewport: str = ""
    allow_host: Annotated[tuple[Words, ...], BeforeValidator(_from_cell)] = ()
    headless: bool = True
    disposable: bool = False
    max_steps: int = Field(30, gt=0)
    apps: Annotated[tuple[Words, ...], BeforeValidator(_from_cell)] = ()
    network: str = ""
    parameters: dict[Name, Parameter] = {}  # noqa: RUF012 - pydantic copies it
    reset: Several[Hook] = ()
    setup: Several[Hook] = ()
    teardown: Several[Hook] = ()
    notes: str = ""


class TaskEntry(_Shared):
    id: Words
    instruction: Words
    split: Annotated[tuple[Split, ...], BeforeValidator(_from_cell)] = ()
    group: str = ""
    files: Several[FileName] = ()
    check: Several[Hook] = ()
    answer: Several[Words] = ()  # any one of them
    judge: bool | Words = Field(False, union_mode="left_to_right")  # in words: what counts as success
    solution: tuple[Move, ...] | None = None

    @model_validator(mode="after")
    def _is_checked(self) -> Self:
        if not (self.check or self.answer or self.judge):
            raise ValueError("nothing says whether it was done: give it a check, an answer or judge")
        return self

    @property
    def splits(self) -> tuple[str, ...]:
        by_split = [parameter for parameter in self.parameters.values() if isinstance(parameter, dict)]
        return self.split or tuple(dict.fromkeys(name for parameter in by_split for name in parameter))

    @property
    def hooks(self) -> tuple[str, ...]:
        return *self.reset, *self.setup, *self.check, *self.teardown


class Account(Frozen):
    name: Words
    values: dict[Name, str] = {}  # noqa: RUF012


class _Heading(_Shared):
    format: Literal["1"] = "1"
    kind: str = ""
    instances: tuple[dict[str, Any], ...] = ()  # the fleet checks them, as entries of an inventory
    accounts: tuple[Account, ...] = ()
    tasks: FileName | list[Any]


class SuiteFile:
    def __init__(self, path: Path) -> None:
        content = read_records(path, TaskEntry.model_fields)
        given = {"tasks": content} if isinstance(content, list) else fields_of(content, str(path))
        self.heading = checked(_Heading, given, str(path))
        self.paths = [path]
        if isinstance(rows := self.heading.tasks, str):
            self.paths.append(path.parent / rows)
            rows = read_records(self.paths[-1], TaskEntry.model_fields)
        shared = {name: value for name, value in given.items() if name in _Shared.model_fields}
        self.tasks = by_id(rows, self.paths[-1], "task", lambda own, where: self._task(shared, own, where))

    def _task(self, shared: dict[str, Any], own: dict[str, Any], where: str) -> TaskEntry:
        """A task's own settings replace the suite's, but its hooks and parameters add to them."""
        task = checked(TaskEntry, shared | own, where)
        added = {name: getattr(self.heading, name) + getattr(task, name) for name in _ADDED_UP if name in own}
        task = task.model_copy(update=added | {"parameters": self.heading.parameters | task.parameters})
        for name, parameter in task.parameters.items():
            for split in (split for split in task.splits if isinstance(parameter, dict) and split not in parameter):
                raise SetupError(f"{where} is in the split {split}, for which {name} has no values.")
        return task
