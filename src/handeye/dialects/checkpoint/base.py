"""A published checkpoint's dialect, made of a GUI tool, a reply syntax, a history layout and optics."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any, ClassVar, TypeVar

from handeye.core.actions import Action, ToolCall, to_call
from handeye.core.errors import SetupError
from handeye.core.messages import ContextBudget, Request, Sampling
from handeye.core.observation import Observation
from handeye.core.situation import Situation, ToolSpec
from handeye.core.trajectory import Decision
from handeye.dialects.budget import Detail, Draft, fit
from handeye.dialects.checkpoint.gui_tool import GuiTool, Verb
from handeye.dialects.decisions import conclusion_of, confirmed, decide, named_action
from handeye.dialects.grammars import device_names, reply_grammar, tool_calls
from handeye.dialects.optics import Axes, Optics, Spot
from handeye.dialects.pictures import Picture
from handeye.dialects.pointing import Pointing
from handeye.dialects.replies import Call, Said, read_reply, write_reply
from handeye.dialects.schemas import as_tool, object_of
from handeye.dialects.tool_images import images_shown, tool_images
from handeye.dialects.values import read_json_or_literal, storable

PADDING = "\n"

T = TypeVar("T")


@dataclass(frozen=True, kw_only=True)
class CheckpointDialect(ABC):
    system_prompt: str | None = None

    sampling: ClassVar[Sampling] = Sampling(temperature=0)
    optics: ClassVar[Optics] = Optics()
    pointing: ClassVar[Pointing | None] = None
    screenshots: ClassVar[int] = 5
    # Actions that the GUI tool has no word for. They are offered as functions of their own, as MCP tools are.
    functions: ClassVar[tuple[str, ...]] = ("dialog", "shell", "switch")
    # The text around the one line that opens a constrained reply. None if the replies have no grammar.
    lead: ClassVar[tuple[str, str] | None] = None

    @property
    @abstractmethod
    def tool(self) -> GuiTool[Any]: ...

    @abstractmethod
    def instructions(self, situation: Situation, axes: Axes) -> str:
        """The prompt that `system_prompt` replaces."""

    @abstractmethod
    def compose(self, system: str, situation: Situation, detail: Detail, images: int) -> list[Draft]: ...

    def starts(self, now: int, images: int) -> Sequence[int]:
        """The steps at which the history may begin, the earliest first."""
        return range(now + 1)

    def read(self, text: str, situation: Situation) -> Said:
        return read_reply(text, read_json_or_literal)

    def spell(self, decision: Decision, calls: Sequence[Call]) -> str:
        return write_reply(decision.reasoning, conclusion_of(decision), calls, PADDING)

    def render(self, situation: Situation, budget: ContextBudget) -> Request:
        now = len(situation.steps)
        images = max(1, min(self.screenshots, budget.images - images_shown(situation, now, budget.images)))

        def compose(detail: Detail) -> list[Draft]:
            system = self.system_prompt
            if system is None:
                system = self.instructions(situation, self.axes(situation.observation, detail))
            *earlier, newest = self.compose(system, situation, detail, images)
            given = tool_images(situation, now, budget.images, lambda image: self.optics.picture(image, detail.pixels))
            return [*earlier, _before_the_screen(newest, given)]

        return fit(compose, self.starts(now, images), budget, self.sampling)

    def grammar(self, situation: Situation) -> str:
        if self.lead is None:
            raise SetupError("Decoding cannot be constrained in this model's dialect. Leave out --constrain.")
        gui_calls = {"anyOf": list(self.tool.valid_calls(self.prompted_verbs(situation), situation))}
        switch = object_of({"device": device_names(situation)}, ["device"])
        functions = [
            (name, switch if name == "switch" else as_tool(name).parameters) for name in self._functions(situation)
        ]
        calls = [(self.tool.name, gui_calls), *functions, *tool_calls(situation.offer.tools)]
        return reply_grammar(calls, PADDING, max_calls=1, lead=self.lead)

    def parse(self, text: str, situation: Situation, request: Request | None = None) -> Decision:
        axes = self._axes_of(request, situation)

        def translate(call: Call, batch: list[Action]) -> list[Action]:
            if call[0] == self.tool.name:
                return self.tool.read(call[1], batch, situation, axes)
            return [*batch, named_action(call, [self.tool.name, *self._functions(situation)], situation)]

        return decide(self.read(text, situation), situation, translate)

    def write(self, decision: Decision, situation: Situation, request: Request | None = None) -> str:
        calls = list(self._calls(decision, situation.observation, situation, self._axes_of(request, situation)))
        reply = confirmed(self.spell(decision, calls), lambda text, now: self.parse(text, now, request), situation)
        if storable(self.read(reply, situation).calls) != storable(calls):
            raise ValueError("The dialect cannot say this: its syntax has no way to quote the text.")
        return reply

    def prompted_verbs(self, situation: Situation) -> list[Verb]:
        return [verb for verb in self.tool.supported(situation) if verb.prompted]

    def other_functions(self, situation: Situation) -> list[ToolSpec]:
        return [*map(as_tool, self._functions(situation)), *situation.offer.tools]

    def axes(self, observation: Observation, detail: Detail) -> Axes:
        return self.optics.axes(self.optics.size(observation.frame.size, detail.pixels) if observation.frame else None)

    def screen(self, observation: Observation, detail: Detail, *, newest: bool = False) -> list[str | Picture]:
        return [self.optics.picture(observation.frame, detail.pixels)] if observation.frame else []

    def replayed(self, situation: Situation, index: int, detail: Detail) -> str:
        """A step's reply as the history shows it: the model's own words, without its thinking."""
        decision = situation.steps[index].decision
        if decision.reply:
            return decision.reply
        return self.spell(decision.model_copy(update={"reasoning": ""}), self.past_calls(situation, index, detail))

    def history(self, situation: Situation, detail: Detail, show: Callable[[int], T]) -> tuple[T, ...]:
        """For a dialect that shows every step: what it shows of each, which is written once in a run."""
        return situation.for_each_step((self, detail.characters, detail.pixels, *self._functions(situation)), show)

    def past_calls(self, situation: Situation, index: int, detail: Detail) -> list[Call]:
        """What the dialect cannot say is shown under the actions' own names."""
        step = situation.steps[index]
        try:
            return list(self._calls(step.decision, step.observation, situation, self.axes(step.observation, detail)))
        except ValueError:
            return [to_call(action) for action in step.decision.actions]

    def _axes_of(self, request: Request | None, situation: Situation) -> Axes:
        if self.optics.scale or not situation.observation.frame:
            return self.optics.axes(None)
        request = request or self.render(situation, ContextBudget())
        return self.optics.axes([frame for message in request.messages for frame in message.frames][-1].size)

    def _functions(self, situation: Situation) -> list[str]:
        """`dialog` is listed only while one is open, so that an ordinary step's prompt stays close to training."""
        offered = situation.offer.actions - (set() if situation.observation.dialog else {"dialog"})
        # A page's screenshot has no address bar to type into. On the last step, there is no use in going anywhere.
        opens = any("open" in verb.needs for verb in self.prompted_verbs(situation))
        stranded = situation.device.kind == "browser" and not opens and situation.steps_left > 1
        return [name for name in (*self.functions, *(["open"] if stranded else [])) if name in offered]

    def _calls(self, decision: Decision, seen: Observation, situation: Situation, axes: Axes) -> Iterator[Call]:
        names = {*self.functions, *self._functions(situation)}

        def is_function(action: Action) -> bool:
            return isinstance(action, ToolCall) or action.name in names

        for functions, actions in groupby(decision.actions, is_function):
            if functions:
                yield from map(to_call, actions)
                continue
            for said in self.tool.say(list(actions), seen):
                yield self.tool.name, {k: axes.write(v) if isinstance(v, Spot) else v for k, v in said.items()}


def _before_the_screen(draft: Draft, parts: Sequence[str | Picture]) -> Draft:
    """Tools' images are shown once, in the newest turn, so that the history stays as the model was trained on it."""
    place = max((at for at, part in enumerate(draft.parts) if isinstance(part, Picture)), default=len(draft.parts))
    return replace(draft, parts=[*draft.parts[:place], *parts, *draft.parts[place:]])
