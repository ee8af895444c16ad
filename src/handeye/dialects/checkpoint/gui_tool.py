"""One function whose `action` argument says what to do, which is how checkpoints work a screen."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Any, ClassVar, Generic, TypeVar

from pydantic import AfterValidator, StrictFloat, ValidationInfo

from handeye.core.actions import Action, Aim, Key
from handeye.core.base import Frozen
from handeye.core.errors import MalformedReply
from handeye.core.geometry import SCALE, to_point
from handeye.core.observation import Observation
from handeye.core.situation import ALWAYS_OFFERED, Situation, ToolSpec
from handeye.core.wording import describe
from handeye.dialects.decisions import unavailable
from handeye.dialects.optics import Axes, Spot
from handeye.dialects.schemas import Schema, arguments_schema, object_of

ENTER = Key(keys=("enter",))


def _on_axes(numbers: tuple[float, ...], info: ValidationInfo) -> tuple[float, ...]:
    assert isinstance(info.context, Axes)
    return info.context.read(numbers)


Place = Annotated[tuple[StrictFloat, ...], AfterValidator(_on_axes)]  # given in the model's units, held as 0-1000
Arguments = TypeVar("Arguments", bound=Frozen)


@dataclass(frozen=True)
class Verb:
    """A value of `action`."""

    name: str
    meaning: str
    needs: tuple[str, ...]  # the actions that it becomes
    required: tuple[str, ...] = ()
    optional: tuple[str, ...] = ()
    aliases: tuple[str, ...] = ()
    prompted: bool = True  # false for one that is understood, but that the model's usual prompt does not list


class GuiTool(ABC, Generic[Arguments]):
    name: ClassVar[str]
    description: ClassVar[str] = ""  # with a place for the screen's resolution
    verbs: ClassVar[tuple[Verb, ...]]
    arguments: type[Arguments]  # all but `action`, each of them optional

    @abstractmethod
    def extend(self, batch: list[Action], verb: str, given: Arguments, situation: Situation) -> list[Action]:
        """The batch with one more call in it."""

    @abstractmethod
    def say(self, actions: Sequence[Action], observation: Observation) -> Iterator[dict[str, Any]]:
        """The arguments of the calls that stand for these actions. Raises `ValueError` if there are none."""

    def narrowed(self, verb: Verb, situation: Situation) -> Schema | None:
        """For a grammar: argument schemas that admit only valid calls, or None if there is no such call now."""
        return {}

    def supported(self, situation: Situation) -> list[Verb]:
        possible = {*ALWAYS_OFFERED, *situation.device.actions}
        return [verb for verb in self.verbs if possible.issuperset(verb.needs)]

    def spec(self, verbs: Sequence[Verb], axes: Axes) -> ToolSpec:
        bullets = "".join(f"\n* `{verb.name}`: {verb.meaning}" for verb in verbs)
        names = [verb.name for verb in verbs]
        properties: Schema = {"action": {"description": f"What to do:{bullets}", "enum": names, "type": "string"}}
        for name, field in arguments_schema(self.arguments)["properties"].items():
            if users := [f"`action={verb.name}`" for verb in verbs if name in verb.required + verb.optional]:
                description = f"{field['description']} For {', '.join(users)}."
                properties[name] = {"description": description} | {k: field[k] for k in ("enum", "type") if k in field}
        description = self.description.format(self.resolution(axes))
        return ToolSpec(name=self.name, description=description, parameters=object_of(properties, ["action"]))

    def resolution(self, axes: Axes) -> str:
        return f"{axes.extent.width}x{axes.extent.height}"

    def valid_calls(self, verbs: Sequence[Verb], situation: Situation) -> Iterator[Schema]:
        fields = arguments_schema(self.arguments)["properties"]
        for verb in verbs:
            if (narrowed := self.narrowed(verb, situation)) is not None:
                properties = {name: narrowed.get(name, fields[name]) for name in verb.required + verb.optional}
                required = [name for name in properties if name in verb.required or name in narrowed]
                yield object_of({"action": {"const": verb.name}} | properties, ["action", *required])

    def read(self, arguments: dict[str, Any], batch: list[Action], situation: Situation, axes: Axes) -> list[Action]:
        verbs = self.supported(situation)
        spelt = str(arguments.get("action", ""))
        verb = next((verb for verb in verbs if spelt == verb.name or spelt in verb.aliases), None)
        if verb is None:
            raise unavailable(spelt, [verb.name for verb in verbs if verb.prompted], "action")
        rest = {key: value for key, value in arguments.items() if key != "action"}
        given = self.arguments.model_validate(rest, context=axes)
        if missing := [name for name in verb.required if getattr(given, name) is None]:
            raise MalformedReply(f'The action {verb.name} needs "{missing[0]}".')
        return self.extend(batch, verb.name, given, situation)


def unprompted(verbs: Sequence[Verb], *names: str) -> tuple[Verb, ...]:
    """The verbs, with those of these names understood but no longer listed."""
    return tuple(replace(verb, prompted=False) if verb.name in names else verb for verb in verbs)


def point_of(aim: Aim, observation: Observation) -> Spot:
    if aim.point is not None:
        x, y = aim.point
    elif observation.frame and aim.element is not None and aim.element < len(observation.elements):
        x, y = to_point(observation.elements[aim.element].box.centre, observation.frame.size)
    else:
        raise ValueError(f"The screen has no element {aim.element}.")
    return Spot(min(max(x, 0), SCALE), min(max(y, 0), SCALE))


def unsayable(action: Action) -> ValueError:
    return ValueError(f"The dialect cannot say: {describe(action)}")
