"""The bridge and the machine's program are real. OSWorld's package, its server and PyAutoGUI are made up."""

import asyncio
import contextlib
import json
import os
import socket
import subprocess
import sys
from datetime import date
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import pytest

from benchmark_machines import play, png, serving, with_python, write_files
from handeye.core import actions
from handeye.core.errors import ActionFailed, DeviceError, SetupError, Unavailable, VerifierError
from handeye.core.suites import Place, Provisions
from handeye.suites import remote
from handeye.suites.isolated import Bridge
from handeye.suites.osworld import OsWorld, OsWorldMcp, desktop
from handeye.suites.osworld.desktop import Guest
from playing import FINISH, call, is_running, says, until

GIVE_UP = says(call("finish", status="failure"))
PACKAGE = """
import os
from desktop_env import metrics
def create_vm_manager_and_provider(): raise AssertionError("It would start a machine of its own.")
class DesktopEnv:
    def __init__(self, **options):
        self.address, self.action_history = create_vm_manager_and_provider()[1].get_ip_address(), []
    def _set_task_info(self, task):
        self.metric = getattr(metrics, task["evaluator"]["func"])
    def reset(self, task_config):
        print("chatter")
        assert "OPENAI_API_KEY" not in os.environ
        self._set_task_info(task_config)
        return {"screenshot": b"."}
    def evaluate(self):
        if self.metric is metrics.download: raise ConnectionError("no gold file")
        gave_up = self.action_history[-1] == "FAIL"
        return gave_up if self.metric is metrics.infeasible else 0 if gave_up else self.metric()
"""
METRICS = """
import os
infeasible, download = object(), object()
def half(): return 0.5
def chokes(): raise KeyError("Sheet2")
def crashes(): os.write(2, b"out of memory"); os._exit(1)
"""
HANDS = """
import json, types
keys = dict.fromkeys(["win", "ctrl", ","], 1)
display = types.SimpleNamespace(get_keyboard_mapping=lambda *_: [])
platformModule = types.SimpleNamespace(keyboardMapping=keys, _display=display)
def __getattr__(name):
    return lambda *arguments, **_: print(json.dumps([name, *arguments]), file=open("hands", "a"))
"""
TOOLS = """
class OsworldMcpClient:
    def list_tools(app, rag):
        names = ["osworld_mcp_libreoffice_calc.sum", "osworld_mcp_vlc.play", "git_status"]
        return [{"name": name, "description": None, "parameters": {"type": "object"}} for name in names]
    def call_tool(name, arguments):
        print("chatter")
        return [type("Part", (), {"text": f"{name} {arguments['cells']}"})]
"""
AWKWARD = """'); import os; os.system("touch spliced") # $(touch spliced) <\\n"""


