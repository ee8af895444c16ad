"""Defaults that follow from a name, without importing any dialect."""

import re

from handeye.core.geometry import Size

# The first match wins, so fine-tunes come before the models that they are built on.
_FAMILIES = {
    r"gui[-_ ]?owl[-_ ]?1[._-]5(?!\d)": "gui-owl",
    r"gui[-_ ]?owl[-_ ]?(7|32)b": "qwen2.5-vl",
    r"(?<![a-z])mai[-_ ]?ui": "mai-ui",
    r"ui[-_ ]?tars[-_ ]?1[._-]5(?!\d)": "ui-tars",  # version 1.0 has other coordinates
    r"autoglm": "autoglm",
    r"qwen[-_ ]?3[._]5(?!\d)": "qwen3.5",
    r"qwen[-_ ]?3[-_ ]?vl": "qwen3-vl",
    r"qwen[-_ ]?2[._-]5[-_ ]?vl": "qwen2.5-vl",
    r"^(anthropic|gemini):": "handeye-native",  # OpenAI's newer models take `tools` only with their reasoning off
}
_VIEWPORTS = dict.fromkeys(("gui-owl", "gui-owl-browser"), Size(1080, 1440))


def dialect_name(model_name: str, *, plans_only: bool = False) -> str:
    """The dialect that a model was trained in, as far as its name, hub id or folder tells."""
    names = [name for pattern, name in _FAMILIES.items() if re.search(pattern, model_name.lower())]
    # Only our own dialects can leave the pointing to a grounder.
    return next((name for name in names if not plans_only or name.startswith("handeye")), "handeye")


def preferred_viewport(dialect_name: str) -> Size | None:
    """The browser size that a dialect's models are used to, if there is one."""
    return _VIEWPORTS.get(dialect_name)
