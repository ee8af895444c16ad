import json
import re
import shutil
import stat
import subprocess

import pytest

from handeye.core.actions import Click, Drag, Finish, Key, Shell, ToolCall, Type
from handeye.core.errors import SetupError
from handeye.core.observation import Dialog, Element, Observation, Target
from handeye.core.trajectory import ActionResult, Decision, Ruling, Task, Verdict
from handeye.runs.events import Called, Decided, Ended, Intended, Judged, Observed, Resulted
from handeye.runs.reader import load_run
from handeye.runs.writer import RunWriter

PAY = Target(role="button", label="Pay", box=(10, 10, 60, 30), fields=(("Amount", "€5"),))
APPROVED = Ruling(risk="pay", reason="It pays.", by="user")


def test_a_run_comes_back_as_it_was_written(start_run, make_frame, make_call):
    run = start_run("订一张机票", {"model": "small", "viewport": [320, 200]}, suite="flights", id="book", seed=3)
    frame = make_frame()
    pixels = frame.read()
    seen = Observation(
        device="browser",
        frame=frame,
        elements=[Element(role="button", label="Pay", box=PAY.box)],
        dialog=Dialog(kind="confirm", text="Sure?"),
    )
    steps = (
        run.step(
            ActionResult(action=Click(element=0), status="ok", target=PAY, ruling=APPROVED, seconds=0.1),
            Drag(start={"point": (0, 12.5)}, end={"element": 0}),
            Type(text="line\nbreak\u2028🙂"),
            seen=seen,
            calls=[make_call("rules", frame, error="No call."), make_call("rules", frame, "Try again.")],
            conclusion="Pay.",
            warning="Careful.",
        ),
        run.step(Shell(command="ls"), ToolCall(tool="add", arguments={"a": [1]}), Finish(status="success")),
    )
    run.append(Observed(observation=seen))
    run.append(Ended(outcome="done", answer={"seat": "3A"}, seconds=4, cost=0.5), durable=True)

    loaded = load_run(str(run.path))
    assert loaded.steps == steps
    assert loaded.task == Task(instruction="订一张机票", suite="flights", id="book", seed=3)
    assert loaded.settings == {"model": "small", "viewport": [320, 200]}
    assert (loaded.outcome, loaded.answer, loaded.seconds, loaded.cost) == ("done", {"seat": "3A"}, 4, 0.5)
    assert (loaded.unfinished, loaded.last_observation, loaded.usage.tokens) == (None, seen, 2040)
    assert loaded.steps[0].observation.frame.read() == pixels


@pytest.mark.parametrize(("status", "verified"), [("passed", True), ("failed", False), ("env_error", None)])
def test_m6_a_verdict_leaves_the_claim_as_it_was(run, status, verified):
    run.append(Ended(outcome="done"))
    assert load_run(run.path).verified is None
    run.append(Judged(verdict=Verdict(status=status, score=0)))
    loaded = load_run(run.path)
    assert (loaded.outcome, loaded.verified) == ("done", verified)


def test_a_log_cut_at_any_byte_opens_up_to_its_last_whole_step(run, make_frame, make_call):
    log = run.path / "events.jsonl"
    steps, ends = [], []
    for text in ("é", "里斯本"):
        seen = Observation(device="browser", frame=make_frame())
        steps.append(run.step(Type(text=text), seen=seen, calls=[make_call("rules", text)]))
        ends.append(log.stat().st_size)
    run.append(Ended(outcome="done"))
    with log.open("r+b", buffering=0) as file:
        for length in reversed(range(log.stat().st_size)):
            file.truncate(length)
            loaded = load_run(run.path)
            assert list(loaded.steps) == [step for step, end in zip(steps, ends, strict=True) if end <= length]
            assert loaded.outcome == "interrupted"


def test_an_intent_without_a_result_may_have_happened(run):
    actions = [Type(text="5"), Click(element=0), Key(keys=["enter"])]
    run.append(Observed(observation=Observation(device="browser")))
    run.append(Decided(decision=Decision(actions=actions)))
    run.append(Intended())
    run.append(Resulted(result=ActionResult(action=actions[0], status="ok")))
    assert [result.status for result in load_run(run.path).unfinished.results] == ["ok", "skipped", "skipped"]

    run.append(Intended(target=PAY, ruling=APPROVED))
    loaded = load_run(run.path)
    assert loaded.steps == ()
    assert loaded.unfinished.results[1:] == (
        ActionResult(action=actions[1], status="unknown", target=PAY, ruling=APPROVED),
        ActionResult(action=actions[2], status="skipped"),
    )