@pytest.fixture
async def copy(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("OPENAI_API_KEY", "not-for-their-code")
    names = ["half", "infeasible", "chokes", "download", "crashes", "unknown"]
    files = {"desktop_env/desktop_env.py": PACKAGE, "desktop_env/metrics/__init__.py": METRICS}
    files["evaluation_examples/test_nogdrive.json"] = {"os": names}
    for name in names:
        task = {"instruction": "Add it up.", "related_apps": ["libreoffice calc"], "evaluator": {"func": name}}
        files[f"evaluation_examples/examples/os/{name}.json"] = task
    folder = str(with_python(write_files(tmp_path / "OSWorld", files), sys.executable))
    with pytest.raises(SetupError, match=f"osworld:{folder} --prepare"):
        OsWorld(folder)
    await OsWorld.fetch(folder)
    return folder


@pytest.fixture
def machine(tmp_path, monkeypatch):
    monkeypatch.setattr(remote, "REACTION_SECONDS", 0)
    files = {"pyautogui.py": HANDS, "osworld_mcp_client.py": TOOLS, "mcp_server/launch_server.sh": "", "hands": ""}
    home = write_files(tmp_path / "home", files | {"bin/soffice": "#!/bin/sh\n"})
    (home / "bin/soffice").chmod(0o755)
    machine = SimpleNamespace(home=home, programs=set(), screens=iter(png, None))

    def answer(path, body):
        if path == "/screenshot":
            return next(machine.screens, b"")
        assert not body["shell"]
        machine.programs.add(body["command"][2])
        variables = {"HOME": str(home), "PATH": f"{home}/bin:{os.defpath}", "TZ": "XXX-72"}
        command = [sys.executable, *body["command"][1:]]
        done = subprocess.run(command, cwd=home, env=variables, capture_output=True, text=True)
        return {"returncode": done.returncode, "output": done.stdout, "error": done.stderr}

    with serving(answer) as address:
        machine.place = Place(machine="vm", address=address, values={"rest_seconds": 0})
        yield machine


@pytest.fixture
async def guest(machine):
    async with contextlib.aclosing(remote.Server(machine.place)) as server:
        await (guest := Guest(server, shell=True)).observe()
        yield guest


def moves(machine):
    return [json.loads(line) for line in (machine.home / "hands").read_text().splitlines()]


@pytest.mark.parametrize(
    ("task", "reply", "status", "score"),
    [
        ("half", FINISH, "failed", 0.5),
        ("half", GIVE_UP, "failed", 0),
        ("infeasible", GIVE_UP, "passed", 1),
        ("infeasible", says(call("note", text="Out of steps.")), "failed", 0),
        ("chokes", FINISH, "failed", 0),
    ],
)
async def test_partial_scores_and_infeasible_tasks(task, reply, status, score, copy, machine, tmp_path):
    verdict, _ = await play(OsWorld(copy), f"os/{task}", machine.place, [reply], tmp_path, max_steps=1)
    assert (verdict.status, verdict.score) == (status, score)


@pytest.mark.parametrize(
    ("task", "fault", "cause"),
    [
        ("download", DeviceError, "no gold file"),
        ("crashes", VerifierError, "out of memory"),
        ("unknown", Unavailable, ""),
    ],
)
async def test_e2_a_fault_of_the_scorer_is_not_the_models(task, fault, cause, copy, machine, tmp_path):
    with pytest.raises(fault, match=cause or task) as raised:
        await play(OsWorld(copy), f"os/{task}", machine.place, [FINISH], tmp_path)
    assert raised.type is fault


async def test_a_late_reply_never_passes_for_the_next_calls(copy):
    async with contextlib.aclosing(Bridge(OsWorld(copy).isolated)) as bridge:
        await bridge.call("catalog")
        stopped = asyncio.create_task(bridge.call("catalog"))
        await asyncio.sleep(0)
        stopped.cancel()
        await asyncio.wait([stopped])
        with pytest.raises(DeviceError, match="ended during score"):
            await bridge.score(gave_up=False)


async def test_what_the_bridge_started_ends_with_it(copy):
    starts = "import subprocess\nopen('pid', 'w').write(str(subprocess.Popen(['sleep', '60']).pid))\n"
    write_files(Path(copy), {"desktop_env/metrics/__init__.py": METRICS + starts})
    async with contextlib.aclosing(Bridge(OsWorld(copy).isolated)) as bridge:
        await bridge.call("catalog")
        pid = int(Path(copy, "pid").read_text())
        assert is_running(pid)
    until(lambda: not is_running(pid), 10)


async def test_e2_a_machine_that_hangs_is_not_asked_again(monkeypatch):
    monkeypatch.setattr(remote, "ANSWER_SECONDS", 0.05)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        place = Place(machine="vm", address=f"http://127.0.0.1:{silent.getsockname()[1]}")
        async with contextlib.aclosing(remote.Server(place)) as server:
            server.fetch = mock.AsyncMock(wraps=server.fetch)
            with pytest.raises(DeviceError, match="did not answer"):
                await Guest(server, shell=False).size()
    assert server.fetch.call_count == 1


async def test_e2_a_machine_that_stops_showing_its_screen_fails_its_check(copy, machine):
    machine.screens = iter([b"cut short", png()])
    await OsWorld(copy).check(machine.place)
    with pytest.raises(DeviceError, match="not a whole image"):
        await OsWorld(copy).check(machine.place)


async def test_e3_e4_a_task_gets_the_machines_date_and_never_a_used_machine(copy, machine, tmp_path):
    _, run = await play(OsWorld(copy), "os/half", machine.place, [FINISH], tmp_path)
    assert date.fromisoformat(run.task.instruction[-11:-1]) > date.today()
    with pytest.raises(DeviceError, match="restore"):
        await play(OsWorld(copy), "os/half", machine.place, [FINISH], tmp_path)


async def test_the_tools_of_the_tasks_app_run_on_the_machine_unasked(copy, machine, tmp_path, monkeypatch):
    replies = [says(call("libreoffice_calc_sum", cells=AWKWARD)), says(call("libreoffice_calc_sum")), FINISH]
    with socket.create_server(("127.0.0.1", 0)) as tools:
        monkeypatch.setattr(desktop, "_PROGRAM", desktop._PROGRAM.replace("9292", str(tools.getsockname()[1])))
        _, run = await play(OsWorldMcp(copy, Provisions(aids=False)), "os/half", machine.place, replies, tmp_path)
    first, second = (step.results[0] for step in run.steps[:2])
    assert (first.output, second.status) == (f"osworld_mcp_libreoffice_calc.sum {AWKWARD}", "failed")
    assert "vlc_play" not in run.calls[0].request.messages[0].text
    assert run.task.instruction == "Add it up."


async def test_what_a_model_writes_stays_data(guest, machine):
    await guest.perform(actions.Type(text=AWKWARD))
    await guest.perform(actions.Click(point=(1000, 500), count=2, modifiers=["meta"]))
    await guest.perform(actions.Scroll(direction="down", amount=0.3))
    assert moves(machine) == [
        *(["press", character] for character in AWKWARD),
        *(["keyDown", "win"], ["click", 199, 50, 2, 0, "left"], ["keyUp", "win"]),
        *(["moveTo", 100, 50], ["scroll", -3]),
    ]
    assert len(machine.programs) == 1


@pytest.mark.parametrize(
    "action", [actions.Key(keys=["ctrl", "é"]), actions.Key(keys=["recents"]), actions.Click(element=1)]
)
async def test_what_cannot_be_done_fails_before_a_key_goes_down(action, guest, machine):
    with pytest.raises(ActionFailed):
        await guest.perform(action)
    assert moves(machine) == []


async def test_commands_enter_the_history_and_stop_at_their_limit(guest, machine):
    long = f"echo 你好 # {'好' * 50_000}"
    assert (await guest.perform(actions.Shell(command=long))).output == "你好"
    with pytest.raises(ActionFailed, match=r"Stopped after 0\.1 s"):
        await guest.perform(actions.Shell(command="sleep 60", timeout=0.1))
    assert (machine.home / ".bash_history").read_text() == f"{long}\nsleep 60\n"


async def test_resting_lasts_while_apps_are_still_appearing(guest, machine, monkeypatch):
    colours = ["white", "red", "red", "blue", *["green"] * 20]
    machine.screens = (png(colour=colour) for colour in colours)
    ticks = iter(range(100))
    monkeypatch.setattr(remote, "time", SimpleNamespace(monotonic=lambda: next(ticks) / 100))
    await guest.rest(0.035)
    assert 14 <= len(list(machine.screens)) <= 17
