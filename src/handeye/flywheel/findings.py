"""Whose fault each failure was, and the model's causes in the order of their weight."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Literal, Self

from pydantic import ValidationError, model_validator

from handeye.core.base import Frozen, explain
from handeye.core.errors import SetupError
from handeye.core.reading import read_text

Blame = Literal["model", "environment", "task", "verifier", "unknown"]
Fault = Literal["knowledge", "confusion", "value", "constraint", "state", "verification", "format"]

FAULTS: dict[Fault, str] = {
    "knowledge": "does not know where or how this is done in the app",
    "confusion": "takes the right kind of action on the wrong item",
    "value": "types or answers the wrong text or number",
    "constraint": "breaks a condition of the task, or changes something else",
    "state": "loses track of what it has done, and repeats or undoes it",
    "verification": "ends the run without checking that the task is done",
    "format": "gives no usable reply",
}


class Attribution(Frozen):
    blame: Blame
    fault: Fault | None = None
    step: int | None = None  # counted from 1
    reason: str = ""
    by: str = "sandbox"  # or the judge's name

    @model_validator(mode="after")
    def _names_a_fault(self) -> Self:
        if self.blame == "model" and not self.fault:
            raise ValueError(f"the model's failure needs a fault, one of: {', '.join(FAULTS)}")
        return self


class Finding(Attribution):
    suite: str
    task: str
    seed: int | None
    area: str  # the task's app, if its suite tells; else the task
    instruction: str
    run: str | None  # its folder, relative to the round's


class Cause(Frozen):
    suite: str
    area: str
    fault: Fault
    findings: tuple[Finding, ...]

    def __str__(self) -> str:
        return f"{self.area}: {FAULTS[self.fault]}"


class Diagnosis(Frozen):
    """A reviewer may edit its file."""

    format: Literal[1] = 1
    complete: bool = False
    episodes: int = 0
    passed: int = 0
    findings: tuple[Finding, ...] = ()

    @classmethod
    def read(cls, file: Path) -> Self:
        try:
            return cls.model_validate_json(read_text(file)) if file.exists() else cls()
        except ValidationError as error:
            raise SetupError(f"{file} is not valid: {explain(error)}") from None


def ranked(findings: Iterable[Finding]) -> list[Cause]:
    """Only the model's own failures count. Of equally frequent causes, the one in the weaker area is first."""
    areas: dict[tuple[str, str], list[Finding]] = defaultdict(list)
    for finding in findings:
        if finding.blame == "model":
            areas[finding.suite, finding.area].append(finding)
    causes = [
        Cause(suite=suite, area=area, fault=fault, findings=alike)
        for (suite, area), failures in sorted(areas.items())
        for fault in FAULTS
        if (alike := tuple(each for each in failures if each.fault == fault))
    ]
    return sorted(causes, key=lambda cause: (-len(cause.findings), -len(areas[cause.suite, cause.area])))
