"""Ways round a difference that a model found. They are kept apart from the run, which never changes."""

from pathlib import Path

from pydantic import ValidationError

from handeye.agent.replay.script import Script
from handeye.core.errors import SetupError
from handeye.core.files import data_folder, write_whole
from handeye.core.trajectory import Trajectory


def repairs_of(script: Script) -> list[Script]:
    """The newest first."""
    return [_read(path) for path in sorted(_folder(script).glob("[!.]*.json"), reverse=True)]


def keep_repair(script: Script, run: Trajectory, branches: tuple[str, int], given: set[str]) -> None:
    """Unless it would lose a parameter, or needs the model again at once."""
    repair = Script.of(run).model_copy(update={"branches": branches})
    rest = repair.moves[branches[1] :]
    if rest and given <= repair.parameters.keys() and (rest[0].parameter or None not in rest[0].texts.values()):
        write_whole(_folder(script) / f"{repair.id}.json", repair.model_dump_json())


def _read(path: Path) -> Script:
    try:
        return Script.model_validate_json(path.read_bytes())
    except ValidationError:
        raise SetupError(f"The repair {path} is damaged, or from a newer handeye. Delete it.") from None


def _folder(script: Script) -> Path:
    return data_folder() / "repairs" / script.id
