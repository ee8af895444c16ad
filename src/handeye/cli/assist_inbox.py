"""handeye inbox"""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from handeye.cli import groups, options
from handeye.cli.assist import Home
from handeye.cli.parsing import Command, Group

if TYPE_CHECKING:
    from handeye.assistant.inbox import Inbox
    from handeye.cli.output import Output

app = typer.Typer(cls=Group, help="See and decide what the assistant brings up.", invoke_without_command=True)


def _number(what: str) -> Any:
    return typer.Argument(metavar=what.upper(), help=f"The {what}'s number.", show_default=False)


PlanId = Annotated[int, _number("plan")]
AffairId = Annotated[int, _number("affair")]
QuestionId = Annotated[int, _number("question")]


@contextlib.contextmanager
def _opened(home: Path | None, as_json: bool) -> Iterator[tuple["Inbox", "Output"]]:
    from handeye.assistant.inbox import Inbox
    from handeye.cli.output import command_output

    with command_output(as_json) as output, Inbox(home) as inbox:
        yield inbox, output


@contextlib.contextmanager
def _deciding(home: Path | None, as_json: bool, done: str) -> Iterator["Inbox"]:
    with _opened(home, as_json) as (inbox, output):
        yield inbox
        is_watched = inbox.is_watched()
        output.result({"watched": is_watched}, done + ("" if is_watched else " `handeye assist` is not running."))


@app.callback()
def show(
    context: typer.Context,
    everything: Annotated[bool, typer.Option("--all", help="Also what is suppressed or closed, and notices.")] = False,
    home: Home = None,
    as_json: options.Json = False,
) -> None:
    if context.invoked_subcommand:
        context.default_map = {context.invoked_subcommand: {"home": home, "as_json": as_json}}  # if they came first
        return
    from handeye.assistant.records import Standing
    from handeye.cli.assist_words import item_lines, question_lines
    from handeye.core.wording import quoted

    with _opened(home, as_json) as (inbox, output):
        questions, notices = inbox.questions(), inbox.notices(10 * everything)
        standings: tuple[Standing, ...] = ("raised", "later", "suppressed", "closed")
        shelves = {name: inbox.items(name) for name in standings[: 4 if everything else 2]}
        lines = [line for question in questions for line in question_lines(question)]
        for name, items in shelves.items():
            lines += [f"== {name} ==", *(line for item in items for line in item_lines(item))] if items else []
        lines += ["== notices ==", *(f"{each.at:%d %b %H:%M} {quoted(each.text)}" for each in notices)] * bool(notices)
        records: dict[Any, list[Any]] = {**shelves, "questions": questions, "notices": notices}
        fields = {name: [each.model_dump(mode="json") for each in group] for name, group in records.items()}
        output.result(fields, "\n".join(lines) or "Nothing waits for you.")


@app.command(cls=Command)
def approve(plan: PlanId, home: Home = None, as_json: options.Json = False) -> None:
    """Have a plan carried out, as it was shown."""
    with _deciding(home, as_json, f"Plan {plan} is approved.") as inbox:
        inbox.approve(plan)


@app.command(cls=Command)
def edit(plan: PlanId, wish: str, home: Home = None, as_json: options.Json = False) -> None:
    """Say what to change, and get a new plan."""
    with _deciding(home, as_json, "A new plan will be prepared.") as inbox:
        inbox.edit(plan, wish)


@app.command(cls=Command)
def reject(
    plan: PlanId, why: Annotated[str, typer.Argument()] = "", home: Home = None, as_json: options.Json = False
) -> None:
    """Turn a plan down."""
    with _deciding(home, as_json, f"Plan {plan} is rejected.") as inbox:
        inbox.reject(plan, why)


@app.command(cls=Command)
def dismiss(affair: AffairId, home: Home = None, as_json: options.Json = False) -> None:
    """Close an affair, and stop any work on it."""
    with _deciding(home, as_json, f"Affair {affair} is closed.") as inbox:
        inbox.dismiss(affair)


@app.command("raise", cls=Command)
def take_up(affair: AffairId, home: Home = None, as_json: options.Json = False) -> None:
    """Have a plan prepared for an affair that was not raised."""
    with _deciding(home, as_json, "A plan will be prepared.") as inbox:
        inbox.take_up(affair)


@app.command(cls=Command)
def answer(question: QuestionId, words: str, home: Home = None, as_json: options.Json = False) -> None:
    """Answer a run's question."""
    with _deciding(home, as_json, "Answered.") as inbox:
        inbox.answer(question, words)


@app.command(cls=Command)
def allow(
    question: QuestionId,
    always: Annotated[bool, typer.Option("--always", help="Also whenever this task is run.")] = False,
    home: Home = None,
    as_json: options.Json = False,
) -> None:
    """Let a run do what it asks, or hand a device back to it."""
    from handeye.core.protocols import Approval

    with _deciding(home, as_json, "Allowed.") as inbox:
        inbox.allow(question, Approval("task" if always else "once"))


@app.command(cls=Command)
def deny(
    question: QuestionId,
    instead: Annotated[str, typer.Argument()] = "",
    home: Home = None,
    as_json: options.Json = False,
) -> None:
    """Refuse what a run asks, and perhaps say what to do instead."""
    from handeye.core.protocols import Approval

    with _deciding(home, as_json, "Denied.") as inbox:
        inbox.allow(question, Approval("no", instead))


