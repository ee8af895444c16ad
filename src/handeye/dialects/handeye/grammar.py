"""The calls that are valid in a situation, as schemas to constrain decoding with."""

from collections.abc import Iterator

from handeye.core.actions import ACTION_TYPES, Aim, RequiredAim
from handeye.core.keys import MODIFIERS
from handeye.core.situation import Situation
from handeye.dialects.grammars import KEY, POINT, chord_of, device_names, number_below, tool_calls
from handeye.dialects.handeye.descriptions import DESCRIPTION
from handeye.dialects.handeye.prompt import offered_names
from handeye.dialects.schemas import Schema, arguments_schema, object_of


def possible_calls(situation: Situation, describes: bool) -> Iterator[tuple[str, Schema]]:
    observation = situation.observation
    targets = [{"element": number_below(len(observation.elements))}] if observation.elements else []
    targets.append({"find": DESCRIPTION} if describes else {"point": POINT})
    either_target = {"anyOf": [object_of(target, list(target)) for target in targets]}
    # What the actions' validators and the parser demand, beyond what their schemas say.
    narrowed: dict[str, Schema] = {
        "start": either_target,
        "end": either_target,
        "keys": chord_of(KEY),
        "modifiers": chord_of({"enum": MODIFIERS}),
        "device": device_names(situation),
        "index": number_below(max(1, len(observation.tabs))),
        "answer": {"type": "string"},
    }
    for name in offered_names(situation.offer):
        if name == "dialog" and observation.dialog is None:
            continue
        kind = ACTION_TYPES[name]
        schema = arguments_schema(kind)
        rest = {
            key: narrowed.get(key, value) for key, value in schema["properties"].items() if key not in Aim.model_fields
        }
        choices = [*(targets if issubclass(kind, Aim) else []), *([] if issubclass(kind, RequiredAim) else [{}])]
        yield name, {"anyOf": [object_of(target | rest, [*target, *schema["required"]]) for target in choices]}
    yield from tool_calls(situation.offer.tools)
