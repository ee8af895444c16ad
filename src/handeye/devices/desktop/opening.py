"""What `open` may open. The gate lets it pass unasked, so it must never run what a model wrote or downloaded."""

import asyncio
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from handeye.core.errors import ActionFailed
from handeye.core.hosts import endpoint
from handeye.core.wording import quoted
from handeye.devices.desktop.system import System

_DOCUMENTS = frozenset(
    "csv tsv xls xlsx ods doc docx odt rtf txt md log json pdf epub ppt pptx odp odg "  # noqa: SIM905
    "png jpg jpeg gif webp bmp tif tiff mp3 wav ogg flac mp4 mkv webm mov".split()
)


async def open_target(system: System, target: str, workspace: Path) -> None:
    """A web address, a document in the workspace, or an installed app."""
    if not target.isprintable():
        raise ActionFailed("That is no name of an app or a file.")
    if endpoint(target):
        return await system.open_document(target, workspace)
    try:
        path = (workspace / target).resolve()
        is_file = path.is_relative_to(workspace.resolve()) and path.is_file()
    except (OSError, RuntimeError):
        is_file = False
    is_document = is_file and path.suffix[1:].lower() in _DOCUMENTS
    if is_document:
        return await system.open_document(str(path), workspace)
    if is_file:
        raise ActionFailed(f"Only documents are opened, not what could be a program: {', '.join(sorted(_DOCUMENTS))}.")
    if "/" in target or "\\" in target or path.suffix[1:].lower() in _DOCUMENTS:
        raise ActionFailed(f"{quoted(target)} is neither a file in the workspace nor an http or https address.")
    return await system.open_app(target, workspace)


async def launch(command: Sequence[str], workspace: Path, environment: Mapping[str, str]) -> None:
    """Run the system's launcher, which ends once the app has been started."""
    with tempfile.TemporaryFile() as errors:  # a pipe would be held open by the app
        try:
            launcher = await asyncio.create_subprocess_exec(
                *command,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=errors,
                cwd=workspace,
                env=environment,
                start_new_session=True,
            )
        except OSError as error:
            raise ActionFailed(f"{command[0]}, which opens apps, could not be started: {error.strerror}.") from None
        if await launcher.wait():
            errors.seek(0)
            raise ActionFailed(f"It could not be opened: {errors.read(500).decode(errors='replace').strip()}")
