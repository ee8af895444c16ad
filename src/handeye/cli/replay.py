"""handeye replay"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from handeye.cli import options
from handeye.cli.options import option
from handeye.cli.run import exit_after, summary

if TYPE_CHECKING:
    from handeye.assembly.workflows import Tally

_OWN = ("run", "values", "rows", "key", "entered", "retry", "answer", "parameters", "as_json")
_MODEL = "The model that takes over on a difference. Default: HANDEYE_MODEL, else none, and the replay stops."

Texts = list[str] | None
Paths = list[Path] | None


def command(
    context: typer.Context,
    run: Annotated[Path, typer.Argument(metavar="RUN", help="A run's folder, or a workflow file.", show_default=False)],
    values: Annotated[Texts, option("Values", "Type another value. Repeatable.", "--set", metavar="FIELD=TEXT")] = None,
    rows: Annotated[Path | None, option("Values", "One run for each row not yet done.", metavar="CSV")] = None,
    key: Annotated[Texts, option("Values", "A column that tells rows apart. Default: all.", metavar="COLUMN")] = None,
    entered: Annotated[Texts, option("Values", "This row in doubt was entered.", metavar="KEY")] = None,
    retry: Annotated[Texts, option("Values", "This row in doubt was not entered.", metavar="KEY")] = None,
    answer: Annotated[bool, option("Values", "Read the answer afresh (default).", "--answer/--no-answer")] = True,
    parameters: Annotated[bool, option("Values", "Only list what can be set.", "--parameters")] = False,
    model: Annotated[str | None, option("Model", _MODEL, metavar="NAME")] = None,
    base_url: options.BaseUrl = None,
    dialect: options.Dialect = None,
    relay_dir: options.RelayDir = None,
    device: Annotated[Texts, option("Device", "Default: the run's. Repeatable.", metavar="NAME")] = None,
    start: Annotated[str | None, option("Device", "The first page. Default: the run's.", metavar="URL")] = None,
    viewport: Annotated[str | None, option("Device", "Default: the run's.", metavar="WxH")] = None,
    headless: options.Headless = None,
    browser_path: options.BrowserPath = None,
    apps: options.Apps = None,
    attach: options.Attach = None,
    shell: options.Shell = None,
    file: Annotated[Paths, option("Device", "Attach in place of the run's of that name.", metavar="PATH")] = None,
    tools: options.Tools = None,
    mcp: options.Mcp = None,
    search: options.Search = None,
    approve: Annotated[str | None, option("Safety", "Default: ask.", metavar="ask|all|none")] = None,
    grant: Annotated[Texts, option("Safety", "Approve in advance, as for `run`. Repeatable.", metavar="WHAT")] = None,
    allow_host: Annotated[Texts, option("Safety", "Default: the run's. Repeatable.", metavar="HOST")] = None,
    secret: Annotated[Texts, option("Safety", "Default: the run's. Repeatable.", metavar="NAME@SITE")] = None,
    max_steps: Annotated[int | None, option("Limits", "Default: by the run's length.", metavar="N")] = None,
    max_seconds: options.MaxSeconds = None,
    runs_dir: options.RunsDir = None,
    config: options.Config = None,
    as_json: options.Json = False,
) -> None:
    """Repeat a successful run, or a workflow of them, without a model."""
    from handeye.agent.replay.workflow import Stage
    from handeye.assembly.workflows import ledger_beside, run_stages, run_workflow
    from handeye.cli.output import command_output, say, until_stopped
    from handeye.cli.progress import Progress
    from handeye.core.errors import SetupError
    from handeye.runs.reader import load_run

    with command_output(as_json) as output:
        progress, given = Progress(), _pairs(values or [])
        settings: dict[str, Any] = options.given(context, *_OWN) | {"on_event": progress}
        settling: dict[str, Any] = {"entered": entered or (), "retry": retry or ()}
        if not run.exists():
            raise SetupError(f"There is no run or workflow file {run}.")
        if run.is_file() and (given or rows or key or parameters):
            raise SetupError("--set, --rows, --key and --parameters go with a run's folder, not with a workflow file.")
        if not (run.is_file() or rows) and (key or entered or retry):
            raise SetupError("--key, --entered and --retry go with --rows.")
        if parameters:
            return output.result(*_parameters(run))
        try:
            if run.is_file():
                fields, text = _tallied(until_stopped(run_workflow(run, **settling, **settings)))
            elif rows:
                name = run.resolve().name
                stage = Stage(name=name, run=run, values=given, rows=rows, key=tuple(key or ()), answer=answer)
                fields, text = _tallied(until_stopped(run_stages([stage], ledger_beside(rows), **settling, **settings)))
            else:
                fields, text = until_stopped(_once(run, given, answer, settings))
        except KeyboardInterrupt:
            if run.is_file() or rows:
                same = "the same command" + " without --entered and --retry" * bool(entered or retry)
                say(f"To go on, run {same}. It skips the rows that are done, and names any that is in doubt.")
                raise
            if not progress.path:
                raise
            fields, text = summary(load_run(progress.path))
        finally:
            progress.pause()
        output.result(fields, text)
    raise exit_after(fields["outcome"], fields["verified"])


async def _once(run: Path, values: dict[str, str], answer: bool, settings: dict[str, Any]) -> tuple[Any, str]:
    from handeye.assembly.replay import Replayer

    async with Replayer(run, **settings) as replayer:
        return summary(await replayer.repeat(values, answer=answer))


def _pairs(texts: list[str]) -> dict[str, str]:
    from handeye.core.errors import SetupError

    pairs = dict(text.split("=", 1) for text in texts if "=" in text)
    if len(pairs) < len(texts):
        raise SetupError("Write each --set as FIELD=TEXT, and give each field once.")
    return pairs


def _parameters(run: Path) -> tuple[dict[str, Any], str]:
    from handeye.agent.replay.script import Script
    from handeye.runs.reader import load_run

    found = Script.of(load_run(run)).parameters
    return {"parameters": found}, "\n".join(f"{name}={value}" for name, value in found.items()) or "It typed nothing."


def _tallied(tally: "Tally") -> tuple[dict[str, Any], str]:
    runs = [summary(run) for run in tally.runs]
    message = f"Rows entered: {len(tally.entered)}. Skipped as done before: {len(tally.skipped)}."
    if tally.runs and tally.runs[-1].outcome != "done":
        message += f" {tally.runs[-1].message}"
    if tally.in_doubt:
        message += (
            f" These may have been entered: {'; '.join(tally.in_doubt)}. "
            "Look, then say so with --entered KEY, or enter one again with --retry KEY."
        )
    fields = {
        "path": str(tally.runs[-1].path if tally.runs else tally.ledger),
        "outcome": tally.outcome,
        "message": message,
        "answer": [run.answer for run in tally.runs if run.answer is not None] or None,
        "verified": None,
        **{name: sum(each[name] for each, _ in runs) for name in ("steps", "model_calls")},
        **{name: getattr(tally, name) for name in ("entered", "skipped", "in_doubt")},
        "ledger": str(tally.ledger),
        "runs": [each for each, _ in runs],
    }
    return fields, "\n".join([*(text for _, text in runs), message, f"Ledger: {tally.ledger}"])
