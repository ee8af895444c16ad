"""The conversation. It only grows between cuts, so a server's prefix cache and the training packer can reuse it."""

from handeye.core.actions import to_call
from handeye.core.situation import WHOLE_STEPS, Situation
from handeye.core.trajectory import Decision, Step
from handeye.dialects.budget import Detail, Draft
from handeye.dialects.decisions import conclusion_of
from handeye.dialects.handeye.screen import element_list, screen_facts
from handeye.dialects.pictures import Picture, at_most
from handeye.dialects.quoting import inert
from handeye.dialects.recap import briefing, paragraphs, remembered, result_line, summary
from handeye.dialects.replies import write_reply
from handeye.dialects.tool_images import images_shown, tool_images
from handeye.dialects.turns import seen_at

MAX_FRAMES = 5
KEPT_FRAMES = 2
STRIDE = MAX_FRAMES - KEPT_FRAMES + 1
COUNTDOWN = 3

_Window = tuple[int, tuple[int, ...]]  # its first step, and the step of each image in it


def window_starts(situation: Situation, images: int) -> list[int]:
    """Where the turns begin, and then the later steps to fall back on when tokens run short."""
    now = len(situation.steps)
    limit = min(images, MAX_FRAMES)

    def slide(window: _Window, turns: range) -> _Window:
        start, framed = window
        for index in turns:
            framed += (index,) * (bool(seen_at(situation, index).frame) + images_shown(situation, index, limit))
            if len(framed) > limit:
                start = framed[-min(images, KEPT_FRAMES)]
                start = start if len(framed) - framed.index(start) <= limit else index
            if framed and index - framed[0] >= WHOLE_STEPS:  # its elements are about to be forgotten
                start = max(start, framed[0] + 1)
            framed = tuple(step for step in framed if step >= start)
        return start, framed

    empty: _Window = 0, ()
    start, _ = slide(situation.fold((window_starts, images), empty, slide), range(now, now + 1))
    # Falling back by whole strides lets the next requests begin at the same step.
    return sorted({*range(start, now, STRIDE), max(start, now - 1), now})


def compose(system: str, situation: Situation, detail: Detail) -> list[Draft]:
    drafts = [
        Draft("system", [system]),
        Draft("user", [opening(situation, detail), *turn(situation, detail.start, detail)]),
    ]
    for index in range(detail.start, len(situation.steps)):
        decision = situation.steps[index].decision
        reply = decision.reply or reply_for(decision)
        drafts += [Draft("assistant", [reply]), Draft("user", turn(situation, index + 1, detail))]
    return drafts


def opening(situation: Situation, detail: Detail) -> str:
    earlier = summary(situation, detail, "{}. ", " | ")
    text = paragraphs(
        [f"Task: {situation.task.instruction}"],
        briefing(situation),
        ["Earlier steps:", *earlier] if earlier else [],
        remembered(situation, detail),
    )
    return f"{text}\n\n"


def reply_for(decision: Decision, reasoning: str = "") -> str:
    return write_reply(reasoning, conclusion_of(decision), map(to_call, decision.actions))


def turn(situation: Situation, index: int, detail: Detail, *, with_results: bool = True) -> list[str | Picture]:
    """What the model was shown before step `index`, in the same words at every later step."""
    observation = seen_at(situation, index)
    device = f', on "{observation.device}"' if len(situation.offer.devices) > 1 else ""
    steps_left = situation.steps_left + len(situation.steps) - index
    last = situation.steps[index - 1] if index else None
    results = _results(last, index, detail.characters) if last and with_results else []
    text = paragraphs(
        [*results, *([f"Warning: {inert(last.warning)}"] if last and last.warning else [])],
        [f"Step {index + 1}{device}.{_countdown(steps_left)}", *screen_facts(observation, detail.characters)],
    )
    frame = [at_most(observation.frame, detail.pixels)] if observation.frame else []
    given = tool_images(situation, index, min(detail.images, MAX_FRAMES), lambda image: at_most(image, detail.pixels))
    return [f"{text}\n", *given, *frame, element_list(observation, detail)]


def _results(step: Step, number: int, limit: int) -> list[str]:
    return [f"Results of step {number}:", *(f"- {result_line(result, limit)}" for result in step.results)]


def _countdown(steps_left: int) -> str:
    if steps_left == 1:
        return ' This is your last step: end it with "finish", and an honest status.'
    return f" Only {steps_left} steps are left, counting this one." if steps_left <= COUNTDOWN else ""
