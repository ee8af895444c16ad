"""Options that several commands share. Those named like a field of `Settings` default to None: not given."""

from pathlib import Path
from typing import Annotated, Any

import typer


def option(panel: str, help: str, *names: str, metavar: str | None = None, **limits: Any) -> Any:
    return typer.Option(*names, help=help, metavar=metavar, rich_help_panel=panel, show_default=False, **limits)


def given(context: typer.Context, *others: str) -> dict[str, Any]:
    """The options that were typed, without the command's `others`."""
    return {name: value for name, value in context.params.items() if name not in others and value not in (None, (), [])}


_MODELS = (
    "PROVIDER:NAME for openai, anthropic, gemini, dashscope or ollama; a hub id or folder to run here; starter; "
    "relay; or a suite's reference. Default: mPLUG/GUI-Owl-1.5-2B-Instruct."
)
Model = Annotated[str | None, option("Model", _MODELS, metavar="NAME")]
BaseUrl = Annotated[str | None, option("Model", "An OpenAI-compatible server of the model.", metavar="URL")]
Dialect = Annotated[str | None, option("Model", "How to prompt it. Default: chosen by its name.", metavar="NAME")]
SystemPrompt = Annotated[Path | None, option("Model", "Use this in place of the dialect's.", metavar="FILE")]
Temperature = Annotated[float | None, option("Model", "Default: the dialect's.", metavar="T")]
ReplyTokens = Annotated[int | None, option("Model", "The longest reply. Default: the dialect's.", metavar="N")]
ContextTokens = Annotated[int | None, option("Model", "The model's context size. Default: 32768.", metavar="N")]
MaxImages = Annotated[int | None, option("Model", "Screenshots in one request. Default: 5.", metavar="N")]
Constrain = Annotated[bool | None, option("Model", "Hold a local model to valid actions.", "--constrain")]
RelayDir = Annotated[Path | None, option("Model", "Where relay puts requests. Default: relay.", metavar="DIR")]

Grounder = Annotated[str | None, option("Grounding", "A model that finds what the first describes.", metavar="NAME")]
GrounderBaseUrl = Annotated[str | None, option("Grounding", "The grounder's server.", metavar="URL")]
GrounderDialect = Annotated[str | None, option("Grounding", "Default: chosen by its name.", metavar="NAME")]
Zoom = Annotated[bool | None, option("Grounding", "Look a second time, closer, for small targets.", "--zoom")]

Roles = Annotated[bool | None, option("Roles", "A manager, worker, reflector and notetaker.", "--roles")]
RoleModel = Annotated[str | None, option("Roles", "This role's model. Default: the worker's, --model.", metavar="NAME")]
RoleBaseUrl = Annotated[str | None, option("Roles", "The server of this role's model.", metavar="URL")]
LocalScreens = Annotated[bool | None, option("Roles", "Send no image to a remote model.", "--local-screens")]
AppNotes = Annotated[list[Path] | None, option("Roles", "Your notes on apps, for the manager.", metavar="DIR")]
Recall = Annotated[list[Path] | None, option("Roles", "Earlier runs, for the manager.", metavar="DIR")]

Checker = Annotated[str | None, option("Checks", "A model that checks a claim of success.", metavar="NAME")]
CheckerBaseUrl = Annotated[str | None, option("Checks", "The checker's server.", metavar="URL")]

Headless = Annotated[bool | None, option("Device", "Show no window. Default where there is no display.", "--headless")]
BrowserPath = Annotated[Path | None, option("Device", "Chrome or Chromium. Default: the one found.", metavar="FILE")]
Attach = Annotated[str | None, option("Device", "A running Chrome's debugging address.", metavar="URL")]
Shell = Annotated[bool | None, option("Device", "Offer a shell on this machine.", "--shell")]
Apps = Annotated[list[Path] | None, option("Device", "A file of sandbox apps and tasks. Repeatable.", metavar="FILE")]

Tools = Annotated[list[Path] | None, option("Tools", "A file of @handeye.tool functions.", metavar="FILE")]
Mcp = Annotated[list[Path] | None, option("Tools", "A JSON file of mcpServers. Repeatable.", metavar="FILE")]
Search = Annotated[str | None, option("Tools", "Search and read with ddgs, serper or a SearXNG's URL.", metavar="WITH")]

Port = Annotated[int, option("Serving", "Default: any free one.", metavar="N", min=0, max=65535)]
Opens = Annotated[bool, option("Serving", "Open the address in your browser.", "--open/--no-open")]

MaxSteps = Annotated[int | None, option("Limits", "Steps in a run. Default: 100, or the suite's.", metavar="N")]
MaxSeconds = Annotated[float | None, option("Limits", "Time for a run.", metavar="S")]
MaxTokens = Annotated[int | None, option("Limits", "Tokens, in and out, for a run.", metavar="N")]
MaxCost = Annotated[float | None, option("Limits", "Cost of a run; needs both prices.", metavar="SUM")]
InputPrice = Annotated[float | None, option("Limits", "Per million tokens sent.", metavar="SUM")]
OutputPrice = Annotated[float | None, option("Limits", "Per million tokens received.", metavar="SUM")]

RunsDir = Annotated[Path | None, option("Output", "Where runs are stored. Default: runs.", metavar="DIR")]
Config = Annotated[Path | None, option("Output", "Settings as TOML, under these options' names.", metavar="FILE")]
Json = Annotated[bool, option("Output", "Print one JSON object; all else goes to standard error.", "--json")]
