"""From what people and models type to a URL."""

import re
from pathlib import Path

from handeye.core.hosts import endpoint, host_of, is_address


def web_address(text: str) -> str | None:
    """The http or https URL that the text stands for, if any. Files and the browser's own pages are none."""
    text = text.strip()
    if text == "about:blank":
        return text
    if re.match(r"https?://", text, re.IGNORECASE):
        return text if endpoint(text) else None
    if not re.match(r"([\w-]+(\.[\w-]+)+|localhost|\[[\da-f:]+\]|[\w-]+(?=:\d))(:\d+)?([/?#]|$)", text, re.IGNORECASE):
        return None
    host = host_of(f"http://{text}")
    is_local = is_address(host) or "." not in host or host.endswith(".localhost")
    return f"{'http' if is_local else 'https'}://{text}" if host else None


def start_address(text: str) -> str | None:
    """As `web_address`, but the person who starts a run may also name a file."""
    if text.startswith(("file://", "data:")):
        return text
    if "://" not in text and len(text) < 250 and Path(text).is_file():
        return Path(text).resolve().as_uri()
    return web_address(text)
