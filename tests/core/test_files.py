import errno
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest import mock

import pytest
from PIL import Image

from handeye.core import registry
from handeye.core.errors import SetupError
from handeye.core.files import make_private_folder, whole_file, whole_folder, write_whole
from handeye.core.frames import Frame


def test_a_private_folder_is_ignored_by_git_and_keeps_an_existing_ignore_file(tmp_path):
    make_private_folder(tmp_path / "new")
    assert ((tmp_path / "new").stat().st_mode & 0o777, (tmp_path / "new/.gitignore").read_text()) == (0o700, "*\n")
    (tmp_path / ".gitignore").write_text("mine")
    make_private_folder(tmp_path)
    assert (tmp_path / ".gitignore").read_text() == "mine"


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    write_whole(tmp_path / "file", "old")
    with pytest.raises(UnicodeEncodeError):
        write_whole(tmp_path / "file", "\ud800")
    assert [(path.read_text(), path.stat().st_mode & 0o777) for path in tmp_path.iterdir()] == [("old", 0o600)]


def test_a_folder_appears_whole_and_replaces_another_only_if_told_to(tmp_path):
    out = tmp_path / "out"
    with pytest.raises(SetupError, match="holds other files"), whole_folder(out):
        write_whole(out / "theirs", "")
    with pytest.raises(ZeroDivisionError), whole_folder(out, replace=True) as draft:
        write_whole(draft / "half", str(1 / 0))
    assert sorted(tmp_path.rglob("*")) == [out, out / "theirs"]
    with whole_folder(out, replace=True) as draft:
        write_whole(draft / "ours", "")
    assert sorted(tmp_path.rglob("*")) == [out, out / "ours"]


def test_a_stop_while_folders_are_swapped_leaves_the_old_one(tmp_path, monkeypatch):
    write_whole(kept := tmp_path / "out/kept", "old")
    rename = Path.rename

    def stopped(source, target):
        if source == draft:
            raise KeyboardInterrupt
        rename(source, target)

    monkeypatch.setattr(Path, "rename", stopped)
    with pytest.raises(KeyboardInterrupt), whole_folder(kept.parent, replace=True) as draft:
        pass
    assert sorted(tmp_path.rglob("*")) == [kept.parent, kept]


def test_a_draft_stays_while_its_command_lives_and_goes_after_a_kill(tmp_path):
    script = (
        "from pathlib import Path; from handeye.core.files import whole_folder\n"
        "with whole_folder(Path('merged')) as draft: (draft / 'weights').touch(); input('begun\\n')"
    )
    (users_own := tmp_path / ".draft-of-a-letter").mkdir()
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script], cwd=tmp_path, **pipes) as command:
        command.stdout.readline()
        write_whole(tmp_path / "other", "")
        assert list(tmp_path.rglob("weights"))
        command.kill()
        command.wait()
    write_whole(tmp_path / "other", "")
    assert sorted(tmp_path.iterdir()) == [users_own, tmp_path / "other"]


def test_writers_in_one_folder_spare_each_others_drafts(tmp_path):
    files = [tmp_path / str(number) for number in range(100)]
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda file: write_whole(file, file.name), files))
    assert {file: file.read_text() for file in tmp_path.iterdir()} == {file: file.name for file in files}


def test_a_mount_point_is_refused_before_the_work(tmp_path, monkeypatch):
    monkeypatch.setattr("os.path.ismount", lambda path: path == tmp_path)
    with pytest.raises(SetupError, match="a folder inside it"), whole_folder(tmp_path):
        pytest.fail("The work began.")


def test_a_saved_frame_is_read_back_from_its_folder(tmp_path):
    frame = Frame.from_image(Image.new("RGBA", (30, 20), "red"))
    data = frame.read()
    frame.save(tmp_path)
    stored = Frame.model_validate_json(frame.model_dump_json(), context={"images": tmp_path})
    assert (stored, stored.read(), stored.image().size) == (frame, data, (30, 20))


def test_an_unknown_name_lists_the_known_ones():
    with pytest.raises(SetupError, match=r"Unknown device 'toaster'.*browser"):
        registry.load("device", "toaster")


def test_a_drive_without_locks_is_written_to_and_its_drafts_are_left_alone(tmp_path):
    with mock.patch("fcntl.flock", side_effect=OSError(errno.ENOLCK, "No locks")), whole_file(tmp_path / "a") as draft:
        draft.write_text("first")
        write_whole(tmp_path / "b", "second")
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"a": "first", "b": "second"}
