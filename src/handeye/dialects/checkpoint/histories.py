"""The three ways in which checkpoints are shown their past."""

from collections.abc import Sequence
from itertools import chain
from typing import ClassVar

from handeye.core.situation import Situation
from handeye.core.wording import shortened
from handeye.dialects.budget import Detail, Draft
from handeye.dialects.checkpoint.base import CheckpointDialect
from handeye.dialects.checkpoint.responses import tool_response
from handeye.dialects.decisions import MAX_CONCLUSION, conclusion_of
from handeye.dialects.pictures import Picture
from handeye.dialects.quoting import inert
from handeye.dialects.recap import briefing, paragraphs, remembered, summary
from handeye.dialects.turns import seen_at

ANSWER_LABEL = "Ask user response: "
RESULT_LABEL = "Tool call result: "


class SlidingWindow(CheckpointDialect):
    """The last few steps are turns, each with its screenshot. Older ones are a line each, below the task."""

    step_label: ClassVar[str] = "Step {}: "
    image_first: ClassVar[bool] = False

    def starts(self, now: int, images: int) -> Sequence[int]:
        return range(max(0, now + 1 - images), now + 1)

    def compose(self, system: str, situation: Situation, detail: Detail, images: int) -> list[Draft]:
        opening = next_move(situation, detail, summary(situation, detail, self.step_label, " Tool response: "))
        first = self.turn(situation, detail.start, detail, images)
        drafts = [
            Draft("system", [system]),
            Draft("user", [*first, opening] if self.image_first else [f"{opening}\n", *first]),
        ]
        for index in range(detail.start, len(situation.steps)):
            reply = self.replayed(situation, index, detail)
            drafts += [Draft("assistant", [reply]), Draft("user", self.turn(situation, index + 1, detail, images))]
        return drafts

    def turn(self, situation: Situation, index: int, detail: Detail, images: int) -> list[str | Picture]:
        screen = self.screen(seen_at(situation, index), detail, newest=index == len(situation.steps))
        response = tool_response(situation, index, detail.characters)
        if response or not screen or (situation.offer.tools and index > detail.start):
            return wrapped(response or "None", *screen)
        return screen


class ProgressLine(CheckpointDialect):
    """One user message: the task, all steps so far on one line, and the newest screenshot."""

    closing: ClassVar[tuple[str, ...]] = ()
    screenshots = 1

    def starts(self, now: int, images: int) -> Sequence[int]:
        return range(max(now, 1))  # the last step's results always stay

    def compose(self, system: str, situation: Situation, detail: Detail, images: int) -> list[Draft]:
        progress = "".join(f"{entry}; " for entry in self.progress(situation, detail))
        lines = [
            f"The user query: {situation.task.instruction}",
            *briefing(situation),
            *remembered(situation, detail),
            f"Task progress (what you have done on this device so far): {progress}",
            *self.closing,
        ]
        screen = self.screen(situation.observation, detail)
        return [Draft("system", [system]), Draft("user", ["\n".join(lines) + "\n", *screen])]

    def progress(self, situation: Situation, detail: Detail) -> list[str]:
        """Each step's conclusion, and after it what came of the step."""

        def of_step(index: int) -> tuple[str, ...]:
            """With what came of the step before."""
            conclusion = shortened(conclusion_of(situation.steps[index].decision), MAX_CONCLUSION).replace('"', "")
            return *_reported(situation, index, detail), f"Step {index + 1}: {inert(conclusion)}"

        entries = summary(situation, detail, "Step {}: ", f"; {RESULT_LABEL}")
        if window := self.history(situation, detail, of_step)[detail.start :]:
            entries += chain(window[0][-1:], *window[1:], _reported(situation, len(situation.steps), detail))
        return entries or _reported(situation, 0, detail)


class Transcript(CheckpointDialect):
    """Every reply stays, but only the last few follow their screenshot, so replies can be next to each other."""

    def compose(self, system: str, situation: Situation, detail: Detail, images: int) -> list[Draft]:
        now = len(situation.steps)

        def shown(index: int) -> list[Draft]:
            screen = self.screen(seen_at(situation, index), detail)
            return [Draft("user", screen)] if screen else []

        drafts = self.opening(system, task_and_past(situation, detail))
        history = self.history(situation, detail, lambda index: self._exchange(situation, index, detail))
        for index, (response, reply) in enumerate(history[detail.start :], detail.start):
            drafts += (*response, *shown(index), reply) if index > now - images else (*response, reply)
        drafts += (*_response(situation, now, detail), *shown(now))
        return drafts if drafts[-1].role == "user" else [*drafts, Draft("user", [f"{RESULT_LABEL}None"])]

    def opening(self, system: str, task: str) -> list[Draft]:
        return [Draft("system", [system]), Draft("user", [task])]

    def _exchange(self, situation: Situation, index: int, detail: Detail) -> tuple[list[Draft], Draft]:
        return _response(situation, index, detail), Draft("assistant", [self.replayed(situation, index, detail)])


def next_move(situation: Situation, detail: Detail, previous: Sequence[str]) -> str:
    return paragraphs(
        ["Choose the next move from the screenshot, the instruction and the previous actions."],
        [f"Instruction: {situation.task.instruction}", *briefing(situation)],
        remembered(situation, detail),
        ["Previous actions:", *(previous or ["None"])],
    )


def task_and_past(situation: Situation, detail: Detail) -> str:
    """The bare task, unless the run has a set-up to tell, or has outgrown the context."""
    earlier = summary(situation, detail, "Step {}: ", f"; {RESULT_LABEL}")
    return paragraphs(
        [situation.task.instruction],
        briefing(situation),
        remembered(situation, detail),
        ["Previous actions:", *earlier] if earlier else [],
    )


def wrapped(*parts: str | Picture) -> list[str | Picture]:
    return ["<tool_response>\n", *parts, "\n</tool_response>"]


def _response(situation: Situation, index: int, detail: Detail) -> list[Draft]:
    response = tool_response(situation, index, detail.characters, ANSWER_LABEL)
    label = "" if response.startswith(ANSWER_LABEL) else RESULT_LABEL
    return [Draft("user", [label + response.removeprefix(ANSWER_LABEL)])] if response else []


def _reported(situation: Situation, index: int, detail: Detail) -> list[str]:
    response = tool_response(situation, index, detail.characters, ANSWER_LABEL).replace("\n", "; ")
    if response.startswith(ANSWER_LABEL):
        return [response]
    return [f"{RESULT_LABEL}<tool_response>{response}</tool_response>"] if response else []
