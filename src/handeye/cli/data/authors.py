"""What the commands of stages with a model share."""

from pathlib import Path
from typing import Annotated

import typer

from handeye.cli import options
from handeye.cli.data.jobs import Count
from handeye.cli.options import option

_MODELS = "PROVIDER:NAME for openai, anthropic, gemini, dashscope or ollama; a hub id or folder to run here; or relay."

Runs = Annotated[Path, typer.Argument(metavar="SET", help="A data set of trajectories.", show_default=False)]
Pointers = Annotated[Path, typer.Argument(metavar="SET", help="A data set for grounding.", show_default=False)]
Folder = Annotated[Path, option("Output", "The job's folder. The same one resumes.", metavar="DIR")]
AlwaysAsk = Annotated[bool | None, option("Job", "Ask the model even about the sandbox.", "--always-ask")]


def on_runs(source: Runs, count: Count = None, always_ask: AlwaysAsk = None) -> None: ...


def model(
    model: Annotated[str | None, option("Model", _MODELS, metavar="NAME")] = None,
    base_url: options.BaseUrl = None,
    temperature: Annotated[float | None, option("Model", "Default: the server's.", metavar="T")] = None,
    reply_tokens: Annotated[int | None, option("Model", "The longest reply.", metavar="N")] = None,
    relay_dir: options.RelayDir = None,
) -> None: ...


def judge(
    judge: Annotated[str | None, option("Model", "The model that judges. Default: --model.", metavar="NAME")] = None,
    judge_base_url: Annotated[str | None, option("Model", "The judge's server.", metavar="URL")] = None,
) -> None: ...


def declaring(
    tasks: Annotated[int | None, option("Job", "To ask for at a time. Default: 6.", metavar="N")] = None,
    language: Annotated[str | None, option("Job", "Default: en.", metavar="en|zh")] = None,
    solvers: Annotated[
        list[str] | None, option("Trials", "Plays the tasks. Repeatable. Default: --model.", "--solver", metavar="NAME")
    ] = None,
    dialect: options.Dialect = None,
    rollouts: Annotated[int | None, option("Trials", "Of a task, by each solver. Default: 2.", metavar="N")] = None,
    votes: Annotated[int | None, option("Trials", "Of the judge, on a rollout. Default: 3.", metavar="N")] = None,
    max_steps: Annotated[int | None, option("Trials", "In a rollout. Default: 30.", metavar="N")] = None,
    seeds: Annotated[int | None, option("Trials", "As in `sandbox check`. Default: 20.", metavar="N")] = None,
    drawn: Annotated[int | None, option("Trials", "As in `sandbox check`. Default: 3.", metavar="N")] = None,
    apps: options.Apps = None,
    browser_path: options.BrowserPath = None,
) -> None: ...
