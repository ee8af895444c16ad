import pytest

from authors import always, made, said_in, saying
from handeye.core.errors import ModelUnavailable, SetupError
from handeye.core.messages import ContextBudget
from handeye.data.exchanges import exchanges
from handeye.data.grounding.mining import Mining
from handeye.data.knowledge.passages import PASSAGE, passages
from handeye.data.knowledge.questions import Questions
from handeye.data.knowledge.reasoning import Reasoning
from handeye.data.knowledge.retention import Retention
from handeye.data.knowledge.world_model import WorldModel
from handeye.data.references import References
from handeye.data.sets import DataSet, Writer
from handeye.dialects.handeye import Handeye

NOTES = {"observation": "A list.", "progress": "Begun.", "expected": "A form.", "thought": "So.", "conclusion": "Go."}
SUBTITLES = {
    "srt": "1\n00:00:01,000 --> 00:00:02,000\n<i>Open the menu</i>\n\n2\n00:00:02,000 --> 00:00:03,000\nand save.\n",
    "SRT": "1\n00:00:01,000 --> 00:00:02,000\nOpen the menu\n \n2\n00:00:02,000 --> 00:00:03,000\nand save.\n",
    "Srt": "1\n\n00:00:01,000 --> 00:00:02,000\n\nOpen\n\nthe menu\n\n\n\n2\n\n00:00:02,000 --> 00:00:03,000\n\n3\n"
    "00:00:03,000 --> 00:00:04,000\n\nand save.\n",
    "vtt": "WEBVTT\n\n00:01.000 --> 00:02.000\n\nOpen the menu\n\nNOTE x\ny\n\n00:02.000 --> 00:03.000\nand\n\nend\n"
    "00:03.000 --> 00:04.000\nsave.\n\nNOTE z\n",
    "VTT": "WEBVTT\n\nNOTE x\n\n00:01.000 --> 00:02.000 align:start\n<v A>Open the menu\n\n00:02.000 --> 00:03.000\n"
    "Open the menu\nand<00:02.500><c> save.</c>\n",
    "sbv": "0:00:01.000,0:00:02.000\nOpen the menu\n\n0:00:02.000,0:00:03.000\nand save.\n",
    "ass": "[Events]\nDialogue: 0,0:00:01.00,0:00:02.00,Default,,0,0,0,,{\\b1}Open the menu\\Nand save.\n",
}


