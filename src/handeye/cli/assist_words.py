"""The assistant's records, for a terminal. Words of strangers and models are quoted, so none can pass for a line."""

from typing import Any

from handeye.assistant.inbox import Item
from handeye.assistant.memory import event_lines
from handeye.assistant.records import Plan, Question, Schedule
from handeye.core.wording import quoted


def item_lines(item: Item) -> list[str]:
    affair, plan = item.affair, item.plan
    lines = [f"Affair {affair.id}: {quoted(affair.title)}, {affair.updated:%a %d %b %H:%M}. {quoted(affair.reason)}"]
    lines += [f"  {line}" for line in event_lines(item.events[-3:])]
    lines += [f"  {line}" for line in plan_lines(plan)] if plan else []
    if plan and plan.state == "proposed":
        lines.append(f"  Decide with: handeye inbox approve {plan.id}, edit {plan.id} WISH, or reject {plan.id}")
    return lines


def plan_lines(plan: Plan) -> list[str]:
    lines = [f"Plan {plan.id}, {plan.state}: {quoted(plan.summary or plan.result or plan.goal)}"]
    for step in plan.steps:
        after = f", after {' and '.join(map(quoted, step.after))}" if step.after else ""
        lines.append(f"  {quoted(step.id)} in {quoted(step.app)} on {step.device}{after}: {quoted(step.instruction)}")
        lines += [f"      Approving lets it {each}" for each in step.permissions]
        lines += [f"      {step.state}: {quoted(step.result)} {step.doubt}"] if step.state != "waiting" else []
    return lines


def question_lines(question: Question) -> list[str]:
    number = question.id
    how = f"answer {number} WORDS" if question.kind == "question" else f"allow {number}, or deny {number}"
    wants = {"question": "asks", "approval": "wants to", "take_over": "needs you to take over"}[question.kind]
    text = question.text.split("\n") if question.kind == "approval" else [quoted(question.text)]
    lasting = [f"  allow --always would grant {quoted(question.grant)} to this task"] if question.grant else []
    head = f"Question {number}: the run {quoted(question.about)} {wants}:"
    return [head, *(f"    {line}" for line in text), f"  Reply with: handeye inbox {how}", *lasting]


def schedule_line(schedule: Schedule) -> str:
    due = f"next {schedule.due.astimezone():%a %Y-%m-%d %H:%M}" if schedule.due else "over"
    due = "running" if schedule.running else due
    last = f" Last: {quoted(schedule.result)}" if schedule.result else ""
    return f"Schedule {schedule.id}: {quoted(schedule.name)}, {schedule.when} ({due}).{last}"


def score_lines(score: dict[str, Any]) -> list[str]:
    def row(name: str, counts: dict[str, Any]) -> str:
        pairs = (("right", "notifications"), ("false_triggers", "not_to_raise"), ("misses", "to_raise"))
        cells = [f"{counts[part]}/{counts[whole]}" if counts[whole] else "-" for part, whole in pairs]
        return f"{name:<12}" + "".join(f"{cell:>16}" for cell in (*cells, counts["wrong_affair"]))

    head = " " * 12 + "".join(f"{name:>16}" for name in ("right", "false triggers", "misses", "wrong affair"))
    groups = {**score["by_kind"], **score["by_language"], "all": score}
    return [head, *(row(*group) for group in groups.items()), f"Unusable replies: {score['unusable_replies']}"]
