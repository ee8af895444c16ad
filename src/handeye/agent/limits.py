"""What a run may spend."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from handeye.core.base import Frozen
from handeye.core.messages import Usage
from handeye.core.trajectory import Outcome

Positive = Annotated[float, Field(gt=0)]


class Limits(Frozen):
    max_steps: Annotated[int, Field(gt=0)] = 100
    max_seconds: Positive | None = None
    max_tokens: Annotated[int, Field(gt=0)] | None = None
    max_cost: Positive | None = None
    # Per million tokens, in any currency.
    input_price: Annotated[float, Field(ge=0)] | None = None
    output_price: Annotated[float, Field(ge=0)] | None = None

    @model_validator(mode="after")
    def _cost_has_prices(self) -> Self:
        prices = (self.input_price, self.output_price)
        if None in prices and (self.max_cost or prices != (None, None)):
            raise ValueError("a cost needs both input_price and output_price, per million tokens")
        return self

    def cost(self, usage: Usage) -> float | None:
        if self.input_price is None or self.output_price is None:
            return None
        return (usage.input_tokens * self.input_price + usage.output_tokens * self.output_price) / 1e6

    def reached(self, steps: int, usage: Usage) -> tuple[Outcome, str] | None:
        if steps >= self.max_steps:
            return "step_limit", f"The step limit, {self.max_steps}, was reached."
        if self.max_tokens and usage.tokens >= self.max_tokens:
            return "budget", f"The limit of {self.max_tokens:,} tokens was reached."
        if self.max_cost and (self.cost(usage) or 0) >= self.max_cost:
            return "budget", f"The cost limit of {self.max_cost:g} was reached."
        return None
