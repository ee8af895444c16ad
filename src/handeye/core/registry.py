"""Names to code, through entry points, so that ours and users' own load the same way and only when named."""

from importlib.metadata import entry_points
from typing import Any, Literal

from handeye.core.errors import SetupError


def load(kind: Literal["device", "dialect", "suite"], name: str) -> Any:
    points = entry_points(group=f"handeye.{kind}s")
    if name not in points.names:
        raise SetupError(f"Unknown {kind} {name!r}. Choose from: {', '.join(sorted(points.names))}.")
    return points[name].load()
