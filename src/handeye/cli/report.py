"""handeye report"""

from pathlib import Path
from typing import Annotated

import typer

from handeye.cli import options


def command(
    run: Annotated[Path, typer.Argument(metavar="RUN", help="A run's folder.", show_default=False)],
    out: Annotated[Path | None, options.option("Output", "Default: report.html in the run.", metavar="FILE")] = None,
    as_json: options.Json = False,
) -> None:
    """Write a run's report, as one HTML file."""
    from handeye.cli.output import command_output
    from handeye.runs.reader import load_run
    from handeye.runs.report import write_report

    with command_output(as_json) as output:
        path = write_report(load_run(run), out).resolve()
        output.result({"path": str(path)}, str(path))
