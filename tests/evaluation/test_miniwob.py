import re

import pytest

from handeye import Agent, Scripted, Task
from handeye.fleet.rollouts import roll_out
from handeye.suites.miniwob import MiniWob
from playing import FINISH, Answering, call, says, statuses, text_of

SAMPLE = ["book-flight", "choose-date", "drag-items", "email-inbox-nl-turk", "terminal", "unicode-test"]


@pytest.fixture(scope="module")
async def suite():
    suite = MiniWob()
    yield suite
    await suite.close()


@pytest.fixture
def attempt(suite, tmp_path):
    return lambda model, name: roll_out(Agent(model, runs_dir=tmp_path), suite, Task(instruction="", id=name, seed=1))


async def opening(suite, name, seed):
    environment = suite.environment(Task(instruction="", id=name, seed=seed))
    try:
        lease = await environment.reset()
        return lease.task.instruction, (await lease.devices[0].observe()).elements
    finally:
        await environment.release()


def entering(text):
    return call("type", element=1, text=text), call("click", element=2)


def wanted(request):
    return re.search(r'Enter "(\w+)"', text_of(request))[1]


def test_it_has_130_tasks(suite):
    assert len(suite.task_ids()) == 130


@pytest.mark.parametrize("name", SAMPLE)
async def test_a_page_starts_and_the_same_seed_gives_the_same_one(suite, name):
    instruction, elements = await opening(suite, name, 3)
    assert instruction.strip()
    assert elements
    assert await opening(suite, name, 3) == (instruction, elements)


async def test_another_seed_gives_another_page(suite):
    assert await opening(suite, "enter-text", 1) != await opening(suite, "enter-text", 2)


async def test_there_is_no_ten_second_clock(suite):
    environment = suite.environment(Task(instruction="", id="click-test", seed=1))
    try:
        (browser,) = (await environment.reset()).devices
        await browser.page.clock.install()
        await browser.page.reload()
        await browser.page.wait_for_function("core.ept0")
        await browser.page.clock.fast_forward(3_600_000)
        await browser.page.click("#subbtn")
        await browser.observe()
        assert (await environment.evaluate(None)).score == 1
    finally:
        await environment.release()


async def test_e3_m6_an_idle_agent_fails_whatever_it_claims(attempt):
    run = (await attempt(Scripted([FINISH]), "enter-text")).trajectory
    assert (run.outcome, run.verified) == ("done", False)


async def test_e3_a_right_answer_passes_and_ends_the_episode(attempt):
    rollout = await attempt(Answering(lambda request: says(*entering(wanted(request)))), "enter-text")
    assert (rollout.verdict.status, rollout.verdict.score, len(rollout.trajectory.steps)) == ("passed", 1, 1)


async def test_reloading_shows_the_same_problem(attempt):
    replies = [says(call("key", keys=["f5"])), lambda request: says(*entering(wanted(request)))]
    assert (await attempt(Scripted(replies), "enter-text")).verdict.status == "passed"


async def test_reloading_after_a_wrong_answer_gives_no_second_try(attempt):
    replies = [says(*entering("wrong"), call("key", keys=["f5"])), lambda request: says(*entering(wanted(request)))]
    rollout = await attempt(Scripted(replies), "enter-text")
    assert [statuses(step) for step in rollout.trajectory.steps] == [["ok", "ok", "ok"]]
    assert rollout.verdict.status == "failed"


async def test_e3_the_scoring_script_cannot_be_opened(attempt):
    rollout = await attempt(
        Scripted([says(call("open", target="http://miniwob.test/core/core.js")), FINISH]), "click-test"
    )
    assert rollout.trajectory.last_observation.location.endswith("click-test.html")
