"""GUI Knowledge Bench, from the user's copy: questions on screenshots, with choices."""

from pathlib import Path

from pydantic import BaseModel

from handeye.core.errors import SetupError
from handeye.core.reading import read_json
from handeye.core.suites import Provisions
from handeye.suites.downloads import fingerprint
from handeye.suites.questions.base import Question, QuestionSet
from handeye.suites.questions.choices import chosen, lettered
from handeye.suites.records import Several, checked

WHERE = "https://huggingface.co/datasets/KendrickShi/GUI-Knowledge-Bench"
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


class _Record(BaseModel, coerce_numbers_to_str=True):
    question_id: str = ""
    question_text: str = ""
    augmented_question: str | None = None
    question_image_dir_list: Several[str] = ()
    option_text: list[str] | None = None
    option_image_dir_list: list[str] | None = None
    groundtruth: str
    knowledge: _Knowledge
    os_type: str = ""


class GuiKnowledge(QuestionSet):
    """`detail` is the folder with KnowledgeBench, Image and AnnotateImage."""

    max_steps = 1

    def __init__(self, detail: str, provisions: Provisions = Provisions()) -> None:
        root = Path(detail).expanduser().resolve() / "KnowledgeBench"
        if not (detail and (paths := sorted(root.rglob("[!.]*.json")))):
            raise SetupError(f"Download {WHERE}, and name the folder that has KnowledgeBench: gui-knowledge:FOLDER")
        questions = {path.relative_to(root).with_suffix("").as_posix(): _question(path, root.parent) for path in paths}
        marked = sorted((root.parent / "AnnotateImage").glob("*.png"))
        super().__init__(questions, f"{fingerprint(paths)} with {len(marked)} marked screens", provisions)


def _question(path: Path, folder: Path) -> Question:
    record = checked(_Record, read_json(path), str(path))

    def picture(name: str) -> Path:
        if not (found := (folder / "Image" / name).resolve()).is_relative_to((folder / "Image").resolve()):
            raise SetupError(f"{path} names the picture {name}, which lies outside Image.")
        return found

    screens = [picture(name) for name in record.question_image_dir_list]
    kind, subkind = record.knowledge.knowledge_type, record.knowledge.knowledge_sub_type
    if (marked := folder / "AnnotateImage" / f"{Path(record.question_id).name}.png").is_file():
        screens[:1] = [marked]
    elif kind == "InterfacePerception" and not marked.parent.is_dir():
        raise SetupError(
            f"Questions speak of marks on the screens. Draw them with the set's tools, into {marked.parent}."
        )
    text = (kind == "InterfacePerception" and record.augmented_question) or record.question_text
    text = _QUESTIONS.get(subkind, "{}").format(text.removeprefix("ActionEffect: "))
    options: list[str | Path] = [*map(picture, record.option_image_dir_list or ())] or [*(record.option_text or ())]
    choices, listed = (YES_OR_NO, []) if chosen(record.groundtruth, YES_OR_NO) else lettered(options)
    if not (answer := chosen(record.groundtruth, choices)):
        raise SetupError(f"The groundtruth of {path} is none of its choices.")
    groups = {"knowledge": kind, "kind": subkind, "system": record.os_type}
    return Question((*screens, text, *listed), (answer,), choices, groups=groups)
