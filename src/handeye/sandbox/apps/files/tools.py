"""What Files offers as tools."""

from handeye.core.errors import ActionFailed
from handeye.sandbox.apps.files import disk
from handeye.sandbox.apps.files.data import app
from handeye.sandbox.records import File
from handeye.sandbox.ui.ui import Invalid
from handeye.sandbox.world import World


@app.tool(read_only=True)
def find_files(world: World, containing: str = "") -> dict[str, int]:
    """The paths that contain this text, each with its file's size in bytes."""
    return {file.path: len(file.data) for file in world[File] if containing.casefold() in file.path.casefold()}


@app.tool()
def move_file(world: World, path: str, folder: str) -> None:
    """Move a file into a folder that exists. Both are given from the home folder, such as Documents/plan.txt."""
    if not world[File].where(path=path):
        raise ActionFailed(f"There is no file {path!r}.")
    if (folder := folder.strip("/")) not in disk.folders(world):
        raise ActionFailed(f"There is no folder {folder!r}.")
    try:
        disk.move(world, path, folder)
    except Invalid as problem:
        raise ActionFailed(problem.message) from None