def test_replies_that_were_never_usable_are_kept_and_counted(run, make_call):
    run.append(Observed(observation=Observation(device="browser")))
    run.append(Called(call=make_call("rules", error="No call.")))
    run.append(Ended(outcome="model_error"))
    loaded = load_run(run.path)
    assert [call.error for call in loaded.unfinished.calls] == ["No call."]
    assert loaded.usage.tokens == 1020


def test_half_an_emoji_does_not_end_the_record(start_run):
    run = start_run("caf\udce9")
    run.step(Key(keys=["enter"]), seen=Observation(device="browser", title="Hi 🙂 \ud83d"))
    loaded = load_run(run.path)
    assert (loaded.task.instruction, loaded.steps[0].observation.title) == ("caf?", "Hi 🙂 ?")


def test_shared_messages_and_equal_images_are_stored_once(run, make_frame, make_call):
    histories = [["RULES"], ["RULES", "one"], ["RULES", "one", "two"], ["RULES", "cut"], ["RULES"]]
    calls = [make_call(*history, make_frame()) for history in histories]
    for call in calls:
        run.step(Key(keys=["enter"]), seen=Observation(device="browser", frame=make_frame()), calls=[call])
    assert (run.path / "events.jsonl").read_text().count("RULES") == 1
    assert len(list((run.path / "images").iterdir())) == 1
    assert list(load_run(run.path).calls) == calls


def test_a_moved_run_opens_with_its_images(run, make_frame, make_call, tmp_path):
    shown, sent = make_frame(), make_frame((32, 20))
    run.step(Key(keys=["enter"]), seen=Observation(device="browser", frame=shown), calls=[make_call(sent)])
    loaded = load_run(shutil.move(run.path, tmp_path / "elsewhere"))
    assert loaded.path == tmp_path / "elsewhere"
    assert loaded.steps[0].observation.frame.image().size == (320, 200)
    assert loaded.calls[0].request.messages[0].frames[0].image().size == (32, 20)


@pytest.mark.parametrize("text", ["../notes", "订" * 300, "a\0b", ""], ids=["parent", "long", "nul", "empty"])
def test_p6_folders_are_named_by_id_and_never_reused(start_run, tmp_path, text):
    runs = [start_run(text, id=text), start_run(text, id=text)]
    assert [path.name for path in tmp_path.iterdir()] == ["runs"]
    assert sorted((tmp_path / "runs").iterdir()) == sorted(run.path for run in runs)
    for run in runs:
        assert re.fullmatch(r"\d{8}-\d{6}-[0-9a-f]{8}", run.path.name)
        assert load_run(run.path).task.instruction == text


def test_p6_a_run_is_private_and_ignored_by_git(run, tmp_path):
    assert stat.S_IMODE(run.path.stat().st_mode) == 0o700
    (tmp_path / "mine.txt").touch()
    subprocess.run(["git", "init", "-q"], cwd=tmp_path, check=True)
    assert subprocess.check_output(["git", "status", "--porcelain"], cwd=tmp_path, text=True) == "?? mine.txt\n"


def test_a_place_that_cannot_hold_runs_is_a_setup_error(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(SetupError, match="Cannot store a run in"):
        RunWriter(tmp_path / "file", Task(instruction="x"), {})


@pytest.mark.parametrize("where", ["..", "missing", "run.json"])
def test_what_is_not_a_run_is_refused(run, where):
    with pytest.raises(SetupError, match="is not a run"):
        load_run(run.path / where)


@pytest.mark.parametrize("header", [b"", b"[]", b"{}", b'{"format": "1"}', b'{"format": 1}', b"\xff\xfe\xfd"])
def test_a_damaged_header_is_named(run, header):
    (run.path / "run.json").write_bytes(header)
    with pytest.raises(SetupError, match=r"run\.json is damaged"):
        load_run(run.path)


def test_a_newer_format_asks_for_an_upgrade(run):
    (run.path / "run.json").write_text(json.dumps({"format": 2, "new": True}))
    with pytest.raises(SetupError, match=r"format 2.*Upgrade"):
        load_run(run.path)


@pytest.mark.parametrize(
    ("index", "line", "message"),
    [
        (1, b"{not json\n", r"Line 2 of .*events\.jsonl is damaged"),
        (1, b"\xff\0\n", "Line 2 of"),
        (2, b'{"event": "danced"}\n', "Line 3 of"),
        (0, b"", "does not begin with an observation"),
        (1, b"", "never decided"),
    ],
)
def test_a_damaged_log_is_named(run, index, line, message):
    run.step(Key(keys=["enter"]))
    log = run.path / "events.jsonl"
    lines = log.read_bytes().splitlines(keepends=True)
    lines[index] = line
    log.write_bytes(b"".join(lines))
    with pytest.raises(SetupError, match=message):
        load_run(run.path)
