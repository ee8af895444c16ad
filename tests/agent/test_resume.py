import signal

import pytest

import handeye
from commands import Command, script
from handeye import Agent, Scripted, SetupError
from handeye.core.errors import ModelUnavailable
from handeye.core.messages import Reply, Usage
from handeye.core.observation import Target
from handeye.core.protocols import Effect
from handeye.core.situation import DeviceInfo
from handeye.devices.none import NoScreen
from playing import FINISH, call, says, statuses, text_of

GONE = ModelUnavailable("gone")
PAYING = """
import pathlib, time, handeye

@handeye.tool
def pay():
    with open("payments", "a") as file:
        file.write("paid\\n")
    pathlib.Path("has-paid").touch()
    time.sleep(120)
"""


@pytest.fixture(autouse=True)
def in_own_folder(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)


def test_a_killed_run_goes_on_and_does_not_pay_twice(tmp_path):
    (tmp_path / "paying.py").write_text(PAYING)
    model = script(tmp_path, says(call("note", text="order 17")), says(call("pay"), call("note", text="never")))
    first = Command(tmp_path, "run", "Pay.", "--device", "none", "--tools", "paying.py", "--approve", "all", *model)
    try:
        first.until((tmp_path / "has-paid").exists)
        (folder,) = (tmp_path / "runs").iterdir()
        with pytest.raises(SetupError, match="still going"):
            handeye.resume(folder)
    finally:
        first.send(signal.SIGKILL)
        first.finish()
    with (folder / "events.jsonl").open("ab") as log:
        log.write(b'{"event":"resul')
    (torn := folder / "images" / f"{'0' * 32}.jpeg").write_bytes(b"\xff\xd8")
    (theirs := folder / "images" / "mine.png").touch()

    script(tmp_path, says(call("pay")), FINISH)
    (elsewhere := tmp_path / "elsewhere").mkdir()
    second = Command(elsewhere, "run", "--resume", folder, "--approve", "all", "--json").finish()
    assert (second.status, second.json["path"], second.json["steps"]) == (0, str(folder), 4), second.err
    run = handeye.load_run(folder)
    assert [statuses(step) for step in run.steps] == [["ok"], ["unknown", "skipped"], ["failed"], ["ok"]]
    assert all(words in text_of(run.calls[2].request) for words in ("order 17", "may or may not have", "resumed"))
    assert (tmp_path / "payments").read_text() == "paid\n" and not (elsewhere / "payments").exists()
    assert theirs.exists() and not torn.exists()
    with pytest.raises(SetupError, match="nothing to resume"):
        handeye.resume(folder)


def test_what_was_spent_stays_spent():
    def costly(text):
        return Scripted([Reply(text=says(call("note", text=text)), usage=Usage(input_tokens=60)), GONE])

    run = handeye.run("Do it.", device="none", model=costly("a"), max_tokens=100)
    with pytest.raises(SetupError, match="model in Python"):
        handeye.resume(run)
    again = handeye.resume(run, model=costly("b"))
    assert (run.outcome, again.outcome, again.usage.tokens) == ("model_error", "budget", 120)
    assert again.seconds > run.seconds
    with pytest.raises(SetupError, match="raise that limit"):
        handeye.resume(run, model=Scripted([]))
    assert handeye.resume(run, model=Scripted([FINISH]), max_tokens=10**6).outcome == "done"


async def test_the_workspace_and_the_active_device_are_kept(tmp_path):
    (tmp_path / "a.txt").write_text("old")
    replies = [says(call("write_file", path="b.txt", text="new"), call("switch", device="none2")), "unusable", GONE]
    run = await Agent(Scripted(replies), file="a.txt").run("Do it.", ["none", "none"])
    (tmp_path / "a.txt").unlink()
    run = await Agent(Scripted([says(call("read_file", path="b.txt")), FINISH])).resume(run)
    assert (run.steps[1].observation.device, run.steps[1].results[0].output, len(run.calls)) == ("none2", "new", 4)


async def test_what_a_grant_has_paid_stays_spent():
    class Till(NoScreen):
        def __init__(self):
            self.info = DeviceInfo(name="till", kind="browser", actions=("click",))

        async def locate(self, action):
            return Target(role="button", label="Pay 30.00 USD", location="https://shop.example/")

        async def perform(self, action):
            return Effect()

    pay, grant = says(call("click", point=[1, 1])), "site:shop.example,pay=50 USD"
    run = await Agent(Scripted([pay, GONE]), grant=grant, approve="none").run("Pay.", Till())
    run = await Agent(Scripted([pay, FINISH]), grant=grant, approve="none").resume(run, Till())
    assert [statuses(step) for step in run.steps[:2]] == [["ok"], ["refused"]]


def test_approvals_are_not_inherited_and_refusals_are():
    def send():
        return "sent"

    options = {"device": "none", "tools": send}
    run = handeye.run("Do it.", model=Scripted([GONE]), approve="all", **options)
    run = handeye.resume(run, model=Scripted([says(call("send")), GONE]), **options)
    assert statuses(run.steps[0]) == ["refused"]
    assert handeye.resume(run, model=Scripted([FINISH]), **options).outcome == "declined"
