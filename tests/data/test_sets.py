import asyncio
import contextlib
import json
import pickle
import random
import shlex
import subprocess
import sys
from typing import ClassVar

import pytest
from PIL import Image
from pydantic import Field

from handeye.core.errors import HandeyeError, SetupError
from handeye.core.frames import Frame
from handeye.core.geometry import Box
from handeye.data import sets
from handeye.data.mixing import Mix
from handeye.data.samples import Pointer
from handeye.data.sets import DataSet, Writer
from handeye.data.stage import Dropped, Stage, run_stage
from handeye.data.tasks import Tasks


def pointer(number, name="", colours=5):
    frame = Frame.from_image(Image.new("RGB", (64, 64), (number % colours * 40, 0, 0)))
    return Pointer(id=f"{name}{number}", domain="phone", frame=frame, query=f"茶 {number}", box=Box(1, 2, 30, 40))


def written(path, count, name=""):
    with Writer(path) as writer:
        for number in range(count):
            writer.add(pointer(number, name))
    return path


def test_a_set_gives_back_its_samples_and_stores_each_image_once(tmp_path, monkeypatch):
    monkeypatch.setattr(sets, "PART_SAMPLES", 20)
    written(tmp_path, 30)
    data = pickle.loads(pickle.dumps(DataSet(written(tmp_path, 50))))
    assert list(data) == [pointer(number) for number in range(50)]
    assert (data.kinds, data.domains, data.index.images) == ({"pointer": 50}, {"phone": 50}, 5)
    assert data.index.dropped == {"duplicate": 30}
    assert pickle.loads(pickle.dumps(data[-1])).frame.read() == pointer(49).frame.read()
    with pytest.raises(IndexError):
        data[50]


def test_hugging_face_datasets_opens_a_set(tmp_path):
    import datasets

    path, cache = str(written(tmp_path / "set", 7)), str(tmp_path / "cache")
    assert datasets.load_dataset(path, split="train", cache_dir=cache)[6]["text"] == "茶 6"
    assert datasets.load_dataset(path, "images", split="train", cache_dir=cache)[4]["image"].size == (64, 64)


def test_what_is_no_set_or_is_damaged_says_so(tmp_path):
    with pytest.raises(SetupError, match="not a data set"):
        DataSet(tmp_path)
    next((written(tmp_path, 3) / "samples").iterdir()).write_bytes(b"PAR1")
    with pytest.raises(SetupError, match="damaged"):
        DataSet(tmp_path)[0]
    (tmp_path / "index.json").write_text('{"format": 99}')
    with pytest.raises(SetupError, match="newer"):
        DataSet(tmp_path)


