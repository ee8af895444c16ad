"""The policy of one model."""

import time
from collections.abc import Callable, Mapping
from typing import Any

from handeye.core.errors import ContextOverflow, MalformedReply, ModelError
from handeye.core.messages import ContextBudget, Message, ModelCall, Reply, Request
from handeye.core.protocols import Dialect, Model
from handeye.core.situation import Situation
from handeye.core.trajectory import Decision
from handeye.core.wording import shortened
from handeye.dialects.budget import request_tokens

MAX_ATTEMPTS = 3
MAX_ECHO = 1500  # characters of a bad reply that are shown back
MIN_CONTEXT_TOKENS = 2048


class ModelPolicy:
    """`sampling` overrides fields of the dialect's own. With `constrain`, requests carry the dialect's grammar."""

    def __init__(
        self,
        model: Model,
        dialect: Dialect,
        budget: ContextBudget | None = None,
        sampling: Mapping[str, Any] | None = None,
        *,
        constrain: bool = False,
    ) -> None:
        self._model = model
        self._dialect = dialect
        self._budget = budget or ContextBudget()
        self._sampling = dict(sampling or {})
        self._constrain = constrain

    async def decide(self, situation: Situation, record: Callable[[ModelCall], None]) -> Decision:
        corrections: tuple[Message, ...] = ()
        for _ in range(MAX_ATTEMPTS):
            request, reply, seconds = await self._complete(situation, corrections)
            try:
                if reply.truncated:
                    raise MalformedReply("It was cut off at the token limit. Be briefer.")
                decision = self._dialect.parse(reply.text, situation)
            except MalformedReply as error:
                problem = str(error)
                record(ModelCall(request=request, reply=reply, seconds=seconds, error=problem))
                corrections = (
                    Message(role="assistant", parts=(shortened(reply.text, MAX_ECHO).strip() or "(nothing)",)),
                    Message(role="user", parts=(f"That reply was not usable, and nothing was done. {problem}",)),
                )
            else:
                record(ModelCall(request=request, reply=reply, seconds=seconds))
                reasoning = "\n\n".join(filter(None, (reply.reasoning, decision.reasoning)))
                return decision.model_copy(update={"reasoning": reasoning})
        raise ModelError(f"{MAX_ATTEMPTS} replies in a row were not usable. The last: {problem}")

    async def _complete(self, situation: Situation, extra: tuple[Message, ...]) -> tuple[Request, Reply, float]:
        """Ask the model. If the request is too large for it, this and all later ones are made smaller."""
        while True:
            # The dialect leaves room for a reply of its own length, but knows of neither of these.
            spoken_for = request_tokens(extra) + self._sampling.get("max_tokens", 0)
            room = self._budget.model_copy(update={"tokens": max(self._budget.tokens - spoken_for, MIN_CONTEXT_TOKENS)})
            rendered = self._dialect.render(situation, room)
            request = Request(
                messages=rendered.messages + extra,
                sampling=rendered.sampling.model_copy(update=self._sampling),
                grammar=self._dialect.grammar(situation) if self._constrain else None,
            )
            started = time.monotonic()
            try:
                return request, await self._model.complete(request), time.monotonic() - started
            except ContextOverflow:
                images = sum(len(message.frames) for message in request.messages)
                if images > 1:
                    self._budget = self._budget.model_copy(update={"images": images - 1})
                elif self._budget.tokens > MIN_CONTEXT_TOKENS:
                    self._budget = self._budget.model_copy(update={"tokens": self._budget.tokens // 2})
                else:
                    raise
