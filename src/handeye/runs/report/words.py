"""The report's words for recorded values."""

import json

from pydantic import JsonValue

from handeye.core.actions import Aim
from handeye.core.observation import Observation, Target
from handeye.core.trajectory import ActionResult, Outcome, Risk, Ruling, Trajectory
from handeye.core.wording import describe

OUTCOMES: dict[Outcome, tuple[str, str]] = {
    "done": ("Done", "The agent, or its environment, declared the task over."),
    "gave_up": ("Gave up", "The agent says that it could not do the task."),
    "step_limit": ("Step limit", "The run used all its steps."),
    "budget": ("Over budget", "The run used up its time, tokens or money."),
    "stuck": ("Stuck", "The agent kept repeating itself."),
    "declined": ("Declined", "Something that the task needed was not approved."),
    "cancelled": ("Cancelled", "The run was stopped on request."),
    "interrupted": ("Interrupted", "The run did not reach its end."),
    "model_error": ("Model error", "The model gave no usable reply."),
    "model_refused": ("Model refused", "The model or its provider declined to answer."),
    "device_error": ("Device error", "The device broke or stopped answering."),
    "internal_error": ("Internal error", "handeye itself failed."),
}
STATUSES = {
    "ok": "ok",
    "failed": "failed",
    "refused": "refused",
    "skipped": "not run",
    "unknown": "may have happened",
}
RISKS: dict[Risk, str] = {
    "pay": "payment",
    "send": "sending",
    "delete": "deletion",
    "install": "installation",
    "grant": "granting access",
    "shell": "shell command",
    "tool": "tool call",
    "unknown": "unlabelled control",
}
_RULERS = {
    "gate": "by the gate",
    "user": "by the user",
    "grant": "by a grant",
    "setting": "by the run's settings",
    "nobody": "as nobody answered",
}


def verdict(run: Trajectory) -> tuple[str, str, str]:
    """Its tone, its name and what that means."""
    if run.verified:
        return "good", "Verified", "A check found the task done."
    if run.verified is False:
        return "bad", "Disproved", "A check found the task not done."
    if run.verdict:
        return "warn", "Not checked", "The environment failed, so the check says nothing about the agent."
    return "none", "Not checked", "Nothing has checked the agent's account."


def action(result: ActionResult, seen: Observation) -> str:
    """An action that never ran has no recorded target, so its element is named from the list."""
    aim, target = result.action, result.target
    if target is None and isinstance(aim, Aim) and aim.element is not None and aim.element < len(seen.elements):
        element = seen.elements[aim.element]
        target = Target(role=element.role, label=element.label)
    return describe(result.action, target)


def ruling(given: Ruling) -> str:
    """Empty for an action that the gate had nothing to say about."""
    if given == Ruling():
        return ""
    allowed = "Approved" if given.by == "user" else "Allowed"
    return f"{allowed if given.kind == 'allow' else 'Refused'} {_RULERS[given.by]}"


def model(run: Trajectory) -> str:
    name = run.settings.get("model")
    return name if isinstance(name, str) else next((call.reply.served_by for call in run.calls), "")


def duration(seconds: float) -> str:
    if seconds < 0.9995:
        return f"{seconds * 1000:.0f} ms"
    if seconds < 59.95:
        return f"{seconds:.1f} s"
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes} min {rest} s" if minutes < 60 else f"{minutes // 60} h {minutes % 60} min"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def clipped(text: str, limit: int) -> str:
    return text if len(text) <= limit else f"{text[: limit - 1]}…"


def plain(value: JsonValue) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, indent=2)
