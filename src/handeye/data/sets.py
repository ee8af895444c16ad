"""A data set: a folder of Parquet files that is read a sample at a time, and only ever appended to.

`samples/N.parquet` holds each sample as JSON, with the place of each of its images in `images/`. `index.json` names
the files that are whole, so a kill leaves the set as it was at its last commit.
"""

import json
import random
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate
from pathlib import Path
from typing import Any, Self

import pyarrow as pa
import pyarrow.parquet as pq
from pydantic import BaseModel, TypeAdapter, ValidationError

from handeye.assembly.settings import user_path
from handeye.core.errors import SetupError
from handeye.core.files import make_private_folder, write_whole
from handeye.data.samples import Demonstration, Sample, frames_of, text_of

FORMAT = 1
INDEX_FILE = "index.json"
CARD_FILE = "README.md"
PART_BYTES = 32 << 20
PART_SAMPLES = 5000
_GROUP_ROWS = {"samples": 16, "images": 8}  # the least that can be read
_SCHEMAS = {
    "samples": pa.schema(
        {
            **dict.fromkeys(("id", "kind", "domain", "text"), pa.string()),
            "steps": pa.int32(),
            "sample": pa.string(),
            "images": pa.list_(pa.struct({"name": pa.string(), "part": pa.int32(), "row": pa.int32()})),
        }
    ),
    "images": pa.schema(
        {"name": pa.string(), "image": pa.struct({"bytes": pa.binary(), "path": pa.string()})},
        {"huggingface": json.dumps({"info": {"features": {"image": {"_type": "Image"}}}})},
    ),
}
_CARD = """\
---
configs:
- {config_name: samples, default: true, data_files: samples/*.parquet}
- {config_name: images, data_files: images/*.parquet}
---
Training data for GUI agents, made by handeye.
"""
_SAMPLE: TypeAdapter[Sample] = TypeAdapter(Sample)


class Index(BaseModel):
    format: int = FORMAT
    parts: list[int] = []  # the number of samples in each
    kinds: Counter[str] = Counter()
    domains: Counter[str] = Counter()
    steps: int = 0
    images: int = 0
    dropped: Counter[str] = Counter()  # by reason
    # How far the stage that writes it has come.
    units: int = 0
    size: int = 0
    complete: bool = False

    @classmethod
    def read(cls, folder: Path) -> Self:
        try:
            stored = json.loads((folder / INDEX_FILE).read_bytes())
            if stored["format"] > FORMAT:
                raise SetupError(f"{folder} was written by a newer handeye. Upgrade to open it.")
            return cls.model_validate(stored)
        except OSError:
            raise SetupError(f"{folder} is not a data set: it has no {INDEX_FILE}.") from None
        except (ValueError, KeyError, TypeError):
            raise SetupError(f"{folder / INDEX_FILE} is damaged.") from None


