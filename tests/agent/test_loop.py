import asyncio
import os
import signal
from functools import partial

import pytest

import handeye
from handeye import Agent, Scripted
from handeye.cli.output import until_stopped
from handeye.core.errors import ModelRefused, ModelUnavailable
from handeye.core.messages import Reply, Usage
from handeye.core.protocols import Lease
from handeye.core.trajectory import Verdict
from playing import FINISH, Answering, call, says, statuses, text_of


@pytest.fixture
def play(tmp_path):
    async def play(model, device="none", **options):
        model = Scripted(model) if isinstance(model, list) else model
        return await Agent(model, runs_dir=tmp_path / "runs", **options).run("Do it.", device)

    return play


def only_run(tmp_path):
    (folder,) = (tmp_path / "runs").iterdir()
    return handeye.load_run(folder)


def notes(count, **reply):
    return [Reply(text=says(call("note", text=f"fact {number}")), **reply) for number in range(count)]


@pytest.mark.parametrize(
    ("replies", "outcome", "words"),
    [
        ([FINISH], "done", "Go on."),
        ([says(call("finish", status="failure"))], "gave_up", "Go on."),
        ([says(call("note", text="again"))] * 9, "stuck", "5 times"),
        ([says(call("shell", command="true")), FINISH], "declined", "Not approved"),
        ([ModelUnavailable("no route")], "model_error", "no route"),
        ([ModelRefused("not this")], "model_refused", "not this"),
        ([TimeoutError("a bug")], "internal_error", "TimeoutError: a bug"),
    ],
)
async def test_each_ending_has_its_outcome_and_a_report(play, replies, outcome, words):
    run = await play(replies, shell=True, approve="none")
    assert (run.outcome, run.verified) == (outcome, None)
    assert words in run.message
    assert (run.path / "report.html").is_file()


async def test_a_browser_that_goes_away_is_a_device_error(play, browse):
    browser = await browse("<button>Go</button>")

    async def close_it(request):
        await browser.page.context.close()
        return says(call("click", element=0))

    assert (await play(Answering(close_it), browser)).outcome == "device_error"


@pytest.mark.parametrize(
    "bad", ["", "I think it is done.", FINISH[:-20], Reply(text=FINISH, truncated=True)], ids=lambda bad: str(bad)[:12]
)
async def test_m1_unusable_replies_run_nothing_and_end_as_model_error(play, bad):
    model = Scripted([bad] * 5)
    run = await play(model)
    assert (run.outcome, run.steps, len(run.calls)) == ("model_error", (), 3)
    assert run.calls[0].error in model.requests[1].messages[-1].text


async def test_m1_a_corrected_reply_goes_on_and_the_mistake_leaves_the_history(play):
    model = Scripted(["gibberish", *notes(1), FINISH])
    run = await play(model)
    assert (run.outcome, len(run.steps), len(run.calls)) == ("done", 2, 3)
    assert "gibberish" not in text_of(model.requests[2])


@pytest.mark.parametrize(
    ("bad", "named"),
    [
        (call("click", point=[412]), "point"),
        (call("click", point=[float("nan"), 5]), "finite"),
        (call("click", point=[1400, 20]), "1000"),
        (call("click", element=99), "99"),
        (call("wait", seconds=86400), "60"),
        (call("pinch"), "pinch"),
        (call("shell", command="true"), "shell"),
    ],
)
async def test_m4_a_wrong_call_is_named_and_none_of_its_batch_runs(play, browse, bad, named):
    browser = await browse("<button onclick=\"document.title = 'hit'\">Go</button>")
    model = Scripted([says(call("click", element=0), bad), FINISH])
    run = await play(model, browser)
    assert named in model.requests[1].messages[-1].text
    assert (run.outcome, run.last_observation.title) == ("done", "")


async def test_m6_a_claim_and_its_check_are_kept_apart(tmp_path, browse):
    episode = await Agent(Scripted([FINISH]), runs_dir=tmp_path).play(
        Lease(handeye.Task(instruction="Save"), [await browse("")])
    )
    assert episode.trajectory().verified is None
    episode.judge(Verdict(status="failed", score=0, reason="nothing was saved"))
    assert (episode.trajectory().outcome, episode.trajectory().verified) == ("done", False)


FORM = '<button onclick="{}">Go</button><input aria-label=Name onkeydown="document.title = \'typed\'">'
CLICK_AND_TYPE = call("click", element=0), call("type", element=1, text="Ada"), call("key", keys=["enter"])


