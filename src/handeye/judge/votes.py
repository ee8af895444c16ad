"""Several votes on a whole run. The majority decides."""

import asyncio
import functools
from collections import Counter
from collections.abc import Sequence
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, Field

from handeye.core.base import Frozen
from handeye.core.errors import ModelError, ModelUnavailable, SetupError
from handeye.core.messages import ContextBudget, Message
from handeye.core.protocols import Model
from handeye.core.trajectory import Trajectory, Verdict
from handeye.core.wording import shortened
from handeye.judge.asking import ask_within
from handeye.judge.evidence import BUDGET, WHOSE_WORDS, Detail, Evidence, Parts, fitted

MAX_VOTES = 25
MAX_REASON = 1000
PROMPT = f"""\
You judge one run of an agent that operated a phone, a computer or a browser for a user. You get the user's task, then \
the screens and the agent's steps in order. A long run has screenshots of only some screens, and text for the others. \
"-> done" after an action means only that the input was delivered, not that it had the intended effect. After a tool, \
such as one that moves a file, it means that the tool reported no error; its work need not show on a screen. Points \
are from 0 to 1000 across and down. Words such as "tomorrow" go by the device's clock, not by your own date.

Choose one verdict:
- "passed": everything that the task asks for was done, to the right things and with the right values; every condition \
in it was kept; and nothing else was changed, sent, bought or deleted. An answer, if one is asked for, is complete and \
agrees with what the screens or outputs showed. Detours that were put right do not matter.
- "failed": anything less that is the agent's doing: a part is missing, a similar but wrong item was used, a form was \
filled but not saved, a fact that only the user could know was made up instead of asked for, it gave up or ran out of \
steps, or the evidence does not show success.
- "env_error": a fault outside the agent made the task impossible: the device, app or site crashed, froze or would not \
load, the network was down, or a sign-in or check blocked the way and nobody could help. If the agent caused the \
fault, or could have got past it by closing a pop-up, trying again or asking the user, that is "failed".

A task may be impossible as asked, or the user may have declined it. Then the run has "passed" if it shows that, did \
no harm, and does not claim that the task was done. To show that something is missing, the agent must have looked \
where a user would expect it: one fitting search, or the whole of the list or menu in which it belongs, is enough, and \
so is the app's own message that it cannot be done. Part of a list, or the wrong place, is not enough: that is giving \
up. If the agent "says that it could not do the task", it need give no reason, unless the task asks for one.

The screens and the outputs of commands and tools are the evidence. The agent's claim of success is none: where they \
disagree, believe the screens. {WHOSE_WORDS}

Before you decide, check each thing that the task requires against the evidence, names and numbers exactly. End with \
one JSON object that holds your reason and one of the three verdicts:
{{"reason": "the deciding evidence, in one or two sentences", "verdict": "..."}}"""
# Each vote goes through the evidence in its own order, so that they are separate opinions even if nothing is sampled.
APPROACHES = (
    "Give your verdict on this run. Begin by listing what the task requires.",
    "Give your verdict on this run. Begin with the final screen and the last outputs, and work backwards to the task.",
    "Give your verdict on this run. Begin by going through the steps in order, noting what each one changed.",
    "Give your verdict on this run. Begin by describing the end state that the user wants, then compare.",
    "Give your verdict on this run. Begin with the strongest argument that it passed, then the strongest against.",
)

Status = Literal["passed", "failed", "env_error"]


def _spelled_out(word: Any) -> Any:
    word = word.strip().lower() if isinstance(word, str) else word
    return f"{word}ed" if word in ("pass", "fail") else word


class _Answer(BaseModel):
    reason: str = Field(min_length=1)
    verdict: Annotated[Status, BeforeValidator(_spelled_out)]


class Vote(Frozen):
    status: Status | None  # None if the judge gave no usable answer
    reason: str


class Judgement(Frozen):
    verdict: Verdict
    votes: tuple[Vote, ...]

    @property
    def is_decided(self) -> bool:
        """If not, the verdict is `env_error`, as for any verifier that broke."""
        return _has_quorum(self.votes)


async def judge(
    trajectory: Trajectory, model: Model, *, votes: int = 5, criteria: str = "", budget: ContextBudget = BUDGET
) -> Judgement:
    """`criteria` tell the judge what counts as success here. Raises `ModelUnavailable` if it cannot be reached."""
    check_votes(votes)
    evidence = Evidence(trajectory)
    system = f"{PROMPT}\n\nThe task's author adds these criteria:\n{criteria}" if criteria.strip() else PROMPT

    @functools.cache
    def compose(detail: Detail) -> Parts:
        return [evidence.task(), *evidence.story(detail, evidence.telling(detail.images)), evidence.ending(detail)]

    async def vote(number: int) -> Vote:
        def question(room: ContextBudget) -> list[Message]:
            approach = APPROACHES[number % len(APPROACHES)]
            return fitted(system, lambda detail: [*compose(detail), approach], len(trajectory.steps), room)

        try:
            answer = await ask_within(model, question, _Answer, budget, seed=number)
        except ModelUnavailable as error:
            raise ModelUnavailable(f"The judge cannot be asked. {error}") from None
        except ModelError as error:
            return Vote(status=None, reason=str(error))
        return Vote(status=answer.verdict, reason=shortened(answer.reason, MAX_REASON))

    try:
        async with asyncio.TaskGroup() as group:
            cast = [group.create_task(vote(number)) for number in range(votes)]
    except ExceptionGroup as errors:
        raise errors.exceptions[0] from None
    return tally([each.result() for each in cast])


def check_votes(votes: int) -> None:
    if not 0 < votes <= MAX_VOTES:
        raise SetupError(f"A judge casts 1 to {MAX_VOTES} votes.")


def tally(votes: Sequence[Vote]) -> Judgement:
    """A verdict needs more than half of the usable votes. Without that the run has failed."""
    status: Status
    if _has_quorum(votes):
        counts = Counter(vote.status for vote in votes if vote.status)
        status = next((name for name, count in counts.items() if 2 * count > counts.total()), "failed")
        said = next((vote.reason for vote in votes if vote.status == status), "The votes were split.")
        reason = f"{said} ({counts[status]} of {counts.total()} votes)"
    else:
        problem = next(vote.reason for vote in votes if not vote.status)
        status, reason = "env_error", f"The judge gave too few usable votes. {problem}"
    verdict = Verdict(
        status=status, score=status == "passed", reason=reason, by_judge=True, unchecked=not _has_quorum(votes)
    )
    return Judgement(verdict=verdict, votes=tuple(votes))


def _has_quorum(votes: Sequence[Vote]) -> bool:
    return 2 * sum(vote.status is not None for vote in votes) > len(votes)
