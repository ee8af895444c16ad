"""handeye demo"""

import random
from importlib.util import find_spec
from typing import TYPE_CHECKING, Annotated, Any

import typer

from handeye.cli import options
from handeye.cli.options import option

if TYPE_CHECKING:
    from handeye.agent.episode import Episode
    from handeye.core.trajectory import Trajectory
    from handeye.runs.events import Event

SEEDS = 10**6
# Those of the starter suite at which the model is surest.
TEMPLATES = ("calendar.cancel", "calendar.relocate", "contacts.delete", "contacts.favourite", "notes.pin")
AFTERWORD = """\
The starter model is tiny, and knows only 20 kinds of task in the sandbox. For real work, name a real model:
  handeye run "Find the opening hours" --start https://example.org --model anthropic:MODEL"""


def command(
    context: typer.Context,
    seed: Annotated[int | None, option("Task", "Which task and world. Default: a new one.", metavar="N")] = None,
    browser_path: options.BrowserPath = None,
    runs_dir: options.RunsDir = None,
    as_json: options.Json = False,
) -> None:
    """Watch the starter model do a verified task on the sandbox phone. It needs no key, download or device."""
    from handeye.cli.output import command_output, say, until_stopped
    from handeye.cli.run import summary
    from handeye.core.errors import missing_extra

    with command_output(as_json) as output:
        if not find_spec("torch"):
            raise missing_extra("The demo's model", "local")
        seed = random.randrange(SEEDS) if seed is None else seed
        run = until_stopped(_play(seed, options.given(context, "seed", "as_json")))
        output.result(*summary(run))
        say(("\n" + AFTERWORD, "dim"))
    raise typer.Exit(0 if run.verified else 1)


async def _play(seed: int, settings: dict[str, Any]) -> "Trajectory":
    import contextlib

    from handeye.assembly.agent import Agent
    from handeye.assembly.settings import forget_variables
    from handeye.assembly.suites import open_suite
    from handeye.cli.output import say
    from handeye.cli.progress import Progress
    from handeye.core.errors import DeviceError
    from handeye.core.trajectory import Task
    from handeye.fleet.rollouts import roll_out
    from handeye.runs.report import write_report

    progress = Progress()

    def show(episode: "Episode", event: "Event") -> None:
        if not progress.path:
            say(("Task: ", "bold"), episode.task.instruction, (f"  (seed {seed})", "dim"))
        progress(episode, event)

    forget_variables("browser_path", "runs_dir")  # the others are meant for the user's own model and tasks
    async with Agent("starter", on_event=show, **settings) as agent, contextlib.AsyncExitStack() as cleanup:
        suite = open_suite("starter:phone", agent.settings, owner=cleanup)
        cleanup.callback(progress.pause)
        task = Task(instruction="", suite="starter:phone", id=random.Random(seed).choice(TEMPLATES), seed=seed)
        rollout = await roll_out(agent, suite, task, max_steps=suite.max_steps)
    if not rollout.trajectory:
        raise DeviceError(rollout.verdict.reason)
    write_report(rollout.trajectory)
    return rollout.trajectory
