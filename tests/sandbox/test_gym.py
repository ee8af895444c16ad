import json

import gymnasium
import pytest
from gymnasium.utils.env_checker import check_env

from handeye import SetupError, load_run
from playing import FINISH, call, says

ID = "handeye.sandbox.gym:Sandbox-v0"


@pytest.mark.filterwarnings("error::UserWarning")
def test_gymnasium_s_checker_accepts_it():
    with gymnasium.make(ID, only="phone", tasks=["contacts.*"], render_mode="rgb_array") as env:
        check_env(env.unwrapped)
        seen, _ = env.reset(seed=1)
        assert (env.render() == seen["frame"]).all()


def test_the_reference_s_replies_earn_the_reward_and_the_run_is_kept(tmp_path):
    with gymnasium.make(ID, only="undrawn", runs_dir=tmp_path) as wrapped:
        env, rewards, is_over = wrapped.unwrapped, [], False
        seen, info = wrapped.reset(options={"task": "contacts.add", "seed": 4})
        assert info == {"task": "contacts.add", "seed": 4}
        while not is_over:
            seen, reward, is_over, is_cut, info = wrapped.step(
                env.dialect.write(env.reference(), env.episode.situation)
            )
            assert seen in env.observation_space and not is_cut
            rewards.append(reward)
        assert (rewards[-1], sum(rewards), info["outcome"]) == (1, 1, "done")
        assert load_run(env.episode.path).verified
        with pytest.raises(SetupError, match="reset"):
            wrapped.step(FINISH)


def test_a_claim_earns_nothing_and_nonsense_uses_up_steps():
    with gymnasium.make(ID, only="undrawn", tasks="contacts.add", max_steps=2) as env:
        env.reset(seed=0)
        assert env.step(FINISH)[1:4] == (0, True, False)
        env.reset()
        assert json.loads(env.step("no call")[0]["results"])[0]["status"] == "malformed"
        assert env.step(says(call("wait")))[1:4] == (0, False, True)


def test_environments_run_as_a_vector():
    envs = gymnasium.make_vec(ID, 2, only="undrawn", tasks="contacts.add")
    seen, _ = envs.reset(seed=0)
    assert len(set(seen["instruction"])) == 2
    assert envs.step((FINISH, says(call("wait"))))[2].tolist() == [True, False]
    envs.close()
