"""Data sets for other trainers: a row for each trained step, of which only the last reply is to be learned."""

import itertools
import json
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, Literal, get_args

import pyarrow as pa
import pyarrow.parquet as pq

from handeye.assembly.settings import user_path
from handeye.core import registry
from handeye.core.base import Frozen, listed
from handeye.core.errors import ContextOverflow, SetupError
from handeye.core.files import whole_folder
from handeye.core.messages import ContextBudget, Message
from handeye.core.protocols import Dialect
from handeye.data.exchanges import Exchange, due, exchanges
from handeye.data.samples import Exercise, Sample
from handeye.data.sets import DataSet
from handeye.dialects.handeye import HandeyeNative

Trainer = Literal["trl", "llama-factory", "ms-swift"]

ROWS_AT_ONCE = 200
_TAG = re.compile(r"<(image|video|audio|ref-object|bbox)>")  # which those trainers replace, with no way to quote one
_TURNS = pa.list_(
    pa.struct({"role": pa.string(), "content": pa.list_(pa.struct({"type": pa.string(), "text": pa.string()}))})
)
_TRL = pa.schema(
    {
        "prompt": _TURNS,
        "completion": _TURNS,
        "images": pa.list_(pa.struct({"bytes": pa.binary(), "path": pa.string()})),
    },
    {"huggingface": json.dumps({"info": {"features": {"images": [{"_type": "Image"}]}}})},
)
_REGISTRY = {
    "file_name": "train.jsonl",
    "formatting": "sharegpt",
    "columns": {"messages": "messages", "images": "images"},
    "tags": {"role_tag": "role", "content_tag": "content"} | {f"{r}_tag": r for r in ("user", "assistant", "system")},
}


class Exported(Frozen):
    path: Path
    written: int
    dropped: int
    reasons: dict[str, int]
    joined: int  # rows in which neighbouring turns of one role were made one


def export(
    sets: str | Path | Sequence[str | Path],
    out: str | Path,
    trainer: Trainer,
    dialect: str = "handeye",
    budget: ContextBudget | None = None,
    on_sample: Callable[[], None] = lambda: None,
) -> Exported:
    """The folder appears when it is whole. Its rows name their images by absolute path."""
    if trainer not in get_args(Trainer):
        raise SetupError(f"Unknown trainer {trainer!r}. Choose from: {', '.join(get_args(Trainer))}.")
    speaker, path = registry.load("dialect", dialect)(), user_path(out).resolve()
    if isinstance(speaker, HandeyeNative):
        raise SetupError(f"{dialect} is for a chat API's own tool calls. To train on it, use the dialect handeye.")
    samples = itertools.chain.from_iterable([DataSet(each) for each in listed(sets)])
    reasons, tally = Counter[str](), Counter[str]()
    with whole_folder(path, private=True) as draft:
        (draft / "images").mkdir()

        def rows() -> Iterator[dict[str, Any]]:
            for sample in samples:
                for exchange in _said(sample, speaker, budget or ContextBudget(), reasons):
                    messages = [*exchange.request.messages, Message(role="assistant", parts=(exchange.reply,))]
                    if trainer != "trl" and any(_TAG.search(message.text) for message in messages):
                        reasons["its text holds a tag such as <image>"] += 1
                        continue
                    frames = [frame for message in messages for frame in message.frames]
                    for frame in (frame for frame in frames if not (draft / "images" / frame.filename).exists()):
                        (draft / "images" / frame.filename).write_bytes(frame.read())
                    images = [str(path / "images" / frame.filename) for frame in frames]
                    row = _for_trl(messages, images) if trainer == "trl" else _tagged(messages, images)
                    tally.update(written=1, joined=len(row.get("messages", messages)) < len(messages))
                    yield row
                on_sample()

        if trainer == "trl":
            _write_parquet(draft / "train.parquet", rows())
        else:
            with (draft / "train.jsonl").open("w", encoding="utf-8", newline="\n") as file:
                file.writelines(json.dumps(row, ensure_ascii=False) + "\n" for row in rows())
        if trainer == "llama-factory":
            (draft / "dataset_info.json").write_text(json.dumps({"handeye": _REGISTRY}, indent=1), encoding="utf-8")
        if not tally["written"]:
            raise SetupError(f"Nothing can be exported in the dialect {dialect}: {', '.join(reasons) or 'no samples'}.")
    return Exported(path=path, **tally, dropped=reasons.total(), reasons=dict(reasons))


def _said(sample: Sample, dialect: Dialect, budget: ContextBudget, reasons: Counter[str]) -> list[Exchange]:
    try:
        said = exchanges(sample, dialect, budget)
        reason = (
            "a task, which is played and not imitated" if isinstance(sample, Exercise) else "the dialect cannot say it"
        )
    except ContextOverflow:
        said, reason = [], "it does not fit the context"
    if unsaid := due(sample) - len(said):
        reasons[reason] += unsaid
    return said


def _for_trl(messages: Sequence[Message], images: Sequence[str]) -> dict[str, Any]:
    def turn(message: Message) -> dict[str, Any]:
        parts = [
            {"type": "text", "text": part} if isinstance(part, str) else {"type": "image"} for part in message.parts
        ]
        return {"role": message.role, "content": parts}

    *prompt, reply = map(turn, messages)
    return {"prompt": prompt, "completion": [reply], "images": [{"path": path} for path in images]}


def _tagged(messages: Sequence[Message], images: Sequence[str]) -> dict[str, Any]:
    """These trainers need the user and the assistant to take turns."""

    def text(message: Message) -> str:
        return "".join(part if isinstance(part, str) else "<image>" for part in message.parts)

    turns = itertools.groupby(messages, lambda message: message.role)
    return {"messages": [{"role": role, "content": "\n".join(map(text, run))} for role, run in turns], "images": images}


def _write_parquet(file: Path, rows: Iterable[dict[str, Any]]) -> None:
    with pq.ParquetWriter(file, _TRL, compression="zstd") as writer:
        while batch := list(itertools.islice(rows, ROWS_AT_ONCE)):
            writer.write_table(pa.Table.from_pylist(batch, _TRL))
