"""A claim of success, and what it must get past."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from pydantic import JsonValue

from handeye.core.actions import Finish
from handeye.core.errors import ActionFailed
from handeye.core.messages import ModelCall
from handeye.core.situation import Situation
from handeye.core.trajectory import Verdict

MAX_SENT_BACK = 2


@dataclass
class Claim:
    answer: JsonValue  # a check may put it into the form that was asked for
    situation: Situation
    workspace: Path
    record: Callable[[ModelCall], None]


# Raises `ActionFailed` to send a claim back. Returns True if it vouches for the result, and not only for its form.
Check = Callable[[Claim], Awaitable[bool]]


async def examine(claim: Claim, checks: Sequence[Check]) -> Verdict | None:
    try:
        vouched = [await check(claim) for check in checks]
    except ActionFailed as failure:
        return Verdict(status="failed", score=0, reason=str(failure))
    return Verdict(status="passed", score=1) if any(vouched) else None


def may_try_again(situation: Situation) -> bool:
    results = (result for step in situation.steps for result in step.results)
    return sum(isinstance(result.action, Finish) and result.status == "failed" for result in results) < MAX_SENT_BACK
