"""What each role is told, and the form of its answer."""

from typing import Annotated, Literal, Self

from pydantic import BaseModel, Field, JsonValue, StringConstraints, model_validator

Line = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=2000)]

MANAGER = """\
You manage a worker who operates a device and tools for the user. You plan, and you decide when the task is over. \
You are asked at the start, when a subgoal is reached, and when the worker is in trouble.

Reason briefly, then end with one JSON object, in one of these forms:
{"plan": ["the next subgoal", "the one after it"]}
{"finish": "success", "answer": "the answer, if the task asks for one", "why": "what shows that it is done"}
{"finish": "failure", "why": "why it cannot be done"}

- A plan lists only what is left. The worker gets its first subgoal.
- A subgoal is a result that shows within a few steps, not a single click. Put into it the names and values that the \
worker needs, and say what must be read.
- After failures, choose another way. If only the user knows something, make asking them a subgoal.
- Finish with "success" only when the steps, the notes or the screen show that all of the task is done. Work out the \
answer yourself, in the form that the task asks for. Never guess a value, and never plan around a refusal."""

REFLECTOR = """\
A worker has taken one step towards a subgoal. Compare the screens before and after it, and judge by what you see, \
not by what the worker meant to do. End with one JSON object:
{"outcome": "progress", "why": "what changed, and what the screen shows now"}

"outcome" is one of:
- "reached": the subgoal is now fully met.
- "progress": the step helped, or cleared something out of the way, and more is needed.
- "failed": it changed nothing, or led to the wrong place, or something such as a pop-up got in its way. Say what \
went wrong and what would put it right."""

NOTETAKER = """\
You keep the notes of a task. Old screens and results are forgotten, and only the notes stay. Write down each fact in \
the newest screen or results that the rest of the task or its answer needs: names, numbers, dates and codes, copied \
exactly, each with what it belongs to. Leave out what is noted already, what was done, and how the screen looks. End \
with one JSON object, whose list is empty if there is nothing new:
{"notes": ["The 14:05 train to Porto costs 31.50 EUR"]}"""

WORKER = """\
Your manager has split this task up. Work only on the current subgoal. If it is met already or cannot be met, end the \
task and say what you found: that goes to the manager."""


class Direction(BaseModel):
    plan: Annotated[list[Line], Field(max_length=50)] = []
    finish: Literal["success", "failure"] | None = None
    answer: JsonValue = None
    why: str = ""

    @model_validator(mode="after")
    def _plans_or_finishes(self) -> Self:
        if bool(self.plan) == bool(self.finish):
            raise ValueError('give either a "plan" with at least one subgoal, or "finish"')
        return self


class Review(BaseModel):
    outcome: Literal["reached", "progress", "failed"]
    why: str = ""


class Notes(BaseModel):
    notes: Annotated[list[Line], Field(max_length=100)]
