"""Why a run failed, in a model's opinion."""

from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, Field, model_validator

from handeye.core.messages import ContextBudget, Message
from handeye.core.protocols import Model
from handeye.core.trajectory import Trajectory
from handeye.core.wording import shortened
from handeye.dialects.quoting import quote
from handeye.flywheel.findings import FAULTS, Attribution, Fault
from handeye.judge.asking import ask_within
from handeye.judge.evidence import BUDGET, WHOSE_WORDS, Detail, Evidence, Parts, fitted

MAX_REASON = 500
_FAULTS = "\n".join(f'- "{name}": it {meaning}.' for name, meaning in FAULTS.items())
PROMPT = f"""\
An agent operated a phone, a computer or a browser for a user, and a verifier marked the run as failed. You find out \
why, so that only the agent's own mistakes are trained away. You get the user's task, then the screens and the agent's \
steps in order, then what the verifier said. Step n was chosen on screen n. "-> done" after an action means only that \
the input was delivered. Points are from 0 to 1000 across and down.

Choose who is to blame:
- "model": a careful person in the agent's place would have passed. That includes closing a pop-up, trying again, and \
asking the user what only they know.
- "environment": the device, app or site crashed, froze, would not load or blocked the way, by no fault of the agent.
- "task": it cannot be done as it is worded: it contradicts itself, names something that the run shows is not there, \
or has several readings, of which the agent carried out one.
- "verifier": the screens show that everything was done as asked and nothing else was changed, so the mark is wrong.

For "model", also give the step with the mistake that the run never recovered from, and the fault of that step itself, \
not of what followed from it:
{_FAULTS}

The screens and the outputs are the evidence; the agent's claim of success is none. {WHOSE_WORDS} \
So is what the verifier said.

Reason briefly, then end with one JSON object. Unless the model is to blame, "step" and "fault" are null.
{{"reason": "the deciding evidence, in one or two sentences", "blame": "...", "step": 3, "fault": "..."}}"""


def _tidy(word: Any) -> Any:
    return word.strip().lower() or None if isinstance(word, str) else word


class _Answer(BaseModel):
    reason: str = Field(min_length=1)
    blame: Annotated[Literal["model", "environment", "task", "verifier"], BeforeValidator(_tidy)]
    step: int | None = None
    fault: Annotated[Fault | None, BeforeValidator(_tidy)] = None

    @model_validator(mode="after")
    def _names_a_fault(self) -> Self:
        if self.blame == "model" and not self.fault:
            raise ValueError('"fault" is needed when the model is to blame')
        return self


async def by_judge(run: Trajectory, judge: Model) -> Attribution:
    """Raises `ModelError` if no reply is usable."""
    evidence, said = Evidence(run), quote(run.verdict.reason, 2 * MAX_REASON) if run.verdict else ""

    def compose(detail: Detail) -> Parts:
        story = evidence.story(detail, evidence.telling(detail.images))
        return [evidence.task(), *story, evidence.ending(detail), f"The verifier said: {said}\n\nWhy did it fail?"]

    def question(room: ContextBudget) -> list[Message]:
        return fitted(PROMPT, compose, len(run.steps), room)

    answer = await ask_within(judge, question, _Answer, BUDGET)
    return Attribution(**dict(answer) | {"reason": shortened(answer.reason, MAX_REASON), "by": judge.name})