@pytest.fixture(scope="module")
async def in_sandbox(tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs")
    await made(References(suite="sandbox:phone,en", tasks=["contacts.change_number"], mistakes=0), folder, count=1)
    return folder


@pytest.fixture
def elsewhere(in_sandbox, tmp_path):
    """The first three steps of that run, as if from a real phone, with the second masked."""
    [run] = DataSet(in_sandbox)
    task = run.task.model_copy(update={"suite": "androidworld"})  # whose phone is real, and disposable too
    with Writer(tmp_path / "real") as writer:
        writer.add(run.model_copy(update={"task": task, "steps": run.steps[:3], "masked": (1,)}))
    return writer.path


@pytest.mark.parametrize("suffix", SUBTITLES)
def test_subtitles_become_what_was_said(tmp_path, suffix):
    (path := tmp_path / f"talk.{suffix}").write_text(SUBTITLES[suffix], encoding="utf-8-sig", newline="\r\n")
    assert list(passages(path)) == ["Open the menu and save."]


def test_a_long_text_is_cut_between_words_and_loses_none(tmp_path):
    words = [f"word{number}" for number in range(3000)]
    (path := tmp_path / "manual.txt").write_text(" ".join(words))
    assert " ".join(passages(path)).split() == words and max(map(len, passages(path))) <= PASSAGE


async def test_an_answer_needs_evidence_and_a_malformed_reply_is_counted(tmp_path):
    (folder := tmp_path / "manuals").mkdir()
    for name, content in {"a.html": b"<p>Press F2 to rename a file.", "b.txt": b"More.", "c.bin": b"\0"}.items():
        (folder / name).write_bytes(content)
    pairs = [
        {"question": q, "answer": "F2", "evidence": e}
        for q, e in [("How?", "press f2 to rename"), ("Or?", "Press F3 to rename")]
    ]
    model = saying("?", {"pairs": pairs}, "?", {"pairs": 1}, "?")
    [chat], dropped = await made(Questions(sources=[folder], options={"model": model}), tmp_path / "out")
    assert (chat.messages[0].text, chat.reply, chat.provenance["file"]) == ("How?", "F2", "a.html")
    assert dropped == {"its evidence is not in the passage": 1, "no usable reply": 1, "a file without words": 1}


async def test_a_model_that_cannot_be_reached_stops_the_job_and_drops_nothing(tmp_path):
    (path := tmp_path / "manual.txt").write_text("Press F2.")
    with pytest.raises(ModelUnavailable):
        await made(Questions(sources=[path], options={"model": saying(ModelUnavailable("down"))}), tmp_path / "out")
    assert not DataSet(tmp_path / "out").index.dropped


async def test_the_sandbox_describes_its_own_changes(in_sandbox, tmp_path):
    chats, _ = await made(WorldModel(source=in_sandbox, options={"model": saying()}), tmp_path)
    [searching] = [chat for chat in chats if "type searchbox" in chat.messages[0].text]
    assert searching.reply.startswith('The searchbox "Search contacts" holds "')
    assert len(searching.messages[0].frames) == 1


async def test_a_real_run_needs_a_model_which_sees_the_true_next_screen(elsewhere, tmp_path):
    with pytest.raises(SetupError, match="--model"):
        await made(WorldModel(source=elsewhere), tmp_path / "none")
    model = saying({"description": "A list opens."}, "?", "?", "?")
    [chat], dropped = await made(WorldModel(source=elsewhere, options={"model": model}), tmp_path / "out")
    frames = tuple(step.observation.frame for step in DataSet(elsewhere)[0].steps)
    assert (model.requests[0].messages[1].frames, chat.messages[0].frames) == (frames[:2], frames[:1])
    assert dropped == {"no usable reply": 1}


async def test_reasoning_changes_no_action_with_or_without_thinking(in_sandbox, tmp_path):
    [run] = DataSet(in_sandbox)
    (thinking, direct), _ = await made(Reasoning(source=in_sandbox, thinking="both"), tmp_path)
    for sample, thinks in ((thinking, True), (direct, False)):
        assert [step.decision.actions for step in sample.steps] == [step.decision.actions for step in run.steps]
        replies = [exchange.reply for exchange in exchanges(sample, Handeye(), ContextBudget())]
        assert ["I am in" in reply for reply in replies] == [thinks] * len(run.steps)


async def test_a_thought_has_no_hindsight_and_a_mistake_gets_none(elsewhere, tmp_path):
    model = saying(NOTES | {"thought": "<tool_call>"}, NOTES | {"memory": "Room 12"}, NOTES)
    [run], _ = await made(Reasoning(source=elsewhere, options={"model": model}), tmp_path / "out")
    assert [step.decision.reasoning for step in run.steps] == ["So.", "", "So."]
    assert model.requests[0].messages[1].frames == (run.steps[0].observation.frame,)
    assert "Room 12" in said_in(model.requests[2]) and "was a mistake" in said_in(model.requests[2])


async def test_presses_are_mined_by_truth_or_through_a_critic(in_sandbox, elsewhere, tmp_path):
    pointers, _ = await made(Mining(source=in_sandbox), tmp_path / "truth")
    first = DataSet(in_sandbox)[0].steps[0]
    assert '"Contacts"' in pointers[0].query and pointers[0].box == first.results[0].target.box
    critic = saying({"query": "the address book", "keep": True}, {"keep": False})
    [pointer], dropped = await made(Mining(source=elsewhere, options={"model": critic}), tmp_path / "critic")
    assert (pointer.query, pointer.frame, dropped) == (
        "the address book",
        first.observation.frame,
        {"refused by the critic": 1},
    )


async def test_retention_keeps_only_the_models_own_right_answers(tmp_path):
    text = "Question;Answer\nProduct?;1,200\n;\nSum?;x+1\nCapital?;Canberra\nTwo?;4\n"
    (path := tmp_path / "general.csv").write_text(text, encoding="utf-8-sig", newline="\r\n")
    replies = {
        "Product": "30 by 40.\n**Answer:** 1200",
        "Sum": "Answer: x-1",
        "Capital": "answer: canberra.",
        "Two": "Answer: 4 or 5",
    }
    model = always(lambda request: replies[said_in(request).partition("?")[0]])
    chats, dropped = await made(Retention(source=path, attempts=2, options={"model": model}), tmp_path / "out")
    assert [chat.reply for chat in chats] == [replies["Product"], replies["Capital"]]
    assert dropped == {"never answered rightly": 2} and len(model.requests) == 6
