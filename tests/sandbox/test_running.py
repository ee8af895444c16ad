"""The sandbox under `run`, `eval` and its own commands, with a user's apps too."""

import json
import re
import signal
import sys
from pathlib import Path

import psutil
import pytest

import handeye
from commands import Command, script
from handeye import Agent, Sandbox, Scripted, SetupError, Task
from handeye.assembly.devices import build_devices
from handeye.assembly.settings import Settings
from handeye.core.actions import AskUser, Shell
from handeye.core.protocols import Lease
from handeye.sandbox import catalog, shell
from handeye.sandbox.app import APPS
from handeye.sandbox.records import File
from handeye.sandbox.tasks.subtask import Fact, Subtask
from handeye.sandbox.tasks.suite import Selection
from handeye.sandbox.tasks.survey import Survey
from handeye.sandbox.tasks.user import SimulatedUser
from playing import FINISH, call, says, text_of
from sandboxes import own_apps
from screens import labels

GUIDE = Path(__file__).parents[2] / "docs" / "sandbox-apps.md"
QUICK = "sandbox:undrawn"


@pytest.fixture
def plants(tmp_path):
    """The walk-through's file."""
    (path := tmp_path / "plants.py").write_text(re.search(r"```python\n(.*?)```", GUIDE.read_text(), re.DOTALL)[1])
    return path


@pytest.fixture
def no_shell(monkeypatch):
    monkeypatch.setattr(shell, "_obstacle", [])
    monkeypatch.setenv("PATH", "")


def test_a_run_s_sandboxes_are_screens_of_one_world():
    specs = ["sandbox:phone", "none", "sandbox:desktop", "sandbox:phone"]
    phone, _, desktop, second = build_devices(specs, Settings(device=specs, seed=7, start="contacts"))
    assert [each.info.name for each in (phone, desktop, second)] == ["phone", "desktop", "phone2"]
    assert phone.world is desktop.world is second.world
    assert phone._renderer is desktop._renderer is second._renderer
    assert (phone.world.variant.seed, phone.system.front.app, desktop.system.front) == (7, "contacts", None)


async def test_what_is_saved_on_the_phone_is_there_on_the_desktop(tmp_path):
    model = Scripted(
        [
            says(call("shell", command="echo kept > note.txt"), call("switch", device="desktop")),
            says(call("shell", command="cat note.txt")),
            FINISH,
        ]
    )
    async with Agent(model, runs_dir=tmp_path, confined_shell=True) as agent:
        run = await agent.run("Pass a note.", ["sandbox:phone", "sandbox:desktop"])
    assert (run.steps[1].observation.device, run.steps[1].results[0].output) == ("desktop", "kept")
    assert run.steps[0].observation.frame.size.width < 500 < run.steps[1].observation.frame.size.width


async def test_the_browser_that_is_named_is_the_one_that_draws(tmp_path):
    async with Agent(Scripted([FINISH]), runs_dir=tmp_path, browser_path=tmp_path / "absent") as agent:
        with pytest.raises(SetupError, match="absent"):
            await agent.run("Look.", "sandbox:phone")


@pytest.mark.parametrize(
    ("options", "why"),
    [({"name": "tablet"}, "phone, desktop"), ({"start": "x"}, "There are"), ({"language": "x"}, "zh")],
)
def test_a_wrong_sandbox_names_the_choices(options, why):
    with pytest.raises(SetupError, match=why):
        Sandbox(**options)


async def test_the_shell_reads_and_writes_the_world_s_files_alone():
    device = Sandbox("desktop", draw=False, with_shell=True)
    device.world.add(File(path="Documents/in.txt", data=b"abc"))
    await device.perform(Shell(command="tr a-z A-Z < Documents/in.txt > out.txt; ln -s /etc/passwd link"))
    assert [file.text for file in device.world[File] if file.path in ("out.txt", "link")] == ["ABC"]
    assert (await device.perform(Shell(command=f"test -e {handeye.__file__} || echo hidden"))).output == "hidden"


async def test_the_reference_passes_and_idling_fails(tmp_path):
    options = {"tasks": ["contacts.add*", "contacts.delete_unknown"], "runs_dir": tmp_path}
    solved = await handeye.evaluate(f"{QUICK},trouble", model="reference", **options)
    idled = await handeye.evaluate(QUICK, model="idle", **options)
    assert solved.passed == solved.episodes == idled.failed == idled.episodes >= 3
    assert (solved.mean_score, idled.mean_score, idled.outcomes) == (1, 0, {"done": idled.episodes})


