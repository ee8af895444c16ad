import random
import shlex
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import handeye
from commands import Command, script
from playing import FINISH, call, says, statuses

PAGE = """<button onclick='count.textContent++'>More</button>
<textarea oninput="window.told ??= fetch('/typing'); for (const t = Date.now(); Date.now() < t + 20; );"></textarea>
<p id=count>0</p>"""
SHELL = ("--shell", "--approve", "all")
SLEEP = says(call("shell", command="setsid sleep 600 & touch begun; sleep 600"), call("shell", command="touch late"))
stops = pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM], ids=["ctrl-c", "sigterm"])


@pytest.fixture
def start(tmp_path, site):
    return lambda *options: Command(tmp_path, "run", "Do it.", "--start", site.add(PAGE), "--json", *options)


def stopped(command, stop):
    command.send(stop, group=stop == signal.SIGINT)
    command.finish()
    assert (command.status, command.json["outcome"]) == (1, "cancelled"), command.err
    assert "Traceback" not in command.err
    assert "never retrieved" not in command.err
    if "path" not in command.json:
        return None
    assert Path(command.json["report"]).is_file()
    return handeye.load_run(command.json["path"])


def has_begun(folder):
    return any(folder.glob("runs/*/workspace/begun"))


@stops
def test_p5_stop_before_there_is_a_run(start, tmp_path, stop):
    (tmp_path / "slow.py").write_text("import time\nopen('loading', 'w').close()\ntime.sleep(600)")
    command = start(*script(tmp_path, FINISH), "--tools", "slow.py")
    command.until((tmp_path / "loading").exists)
    assert stopped(command, stop) is None


@stops
@pytest.mark.parametrize("processes", [1, 2], ids=["driver", "browser"])
def test_p5_stop_while_the_browser_starts(start, stop, processes):
    command = start("--model", "relay")
    command.until(lambda: len(command.descendants) >= processes)
    assert stopped(command, stop).steps == ()


@stops
def test_p5_stop_during_a_model_call(start, tmp_path, stop):
    command = start("--model", "relay")
    command.until(lambda: any(tmp_path.glob("relay/**/*.*")) and command.events("observed"))
    assert stopped(command, stop).steps == ()


@stops
def test_p5_stop_during_long_typing(start, tmp_path, site, stop):
    typing = [call("type", element=1, text="word " * 30)] * 20
    command = start(*script(tmp_path, says(*typing), FINISH))
    command.until(lambda: site.hits_of("/typing"))
    assert statuses(stopped(command, stop).unfinished)[-1] == "skipped"


@stops
def test_p5_stop_during_a_shell_command(start, tmp_path, stop):
    command = start(*script(tmp_path, SLEEP), *SHELL)
    command.until(lambda: has_begun(tmp_path))
    run = stopped(command, stop)
    assert statuses(run.unfinished) == ["unknown", "skipped"]
    assert not (run.path / "workspace/late").exists()


@pytest.mark.parametrize("seed", range(4))
def test_kill_9_leaves_a_run_that_opens_and_no_process(start, tmp_path, seed):
    chance = random.Random(seed)
    event, count = chance.choice(["observed", "called", "intended", "resulted", "stepped"]), chance.randint(1, 12)
    command = start(*script(tmp_path, *[says(call("click", element=0))] * 100))
    command.until(lambda: command.events(event) >= count)
    command.send(signal.SIGKILL)
    command.finish()
    assert len(command.descendants) >= 2
    run = handeye.load_run(next(tmp_path.glob("runs/2*")))
    assert (run.outcome, len(run.steps)) == ("interrupted", command.events("stepped"))
    assert [step.observation.elements[2].label for step in run.steps] == list(map(str, range(len(run.steps))))
    assert handeye.write_report(run).is_file()


def test_kill_9_while_the_browser_starts_leaves_no_process(start, tmp_path):
    command = start("--model", "relay")
    command.until(lambda: len(command.descendants) >= 2)
    command.send(signal.SIGKILL)
    command.finish()
    assert handeye.load_run(next(tmp_path.glob("runs/2*"))).outcome == "interrupted"


@pytest.mark.parametrize("shell", [SHELL, ["--confined-shell"]], ids=["real", "confined"])
def test_kill_9_ends_shell_commands_too(start, tmp_path, shell):
    command = start(*script(tmp_path, SLEEP), *shell, "--device", "none")
    command.until(lambda: has_begun(tmp_path))
    command.send(signal.SIGKILL)
    command.finish()
    assert statuses(handeye.load_run(next(tmp_path.glob("runs/2*"))).unfinished) == ["unknown", "skipped"]


def test_a_full_disk_is_named_and_the_run_goes_on_once_there_is_room(tmp_path):
    notes = [says(call("note", text=f"{number} " * 2000)) for number in range(40)]
    run = shlex.join([sys.executable, "-m", "handeye", "run", "--json"])
    shell = f"""mount -t tmpfs -o size=200k none runs
        {run} Go --device none {shlex.join(script(tmp_path, *notes))}; echo $?
        cp -r runs kept"""
    (tmp_path / "runs").mkdir()
    done = subprocess.run(["unshare", "-Urm", "sh", "-c", shell], cwd=tmp_path, capture_output=True, text=True)
    assert "Traceback" not in done.stderr and "--resume" in done.stderr, done.stderr
    said, status = done.stdout.splitlines()
    assert ("The disk is full" in said, status) == (True, "1")
    cut = handeye.load_run(next(tmp_path.glob("kept/2*")))
    whole = handeye.resume(cut.path, model=handeye.Scripted([FINISH]))
    assert (cut.outcome, whole.outcome) == ("interrupted", "done") and len(whole.steps) > len(cut.steps) > 0
