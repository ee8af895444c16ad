"""A user's own file of questions."""

from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from handeye.core.base import Frozen
from handeye.core.errors import SetupError
from handeye.core.suites import Provisions
from handeye.suites.downloads import fingerprint
from handeye.suites.questions.base import Question, QuestionSet
from handeye.suites.questions.choices import lettered
from handeye.suites.records import FileName, Several, Words, by_id, checked, read_records


def _from_cell(value: Any) -> Any:
    return [option.strip() for option in value.split("|")] if isinstance(value, str) else value


class _Row(Frozen):
    id: Words
    question: Words
    answer: Annotated[Several[Words], Field(min_length=1)]
    options: Annotated[tuple[Words, ...], Field(max_length=26), BeforeValidator(_from_cell)] = ()
    image: Several[FileName] = ()
    judge: bool = False
    group: str = ""
    notes: str = ""


class OwnQuestions(QuestionSet):
    max_steps = 30

    def __init__(self, detail: str, provisions: Provisions = Provisions()) -> None:
        if not detail:
            raise SetupError("Name the file, as in: handeye eval questions:quiz.csv")
        path = Path(detail).expanduser().resolve()
        records = read_records(path, _Row.model_fields)
        questions = by_id(
            records, path, "question", lambda fields, where: _question(checked(_Row, fields, where), path.parent, where)
        )
        pictures = [part for question in questions.values() for part in question.parts if isinstance(part, Path)]
        super().__init__(questions, fingerprint([path, *pictures]), provisions)


def _question(row: _Row, folder: Path, where: str) -> Question:
    for name in (name for name in row.image if not (folder / name).is_file()):
        raise SetupError(f"{where} names the image {name}, which is not there.")
    letters, options = lettered(row.options)
    answers = row.answer
    if letters:
        if len({option.casefold() for option in row.options}) < len(letters) and not set(answers) <= set(letters):
            raise SetupError(f"{where} has options that read the same, so give its answer as a letter.")
        by_name = {
            name.casefold(): each for names in (letters, row.options) for name, each in zip(names, letters, strict=True)
        }
        if row.judge or not all(answer.casefold() in by_name for answer in answers):
            raise SetupError(f"{where} has options, so its answer must be one of them or its letter, with no judge.")
        answers = tuple(by_name[answer.casefold()] for answer in answers)
    parts: tuple[str | Path, ...] = (*(folder / name for name in row.image), row.question, *options)
    return Question(parts, answers, letters, row.judge, {"group": row.group})
