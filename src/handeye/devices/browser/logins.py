"""Signed-in sessions, kept per site: cookies and the site's stored data, readable only by their owner."""

import json
from pathlib import Path
from typing import Any

from playwright.async_api import BrowserContext

from handeye.core.errors import SetupError
from handeye.core.files import data_folder, write_whole
from handeye.core.hosts import endpoint

FORMAT = 1


def login_path(url: str) -> Path | None:
    """Where the session for a URL's site is kept, whether or not there is one."""
    if not (found := endpoint(url)):
        return None
    host, port = found
    site = host.removeprefix("www.").replace(":", "-") + ("" if port in (80, 443) else f"_{port}")
    return data_folder() / "logins" / f"{site}.json"


def read_login(path: Path) -> Any:
    try:
        saved = json.loads(path.read_bytes())
        if saved["format"] > FORMAT:
            raise SetupError(f"{path} is from a newer handeye. Upgrade, or sign in again with `handeye login`.")
        return saved["state"]
    except (ValueError, KeyError, TypeError):
        raise SetupError(f"{path} is damaged. Sign in again with `handeye login`.") from None


async def save_login(path: Path, context: BrowserContext) -> None:
    state = await context.storage_state(indexed_db=True)
    write_whole(path, json.dumps({"format": FORMAT, "state": state}))