class DataSet:
    """The samples that were committed when it was opened. Frames are read when they are used."""

    def __init__(self, path: str | Path) -> None:
        self.path = user_path(path).resolve()
        self.index = Index.read(self.path)
        self.kinds, self.domains = self.index.kinds, self.index.domains
        self._starts = [0, *accumulate(self.index.parts)]

    def __len__(self) -> int:
        return self._starts[-1]

    def __getitem__(self, position: int) -> Sample:
        position = range(len(self))[position]
        row = _row(self.path, "samples", *self._place(position))
        images = {each["name"]: _StoredImage(self.path, each["part"], each["row"]) for each in row["images"]}
        try:
            return _SAMPLE.validate_json(row["sample"], context={"images": _Album(images)})
        except (ValidationError, KeyError):
            raise SetupError(f"Sample {position} of {self.path} is damaged.") from None

    def __iter__(self) -> Iterator[Sample]:
        return map(self.__getitem__, range(len(self)))

    def column(self, name: str) -> Iterator[Any]:
        """`id`, `kind`, `domain`, `text` or `steps` of every sample, or `sample`, which is its JSON."""
        for part in range(len(self.index.parts)):
            yield from _column(_file(self.path, "samples", part), name)

    def shuffled(self, positions: Iterable[int], rng: random.Random) -> Iterator[int]:
        """A random order that is as quick to read as the stored one: what is read together stays together."""
        parts: dict[int, dict[int, list[int]]] = defaultdict(lambda: defaultdict(list))
        for position in positions:
            part, row = self._place(position)
            parts[part][row // _GROUP_ROWS["samples"]].append(position)
        for groups in rng.sample(list(parts.values()), len(parts)):
            for group in rng.sample(list(groups.values()), len(groups)):
                yield from group

    def _place(self, position: int) -> tuple[int, int]:
        part = bisect_right(self._starts, position) - 1
        return part, position - self._starts[part]

    @property
    def fingerprint(self) -> str:
        """For the settings of a job that reads this set, so that it does not resume on another."""
        return f"{self.path}: {len(self)} samples, {self.index.steps} steps, the last {self and self[-1].id}"


@dataclass(frozen=True)
class Packed:
    """A sample that is ready to be stored, and cheap to send between processes."""

    row: dict[str, Any]
    images: dict[str, bytes]

    @classmethod
    def of(cls, sample: Sample) -> Self:
        row = {
            "id": sample.id,
            "kind": sample.kind,
            "domain": sample.domain,
            "text": text_of(sample),
            "steps": len(sample.steps) if isinstance(sample, Demonstration) else 0,
            "sample": sample.model_dump_json(),
        }
        return cls(row, {frame.filename: frame.read() for frame in set(frames_of(sample))})


class Writer:
    """Starts a set, or goes on with one. Leaving its `with` block commits."""

    def __init__(self, path: str | Path) -> None:
        self.path = user_path(path).resolve()
        if not (self.path / INDEX_FILE).exists():
            make_private_folder(self.path)
            write_whole(self.path / INDEX_FILE, Index().model_dump_json())
        write_whole(self.path / CARD_FILE, _CARD)
        stored = DataSet(self.path)
        self.index = stored.index
        self._ids = set(stored.column("id"))
        self._places = {
            name: (part, row)
            for part in range(len(self.index.parts))
            if (file := _file(self.path, "images", part)).exists()
            for row, name in enumerate(_column(file, "name"))
        }
        self._rows: dict[str, list[dict[str, Any]]] = {table: [] for table in _SCHEMAS}
        self._bytes = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.commit()

    @property
    def is_full(self) -> bool:
        return self._bytes >= PART_BYTES or len(self._rows["samples"]) >= PART_SAMPLES

    def add(self, sample: Sample) -> bool:
        """False, and counted as dropped, if the set has a sample with that id."""
        is_new = self.hold(Packed.of(sample))
        if self.is_full:
            self.commit()
        return is_new

    def hold(self, packed: Packed) -> bool:
        """As `add`, but it never commits."""
        row, index, images = packed.row, self.index, self._rows["images"]
        if row["id"] in self._ids:
            index.dropped["duplicate"] += 1
            return False
        self._ids.add(row["id"])
        places = []
        for name, content in sorted(packed.images.items()):
            if name not in self._places:
                self._places[name] = len(index.parts), len(images)
                images.append({"name": name, "image": {"bytes": content, "path": name}})
                index.images += 1
                self._bytes += len(content)
            places.append((name, *self._places[name]))
        self._rows["samples"].append(row | {"images": places})
        self._bytes += len(row["sample"])
        index.kinds[row["kind"]] += 1
        index.domains[row["domain"]] += 1
        index.steps += row["steps"]
        return True

    def discard(self) -> None:
        """Leave nothing behind of a set that has no samples."""
        for name in (INDEX_FILE, CARD_FILE):
            (self.path / name).unlink()

    def commit(self) -> None:
        for table, rows in self._rows.items():
            file = _file(self.path, table, len(self.index.parts))
            file.unlink(missing_ok=True)  # a kill may have left one that the index does not name
            if rows:
                sink = pa.BufferOutputStream()
                pq.write_table(
                    pa.Table.from_pylist(rows, _SCHEMAS[table]),
                    sink,
                    row_group_size=_GROUP_ROWS[table],
                    compression="zstd",
                    use_dictionary=False,
                    write_statistics=False,
                )
                write_whole(file, sink.getvalue().to_pybytes())
        if self._rows["samples"]:
            self.index.parts.append(len(self._rows["samples"]))
        self._rows, self._bytes = {table: [] for table in _SCHEMAS}, 0
        write_whole(self.path / INDEX_FILE, self.index.model_dump_json())


@dataclass(frozen=True)
class _StoredImage:
    folder: Path
    part: int
    row: int

    def read_bytes(self) -> bytes:
        return bytes(_row(self.folder, "images", self.part, self.row)["image"]["bytes"])


@dataclass(frozen=True)
class _Album:
    """What frames take for their folder."""

    images: dict[str, _StoredImage]

    def __truediv__(self, name: str) -> _StoredImage:
        return self.images[name]


@lru_cache(64)
def _file(folder: Path, table: str, part: int) -> Path:
    return folder / table / f"{part:06}.parquet"


def _row(folder: Path, table: str, part: int, row: int) -> dict[str, Any]:
    file = _file(folder, table, part)
    group, offset = divmod(row, _GROUP_ROWS[table])
    try:
        return _group(file, file.stat().st_mtime_ns, group)[offset]
    except (OSError, pa.ArrowException, IndexError) as error:
        raise SetupError(f"{file} is missing or damaged: {error}") from None


def _column(file: Path, name: str) -> list[Any]:
    try:
        with pq.ParquetFile(file) as opened:
            return list(opened.read([name], use_threads=False)[name].to_pylist())
    except (OSError, pa.ArrowException) as error:
        raise SetupError(f"{file} is missing or damaged: {error}") from None


# No file stays open, so a set can be read from threads and forked processes.
@lru_cache(16)
def _group(file: Path, changed: int, group: int) -> list[dict[str, Any]]:
    with pq.ParquetFile(file, metadata=_footer(file, changed)) as opened:
        return list(opened.read_row_group(group, use_threads=False).to_pylist())


@lru_cache(64)
def _footer(file: Path, changed: int) -> Any:
    return pq.read_metadata(file)
