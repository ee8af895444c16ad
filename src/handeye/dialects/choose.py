"""Defaults that follow from a name, without importing any dialect."""

import re

from handeye.core.geometry import Size

_FAMILIES = {r"gui[-_ ]?owl[-_ ]?1[._-]5(?!\d)": "gui-owl"}
_VIEWPORTS = dict.fromkeys(("gui-owl", "gui-owl-browser"), Size(1080, 1440))


def dialect_name(model_name: str) -> str:
    """The dialect that a model was trained in, as far as its name, hub id or folder tells."""
    return next((name for pattern, name in _FAMILIES.items() if re.search(pattern, model_name.lower())), "handeye")


def preferred_viewport(dialect_name: str) -> Size | None:
    """The browser size that a dialect's models are used to, if there is one."""
    return _VIEWPORTS.get(dialect_name)
