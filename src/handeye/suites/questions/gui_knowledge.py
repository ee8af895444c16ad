"""GUI Knowledge Bench: questions on screenshots, with choices."""

import functools
import re
from pathlib import Path

from PIL import Image, ImageDraw
from pydantic import BaseModel

from handeye.core.errors import SetupError
from handeye.core.images import as_seen
from handeye.core.reading import read_json
from handeye.core.suites import Provisions
from handeye.suites.downloads import fingerprint
from handeye.suites.hub import HubSet
from handeye.suites.questions.base import Picture, Question, QuestionSet
from handeye.suites.questions.choices import chosen, lettered
from handeye.suites.records import Several, checked

FILES = HubSet.of("gui-knowledge", "KendrickShi/GUI-Knowledge-Bench", "main")
LINE, DOT = 3, 8  # pixels: a mark's width, and a point's radius
YES_OR_NO = ("yes", "no", "unknown")
# These kinds give only a heading, a task or an action as their text.
_QUESTIONS = {
    "ActionEffect": "This action is done on the screen above: {}\nWhich picture shows the screen afterwards?",
    "ActionPrediction": "Which action leads from the first screen to the second? {}",
    "GoalInterpretation": "Do the screens above show that this task was completed? The task: {}",
}


class _Knowledge(BaseModel):
    knowledge_type: str
    knowledge_sub_type: str = ""


class _Marks(BaseModel):
    bbox: list[float] | None = None
    point: list[float] | None = None


class _Record(BaseModel, coerce_numbers_to_str=True):
    question_id: str = ""
    question_text: str = ""
    augmented_question: str | None = None
    question_image_dir_list: Several[str] = ()
    option_text: list[str] | None = None
    option_image_dir_list: list[str] | None = None
    annotation: _Marks | None = None
    groundtruth: str
    knowledge: _Knowledge
    os_type: str = ""


class GuiKnowledge(QuestionSet):
    """`detail` is the user's own copy, if they have one: the folder with KnowledgeBench and Image."""

    max_steps = 1

    def __init__(self, detail: str = "", provisions: Provisions = Provisions()) -> None:
        root = FILES.find(detail) / "KnowledgeBench"
        if not (paths := sorted(root.rglob("[!.]*.json"))):
            raise SetupError(f"There are no questions in {root}. Name the folder that has KnowledgeBench and Image.")
        questions = {path.relative_to(root).with_suffix("").as_posix(): _question(path, root.parent) for path in paths}
        marked = sorted((root.parent / "AnnotateImage").glob("*.png"))
        super().__init__(questions, f"{fingerprint(paths)} with {len(marked)} marked screens", provisions)

    @classmethod
    async def fetch(cls, detail: str) -> list[str]:
        return [await FILES.fetch(detail)]


def _question(path: Path, folder: Path) -> Question:
    record = checked(_Record, read_json(path), str(path))

    def picture(name: str) -> Path:
        if not (found := (folder / "Image" / name).resolve()).is_relative_to((folder / "Image").resolve()):
            raise SetupError(f"{path} names the picture {name}, which lies outside Image.")
        return found

    plain = [picture(name) for name in record.question_image_dir_list]
    screens: list[Picture] = [*plain]
    kind, subkind = record.knowledge.knowledge_type, record.knowledge.knowledge_sub_type
    boxes, points = _marks(record)
    if (marked := folder / "AnnotateImage" / f"{Path(record.question_id).name}.png").is_file():
        screens[:1] = [marked]
    elif plain and (boxes or points):
        screens[0] = functools.partial(_marked, plain[0], boxes, points)
    speaks_of_marks = kind == "InterfacePerception" and screens != plain
    text = (speaks_of_marks and record.augmented_question) or record.question_text
    text = _QUESTIONS.get(subkind, "{}").format(text.removeprefix("ActionEffect: "))
    options: list[str | Path] = [*map(picture, record.option_image_dir_list or ())] or [*(record.option_text or ())]
    choices, listed = (YES_OR_NO, []) if chosen(record.groundtruth, YES_OR_NO) else lettered(options)
    if not (answer := chosen(record.groundtruth, choices)):
        raise SetupError(f"The groundtruth of {path} is none of its choices.")
    groups = {"knowledge": kind, "kind": subkind, "system": record.os_type}
    return Question((*screens, text, *listed), (answer,), choices, groups=groups)


def _marks(record: _Record) -> tuple[list[list[float]], list[list[float]]]:
    """The boxes and the points that a question is about, in the pixels of its first screen."""
    if record.knowledge.knowledge_sub_type == "ActionEffect":
        return [], [[float(x), float(y)] for x, y in re.findall(r"point=['\"](\d+) (\d+)", record.question_text)]
    if record.knowledge.knowledge_type != "InterfacePerception" or not record.annotation:
        return [], []
    box, point = record.annotation.bbox or [], record.annotation.point or []
    return [box] * (len(box) == 4), [point] * (len(point) == 2)


def _marked(path: Path, boxes: list[list[float]], points: list[list[float]]) -> Image.Image:
    canvas = ImageDraw.Draw(image := as_seen(path))
    for left, top, right, bottom in boxes:
        canvas.line([(left, top), (right, top), (right, bottom), (left, bottom), (left, top)], "red", LINE)
    for x, y in points:
        canvas.circle((x, y), DOT, outline="red", width=LINE)
    return image
