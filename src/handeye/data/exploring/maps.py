"""What is known of an app: its function tree, its subtask graph, and notes."""

import itertools
import random
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BaseModel, Field, JsonValue, ValidationError

from handeye.core.base import explain
from handeye.core.errors import SetupError
from handeye.core.reading import read_text

MAP_FILE = "map.json"
MAX_PATH = 4

Line = Annotated[str, Field(pattern=r"\S", max_length=1000), AfterValidator(lambda text: " ".join(text.split()))]


class Function(BaseModel):
    path: Annotated[tuple[Line, ...], Field(min_length=2, max_length=4)]  # from an area of the app down to this
    how: Line
    control: Line  # the words on the control that leads to it
    tried: bool = False

    @property
    def name(self) -> str:
        return " > ".join(self.path)


class Subtask(BaseModel):
    name: Line
    instruction: Line  # with {slots}
    checkpoint: Line  # what shows that it is done
    then: list[Line] = []
    starts: bool = True
    ends: bool = True


class Findings(BaseModel):
    title: Line
    functions: list[Function] = Field([], max_length=500)
    subtasks: list[Subtask] = Field([], max_length=200)
    notes: list[Line] = Field([], max_length=200)
    facts: list[Line] = Field([], max_length=500)  # about the data in it
    unexplored: list[Line] = Field([], max_length=30)


class AppMap(Findings):
    format: Literal[1] = 1
    place: dict[str, JsonValue]  # the device and start, as a suite's file gives them

    @classmethod
    def read(cls, path: Path) -> Self:
        file = path / MAP_FILE if path.is_dir() else path
        try:
            return cls.model_validate_json(read_text(file))
        except ValidationError as error:
            raise SetupError(f"{file} is not a map from `handeye data explore`: {explain(error)}") from None

    def extended(self, found: Findings) -> "AppMap":
        """An entry replaces the one of its name."""
        subtasks = {each.name: each for each in (*self.subtasks, *found.subtasks)}
        return self.model_copy(
            update={
                "title": found.title,
                "functions": list({each.name: each for each in (*self.functions, *found.functions)}.values()),
                "subtasks": [
                    each.model_copy(update={"then": [name for name in each.then if name in subtasks]})
                    for each in subtasks.values()
                ],
                "notes": list(dict.fromkeys([*self.notes, *found.notes])),
                "facts": list(dict.fromkeys([*self.facts, *found.facts])),
                "unexplored": found.unexplored,
            }
        )

    def walk(self, rng: random.Random) -> list[Subtask]:
        """A path of two or more from a start to an end, or else nothing."""
        by_name, starts = {each.name: each for each in self.subtasks}, [each for each in self.subtasks if each.starts]
        path, length = rng.sample(starts, min(len(starts), 1)), rng.randint(2, MAX_PATH)
        while path and (len(path) < length or not path[-1].ends):
            if not (
                onward := [by_name[name] for name in path[-1].then if name in by_name and by_name[name] not in path]
            ):
                break
            path.append(rng.choice(onward))
        return path if len(path) > 1 and path[-1].ends else []

    def as_notes(self) -> str:
        """A section for each area, since notes are looked up by section. The app's data is left out: it goes stale."""
        sections = [f"# {self.title}\n" + "".join(f"- {note}\n" for note in self.notes)]
        ordered = sorted(self.functions, key=lambda each: each.path)
        for area, functions in itertools.groupby(ordered, lambda each: each.path[0]):
            lines = (
                f"- {' > '.join(each.path[1:])}: {each.how}{' (Not tried.)' * (not each.tried)}\n" for each in functions
            )
            sections.append(f"## {self.title}: {area}\n{''.join(lines)}")
        return "\n".join(sections)

    def told(self) -> str:
        return self.model_dump_json(exclude={"format", "place"})
