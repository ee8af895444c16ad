"""One model without handeye's help, as it is run for a published score."""

from collections.abc import Callable
from dataclasses import replace

from handeye.agent.policy import ModelPolicy
from handeye.core.actions import ScreenAction, Wait
from handeye.core.errors import MalformedReply
from handeye.core.messages import ModelCall
from handeye.core.observation import Observation
from handeye.core.situation import Situation
from handeye.core.trajectory import Decision, Step
from handeye.dialects.handeye import Handeye
from handeye.models.asking import whole_text


class UnaidedPolicy(ModelPolicy):
    """The model learns what its input did only from the screen, and an unusable reply costs it a step."""

    async def decide(self, situation: Situation, record: Callable[[ModelCall], None]) -> Decision:
        steps = situation.for_each_step(self, lambda index: self._untold(situation.steps[index]))
        situation = replace(situation, steps=steps, observation=self._plain(situation.observation))
        request, reply, seconds = await self._complete(situation, ())
        call = ModelCall(request=request, reply=reply, seconds=seconds)
        try:
            decision = self._dialect.parse(whole_text(reply), situation, request)
        except MalformedReply as error:
            record(call.model_copy(update={"error": str(error)}))
            return Decision(actions=(Wait(seconds=0),), conclusion="No action.", reply=reply.text)
        record(call)
        return self._with_reasoning(decision, reply)

    def _untold(self, step: Step) -> Step:
        results = tuple(
            result.model_copy(update={"status": "ok", "output": ""})
            if isinstance(result.action, ScreenAction)
            else result
            for result in step.results
        )
        return step.model_copy(update={"observation": self._plain(step.observation), "results": results})

    def _plain(self, seen: Observation) -> Observation:
        # A published dialect shows elements only where its own client does.
        elements = () if isinstance(self._dialect, Handeye) and seen.frame else seen.elements
        return seen.model_copy(update={"elements": elements, "notices": (), "settled": True})
