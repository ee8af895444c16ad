import secrets
import tempfile

import psutil
import pytest

from handeye.core.actions import Shell
from handeye.core.errors import ActionFailed, SetupError, Unavailable
from handeye.core.trajectory import Task
from handeye.sandbox import shell
from handeye.sandbox.device import Sandbox
from handeye.sandbox.records import File, Folder
from handeye.sandbox.tasks.problem import Problem
from handeye.sandbox.tasks.subtask import Leg, Subtask
from handeye.sandbox.tasks.suite import Attempt
from handeye.sandbox.world import Variant, World
from playing import until

FILES = {"Documents/plan.txt": b"one\n", "Documents/茶.txt": b"\xff\x00", "run.sh": b"#!/bin/bash\necho ran\n"}


@pytest.fixture
def world(monkeypatch, tmp_path):
    (tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "scratch"))
    world = World(Variant.of(0))
    for row in [*world[File], *world[Folder]]:
        world.remove(row)
    for path, data in FILES.items():
        world.add(File(path=path, data=data))
    yield world
    assert not list((tmp_path / "scratch").iterdir())


def files(world):
    return {file.path: file.data for file in world[File]}


async def run(world, command, timeout=60):
    return await shell.run(world, Shell(command=command, timeout=timeout))


async def test_it_starts_in_the_worlds_home_and_looking_changes_nothing(world):
    before = list(world[File])
    assert await run(world, "ls; cat ~/Documents/plan.txt; ./run.sh") == "Documents\nrun.sh\none\nran"
    assert list(world[File]) == before


async def test_changes_are_read_back_even_from_a_command_that_fails(world):
    with pytest.raises(ActionFailed, match="Exit status 3"):
        await run(world, "sed -i s/one/two/ Documents/plan.txt; rm run.sh; echo 新 > new; exit 3")
    assert files(world) == {"Documents/plan.txt": b"two\n", "Documents/茶.txt": b"\xff\x00", "new": "新\n".encode()}


async def test_a_moved_file_keeps_its_record(world):
    plan = world[File].first(path="Documents/plan.txt")
    await run(world, "mv Documents/plan.txt moved.txt")
    assert world[File][plan.id].path == "moved.txt"


async def test_empty_folders_last_until_they_are_removed(world):
    await run(world, "mkdir -p a/b; rm Documents/*")
    assert await run(world, "ls -d */ a/b; rm -r a") == "Documents/\na/\na/b"
    assert [folder.path for folder in world[Folder]] == ["Documents"]


async def test_what_is_made_unreadable_is_not_lost(world):
    await run(world, "chmod 000 Documents/plan.txt Documents .")
    assert files(world) == FILES


async def test_there_is_no_network(world, site):
    with pytest.raises(ActionFailed, match="Connection refused"):
        await run(world, f"echo > /dev/tcp/127.0.0.1/{site.port}")
    assert await run(world, "tail -n +2 /proc/net/route") == ""


async def test_nothing_of_this_machines_home_or_settings_is_visible(world, tmp_path, monkeypatch):
    (tmp_path / "private").write_text("hunter2")
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("PRIVATE", "hunter2")
    paths = f"{tmp_path} ~/private /home /root {shell.__file__}"
    assert await run(world, f"for p in {paths}; do test -e $p && echo $p; done; env | grep hunter2; true") == ""


async def test_links_and_pipes_are_not_read_back(world, tmp_path):
    (tmp_path / "private").write_text("hunter2")
    (tmp_path / "private").chmod(0o400)
    await run(world, f"ln -s {tmp_path}/private file; ln -s {tmp_path} folder; ln -s run.sh inner; mkfifo pipe")
    assert files(world) == FILES
    assert not list(world[Folder])
    assert (tmp_path / "private").stat().st_mode & 0o777 == 0o400


@pytest.mark.parametrize("path", ["../outside", "a/../../outside", "nul\0"])
async def test_a_file_is_never_written_outside_the_home(world, path):
    world.add(File(path=path))
    with pytest.raises(ActionFailed, match="outside the home folder"):
        await run(world, "true")


@pytest.mark.parametrize(
    "command",
    ["touch {1..2001}", "truncate -s 15M a b", "mkdir -p $(printf 'd/%.0s' {1..1100})"],
    ids=["files", "bytes", "depth"],
)
async def test_past_the_disks_limits_nothing_is_kept(world, command):
    with pytest.raises(ActionFailed, match="Nothing was kept"):
        await run(world, f"rm run.sh; {command}")
    assert files(world) == FILES


async def test_a_command_that_fills_the_disk_is_stopped_while_it_runs(world):
    fill = "mkdir d; truncate -s 19M d/{1..6}; sleep 10; rm -r d"
    with pytest.raises(ActionFailed, match="Nothing was kept"):
        await run(world, fill)
    assert files(world) == FILES


async def test_only_places_of_bounded_size_take_files(world):
    places = "for p in / /dev /etc /usr /dev/shm /tmp; do touch $p/x 2>/dev/null && echo $p; done"
    assert await run(world, places) == "/dev/shm\n/tmp"


async def test_memory_processes_and_file_size_are_limited(world):
    assert await run(world, "ulimit -Hv; ulimit -Hu") == "1000000\n256"
    with pytest.raises(ActionFailed, match="File size limit"):
        await run(world, "truncate -s 1G big; exit")


async def test_a_command_is_stopped_at_the_limit_whatever_it_asks_for(world, monkeypatch):
    monkeypatch.setattr(shell, "MAX_SECONDS", 1)
    with pytest.raises(ActionFailed, match="Stopped after 1 s"):
        await run(world, "sleep 600", timeout=600)


async def test_no_process_outlives_its_command(world):
    name = secrets.token_hex(8)
    start = f"env -i setsid bash -c 'touch begun; exec -a {name} sleep 600' &"
    await run(world, f"{start} until test -e begun; do sleep 0.01; done")
    until(lambda: all(name not in " ".join(each.info["cmdline"] or ()) for each in psutil.process_iter(["cmdline"])))


async def test_without_bubblewrap_it_is_unavailable_rather_than_unconfined(world, tmp_path, monkeypatch):
    (tmp_path / "bin").mkdir()
    for program in ("bash", "rm"):
        (tmp_path / "bin" / program).symlink_to(f"/bin/{program}")
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    monkeypatch.setattr(shell, "_obstacle", [])
    action = Shell(command=f"echo > {tmp_path}/ran")
    with pytest.raises(SetupError, match="needs bubblewrap"):
        await shell.run(world, action)
    with pytest.raises(SetupError, match="needs bubblewrap"):
        await Sandbox("desktop", world, draw=False, with_shell=True).begin(tmp_path)
    with pytest.raises(Unavailable, match="needs a confined shell"):
        await Attempt(Task(instruction=""), Problem(Subtask("", [Leg(action)]), world, ("desktop",))).reset()
    assert not (tmp_path / "ran").exists()
