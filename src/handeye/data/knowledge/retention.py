"""General questions with the base model's own right answers, which keep it from forgetting while it is trained."""

import re
from collections.abc import Iterator
from decimal import Decimal
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, ClassVar

from pydantic import BaseModel, ConfigDict, Field

from handeye.assembly.settings import UserPath
from handeye.core.errors import SetupError
from handeye.core.images import as_shown
from handeye.core.messages import Message, Request
from handeye.data.authors import Author, UnitByUnit
from handeye.data.playing import identity
from handeye.data.samples import Chat
from handeye.data.stage import Dropped
from handeye.sandbox.tasks.effects import plain
from handeye.sandbox.tasks.problem import is_right
from handeye.suites.records import FileName, checked, fields_of, read_records

ENDING = '\n\nEnd with a line of the form "Answer: ...".'
TEMPERATURE = 0.7  # so that a second attempt differs from the first
_FINAL = re.compile(r"^[\s*#]*(?:final answer|answer|答案)[\s*]*[:：](.+)$", re.IGNORECASE | re.MULTILINE)


class Question(BaseModel):
    model_config = ConfigDict(str_strip_whitespace=True)

    question: str = Field(min_length=1)
    answer: str = Field(min_length=1)
    image: FileName | None = None  # a path from the file's folder


class Retention(UnitByUnit):
    name: ClassVar[str] = "retention"
    patience: ClassVar[int] = 200

    source: UserPath
    attempts: Annotated[int, Field(ge=1, le=32)] = 4

    @cached_property
    def questions(self) -> list[Question]:
        if not (found := list(_read(self.source))):
            raise SetupError(f"{self.source} holds no questions.")
        return found

    def settings(self) -> dict[str, Any]:
        return super().settings() | {"source": identity(self.questions)}

    def units(self) -> list[Question]:
        return self.questions

    async def make(self, author: Author, unit: Question) -> list[Chat | Dropped]:
        pictures = [as_shown(self.source.parent / unit.image)] if unit.image else []
        messages = (Message(role="user", parts=(*pictures, unit.question + ENDING)),)
        sampling = author.sampling()
        if sampling.temperature is None:
            sampling = sampling.model_copy(update={"temperature": TEMPERATURE})
        for attempt in range(1, self.attempts + 1):
            reply = await author.model.complete(Request(messages=messages, sampling=sampling))
            if not reply.truncated and _is_right(reply.text, unit.answer):
                text = f"<think>\n{reply.reasoning}\n</think>\n\n{reply.text}" if reply.reasoning else reply.text
                provenance: dict[str, Any] = {"by": author.model.name, "file": self.source.name, "attempt": attempt}
                name = identity(unit.question, [picture.hash for picture in pictures])
                return [Chat(id=name, domain="retention", provenance=provenance, messages=messages, reply=text)]
        return [Dropped("never answered rightly")]


def _is_right(reply: str, answer: str) -> bool:
    if not (finals := _FINAL.findall(re.split(r"</think>", reply)[-1])):
        return False
    if re.fullmatch(r"-?\d+(,\d{3})*(\.\d+)?", answer):
        return is_right(finals[-1], Decimal(answer.replace(",", "")))
    # Signs inside an answer count: x+1 is not x-1.
    given, wanted = (plain(text).replace(" ", "").strip("*`$.。\"'") for text in (finals[-1], answer))
    return given in (wanted, f"({wanted})")


def _read(path: Path) -> Iterator[Question]:
    records = read_records(path, Question.model_fields)
    for number, record in enumerate(records if isinstance(records, list) else (), 1):
        where = f"Entry {number} of {path}"
        question = checked(Question, fields_of(record, where), where)
        if question.image and not (path.parent / question.image).is_file():
            raise SetupError(f"{where} names the image {question.image}, which does not exist.")
        yield question
