"""What GUI-Owl-1.5's three dialects share: the tool frame, the reply, and a sliding window of turns."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from typing import Any, ClassVar

from handeye.core.actions import Action, ToolCall, to_call
from handeye.core.messages import ContextBudget, Request, Sampling
from handeye.core.observation import Observation
from handeye.core.situation import Situation
from handeye.core.trajectory import Decision, Step
from handeye.dialects.budget import Detail, Draft, fit
from handeye.dialects.decisions import conclusion_of, confirmed, decide, named_action
from handeye.dialects.grammars import device_names, reply_grammar, tool_calls
from handeye.dialects.gui_owl.responses import tool_response
from handeye.dialects.gui_tool import GuiTool, Verb
from handeye.dialects.pictures import Picture, in_patches
from handeye.dialects.qwen_frame import tool_frame
from handeye.dialects.recap import briefing, paragraphs, remembered, summary
from handeye.dialects.replies import Call, read_reply, write_reply
from handeye.dialects.schemas import as_tool, object_of
from handeye.dialects.turns import conversation, seen_at
from handeye.dialects.values import read_json_or_literal

PADDING = "\n"
_RESPONSE_FORMAT = (
    "Every reply has two parts, in this order, and nothing else:",
    '1) A line that starts with "Action:", with one short sentence that says what to do.',
    "2) One <tool_call> block that holds only the JSON of the call.",
)


@dataclass(frozen=True, kw_only=True)
class GuiOwlDialect(ABC):
    system_prompt: str | None = None

    sampling: ClassVar[Sampling] = Sampling(temperature=0)
    screenshots: ClassVar[int] = 5
    step_label: ClassVar[str] = "Step {}: "
    ending: ClassVar[str] = "When the task is over, use action=terminate; if it asked a question, action=answer."
    # Actions that the GUI tool has no word for. They are offered as functions of their own, as MCP tools are.
    functions: ClassVar[tuple[str, ...]] = ("dialog", "shell", "switch")

    @property
    @abstractmethod
    def tool(self) -> GuiTool[Any]: ...

    def render(self, situation: Situation, budget: ContextBudget) -> Request:
        now = len(situation.steps)
        starts = range(max(0, now + 1 - min(self.screenshots, budget.images)), now + 1)
        system = self._system(situation) if self.system_prompt is None else self.system_prompt
        return fit(partial(self._compose, system, situation), starts, budget, self.sampling)

    def grammar(self, situation: Situation) -> str:
        gui_calls = {"anyOf": list(self.tool.valid_calls(self.prompted_verbs(situation), situation))}
        switch = object_of({"device": device_names(situation)}, ["device"])
        functions = [
            (name, switch if name == "switch" else as_tool(name).parameters) for name in self._functions(situation)
        ]
        calls = [(self.tool.name, gui_calls), *functions, *tool_calls(situation.offer.tools)]
        return reply_grammar(calls, PADDING, max_calls=1)

    def parse(self, text: str, situation: Situation) -> Decision:
        def translate(call: Call, batch: list[Action]) -> list[Action]:
            if call[0] == self.tool.name:
                return self.tool.read(call[1], batch, situation)
            return [*batch, named_action(call, [self.tool.name, *self._functions(situation)], situation)]

        return decide(read_reply(text, read_json_or_literal), situation, translate)

    def write(self, decision: Decision, situation: Situation) -> str:
        calls = self._calls(decision, situation.observation)
        return confirmed(
            write_reply(decision.reasoning, conclusion_of(decision), calls, PADDING), self.parse, situation
        )

    def prompted_verbs(self, situation: Situation) -> list[Verb]:
        return [verb for verb in self.tool.supported(situation) if verb.prompted]

    def screen(self, observation: Observation, detail: Detail, *, newest: bool) -> list[str | Picture]:
        return [in_patches(observation.frame, detail.pixels)] if observation.frame else []

    def _functions(self, situation: Situation) -> list[str]:
        """`dialog` is listed only while one is open, so that an ordinary step's prompt stays close to training."""
        offered = situation.offer.actions - (set() if situation.observation.dialog else {"dialog"})
        return [name for name in self.functions if name in offered]

    def _system(self, situation: Situation) -> str:
        gui = self.tool.spec(self.prompted_verbs(situation))
        functions = [gui, *map(as_tool, self._functions(situation)), *situation.offer.tools]
        return tool_frame(functions, [*_RESPONSE_FORMAT, self.ending])

    def _compose(self, system: str, situation: Situation, detail: Detail) -> list[Draft]:
        steps = situation.steps
        earlier = summary(steps, detail, self.step_label, " Tool response: ")
        opening = paragraphs(
            ["Choose the next move from the screenshot, the instruction and the previous actions."],
            [f"Instruction: {situation.task.instruction}", *briefing(situation)],
            remembered(steps, detail),
            ["Previous actions:", *(earlier or ["None"])],
        )
        turns = [self._turn(situation, index, detail) for index in range(detail.start, len(steps) + 1)]
        return conversation(system, f"{opening}\n", turns, steps[detail.start :], self._replayed)

    def _turn(self, situation: Situation, index: int, detail: Detail) -> list[str | Picture]:
        screen = self.screen(seen_at(situation, index), detail, newest=index == len(situation.steps))
        response = tool_response(situation, index, detail.characters)
        if response or not screen or (situation.offer.tools and index > detail.start):
            return ["<tool_response>\n", response or "None", *screen, "\n</tool_response>"]
        return screen

    def _replayed(self, step: Step) -> str:
        """A step that no model wrote. What the dialect cannot say is shown under the actions' own names."""
        try:
            calls = list(self._calls(step.decision, step.observation))
        except ValueError:
            calls = [to_call(action) for action in step.decision.actions]
        return write_reply("", conclusion_of(step.decision), calls, PADDING)

    def _calls(self, decision: Decision, observation: Observation) -> Iterator[Call]:
        def is_function(action: Action) -> bool:
            return isinstance(action, ToolCall) or action.name in self.functions

        for functions, actions in groupby(decision.actions, is_function):
            if functions:
                yield from map(to_call, actions)
            else:
                yield from ((self.tool.name, arguments) for arguments in self.tool.say(list(actions), observation))
