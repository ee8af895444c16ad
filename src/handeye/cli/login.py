"""handeye login"""

from typing import Annotated

import typer

from handeye.cli import options


def command(
    url: Annotated[str, typer.Argument(metavar="URL", help="The site to sign in to.", show_default=False)],
    forget: Annotated[bool, typer.Option("--forget", help="Delete the session kept for this site.")] = False,
    config: options.Config = None,
    as_json: options.Json = False,
) -> None:
    """Sign in to a site yourself, and keep the session for runs that start there."""
    from handeye.assembly.login import forget_login, log_in
    from handeye.cli.output import command_output, until_stopped

    with command_output(as_json) as output:
        if forget:
            path = forget_login(url)
            output.result({"path": str(path)}, f"Deleted {path}")
        else:
            path = until_stopped(log_in(url, config))
            output.result({"path": str(path)}, f"Runs that --start on this site now use the session in {path}")
