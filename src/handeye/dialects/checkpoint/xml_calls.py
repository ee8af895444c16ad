"""Calls in Qwen3.5's XML, whose values are bare text that only the function's schema gives a type."""

import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from handeye.core.wording import quoted
from handeye.dialects.replies import Call
from handeye.dialects.schemas import Schema
from handeye.dialects.values import read_json_or_literal

_FUNCTION = re.compile(r"<function=([^<>\s]{1,200})>")
_NEXT = re.compile(r"\s*+(?:<parameter=([^<>\s]{1,200})>|</function>)")
_VALUE_END = re.compile(r"</parameter>(?=\s*+(?:<parameter=|</function>))|(?P<restart><function=)")


def xml_block(call: Call) -> str:
    name, arguments = call
    values = {key: value if isinstance(value, str) else quoted(value) for key, value in arguments.items()}
    parameters = (f"<parameter={key}>\n{value}\n</parameter>" for key, value in values.items())
    return "\n".join(["<tool_call>", f"<function={name}>", *parameters, "</function>", "</tool_call>"])


def read_xml(schemas: Mapping[str, Schema], text: str, start: int) -> tuple[Any, int]:
    """The call that begins at `start`, as its JSON form would have it, and where it ends. JSON is taken too."""
    if not (function := _FUNCTION.match(text, start)):
        return read_json_or_literal(text, start)
    properties = schemas.get(function[1], {}).get("properties", {})
    arguments: dict[str, Any] = {}
    position = function.end()
    while tag := _NEXT.match(text, position):
        if tag[1] is None:
            return {"name": function[1], "arguments": arguments}, tag.end()
        end = _VALUE_END.search(text, tag.end())
        if end is None or end["restart"]:
            break
        value = text[tag.end() : end.start()].removeprefix("\n").removesuffix("\n")
        arguments[tag[1]] = _typed(value, properties.get(tag[1]))
        position = end.end()
    raise ValueError("a <parameter> or the <function> is not closed")


def _typed(value: str, schema: Any) -> Any:
    choices = [schema, *schema.get("anyOf", ())] if isinstance(schema, dict) else []
    if any(isinstance(choice, dict) and "string" in choice.get("type", ()) for choice in choices):
        return value.strip() if "enum" in schema else value
    with suppress(ValueError):
        decoded, end = read_json_or_literal(value.strip())
        if end == len(value.strip()):
            return decoded
    return value
