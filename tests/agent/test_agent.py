from pathlib import Path

import psutil
import pytest

import handeye
from handeye import Agent, Browser, Scripted, SetupError, Task
from playing import FINISH, call, is_running, says, statuses, text_of


@pytest.fixture(autouse=True)
def in_own_folder(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)


def test_every_public_name_loads():
    assert all(getattr(handeye, name).__name__ == name for name in dir(handeye))


def test_run_blocks_returns_the_answer_and_leaves_no_process(site):
    before = set(psutil.Process().children(recursive=True))
    model = Scripted([says(call("finish", status="success", answer={"price": 12}))])
    run = handeye.run("Find the price.", start=site.add("<p>12 euros"), model=model, viewport="400x300")
    assert (run.outcome, run.answer, run.last_observation.frame.size) == ("done", {"price": 12}, (400, 300))
    assert "12 euros" in text_of(model.requests[0])
    assert not list(filter(is_running, set(psutil.Process().children(recursive=True)) - before))


async def test_run_inside_an_event_loop_says_what_to_use():
    with pytest.raises(SetupError, match="await"):
        handeye.run("Do it.", model=Scripted([]))


async def test_screen_shell_and_tool_in_one_batch(browse):
    @handeye.tool(read_only=True)
    def double(number: int):
        return 2 * number

    batch = call("type", element=0, text="Ada"), call("shell", command="echo $((6 * 7))"), call("double", number=50)
    model = Scripted([says(*batch), FINISH])
    run = await Agent(model, tools=double, confined_shell=True).run("Do it.", await browse("<input>"))
    assert [result.output for result in run.steps[0].results] == ["", "42", "100"]
    assert run.last_observation.elements[0].value == "Ada"
    assert all(output in model.requests[1].messages[-1].text for output in ('"42"', '"100"'))


async def test_switching_between_devices(browse):
    devices = [await browse("<input>", name="left"), await browse("<input>", name="right"), "none"]
    replies = [
        says(call("type", element=0, text="L"), call("switch", device="right"), call("type", element=0, text="lost")),
        says(call("type", element=0, text="R"), call("switch", device="none")),
        says(call("key", keys=["enter"])),
        FINISH,
    ]
    run = await Agent(Scripted(replies)).run("Do it.", devices)
    assert [step.observation.device for step in run.steps] == ["left", "right", "none", "none"]
    assert [statuses(step) for step in run.steps[:3]] == [["ok", "ok", "skipped"], ["ok", "ok"], ["failed"]]
    assert [await device.page.input_value("input") for device in devices[:2]] == ["L", "R"]


async def test_a_device_named_twice_is_numbered():
    assert (await Agent(Scripted([FINISH])).run("Do it.", ["none", "none"])).settings["device"] == ["none", "none2"]


async def test_a_device_object_keeps_its_state_for_a_second_task(browse):
    browser = await browse("<input>")
    replies = [says(call("type", element=0, text="Ada"), call("shell", command="touch first")), FINISH]
    agent = Agent(Scripted([*replies, says(call("shell", command="ls")), FINISH]), confined_shell=True)
    first, second = await agent.run("One.", browser), await agent.run("Two.", browser)
    assert second.steps[0].observation.elements[0].value == "Ada"
    assert (first.path / "workspace/first").exists()
    assert (second.outcome, second.steps[0].results[0].output) == ("done", "")


async def test_a_real_shell_is_gated_even_beside_a_disposable_screen(browse):
    model = Scripted([says(call("shell", command="touch ran")), FINISH])
    run = await Agent(model, shell=True, approve="none").run("Do it.", await browse("", disposable=True))
    assert statuses(run.steps[0]) == ["refused"]


async def test_an_allow_list_is_never_silently_dropped():
    with pytest.raises(SetupError, match="allow_hosts"):
        await Agent(Scripted([]), allow_host="localhost").run("Do it.", Browser())


async def test_attachments_come_from_the_task_and_the_settings_and_may_hold_the_runs(tmp_path):
    Path("a.txt").write_text("a")
    Path("link.txt").symlink_to("a.txt")
    task = Task(instruction="Read.", attachments=[Path("link.txt")])
    workspace = (await Agent(Scripted([FINISH]), file=".").run(task, "none")).path / "workspace"
    assert (workspace / "link.txt").read_text() == "a"
    assert {path.name for path in (workspace / tmp_path.name).iterdir()} == {"a.txt", "link.txt"}


async def test_credentials_in_addresses_are_not_recorded():
    agent = Agent(
        Scripted([FINISH]), base_url="http://me:hunter2@localhost:1/v1", attach="ws://localhost:1?token=hunter2"
    )
    run = await agent.run("Do it.", "none")
    assert (run.settings["base_url"], run.settings["attach"]) == ("http://localhost:1/v1", "ws://localhost:1")
