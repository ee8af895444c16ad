"""handeye data world-model"""

from typing import Any

import typer

from handeye.cli import groups
from handeye.cli.data import authors, jobs


@groups.adding(authors.on_runs, authors.model, jobs.job)
def command(context: typer.Context) -> None:
    """Describe what each action of trajectories changes on the screen."""

    def stage() -> Any:
        from handeye.data.knowledge.world_model import WorldModel

        return WorldModel

    jobs.run_given(context, stage)
