import json
from pathlib import Path

import pytest
from typer.testing import CliRunner

from handeye import SetupError
from handeye.cli import app
from handeye.core.trajectory import Verdict
from handeye.data.sets import DataSet
from handeye.evaluation.scores import Result
from handeye.evaluation.stored import load_evaluation
from handeye.flywheel import mending
from handeye.flywheel.decision import decide
from handeye.flywheel.loop import run_flywheel
from handeye.flywheel.recipe import Flywheel
from handeye.flywheel.remedies import mixed, weighed
from handeye.flywheel.trials import Trial
from handeye.training.mixing import drawn
from handeye.training.sft import pools_of
from schooling import demonstration, stored

SMALL = {"model": "idle", "suite": "starter:phone,undrawn", "episodes": 2, "validation": 5, "workers": 0}
USUAL = Flywheel.read(**SMALL)


def pair(old, new, suite="phone", devices=""):
    """A letter for each episode: passed, failed or spoiled."""

    def side(letters):
        verdicts = [Verdict(status={"p": "passed", "f": "failed"}.get(each, "env_error"), score=0) for each in letters]
        groups = [{"device": devices[n : n + 1]} for n in range(len(letters))]
        results = [Result(task="t", seed=n, verdict=each, groups=groups[n]) for n, each in enumerate(verdicts)]
        return Trial(suite, Path(), results)

    return side(old), side(new)


@pytest.mark.parametrize(
    ("validated", "guarded", "losses", "objection"),
    [
        (pair("fffff", "ppppp"), [pair("ppf", "pff", "web")], (1, 1.01), ""),
        (pair("ffffp", "ppppp"), [], None, "not clearly better"),
        (pair("ffffs", "ppppp"), [], None, "4 episodes gained"),
        (pair("ppppp", "fffff"), [], None, "not clearly better"),
        (pair("fffff", "ppppp"), [pair("ppp", "pff", "web")], None, "lost ground on web"),
        (pair("fffff", "ppppp"), [pair("p" * 200, "f" * 5 + "p" * 195, "web")], None, "lost ground on web"),
        (pair("f" * 12 + "pp", "p" * 12 + "ff", devices="a" * 12 + "bb"), [], None, "lost ground on phone (b)"),
        (pair("fffff", "ppppp"), [pair("pp", "ss", "web")], None, "No episode of web"),
        (pair("fffff", "ppppp"), [], (1, 1.1), "retention data rose"),
    ],
)
def test_a_model_is_kept_only_if_it_is_clearly_better_and_nowhere_worse(validated, guarded, losses, objection):
    decision = decide(USUAL, [validated], guarded, losses)
    assert decision.keeps == (not objection) and objection in " ".join(decision.objections)


def test_rounds_stop_for_review_train_on_what_is_left_and_keep_only_the_better_model(tmp_path, monkeypatch):
    """Training is stood in for: its first model is no better than the idle one, and its second is the reference."""
    recipes, models = [], iter(["idle", "reference"])
    monkeypatch.setattr(mending, "train_sft", lambda recipe, *_: recipes.append(recipe) or next(models))
    recipe = Flywheel.read(**SMALL, tasks=["notes.pin", "contacts.favourite"], trajectories=2, rounds=4)
    (waiting,) = run_flywheel(recipe.model_copy(update={"review": True}), tmp_path).rounds
    assert (waiting.status, sorted(each.area for each in waiting.causes)) == ("review", ["contacts", "notes"])
    reviewed = json.loads((file := tmp_path / "round-1" / "findings.json").read_text())
    reviewed["findings"][0] |= {"blame": "task", "reason": "<script>alert(1)</script>"}
    file.write_text(json.dumps(reviewed))

    outcome = run_flywheel(recipe, tmp_path)
    assert [each.status for each in outcome.rounds] == ["rejected", "kept", "nothing_to_mend"]
    assert [each.model for each in outcome.rounds] + [outcome.model] == ["idle", "idle", "reference", "reference"]
    first, second, _ = outcome.rounds
    assert [sample.task.id for sample in DataSet(first.data[0].path)] == ["notes.pin"] * 2
    rehearsed = tmp_path / "round-0" / "data-1"
    assert recipes[1].stage[0].data == {second.data[0].path: 0.5, rehearsed: 0.25, first.data[0].path: 0.25}
    page = first.report.read_text()
    assert "not clearly better" in page and "&lt;script&gt;alert" in page
    episodes = second.decision.overall.episodes
    assert f"0 of {episodes} passed before, {episodes} now" in second.report.read_text()

    tried = [load_evaluation(tmp_path / name) for name in ("round-1/diagnosis-1", "round-2/diagnosis-1")]
    tried.append(load_evaluation(tmp_path / "round-2" / "validation-1"))
    assert {each.manifest.suite for each in tried} == {"starter:phone,undrawn,train"}
    seeds = [{result.seed for result in each.results} for each in tried]
    seeds += [{sample.task.seed for sample in DataSet(path)} for path in recipes[1].stage[0].data]
    assert len(set().union(*seeds)) == sum(map(len, seeds))

    assert run_flywheel(recipe.model_copy(update={"rounds": 2}), tmp_path).rounds == (first, second)
    with pytest.raises(SetupError, match="seed was 0, now 1"):
        run_flywheel(recipe.model_copy(update={"seed": 1}), tmp_path)


def test_new_data_is_gone_through_once_beside_its_share_of_any_amount_of_earlier_data(tmp_path):
    new, old = (
        stored(tmp_path / name, [demonstration(f"{name} {n}", 1) for n in range(size)])
        for name, size in (("new", 4), ("old", 30))
    )
    shares, epochs = mixed([new], weighed({old: None}), 0.5)
    (pool,) = pools_of(USUAL.training(mending.Sft, "idle", data=shares, epochs=epochs))
    names = sorted(sample.id for sample in drawn(pool.sources, "", pool.start, pool.stop))
    assert len(names) == 8 and names[:4] == [f"new {n}" for n in range(4)]


@pytest.mark.parametrize(
    ("arguments", "error"),
    [
        (["--suite", "sandbox:phone, test"], "is a test split"),
        (["--suite", "starter", "--set", "sft={learning_rat = 1}"], "In [sft]: Wrong recipe: learning_rat"),
        (["--suite", "starter", "--set", "agent={model = 'other'}"], "agent.model is set by the flywheel"),
        (["--suite", "starter", "--set", "agent={base_url = 'http://localhost:1'}"], "no base_url"),
        (["--suite", "words.yaml"], "Name one with --judge"),
    ],
)
def test_a_wrong_recipe_is_refused_before_anything_runs(arguments, error, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("words.yaml").write_text("device: none\ntasks: [{id: a, instruction: Say a., answer: a}]")
    done = CliRunner().invoke(app, ["flywheel", "--model", "idle", "--out", "run", *arguments])
    assert done.exit_code == 2 and error in done.stderr
    assert not Path("run").exists()
