"""The steps of a plan."""

import contextlib
import hashlib
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from handeye.agent.gate.money import is_a_sum
from handeye.core.base import Frozen
from handeye.core.wording import quoted

Name = Annotated[str, Field(min_length=1, max_length=200, pattern=r"\S")]
Words = Annotated[str, Field(min_length=1, max_length=4000, pattern=r"\S")]


class Permit(Frozen):
    """One payment or booking, or one message. There is none for deleting: a screen seldom shows all that will go."""

    risk: Literal["pay", "send"]
    price: str = ""
    to: tuple[Name, ...] = ()
    values: tuple[Words, ...] = Field(min_length=1, max_length=20)  # what is sent, or what names the thing paid for
    files: tuple[Name, ...] = Field((), max_length=20)  # the names of a message's attachments

    @model_validator(mode="after")
    def _is_definite(self) -> Self:
        if self.risk == "pay" and not is_a_sum(self.price):
            raise ValueError("pay needs a price: one sum with its currency, such as $0.00")
        if self.risk == "send" and not self.to:
            raise ValueError("send needs its recipients in `to`")
        if self.risk == "pay" and self.files:
            raise ValueError("only send has files")
        return self

    def __str__(self) -> str:
        what = f"pay {self.price} for" if self.risk == "pay" else "send"
        to = f" to {' and '.join(map(quoted, self.to))}" if self.to else ""
        files = f" with {' and '.join(map(quoted, self.files))} attached" if self.files else ""
        return f"{what} {', '.join(map(quoted, self.values))}{files}{to}"


class Order(Frozen):
    """Work in one app on one device."""

    id: Name
    device: Name
    app: Name
    instruction: Words
    after: tuple[Name, ...] = ()  # the ids of the steps that must be done first
    permits: tuple[Permit, ...] = Field((), max_length=10)


class Enclosure(Frozen):
    """A file that a permit names, as it was when the plan was proposed."""

    path: Path
    digest: str

    @classmethod
    def of(cls, path: Path) -> Self | None:
        """None if it cannot be read."""
        with contextlib.suppress(OSError), path.open("rb") as file:
            return cls(path=path, digest=hashlib.file_digest(file, "sha256").hexdigest())
        return None


class Subtask(Order):
    enclosures: tuple[Enclosure, ...] = ()
    state: Literal["waiting", "begun", "done", "failed", "declined"] = "waiting"
    spent: tuple[int, ...] = ()  # the permits that were used, stored before their actions
    risked: tuple[str, ...] = ()  # every risky action that was let through, stored likewise
    result: str = ""
    run: Path | None = None

    @property
    def permissions(self) -> list[str]:
        """For the user, who can open the files before approving."""
        paths = {each.path.name: str(each.path) for each in self.enclosures}

        def about(name: str) -> str:
            return (
                f"{quoted(name)} is {quoted(paths[name])}" if name in paths else f"it asks again about {quoted(name)}"
            )

        return ["; ".join([str(permit), *map(about, permit.files)]) for permit in self.permits]

    @property
    def doubt(self) -> str:
        if not self.risked or self.state == "done":
            return ""
        return f"It did not finish, but this may have happened: {'; '.join(self.risked)}."
