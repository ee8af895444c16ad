"""AutoGLM-Phone: `do(...)` and `finish(...)`, with every turn kept but only the newest screenshot."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import Annotated, Any

from pydantic import BeforeValidator

from handeye.core import actions as act
from handeye.core.actions import Action, Text, from_call
from handeye.core.base import Frozen
from handeye.core.messages import Sampling
from handeye.core.observation import Observation
from handeye.core.situation import Situation
from handeye.core.trajectory import Decision
from handeye.dialects.budget import Detail, Draft
from handeye.dialects.checkpoint.base import CheckpointDialect
from handeye.dialects.checkpoint.gui_tool import GuiTool, Place, Verb, point_of, unsayable
from handeye.dialects.checkpoint.histories import ANSWER_LABEL, task_and_past
from handeye.dialects.checkpoint.python_calls import PythonCalls, signature_line
from handeye.dialects.checkpoint.responses import tool_response
from handeye.dialects.decisions import thought_of
from handeye.dialects.optics import Axes, Optics
from handeye.dialects.pictures import FINE_PATCH
from handeye.dialects.quoting import quote
from handeye.dialects.recap import paragraphs
from handeye.dialects.replies import Call, Said
from handeye.dialects.turns import seen_at

LAYOUT = "<think>your reasoning</think><answer>one call</answer>"
SYNTAX = PythonCalls(r"<answer>|\b(?=do\(action=|finish\(message=)", LAYOUT, '"', escapes=False)
SWIPE_SECONDS = 1
MAX_APP_NAME = 300
CHOOSE = "There is more than one way to go on. Which do you want?"
_YES = re.compile(r"\W*(y|yes|ok|okay|是|是的|好|好的|确认)\W*", re.IGNORECASE)
_AT = ("element",)


def _seconds(value: Any) -> Any:
    return re.sub(r"(seconds?|s|秒)$", "", value.strip()).strip() if isinstance(value, str) else value


class _Arguments(Frozen):
    element: Place | None = None
    start: Place | None = None
    end: Place | None = None
    app: Text | None = None
    text: Text | None = None
    message: Text | None = None
    duration: Annotated[float | None, BeforeValidator(_seconds)] = None


class _Tool(GuiTool[_Arguments]):
    name = "do"
    arguments = _Arguments
    verbs = (
        Verb("Launch", ', app="...") # Starts an app, faster than tapping its icon.', ("open",), ("app",)),
        Verb("Tap", ', element=[x,y]) # Add message="why" if it touches money or privacy.', ("click",), _AT),
        Verb("Double Tap", ", element=[x,y])", ("click",), _AT),
        Verb("Long Press", ", element=[x,y])", ("long_press",), _AT),
        Verb(
            "Type", ', text="...") # Replaces the focused field\'s text.', ("type",), ("text",), aliases=("Type_Name",)
        ),
        Verb("Swipe", ", start=[x1,y1], end=[x2,y2]) # The finger's path.", ("drag",), ("start", "end")),
        Verb("Back", ")", ("key",)),
        Verb("Home", ")", ("key",)),
        Verb("Wait", ', duration="2 seconds")', ("wait",)),
        Verb("Interact", ', message="...") # Asks the user to choose.', ("ask_user",)),
        Verb("Take_over", ', message="...") # Has the user sign in or pass a check.', ("take_over",), ("message",)),
        Verb("Note", ', message="...") # Keeps a fact for later.', ("note",), ("message",)),
        Verb("finish", "", ("finish",), prompted=False),  # written as a function of its own
    )

    def extend(self, batch: list[Action], verb: str, given: _Arguments, situation: Situation) -> list[Action]:
        at = {"point": given.element}
        match verb:
            case "Launch":
                action = from_call("open", {"target": given.app})
            case "Tap" | "Double Tap":
                action = _confirmation(given, situation) or from_call("click", {**at, "count": 1 + (verb != "Tap")})
            case "Long Press":
                action = from_call("long_press", at)
            case "Type":
                action = from_call("type", {**at, "text": given.text, "clear": True})
            case "Swipe":
                action = from_call("drag", {"start": given.start, "end": given.end, "seconds": SWIPE_SECONDS})
            case "Back" | "Home":
                action = act.Key(keys=(verb.lower(),))
            case "Wait":
                action = from_call("wait", {"seconds": 1 if given.duration is None else given.duration})
            case "Interact":
                action = act.AskUser(text=given.message or CHOOSE)
            case "Take_over" | "Note":
                action = from_call(verb.lower(), {"text": given.message})
            case _:
                action = act.Finish(status="success", answer=given.message or None)
        return [*batch, action]

    def say(self, actions: Sequence[Action], observation: Observation) -> Iterator[dict[str, Any]]:
        for action in actions:
            match action:
                case act.Open():
                    yield {"action": "Launch", "app": action.target}
                case act.Click(button="left", count=1 | 2, modifiers=()):
                    yield {
                        "action": "Tap" if action.count == 1 else "Double Tap",
                        "element": point_of(action, observation),
                    }
                case act.LongPress():
                    yield {"action": "Long Press", "element": point_of(action, observation)}
                case act.Type(is_aimed=False, clear=True):
                    yield {"action": "Type", "text": action.text}
                case act.Drag(hold=False):
                    start, end = point_of(action.start, observation), point_of(action.end, observation)
                    yield {"action": "Swipe", "start": start, "end": end}
                case act.Key(keys=("back" | "home" as key,)):
                    yield {"action": key.title()}
                case act.Wait():
                    yield {"action": "Wait", "duration": f"{action.seconds:g} seconds"}
                case act.AskUser():
                    yield {"action": "Interact", "message": action.text}
                case act.TakeOver() | act.Note():
                    yield {"action": action.name.capitalize(), "message": action.text}
                case act.Finish(status="success", answer=str() | None):
                    yield {"action": "finish", "message": action.answer or ""}
                case _:
                    raise unsayable(action)


def _confirmation(given: _Arguments, situation: Situation) -> Action | None:
    """A tap that the model marks as sensitive is a question, until the user has just said yes to that very tap."""
    if not (given.message and given.element):
        return None
    question = from_call(
        "ask_user", {"text": "{} Tap at ({:.0f}, {:.0f})? Answer yes or no.".format(given.message, *given.element)}
    )
    results = situation.steps[-1].results if situation.steps else ()
    agreed = any(each.action == question and each.status == "ok" and _YES.fullmatch(each.output) for each in results)
    return None if agreed else question


class AutoGlm(CheckpointDialect):
    tool = _Tool()
    optics = Optics(patch=FINE_PATCH, max_pixels=5_000_000)
    sampling = Sampling(temperature=0, top_p=0.85, frequency_penalty=0.2, max_tokens=3000)

    def instructions(self, situation: Situation, axes: Axes) -> str:
        verbs = (f'do(action="{verb.name}"{verb.meaning}' for verb in self.prompted_verbs(situation))
        finish = 'finish(message="...") # Ends the task, with the answer if it asked for one.'
        return paragraphs(
            ["You work a phone for the user. From the task, your past actions and the screenshot, act once more."],
            [f"Reply as: {LAYOUT}"],
            ["The calls:", *verbs, finish, *map(signature_line, self.other_functions(situation))],
            [
                "Rules:",
                "- Points go from 0 to 999, from the left and top edges. Text is written as it is, without escapes.",
                "- Check that the last action worked before you go on, and that the task is done before you finish.",
                "- If the user says yes to a tap that has a message, make the same call again.",
            ],
        )

    def compose(self, system: str, situation: Situation, detail: Detail, images: int) -> list[Draft]:
        now = len(situation.steps)

        def told(index: int, heading: str = "** Screen Info **") -> Draft:
            seen = seen_at(situation, index)
            response = tool_response(situation, index, detail.characters, ANSWER_LABEL)
            app = f'{{"current_app": {quote(seen.location, MAX_APP_NAME)}}}'
            text = paragraphs([heading], [app], [response] if response else [])
            return Draft("user", [*(self.screen(seen, detail) if index == now else []), text])

        def exchange(index: int) -> tuple[Draft, Draft]:
            return told(index), Draft("assistant", [self.replayed(situation, index, detail)])

        _, *later = chain(*self.history(situation, detail, exchange)[detail.start :], [told(now)])
        return [Draft("system", [system]), told(detail.start, task_and_past(situation, detail)), *later]

    def read(self, text: str, situation: Situation) -> Said:
        said = SYNTAX.read(text)
        calls = (("do", {**call[1], "action": "finish"}) if call[0] == "finish" else call for call in said.calls)
        return replace(said, calls=tuple(calls))

    def spell(self, decision: Decision, calls: Sequence[Call]) -> str:
        finishing = (
            ("finish", {"message": c[1]["message"]}) if c[1].get("action") == "finish" and c[0] == "do" else c
            for c in calls
        )
        return _tagged(decision, "\n".join(map(SYNTAX.write, finishing)))

    def replayed(self, situation: Situation, index: int, detail: Detail) -> str:
        decision = situation.steps[index].decision
        return _tagged(decision, decision.reply) if decision.reply else super().replayed(situation, index, detail)


def _tagged(decision: Decision, calls: str) -> str:
    return f"<think>{thought_of(decision)}</think><answer>{calls}</answer>"
