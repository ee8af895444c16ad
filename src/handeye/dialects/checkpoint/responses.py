"""What a checkpoint must be told because no screenshot shows it."""

from handeye.core.actions import AskUser
from handeye.core.situation import Situation
from handeye.core.trajectory import ActionResult
from handeye.dialects.quoting import inert, quote
from handeye.dialects.recap import name_of, result_line, unseen
from handeye.dialects.turns import seen_at


def tool_response(situation: Situation, index: int, limit: int, answer_label: str = "(Ask_user_response)") -> str:
    """What to say before step `index`. It is empty after ordinary actions that simply worked."""
    observation, lines = seen_at(situation, index), []
    if index:
        step = situation.steps[index - 1]
        lines += [
            _line(result, limit, answer_label) for result in step.results if result.output or result.status != "ok"
        ]
        if step.warning:
            lines.append(f"Warning: {inert(step.warning)}")
        if step.observation.device != observation.device:
            lines.append(f'You are now on "{observation.device}".')
    return "\n".join([*lines, *unseen(observation, limit)])


def _line(result: ActionResult, limit: int, answer_label: str) -> str:
    if isinstance(result.action, AskUser) and result.status == "ok":
        return answer_label + quote(result.output, limit)
    # Named without its arguments: element numbers here would be taken for the labels of the marks.
    return result_line(result, limit, name_of(result.action))
