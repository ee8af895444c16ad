"""handeye run"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from handeye.cli import groups, options

if TYPE_CHECKING:
    from handeye.core.trajectory import Trajectory


@groups.adding(groups.model, groups.advisers, groups.checks, groups.devices, groups.tools, groups.safety, groups.limits)
def command(
    context: typer.Context,
    task: Annotated[
        str | None, typer.Argument(metavar="TASK", help="What to do, in words.", show_default=False)
    ] = None,
    resume: Annotated[Path | None, typer.Option(metavar="RUN", help="Go on with a run that was cut short.")] = None,
    runs_dir: options.RunsDir = None,
    config: options.Config = None,
    as_json: options.Json = False,
) -> None:
    """Carry out a task."""
    from handeye.cli.output import command_output

    with command_output(as_json) as output:
        run = _carry_out(task, resume, options.given(context, "task", "resume", "as_json"))
        output.result(*summary(run))
    raise exit_after(run.outcome, run.verified)


def _carry_out(task: str | None, past: Path | None, settings: dict[str, Any]) -> "Trajectory":
    from handeye.assembly.agent import Agent
    from handeye.assembly.resuming import with_recorded_settings
    from handeye.cli.output import say, until_stopped
    from handeye.cli.progress import Progress
    from handeye.core.errors import SetupError
    from handeye.core.files import is_disk_full
    from handeye.runs.reader import load_run

    if (task is None) == (past is None):
        raise SetupError("Give either a TASK, or --resume RUN.")
    settings = with_recorded_settings(past, settings) if past else settings

    async def work() -> "Trajectory":
        async with agent:
            return await (agent.resume(past) if past else agent.run(task or ""))

    progress = Progress()
    agent = Agent(on_event=progress, **settings)
    try:
        progress.wait("starting")
        return until_stopped(work())
    except KeyboardInterrupt:
        if not progress.path:
            raise
        return load_run(progress.path)
    except (SetupError, OSError) as error:
        if progress.path and is_disk_full(error):
            say(f"The run so far is in {progress.path}. If it has not ended, --resume goes on with it.")
        raise
    finally:
        progress.pause()


def exit_after(outcome: str, verified: bool | None) -> typer.Exit:
    return typer.Exit(0 if outcome == "done" and verified is not False else 1)


def summary(run: "Trajectory") -> tuple[dict[str, Any], str]:
    from handeye.runs.report import REPORT_FILE, words

    report = run.path / REPORT_FILE
    fields = run.model_dump(mode="json", include={"path", "outcome", "message", "answer", "seconds", "cost"}) | {
        "report": str(report),
        "sources": [source.model_dump(include={"url", "title"}) for source in run.sources],
        "verified": run.verified,
        "steps": len(run.steps),
        "model_calls": len(run.calls),
        "tokens": run.usage.tokens,
    }
    spent = [words.counted(len(run.steps), "step"), words.duration(run.seconds)]
    spent += [words.counted(run.usage.tokens, "token")] if run.usage.tokens else []
    spent += [f"cost {run.cost:.4g}"] if run.cost else []
    lines = [f"{words.OUTCOMES[run.outcome][0]} ({', '.join(spent)}). {run.message}".strip()]
    lines += [f"{words.verdict(run)[1]}. {run.verdict.reason}".strip()] if run.verdict else []
    lines += [] if run.answer is None else [f"Answer: {words.plain(run.answer)}"]
    lines += [f"Read: {source.url}" for source in run.sources]
    return fields, "\n".join([*lines, f"Report: {report}"])
