"""handeye console"""

import contextlib
from collections.abc import AsyncIterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from handeye.cli import groups, options
from handeye.cli.options import option

if TYPE_CHECKING:
    from handeye.console.context import Console


@groups.adding(groups.model, groups.advisers, groups.checks, groups.devices, groups.tools, groups.safety, groups.limits)
def command(
    context: typer.Context,
    port: options.Port = 0,
    opens: options.Opens = True,
    parallel: Annotated[int, option("Console", "Tasks at a time. Default: 4.", metavar="N")] = 4,
    jobs: Annotated[
        list[Path] | None, option("Console", "More evaluations and trainings to show. Repeatable.", metavar="DIR")
    ] = None,
    home: Annotated[Path | None, option("Console", "The assistant's folder, if not the usual.", metavar="DIR")] = None,
    runs_dir: options.RunsDir = None,
    config: options.Config = None,
    as_json: options.Json = False,
) -> None:
    """Start, watch and take over tasks in a browser, or over HTTP."""
    import asyncio

    from handeye.cli.output import command_output, say, until_stopped

    async def work() -> None:
        settings = options.given(context, "port", "opens", "parallel", "jobs", "home", "as_json")
        async with served(settings, port, parallel, folders=jobs or (), home=home) as (_, url):
            output.result({"url": url}, url)
            say(("Open that address in a browser. Ctrl-C ends the console and its tasks.", "dim"))
            show(url, opens)
            await asyncio.Event().wait()

    with command_output(as_json) as output, contextlib.suppress(KeyboardInterrupt):  # how a server is meant to end
        until_stopped(work())


@contextlib.asynccontextmanager
async def served(
    settings: dict[str, Any], port: int, parallel: int, **parts: Any
) -> AsyncIterator[tuple["Console", str]]:
    from handeye.core.errors import missing_extra

    try:
        from handeye.console.app import serving
    except ModuleNotFoundError:
        raise missing_extra("The console", "console") from None
    async with serving(settings, port, parallel, **parts) as opened:
        yield opened


def show(url: str, opens: bool) -> None:
    from handeye.devices.browser.install import has_display

    if opens and has_display():
        typer.launch(url)
