"""A model that says what it was told to, for tests."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Self

from pydantic import TypeAdapter, ValidationError

from handeye.core.base import explain
from handeye.core.errors import ModelError, SetupError
from handeye.core.messages import Reply, Request
from handeye.core.reading import read_text
from handeye.models.text import well_formed

Line = str | Reply | BaseException


class Scripted:
    """Gives its replies in order. An exception is raised, and a function is called with the request."""

    name = "scripted"

    def __init__(self, replies: Iterable[Line | Callable[[Request], Line]]) -> None:
        if isinstance(replies, str):
            raise SetupError("Scripted takes a list of replies, not one string.")
        self._replies = iter(replies)
        self.requests: list[Request] = []

    @classmethod
    def from_file(cls, path: Path) -> Self:
        """Read a JSON list whose items are texts, or objects with the fields of a `Reply`."""
        try:
            return cls(TypeAdapter(list[str | Reply]).validate_json(read_text(path)))
        except ValidationError as error:
            raise SetupError(f"The script {path} must be a JSON list of replies: {explain(error)}") from None

    async def complete(self, request: Request) -> Reply:
        self.requests.append(request)
        line = next(self._replies, None)
        if line is None:
            raise ModelError(f"The script has no reply left for request {len(self.requests)}.")
        if callable(line):
            line = line(request)
        if isinstance(line, BaseException):
            raise line
        return line if isinstance(line, Reply) else Reply(text=well_formed(line), served_by=self.name)

    async def close(self) -> None:
        pass
