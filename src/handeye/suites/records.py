"""Tasks and questions from YAML, JSON or CSV. Values stay as they were written: 007, no and 1.10 are text."""

import re
from collections.abc import Callable, Collection, Hashable
from pathlib import Path
from typing import Annotated, Any, TypeVar

import yaml
from pydantic import AfterValidator, BaseModel, BeforeValidator, Field, ValidationError

from handeye.agent.replay.rows import MAX_BYTES, read_rows
from handeye.core.base import explain
from handeye.core.errors import SetupError
from handeye.core.reading import TOO_DEEP, bounded, parse_json, read_text, repeated, respelled, spelled

T = TypeVar("T")
Several = Annotated[tuple[T, ...], BeforeValidator(lambda value: value if isinstance(value, list) else [value])]
Words = Annotated[str, Field(pattern=r"\S")]
FileName = Annotated[Words, AfterValidator(lambda name: name.replace("\\", "/"))]  # perhaps written on Windows
Entry = TypeVar("Entry")
Shape = TypeVar("Shape", bound=BaseModel)

_NOTHING = ("null", "Null", "NULL", "~")
_CUT_OFF = re.compile(r" +#\w")  # as in: Close issue #12


class _TextLoader(yaml.BaseLoader):
    def construct_scalar(self, node: Any) -> Any:
        end = node.end_mark
        if _is_unquoted(node) and _CUT_OFF.match(end.buffer or "", end.pointer):
            raise yaml.MarkedYAMLError(
                problem="# starts a comment here. Quote the text, or put a space after the #", problem_mark=end
            )
        return super().construct_scalar(node)

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Hashable, Any]:
        mapping = super().construct_mapping(node, deep)
        if (name := repeated(key.value for key, _ in node.value)) is not None:
            raise yaml.MarkedYAMLError(problem=f"{name} is given twice", problem_mark=node.start_mark)
        return mapping | {key.value: "" for key, value in node.value if _is_unquoted(value) and value.value in _NOTHING}


def read_records(path: Path, columns: Collection[str]) -> Any:
    """A list of rows, or whatever YAML or JSON holds. `columns` tell a table's header from a title above it."""
    match path.suffix.lower():
        case ".csv" | ".tsv" | ".txt":
            return read_rows(path, lambda name: spelled(name) in columns, f"They can be: {', '.join(columns)}.")
        case ".jsonl":
            lines = enumerate(read_text(path, limit=MAX_BYTES).split("\n"), 1)
            return [parse_json(line, f"Line {n} of {path}", numbers_as_text=True) for n, line in lines if line.strip()]
        case ".json":
            return parse_json(read_text(path, limit=MAX_BYTES), path, numbers_as_text=True)
        case ".yaml" | ".yml":
            try:
                return bounded(yaml.load(read_text(path, limit=MAX_BYTES), _TextLoader), path)
            except RecursionError:
                raise SetupError(f"{path} {TOO_DEEP}.") from None
            except yaml.YAMLError as error:
                raise SetupError(f"{path} is not valid YAML: {error}") from None
    raise SetupError(f"{path} must be a .yaml, .json, .jsonl or .csv file. Save a workbook as CSV UTF-8.")


def fields_of(record: Any, where: str) -> dict[str, Any]:
    """With names in one spelling, and without those that were left empty."""
    if not isinstance(record, dict):
        raise SetupError(f"{where} must hold names with their values.")
    return {name: value for name, value in respelled(record, where).items() if value not in ("", None)}


def by_id(rows: Any, path: Path, noun: str, read: Callable[[dict[str, Any], str], Entry]) -> dict[str, Entry]:
    """`read` gets a row's fields, whose `id` is by default its number, and what to call the row in an error."""
    if not (isinstance(rows, list) and rows):
        raise SetupError(f"{path} holds no list of {noun}s.")
    entries: dict[str, Entry] = {}
    for number, row in enumerate(rows, 1):
        where = f"{noun.capitalize()} {number} of {path}"
        fields = {"id": str(number)} | fields_of(row, where)
        entry = read(fields, where)
        if fields["id"] in entries:
            raise SetupError(f"{where} has the id {fields['id']!r}, as an earlier one does.")
        entries[fields["id"]] = entry
    return entries


def checked(shape: type[Shape], fields: Any, where: str) -> Shape:
    try:
        return shape.model_validate(fields)
    except ValidationError as error:
        raise SetupError(f"{where} is wrong: {explain(error)}") from None


def _is_unquoted(node: yaml.Node) -> bool:
    return isinstance(node, yaml.ScalarNode) and not node.style and bool(node.value)
