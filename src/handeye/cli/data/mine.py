"""handeye data mine"""

from typing import Any

import typer

from handeye.cli import groups
from handeye.cli.data import authors, jobs


@groups.adding(authors.on_runs, authors.model, jobs.job)
def command(context: typer.Context) -> None:
    """Take grounding pairs from the presses in trajectories."""

    def stage() -> Any:
        from handeye.data.grounding.mining import Mining

        return Mining

    jobs.run_given(context, stage)
