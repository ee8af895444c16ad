"""Grants kept for a task, so that a daily run does not ask every day. One file each, so runs cannot clash."""

import hashlib
from pathlib import Path
from typing import Literal, Self

from pydantic import ValidationError

from handeye.agent.gate.grants import GrantText
from handeye.core.base import Frozen
from handeye.core.errors import SetupError
from handeye.core.files import data_folder, write_whole
from handeye.core.hosts import site_of
from handeye.core.situation import Situation


class Routine(Frozen):
    """What makes two runs the same task: the same words, said of the same things."""

    task: str
    on: tuple[str, ...]  # devices, the first site or app, files and tools

    @classmethod
    def of(cls, start: Situation) -> Self:
        location = start.observation.location
        things = (
            *(device.name for device in start.offer.devices),
            site_of(location) or location,
            *sorted(str(path) for path in start.task.attachments),
            *sorted(tool.name for tool in start.offer.tools),
        )
        return cls(task=start.task.instruction, on=tuple(filter(None, things)))

    @property
    def id(self) -> str:
        return _digest(repr((self.task, self.on)))


class SavedGrant(Frozen):
    format: Literal[1] = 1
    routine: Routine
    grant: GrantText

    @property
    def id(self) -> str:
        return f"{self.routine.id}-{_digest(self.grant)}"


def save_grant(routine: Routine, grant: str) -> None:
    saved = SavedGrant(routine=routine, grant=grant)
    write_whole(_folder() / f"{saved.id}.json", saved.model_dump_json())


def saved_grants(routine: Routine | None = None) -> list[SavedGrant]:
    """Those of one routine, or all."""
    paths = _folder().glob(f"{routine.id}-*.json" if routine else "[!.]*.json")
    return [saved for saved in map(_read, sorted(paths)) if routine in (None, saved.routine)]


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
