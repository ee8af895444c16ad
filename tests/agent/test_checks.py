import pytest

from handeye import Agent, Scripted, SetupError
from playing import FINISH, call, says, statuses, text_of

CLAIM = call("finish", status="success")
WRITE = call("write_file", path="out.txt", text="hi")


@pytest.fixture(autouse=True)
def in_own_folder(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)


def answers(*values):
    return [says(call("finish", status="success", answer=value)) for value in values]


async def play(replies, **options):
    return await Agent(Scripted(replies), **options).run("Do it.", "none")


@pytest.mark.parametrize(("batch", "ran"), [((WRITE, CLAIM), ["ok", "skipped"]), ((CLAIM, WRITE), ["skipped"] * 2)])
async def test_a_claim_beside_a_change_is_not_accepted(batch, ran):
    run = await play([says(*batch), FINISH])
    assert [statuses(step) for step in run.steps] == [ran, ["ok"]]
    assert "must come alone" in text_of(run.calls[1].request)


async def test_a_claim_beside_what_changes_nothing_is_accepted():
    run = await play([says(call("note", text="x"), call("list_files"), CLAIM)])
    assert (run.outcome, run.verified) == ("done", None)


async def test_giving_up_needs_no_second_look():
    assert (await play([says(WRITE, call("finish", status="failure"))])).outcome == "gave_up"


async def test_a_failed_check_goes_back_to_the_model():
    run = await play(answers(1, 2), check=lambda claim: claim.answer == 2 or "Count again.")
    assert (run.outcome, run.answer, run.verified) == ("done", 2, True)
    assert "Count again." in text_of(run.calls[1].request)


@pytest.mark.parametrize("check", [lambda _: False, lambda _: "", lambda _: 1 / 0])
async def test_the_third_failure_is_final(check):
    run = await play(answers(1, 2, 3, 4), check=check)
    assert (run.outcome, run.answer, run.verified) == ("done", 3, False)


async def test_a_check_that_returns_nothing_verifies_nothing():
    with pytest.raises(SetupError, match="returned None"):
        await play([FINISH], check=lambda _: None)


async def test_a_command_gets_the_workspace_and_the_answer():
    replies = [*answers("ready"), says(WRITE), *answers("ready")]
    run = await play(replies, check='cat "$HANDEYE_WORKSPACE/out.txt" && grep -q ready')
    assert run.verified and "out.txt" in run.steps[0].results[0].output


async def test_a_second_model_checks_and_is_recorded():
    checker = Scripted(['{"done": false, "why": "Nothing was saved."}', '{"done": true}'])
    run = await play(answers("a", "b"), checker=checker)
    assert run.verified and [each.role for each in run.calls] == ["agent", "checker"] * 2
    assert "Nothing was saved." in text_of(run.calls[2].request)


async def test_a_schema_shapes_the_answer_but_verifies_nothing():
    schema = {"type": "object", "properties": {"total": {"type": "number"}}, "required": ["total"]}
    run = await play(answers({"total": "many"}, '{"total": 3}'), answer_schema=schema)
    assert (run.answer, run.verified) == ({"total": 3}, None)
    assert '"required": ["total"]' in text_of(run.calls[0].request) and "$.total" in run.steps[0].results[0].output
    with pytest.raises(SetupError, match="not a JSON schema"):
        await play([], answer_schema={"type": "thing"})
