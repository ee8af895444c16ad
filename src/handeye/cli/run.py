"""handeye run"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from handeye.cli import options
from handeye.cli.options import option

if TYPE_CHECKING:
    from handeye.core.trajectory import Trajectory

_GRANTS = "Approve in advance: tool:NAME, command:CMD, prefix:CMD, site:HOST, or 'site:HOST,pay=50 USD'. Repeatable."
_FILE_TOOLS = "Let the model list, read and write the workspace. Default: on with --file or --device none."
_SECRETS = "Let the model type {{NAME}} on SITE. The value is HANDEYE_SECRET_<NAME>, or in the keyring. Repeatable."


def command(
    context: typer.Context,
    task: Annotated[
        str | None, typer.Argument(metavar="TASK", help="What to do, in words.", show_default=False)
    ] = None,
    resume: Annotated[Path | None, typer.Option(metavar="RUN", help="Go on with a run that was cut short.")] = None,
    model: options.Model = None,
    base_url: options.BaseUrl = None,
    dialect: options.Dialect = None,
    system_prompt: options.SystemPrompt = None,
    temperature: options.Temperature = None,
    reply_tokens: options.ReplyTokens = None,
    context_tokens: options.ContextTokens = None,
    max_images: options.MaxImages = None,
    constrain: options.Constrain = None,
    relay_dir: options.RelayDir = None,
    grounder: options.Grounder = None,
    grounder_base_url: options.GrounderBaseUrl = None,
    grounder_dialect: options.GrounderDialect = None,
    zoom: options.Zoom = None,
    roles: options.Roles = None,
    manager: options.RoleModel = None,
    manager_base_url: options.RoleBaseUrl = None,
    reflector: options.RoleModel = None,
    reflector_base_url: options.RoleBaseUrl = None,
    notetaker: options.RoleModel = None,
    notetaker_base_url: options.RoleBaseUrl = None,
    local_screens: options.LocalScreens = None,
    app_notes: options.AppNotes = None,
    recall: options.Recall = None,
    checker: options.Checker = None,
    checker_base_url: options.CheckerBaseUrl = None,
    check: Annotated[
        list[str] | None, option("Checks", "A command that exits with 0 if the task is done.", metavar="CMD")
    ] = None,
    answer_schema: Annotated[Path | None, option("Checks", "A JSON schema for the answer.", metavar="FILE")] = None,
    device: Annotated[
        list[str] | None,
        option(
            "Device",
            "browser (default), desktop[:virtual], android[:SERIAL], sandbox:phone or none. Repeatable.",
            metavar="NAME",
        ),
    ] = None,
    start: Annotated[str | None, option("Device", "The first page.", metavar="URL")] = None,
    viewport: Annotated[str | None, option("Device", "Default: 1280x720, or the dialect's.", metavar="WxH")] = None,
    headless: options.Headless = None,
    browser_path: options.BrowserPath = None,
    seed: Annotated[int | None, option("Device", "Which sandbox world. Default: 0.", metavar="N")] = None,
    apps: options.Apps = None,
    profile: Annotated[Path | None, option("Device", "A browser profile that lasts.", metavar="DIR")] = None,
    attach: Annotated[str | None, option("Device", "A running Chrome's debugging address.", metavar="URL")] = None,
    shell: Annotated[bool | None, option("Device", "Offer a shell on this machine.", "--shell")] = None,
    confined_shell: Annotated[
        bool | None, option("Device", "Offer a shell that reaches only the workspace.", "--confined-shell")
    ] = None,
    file: Annotated[list[Path] | None, option("Device", "Copy into the workspace. Repeatable.", metavar="PATH")] = None,
    tools: Annotated[list[Path] | None, option("Tools", "A file of @handeye.tool functions.", metavar="FILE")] = None,
    mcp: Annotated[list[Path] | None, option("Tools", "A JSON file of mcpServers. Repeatable.", metavar="FILE")] = None,
    file_tools: Annotated[bool | None, option("Tools", _FILE_TOOLS, "--file-tools/--no-file-tools")] = None,
    search: Annotated[
        str | None, option("Tools", "Search and read the web: ddgs, serper, or a SearXNG's URL.", metavar="WITH")
    ] = None,
    approve: Annotated[
        str | None, option("Safety", "The answer to the gate. Default: ask.", metavar="ask|all|none")
    ] = None,
    grant: Annotated[list[str] | None, option("Safety", _GRANTS, metavar="WHAT")] = None,
    read_only: Annotated[
        bool | None, option("Safety", "Refuse all that is not known to be harmless.", "--read-only")
    ] = None,
    allow_host: Annotated[
        list[str] | None, option("Safety", "Load only these hosts. Repeatable.", metavar="HOST")
    ] = None,
    private_host: Annotated[
        list[str] | None, option("Safety", "Let `read` reach this host on your own network.", metavar="HOST")
    ] = None,
    secret: Annotated[list[str] | None, option("Safety", _SECRETS, metavar="NAME@SITE")] = None,
    max_steps: options.MaxSteps = None,
    max_seconds: options.MaxSeconds = None,
    max_tokens: options.MaxTokens = None,
    max_cost: options.MaxCost = None,
    input_price: options.InputPrice = None,
    output_price: options.OutputPrice = None,
    runs_dir: options.RunsDir = None,
    config: options.Config = None,
    as_json: options.Json = False,
) -> None:
    """Carry out a task."""
    from handeye.cli.output import command_output

    with command_output(as_json) as output:
        run = _carry_out(task, resume, options.given(context, "task", "resume", "as_json"))
        output.result(*summary(run))
    raise typer.Exit(0 if run.outcome == "done" and run.verified is not False else 1)


def _carry_out(task: str | None, past: Path | None, settings: dict[str, Any]) -> "Trajectory":
    from handeye.assembly.agent import Agent
    from handeye.assembly.resuming import with_recorded_settings
    from handeye.cli.output import until_stopped
    from handeye.cli.progress import Progress
    from handeye.core.errors import SetupError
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
    finally:
        progress.pause()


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
    lines = [f"{words.OUTCOMES[run.outcome][0]} ({', '.join(spent)}). {run.message}"]
    lines += [f"{words.verdict(run)[1]}. {run.verdict.reason}".strip()] if run.verdict else []
    lines += [] if run.answer is None else [f"Answer: {words.plain(run.answer)}"]
    lines += [f"Read: {source.url}" for source in run.sources]
    return fields, "\n".join([*lines, f"Report: {report}"])
