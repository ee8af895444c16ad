"""handeye sandbox"""

from pathlib import Path
from typing import Annotated

import typer

from handeye.cli import options
from handeye.cli.parsing import Command

app = typer.Typer(help="List, play, check and serve the sandbox.", no_args_is_help=True)

Patterns = Annotated[list[str] | None, typer.Argument(metavar="[TEMPLATE]...", help="* is a wildcard. Default: all.")]
Only = Annotated[str, typer.Option(metavar="WORDS", help="As after `sandbox:` in a suite's name, such as phone,zh.")]
Apps = Annotated[list[Path] | None, typer.Option(metavar="FILE", help="Also load the apps and tasks in this file.")]


@app.command(cls=Command)
def check(
    patterns: Patterns = None,
    seeds: Annotated[int, typer.Option(min=1, metavar="N", help="For each template.")] = 20,
    drawn: Annotated[int, typer.Option(min=0, metavar="N", help="Seeds also run through frames and points.")] = 3,
    only: Only = "",
    apps: Apps = None,
    sheets: Annotated[Path | None, typer.Option(metavar="DIR", help="Keep a picture of each drawn solution.")] = None,
    as_json: options.Json = False,
) -> None:
    """Prove that each template's solution passes, and that wrong attempts fail."""
    from handeye.cli.output import command_output, say, until_stopped
    from handeye.sandbox import catalog
    from handeye.sandbox.tasks.check import check_all
    from handeye.sandbox.tasks.suite import Selection

    async def work() -> dict[str, int]:
        counts = {"templates": 0, "trials": 0, "faults": 0}
        async for name, trials, faults in check_all(Selection.parse(only), patterns or (), seeds, drawn, sheets):
            say(("fault  ", "red") if faults else ("ok     ", "green"), name, *(f"\n  {fault}" for fault in faults[:4]))
            for key, count in (("templates", 1), ("trials", trials), ("faults", len(faults))):
                counts[key] += count
        return counts

    with command_output(as_json) as output:
        catalog.load(apps or ())
        counts = until_stopped(work())
        output.result(counts, ", ".join(f"{count:,} {name}" for name, count in counts.items()))
    raise typer.Exit(bool(counts["faults"]))
