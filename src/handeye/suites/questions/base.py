"""What the sets share: a question, and an episode without a screen."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from PIL import Image

from handeye.core.errors import SetupError, Unavailable
from handeye.core.images import as_shown
from handeye.core.protocols import Lease
from handeye.core.suites import Place, Provisions, Suite
from handeye.core.trajectory import Task, Trajectory, Verdict
from handeye.devices.none import NoScreen
from handeye.suites.answers import ANSWER_ALONE, as_text, means_the_same, verdict_of, verdict_on
from handeye.suites.questions.choices import OneQuestion, chosen

Picture = Path | Callable[[], Image.Image]  # a file, or a drawing that is made when it is asked


@dataclass(frozen=True)
class Question:
    parts: tuple[str | Picture, ...]  # its texts and pictures
    answers: tuple[str, ...]  # any one of them
    choices: tuple[str, ...] = ()  # such as A to D; with them the model is asked once, and has no tools
    judged: bool = False
    groups: Mapping[str, str] = field(default_factory=dict)

    @property
    def text(self) -> str:
        return "\n".join(part for part in self.parts if isinstance(part, str))


class QuestionSet(Suite):
    def __init__(self, questions: Mapping[str, Question], version: str, provisions: Provisions) -> None:
        self.questions, self._provisions = questions, provisions
        self.version = f"questions {version}, adapter 2"

    def task_ids(self) -> Sequence[str]:
        return list(self.questions)

    def environment(self, task: Task, place: Place | None = None) -> "Asking":
        return Asking(task, self.questions[task.id], self._provisions)

    def needs_judge(self, task_id: str) -> bool:
        return self.questions[task_id].judged

    def groups(self, task_id: str) -> dict[str, str]:
        return {name: value for name, value in self.questions[task_id].groups.items() if value}


class Asking:
    def __init__(self, task: Task, question: Question, provisions: Provisions) -> None:
        self._task, self._question = task, question
        self._judge = provisions.open_judge() if question.judged else None

    async def reset(self) -> Lease:
        question = self._question
        try:
            drawn = (part() if callable(part) else part for part in question.parts)
            parts = [part if isinstance(part, str) else as_shown(part) for part in drawn]
        except SetupError as error:
            raise Unavailable(str(error)) from None
        instruction = question.text if question.choices or question.judged else f"{question.text}\n\n{ANSWER_ALONE}"
        lease = Lease(self._task.model_copy(update={"instruction": instruction}), [NoScreen()])
        if question.choices:
            return replace(lease, dialect=OneQuestion(tuple(parts), question.choices))
        return replace(lease, pictures=[part for part in parts if not isinstance(part, str)])

    async def is_over(self) -> bool:
        return False

    async def evaluate(self, trajectory: Trajectory) -> Verdict:
        question, answer = self._question, as_text(trajectory.answer)
        if self._judge:
            said = await means_the_same(self._judge, question.text, question.answers, answer)
            return verdict_of(said.matches, said.reason, by_judge=True)
        if question.choices:
            answer = chosen(answer, question.choices) or ""
        return verdict_on(answer, question.answers)

    async def release(self) -> None:
        pass
