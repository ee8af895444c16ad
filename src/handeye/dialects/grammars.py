"""Grammars in llguidance's Lark syntax. Everything in them is bounded, so that even a tiny model's reply ends."""

import json
import string
from collections.abc import Iterable
from typing import Any

from handeye.core.geometry import SCALE
from handeye.core.keys import NAMED_KEYS
from handeye.core.situation import Situation, ToolSpec
from handeye.dialects.schemas import Schema

MAX_CALLS = 3  # a model that needs a grammar tends to repeat a call until it is stopped
MAX_LINE = 160
MAX_STRING = 400
MAX_ITEMS = 8
MAX_NUMBER = 10**12
ACTION_LEAD = ("Action: ", "")

POINT: Schema = {
    "type": "array",
    "items": {"type": "integer", "minimum": 0, "maximum": SCALE},
    "minItems": 2,
    "maxItems": 2,
}
KEY: Schema = {"enum": [*sorted(NAMED_KEYS), *string.ascii_lowercase, *string.digits, *string.punctuation]}

_SCALAR: Schema = {"type": ["string", "number", "boolean"]}
_CEILINGS = {"string": ("maxLength", "minLength", MAX_STRING), "array": ("maxItems", "minItems", MAX_ITEMS)}
# `lenient` passes over keywords in a tool's schema that llguidance cannot enforce; the tool checks those itself.
_OPTIONS = {"whitespace_flexible": False, "item_separator": ", ", "key_separator": ": ", "lenient": True}


def chord_of(key: Schema) -> Schema:
    return {"type": "array", "items": key, "minItems": 1, "maxItems": 4}


def number_below(count: int) -> Schema:
    return {"type": "integer", "minimum": 0, "maximum": count - 1}


def device_names(situation: Situation) -> Schema:
    return {"enum": [device.name for device in situation.offer.devices]}


def tool_calls(tools: Iterable[ToolSpec]) -> list[tuple[str, Schema]]:
    return [(tool.name, {"type": "object", **tool.parameters}) for tool in tools]


def reply_grammar(
    calls: Iterable[tuple[str, Schema]],
    padding: str = "",
    max_calls: int = MAX_CALLS,
    lead: tuple[str, str] = ACTION_LEAD,
) -> str:
    """A line between the two texts of `lead`, then calls with these names and arguments, as `write_reply` has them."""
    rules = [
        json.dumps(f'{json.dumps(name, ensure_ascii=False)}, "arguments": ', ensure_ascii=False)
        + f" %json {json.dumps(_bounded(arguments) | {'x-guidance': _OPTIONS})}"
        for name, arguments in calls
    ]
    opening, closing = json.dumps(f'{lead[1]}\n<tool_call>{padding}{{"name": '), json.dumps(f"}}{padding}</tool_call>")
    return "\n".join(
        [
            f"start: {json.dumps(lead[0])} LINE call{{1,{max_calls}}}",
            rf"LINE: /[^\x00-\x1f<]{{1,{MAX_LINE}}}/",
            f"call: {opening} ({' | '.join(f'call_{number}' for number in range(len(rules)))}) {closing}",
            *(f"call_{number}: {rule}" for number, rule in enumerate(rules)),
        ]
    )


def _bounded(schema: Any) -> Any:
    """The schema, narrowed so that no string, number, list or object can go on for ever."""
    if schema is False:
        return schema
    result = {} if schema is True else dict(schema)
    if not result.keys() & {"type", "enum", "const", "$ref", "anyOf", "oneOf", "allOf"}:
        result |= {"type": "object"} if "properties" in result else _SCALAR
    types = result.get("type", ())
    for kind, (most, least, ceiling) in _CEILINGS.items():
        if kind in types:
            result[most] = max(min(result.get(most, ceiling), ceiling), result.get(least, 0))
    if "number" in types or "integer" in types:
        result = {"minimum": -MAX_NUMBER, "maximum": MAX_NUMBER} | result
    if "number" in types:
        result.setdefault("multipleOf", 0.001)
    if "array" in types:
        result["items"] = _bounded(result.get("items", True))
    if "object" in types and "properties" in result:
        result["additionalProperties"] = False
    elif "object" in types:
        result |= {"additionalProperties": _bounded(result.get("additionalProperties", True))}
        result.setdefault("maxProperties", MAX_ITEMS)
    for key in result.keys() & {"properties", "$defs", "definitions"}:
        result[key] = {name: _bounded(inner) for name, inner in result[key].items()}
    for key in result.keys() & {"anyOf", "oneOf", "prefixItems"}:
        result[key] = [_bounded(inner) for inner in result[key]]
    return result
