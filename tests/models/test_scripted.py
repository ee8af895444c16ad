import pytest

from handeye.core.errors import ModelError, ModelRefused, SetupError
from handeye.core.messages import Reply
from handeye.models.choose import open_model
from handeye.models.scripted import Scripted


async def test_each_kind_of_line_in_order(ask):
    model = Scripted(["a", Reply(text="b"), lambda request: request.messages[0].text, ModelRefused("no")])
    assert [(await model.complete(ask(word))).text for word in "xyz"] == ["a", "b", "z"]
    with pytest.raises(ModelRefused):
        await model.complete(ask("refused"))
    with pytest.raises(ModelError, match="no reply left for request 5"):
        await model.complete(ask("one too many"))
    assert model.requests[:3] == [ask(word) for word in "xyz"]


async def test_a_script_from_a_file(tmp_path, ask):
    (tmp_path / "script.json").write_text('["a", {"text": "b", "truncated": true}]')
    model = open_model(f"scripted:{tmp_path / 'script.json'}")
    assert (await model.complete(ask("Hi"))).text == "a"
    assert await model.complete(ask("Hi")) == Reply(text="b", truncated=True)


@pytest.mark.parametrize("text", ["", '"a"', "[1]", "[a"])
def test_a_wrong_file_is_explained(tmp_path, text):
    (tmp_path / "script.json").write_text(text)
    with pytest.raises(SetupError, match="must be a JSON list"):
        Scripted.from_file(tmp_path / "script.json")


def test_one_string_is_not_taken_for_a_list_of_letters():
    with pytest.raises(SetupError, match="list of replies"):
        Scripted("hello")
