"""Action RL's reward from a user's own file. It is loaded and called as a suite's hooks are."""

import math
from numbers import Real
from pathlib import Path
from typing import Any, Self

from handeye.core.errors import SetupError
from handeye.core.wording import shortened
from handeye.suites.downloads import fingerprint
from handeye.suites.own.hooks import Hooks
from handeye.training.recipes import ActionRl


class OwnReward:
    def __init__(self, named: Path) -> None:
        self._name, self._hooks = named.name, Hooks([named.name], named.parent)
        if not self._hooks.modules:
            raise SetupError(f"Write reward_function as FILE.py:FUNCTION, without spaces, not {named.name!r}.")
        self.fingerprint = fingerprint(self._hooks.modules)

    @classmethod
    def of(cls, recipe: ActionRl) -> Self | None:
        return cls(recipe.reward_function) if recipe.reward_function else None

    async def score(self, **values: Any) -> float:
        """The function gets those of the values that it names."""
        reward = await self._hooks.run(self._name, values, {})
        if not (isinstance(reward, Real) and math.isfinite(reward)):
            raise SetupError(f"{self._name} must return a finite number, not {shortened(repr(reward), 100)}.")
        return float(reward)
