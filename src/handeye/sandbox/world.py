"""One sandbox: a value that can be forked, compared and stored."""

import copy
import dataclasses
import json
import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from decimal import Decimal
from functools import cache
from typing import Any, Generic, Literal, Self, TypeVar

from pydantic import ConfigDict, TypeAdapter

from handeye.core.errors import SetupError
from handeye.sandbox.interface import Interface
from handeye.sandbox.records import KINDS, Record, kind_name

FORMAT = 1

R = TypeVar("R", bound=Record)
T = TypeVar("T")
Split = Literal["train", "test"]
Language = Literal["en", "zh"]
Seeder = Callable[["World", random.Random], None]

SEEDERS: dict[type[Record], list[Seeder]] = {}


class Gone(LookupError):
    """A record does not exist any more. A screen that shows it closes."""


class Label(str):
    """Text in the world's language that remembers its English, by which code and reference solutions know it."""

    english: str


def some_language(rng: random.Random) -> Language:
    return "zh" if rng.random() < 0.3 else "en"


@dataclass(frozen=True, slots=True)
class Variant:
    """All that the seed decides besides the data."""

    seed: int
    split: Split
    language: Language
    dark: bool
    text_size: int
    phone_size: tuple[int, int]
    desktop_size: tuple[int, int]
    floating_button: bool  # else a page's main action is in its top bar
    labelled_icons: bool  # many real apps give their icons no name
    start: datetime

    @classmethod
    def of(cls, seed: int, split: Split = "train", language: Language | None = None) -> Self:
        rng = random.Random(f"{split} {seed}")
        drawn = some_language(rng)
        return cls(
            seed=seed,
            split=split,
            language=language or drawn,
            dark=rng.random() < 0.3,
            text_size=rng.choice([14, 15, 16]),
            phone_size=rng.choice([(412, 915), (412, 915), (393, 852), (360, 800)]),
            desktop_size=rng.choice([(1280, 800), (1366, 768), (1440, 900)]),
            floating_button=rng.random() < 0.6,
            labelled_icons=rng.random() < 0.85,
            start=datetime(2027, 1, 4, 8) + timedelta(days=rng.randrange(340), minutes=rng.randrange(600)),
        )


class Table(Generic[R]):
    """A world's records of one kind, in the order in which they were added."""

    def __init__(self, world: "World", kind: type[R]) -> None:
        self._world = world
        self._kind = kind

    def __iter__(self) -> Iterator[R]:
        return iter(list(self._world.rows(self._kind).values()))

    def __len__(self) -> int:
        return len(self._world.rows(self._kind))

    def __getitem__(self, id: int) -> R:
        if (found := self.get(id)) is None:
            raise Gone(f"{self._kind.__name__} {id}")
        return found

    def get(self, id: int) -> R | None:
        return self._world.rows(self._kind).get(id)

    def where(self, **fields: object) -> list[R]:
        rows = list(self)
        for name, value in fields.items():
            rows = [row for row in rows if getattr(row, name) == value]
        return rows

    def first(self, **fields: object) -> R:
        for row in self.where(**fields):
            return row
        raise Gone(f"{self._kind.__name__} with {fields}")


