from importlib.metadata import entry_points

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
        ("/models/qwen3-vl/GUI-Owl-1.5-4B", "gui-owl"),
        ("mPLUG/GUI-Owl-7B", "qwen2.5-vl"),
        ("ollama:qwen2.5vl:7b", "qwen2.5-vl"),
        ("Tongyi-MAI/MAI-UI-8B", "mai-ui"),
        ("dashscope:qwen3-vl-plus", "qwen3-vl"),
        ("Qwen/Qwen3.5-35B-A3B", "qwen3.5"),
        ("ByteDance-Seed/UI-TARS-1.5-7B", "ui-tars"),
        ("ByteDance-Seed/UI-TARS-7B-DPO", "handeye"),
        ("zai-org/AutoGLM-Phone-9B-Multilingual", "autoglm"),
        ("openai:GUI-Owl-1.5-8B", "gui-owl"),
        ("openai:gpt-5.6", "handeye"),
        ("anthropic:claude-sonnet-4-5", "handeye-native"),
        ("gemini:gemini-2.5-pro", "handeye-native"),
        ("relay", "handeye"),
    ],
)
def test_the_dialect_follows_from_the_name(model, dialect):
    assert dialect_name(model) == dialect


def test_only_the_marked_browser_prefers_a_viewport():
    assert preferred_viewport("gui-owl") == preferred_viewport("gui-owl-browser") == (1080, 1440)
    assert preferred_viewport("gui-owl-computer") is preferred_viewport("handeye") is None


@pytest.mark.parametrize("name", sorted(entry_points(group="handeye.dialects").names))
def test_each_registered_dialect_uses_a_given_system_prompt_verbatim(name):
    dialect = registry.load("dialect", name)(system_prompt=" Be {brief}.\n")
    system, user, *_ = dialect.render(situation(), ContextBudget()).messages
    if name == "ui-tars":  # whose prompt is a user's message
        assert user.text.startswith(" Be {brief}.\n")
    else:
        assert system.parts == (" Be {brief}.\n",)
