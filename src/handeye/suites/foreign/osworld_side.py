"""OSWorld's own set-up and scoring, on a machine that the fleet has started and restored."""

import json
import math
import tempfile
import traceback
from pathlib import Path
from typing import Any
from unittest import mock

from desktop_env import desktop_env

_env: Any = None


def catalog() -> dict[str, str]:
    """Why the scorer cannot take a task, for each that it cannot."""
    env, problems = desktop_env.DesktopEnv.__new__(desktop_env.DesktopEnv), {}
    with tempfile.TemporaryDirectory() as env.cache_dir_base:
        for path in Path("evaluation_examples/examples").glob("*/*.json"):
            try:
                env._set_task_info(json.loads(path.read_bytes()))
            except Exception as error:
                problems[f"{path.parent.name}/{path.stem}"] = f"{type(error).__name__}: {error}"
    return problems


def set_up(task: dict[str, Any], address: str, size: list[int], password: str, cache: str) -> None:
    """`address` is the host and the ports of the server, Chrome, VNC and VLC, with colons."""
    global _env
    provider = mock.Mock(**{"get_ip_address.return_value": address})  # which starts, restores and stops nothing
    with mock.patch.object(desktop_env, "create_vm_manager_and_provider", return_value=(None, provider)):
        _env = desktop_env.DesktopEnv(
            provider_name="docker",
            path_to_vm="leased",
            cache_dir=cache,
            screen_size=tuple(size),
            require_a11y_tree=False,
            client_password=password,
        )
    if not _env.reset(task_config=task)["screenshot"]:
        raise ConnectionError("the machine gave no screenshot")


def score(gave_up: bool) -> tuple[float, str]:
    """A metric that chokes on what the agent left gives 0, with the cause. Any other fault is raised."""
    _env.action_history.append("FAIL" if gave_up else "DONE")
    try:
        result = float(_env.evaluate() or 0)
    except (ImportError, MemoryError):
        raise
    except Exception as error:
        modules = (str(frame.f_globals.get("__name__")) for frame, _ in traceback.walk_tb(error.__traceback__))
        names = {name for module in modules for name in module.split(".")}
        if "metrics" not in names or names & {"getters", "requests", "urllib"}:
            raise
        return 0, f"{type(error).__name__}: {error}"
    return (0, "Its score is not a number") if math.isnan(result) else (result, "")
