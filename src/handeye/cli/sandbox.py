"""handeye sandbox"""

import contextlib
import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from handeye.cli import console, options
from handeye.cli.parsing import Command

if TYPE_CHECKING:
    from handeye.assembly.settings import Settings
    from handeye.cli.output import Output
    from handeye.core.trajectory import Verdict
    from handeye.sandbox.site.visit import Site

app = typer.Typer(help="List, play, check and serve the sandbox.", no_args_is_help=True)

Patterns = Annotated[list[str] | None, typer.Argument(metavar="[TEMPLATE]...", help="* is a wildcard. Default: all.")]
Only = Annotated[str, typer.Option(metavar="WORDS", help="As after `sandbox:` in a suite's name, such as phone,zh.")]
Seed = Annotated[int | None, typer.Option(metavar="N", help="Which world. Default: 0.", show_default=False)]


@app.command("list", cls=Command)
def list_templates(
    patterns: Patterns = None,
    only: Only = "",
    apps: options.Apps = None,
    config: options.Config = None,
    as_json: options.Json = False,
) -> None:
    """List the task templates, with their splits, devices and tags."""
    from handeye.cli.output import command_output
    from handeye.sandbox.tasks.suite import Selection

    with command_output(as_json) as output:
        _load(config, apps=apps)
        rows: list[dict[str, Any]] = [
            {"id": each.id, "split": each.split, "devices": each.devices, "tags": sorted(each.tags)}
            for each in Selection.parse(only).templates(patterns or ())
        ]
        width = max((len(row["id"]) for row in rows), default=0)
        lines = [
            f"{row['id']:<{width}}  {row['split']:<5}  {' '.join(row['devices']):<17}  {' '.join(row['tags'])}".rstrip()
            for row in rows
        ]
        output.result({"templates": rows}, "\n".join(lines))


@app.command(cls=Command)
def play(
    template: Annotated[str | None, typer.Argument(metavar="[TEMPLATE]", help="Default: none; just explore.")] = None,
    seed: Seed = None,
    only: Only = "",
    port: options.Port = 0,
    opens: options.Opens = True,
    apps: options.Apps = None,
    config: options.Config = None,
    as_json: options.Json = False,
) -> None:
    """Do a task yourself, in your browser, and get its verdict."""
    from handeye.cli.output import command_output, say
    from handeye.sandbox.site.visit import Site
    from handeye.sandbox.tasks.suite import Selection

    def judged(verdict: "Verdict") -> None:
        say((f"{verdict.status}  ", "green" if verdict.status == "passed" else "red"), verdict.reason)

    with command_output(as_json) as output:
        chosen = _load(config, apps=apps, seed=seed).seed
        selection = Selection.parse(only)
        site = Site.for_task(selection, template, chosen, judged) if template else Site.to_explore(selection, chosen)
        _serve(site, port, output, opens=opens)


@app.command(cls=Command)
def serve(
    seed: Seed = None,
    only: Annotated[str, typer.Option(metavar="WORDS", help="A language or split, such as zh or en,train.")] = "",
    port: options.Port = 0,
    apps: options.Apps = None,
    config: options.Config = None,
    as_json: options.Json = False,
) -> None:
    """Serve the apps as an ordinary web site, with a world for each visitor."""
    from handeye.cli.output import command_output
    from handeye.sandbox.site.visit import Site
    from handeye.sandbox.tasks.suite import Selection

    with command_output(as_json) as output:
        chosen = _load(config, apps=apps, seed=seed).seed
        _serve(Site.ordinary(Selection.parse(only), chosen), port, output, opens=False)


@app.command(cls=Command)
def check(
    patterns: Patterns = None,
    seeds: Annotated[int, typer.Option(min=1, metavar="N", help="For each template.")] = 20,
    drawn: Annotated[int, typer.Option(min=0, metavar="N", help="Seeds also run through frames and points.")] = 3,
    only: Only = "",
    parallel: Annotated[int | None, typer.Option(min=1, metavar="N", help="Processes. Default: one a core.")] = None,
    sheets: Annotated[Path | None, typer.Option(metavar="DIR", help="Keep a picture of each drawn solution.")] = None,
    apps: options.Apps = None,
    browser_path: options.BrowserPath = None,
    config: options.Config = None,
    as_json: options.Json = False,
) -> None:
    """Prove that each template's solution passes, and that wrong attempts fail."""
    from handeye.cli.output import command_output, say, until_stopped
    from handeye.sandbox.tasks.suite import Selection
    from handeye.sandbox.tasks.survey import Survey

    async def work(survey: Survey) -> dict[str, int]:
        counts = {"templates": 0, "trials": 0, "faults": 0, "unavailable": 0}
        async for report in survey.run(patterns or (), parallel or os.cpu_count() or 1):
            word = ("fault", "red") if report.faults else ("unavailable", "yellow") if report.unavailable else None
            status, style = word or ("ok", "green")
            details = filter(None, [*report.faults[:4], report.unavailable])
            say((f"{status:<6} ", style), report.template, *(f"\n  {detail}" for detail in details))
            counts["unavailable" if report.unavailable else "templates"] += 1
            counts["trials"] += report.trials
            counts["faults"] += len(report.faults)
        return counts

    with command_output(as_json) as output:
        settings = _load(config, apps=apps, browser_path=browser_path)
        survey = Survey(Selection.parse(only), seeds, drawn, sheets, settings.apps, settings.browser_path)
        counts = until_stopped(work(survey))
        output.result(counts, ", ".join(f"{count:,} {name}" for name, count in counts.items()))
    raise typer.Exit(bool(counts["faults"]))


def _load(config: Path | None, **given: Any) -> "Settings":
    from handeye.assembly.settings import Settings
    from handeye.sandbox import catalog

    settings = Settings.resolve(given, config)
    catalog.load(settings.apps)
    return settings


def _serve(site: "Site", port: int, output: "Output", *, opens: bool) -> None:
    import asyncio

    from handeye.cli.output import say, until_stopped
    from handeye.core.listening import listening
    from handeye.sandbox import shell
    from handeye.sandbox.site.server import application

    async def work() -> None:
        if site.problem and site.problem.needs_shell:
            await shell.require()
        async with listening(application(site), port) as url:
            output.result({"url": url}, url)
            say(("Open that address in a browser. Ctrl-C ends it.", "dim"))
            console.show(url, opens)
            await asyncio.Event().wait()

    with contextlib.suppress(KeyboardInterrupt):  # which is how a server is meant to end
        until_stopped(work())