class Counting(Stage):
    name: ClassVar[str] = "counting"
    patience: ClassVar[int] = 5

    every: int = 3
    breaks_at: int = Field(-1, exclude=True)

    @contextlib.asynccontextmanager
    async def opened(self):
        async def make(unit):
            await asyncio.sleep(random.random() / 500)
            if unit == self.breaks_at:
                raise HandeyeError("broke")
            return [Dropped("unlucky")] if unit % self.every == 0 else [pointer(unit), pointer(unit // 2)]

        yield make


async def test_a_job_that_broke_goes_on_to_the_same_set(tmp_path):
    whole = await run_stage(Counting(), tmp_path / "a", count=20, parallel=1)
    with pytest.raises(HandeyeError, match="broke"):
        await run_stage(Counting(breaks_at=9), tmp_path / "b", count=20, parallel=5)
    assert 0 < len(DataSet(tmp_path / "b")) < 20
    again = await run_stage(Counting(), tmp_path / "b", count=20, parallel=3)
    assert list(DataSet(tmp_path / "a")) == list(DataSet(tmp_path / "b"))
    assert (again.written, again.reasons) == (20, whole.reasons)
    assert whole.reasons.keys() == {"unlucky", "duplicate"}
    assert DataSet(tmp_path / "b")[0].provenance["stages"] == ["counting"]
    with pytest.raises(SetupError, match="every was 3, now 4"):
        await run_stage(Counting(every=4), tmp_path / "b", count=20)


class Concluding(Counting):
    lacks: str = ""

    def opened(self):
        if self.lacks:
            raise SetupError(self.lacks)
        return super().opened()

    def conclude(self, data):
        (data.path / "beside.txt").write_text(str(len(data)))


async def test_a_job_that_never_began_frees_its_folder_and_one_that_broke_leaves_its_files(tmp_path):
    with pytest.raises(SetupError, match="a model"):
        await run_stage(Concluding(lacks="a model"), tmp_path, count=20)
    with pytest.raises(HandeyeError, match="broke"):
        await run_stage(Concluding(breaks_at=9), tmp_path, count=20)
    assert int((tmp_path / "beside.txt").read_text()) == len(DataSet(tmp_path)) > 0


async def test_a_count_that_cannot_be_reached_is_an_error(tmp_path):
    with pytest.raises(HandeyeError, match=r"Only 0 of 3 .* unlucky"):
        await run_stage(Counting(every=1), tmp_path, count=3)


KILLED = """
import asyncio, os, sys
from handeye.data import stage
from handeye.data.tasks import Tasks
stage.COMMIT_SECONDS = 0
job = stage.run_stage(Tasks(tasks="contacts.*"), sys.argv[1], count=10, parallel=2, on_progress=lambda _: os._exit(9))
asyncio.run(job)
"""


async def test_a_job_killed_among_its_workers_goes_on_to_the_same_set(tmp_path):
    assert subprocess.run([sys.executable, "-c", KILLED, tmp_path / "a"]).returncode == 9
    assert 0 < len(DataSet(tmp_path / "a")) < 10
    (tmp_path / "a" / "samples" / "000001.parquet").write_bytes(b"of a commit that never ended")
    for name in "ab":
        await run_stage(Tasks(tasks="contacts.*"), tmp_path / name, count=10, parallel=1)
    assert list(DataSet(tmp_path / "a")) == list(DataSet(tmp_path / "b"))
    assert json.loads((tmp_path / "a" / "manifest.json").read_text())["suite"] == "sandbox:train"


async def test_a_full_disk_is_named_and_the_job_goes_on_to_the_same_set_once_there_is_room(tmp_path):
    program = "from handeye import cli; from handeye.data import stage; stage.COMMIT_SECONDS = 0; cli.app()"
    options = ("--task", "contacts.*", "--count", "40", "--parallel", "1", "--out", "disk/set")
    command = shlex.join([sys.executable, "-c", program, "data", "tasks", *options])
    shell = f"mount -t tmpfs -o size=48k none disk; {command}; echo $?; cp -r disk/set kept"
    (tmp_path / "disk").mkdir()
    done = subprocess.run(["unshare", "-Urm", "sh", "-c", shell], cwd=tmp_path, capture_output=True, text=True)
    assert "The disk is full" in done.stderr and "--out disk/set" in done.stderr, done.stderr
    assert ("Traceback" in done.stderr, done.stdout) == (False, "1\n")
    assert 0 < len(list(DataSet(tmp_path / "kept"))) < 40
    for name in ("kept", "whole"):
        await run_stage(Tasks(tasks="contacts.*"), tmp_path / name, count=40, parallel=1)
    assert list(DataSet(tmp_path / "kept")) == list(DataSet(tmp_path / "whole"))


async def test_a_small_mix_draws_from_all_of_a_set(tmp_path):
    source = DataSet(written(tmp_path / "a", 160, "a"))
    await run_stage(Mix(sources={source.path: 1}, samples=32), tmp_path / "mix")
    ids = list(source.column("id"))
    places = [ids.index(name) for name in DataSet(tmp_path / "mix").column("id")]
    assert places != sorted(places)
    assert len({place // 16 for place in places}) > 6


async def test_a_mix_keeps_its_shares_and_repeats_only_when_it_must(tmp_path):
    shares = {written(tmp_path / "a", 6, "a"): 3, written(tmp_path / "b", 40, "b"): 1}
    await run_stage(Mix(sources=shares, samples=20), tmp_path / "long")
    ids = list(DataSet(tmp_path / "long").column("id"))
    assert (sum(name[0] == "a" for name in ids), len({name.partition("#")[0] for name in ids})) == (15, 11)
    assert (await run_stage(Mix(sources=shares), tmp_path / "short")).written == 8
    with pytest.raises(SetupError, match="every data set"):
        await run_stage(Mix(sources=shares | {tmp_path / "a": None}), tmp_path / "wrong")
