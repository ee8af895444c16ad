"""handeye fleet"""

import contextlib
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from handeye.cli import options
from handeye.cli.parsing import Command

if TYPE_CHECKING:
    from handeye.fleet.upkeep import Row

app = typer.Typer(help="See and repair the machines that tasks lease.")

_REPAIR = "Start machines that are down, check all their parts, and release those that pass from quarantine."

Names = Annotated[list[str] | None, typer.Argument(metavar="[MACHINE]...", help="Default: all.", show_default=False)]
Inventory = Annotated[Path | None, typer.Option(metavar="FILE", help="Default: your own.", show_default=False)]
SuiteName = Annotated[
    str | None,
    typer.Option("--suite", metavar="SUITE", help="Add this suite's machines and checks.", show_default=False),
]
Ray = Annotated[str | None, typer.Option(metavar="ADDRESS", help="The cluster that they are on.", show_default=False)]


@app.callback(invoke_without_command=True)
def show(
    context: typer.Context, inventory: Inventory = None, suite: SuiteName = None, as_json: options.Json = False
) -> None:
    if not context.invoked_subcommand:
        _carry_out(None, inventory, suite, as_json)
    elif inventory or suite or as_json:
        raise typer.BadParameter(f"Put the options after `{context.invoked_subcommand}`.")


@app.command("stop", cls=Command, help="Run the machines' stop commands.")
@app.command("repair", cls=Command, help=_REPAIR)
def tend(
    context: typer.Context,
    names: Names = None,
    inventory: Inventory = None,
    suite: SuiteName = None,
    ray: Ray = None,
    as_json: options.Json = False,
) -> None:
    from handeye.fleet import upkeep

    work = upkeep.stop if context.command.name == "stop" else upkeep.repair
    _carry_out(lambda opened: work(names or (), inventory, opened, ray), inventory, suite, as_json)


def _carry_out(
    work: Callable[[Any], Awaitable[dict[str, str]]] | None, inventory: Path | None, name: str | None, as_json: bool
) -> None:
    from handeye.cli.output import command_output, say, until_stopped

    with command_output(as_json) as output:
        from handeye.assembly.settings import Settings
        from handeye.assembly.suites import open_suite
        from handeye.fleet.inventory import default_inventory
        from handeye.fleet.upkeep import health_table

        async def with_suite() -> tuple[dict[str, str], list["Row"]]:
            async with contextlib.AsyncExitStack() as cleanup:
                suite = open_suite(name, Settings.resolve({}), owner=cleanup) if name else None
                return await work(suite) if work else {}, health_table(inventory, suite)

        troubles, rows = until_stopped(with_suite())
        for part, trouble in troubles.items():
            say((f"{part}: ", "bold red"), trouble)
        text = _table(rows) if rows else f"There are no machines. List them in {inventory or default_inventory()}."
        output.result({"parts": [row.model_dump(mode="json") for row in rows], "troubles": troubles}, text)
    raise typer.Exit(bool(troubles))


def _table(rows: list["Row"]) -> str:
    lines = [("MACHINE", "KIND", "PART", "STATE", "")]
    for row in rows:
        since = f"since {row.since:%Y-%m-%d %H:%M}." if row.since else f"{row.faults} in a row." * bool(row.faults)
        details = " ".join(f"{', '.join(row.leases)} {since} {row.reason}".split())
        lines.append((row.machine, row.kind or "-", f"{row.part} {row.name}".strip(), row.state, details))
    widths = [max(len(line[column]) for line in lines) for column in range(4)]
    return "\n".join("  ".join(map(str.ljust, line, [*widths, 0])).rstrip() for line in lines)
