"""handeye eval"""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from handeye.cli import groups, options
from handeye.cli.options import option

if TYPE_CHECKING:
    from handeye.cli.output import Output
    from handeye.evaluation.scores import Result, Score

_SUITES = "Such as sandbox, miniwob or a file of your own tasks."
_PROTOCOLS = "published: the settings behind the model's published score, without handeye's aids."
_CONFIG = "Settings as TOML, or the manifest.json of an evaluation to run again."


@groups.adding(groups.model, groups.advisers, groups.tools, groups.safety, groups.limits)
def command(
    context: typer.Context,
    suite: Annotated[str | None, typer.Argument(metavar="SUITE", help=_SUITES, show_default=False)] = None,
    tasks: Annotated[
        list[str] | None, option("Episodes", "Only these tasks; * is a wildcard. Repeatable.", "--task", metavar="NAME")
    ] = None,
    episodes: Annotated[int | None, option("Episodes", "Default: one for each task.", metavar="N")] = None,
    seed: Annotated[int | None, option("Episodes", "Default: 0.", metavar="N")] = None,
    protocol: Annotated[str | None, option("Episodes", _PROTOCOLS, metavar="handeye|published")] = None,
    judge: Annotated[str | None, option("Episodes", "The model for tasks that need a judge.", metavar="NAME")] = None,
    judge_base_url: Annotated[str | None, option("Episodes", "The judge's server.", metavar="URL")] = None,
    prepare: Annotated[
        bool, option("Machines", "Only fetch the suite's data and check its machines.", "--prepare")
    ] = False,
    parallel: Annotated[int | None, option("Machines", "Episodes at a time. Default: 4.", metavar="N")] = None,
    workers: Annotated[int | None, option("Machines", "Processes. Default: as the job needs.", metavar="N")] = None,
    inventory: Annotated[Path | None, option("Machines", "The machines that tasks can lease.", metavar="FILE")] = None,
    ray: Annotated[str | None, option("Machines", "Run on this Ray cluster.", metavar="ADDRESS")] = None,
    out: Annotated[Path | None, option("Output", "The results' folder. The same one resumes.", metavar="DIR")] = None,
    shell: Annotated[bool | None, option("Device", "Offer a shell, where the suite has one.", "--shell")] = None,
    headless: options.Headless = None,
    browser_path: options.BrowserPath = None,
    apps: options.Apps = None,
    runs_dir: options.RunsDir = None,
    config: Annotated[Path | None, option("Output", _CONFIG, metavar="FILE")] = None,
    as_json: options.Json = False,
) -> None:
    """Score a model on a suite of tasks."""
    from handeye.cli.output import command_output

    with command_output(as_json) as output:
        given = options.given(context, "as_json", "prepare")
        if not prepare:
            return _evaluate(given, output)
        is_ready = _prepare(given, output)
    raise typer.Exit(0 if is_ready else 1)


def _evaluate(given: dict[str, Any], output: "Output") -> None:
    from handeye.cli.counting import Count
    from handeye.cli.output import until_stopped
    from handeye.evaluation.runner import evaluate
    from handeye.runs.report import REPORT_FILE
    from handeye.runs.report.words import counted

    def finished(result: "Result") -> None:
        details = f"seed {result.seed}, {counted(result.steps, 'step')}, {result.outcome or 'not started'}. "
        count.add(result.verdict, result.task, details)

    with (count := Count("episodes to run")).shown():
        score = until_stopped(evaluate(on_start=count.start, on_result=finished, **given))
    report = score.path / REPORT_FILE
    fields = score.model_dump(mode="json") | {"report": str(report)}
    output.result(fields, "\n".join([*_summary(score), f"Report: {report}"]))


def _prepare(given: dict[str, Any], output: "Output") -> bool:
    from handeye.cli.output import until_stopped
    from handeye.evaluation.preparing import prepare

    given.pop("out", None)
    found = until_stopped(prepare(**given))
    machines = [f"Checked: {', '.join(found.machines)}."] if found.machines else []
    ending = f"{found.suite} has {found.tasks:,} tasks, and is {'ready' if found.ready else 'not ready'}."
    output.result(found.model_dump(mode="json"), "\n".join([*found.files, *machines, *found.problems, ending]))
    return found.ready


def _summary(score: "Score") -> Iterator[str]:
    from handeye.evaluation.report.words import against, percent, span

    left_out = f" {score.unavailable} more are unavailable here, and not scored." if score.unavailable else ""
    yield (
        f"{score.passed} of {score.episodes} passed: {percent(score.success_rate)} (95 % interval "
        f"{span(score.interval)}). {score.failed} failed; {score.env_error} spoiled by the environment.{left_out}"
    )
    if score.episodes > score.tasks:
        yield f"That interval is for tasks like these. On just these, it is {span(score.interval_on_these_tasks)}."
    if score.env_error and score.success_rate_without_env_errors is not None:
        yield f"Without the spoiled ones: {percent(score.success_rate_without_env_errors)}."
    if score.unchecked:
        yield f"The verifier broke on {score.unchecked} of the spoiled ones. They may be failures, so they stand."
    if score.passed_on_retry:
        yield f"{score.passed_on_retry} of the passes came after a try that the environment spoiled."
    if published := score.published:
        yield f"{against(published, score)} Source: {published.source}\nWhat still differs:"
        yield from (f"- {difference}" for difference in published.differences)
