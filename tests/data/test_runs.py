import json

import pytest

from data_trials import decided, holds_when_replayed, store_run, straying
from handeye.assembly.agent import Agent
from handeye.assembly.settings import Settings
from handeye.assembly.suites import open_suite
from handeye.core.actions import Click, Finish, Key
from handeye.core.messages import ContextBudget
from handeye.core.protocols import Lease
from handeye.core.situation import Situation
from handeye.core.trajectory import Task
from handeye.data.exchanges import exchanges
from handeye.data.exercises import queued
from handeye.data.importing import Import
from handeye.data.mining import Mined
from handeye.data.monitor import ModelMonitor
from handeye.data.references import References
from handeye.data.sets import DataSet
from handeye.data.stage import run_stage
from handeye.data.teacher import Teacher
from handeye.dialects.handeye import Handeye
from handeye.evaluation.runner import evaluate
from handeye.models.scripted import Scripted
from handeye.runs.reader import read_header
from handeye.sandbox.device import Sandbox

SUITE = "sandbox:phone,en,train,undrawn"
CLAIM = Finish(status="success")


def reply(name, **arguments):
    return (
        f"<think>Hm.</think>Action: Go on\n<tool_call>{json.dumps({'name': name, 'arguments': arguments})}</tool_call>"
    )


def labels(*words):
    return json.dumps({"steps": [{"step": n, "label": word, "reason": "So."} for n, word in enumerate(words, 1)]})


async def made(stage, path):
    return DataSet((await run_stage(stage, path, parallel=1)).path)


def numbered(situation, label):
    return next(n for n, each in enumerate(situation.observation.elements) if each.label == label)


async def test_truncated_runs_hold_when_replayed_and_their_remainders_can_be_solved(tmp_path):
    for seed in range(6):
        await store_run(tmp_path / "runs", SUITE, "contacts.add_and_more", straying(seed), seed)
    data = await made(Import(runs=tmp_path / "runs"), tmp_path / "set")
    cut = [each for each in data if "truncated_to_parts" in each.provenance]
    assert len(cut) >= 3
    for sample in cut:
        assert await holds_when_replayed(sample, open_suite(SUITE, Settings()))
    waiting = list(queued(data.path))
    assert any(each.world for each in data if each.kind == "exercise")
    score = await evaluate(f"{waiting[0].suite},undrawn", model="reference", out=tmp_path / "rest")
    assert score.passed == len(waiting)


async def test_truncation_ends_at_the_first_moment_and_asks_only_for_what_was_done(tmp_path):
    attempt = open_suite(SUITE, Settings()).environment(Task(instruction="", id="contacts.add_and_more", seed=0))
    first, *others = attempt.problem.subtask.parts

    def dawdling(situation, right):
        saves = [step for step in situation.steps if "Save" in step.decision.conclusion]
        if not saves:
            return right.model_copy(update={"reasoning": "Later I will do the other parts."})
        return decided(Key(keys=("home",)) if saves[-1] is situation.steps[-1] else CLAIM)

    run = await store_run(tmp_path / "runs", SUITE, "contacts.add_and_more", dawdling)
    shown, rest = await made(Import(runs=run.path), tmp_path / "set")
    assert [step.decision.actions for step in shown.steps] == [
        *(step.decision.actions for step in run.steps[:-2]),
        (CLAIM,),
    ]
    assert shown.task.instruction == first.wording and not any(step.decision.reasoning for step in shown.steps)
    assert first.wording not in rest.task.instruction and all(part.wording in rest.task.instruction for part in others)


@pytest.fixture(scope="module")
async def blunder(tmp_path_factory):
    """Opens the wrong app, goes on rightly, and claims success with the form unsaved."""

    def choose(situation, right):
        if not situation.steps:
            return decided(Click(element=numbered(situation, "Clock")))
        if len(right.actions) > 1:
            return decided(*right.actions[:-1])
        return decided(CLAIM) if "Save" in right.conclusion else right

    return await store_run(tmp_path_factory.mktemp("runs"), SUITE, "contacts.add", choose)


