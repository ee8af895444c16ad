import json
from collections import Counter

import pytest
from typer.testing import CliRunner

from handeye.cli import app
from handeye.core.actions import Finish
from handeye.core.errors import SetupError
from handeye.core.messages import ContextBudget
from handeye.data.exchanges import exchanges, situation_of
from handeye.data.mixing import Mix
from handeye.data.provoking import RARE, Provoked
from handeye.data.references import References
from handeye.data.rewording import Rewording
from handeye.data.sets import DataSet
from handeye.data.stage import run_stage
from handeye.data.tasks import Tasks
from handeye.dialects.handeye import Handeye
from handeye.evaluation.runner import evaluate
from handeye.models.scripted import Scripted
from handeye.sandbox.tasks.templates import TEMPLATES


async def made(stage, path, count=None):
    return DataSet((await run_stage(stage, path, count=count, parallel=1)).path)


@pytest.fixture(scope="module")
async def tasks(tmp_path_factory):
    return await made(
        Tasks(suite="sandbox:phone,en", tasks=["contacts.*", "notes.*"]), tmp_path_factory.mktemp("t"), 12
    )


async def test_tasks_follow_the_graph_inside_the_training_split_and_play_as_a_suite(tasks, tmp_path):
    assert any(len(each.path) > 2 for each in tasks)
    for each in tasks:
        assert all(TEMPLATES[name].split == "train" for name in (each.task.id, *each.path))
        assert all(after in TEMPLATES[before].then for before, after in zip(each.path, each.path[1:], strict=False))
    for model, passed in (("reference", 4), ("idle", 0)):
        score = await evaluate(f"tasks:{tasks.path},undrawn", model=model, episodes=4, out=tmp_path / model)
        assert (score.episodes, score.passed) == (4, passed)


async def test_tasks_of_another_set_are_left_out(tasks, tmp_path):
    stage = Tasks(suite="sandbox:phone,en", tasks=["contacts.*", "notes.*"], exclude=tasks.path)
    others = await made(stage, tmp_path, 2)
    assert others.index.dropped["held out for testing"] >= 12
    assert not set(others.column("text")) & set(tasks.column("text"))


async def test_tasks_aim_at_a_weakness(tmp_path):
    assert all("ranking" in each.tags for each in await made(Tasks(weaknesses="ranking", aimed=1), tmp_path / "a", 4))
    for wrong, message in (({"weaknesses": "luck"}, "Unknown weakness"), ({"suite": "sandbox:test"}, "training split")):
        with pytest.raises(SetupError, match=message):
            await made(Tasks(**wrong), tmp_path / "b", 1)


async def test_a_path_through_a_test_template_gives_no_trajectory(tmp_path):
    data = await made(References(suite="sandbox:undrawn", tasks="days.office_day", once=True), tmp_path)
    assert (len(data), data.index.dropped) == (0, {"held out for testing": 1})


async def test_a_rewording_must_keep_the_values_and_the_meaning(tmp_path):
    source = await made(Tasks(suite="sandbox:en", tasks="contacts.add", max_path=1), tmp_path / "source", 3)
    polite = [json.dumps({"instruction": f"Please: {each.task.instruction}"}) for each in source]
    vague = '{"instruction": "Add someone."}'
    model = Scripted([vague, polite[0], '{"same": true}', polite[1], '{"same": false}', vague, "?", vague])
    data = await made(Rewording(source=source.path, options={"model": model}), tmp_path / "new")
    assert [each.task.instruction for each in data] == [f"Please: {source[0].task.instruction}"]
    assert data.index.dropped == {"the meaning changed": 1, "no usable reply": 1}
    assert "exactly as they are written" in model.requests[1].messages[-1].text


async def test_errors_of_all_six_kinds_are_provoked_with_rare_actions_at_their_share(tmp_path):
    data = await made(Provoked(suite="sandbox:phone,undrawn", rare_share=0.5), tmp_path / "errors", 10)
    by_kind = {each.error: each for each in data}
    assert len(by_kind) == 6 and Counter(each.error for each in data)["rare_action"] == 5
    assert isinstance(by_kind["rare_action"].expected.actions[0], RARE)
    assert not isinstance(by_kind["early_finish"].expected.actions[0], Finish)
    loop = by_kind["loop"]
    assert loop.steps[-1].decision == loop.steps[-2].decision != loop.expected
    for each in data:
        (exchange,) = exchanges(each, Handeye(), ContextBudget())
        assert Handeye().parse(exchange.reply, situation_of(each)).actions == each.expected.actions
    mixed = await made(Mix(sources={data.path: None}, samples=10, rare_share=0.2), tmp_path / "mixed")
    assert Counter(each.error for each in mixed)["rare_action"] == 2


def test_a_kind_of_error_that_the_tasks_lack_is_refused_only_if_it_was_named():
    units = Provoked(suite="starter:undrawn").units()
    kinds = {next(units)[0] for _ in range(10)}
    assert "confusable" in kinds and "ranking" not in kinds
    with pytest.raises(SetupError, match="'ranking'"):
        Provoked(suite="starter:undrawn", kinds=["ranking", "loop"]).units()


def test_the_commands_report_as_json(tmp_path):
    def run(*words):
        result = CliRunner().invoke(app, ["data", *map(str, words), "--json"])
        return result.exit_code, json.loads(result.stdout)

    status, said = run("trajectories", "sandbox:undrawn", "--task", "contacts.add", "--parallel", 1, "--out", tmp_path)
    assert (status, said["path"], said["written"], said["dropped"]) == (0, str(tmp_path), 1, 0)
    assert run("export", tmp_path, "--to", "TRL", "--out", tmp_path / "out")[1]["written"] > 2
    assert run("inspect", tmp_path)[1]["kinds"] == {"demonstration": 1}
    assert run("mix", f"{tmp_path}=lots")[0] == run("tasks", "--count", 0)[0] == run("import", tmp_path)[0] == 2
