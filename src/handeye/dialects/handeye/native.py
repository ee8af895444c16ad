"""The conversation as a chat API's own tools, tool calls and tool results."""

from contextlib import suppress

from handeye.core.actions import ACTION_TYPES, Aim, RequiredAim, to_call
from handeye.core.errors import MalformedReply
from handeye.core.messages import Function, FunctionCall
from handeye.core.situation import Offer, Situation
from handeye.core.trajectory import Decision
from handeye.dialects.budget import Detail, Draft
from handeye.dialects.decisions import conclusion_of
from handeye.dialects.grammars import POINT
from handeye.dialects.handeye.descriptions import DESCRIPTION
from handeye.dialects.handeye.history import opening, turn
from handeye.dialects.handeye.prompt import offered_names
from handeye.dialects.recap import name_of, result_line
from handeye.dialects.replies import Call, one_line, read_reply
from handeye.dialects.schemas import Schema, arguments_schema, object_of, signature


def functions(offer: Offer, describes: bool) -> tuple[Function, ...]:
    """Actions' schemas go without `$ref` and `prefixItems`, which some providers refuse."""
    place = {"find": DESCRIPTION} if describes else {"point": POINT}
    target: Schema = {"element": {"type": "integer"}, **place}
    plain = {"start": object_of(target, []), "end": object_of(target, []), "answer": {"description": "Any JSON value."}}
    either = f'"element" or "{next(iter(place))}"'

    def function(name: str) -> Function:
        kind = ACTION_TYPES[name]
        schema = arguments_schema(kind)
        rest = {key: plain.get(key, own) for key, own in schema["properties"].items() if key not in Aim.model_fields}
        parameters = object_of((target if issubclass(kind, Aim) else {}) | rest, schema["required"])
        needs = f" Needs {either}." if issubclass(kind, RequiredAim) else ""
        return Function(name=name, description=f"{kind.__doc__}{needs}", parameters=parameters)

    return (*map(function, offered_names(offer)), *(Function(**signature(tool)) for tool in offer.tools))


def compose_native(system: str, offered: tuple[Function, ...], situation: Situation, detail: Detail) -> list[Draft]:
    drafts = [
        Draft("system", [system], functions=offered),
        Draft("user", [opening(situation, detail), *turn(situation, detail.start, detail)]),
    ]
    for index in range(detail.start, len(situation.steps)):
        step, calls, results = situation.steps[index], [], []
        for number, ((name, arguments), result) in enumerate(zip(_calls(step.decision), step.results, strict=False)):
            calls.append(FunctionCall(id=f"call_{index + 1}_{number + 1}", name=name, arguments=arguments))
            subject = "" if result.target else name_of(result.action)
            results.append(Draft("tool", [result_line(result, detail.characters, subject)], call_id=calls[-1].id))
        said = Draft("assistant", [f"Action: {one_line(conclusion_of(step.decision))}"], calls=tuple(calls))
        # A tool's result cannot hold an image, so the screen follows as the user's.
        drafts += [said, *results, Draft("user", turn(situation, index + 1, detail, with_results=False))]
    return drafts


def _calls(decision: Decision) -> list[Call]:
    """As the model made them, which for a described target is not as they were run."""
    with suppress(MalformedReply):
        made = list(read_reply(decision.reply).calls)
        if [name for name, _ in made] == list(map(name_of, decision.actions)):
            return made
    return list(map(to_call, decision.actions))
