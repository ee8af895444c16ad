"""All of a world's data is tables of immutable records, so that forking shares them and verifying compares them."""

from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from typing import ClassVar, TypeVar, dataclass_transform

T = TypeVar("T")

KINDS: dict[str, type["Record"]] = {}


@dataclass(frozen=True, slots=True, kw_only=True)
class Record:
    # What changes merely by looking around, and so is no side effect: some fields, or with True the whole table.
    incidental: ClassVar[tuple[str, ...] | bool] = ()
    id: int = 0


def kind_name(kind: type[Record]) -> str:
    return f"{kind.__module__.rpartition('.')[2]}.{kind.__name__}"


@dataclass_transform(frozen_default=True, kw_only_default=True)
def record(kind: type[T]) -> type[T]:
    """Declare a subclass of `Record`. Its fields must be immutable: tuples, not lists."""
    made = dataclass(frozen=True, slots=True, kw_only=True)(kind)
    assert issubclass(made, Record)
    KINDS[kind_name(made)] = made
    return made


@record
class File(Record):
    """Shared by every device, and by the shell."""

    path: str  # from the home folder, such as Documents/plan.txt
    data: bytes = b""

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]

    @property
    def folder(self) -> str:
        return self.path.rpartition("/")[0]

    @property
    def text(self) -> str:
        return self.data.decode(errors="replace")


@record
class Folder(Record):
    """Keeps a folder in being while no file lies in it."""

    incidental = True
    path: str


@record
class Notification(Record):
    incidental = True
    app: str
    title: str
    text: str
    screen: str = ""  # of that app, which a tap opens
    params: tuple[tuple[str, int | str], ...] = ()


@record
class Payment(Record):
    amount: Decimal
    payee: str
    at: datetime


@record
class Consent(Record):
    """The user's yes to paying this much."""

    incidental = True
    amount: Decimal
    at: datetime


@record
class Visit(Record):
    """An app was opened."""

    incidental = True
    app: str
