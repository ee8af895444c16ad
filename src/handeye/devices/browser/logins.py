"""Signed-in sessions, kept per site: cookies and the site's stored data, readable only by their owner."""

import json
from pathlib import Path
from typing import Any, Literal

from playwright.async_api import BrowserContext
from pydantic import ValidationError

from handeye.core.base import Frozen
from handeye.core.errors import SetupError
from handeye.core.files import data_folder, write_whole
from handeye.core.hosts import endpoint


class Login(Frozen):
    format: Literal[1] = 1
    state: dict[str, list[dict[str, Any]]]


def login_path(url: str) -> Path | None:
    """Where the session for a URL's site is kept, whether or not there is one."""
    if not (found := endpoint(url)):
        return None
    host, port = found
    site = host.removeprefix("www.").replace(":", "-") + ("" if port in (80, 443) else f"_{port}")
    return data_folder() / "logins" / f"{site}.json"


def read_login(path: Path) -> Any:
    try:
        return Login.model_validate_json(path.read_bytes()).state
    except ValidationError:
        raise SetupError(
            f"{path} is damaged, or from a newer handeye. Run `handeye login --forget URL`, then sign in again."
        ) from None


async def save_login(path: Path, context: BrowserContext) -> None:
    state = await context.storage_state(indexed_db=True)
    write_whole(path, json.dumps({"format": 1, "state": state}))
