import random
from dataclasses import replace

import pytest

from dialects.dialect_samples import PHONE, act, after, clicked, screen, situation
from handeye.core.folding import Folds
from handeye.core.messages import ContextBudget
from handeye.core.observation import Dialog
from handeye.core.situation import WHOLE_STEPS
from handeye.core.trajectory import ActionResult, Step
from handeye.dialects.autoglm import AutoGlm
from handeye.dialects.gui_owl import GuiOwl
from handeye.dialects.handeye import Handeye
from handeye.dialects.mai_ui import MaiUi
from handeye.dialects.qwen3_vl import Qwen3Vl

# One of each way to show the past.
each_history = pytest.mark.parametrize(
    "dialect", [Handeye(), GuiOwl(), Qwen3Vl(), MaiUi(), AutoGlm()], ids=lambda each: type(each).__name__
)


def varied(count, seed=0, device=PHONE):
    """The situations of one run, in which every kind of thing happens."""
    rng, now = random.Random(seed), situation(device)
    results = [
        act("click", element=5),
        act("click", point=[10, 20]),
        act("note", text="The code is 4711."),
        ActionResult(action=act("ask_user", text="Which?"), status="ok", output="The red one."),
        ActionResult(action=act("type", text="Lisbon"), status="failed", output="No field. " * 40),
        ActionResult(action=act("weather", city="Faro"), status="ok", images=(screen().frame,) * 2),
    ]
    screens = [{}, {}, {}, {"frame": None}, {"notices": ("Saved",)}, {"dialog": Dialog(kind="alert", text="Sure?")}]
    for number in range(count):
        yield now
        said = {"conclusion": rng.choice(["", f"Do {number}."]), "reply": rng.choice(["", f"Reply {number}."])}
        now = after(now, rng.choice(results), observation=screen(device, number, **rng.choice(screens)), **said)


def afresh(now):
    return replace(now, folds=Folds(WHOLE_STEPS))


@each_history
def test_a_prompt_is_the_same_whatever_was_rendered_before(dialect):
    budget = ContextBudget(tokens=3000, pixels=128**2)
    *_, other = run = list(varied(30))
    rewritten = replace(other, steps=(other.steps[1], *other.steps[1:]))
    for now in (*run, replace(other, observation=screen(PHONE, notices=("Late",))), rewritten, run[12]):
        assert dialect.render(now, budget) == dialect.render(afresh(now), budget)


@each_history
def test_the_next_prompt_of_a_long_run_reads_only_its_last_steps(dialect, monkeypatch):
    budget, read = ContextBudget(tokens=3000, pixels=128**2), set()
    dialect.render(now := clicked(situation(PHONE), 200), budget)
    now = clicked(now, 1)
    monkeypatch.setattr(Step, "__getattribute__", lambda step, name: read.add(id(step)) or getter(step, name))
    getter = object.__getattribute__
    dialect.render(now, budget)
    assert 0 < len(read) < 3 * WHOLE_STEPS
