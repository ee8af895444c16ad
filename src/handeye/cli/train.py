"""handeye train"""

import contextlib
import json
import time
from collections.abc import Iterator, Mapping
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from handeye.cli import groups, options
from handeye.cli.options import option
from handeye.cli.parsing import Command, Group

if TYPE_CHECKING:
    from handeye.cli.output import Output
    from handeye.training.job import Watcher
    from handeye.training.recipes import Recipe

app = typer.Typer(cls=Group, help="Train a model.", no_args_is_help=True)

SHOWN = ("success", "reward", "loss", "held_out_loss", "flat_groups")
LINE_SECONDS = 10

File = Annotated[str | None, typer.Argument(metavar="[RECIPE]", help="A TOML file, or a shipped recipe's name.")]
Base = Annotated[str | None, option("Recipe", "The hub id or folder to start from, or starter.", metavar="NAME")]
Data = Annotated[list[Path] | None, option("Recipe", "A data set. Repeatable.", metavar="DIR")]
Lora = Annotated[int | None, option("Recipe", "Train a LoRA of this rank, not the weights.", metavar="RANK")]
Seed = Annotated[int | None, option("Recipe", "Default: 0.", metavar="N")]
Set = Annotated[
    list[str] | None, option("Recipe", "Any other key of a recipe. Repeatable.", "--set", metavar="KEY=VALUE")
]
Out = Annotated[Path | None, option("Output", "The run's folder. The same one resumes.", metavar="DIR")]
DryRun = Annotated[bool, option("Output", "Show the settings and a sample, and train nothing.", "--dry-run")]


def _base(model: Base = None, dialect: options.Dialect = None, lora: Lora = None) -> None: ...


def _job(
    seed: Seed = None, settings: Set = None, out: Out = None, dry_run: DryRun = False, as_json: options.Json = False
) -> None: ...


@app.command("sft", cls=Command)
@groups.adding(_base, _job)
def sft(context: typer.Context, file: File = None, data: Data = None) -> None:
    """Train on data sets: one model, or experts that are then merged."""
    _train(context, "Sft", "sft.train_sft")


@app.command("action-rl", cls=Command)
@groups.adding(_base, _job)
def action_rl(context: typer.Context, file: File = None, data: Data = None) -> None:
    """Reinforce single steps, on a set of action errors."""
    _train(context, "ActionRl", "action_rl.train_action_rl")


@app.command("online", cls=Command)
@groups.adding(_base, _job)
def online(
    context: typer.Context,
    file: File = None,
    suite: Annotated[list[str] | None, option("Recipe", "What to train on. Repeatable.", metavar="NAME")] = None,
    tasks: Annotated[list[str] | None, option("Recipe", "Only these. Repeatable.", "--task", metavar="NAME")] = None,
    parallel: Annotated[int | None, option("Recipe", "Episodes at a time. Default: 32.", metavar="N")] = None,
    ray: Annotated[str | None, option("Recipe", "Play the episodes on this Ray cluster.", metavar="ADDRESS")] = None,
) -> None:
    """Reinforce whole episodes, by the verdict on each."""
    _train(context, "Online", "online.train_online")


@app.command("starter", cls=Command)
@groups.adding(_job)
def starter(context: typer.Context, file: File = "starter") -> None:
    """Make the starter model from nothing, on the CPU."""
    _train(context, "Starter", "starter.making.make_starter")


@app.command("merge", cls=Command)
def merge(
    models: Annotated[list[str], typer.Argument(metavar="MODEL...", help="Folders or hub ids.", show_default=False)],
    out: Annotated[Path, option("Output", "A new folder for the merged model.", metavar="DIR")],
    weight: Annotated[list[float] | None, option("Merging", "One for each model. Default: 1.", metavar="W")] = None,
    base: Annotated[str | None, option("Merging", "Add up task vectors over this model.", metavar="NAME")] = None,
    as_json: options.Json = False,
) -> None:
    """Merge models by weighted average, or by task vectors."""
    from handeye.cli.output import command_output

    with command_output(as_json) as output:
        require_training()
        from handeye.training import merging

        path = merging.merge(models, out, weight or (), base)
        output.result({"path": str(path), "model": str(path)}, f"Model: {path}")


def require_training() -> None:
    from handeye.core.errors import missing_extra

    if not all(map(find_spec, ("torch", "transformers", "accelerate", "peft", "tensorboard", "pyarrow"))):
        raise missing_extra("Training", "train")


@contextlib.contextmanager
def watching(out: Path) -> Iterator["Watcher"]:
    """A progress bar on a terminal, and a line now and then anywhere else. If it is cut short, how to go on."""
    from rich import progress

    from handeye.cli.output import how_to_resume, messages, say
    from handeye.core.errors import SetupError

    columns = (progress.BarColumn(), progress.TaskProgressColumn(), progress.TimeRemainingColumn())
    bar = progress.Progress(*columns, "{task.description}", console=messages, disable=not messages.is_terminal)
    row, said = bar.add_task("", total=1), -float("inf")

    def watch(done: float, numbers: Mapping[str, float]) -> None:
        nonlocal said
        words = ", ".join(f"{name.replace('_', ' ')} {numbers[name]:.3g}" for name in SHOWN if name in numbers)
        bar.update(row, completed=done, description=words)
        if not messages.is_terminal and (done == 1 or time.monotonic() - said > LINE_SECONDS):
            said = time.monotonic()
            say(f"{done:4.0%}  {words}")

    try:
        with bar:
            yield watch
    except BaseException as error:
        if out.exists() and not isinstance(error, SetupError):
            say(how_to_resume(out))
        raise


def _train(context: typer.Context, recipe_class: str, function: str) -> None:
    from handeye.cli.output import command_output

    with command_output(context.params["as_json"]) as output:
        require_training()
        from handeye.core.errors import SetupError
        from handeye.evaluation.folder import new_name
        from handeye.training import recipes
        from handeye.training.job import is_first_process, is_one_of_many

        given = options.given(context, "out", "dry_run", "as_json")
        recipe: Recipe = getattr(recipes, recipe_class).read(**given)
        if context.params["dry_run"]:
            return _show(recipe, output)
        if is_one_of_many() and not context.params["out"]:
            raise SetupError("Several processes need --out, so that they agree on a folder.")
        out = Path(context.params["out"] or Path("models", new_name(recipe.kind)))
        module, _, name = function.rpartition(".")
        with watching(out) as watch:
            model: Path = getattr(import_module(f"handeye.training.{module}"), name)(recipe, out, watch)
        if is_first_process():
            pages = "".join(f"Curves: {page}\n" for page in sorted(out.resolve().rglob("summary.html")))
            output.result({"path": str(out.resolve()), "model": str(model)}, f"{pages}Use it with --model {model}")
        return None


def _show(recipe: "Recipe", output: "Output") -> None:
    from handeye.training.preview import preview

    seen = preview(recipe)
    settings: dict[str, Any] = recipe.model_dump(mode="json")
    lines = [f"{name} = {json.dumps(value, ensure_ascii=False)}" for name, value in settings.items()]
    sample = "".join(f"⟦{text}⟧" if is_trained else text for text, is_trained in seen.spans)
    fields = {"settings": settings, "sample": [{"text": text, "trained": on} for text, on in seen.spans]}
    output.result(fields, "\n".join([*lines, "", *seen.facts, sample]).strip())
