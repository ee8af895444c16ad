"""JSON schemas of arguments, read from the models that check them, so that prompts and grammars cannot drift."""

from functools import cache
from typing import Any

from pydantic import BaseModel

from handeye.core.actions import ACTION_TYPES
from handeye.core.situation import ToolSpec

Schema = dict[str, Any]


def object_of(properties: Schema, required: list[str]) -> Schema:
    return {"type": "object", "properties": properties, "required": required}


@cache
def arguments_schema(model: type[BaseModel]) -> Schema:
    """A model's fields, without an action's tag, titles, defaults or the option of null. Shared: do not change it."""
    schema = model.model_json_schema()
    properties = {name: _plain(field) for name, field in schema["properties"].items() if name != "name"}
    return object_of(properties, schema.get("required", []))


def as_tool(name: str) -> ToolSpec:
    """An action, described as a tool would be."""
    kind = ACTION_TYPES[name]
    return ToolSpec(name=name, description=kind.__doc__ or "", parameters=arguments_schema(kind))


def signature(tool: ToolSpec) -> Schema:
    """What a model is told about a tool."""
    return {"name": tool.name, "description": tool.description, "parameters": tool.parameters}


def _plain(field: Schema) -> Schema:
    choices = [choice for choice in field.get("anyOf", ()) if choice != {"type": "null"}]
    inner = {"anyOf": choices} if len(choices) > 1 else next(iter(choices), {})
    return {key: value for key, value in field.items() if key not in ("title", "default", "anyOf")} | inner
