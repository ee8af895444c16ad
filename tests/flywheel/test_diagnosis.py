import json
from dataclasses import replace

import pytest

from handeye import SetupError
from handeye.assembly.settings import Settings
from handeye.core.actions import Click, Finish, Type
from handeye.core.errors import ModelError, ModelUnavailable
from handeye.core.trajectory import Decision, Task, Verdict
from handeye.data import reviewing
from handeye.data.playing import played
from handeye.data.truth import retrace
from handeye.evaluation.scores import Result
from handeye.flywheel import by_truth
from handeye.flywheel.diagnosis import diagnose
from handeye.flywheel.findings import Diagnosis, Finding, ranked
from handeye.flywheel.recipe import Flywheel
from handeye.flywheel.trials import trial
from handeye.models.scripted import Scripted
from handeye.sandbox.tasks.problem import Problem
from handeye.sandbox.tasks.starter import StarterSuite


class Slipping:
    """The reference, but for what `slip` puts in its place."""

    def __init__(self, reference, slip):
        self.reference, self.slip = reference, slip

    async def decide(self, situation, record=None):
        right = await self.reference.decide(situation)
        wrong = self.slip(right.actions[0], situation)
        return Decision(actions=(wrong,)) if wrong else right


@pytest.fixture
def attributed(monkeypatch):
    async def attribute(name, slip, steps=12, allowed=20):
        monkeypatch.setattr(by_truth, "conditions_of", lambda _: (None, allowed))
        attempt = StarterSuite("phone,undrawn,train").environment(Task(instruction="", id=name, seed=1))
        lease = await attempt.reset()
        run, _ = await played(lease, Slipping(lease.reference, slip), steps)
        run = run.model_copy(update={"verdict": attempt.verdict(run.steps)})
        assert run.verified is False
        return await by_truth.by_truth(run, reviewing.Retraced(attempt.problem, await retrace(run, attempt)))

    return attribute


def stops_at(count):
    return lambda _, situation: Finish(status="success") if len(situation.steps) == count else None


def another_app(right, situation):
    if situation.steps:
        return Finish(status="success")
    return Click(element=[each.label for each in situation.observation.elements].index("Mail"))


async def test_the_models_fault_is_where_it_left_the_way_for_good(attributed):
    early = await attributed("notes.write", stops_at(2))
    assert (early.blame, early.fault, early.step) == ("model", "verification", 3)
    confused = await attributed("notes.write", another_app)
    assert (confused.fault, confused.step) == ("confusion", 1) and '"Mail"' in confused.reason

    def mistyping(right, _):
        return right.model_copy(update={"text": "nonsense"}) if isinstance(right, Type) else None

    assert (await attributed("notes.write", mistyping, steps=5)).fault == "value"

    def searching_loosely(right, situation):
        if isinstance(right, Type) and len(situation.steps) == 1:
            return right.model_copy(update={"text": right.text[:3]})
        return stops_at(2)(right, situation)

    loose = await attributed("contacts.favourite", searching_loosely)
    assert (loose.fault, loose.step) == ("verification", 3)


async def test_a_model_that_never_gives_a_usable_reply_is_diagnosed(attributed):
    def babbling(*_):
        raise ModelError("No reply was usable.")

    found = await attributed("notes.write", babbling)
    assert (found.blame, found.fault, found.step) == ("model", "format", 1)


async def test_what_the_reference_cannot_pass_is_not_the_models_fault(attributed, monkeypatch):
    assert (await attributed("notes.write", stops_at(1), allowed=2)).blame == "task"
    monkeypatch.setattr(Problem, "verify", lambda *_: Verdict(status="failed", score=0, reason="Never."))
    found = await attributed("notes.write", lambda *_: None)
    assert (found.blame, found.fault) == ("verifier", None) and "Never." in found.reason


async def test_a_judge_diagnoses_other_suites_and_goes_on_where_it_stopped(tmp_path, monkeypatch):
    tasks = [{"id": name, "instruction": f"Say {name}.", "answer": name} for name in "abc"]
    (suite := tmp_path / "words.yaml").write_text(json.dumps({"device": "none", "max_steps": 1, "tasks": tasks}))
    recipe = Flywheel.read(model="idle", suite=str(suite), workers=0)
    tried = await trial(recipe, "idle", str(suite), (), 3, 0, tmp_path / "tried")
    spoiled = Result(task="d", seed=0, verdict=Verdict(status="env_error", score=0, reason="It died."))
    tried = replace(tried, results=[*tried.results, spoiled])
    blamed = json.dumps({"reason": "It said nothing.", "blame": " Model", "step": 1, "fault": "verification"})
    excused = json.dumps({"reason": "It is unclear.", "blame": "task", "step": None, "fault": ""})
    judge = Scripted(['{"reason": "?", "blame": "model"}', blamed, ModelUnavailable("down"), excused, *["no"] * 3])
    monkeypatch.setattr(reviewing, "open_judge", lambda _: judge)
    arguments = [tried], Settings(judge="some"), tmp_path / "findings.json"
    with pytest.raises(ModelUnavailable):
        await diagnose(*arguments)
    assert not Diagnosis.read(arguments[2]).complete
    findings = (await diagnose(*arguments)).findings
    assert [each.blame for each in findings] == ["model", "task", "unknown", "environment"]
    assert "The verifier said" in judge.requests[0].messages[1].text
    assert [(cause.area, cause.fault) for cause in ranked(findings)] == [("a", "verification")]


def test_causes_are_ranked_by_their_failures_and_then_by_their_areas():
    def finding(area, fault, blame="model"):
        return Finding(blame=blame, fault=fault, suite="s", task="t", seed=0, area=area, instruction="", run=None)

    found = [finding("a", "value"), finding("b", "value"), finding("b", "state"), *[finding("c", "format")] * 2]
    causes = ranked([*found, *[finding("d", "value", "task")] * 5])
    assert [(each.area, len(each.findings)) for each in causes] == [("c", 2), ("b", 1), ("b", 1), ("a", 1)]


def test_a_reviewers_slip_is_named(tmp_path):
    finding = {"blame": "model", "suite": "s", "task": "t", "seed": 0, "area": "a", "instruction": "", "run": None}
    (file := tmp_path / "findings.json").write_text(json.dumps({"findings": [finding]}), encoding="utf-8-sig")
    with pytest.raises(SetupError, match=r"findings\.0: the model's failure needs a fault"):
        Diagnosis.read(file)