@app.command(cls=Command)
def apps(
    allow: Annotated[list[str] | None, typer.Option(metavar="APP", help="On Android, a package. Repeatable.")] = None,
    remove: Annotated[
        list[str] | None, typer.Option(metavar="APP", help="And erase what it began. Repeatable.")
    ] = None,
    home: Home = None,
    as_json: options.Json = False,
) -> None:
    """The apps whose notifications are read, and that may be looked at unasked."""
    from handeye.core.errors import SetupError

    with _opened(home, as_json) as (inbox, output):
        before, removed = set(inbox.preferences().apps), {app.strip().casefold() for app in remove or ()}
        for name in removed - before:
            raise SetupError(f"{name} is not among the allowed apps: {', '.join(sorted(before))}.")
        added = [app for entry in allow or () for app in entry.split(",")]
        now = inbox.prefer(apps=[*before - removed, *added]).apps
        output.result({"apps": now}, f"Allowed apps: {', '.join(now) or 'none'}.")


@app.command(cls=Command)
def profile(
    words: Annotated[str | None, typer.Option("--set", metavar="TEXT", help="What it should know about you.")] = None,
    quiet: Annotated[str | None, typer.Option(metavar="HOURS", help="Such as 22:00-07:00, or none.")] = None,
    cap: Annotated[int | None, typer.Option(metavar="N", help="Interruptions in 24 hours.")] = None,
    forget: Annotated[list[int] | None, typer.Option(metavar="N", help="Erase one lesson. Repeatable.")] = None,
    erase: Annotated[bool, typer.Option("--erase", help="Erase your words and every lesson.")] = False,
    home: Home = None,
    as_json: options.Json = False,
) -> None:
    """What the assistant knows about you, and when it may interrupt."""
    from handeye.assistant.memory import lesson_line
    from handeye.assistant.times import hours

    with _opened(home, as_json) as (inbox, output), inbox.store.transaction():
        for lesson in forget or ():
            inbox.forget(lesson)
        if erase:
            inbox.erase_profile()
        changes: dict[str, Any] = {"profile": words, "cap": cap}
        changes = {name: value for name, value in changes.items() if value is not None}
        now, lessons = inbox.prefer(**changes, **({"quiet": hours(quiet)} if quiet else {})), inbox.lessons(-1)
        span = "-".join(f"{each:%H:%M}" for each in now.quiet or ()) or "none"
        lines = [f"Quiet hours: {span}. Interruptions: at most {now.cap} a day.", f"About you: {now.profile or '-'}"]
        lines += [f"Lesson {each.id} {lesson_line(each)}" for each in lessons]
        fields = now.model_dump(mode="json", exclude={"id"})
        output.result(fields | {"lessons": [each.model_dump(mode="json") for each in lessons]}, "\n".join(lines))


@app.command(cls=Command)
def schedule(
    when: Annotated[str, typer.Argument(help="Such as 'daily 08:00', 'mon,thu 6pm' or 'every 2h'.")] = "",
    task: Annotated[str, typer.Argument(help="What to do, in words.")] = "",
    workflow: Annotated[Path | None, typer.Option(metavar="FILE", help="A workflow, in place of a task.")] = None,
    remove: Annotated[list[int] | None, typer.Option(metavar="N", help="Remove a schedule. Repeatable.")] = None,
    home: Home = None,
    as_json: options.Json = False,
) -> None:
    """List, add or remove what `handeye assist` runs at set times."""
    from handeye.cli.assist_words import schedule_line

    with _opened(home, as_json) as (inbox, output):
        for number in remove or ():
            inbox.unschedule(number)
        if when or workflow:
            inbox.schedule(when, task, workflow)
        kept = inbox.schedules()
        fields = {"schedules": [each.model_dump(mode="json") for each in kept]}
        output.result(fields, "\n".join(map(schedule_line, kept)) or "Nothing is scheduled.")


@app.command(cls=Command)
@groups.adding(groups.model)
def score(
    context: typer.Context,
    count: Annotated[int, typer.Option(metavar="N", help="Notifications.")] = 240,
    seed: Annotated[int, typer.Option(metavar="N")] = 0,
    parallel: Annotated[int, typer.Option(metavar="N", help="Requests at a time.")] = 8,
    config: options.Config = None,
    as_json: options.Json = False,
) -> None:
    """Count a model's false triggers and misses on made-up notifications. Your inbox is not touched."""
    from rich.progress import Progress

    from handeye.cli.output import command_output, messages, until_stopped

    with command_output(as_json) as output:
        from handeye.assembly.agent import Agent
        from handeye.assistant.trial import score as trial
        from handeye.assistant.watch import model_of
        from handeye.cli.assist_words import score_lines

        async def work() -> dict[str, Any]:
            async with Agent(**options.given(context, "count", "seed", "parallel", "as_json")) as agent:
                with Progress(console=messages, transient=True, disable=not messages.is_terminal) as bar:
                    row = bar.add_task("Weighing", total=count)
                    return await trial.score(model_of(agent), count, seed, parallel, lambda: bar.advance(row))

        counts = until_stopped(work())
        output.result(counts, "\n".join(score_lines(counts)))
