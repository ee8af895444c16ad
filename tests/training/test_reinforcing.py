"""A model that calls a coin at random, and a suite in which only heads is right."""

import asyncio
import shutil
from statistics import fmean

import pytest

from handeye.core.actions import Finish
from handeye.core.errors import DeviceError, SetupError
from handeye.core.observation import Observation
from handeye.core.situation import DeviceInfo, Offer
from handeye.core.trajectory import Decision, Task, Verdict
from handeye.data.samples import Choice, Demonstration
from handeye.fleet import Fleet
from handeye.fleet.rollouts import Rollout
from handeye.flywheel.recipe import Flywheel
from handeye.sandbox.tasks.templates import TEMPLATES
from handeye.training import groups, online
from handeye.training.action_rl import train_action_rl
from handeye.training.online import grounds_of, train_online
from handeye.training.own_reward import OwnReward
from handeye.training.recipes import ActionRl, Online, Sft
from handeye.training.sft import train_sft
from schooling import QUICK, curve, step, stored

CALL = {
    "task": Task(instruction="Call the coin."),
    "offer": Offer(devices=(DeviceInfo(name="none", kind="none", actions=()),)),
    "max_steps": 1,
}
NOTHING = Observation(device="none")
DUE = Decision(actions=(Finish(status="success", answer="T"),))
TAILS = Choice(id="0", error="confusable", steps=(), observation=NOTHING, expected=DUE, **CALL)


@pytest.fixture(scope="module")
def guesser(blank, tmp_path_factory):
    folder = tmp_path_factory.mktemp("guesser")
    sides = [Finish(status="success", answer=side) for side in "HT"]
    calls = [Demonstration(id=side.answer, steps=(step(NOTHING, side),), **CALL) for side in sides]
    data = stored(folder / "calls", calls)
    recipe = Sft.read(**QUICK | {"learning_rate": 0.02}, model=blank, data=data, batch=2, epochs=70)
    return str(train_sft(recipe, folder / "run"))


@pytest.fixture
def suite(tmp_path):
    (tmp_path / "hooks.py").write_text("def is_heads(answer):\n    return answer == 'H'")

    def write(name="coin"):
        (file := tmp_path / f"{name}.yaml").write_text(
            "device: none\nmax_steps: 1\ninstances: [{slots: 32}]\n"
            "tasks: [{id: call, instruction: Call the coin., check: 'hooks.py:is_heads'}]"
        )
        return str(file)

    return write


@pytest.fixture
def recipe(guesser, suite):
    usual = {"model": guesser, "suite": suite(), "updates": 8, "groups": 1, "group_size": 12, "workers": 0}
    return lambda **more: Online.read(**QUICK | usual | {"staleness": 0, "reply_tokens": 30} | more)


@pytest.mark.parametrize("sign", [1, -1])
def test_reward_rises_and_would_fall_if_the_advantage_were_flipped(recipe, tmp_path, monkeypatch, sign):
    monkeypatch.setattr(online, "advantages", lambda rewards: [sign * each for each in groups.advantages(rewards)])
    run = train_online(recipe(), tmp_path / "run").parent
    first, *_, before_last, last = curve(run, "success")
    assert 0.2 < first < 0.8
    assert fmean([before_last, last]) > 0.85 if sign == 1 else fmean([before_last, last]) < 0.15
    assert max(curve(run, "sampler_gap")) < 0.01
    assert not (run / "runs").exists()


def test_t5_a_lora_reaches_the_sampler_at_each_update(recipe, tmp_path):
    run = train_online(recipe(lora=4, kl=0.01, updates=4, learning_rate=0.005), tmp_path / "run").parent
    assert max(curve(run, "sampler_gap")) < 0.01
    assert curve(run, "kl")[0] < 1e-6 < curve(run, "kl")[-1]
    assert set(curve(run, "staleness")) == {0}


def test_t4_t6_spoiled_episodes_are_left_out_and_a_slow_one_holds_up_no_other(recipe, tmp_path, monkeypatch):
    play, started, later_ended = Fleet.roll_out, [], asyncio.Event()

    async def uneven(fleet, task):
        started.append(task.seed)
        if len(started) == 1:
            await later_ended.wait()
        elif started.count(task.seed) % 4 == 0:
            return Rollout(task, Verdict(status="env_error", score=0, reason="The emulator died."))
        rollout = await play(fleet, task)
        if task.seed != started[0]:
            later_ended.set()
        return rollout

    rewarded = []
    monkeypatch.setattr(Fleet, "roll_out", uneven)
    monkeypatch.setattr(online, "advantages", lambda rewards: rewarded.append(rewards) or groups.advantages(rewards))
    run = train_online(recipe(updates=3, staleness=1, group_size=8), tmp_path / "run").parent
    assert curve(run, "env_errors") == [0.25] * 3
    assert [len(rewards) for rewards in rewarded] == [6] * 3
    assert max(curve(run, "staleness")) == 1


