"""The command that adds to this installation, from wherever pip took it."""

import json
from importlib import metadata
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname


def install_command(extra: str = "") -> str:
    extras = extra and f"[{extra}]"
    by_name = f'pip install "handeye{extras}"'
    try:
        origin = json.loads(metadata.distribution("handeye").read_text("direct_url.json") or "")
        url = urlsplit(origin["url"])
    except (metadata.PackageNotFoundError, ValueError, KeyError):
        return by_name
    vcs, inner = origin.get("vcs_info"), origin.get("subdirectory", "")
    if url.scheme == "file" and not vcs:
        path = Path(url2pathname(url.path), inner)
        editable = "-e " if origin.get("dir_info", {}).get("editable") else ""
        return f'pip install {editable}"{path}{extras}"' if path.exists() else by_name
    # A user's name or a query may be a token. Only ssh's well-known user stays.
    user, _, host = url.netloc.rpartition("@")
    place = url.netloc if user == "git" else host or "localhost"  # an older pip takes no URL without a host
    source = f"{url.scheme}://{place}{url.path}".replace(" ", "%20")
    if vcs:
        source = f"{vcs['vcs']}+{source}@{vcs['commit_id']}"
    if inner:
        source += f"#subdirectory={inner}"
    return f'pip install "handeye{extras} @ {source}"'
