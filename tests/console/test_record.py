import contextlib
import json
import shlex
import subprocess
import sys
from urllib.parse import parse_qs, urlsplit

import httpx2
import pytest

from handeye.console.unsolved import next_unsolved
from handeye.core.errors import SetupError
from handeye.core.trajectory import Task
from handeye.data.samples import Exercise
from handeye.data.sets import Writer
from handeye.runs.reader import load_run

RECORD = [sys.executable, "-m", "handeye", "record"]


@contextlib.contextmanager
def recording(command, folder):
    """Gives the process, and a function that takes a step and gives the task as the page then has it."""
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            url = process.stderr.readline().strip()
            headers = {"Authorization": f"Bearer {parse_qs(urlsplit(url).query)['token'][0]}"}
            options = {"headers": headers, "trust_env": False, "verify": False, "timeout": 60}
            with httpx2.Client(base_url=url.partition("?")[0], **options) as api:
                [task] = api.get("/api/tasks").json()
                steps = f"/api/tasks/{task['id']}/steps"
                yield process, lambda name, **given: api.post(steps, json={"name": name, "arguments": given}).json()
        finally:
            process.kill()


def test_the_command_records_a_suites_task_and_gives_its_verdict(tmp_path):
    with recording([*RECORD, "clock.set_alarm", "--suite", "sandbox:undrawn", "--json"], tmp_path) as (process, act):
        act("open", target="Clock")
        shown = act("finish", status="success", answer="Set")
        result = json.loads(process.communicate(timeout=60)[0])
    assert (result["outcome"], result["verified"], result["steps"], process.returncode) == ("done", False, 2, 1)
    assert (result["message"], shown["message"], result["answer"]) == ("", "", "Set")
    assert load_run(result["path"]).settings["model"] == "person"


def test_a_full_disk_ends_a_recording_and_is_named_on_its_page_and_in_the_terminal(tmp_path):
    (tmp_path / "runs").mkdir()
    shell = f"mount -t tmpfs -o size=40k none runs && exec {shlex.join(RECORD)} Go --device none --json"
    with recording(["unshare", "-Urm", "sh", "-c", shell], tmp_path) as (process, act):
        notes = (act("note", text=f"{number} " * 2000) for number in range(40))
        shown = next(task for task in notes if task["state"] == "ended")
        result, said = process.communicate(timeout=60)
    assert (shown["outcome"], process.returncode) == ("interrupted", 1) and shown["steps"]
    assert shown["error"] == f"The disk is full. What was stored until then is in {shown['path']}."
    assert "The disk is full" in json.loads(result)["error"]
    assert f"until then is in {shown['path']}" in said and "Traceback" not in said


async def test_an_unsolved_task_waits_until_a_person_passes_it_or_gives_it_up(serve, tmp_path):
    with Writer(tmp_path / "set") as writer:
        for seed in (1, 2):
            task = Task(instruction="Set the alarm.", suite="sandbox:undrawn", id="clock.set_alarm", seed=seed)
            writer.add(Exercise(id=f"alarm-{seed}", task=task))
        writer.commit()
    served, taken = await serve(), []
    for status in ("success", "failure", "failure"):  # a claim that the verifier disproves settles nothing
        order, waiting = await next_unsolved(tmp_path / "set", served.console.runs)
        run = served.console.launcher.start(order)
        await served.tell(run, "steps", name="finish", arguments={"status": status})
        taken.append((order.task, waiting, run.verdict.status))
    assert taken == [("alarm-1", 2, "failed"), ("alarm-1", 2, "failed"), ("alarm-2", 1, "failed")]
    with pytest.raises(SetupError, match="No task"):
        await next_unsolved(tmp_path / "set", served.console.runs)


@pytest.mark.parametrize(
    ("given", "stored"),
    [
        ({"name": "type", "arguments": {"text": "pw"}}, "{{typed_password}}"),
        ({"name": "key", "arguments": {"keys": ["shift", "p"]}}, "{{typed_password}}"),
        ({"name": "type", "arguments": {"text": "pw"}, "secret": False}, "pw"),
    ],
)
async def test_p4_typing_into_no_known_field_is_kept_out_of_the_record(serve, given, stored):
    served = await serve()
    run = await served.start("clock.set_alarm", suite="sandbox:undrawn,zh", by_hand=True)
    await served.tell(run, "steps", **given)
    assert load_run(run.episode.path).steps[0].decision.actions[0].text == stored
