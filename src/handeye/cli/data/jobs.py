"""What the stages' commands share."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from handeye.cli import options
from handeye.cli.options import option

if TYPE_CHECKING:
    from rich.progress import Progress

    from handeye.data.sets import Index
    from handeye.data.stage import Stage

Out = Annotated[Path | None, option("Output", "The data set's folder. The same one resumes.", metavar="DIR")]
Count = Annotated[int | None, option("Job", "How many to make.", metavar="N")]
Seed = Annotated[int | None, option("Job", "Default: 0.", metavar="N")]
Parallel = Annotated[int | None, option("Job", "At a time. Default: one a core, or 4 with a model.", metavar="N")]
Ray = Annotated[str | None, option("Job", "Share the work out over this Ray cluster.", metavar="ADDRESS")]
Tasks = Annotated[list[str] | None, option("Job", "Only these; * is a wildcard. Repeatable.", "--task", metavar="NAME")]
Suite = Annotated[str, typer.Argument(metavar="SUITE", help="Such as sandbox or tasks:SET.", show_default=False)]
MaxPixels = Annotated[int | None, option("Job", "Store frames no larger than this.", metavar="N")]
JudgeSteps = Annotated[bool | None, option("Job", "Mask bad steps, and keep failed runs' good ones.", "--judge-steps")]


def in_sandbox(
    tasks: Tasks = None,
    seed: Seed = None,
    ray: Ray = None,
    apps: options.Apps = None,
    browser_path: options.BrowserPath = None,
) -> None: ...


def judge(
    judge: Annotated[str | None, option("Model", "For runs outside the sandbox.", metavar="NAME")] = None,
    judge_base_url: Annotated[str | None, option("Model", "The judge's server.", metavar="URL")] = None,
    relay_dir: options.RelayDir = None,
) -> None: ...


def job(
    parallel: Parallel = None, out: Out = None, config: options.Config = None, as_json: options.Json = False
) -> None: ...


def run_given(context: typer.Context, kind: Callable[[], type["Stage"]], **further: Any) -> None:
    """Run the stage that `kind` imports. An option is the stage's field of that name, or else a setting."""
    given = options.given(context) | further
    count, out, as_json = (given.pop(name, None) for name in ("count", "out", "as_json"))
    parallel, ray = given.get("parallel"), given.get("ray")

    def build() -> "Stage":
        from handeye.assembly.settings import Settings
        from handeye.core.errors import SetupError

        fields = kind().model_fields
        others = {name: given.pop(name) for name in list(given) if name not in fields}
        for name in others.keys() - {*Settings.model_fields, "config", "parallel", "ray"}:
            raise SetupError(f"{name.replace('_', ' ').capitalize()} cannot be given with these options.")
        return kind()(**given, options={name: each for name, each in others.items() if name not in ("parallel", "ray")})

    run(build, out and Path(out), bool(as_json), count, parallel, ray)


def progress_bar() -> "Progress":
    from rich import progress

    from handeye.cli.output import messages

    columns = (
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn(),
        "{task.description}",
    )
    return progress.Progress(*columns, console=messages, transient=True, disable=not messages.is_terminal)


def reason_lines(reasons: Mapping[str, int]) -> list[str]:
    return [f"{number:>8,}  {reason}" for reason, number in reasons.items()]


def run(
    build: Callable[[], "Stage"],
    out: Path | None,
    as_json: bool,
    count: int | None = None,
    parallel: int | None = None,
    ray: str | None = None,
) -> None:
    """Run the stage that `build` imports and makes, and report on it."""
    from handeye.cli.output import command_output, how_to_resume, say, until_stopped

    bar = progress_bar()
    row = bar.add_task("", total=count)
    has_begun = False

    def advanced(index: "Index") -> None:
        nonlocal has_begun
        has_begun = True
        bar.update(row, completed=index.size, description=f"{index.dropped.total():,} dropped")

    with command_output(as_json) as output:
        from handeye.data.stage import run_stage
        from handeye.evaluation.folder import new_name

        stage = build()
        path = out or Path("data", new_name(stage.name))
        try:
            with bar:
                cluster = None if hasattr(stage, "ray") else ray  # else its own fleet goes there
                work = run_stage(stage, path, count=count, parallel=parallel, ray=cluster, on_progress=advanced)
                summary = until_stopped(work)
        except BaseException:
            if has_begun:
                say(how_to_resume(path))
            raise
        kinds = ", ".join(f"{number:,} {kind}" for kind, number in summary.kinds.items())
        details = "; ".join(filter(None, [kinds, f"{summary.steps:,} steps" * bool(summary.steps)]))
        lines = [f"{summary.written:,} written{details and f' ({details})'}, {summary.dropped:,} dropped."]
        lines += reason_lines(summary.reasons)
        output.result(summary.model_dump(mode="json"), "\n".join([*lines, f"Data set: {summary.path}"]))