async def test_the_sandbox_labels_steps_without_a_model(blunder, tmp_path):
    assert (await made(Import(runs=blunder.path), tmp_path / "a")).kinds == {"exercise": 1}
    shown = (await made(Import(runs=blunder.path, judge_steps=True), tmp_path / "b"))[0]
    assert shown.masked == (0, len(shown.steps) - 1)
    assert set(shown.provenance["labels"][1:-1]) <= {"correct", "recovery"}


async def test_errors_are_mined_with_the_step_that_was_due(blunder, tmp_path):
    wrong_app, early = await made(Mined(runs=blunder.path), tmp_path)
    assert (wrong_app.error, wrong_app.expected.conclusion) == ("confusable", 'Click button "Contacts"')
    assert (early.error, early.expected.conclusion) == ("early_finish", 'Click button "Save"')


async def test_runs_of_the_test_split_and_damaged_runs_are_dropped(tmp_path):
    for suite in ("sandbox:undrawn", SUITE):
        run = await store_run(tmp_path / "runs", suite, "contacts.add", lambda _, right: right)
    (run.path / "events.jsonl").write_text("nonsense\n")
    data = await made(Import(runs=tmp_path / "runs"), tmp_path / "set")
    assert (len(data), data.index.dropped) == (0, {"held out for testing": 1, "damaged": 1})


def own_suite(folder):
    task = {"instruction": "Say {pin}", "answer": "{pin}", "solution": [{"answer": "{pin}"}]}
    tasks = [task | {"id": split, "split": split} for split in ("train", "test")]
    given = {"device": "none", "instances": [{"values": {"pin": "77"}}], "tasks": tasks}
    (file := folder / "tasks.yaml").write_text(json.dumps(given))
    return file


async def test_a_files_test_tasks_are_dropped_though_no_split_was_named(tmp_path):
    file = own_suite(tmp_path)
    await evaluate(str(file), model="reference", out=tmp_path / "runs")
    data = await made(Import(runs=tmp_path / "runs"), tmp_path / "a")
    assert ([each.task.id for each in data], data.index.dropped) == (["train"], {"held out for testing": 1})
    file.unlink()
    assert not len(await made(Import(runs=tmp_path / "runs"), tmp_path / "b"))


async def test_a_queued_task_is_played_on_its_suites_instances(tmp_path):
    options = {"model": Scripted([reply("finish", status="success", answer="1")]), "runs_dir": tmp_path / "runs"}
    queue = await made(Teacher(suite=str(own_suite(tmp_path)), attempts=1, options=options), tmp_path / "queue")
    (solved,) = await made(References(suite=f"tasks:{queue.path}", once=True), tmp_path / "set")
    assert solved.task.instruction.startswith("Say 77")


async def test_a_run_that_went_on_past_its_goal_ends_there(tmp_path):
    def restless(situation, right):
        return decided(Key(keys=("home",))) if isinstance(right.actions[0], Finish) else right

    run = await store_run(tmp_path / "runs", SUITE, "contacts.delete", restless)
    assert run.verdict.status == "passed" and run.outcome != "done"
    (shown,) = await made(Import(runs=run.path), tmp_path / "set")
    assert shown.steps[-1].decision.actions == (CLAIM,) and len(shown.steps) < len(run.steps)


async def test_a_teacher_is_tried_again_and_what_it_cannot_solve_is_queued(tmp_path):
    solved = await store_run(tmp_path / "own", SUITE, "contacts.delete", lambda _, right: right)
    right = [Handeye().write(step.decision, situation) for step, situation in situations(solved)]
    model = Scripted([reply("finish", status="success"), *right, *[reply("finish", status="success")] * 2])
    options = {"model": model, "runs_dir": tmp_path / "runs"}
    data = await made(
        Teacher(suite=SUITE, tasks="contacts.delete", episodes=2, attempts=2, options=options), tmp_path / "set"
    )
    assert ([each.kind for each in data], data.index.dropped) == (["demonstration", "exercise"], {"failed": 3})
    assert model.requests[0].sampling.temperature > 0
    assert not any(step.decision.reply or step.calls for step in data[0].steps)