class World:
    """An app's data is made from the seed when it is first needed, and shared with every fork until it is changed."""

    def __init__(self, variant: Variant) -> None:
        self.variant = variant
        self.now = variant.start
        self.interfaces: dict[str, Interface] = {}
        self.clipboard = ""
        self.revision = 0  # grows with every change, so that what is computed from a world can be kept meanwhile
        self._seeded: dict[type[Record], dict[int, Any]] = {}
        self._changed: dict[type[Record], dict[int, Any]] = {}
        self._added = 100_000  # past the count of any seeded table

    def __getitem__(self, kind: type[R]) -> Table[R]:
        return Table(self, kind)

    def add(self, row: R) -> R:
        """Returns the record with its id. Ids are scattered, so that they do not show what a task has planted."""
        self._added += 1
        row = dataclasses.replace(row, id=100_000 + (self._added * 7919 + self.variant.seed) % 899_981)
        self._own(type(row))[row.id] = row
        return row

    def update(self, row: R, **changes: Any) -> R:
        row = dataclasses.replace(self[type(row)][row.id], **changes)
        self._own(type(row))[row.id] = row
        return row

    def remove(self, row: Record) -> None:
        self._own(type(row)).pop(row.id, None)

    def t(self, english: str, chinese: str) -> str:
        """The text in this world's language."""
        label = Label(chinese if self.variant.language == "zh" else english)
        label.english = english
        return label

    def words(self, pool: Sequence[T]) -> Sequence[T]:
        """This split's half of a pool, so that test tasks use words that training never saw."""
        return pool[self.variant.split == "test" :: 2]

    def money(self, amount: Decimal | int) -> str:
        return f"{self.t('$', '¥')}{amount:,.2f}"

    def rng(self, purpose: str) -> random.Random:
        return random.Random(f"{self.variant.split} {self.variant.seed} {purpose}")

    def fork(self) -> "World":
        twin = copy.copy(self)
        twin._changed = {kind: dict(rows) for kind, rows in self._changed.items()}
        twin.interfaces = copy.deepcopy(self.interfaces)
        return twin

    def changed_kinds(self) -> set[type[Record]]:
        return set(self._changed)

    def rows(self, kind: type[R]) -> dict[int, R]:
        if kind in self._changed:
            return self._changed[kind]
        if kind not in self._seeded:
            self._seed(kind)
        return self._seeded[kind]

    def to_json(self) -> str:
        tables = {kind_name(kind): _dump(list[kind], list(rows.values())) for kind, rows in self._changed.items()}  # type: ignore[valid-type]
        parts = {name: _dump(shape, getattr(self, name)) for name, shape in _PARTS.items()}
        return json.dumps({"format": FORMAT, "variant": _dump(Variant, self.variant), **parts, "tables": tables})

    @classmethod
    def from_json(cls, text: str) -> Self:
        try:
            stored = json.loads(text)
            if stored["format"] > FORMAT:
                raise SetupError("This world was stored by a newer handeye. Upgrade to open it.")
            world = cls(_load(Variant, stored["variant"]))
            for name, shape in _PARTS.items():
                setattr(world, name, _load(shape, stored[name]))
            for name, rows in stored["tables"].items():
                world._changed[KINDS[name]] = {row.id: row for row in _load(list[KINDS[name]], rows)}  # type: ignore[valid-type]
        except (ValueError, KeyError, TypeError) as error:
            raise SetupError(f"This is not a stored world, or an app of it is not loaded: {error}") from None
        return world

    def _own(self, kind: type[R]) -> dict[int, R]:
        self.revision += 1
        if kind not in self._changed:
            self._changed[kind] = dict(self.rows(kind))
        return self._changed[kind]

    def _seed(self, kind: type[Record]) -> None:
        # Seeders see other apps' data as it was seeded, so the result does not depend on when it is first needed.
        seeders = SEEDERS.get(kind, [])
        kinds = [other for other, theirs in SEEDERS.items() if any(seeder in theirs for seeder in seeders)] or [kind]
        scratch = World(self.variant)
        scratch._seeded, scratch._changed, scratch._added = self._seeded, {each: {} for each in kinds}, 0
        for seeder in dict.fromkeys(seeder for each in kinds for seeder in SEEDERS.get(each, [])):
            seeder(scratch, self.rng(f"{seeder.__module__} {seeder.__name__}"))
        self._seeded |= {each: scratch._changed[each] for each in kinds}


_PARTS: dict[str, Any] = {"now": datetime, "interfaces": dict[str, Interface], "clipboard": str, "_added": int}


@cache
def _adapter(shape: Any) -> TypeAdapter[Any]:
    return TypeAdapter(tuple[shape], config=ConfigDict(ser_json_bytes="base64", val_json_bytes="base64"))


def _dump(shape: Any, value: object) -> Any:
    return _adapter(shape).dump_python((value,), mode="json")[0]


def _load(shape: Any, value: object) -> Any:
    return _adapter(shape).validate_json(json.dumps([value]))[0]
