"""Files that hold a user's data: private to them, and never half written."""

import tempfile
from pathlib import Path

import platformdirs

DRAFT_PREFIX = ".draft-"


def data_folder() -> Path:
    return platformdirs.user_data_path("handeye", appauthor=False)


def make_private_folder(path: Path) -> None:
    """Create a folder that only its owner can enter and that git ignores."""
    path.mkdir(mode=0o700, parents=True, exist_ok=True)
    if not (ignore := path / ".gitignore").exists():
        ignore.write_text("*\n", encoding="utf-8")


def write_whole(path: Path, content: str | bytes) -> None:
    """Replace a file in one move. Only its owner can read it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=DRAFT_PREFIX) as folder:
        draft = Path(folder) / path.name
        draft.touch(mode=0o600)
        if isinstance(content, bytes):
            draft.write_bytes(content)
        else:
            draft.write_text(content, encoding="utf-8")
        draft.replace(path)
