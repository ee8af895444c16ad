"""The three ways in which checkpoints are shown their past."""

from collections.abc import Sequence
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
        steps = situation.steps
        opening = next_move(situation, detail, summary(steps, detail, self.step_label, " Tool response: "))
        first = self.turn(situation, detail.start, detail, images)
        drafts = [
            Draft("system", [system]),
            Draft("user", [*first, opening] if self.image_first else [f"{opening}\n", *first]),
        ]
        for index in range(detail.start, len(steps)):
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
        progress = "".join(f"{entry}; " for entry in progress_entries(situation, detail))
        lines = [
            f"The user query: {situation.task.instruction}",
            *briefing(situation),
            *remembered(situation.steps, detail),
            f"Task progress (what you have done on this device so far): {progress}",
            *self.closing,
        ]
        screen = self.screen(situation.observation, detail)
        return [Draft("system", [system]), Draft("user", ["\n".join(lines) + "\n", *screen])]


class Transcript(CheckpointDialect):
    """Every reply stays, but only the last few follow their screenshot, so replies can be next to each other."""

    def compose(self, system: str, situation: Situation, detail: Detail, images: int) -> list[Draft]:
        now = len(situation.steps)
        drafts = self.opening(system, task_and_past(situation, detail))
        for index in range(detail.start, now + 1):
            if response := tool_response(situation, index, detail.characters, ANSWER_LABEL):
                label = "" if response.startswith(ANSWER_LABEL) else RESULT_LABEL
                drafts.append(Draft("user", [label + response.removeprefix(ANSWER_LABEL)]))
            if index > now - images and (screen := self.screen(seen_at(situation, index), detail)):
                drafts.append(Draft("user", screen))
            if index < now:
                drafts.append(Draft("assistant", [self.replayed(situation, index, detail)]))
        return drafts if drafts[-1].role == "user" else [*drafts, Draft("user", [f"{RESULT_LABEL}None"])]

    def opening(self, system: str, task: str) -> list[Draft]:
        return [Draft("system", [system]), Draft("user", [task])]


def next_move(situation: Situation, detail: Detail, previous: Sequence[str]) -> str:
    return paragraphs(
        ["Choose the next move from the screenshot, the instruction and the previous actions."],
        [f"Instruction: {situation.task.instruction}", *briefing(situation)],
        remembered(situation.steps, detail),
        ["Previous actions:", *(previous or ["None"])],
    )


def task_and_past(situation: Situation, detail: Detail) -> str:
    """The bare task, unless the run has a set-up to tell, or has outgrown the context."""
    earlier = summary(situation.steps, detail, "Step {}: ", f"; {RESULT_LABEL}")
    return paragraphs(
        [situation.task.instruction],
        briefing(situation),
        remembered(situation.steps, detail),
        ["Previous actions:", *earlier] if earlier else [],
    )


def progress_entries(situation: Situation, detail: Detail) -> list[str]:
    """Each step's conclusion, and after it what came of the step."""
    steps = situation.steps
    entries = summary(steps, detail, "Step {}: ", f"; {RESULT_LABEL}")
    for index in range(detail.start, len(steps)):
        conclusion = shortened(conclusion_of(steps[index].decision), MAX_CONCLUSION).replace('"', "")
        entries += [f"Step {index + 1}: {inert(conclusion)}", *_reported(situation, index + 1, detail)]
    return entries or _reported(situation, 0, detail)


def wrapped(*parts: str | Picture) -> list[str | Picture]:
    return ["<tool_response>\n", *parts, "\n</tool_response>"]


def _reported(situation: Situation, index: int, detail: Detail) -> list[str]:
    response = tool_response(situation, index, detail.characters, ANSWER_LABEL).replace("\n", "; ")
    if response.startswith(ANSWER_LABEL):
        return [response]
    return [f"{RESULT_LABEL}<tool_response>{response}</tool_response>"] if response else []
