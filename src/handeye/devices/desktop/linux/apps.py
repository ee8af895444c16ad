"""Installed apps, as the desktop's menu lists them."""

import configparser
import contextlib
from collections.abc import Mapping
from pathlib import Path

from handeye.core.errors import ActionFailed
from handeye.core.wording import quoted

MAX_LISTED = 60


def find_app(name: str, environment: Mapping[str, str]) -> Path:
    """The entry of the app with this name, or of the only one with these words in its name."""
    apps, wanted = _installed(environment), name.strip().casefold()
    exact = [path for path, names in apps.items() if wanted in (each.casefold() for each in names)]
    near = [path for path, names in apps.items() if set(wanted.split()) <= set(names[0].casefold().split())]
    if exact or (wanted and len(near) == 1):
        return (exact or near)[0]
    choices = ", ".join(map(quoted, sorted(apps[path][0] for path in near or apps)[:MAX_LISTED]))
    raise ActionFailed(f"No one app is named {quoted(name)}. There are: {choices or 'none'}.")


def _installed(environment: Mapping[str, str]) -> dict[Path, list[str]]:
    """Each entry with its names: the plain one, then translations, its kind and its file's."""
    own = environment.get("XDG_DATA_HOME") or str(Path.home() / ".local/share")
    folders = [own, *(environment.get("XDG_DATA_DIRS") or "/usr/local/share:/usr/share").split(":")]
    entries = {path.name: path for folder in reversed(folders) for path in Path(folder).glob("applications/*.desktop")}
    apps = {}
    for path in entries.values():
        parser = configparser.ConfigParser(interpolation=None, strict=False, delimiters="=")
        with contextlib.suppress(configparser.Error, KeyError, UnicodeError):
            parser.read(path, encoding="utf-8")
            entry = parser["Desktop Entry"]
            if "exec" in entry and "true" not in (entry.get("hidden"), entry.get("nodisplay")):
                others = [text for key, text in entry.items() if key.startswith(("name[", "genericname"))]
                apps[path] = [entry["name"], *others, path.stem]
    return apps
