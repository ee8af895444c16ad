"""The command line. Each command imports what it needs only when it runs, so that --help is quick."""

import typer

from handeye.cli import evaluate, grants, login, report, run

app = typer.Typer(
    help="Run and measure GUI agents.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command("run")(run.command)
app.command("eval")(evaluate.command)
app.command("report")(report.command)
app.command("login")(login.command)
app.command("grants")(grants.command)


def main() -> None:
    app(prog_name="handeye")