def situations(run):
    return [(step, Situation(run.task, read_header(run.path).offer, (), step.observation, 9)) for step in run.steps]


async def test_the_sandboxs_monitor_stops_a_false_claim(tmp_path):
    options = {"model": Scripted([reply("finish", status="success")] * 9), "runs_dir": tmp_path / "runs"}
    (shown,) = await made(Teacher(suite=SUITE, tasks="contacts.add", monitor=True, options=options), tmp_path / "set")
    assert shown.provenance["verified"] and shown.provenance["corrected"] == list(range(len(shown.steps) - 1))


async def unverified(folder, model, judge=None):
    """A run as on a real device: of no suite, and with no verifier."""
    steer = (lambda lease, own: ModelMonitor(lease, own(), judge)) if judge else lambda _, own: own()
    async with Agent(model, runs_dir=folder, steer=steer) as agent:
        lease = Lease(Task(instruction="Open Clock."), [Sandbox(draw=False, language="en")])
        return (await agent.play(lease)).trajectory()


async def test_a_judges_advice_corrects_a_step_and_is_in_nothing_that_is_trained_on(tmp_path):
    teacher = Scripted(
        [reply("open", target="Notes"), reply("open", target="Clock"), reply("finish", status="success")]
    )
    judge = Scripted(["Well.", '{"wrong": true, "advice": "ADVICE"}', '{"wrong": false}'])
    run = await unverified(tmp_path / "runs", teacher, judge)
    assert "ADVICE" in teacher.requests[1].messages[-1].text and run.steps[0].decision.actions[0].target == "Clock"
    assert (await made(Import(runs=run.path), tmp_path / "a")).index.dropped == {"not verified": 1}
    votes = Scripted(['{"reason": "It is open.", "verdict": "passed"}'] * 3)
    (shown,) = await made(Import(runs=run.path, options={"judge": votes}), tmp_path / "b")
    assert shown.provenance["verified_by"] == "model"
    assert shown.provenance["corrected"] == [0] and "ADVICE" not in repr(exchanges(shown, Handeye(), ContextBudget()))


async def test_a_judge_labels_and_corrects_other_runs_and_its_nonsense_is_never_stored(tmp_path):
    run = await unverified(tmp_path / "runs", Scripted([reply("key", keys="home"), reply("finish", status="success")]))
    failed = ['{"reason": "It is not open.", "verdict": "failed"}'] * 3

    def judged(*replies):
        return {"runs": run.path, "options": {"judge": Scripted([*failed, *replies])}}

    (shown,) = await made(Import(judge_steps=True, **judged(labels("reflection", "correct"))), tmp_path / "a")
    assert (shown.masked, shown.provenance["labelled_by"]) == ((1,), "model")
    (early,) = await made(Mined(**judged(labels("correct", "wrong"), reply("open", target="Clock"))), tmp_path / "b")
    assert (early.error, early.expected.actions[0].target, early.expected.reasoning) == ("early_finish", "Clock", "")
    nonsense = await made(Import(judge_steps=True, **judged("?", labels("correct"), "{")), tmp_path / "c")
    assert (len(nonsense), nonsense.index.dropped) == (0, {"no usable reply": 1})


async def test_a_persons_demonstration_needs_no_verifier(tmp_path):
    person = Scripted([reply("open", target="Clock"), reply("finish", status="success")])
    person.name = "person"
    run = await unverified(tmp_path / "runs", person)
    assert (await made(Import(runs=run.path), tmp_path / "set"))[0].provenance["by"] == "person"
