"""handeye record"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from handeye.cli import console, groups, options
from handeye.cli.options import option

if TYPE_CHECKING:
    from handeye.live.run import LiveRun

_OWN = ("task", "suite", "queue", "port", "opens", "as_json")


@groups.adding(groups.devices, groups.checks, groups.tools, groups.safety)
def command(
    context: typer.Context,
    task: Annotated[
        str, typer.Argument(metavar="TASK", help="What you will do, in words; or a suite's task.", show_default=False)
    ] = "",
    suite: Annotated[str, option("Task", "TASK is an id of this suite, which scores you.", metavar="NAME")] = "",
    queue: Annotated[Path | None, option("Task", "Take a data set's next unsolved task.", metavar="DIR")] = None,
    max_steps: Annotated[int | None, option("Task", "Default: 1000.", metavar="N")] = None,
    port: options.Port = 0,
    opens: options.Opens = True,
    runs_dir: options.RunsDir = None,
    config: options.Config = None,
    as_json: options.Json = False,
) -> None:
    """Demonstrate a task by hand, on a live screen in your browser."""
    from handeye.cli.output import command_output, say, until_stopped
    from handeye.cli.run import exit_after, summary
    from handeye.core.errors import SetupError

    with command_output(as_json) as output:
        if bool(task.strip()) == bool(queue) or (queue and suite):
            raise SetupError("Give either a TASK, with or without --suite, or --queue DIR.")
        live = until_stopped(_record(task, suite, queue, options.given(context, *_OWN), port, opens))
        if live.failure:
            if live.episode:
                say(f"What you did until then is in {live.episode.path}.")
            raise live.failure
        assert live.episode
        run = live.episode.trajectory()
        output.result(*summary(run))
    raise exit_after(run.outcome, run.verified)


async def _record(
    task: str, suite: str, queue: Path | None, settings: dict[str, Any], port: int, opens: bool
) -> "LiveRun":
    import asyncio
    import contextlib

    from handeye.cli.output import say
    from handeye.live.run import Order

    async with console.served(settings, port, 1, only_records=True) as (served, url):
        if queue:
            from handeye.console.unsolved import next_unsolved

            order, waiting = await next_unsolved(queue, served.runs)
            say((f"Tasks that wait in {queue}, with this one: {waiting:,}", "dim"))
        else:
            order = Order.of(task=task, suite=suite, by_hand=True)
        run = served.launcher.start(order)
        say(url)
        say(("Do the task at that address. Ctrl-C gives it up.", "dim"))
        console.show(url, opens)
        with contextlib.suppress(asyncio.CancelledError):  # what was done until then is still reported
            await run.ended()
    return run
