"""Sets of options that commands take as a whole. Each is a function that is only a signature."""

import functools
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

from handeye.cli import options
from handeye.cli.options import option

_AIDS = "Correct unusable replies, report failed input, list elements, and stop loops. Default: on."
_GRANTS = "Approve in advance: tool:NAME, command:CMD, prefix:CMD, site:HOST, or 'site:HOST,pay=50 USD'. Repeatable."
_FILE_TOOLS = "Let the model list, read and write the workspace. Default: on with --file or --device none."
_SECRETS = "Let the model type {{NAME}} on SITE. The value is HANDEYE_SECRET_<NAME>, or in the keyring. Repeatable."

Function = Callable[..., None]


def adding(*groups: Function) -> Callable[[Function], Function]:
    """Give a command more options, which it reads with `options.given`."""

    def extend(command: Function) -> Function:
        own = inspect.signature(command).parameters
        added = {name: each for group in groups for name, each in inspect.signature(group).parameters.items()}
        first = [each for each in own.values() if each.name not in ("runs_dir", "config", "as_json")]

        @functools.wraps(command)
        def extended(**values: Any) -> None:
            command(**{name: values[name] for name in own})

        last = [each for each in own.values() if each not in first]
        parameters = [*first, *(each for each in added.values() if each.name not in own), *last]
        extended.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        extended.__annotations__ = {each.name: each.annotation for each in parameters}
        return extended

    return extend


def model(
    model: options.Model = None,
    base_url: options.BaseUrl = None,
    dialect: options.Dialect = None,
    system_prompt: options.SystemPrompt = None,
    temperature: options.Temperature = None,
    top_p: Annotated[float | None, option("Model", "Default: the dialect's.", metavar="P")] = None,
    top_k: Annotated[int | None, option("Model", "Default: the dialect's.", metavar="K")] = None,
    reply_tokens: options.ReplyTokens = None,
    context_tokens: options.ContextTokens = None,
    max_images: options.MaxImages = None,
    max_pixels: Annotated[int | None, option("Model", "In one screenshot. Default: 3072000.", metavar="N")] = None,
    constrain: options.Constrain = None,
    aids: Annotated[bool | None, option("Model", _AIDS, "--aids/--no-aids")] = None,
    relay_dir: options.RelayDir = None,
) -> None: ...


def advisers(
    grounder: options.Grounder = None,
    grounder_base_url: options.GrounderBaseUrl = None,
    grounder_dialect: options.GrounderDialect = None,
    zoom: options.Zoom = None,
    roles: options.Roles = None,
    manager: options.RoleModel = None,
    manager_base_url: options.RoleBaseUrl = None,
    reflector: options.RoleModel = None,
    reflector_base_url: options.RoleBaseUrl = None,
    notetaker: options.RoleModel = None,
    notetaker_base_url: options.RoleBaseUrl = None,
    local_screens: options.LocalScreens = None,
    app_notes: options.AppNotes = None,
    recall: options.Recall = None,
    checker: options.Checker = None,
    checker_base_url: options.CheckerBaseUrl = None,
) -> None: ...


def checks(
    check: Annotated[
        list[str] | None, option("Checks", "A command that exits with 0 if the task is done.", metavar="CMD")
    ] = None,
    answer_schema: Annotated[Path | None, option("Checks", "A JSON schema for the answer.", metavar="FILE")] = None,
) -> None: ...


def devices(
    device: Annotated[
        list[str] | None,
        option(
            "Device",
            "browser (default), desktop[:virtual], android[:SERIAL], sandbox:phone or none. Repeatable.",
            metavar="NAME",
        ),
    ] = None,
    start: Annotated[str | None, option("Device", "The first page or app.", metavar="URL|APP")] = None,
    viewport: Annotated[str | None, option("Device", "Default: 1280x720, or the dialect's.", metavar="WxH")] = None,
    headless: options.Headless = None,
    browser_path: options.BrowserPath = None,
    seed: Annotated[int | None, option("Device", "Which sandbox world. Default: 0.", metavar="N")] = None,
    apps: options.Apps = None,
    profile: Annotated[Path | None, option("Device", "A browser profile that lasts.", metavar="DIR")] = None,
    attach: options.Attach = None,
    shell: options.Shell = None,
    confined_shell: Annotated[
        bool | None, option("Device", "Offer a shell that reaches only the workspace.", "--confined-shell")
    ] = None,
    file: Annotated[list[Path] | None, option("Device", "Copy into the workspace. Repeatable.", metavar="PATH")] = None,
) -> None: ...


def tools(
    tools: options.Tools = None,
    mcp: options.Mcp = None,
    file_tools: Annotated[bool | None, option("Tools", _FILE_TOOLS, "--file-tools/--no-file-tools")] = None,
    search: options.Search = None,
) -> None: ...


def safety(
    approve: Annotated[
        str | None, option("Safety", "The answer to the gate. Default: ask.", metavar="ask|all|none")
    ] = None,
    grant: Annotated[list[str] | None, option("Safety", _GRANTS, metavar="WHAT")] = None,
    read_only: Annotated[
        bool | None, option("Safety", "Refuse all that is not known to be harmless.", "--read-only")
    ] = None,
    allow_host: Annotated[
        list[str] | None, option("Safety", "Load only these hosts. Repeatable.", metavar="HOST")
    ] = None,
    private_host: Annotated[
        list[str] | None, option("Safety", "Let `read` reach this host on your own network.", metavar="HOST")
    ] = None,
    secret: Annotated[list[str] | None, option("Safety", _SECRETS, metavar="NAME@SITE")] = None,
) -> None: ...


def limits(
    max_steps: options.MaxSteps = None,
    max_seconds: options.MaxSeconds = None,
    max_tokens: options.MaxTokens = None,
    max_cost: options.MaxCost = None,
    input_price: options.InputPrice = None,
    output_price: options.OutputPrice = None,
) -> None: ...
