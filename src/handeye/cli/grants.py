"""handeye grants"""

from typing import Annotated

import typer

from handeye.cli import options


def command(
    revoke: Annotated[list[str] | None, typer.Option(metavar="ID", help="Take a grant back. Repeatable.")] = None,
    as_json: options.Json = False,
) -> None:
    """List or revoke the approvals that are kept for tasks."""
    from handeye.agent.gate.saved import revoke_grant, saved_grants
    from handeye.cli.output import command_output
    from handeye.core.wording import quoted

    with command_output(as_json) as output:
        for grant_id in revoke or ():
            revoke_grant(grant_id)
        grants = saved_grants()
        listed = [{"id": saved.id, "grant": saved.grant, **saved.routine.model_dump()} for saved in grants]
        lines = [
            f"{saved.id}  {quoted(saved.grant)} for {quoted(saved.routine.task)} on {', '.join(saved.routine.on)}"
            for saved in grants
        ]
        output.result({"grants": listed}, "\n".join(lines) or "No grants are kept.")
