import pytest
from dialects.dialect_samples import situation

from handeye.core import registry
from handeye.core.messages import ContextBudget
from handeye.dialects.choose import dialect_name, preferred_viewport


@pytest.mark.parametrize(
    ("model", "dialect"),
    [
        ("mPLUG/GUI-Owl-1.5-8B-Think", "gui-owl"),
        ("/models/gui_owl_1_5_2b.gguf", "gui-owl"),
        ("mPLUG/GUI-Owl-7B", "handeye"),
        ("openai:gpt-5", "handeye"),
    ],
)
def test_the_dialect_follows_from_the_name(model, dialect):
    assert dialect_name(model) == dialect


def test_only_the_marked_browser_prefers_a_viewport():
    assert preferred_viewport("gui-owl") == preferred_viewport("gui-owl-browser") == (1080, 1440)
    assert preferred_viewport("gui-owl-computer") is preferred_viewport("handeye") is None


@pytest.mark.parametrize("name", ["handeye", "gui-owl", "gui-owl-mobile", "gui-owl-computer", "gui-owl-browser"])
def test_each_registered_dialect_uses_a_given_system_prompt_verbatim(name):
    dialect = registry.load("dialect", name)(system_prompt=" Be {brief}.\n")
    assert dialect.render(situation(), ContextBudget()).messages[0].parts == (" Be {brief}.\n",)
