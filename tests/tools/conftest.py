import pytest

import handeye
from playing import FINISH, says


@pytest.fixture
def carry_out(tmp_path):
    """Runs one call a step and then finishes, with no screen. Gives the run and the model."""

    async def carry_out(*calls, device="none", **settings):
        model = handeye.Scripted([*map(says, calls), FINISH])
        async with handeye.Agent(model, **{"runs_dir": tmp_path / "runs", "approve": "none"} | settings) as agent:
            return await agent.run("Do it.", device), model

    return carry_out