def test_mrpo_alternates_oversamples_and_replays_across_a_stop(recipe, suite, tmp_path, monkeypatch):
    play, asked, rewarded = Fleet.roll_out, [], []

    async def lucky_at_first(fleet, task):
        asked.append(task.suite)
        verdict = Verdict(status="passed", score=1) if len(asked) == 1 else Verdict(status="failed", score=0)
        rollout = await play(fleet, task)
        (path := rollout.trajectory.path / "events.jsonl").write_text(
            path.read_text().replace(rollout.verdict.model_dump_json(), verdict.model_dump_json())
        )
        return Rollout(task, verdict, rollout.trajectory.model_copy(update={"verdict": verdict}))

    def stop(done, _):
        if done > 0.5:
            raise KeyboardInterrupt

    monkeypatch.setattr(Fleet, "roll_out", lucky_at_first)
    monkeypatch.setattr(online, "advantages", lambda rewards: rewarded.append(rewards) or groups.advantages(rewards))
    suites = [suite("phone"), suite("desktop")]
    mrpo = {"suite": suites, "alternate": 1, "oversample": 2, "group_size": 2, "replay": 8, "seeds": 1}
    recipe = recipe(**mrpo, curriculum=True, updates=3, save_seconds=0, learning_rate=1e-5)
    with pytest.raises(KeyboardInterrupt):
        train_online(recipe, tmp_path / "run", stop)
    run = train_online(recipe, tmp_path / "run").parent
    assert asked == [suites[0]] * 4 + [suites[1]] * 8 + [suites[0]] * 4
    assert [sum(rewards) for rewards in rewarded] == [1, 0, 0, 1]
    assert curve(run, "success") == [0.25, 0, 0]
    assert curve(run, "flat_groups") == [0, 1, 0]


def test_a_run_that_learns_nothing_says_so(recipe, tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(online, "reward_of", lambda *_: 0)
    train_online(recipe(updates=1, group_size=2), tmp_path / "run")
    assert "Nothing was learnt" in caplog.text


def test_the_test_split_is_not_trained_on_unless_it_is_named(recipe):
    (ground,) = grounds_of(recipe(suite="sandbox:phone,undrawn", tasks="mail.*"))
    assert ground.name == "sandbox:phone,undrawn,train"
    assert "mail.archive" in ground.tasks and "mail.star" not in ground.tasks


def test_no_path_through_a_test_template_is_played(recipe, tmp_path, monkeypatch):
    paths = []

    async def note(fleet, task):
        paths.append([part.template for part in fleet.suite.environment(task).problem.subtask.parts])
        return Rollout(task, Verdict(status="env_error", score=0, reason="Not played."))

    monkeypatch.setattr(Fleet, "roll_out", note)
    sizes = {"groups": 20, "group_size": 2, "updates": 1}
    with pytest.raises(DeviceError, match="No episode of update 1 could be judged"):
        train_online(recipe(suite="sandbox:undrawn", tasks="mail.*_and_more", **sizes), tmp_path / "run")
    assert len(paths) > 20
    assert {TEMPLATES[name].split for path in paths for name in path} == {"train"}


def test_action_rl_raises_the_reward_and_resumes_to_the_same_numbers(guesser, tmp_path):
    sizes = {"cool_down": 0.5, "updates": 5, "groups": 1, "group_size": 12, "reply_tokens": 30, "save_seconds": 0}
    recipe = ActionRl.read(**QUICK, **sizes, model=guesser, data=stored(tmp_path / "data", [TAILS]))
    rewards = curve(train_action_rl(recipe, tmp_path / "whole").parent, "reward_confusable")
    assert rewards[0] < 0.65 < 0.85 < rewards[-1]
    with pytest.raises(ZeroDivisionError):
        train_action_rl(recipe, tmp_path / "cut", lambda done, _: 1 / (done < 0.5))
    resumed = train_action_rl(recipe, tmp_path / "cut")
    assert (resumed / "model.safetensors").read_bytes() == (tmp_path / "whole/model/model.safetensors").read_bytes()


def test_action_rl_follows_a_reward_from_the_users_own_file(guesser, tmp_path):
    (folder := tmp_path / "my recipes").mkdir()
    (folder / "mine.py").write_text("def contrary(usual, expected, decision):\n    return 10 - usual")
    (folder / "recipe.toml").write_text('reward_function = "mine.py:contrary"')
    sizes = {"updates": 3, "groups": 1, "group_size": 12, "reply_tokens": 30}
    data = stored(tmp_path / "data", [TAILS])
    recipe = ActionRl.read(folder / "recipe.toml", **QUICK, **sizes, model=guesser, data=data)
    rewards = curve(train_action_rl(recipe, tmp_path / "run").parent, "reward")
    assert 9 < rewards[0] < rewards[-1]
    (folder / "mine.py").write_text("def contrary():\n    return 0")
    with pytest.raises(SetupError, match="reward_file was"):
        train_action_rl(recipe, tmp_path / "run")


async def test_the_example_reward_is_found_from_a_flywheels_recipe(tmp_path, request):
    shutil.copy(request.config.rootpath / "examples/plugin/handeye_lamps/step_reward.py", tmp_path)
    (tmp_path / "wheel.toml").write_text('[action_rl]\nreward_function = "step_reward.py:strict"')
    wheel = Flywheel.read(tmp_path / "wheel.toml", model="starter", suite="starter")
    own = OwnReward.of(wheel.training(ActionRl, "starter", data="any"))
    assert [await own.score(decision=each, expected=DUE, reply="x") for each in (DUE, None)] == [0.999, 0]


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("mine.py", "as FILE.py:FUNCTION"),
        ("mine.py:absent", "has no function absent"),
        ("mine.py:silent", "a finite number, not None"),
        ("mine.py:endless", "a finite number, not inf"),
        ("mine.py:needy", "takes answer, but there are only: usual"),
    ],
)
async def test_a_wrong_reward_function_is_named(tmp_path, name, cause):
    (tmp_path / "mine.py").write_text("silent, endless, needy = lambda: None, lambda: 1e999, lambda answer: 1")
    with pytest.raises(SetupError, match=cause):
        await OwnReward(tmp_path / name).score(usual=1)
