"""What every dialect must tell its model in words: the run's set-up, what happened, and what the frame cannot show."""

from collections.abc import Callable, Iterator, Sequence

from handeye.core.actions import Action, AskUser, Note, TakeOver, ToolCall
from handeye.core.observation import Element, Observation
from handeye.core.situation import Situation
from handeye.core.trajectory import ActionResult, Step
from handeye.core.wording import describe, shortened
from handeye.dialects.budget import Detail, within
from handeye.dialects.decisions import MAX_CONCLUSION, conclusion_of
from handeye.dialects.log import Log
from handeye.dialects.quoting import inert, listing, quote

EXCERPT = 160
MAX_EXCERPTS = 3
MAX_KEPT = 10_000
STATUS_WORDS = {
    "ok": "done",
    "failed": "FAILED",
    "refused": "REFUSED",
    "skipped": "not run",
    "unknown": "interrupted, so it may or may not have happened",
}


def paragraphs(*blocks: Sequence[str]) -> str:
    return "\n\n".join("\n".join(lines) for lines in blocks if lines)


def briefing(situation: Situation) -> list[str]:
    """This run's devices, shells, secrets and files. They go with the task, so a user's system prompt keeps them."""
    offer, lines = situation.offer, []
    if len(offer.devices) > 1:
        kinds = (f'"{device.name}" ({device.kind}: {", ".join(device.actions) or "tools"})' for device in offer.devices)
        lines.append(f"Devices: {'; '.join(kinds)}")
    lines += [f'Shell on "{device.name}": {device.shell}' for device in offer.devices if "shell" in device.actions]
    if offer.secrets:
        lines.append("Secrets. Type the placeholder as it is; the real value is filled in, on its site only:")
        lines += [
            f"- {secret.placeholder} on {secret.site}{' (a one-time code)' if secret.one_time else ''}"
            for secret in offer.secrets
        ]
    if names := [path.name for path in situation.task.attachments]:
        lines.append(f"Files in the workspace: {listing(names, MAX_KEPT)}")
    if offer.answer_schema:
        lines.append(f"The answer must be JSON that fits this schema: {inert(offer.answer_schema)}")
    return lines


def name_of(action: Action) -> str:
    return action.tool if isinstance(action, ToolCall) else action.name


def result_line(result: ActionResult, limit: int, subject: str = "") -> str:
    subject = subject or inert(shortened(describe(result.action, result.target), min(limit, EXCERPT)))
    output = f": {quote(result.output, limit)}" if result.output else ""
    return f"{subject} -> {STATUS_WORDS[result.status]}{output}"


def unseen(observation: Observation, limit: int) -> Iterator[str]:
    """What is going on that the frame does not show."""
    if dialog := observation.dialog:
        default = f" (default text {quote(dialog.default, limit)})" if dialog.default else ""
        says = f"{quote(dialog.text, limit)}{default}"
        yield f'A dialog ({dialog.kind}) blocks the screen. Answer it first, by calling "dialog". It says: {says}'
    if observation.notices:
        yield f"Notices: {listing(observation.notices, limit)}"
    if not observation.settled:
        yield "The screen was still changing when it was captured."


def summary(situation: Situation, detail: Detail, label: str, results_label: str) -> list[str]:
    """A line for each step before the window, as far back as fits. `label` is formatted with the step's number."""

    def line(index: int) -> Iterator[str]:
        step = situation.steps[index]
        conclusion = inert(shortened(conclusion_of(step.decision), MAX_CONCLUSION))
        results = "; ".join(result_line(result, EXCERPT, name_of(result.action)) for result in _notable(step))
        yield label.format(index + 1) + conclusion + (results_label + results if results else "")

    dropped, kept = Log.of(situation, (summary, label, results_label), line).last(detail.start, detail.summary_tokens)
    return [*([f"(Up to step {dropped}: no longer shown.)"] if dropped else []), *kept]


def remembered(situation: Situation, detail: Detail) -> list[str]:
    """The notes and the user's words from before the window."""
    log = Log.of(situation, remembered, lambda index: filter(None, map(_lasting, situation.steps[index].results)))
    dropped, kept = log.last(detail.start, detail.note_tokens)
    lines = [*([f"({dropped} older ones no longer fit.)"] if dropped else []), *kept]
    return ["Your notes and the user's answers:", *lines] if lines else []


def element_lines(elements: Sequence[Element], line: Callable[[int, Element], str], tokens: int) -> list[str]:
    """A line for each element, in order. If not all fit, the interactive ones are preferred."""
    ranked = sorted(range(len(elements)), key=lambda number: not elements[number].is_interactive)
    kept = within((line(number, elements[number]) for number in ranked), tokens)
    dropped = [f"({len(elements) - len(kept)} more are not listed.)"] if len(kept) < len(elements) else []
    return [*(text for _, text in sorted(zip(ranked, kept, strict=False))), *dropped]


def _notable(step: Step) -> list[ActionResult]:
    """The first few outputs, and what stopped the batch."""
    ran = [result for result in step.results if result.status == "ok"]
    outputs = [result for result in ran if result.output and not isinstance(result.action, Note | AskUser)]
    stopped = [result for result in step.results if result.status != "ok"]
    return [*outputs[:MAX_EXCERPTS], *stopped[:1]]


def _lasting(result: ActionResult) -> str:
    action = result.action
    if result.status == "ok" and action.name not in ("note", "ask_user", "take_over"):  # far quicker than isinstance
        return ""
    if isinstance(action, Note) and result.status == "ok":
        return f"- Note: {quote(action.text, MAX_KEPT)}"
    answered = isinstance(action, AskUser | TakeOver) and result.status == "ok"
    declined = result.status == "refused" and result.ruling.by == "user"
    return f"- {result_line(result, MAX_KEPT)}" if answered or declined else ""
