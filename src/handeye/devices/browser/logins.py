"""Signed-in sessions, kept per site: cookies and the site's stored data, readable only by their owner."""

import json
import re
from pathlib import Path
from typing import Any, Literal

from playwright.async_api import BrowserContext
from publicsuffixlist import PublicSuffixList
from pydantic import ValidationError

from handeye.core.base import Frozen
from handeye.core.errors import SetupError
from handeye.core.files import data_folder, write_whole
from handeye.core.hosts import endpoint, host_of, is_address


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
    _write(path, await context.storage_state(indexed_db=True))


async def renew_login(path: Path, context: BrowserContext) -> None:
    """Only for the sites that it holds, or a run that signed in elsewhere would leave that to all later ones."""
    state: Any = await context.storage_state(indexed_db=True)
    site = _with_siblings(re.sub(r"_\d+$", "", path.stem))
    hosts = {site, *(_host(entry) for kept in read_login(path).values() for entry in kept)}
    _write(path, {kind: [each for each in state[kind] if _belongs(each, hosts)] for kind in ("cookies", "origins")})


def _with_siblings(host: str) -> str:
    """The domain that its owner registered: `shop.co.uk` for `app.shop.co.uk`, but never all of `github.io`."""
    return host if is_address(host) else PublicSuffixList().privatesuffix(host) or host


def _belongs(entry: dict[str, Any], hosts: set[str]) -> bool:
    """It is of one of these hosts or a subdomain, or is a cookie of a parent domain that is sent to one."""
    own, domain = f".{_host(entry)}", entry.get("domain", "")
    return any(own.endswith(f".{host}") or (domain.startswith(".") and host.endswith(domain)) for host in hosts)


def _host(entry: dict[str, Any]) -> str:
    host: str = entry.get("domain") or host_of(entry.get("origin", ""))
    return host.lstrip(".").removeprefix("www.")


def _write(path: Path, state: object) -> None:
    write_whole(path, json.dumps({"format": 1, "state": state}))