async def test_a_lease_brings_its_user_and_tools_and_a_plain_task_has_no_reference(tmp_path):
    @handeye.tool(read_only=True)
    def colour() -> str:
        """The colour."""
        return "teal"

    device = Sandbox(draw=False)
    user = SimulatedUser(device.world, Subtask("", [], facts=[Fact("size", "Large.")]))
    model = Scripted([says(call("colour"), call("ask_user", text="Which size?")), FINISH])
    async with Agent(model, runs_dir=tmp_path) as agent:
        episode = await agent.play(Lease(Task(instruction="Order it."), [device], user, [colour]))
    assert [result.output for result in episode.steps[0].results] == ["teal", "Large."]
    assert isinstance(episode.steps[0].results[1].action, AskUser)
    assert "Large." not in text_of(model.requests[0])
    async with Agent("reference", runs_dir=tmp_path) as agent:
        with pytest.raises(SetupError, match="no reference solution"):
            await agent.run("Order it.", device)


async def test_a_task_that_needs_a_missing_shell_is_unavailable_and_not_scored(stage_apps, no_shell, tmp_path):
    options = {"model": "reference", "tasks": ["pad.touch", "contacts.delete"], "out": tmp_path / "out"}
    score = await handeye.evaluate(QUICK, **options)
    assert (score.episodes, score.passed, score.env_error, score.unavailable, score.success_rate) == (1, 1, 0, 1, 1)
    with pytest.raises(SetupError, match=r"unavailable.*bubblewrap"):
        await handeye.evaluate(QUICK, model="reference", tasks="pad.touch", runs_dir=tmp_path)
    [report] = [each async for each in Survey(Selection(), seeds=1, drawn=0).run(["pad.touch"], 1)]
    assert "bubblewrap" in report.unavailable
    assert (report.trials, report.faults) == (0, ())


async def test_it_is_played_once_there_is_a_shell(stage_apps, tmp_path, monkeypatch):
    options = {"model": "reference", "tasks": ["pad.touch", "contacts.delete"], "out": tmp_path / "out"}
    with monkeypatch.context() as patch:
        patch.setattr(shell, "_obstacle", ["No bubblewrap."])
        await handeye.evaluate(QUICK, **options)
    score = await handeye.evaluate(QUICK, **options)
    assert (score.episodes, score.passed, score.unavailable) == (2, 2, 0)


def test_the_walk_through_is_short_and_passes_its_check_in_several_processes(plants):
    assert len(plants.read_text().splitlines()) < 60
    arguments = "plants.*", "contacts.delete", "--apps", plants, "--seeds", 1, "--drawn", 0, "--parallel", 2, "--json"
    checked = Command(plants.parent, "sandbox", "check", *arguments).finish()
    assert (checked.status, checked.json) == (0, {"templates": 2, "trials": 16, "faults": 0, "unavailable": 0})


def test_stopping_a_check_ends_its_workers(tmp_path):
    checking = Command(tmp_path, "sandbox", "check", "--parallel", 2)
    checking.until(lambda: len(psutil.Process(checking.process.pid).children()) >= 3)  # with the resource tracker
    checking.send(signal.SIGTERM)
    assert (checking.finish().status, checking.err.strip()) == (1, "Stopped.")


def test_a_user_s_app_is_listed_and_run(plants):
    listing = Command(plants.parent, "sandbox", "list", "pl*", "--apps", plants, "--json")
    options = "--device", "sandbox:phone", "--apps", plants, "--start", "plants", "--seed", 2, "--json"
    running = Command(plants.parent, "run", "Look.", *options, *script(plants.parent, FINISH))
    assert [each["id"] for each in listing.finish().json["templates"]] == ["plants.water"]
    seen = handeye.load_run(running.finish().json["path"]).steps[0].observation
    assert seen.location in ("Plants", "植物")
    assert {"Fern", "蕨"} & set(labels(seen))


async def test_a_user_s_apps_are_part_of_the_manifest(plants, tmp_path):
    options = {"model": "reference", "tasks": "plants.*", "apps": plants, "out": tmp_path / "out"}
    with own_apps():
        assert (await handeye.evaluate(QUICK, **options)).passed == 1
    assert "plants.py" in json.loads((tmp_path / "out" / "manifest.json").read_text())["suite_version"]
    plants.write_text(plants.read_text().replace("Fern", "Moss"))
    with own_apps(), pytest.raises(SetupError, match="suite_version"):
        await handeye.evaluate(QUICK, **options)


def test_an_installed_package_adds_its_apps(plants, monkeypatch):
    (record := plants.parent / "garden-1.2.dist-info").mkdir()
    (record / "METADATA").write_text("Name: garden\nVersion: 1.2\n")
    (record / "entry_points.txt").write_text("[handeye.sandbox]\ngarden = plants\n")
    with own_apps():
        monkeypatch.syspath_prepend(plants.parent)
        catalog._load_installed.cache_clear()
        catalog.load()
        del sys.modules["plants"]
        assert "plants" in APPS
        assert catalog.additions() == ["plants 1.2"]


@pytest.mark.parametrize(("text", "why"), [(None, "not a Python file"), ("1 / 0", "ZeroDivisionError")])
def test_a_file_that_does_not_load_is_named(tmp_path, text, why):
    if text:
        (tmp_path / "mine.py").write_text(text)
    with pytest.raises(SetupError, match=rf"mine\.py.*{why}"):
        Sandbox(apps=[tmp_path / "mine.py"])
