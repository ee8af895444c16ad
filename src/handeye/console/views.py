"""A live run as the API gives it."""

from pathlib import Path

from pydantic import Field, JsonValue

from handeye.agent.episode import Episode
from handeye.core.base import Frozen
from handeye.core.geometry import Size
from handeye.core.observation import Dialog, Element, TabInfo
from handeye.core.trajectory import Outcome, Step, Verdict
from handeye.core.wording import shortened
from handeye.dialects.handeye.prompt import offered_names
from handeye.live.questions import Question
from handeye.live.run import LiveRun, State
from handeye.runs.report import words

SHOWN_STEPS = 50
_MAX_LINE = 1000


class Summary(Frozen):
    id: str
    task: str
    state: State
    by_hand: bool
    steps: int
    question: Question | None
    outcome: Outcome | None = Field(description="The agent's own account; `verdict` is the check of it.")
    message: str
    answer: JsonValue
    verdict: Verdict | None
    error: str = Field(description="What kept it from starting, or from being stored or scored.")
    path: Path | None = Field(description="The run's folder.")


class Screen(Frozen):
    device: str
    kind: str
    devices: list[str]
    actions: list[str]
    frame: str | None = Field(description="The address of its image.")
    size: Size | None
    location: str
    title: str
    tabs: tuple[TabInfo, ...]
    dialog: Dialog | None
    notices: tuple[str, ...]
    elements: tuple[Element, ...]


class ActionLine(Frozen):
    action: str
    status: str
    output: str


class StepLine(Frozen):
    number: int
    conclusion: str
    by_person: bool
    actions: list[ActionLine]


class Detail(Summary):
    screen: Screen | None
    last_steps: list[StepLine]


def summary(run: LiveRun) -> Summary:
    episode = run.episode
    ending = episode.ending if episode and not run.is_cut_short else None
    return Summary(
        id=run.id,
        task=episode.task.instruction if episode else run.order.task,
        state=run.state,
        by_hand=run.order.by_hand,
        steps=len(episode.steps) if episode else 0,
        question=run.questions.open,
        outcome=ending.outcome if ending else "interrupted" if run.is_cut_short else None,
        message=ending.message if ending else "",
        answer=ending.answer if ending else None,
        verdict=run.verdict,
        error=run.error,
        path=episode.path if episode else None,
    )


def detail(run: LiveRun) -> Detail:
    steps = list(enumerate(run.episode.steps, 1))[-SHOWN_STEPS:] if run.episode else []
    screen = _screen(run, run.episode) if run.episode else None
    return Detail(**dict(summary(run)), screen=screen, last_steps=[_line(*step) for step in steps])


def _screen(run: LiveRun, episode: Episode) -> Screen:
    seen, frame = episode.observation, run.viewing.frame
    return Screen(
        kind=episode.offer.device(seen.device).kind,
        devices=[device.name for device in episode.offer.devices],
        actions=offered_names(episode.offer),
        frame=f"/api/tasks/{run.id}/frame?of={frame.hash}" if frame else None,
        size=seen.frame.size if seen.frame else None,
        **{name: value for name, value in seen if name in Screen.model_fields and name != "frame"},
    )


def _line(number: int, step: Step) -> StepLine:
    actions = [
        ActionLine(
            action=shortened(words.action(result, step.observation), _MAX_LINE),
            status=result.status,
            output=shortened(result.output, _MAX_LINE),
        )
        for result in step.results
    ]
    decision = step.decision
    return StepLine(number=number, conclusion=decision.conclusion, by_person=decision.by_person, actions=actions)
