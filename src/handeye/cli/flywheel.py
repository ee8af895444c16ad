"""handeye flywheel"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from handeye.cli import options, train
from handeye.cli.options import option

if TYPE_CHECKING:
    from handeye.flywheel.rounds import Round

_OF_THE_RUNS = ("judge", "judge_base_url", "relay_dir")


def command(
    context: typer.Context,
    file: Annotated[str | None, typer.Argument(metavar="[RECIPE]", help="A TOML file.")] = None,
    model: train.Base = None,
    suite: Annotated[list[str] | None, option("Recipe", "What to improve on. Repeatable.", metavar="NAME")] = None,
    tasks: Annotated[list[str] | None, option("Recipe", "Only these. Repeatable.", "--task", metavar="NAME")] = None,
    data: Annotated[list[Path] | None, option("Recipe", "Earlier data to mix in. Repeatable.", metavar="DIR")] = None,
    rounds: Annotated[int | None, option("Recipe", "Default: 1.", metavar="N")] = None,
    review: Annotated[bool | None, option("Recipe", "Stop after each diagnosis.", "--review")] = None,
    seed: train.Seed = None,
    parallel: Annotated[int | None, option("Recipe", "Episodes at a time. Default: 8.", metavar="N")] = None,
    ray: Annotated[str | None, option("Recipe", "Play the episodes on this Ray cluster.", metavar="ADDRESS")] = None,
    settings: train.Set = None,
    judge: Annotated[str | None, option("Model", "Diagnoses runs outside the sandbox.", metavar="NAME")] = None,
    judge_base_url: Annotated[str | None, option("Model", "The judge's server.", metavar="URL")] = None,
    relay_dir: options.RelayDir = None,
    out: train.Out = None,
    as_json: options.Json = False,
) -> None:
    """Find a model's weaknesses, train them away, and keep the result if it is better."""
    from handeye.cli.output import command_output, how_to_resume

    with command_output(as_json) as output:
        train.require_training()
        from handeye.evaluation.folder import new_name
        from handeye.flywheel.loop import run_flywheel
        from handeye.flywheel.recipe import Flywheel

        given = options.given(context, "out", "as_json")
        of_the_runs = {name: str(given.pop(name)) for name in _OF_THE_RUNS if name in given}
        recipe = Flywheel.read(**given)
        out = out or Path("models", new_name("flywheel"))
        with train.watching(out) as watch:
            outcome = run_flywheel(recipe.model_copy(update={"agent": recipe.agent | of_the_runs}), out, watch)
        last = how_to_resume(out) if outcome.rounds[-1].status == "review" else f"The best model is {outcome.model}"
        fields = {"path": str(outcome.path), "model": outcome.model, "rounds": list(map(_fields, outcome.rounds))}
        output.result(fields, "\n".join([*(_told(each, recipe.causes) for each in outcome.rounds), last]))


def _fields(done: "Round") -> dict[str, Any]:
    causes = [cause.model_dump(exclude={"findings"}) | {"failures": len(cause.findings)} for cause in done.causes]
    return done.model_dump(mode="json", exclude={"format"}) | {"causes": causes}


def _told(done: "Round", causes: int) -> str:
    from handeye.flywheel.rounds import STATUSES

    lines = [f"{len(cause.findings):>4} × {cause}" for cause in done.causes[:causes]]
    if decision := done.decision:
        shift = decision.overall
        lines += [
            f"Validation: {shift.before} of {shift.episodes} passed before, {shift.after} now.",
            *decision.objections,
        ]
    return "\n  ".join([f"Round {done.number}: {STATUSES[done.status]}", *lines, f"Report: {done.report}"])