@pytest.mark.parametrize(
    ("handler", "expected", "told"),
    [
        ("confirm('Sure?')", ["ok", "skipped", "skipped"], "a dialog opened"),
        ("location = '/other'", ["ok", "skipped", "skipped"], "the page changed"),
        ("this.nextSibling.remove()", ["ok", "failed", "skipped"], "an earlier action failed"),
    ],
)
async def test_m7_a_batch_stops_and_the_model_is_told_what_ran(play, browse, handler, expected, told):
    model = Scripted([says(*CLICK_AND_TYPE), FINISH])
    run = await play(model, await browse(FORM.format(handler)))
    assert statuses(run.steps[0]) == expected
    assert told in model.requests[1].messages[-1].text
    assert run.last_observation.title != "typed"


async def test_m7_success_is_not_claimed_past_a_failure_and_nothing_runs_past_the_end(play):
    finish = call("finish", status="success")
    late = call("shell", command="touch late")
    replies = [
        says(call("shell", command="false"), finish),
        says(finish, late),
        says(call("finish", status="failure"), late),
    ]
    run = await play(replies, shell=True, approve="all")
    assert [statuses(step) for step in run.steps] == [["failed", "skipped"], ["skipped", "skipped"], ["ok", "skipped"]]
    assert not (run.path / "workspace/late").exists()


async def test_the_step_budget(play):
    run = await play(notes(9), max_steps=3)
    assert (run.outcome, len(run.steps)) == ("step_limit", 3)


async def test_finishing_on_the_last_step_is_done(play):
    assert (await play([*notes(2), FINISH], max_steps=3)).outcome == "done"


async def test_the_token_budget(play):
    run = await play(notes(9, usage=Usage(input_tokens=900, output_tokens=100)), max_tokens=2500)
    assert (run.outcome, len(run.steps), run.usage.tokens) == ("budget", 3, 3000)


async def test_the_token_budget_holds_for_a_model_that_does_not_count(play):
    run = await play(notes(50), max_tokens=3000)
    assert run.outcome == "budget"
    assert 0 < len(run.steps) < 50


async def test_the_cost_budget(play):
    replies = notes(9, usage=Usage(input_tokens=100_000, output_tokens=10_000))
    run = await play(replies, max_cost=1, input_price=3, output_price=10)
    assert (run.outcome, len(run.steps), run.cost) == ("budget", 3, pytest.approx(1.2))


async def test_the_time_budget_ends_a_model_call(play):
    run = await play(Answering(lambda _: asyncio.sleep(600)), max_seconds=0.05)
    assert (run.outcome, run.message) == ("budget", "The limit of 0.05 seconds was reached.")


async def test_the_time_budget_ends_an_action_which_then_may_have_happened(play):
    run = await play([says(call("shell", command="sleep 600"))], max_seconds=1, shell=True, approve="all")
    assert (run.outcome, statuses(run.unfinished)) == ("budget", ["unknown"])


async def test_p5_stop_during_a_model_call(play, tmp_path):
    asked = asyncio.Event()

    async def think(request):
        asked.set()
        await asyncio.sleep(600)

    running = asyncio.create_task(play(Answering(think)))
    await asked.wait()
    running.cancel()
    with pytest.raises(asyncio.CancelledError):
        await running
    run = only_run(tmp_path)
    assert (run.outcome, run.steps) == ("cancelled", ())
    assert (run.path / "report.html").is_file()


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_p5_nothing_acts_after_a_stop_that_came_while_the_model_held_the_loop(play, tmp_path, request, stop):
    request.addfinalizer(partial(signal.signal, stop, signal.signal(stop, signal.SIG_DFL)))  # it may be ignored

    def reply_regardless(request):
        os.kill(os.getpid(), stop)
        return says(call("shell", command="touch acted"))

    with pytest.raises(KeyboardInterrupt):
        until_stopped(play(Answering(reply_regardless), shell=True, approve="all"))
    run = only_run(tmp_path)
    assert (run.outcome, statuses(run.unfinished)) == ("cancelled", ["skipped"])
    assert not (run.path / "workspace/acted").exists()


async def test_p1_what_a_model_writes_is_only_data(play, browse, tmp_path):
    code = f"__import__('os').system('touch {tmp_path}/ran') $(touch {tmp_path}/ran) ${{1+1}} '); alert(1); ('"
    replies = [
        code,
        says(call("type", element=0, text=code)),
        says(call("open", target=f"notes; touch {tmp_path}/ran")),
    ]
    run = await play([*replies, FINISH], await browse("<textarea aria-label=Text></textarea>"))
    assert run.last_observation.elements[0].value == code
    assert statuses(run.steps[1]) == ["failed"]
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("line", "status", "message"),
    [
        ("", "success", ""),
        ("", "failure", ""),
        ("Action: finish", "success", ""),
        ("Action: finish it", "success", "finish it"),
    ],
)
async def test_a_finish_without_words_leaves_no_message(play, line, status, message):
    run = await play([f"{line}\n{call('finish', status=status, answer='42')}"])
    assert (run.message, run.answer) == (message, "42")
