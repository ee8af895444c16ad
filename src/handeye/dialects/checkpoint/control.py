"""The verbs that touch no screen, which the mobile and computer tools have in common."""

from typing import Any, Literal

from pydantic import Field

from handeye.core.actions import MAX_WAIT_SECONDS, Action, AskUser, Finish, Text, Wait, from_call
from handeye.core.base import Frozen
from handeye.dialects.checkpoint.gui_tool import Verb, unsayable
from handeye.dialects.schemas import Schema

CONTROL_VERBS = (
    Verb("wait", "Let some seconds pass, for something slow.", ("wait",), optional=("time",)),
    Verb("answer", "Give the answer to the user's question. This ends the task.", ("finish",), ("text",)),
    Verb(
        "interact",
        "Ask the user something, or have them deal with what blocks the way.",
        ("ask_user",),
        ("text",),
        aliases=("call_user", "calluser", "ask_user"),
    ),
    Verb("terminate", "End the task and say how it went.", ("finish",), ("status",), aliases=("stop", "done")),
)
ASK_USER = Verb("ask_user", "Ask the user for something that only they know.", ("ask_user",), ("text",))
NOT_EMPTY: Schema = {"type": "string", "minLength": 1}


class ControlArguments(Frozen):
    text: Text | None = Field(None, description="The text.")
    time: float | None = Field(None, ge=0, le=MAX_WAIT_SECONDS, description="A number of seconds.")
    status: Literal["success", "failure"] | None = Field(None, description="Whether the task was done.")


def control_action(verb: str, given: ControlArguments) -> Action:
    match verb:
        case "wait":
            return Wait() if given.time is None else Wait(seconds=given.time)
        case "interact" | "ask_user":
            return from_call("ask_user", {"text": given.text})
    return Finish(status=given.status or "success", answer=given.text)


def control_call(action: Action) -> dict[str, Any]:
    match action:
        case Wait():
            return {"action": "wait", "time": action.seconds}
        case AskUser():
            return {"action": "interact", "text": action.text}
        case Finish(answer=None):
            return {"action": "terminate", "status": action.status}
        case Finish(status="success", answer=str()):
            return {"action": "answer", "text": action.answer}
        case Finish(answer=str()):
            return {"action": "terminate", "status": action.status, "text": action.answer}
    raise unsayable(action)
