"""The system message of Qwen-based agents: function schemas in `<tools>`, then how to call them."""

from collections.abc import Sequence

from handeye.core.situation import ToolSpec
from handeye.core.wording import quoted
from handeye.dialects.recap import paragraphs
from handeye.dialects.schemas import signature


def tool_frame(functions: Sequence[ToolSpec], response_format: Sequence[str]) -> str:
    schemas = (quoted({"type": "function", "function": signature(function)}) for function in functions)
    return paragraphs(
        ["# Tools"],
        ["These functions are yours to call while you work on the user's request."],
        ["Their signatures are listed inside <tools></tools>:", "<tools>", *schemas, "</tools>"],
        [
            "To call one, put a JSON object with its name and arguments inside <tool_call></tool_call>:",
            "<tool_call>",
            '{"name": <name of the function>, "arguments": <JSON object of its arguments>}',
            "</tool_call>",
        ],
        ["# Response format"],
        response_format,
    )
