"""The package in examples/plugin, which the contributors' page walks through."""

import tomllib
from pathlib import Path

import pytest

import handeye

PLUGIN = Path(__file__).parents[1] / "examples" / "plugin"


@pytest.fixture(autouse=True)
def installed(tmp_path, monkeypatch):
    """What an installer would leave."""
    groups = tomllib.loads((PLUGIN / "pyproject.toml").read_text())["project"]["entry-points"]
    lines = [line for group, points in groups.items() for line in (f"[{group}]", *map("=".join, points.items()))]
    (record := tmp_path / "site" / "handeye_lamps-1.dist-info").mkdir(parents=True)
    (record / "METADATA").write_text("Name: handeye-lamps\nVersion: 1\n")
    (record / "entry_points.txt").write_text("\n".join(lines))
    monkeypatch.syspath_prepend(record.parent)
    monkeypatch.syspath_prepend(PLUGIN)
    monkeypatch.chdir(tmp_path)


async def test_an_outside_device_runs_by_its_name():
    click = '<tool_call>{"name": "click", "arguments": {"point": [1000, 500]}}</tool_call>'
    finish = '<tool_call>{"name": "finish", "arguments": {"status": "success"}}</tool_call>'
    async with handeye.Agent(handeye.Scripted([click, finish])) as agent:
        run = await agent.run("Light the study.", "panel")
    assert run.outcome == "done"
    assert [lamp.label for lamp in run.last_observation.elements if lamp.states] == ["Study"]


async def test_an_outside_benchmark_scores_a_model_in_an_outside_dialect():
    always_the_hall = handeye.Scripted(["press 9", "press 0", "done"] * 3)
    score = await handeye.evaluate("lamps", model=always_the_hall, dialect="terse", parallel=1)
    assert (score.passed, score.failed, score.env_error) == (1, 2, 0)


async def test_an_outside_reward_changes_the_score_and_not_the_verdict():
    score = await handeye.evaluate("brisk:undrawn", model="reference", tasks="clock.set_alarm")
    assert score.passed == 1
    assert score.mean_score == pytest.approx(0.99**score.mean_steps)
