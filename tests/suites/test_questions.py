import base64
import hashlib
import json
from itertools import cycle

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from benchmark_machines import png, write_files
from handeye.assembly.settings import Settings
from handeye.assembly.suites import open_suite
from handeye.core.errors import SetupError, Unavailable
from handeye.evaluation.preparing import prepare
from handeye.evaluation.runner import evaluate
from handeye.models.scripted import Scripted
from handeye.suites.questions.browsecomp import decrypt
from handeye.suites.questions.choices import chosen
from suite_trials import finish, play, saying


def encrypt(text, canary):
    key = cycle(hashlib.sha256(canary.encode()).digest())
    return base64.b64encode(bytes(byte ^ next(key) for byte in text.encode())).decode()


@settings(max_examples=30, derandomize=True, deadline=None)
@given(st.text(st.characters(codec="utf-8")))
def test_any_text_is_decrypted_and_read_for_a_choice(text):
    assert decrypt(encrypt(text * 9, "canary"), "canary") == text * 9
    assert chosen(text + '\n{"answer": "b"}', "ABCD") == "B"


async def test_browsecomp_is_graded_by_the_judge(tmp_path):
    cells = [encrypt("Who built the café?", "bird"), encrypt("Ida Vogel", "bird"), "History", "bird"]
    (path := tmp_path / "set.csv").write_text("Set\nProblem;answer;problem_topic;canary\n;;;\n" + ";".join(cells))
    suite, model = open_suite(f"browsecomp:{path}", Settings(), judge := saying(True)), Scripted([finish("I. Vogel")])
    assert (await play(suite, "0", model, tmp_path)).status == "passed"
    assert "Who built the café?" in str(model.requests) and "Ida Vogel" not in str(model.requests)
    assert 'Reference: "Ida Vogel"\nCandidate: "I. Vogel"' in judge.requests[0].messages[1].text
    assert (await play(suite, "0", [finish(None)], tmp_path)).status == "failed"
    assert suite.groups("0") == {"topic": "History"}
    with pytest.raises(SetupError, match="--search"):
        await evaluate(f"browsecomp:{path}", model=model, judge=judge, out=tmp_path / "out")

    path.write_text("problem,answer\nWho?,Ida")
    with pytest.raises(SetupError, match="is not BrowseComp's"):
        open_suite(f"browsecomp:{path}", Settings())


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ('{"thought": "A is wrong", "answer": "C"}', "C"),
        ("The answer is A. No, the answer is (D).", "D"),
        ("A menu opens.\n\nB", "B"),
        ("B. The gear icon", "B"),
        ("Answer: B\nIt opens the menu.", "B"),
        ("答案是B", "B"),
        ("A menu opens.", None),
        ("The answer is a menu.", None),
        ("Answer: A or B", None),
        ('{"answer": "A/B/C/D"}', None),
        ("Answer: (A) or (B)", None),
        ("Answer: B, a gear", "B"),
        ("A's icon is hard to see.", None),
        ("", None),
    ],
)
def test_e5_a_reply_without_one_plain_choice_has_none(reply, expected):
    assert chosen(reply, "ABCD") == expected


async def test_a_users_questions_are_scored(tmp_path):
    Image.new("RGB", (64, 64)).save(tmp_path / "door.png")
    rows = "Question;Options;Answer;Image\r\nWhich colour?;Red | Black;black;door.png\r\nHow many legs?;;4;\r\n"
    (path := tmp_path / "quiz.csv").write_text(rows, encoding="utf-8-sig")

    def reply(request):
        asked = request.messages[-1]
        return '{"answer": "B"}' if "B. Black" in asked.text and asked.frames else finish("5")

    score = await evaluate(f"questions:{path}", model=Scripted([reply] * 2), out=tmp_path / "out")
    assert (score.passed, score.failed) == (1, 1)
    path.write_text(rows.replace("Red", "BLACK"))
    with pytest.raises(SetupError, match="read the same"):
        open_suite(f"questions:{path}", Settings())
    path.write_text(rows.replace("black;", "green;"))
    with pytest.raises(SetupError, match=r"Question 1 .* must be one of them"):
        open_suite(f"questions:{path}", Settings())


async def test_gui_knowledge_shows_the_marked_screen_and_each_option(tmp_path):
    for folder in ("KnowledgeBench/effects", "Image", "AnnotateImage"):
        (tmp_path / folder).mkdir(parents=True)
    for width, name in enumerate(["Image/plain", "AnnotateImage/7", "Image/a", "Image/b"], 40):
        Image.new("RGB", (width, 40)).save(tmp_path / f"{name}.png")
    record = {
        "question_id": 7,
        "question_text": "ActionEffect: click(point='3 4')",
        "question_image_dir_list": "plain.png",
        "option_image_dir_list": ["a.png", "b.png"],
        "groundtruth": "B",
        "knowledge": {"knowledge_type": "InteractionPrediction", "knowledge_sub_type": "ActionEffect"},
    }
    (tmp_path / "KnowledgeBench/effects/7.json").write_text(json.dumps(record))
    suite, model = open_suite(f"gui-knowledge:{tmp_path}", Settings()), Scripted(["B", "It is hard to say."])
    assert [(await play(suite, "effects/7", model, tmp_path)).status for _ in range(2)] == ["passed", "failed"]
    assert [frame.size.width for frame in model.requests[0].messages[0].frames] == [41, 42, 43]
    (tmp_path / "Image/b.png").unlink()
    with pytest.raises(Unavailable, match=r"b\.png"):
        await play(suite, "effects/7", [], tmp_path)


async def test_gui_knowledge_is_fetched_and_speaks_only_of_marks_that_it_has_drawn(tmp_path, monkeypatch):
    record = {"question_text": "The bell?", "augmented_question": "The red box?", "question_image_dir_list": "a.png"}
    record |= {"groundtruth": "yes", "knowledge": {"knowledge_type": "InterfacePerception"}}
    files = {"KnowledgeBench/plain.json": record, "Image/a.png": png((64, 64), "white")}
    files["KnowledgeBench/boxed.json"] = record | {"annotation": {"bbox": [48, 48, 16, 16]}}
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setattr("huggingface_hub.snapshot_download", lambda _, local_dir, **__: write_files(local_dir, files))
    with pytest.raises(SetupError, match="gui-knowledge --prepare"):
        open_suite("gui-knowledge", Settings())
    assert (await prepare("gui-knowledge")).tasks == 2
    suite, model = open_suite("gui-knowledge", Settings()), Scripted(["yes"] * 2)
    for name in ("plain", "boxed"):
        await play(suite, name, model, tmp_path)
    asked = [request.messages[0] for request in model.requests]
    assert ["red box" in each.text for each in asked] == [False, True]
    assert [each.frames[0].image().getpixel((16, 32))[1] < 128 for each in asked] == [False, True]
