"""Opens a stored run, finished or not."""

import json
from collections.abc import Iterator
from pathlib import Path

from pydantic import ValidationError

from handeye.core.base import explain
from handeye.core.errors import SetupError
from handeye.core.messages import Message, ModelCall
from handeye.core.observation import Element, Observation
from handeye.core.trajectory import ActionResult, Decision, Step, Trajectory, Verdict
from handeye.runs import events
from handeye.runs.events import EVENT, EVENTS_FILE, FORMAT, HEADER_FILE, IMAGES_FOLDER, Event, Header

_NO_END = events.Ended(outcome="interrupted", message="The record stops here: the run was killed, or is still going.")


class _OpenStep:
    def __init__(self, observation: Observation) -> None:
        self.observation = observation
        self.calls: list[ModelCall] = []
        self.decision = Decision(actions=())
        self.is_decided = False
        self.results: list[ActionResult] = []
        self.intent: events.Intended | None = None

    def close(self, seconds: float = 0, warning: str = "") -> Step:
        results = list(self.results)
        if self.intent:
            action = self.decision.actions[len(results)]
            results.append(
                ActionResult(action=action, status="unknown", target=self.intent.target, ruling=self.intent.ruling)
            )
        results += [ActionResult(action=action, status="skipped") for action in self.decision.actions[len(results) :]]
        return Step(
            observation=self.observation,
            calls=tuple(self.calls),
            decision=self.decision,
            results=tuple(results),
            warning=warning,
            seconds=seconds,
        )


def load_run(path: str | Path) -> Trajectory:
    folder = Path(path).resolve()
    header = read_header(folder)
    steps: list[Step] = []
    observation: Observation | None = None
    current: _OpenStep | None = None
    elements: dict[tuple[object, ...], Element] = {}
    end, settings = _NO_END, header.settings
    verdict: Verdict | None = None
    for event in _read_events(folder):
        if isinstance(event, events.Observed):
            observation = _sharing(event.observation, elements)
            if current and not current.is_decided:  # calls from before a resume
                current.observation = observation
        elif isinstance(event, events.Resumed):
            if current and current.is_decided:
                steps.append(current.close())
                current = None
            steps[-1:] = [step.model_copy(update={"warning": event.warning}) for step in steps[-1:]]
            end, verdict, settings = _NO_END.model_copy(update={"seconds": event.seconds}), None, event.settings
        elif isinstance(event, events.Ended):
            end = event
        elif isinstance(event, events.Judged):
            verdict = event.verdict
        elif observation is None:
            raise SetupError(f"{folder / EVENTS_FILE} is damaged: it does not begin with an observation.")
        else:
            current = current or _OpenStep(observation)
            match event:
                case events.Called():
                    current.calls.append(event.call)
                case events.Decided():
                    current.decision, current.is_decided = event.decision, True
                case events.Intended() | events.Resulted() if len(current.results) >= len(current.decision.actions):
                    raise SetupError(f"{folder / EVENTS_FILE} is damaged: it holds an action that was never decided.")
                case events.Intended():
                    current.intent = event
                case events.Resulted():
                    current.results.append(event.result)
                    current.intent = None
                case events.Stepped():
                    steps.append(current.close(event.seconds, event.warning))
                    current = None
    return Trajectory(
        path=folder,
        started=header.started,
        task=header.task,
        settings=settings,
        steps=tuple(steps),
        unfinished=current.close() if current else None,
        last_observation=observation,
        verdict=verdict,
        **end.model_dump(exclude={"event"}),
    )


def _sharing(seen: Observation, known: dict[tuple[object, ...], Element]) -> Observation:
    """Most of a screen is on the next one too, and is held only once."""
    shared = tuple(known.setdefault(tuple(vars(each).values()), each) for each in seen.elements)
    return seen.model_copy(update={"elements": shared})


def last_process(folder: Path) -> events.Process | None:
    """The process that wrote to the run last."""
    resumed = [event.process for event in _read_events(folder) if isinstance(event, events.Resumed)]
    return resumed[-1] if resumed else read_header(folder).process


def read_header(folder: Path) -> Header:
    path = folder / HEADER_FILE
    if not (path.is_file() and (folder / EVENTS_FILE).is_file()):
        raise SetupError(f"{folder} is not a run: a run's folder holds {HEADER_FILE} and {EVENTS_FILE}.")
    try:
        fields = json.loads(path.read_bytes())
        if fields["format"] > FORMAT:
            raise SetupError(f"{folder} has format {fields['format']}, from a newer handeye. Upgrade to open it.")
        return Header.model_validate(fields)
    except (ValueError, KeyError, TypeError):
        raise SetupError(f"{path} is damaged: it is not a run's header.") from None


def _read_events(folder: Path) -> Iterator[Event]:
    context = {"images": folder / IMAGES_FOLDER}
    previous: tuple[Message, ...] = ()
    with (folder / EVENTS_FILE).open("rb") as log:
        for number, line in enumerate(log, 1):
            if not line.endswith(b"\n"):
                return  # torn by a kill
            try:
                event = EVENT.validate_json(line, context=context)
            except ValidationError as error:
                raise SetupError(f"Line {number} of {log.name} is damaged: {explain(error)}") from None
            if isinstance(event, events.Called):
                previous = previous[: event.shared] + event.call.request.messages
                request = event.call.request.model_copy(update={"messages": previous})
                event = events.Called(call=event.call.model_copy(update={"request": request}))
            yield event
