"""WebVoyager: tasks on live sites, scored by a judge with the suite's own prompt."""

import ast
import functools
import re
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel

from handeye.core.actions import Open
from handeye.core.errors import ActionFailed, DeviceError, SetupError, VerifierError
from handeye.core.frames import Frame
from handeye.core.messages import Message, Request, Sampling
from handeye.core.protocols import Lease, Model
from handeye.core.suites import Place, Provisions, Published, Suite
from handeye.core.trajectory import Task, Trajectory, Verdict
from handeye.core.wording import shortened
from handeye.suites.answers import MAX_ANSWER, as_text, asking_judge, verdict_of
from handeye.suites.downloads import Pinned, fingerprint
from handeye.suites.records import by_id, checked, read_records
from handeye.suites.reported import GUI_OWL_ON_THE_WEB, GUI_OWL_WINDOW, UNSURE_OF_WEB_SETTINGS, reported

TASKS, SCORER = "data/WebVoyager_data.jsonl", "evaluation/auto_eval.py"
FILES = Pinned.of_github(
    "webvoyager",
    "MinorJerry/WebVoyager",
    "5a7896738c10bfb8b9edccce6bb0e0411f8ae569",
    "ca3006e9aaa22bd8d44f8b8e408f3c40c1a4318d94022c0ba0b70cd266dddfe2",
    TASKS,
    SCORER,
)
SCREENS = 15  # the last ones, as in the suite's run_eval.sh
_NO_SUCCESS = re.compile(r"(\b(?i:not?( a)?)[ *_\-]+|UN)SUCCESS")  # the suite's script knows only NOT SUCCESS


class Entry(BaseModel):
    id: str
    web_name: str
    web: str
    ques: str


@dataclass(frozen=True)
class Grader:
    system: str
    question: str  # with <task>, <answer> and <num>

    @classmethod
    def read(cls, script: Path) -> "Grader":
        """The prompts are constants of the suite's script, which is parsed and not run."""
        try:
            texts = {
                ast.unparse(line.targets[0]): str(line.value.value)
                for line in ast.parse(script.read_bytes()).body
                if isinstance(line, ast.Assign) and isinstance(line.value, ast.Constant)
            }
            return cls(texts["SYSTEM_PROMPT"], texts["USER_PROMPT"])
        except (OSError, SyntaxError, KeyError) as error:
            raise SetupError(f"Cannot read the judge's prompts from {script}: {error}") from None

    async def verdict(self, judge: Model, task: str, answer: str, screens: Sequence[Frame]) -> Verdict:
        if not answer.strip():
            return verdict_of(False, "There was no answer.")
        values = {"task": task.strip(), "answer": shortened(answer.strip(), MAX_ANSWER), "num": str(SCREENS)}
        question = re.sub(r"<(task|answer|num)>", lambda name: values[name[1]], self.question)
        messages = (
            Message(role="system", parts=(self.system,)),
            Message(role="user", parts=(question, *screens[-SCREENS:], "Your verdict:\n")),
        )
        with asking_judge():
            reply = await judge.complete(Request(messages=messages, sampling=Sampling(seed=42, max_tokens=4096)))
        said = reply.text.rpartition("</think>")[2].strip()
        if reply.truncated or "SUCCESS" not in said:
            raise VerifierError(f"The judge gave no verdict. It said: {shortened(said, 300)}")
        return verdict_of(not _NO_SUCCESS.search(said), shortened(said, 1000), by_judge=True)


class WebVoyager(Suite):
    """`detail` is the user's own copy of the suite's repository, if they have one."""

    max_steps = 15

    def __init__(self, detail: str = "", provisions: Provisions = Provisions()) -> None:
        folder, self._provisions = FILES.find(detail), provisions
        rows = read_records(folder / TASKS, Entry.model_fields)
        self.tasks = by_id(rows, folder / TASKS, "task", functools.partial(checked, Entry))
        self.grader = Grader.read(folder / SCORER)
        self.version = f"tasks {fingerprint([folder / TASKS, folder / SCORER])}, adapter 2"

    def task_ids(self) -> Sequence[str]:
        return list(self.tasks)

    def environment(self, task: Task, place: Place | None = None) -> "Voyage":
        return Voyage(task, self.tasks[task.id], self.grader, self._provisions)

    def needs_judge(self, task_id: str) -> bool:
        return True

    def groups(self, task_id: str) -> dict[str, str]:
        return {"site": self.tasks[task_id].web_name}

    def published(self, model: str) -> Published | None:
        return reported(
            "webvoyager",
            model,
            GUI_OWL_ON_THE_WEB | GUI_OWL_WINDOW,
            UNSURE_OF_WEB_SETTINGS,
            "The sites are live and have changed, and some tasks name dates that have passed.",
            "The judge is --judge with WebVoyager's prompt; the authors' script defaults to o4-mini with WebJudge's.",
            "The judge is sent no temperature, as some models refuse one.",
            "The sites are real, so the gate stays on, and nobody approves what it asks about.",
        )

    @classmethod
    async def fetch(cls, detail: str) -> list[str]:
        return [await FILES.fetch(detail)]


class Voyage:
    def __init__(self, task: Task, entry: Entry, grader: Grader, provisions: Provisions) -> None:
        self._task, self._entry, self._grader = task, entry, grader
        self._judge = provisions.open_judge()
        # With no start page, it takes up no session that the user has kept for the site.
        (self._browser,) = provisions.open_devices(["browser"], {"headless": True, "start": ""})

    async def reset(self) -> Lease:
        await self._browser.begin(Path(tempfile.gettempdir()))
        try:
            await self._browser.perform(Open(target=self._entry.web))
        except ActionFailed as failure:
            raise DeviceError(str(failure)) from None
        instruction = f"{self._entry.ques}\n\nUse {self._entry.web}, and end with an answer that says what you found."
        return Lease(self._task.model_copy(update={"instruction": instruction}), [self._browser])

    async def is_over(self) -> bool:
        return False

    async def evaluate(self, trajectory: Trajectory) -> Verdict:
        screens = [step.observation.frame for step in trajectory.steps if step.observation.frame]
        return await self._grader.verdict(self._judge, self._entry.ques, as_text(trajectory.answer), screens)

    async def release(self) -> None:
        await self._browser.close()
