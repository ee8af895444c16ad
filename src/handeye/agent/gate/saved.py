"""Grants kept for a task, so that a daily run does not ask every day. One file each, so runs cannot clash."""

import hashlib
from pathlib import Path
from typing import Literal

from pydantic import ValidationError

from handeye.agent.gate.grants import GrantText
from handeye.core.base import Frozen
from handeye.core.errors import SetupError
from handeye.core.files import data_folder, write_whole


class SavedGrant(Frozen):
    format: Literal[1] = 1
    task: str
    grant: GrantText

    @property
    def id(self) -> str:
        return f"{_digest(self.task)}-{_digest(self.grant)}"


def save_grant(task: str, grant: str) -> None:
    saved = SavedGrant(task=task, grant=grant)
    write_whole(_folder() / f"{saved.id}.json", saved.model_dump_json())


def saved_grants(task: str | None = None) -> list[SavedGrant]:
    """Those of one task, which is known by its exact words, or all."""
    paths = _folder().glob("[!.]*.json" if task is None else f"{_digest(task)}-*.json")
    return [saved for saved in map(_read, sorted(paths)) if task in (None, saved.task)]


def revoke_grant(grant_id: str) -> None:
    paths = [path for path in _folder().glob("*.json") if path.stem == grant_id]
    if not paths:
        raise SetupError(f"There is no saved grant {grant_id!r}. `handeye grants` lists them.")
    paths[0].unlink()


def _read(path: Path) -> SavedGrant:
    try:
        return SavedGrant.model_validate_json(path.read_bytes())
    except ValidationError:
        raise SetupError(f"{path} is damaged, or from a newer handeye. Delete it to be asked again.") from None


def _folder() -> Path:
    return data_folder() / "grants"


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:8]
