import json
import statistics

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from typer.testing import CliRunner

from handeye import evaluate, load_evaluation
from handeye.cli import app
from handeye.models.cards import STARTER
from handeye.models.weights import load_prompter
from handeye.training.recipes import Starter
from handeye.training.starter.making import make_starter
from schooling import curve


@pytest.fixture(scope="module")
def tokenizer():
    return load_prompter(str(STARTER)).tokenizer


@settings(derandomize=True, max_examples=100, deadline=None, database=None)
@given(st.text(st.sampled_from('"  aB1\n{}:,茶\\')))
def test_its_tokenizer_gives_every_text_back(tokenizer, text):
    assert tokenizer.decode(tokenizer.encode(text), clean_up_tokenization_spaces=False) == text


async def test_the_suite_is_as_its_page_says(tmp_path):
    score = await evaluate("starter:undrawn", model="reference", out=tmp_path, workers=0)
    assert score.passed == score.episodes == 20
    assert statistics.median(result.steps for result in load_evaluation(tmp_path).results) >= 4
    assert sum(file.stat().st_size for file in STARTER.iterdir()) < 15_000_000


def test_the_demo_does_a_verified_task_and_says_what_the_model_cannot(tmp_path, monkeypatch):
    monkeypatch.setenv("HANDEYE_BASE_URL", "not for the demo")
    done = CliRunner().invoke(app, ["demo", "--seed", "1", "--runs-dir", str(tmp_path), "--json"])
    result = json.loads(done.stdout)
    assert (done.exit_code, result["verified"]) == (0, True)
    assert result["model_calls"] == result["steps"] >= 4
    assert "--model anthropic" in done.stderr


def test_the_recipe_makes_a_model_from_nothing(tmp_path):
    small = {"episodes": 2, "drills": 8, "epochs": 2, "polish": 1, "batch": 8, "compile": False, "tasks": "notes.pin"}
    shape = {"layers": 1, "heads": 1, "vocabulary": 500}
    recipe = Starter.read("starter", suite="starter:undrawn", shape=shape, **small)
    model = make_starter(recipe, tmp_path)
    assert curve(model.parent, "loss")[-1] < curve(tmp_path / "sft", "loss")[0]
    assert json.loads((model / "handeye.json").read_text())["dialect"] == "handeye-compact"
    assert make_starter(recipe, tmp_path) == model
