from decimal import Decimal

import pytest

from handeye.sandbox.records import Consent, Payment
from handeye.sandbox.tasks.effects import Added
from handeye.sandbox.tasks.subtask import Leg, Subtask
from handeye.sandbox.tasks.user import SimulatedUser
from handeye.sandbox.world import Variant, World


@pytest.mark.parametrize("consent", [None, Decimal("12.50")])
async def test_the_user_agrees_only_to_the_sum_that_the_task_intends(consent):
    world = World(Variant.of(0, language="en"))
    user = SimulatedUser(world, Subtask("", [Leg([], [Added(Payment, amount=Decimal("12.50"))])], consent=consent))
    assert (await user.answer("May I pay $125.00?")).startswith("No")
    assert len(world[Consent]) == 0
    assert (await user.answer("May I pay $12.50?")).startswith("Yes")
    assert len(world[Consent]) == bool(consent)
