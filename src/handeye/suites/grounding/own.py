"""A user's own file of grounding examples."""

import re
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, ConfigDict, Field

from handeye.core.base import Frozen
from handeye.core.errors import SetupError
from handeye.core.suites import Provisions
from handeye.dialects.pointing import MAX_DESCRIPTION
from handeye.suites.grounding.suite import Example, GroundingSuite
from handeye.suites.grounding.targets import Rectangle, Region, region
from handeye.suites.records import FileName, checked, fields_of, read_records

FORMS = ("xyxy", "xywh", "polygon")
MAX_GROUP_VALUES = 50  # a column with more is a remark, not a way to break the score down


def _split(value: Any) -> Any:
    return re.findall(r"[^\s,;()\[\]]+", value) if isinstance(value, str) else value


Numbers = Annotated[tuple[float, ...], BeforeValidator(_split)]


class Row(Frozen):
    model_config = ConfigDict(extra="allow")

    id: str = ""
    image: FileName
    instruction: str = Field(pattern=r"\S", max_length=MAX_DESCRIPTION)
    xyxy: Numbers = ()
    xywh: Numbers = ()
    polygon: Numbers = ()
    absent: bool = False

    def target(self) -> Region | None:
        """Raises `ValueError`."""
        forms = [form for form in FORMS if getattr(self, form)]
        if len(forms) + self.absent != 1:
            raise ValueError("give exactly one of xyxy, xywh, polygon and absent. The name says what the numbers mean")
        if self.absent:
            return None
        target = region(forms[0], numbers := getattr(self, forms[0]))
        if max(numbers) <= 1:
            raise ValueError(f"{forms[0]} is in pixels, not in shares of the image")
        if isinstance(target, Rectangle) and (target.right <= target.left or target.bottom <= target.top):
            raise ValueError("the box is empty. xyxy is left, top, right, bottom; xywh is left, top, width, height")
        return target


class OwnGrounding(GroundingSuite):
    def __init__(self, detail: str = "", provisions: Provisions = Provisions()) -> None:
        if not detail:
            raise SetupError("Name the file of examples, as in grounding:examples.csv")
        path = Path(detail).expanduser().absolute()
        if not isinstance(records := read_records(path, list(Row.model_fields)), list):
            raise SetupError(f"{path} must hold a list of examples.")
        super().__init__((_example(record, number, path) for number, record in enumerate(records, 1)), path)
        values: dict[str, set[str]] = {}
        for example in self.examples.values():
            for name, value in example.groups.items():
                values.setdefault(name, set()).add(value)
        self._remarks = {name for name in values if len(values[name]) > MAX_GROUP_VALUES}

    def groups(self, task_id: str) -> dict[str, str]:
        return {name: value for name, value in super().groups(task_id).items() if name not in self._remarks}


def _example(record: Any, number: int, path: Path) -> Example:
    where = f"Example {number} of {path}"
    row = checked(Row, fields_of(record, where), where)
    try:
        target = row.target()
    except ValueError as error:
        raise SetupError(f"{where} is wrong: {error}.") from None
    groups = {name: value for name, value in (row.model_extra or {}).items() if isinstance(value, str)}
    return Example(row.id or str(number), path.parent / row.image, row.instruction, target, groups)
