"""Targets given in words, by a planner that leaves the pointing to another model."""

from collections.abc import Callable
from typing import Any

from handeye.core.actions import ACTION_TYPES, Aim, RequiredAim
from handeye.core.errors import MalformedReply
from handeye.dialects.pointing import MAX_DESCRIPTION
from handeye.dialects.replies import Call
from handeye.dialects.schemas import Schema

DESCRIPTION: Schema = {"type": "string", "minLength": 1}
_ADVICE = 'Give "element": n, or "find": "the target in words".'
Locate = Callable[[str], tuple[float, float]]


def with_points(call: Call, locate: Locate) -> Call:
    name, arguments = call
    if name == "drag":
        return name, arguments | {end: _aimed(arguments.get(end), locate, required=True) for end in ("start", "end")}
    kind = ACTION_TYPES.get(name, object)
    return (name, _aimed(arguments, locate, required=issubclass(kind, RequiredAim))) if issubclass(kind, Aim) else call


def _aimed(target: Any, locate: Locate, *, required: bool) -> dict[str, Any]:
    if not isinstance(target, dict):  # an end of a drag, given bare
        target = {"find" if isinstance(target, str) else "point" if isinstance(target, list) else "element": target}
    given = [key for key in ("point", "element", "find") if target.get(key) is not None]
    if "point" in given:
        raise MalformedReply(f"Points are not taken. {_ADVICE}")
    if len(given) > 1 or (required and not given):
        raise MalformedReply(f"It needs one target. {_ADVICE}")
    rest = {key: value for key, value in target.items() if key != "find"}
    if given != ["find"]:
        return rest
    if not isinstance(words := target["find"], str) or not 0 < len(words.strip()) <= MAX_DESCRIPTION:
        raise MalformedReply(f'"find" must be a description of 1 to {MAX_DESCRIPTION} characters.')
    return rest | {"point": locate(words)}
