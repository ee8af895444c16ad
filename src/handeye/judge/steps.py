"""A label for each step of a run, so that training can learn from the good steps of any run."""

import functools
from collections.abc import Sequence
from typing import Literal, Self

from pydantic import BaseModel, model_validator

from handeye.core.base import Frozen
from handeye.core.messages import ContextBudget, Message
from handeye.core.protocols import Model
from handeye.core.trajectory import Trajectory
from handeye.core.wording import shortened
from handeye.judge.asking import ask_within
from handeye.judge.evidence import BUDGET, WHOSE_WORDS, Detail, Evidence, Parts, fitted

MAX_REASON = 300
STEPS_AT_ONCE = 4  # with the screen after them, that is five screenshots
EARLIER_LABELS = 20
PROMPT = f"""\
You label the steps of one run of an agent that operated a phone, a computer or a browser for a user. A model will \
learn to imitate the good steps. You get the user's task, then the screens and the agent's steps in order: step n was \
chosen on screen n, and the next screen shows its effect. "-> done" after an action means only that the input was \
delivered. Points are from 0 to 1000 across and down.

Judge each step by what the agent could know when it chose it, not by how the run ended. The labels:
- "correct": it moves the task forward, or is a sensible check, question or ending.
- "wrong": it aims at the wrong thing, enters a wrong or made-up value, saves or sends one, breaks a condition of the \
task, repeats what has already failed, does needless harm, or ends the run with a false claim or too early. One wrong \
action makes its step wrong.
- "reflection": the first step of a phase in which the agent, unsure or surprised, looks around or tries another way.
- "later_reflection": any further step of the same phase, before a way forward is found.
- "recovery": it undoes a mistake, or leads from a wrong place back to a valid path.

Believe the screens over the agent's words. {WHOSE_WORDS}

End with one JSON object that has an entry for each step that you are asked about:
{{"steps": [{{"step": 1, "reason": "the deciding evidence, in one sentence", "label": "correct"}}]}}"""

Label = Literal["correct", "wrong", "reflection", "later_reflection", "recovery"]


class StepLabel(Frozen):
    label: Label
    reason: str = ""


class _Entry(BaseModel):
    step: int
    label: Label
    reason: str = ""


async def judge_steps(trajectory: Trajectory, model: Model, *, budget: ContextBudget = BUDGET) -> list[StepLabel]:
    """One label for each step. Raises `ModelError`, or its kind `ModelUnavailable`, rather than guess one."""
    evidence, labels = Evidence(trajectory), list[StepLabel]()
    while (first := len(labels)) < len(trajectory.steps):
        asked = range(first, min(first + STEPS_AT_ONCE, len(trajectory.steps)))
        answer = await ask_within(model, functools.partial(_question, evidence, labels, asked), _shape(asked), budget)
        entries = sorted(answer.steps, key=lambda entry: entry.step)
        labels += [StepLabel(label=entry.label, reason=shortened(entry.reason, MAX_REASON)) for entry in entries]
    return labels


def masked_steps(labels: Sequence[StepLabel]) -> list[int]:
    """The indexes, from 0, of the steps that stay in the context but are not trained on."""
    return [index for index, each in enumerate(labels) if each.label in ("wrong", "later_reflection")]


class _Answer(BaseModel):
    steps: list[_Entry]


def _shape(asked: range) -> type[_Answer]:
    numbers = [index + 1 for index in asked]

    class Whole(_Answer):
        @model_validator(mode="after")
        def _has_each_step_once(self) -> Self:
            if sorted(entry.step for entry in self.steps) != numbers:
                raise ValueError(f"give exactly one entry for each of the steps {numbers}")
            return self

    return Whole


def _question(evidence: Evidence, labels: Sequence[StepLabel], asked: range, room: ContextBudget) -> list[Message]:
    earlier = [f"{number} {each.label}" for number, each in enumerate(labels, 1)][-EARLIER_LABELS:]
    request = f"Earlier steps were labelled: {', '.join(earlier)}.\n" if earlier else ""
    request += f"Label only these steps: {', '.join(str(index + 1) for index in asked)}."

    def compose(detail: Detail) -> Parts:
        screens = range(len(evidence.screens))[asked.start : asked.stop + 1]
        story = evidence.story(detail, screens[: detail.images], focus=screens)
        return [evidence.task(), *story, request]

    return fitted(PROMPT, compose, len(evidence.run.steps), room)
