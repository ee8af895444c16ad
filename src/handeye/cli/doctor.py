"""handeye doctor"""

from typing import TYPE_CHECKING, Annotated

import typer

from handeye.cli import options
from handeye.cli.options import option

if TYPE_CHECKING:
    from handeye.assembly.doctor.findings import Finding

_MODEL = "A model to check, named as for run. Default: none."
_DEVICE = "browser (default), desktop[:virtual], android[:SERIAL], sandbox:phone or none. Repeatable."
_MARKS = {"ok": ("✓", "green"), "failed": ("✗", "bold red"), "note": ("-", "yellow")}


def command(
    context: typer.Context,
    model: Annotated[str | None, option("Model", _MODEL, metavar="NAME")] = None,
    base_url: options.BaseUrl = None,
    dialect: options.Dialect = None,
    relay_dir: options.RelayDir = None,
    device: Annotated[list[str] | None, option("Device", _DEVICE, metavar="NAME")] = None,
    headless: options.Headless = None,
    browser_path: options.BrowserPath = None,
    confined_shell: Annotated[
        bool | None, option("Device", "Fail if the confined shell does not work.", "--confined-shell")
    ] = None,
    config: options.Config = None,
    as_json: options.Json = False,
) -> None:
    """Prove that the install, devices and a model work, by using them. Says how to mend what does not."""
    from handeye.assembly.doctor import examine
    from handeye.assembly.settings import Settings
    from handeye.cli.output import command_output, until_stopped

    async def shown_as_they_come(settings: Settings) -> "list[Finding]":
        return [_show(finding) async for finding in examine(settings)]

    with command_output(as_json) as output:
        settings = Settings.resolve(options.given(context, "config", "as_json"), config)
        findings = until_stopped(shown_as_they_come(settings))
        failed = [finding.part for finding in findings if finding.status == "failed"]
        fields = {"ok": not failed, "findings": [finding.model_dump() for finding in findings]}
        output.result(fields, f"To mend: {', '.join(failed)}." if failed else "All that was asked for works.")
    raise typer.Exit(1 if failed else 0)


def _show(finding: "Finding") -> "Finding":
    from rich.table import Column, Table
    from rich.text import Text

    from handeye.cli.output import messages
    from handeye.core.wording import printable

    row = Table.grid(Column(width=1), Column(width=16, overflow="fold"), Column(overflow="fold"), padding=(0, 1))
    row.add_row(Text(*_MARKS[finding.status]), Text(printable(finding.part), "bold"), Text(printable(finding.detail)))
    messages.print(row, soft_wrap=False)
    return finding
