import subprocess
import sys

import pytest

from handeye.core.errors import SetupError
from handeye.models.choose import open_model
from handeye.models.providers import KEY_VARIABLES, PROVIDERS


async def sent(server, name, request):
    model = open_model(name, base_url=server.says().url + "/")
    await model.complete(request)
    await model.close()
    return server.received[-1]


@pytest.mark.parametrize(
    ("name", "options", "cause"),
    [
        ("", {}, "lacks a name"),
        ("openai:", {}, "lacks a name"),
        ("openai:gpt-5", {}, "Set OPENAI_API_KEY"),
        ("gemini:flash", {}, "Set GEMINI_API_KEY or GOOGLE_API_KEY"),
        ("qwen3-vl:8b", {}, "Unknown provider 'qwen3-vl'.*ollama.*--base-url"),
        ("./missing", {}, "./missing is not a folder"),
        ("scripted:missing.json", {}, "Cannot read missing.json"),
        ("owl", {"base_url": "localhost:8000"}, "not a web address"),
        ("owl", {"base_url": "http://localhost:port"}, "not a web address"),
        ("owl", {"base_url": "ws://localhost"}, "not a web address"),
        ("owl", {"base_url": "http://me:hunter2@localhost"}, "^(?!.*hunter2).*HANDEYE_API_KEY"),
        ("owl", {"base_url": "http://localhost/v1/chat/completions"}, "Leave /chat/completions off"),
        ("ollama:owl", {"constrain": True}, "only for a model that runs here"),
    ],
)
def test_a_wrong_choice_fails_early_with_its_cause(name, options, cause):
    with pytest.raises(SetupError, match=cause):
        open_model(name, **options)


def test_a_key_with_stray_characters_is_refused_unseen(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-secret\u200b")
    with pytest.raises(SetupError, match=r"^(?!.*secret).*Copy it again"):
        open_model("openai:gpt-5")


def test_a_missing_extra_names_its_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "llguidance", None)
    with pytest.raises(SetupError, match=r"pip install.*\[local\]"):
        open_model("some/model")


@pytest.mark.parametrize("provider", PROVIDERS)
def test_v5_a_provider_needs_only_its_key_and_cannot_be_redirected(provider, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", "http://elsewhere.invalid")
    for variable in PROVIDERS[provider].key_variables[:1]:
        monkeypatch.setenv(variable, "key")
    model = open_model(f"{provider}:owl:8b")
    assert (model.name, model.provider) == ("owl:8b", PROVIDERS[provider])


@pytest.mark.parametrize("name", ["qwen3-vl:8b", *(f"{provider}:qwen3-vl:8b" for provider in PROVIDERS)])
@pytest.mark.parametrize("own_key", ["", "own-key"])
async def test_v5_p4_a_base_url_gets_only_its_own_key(server, bystander, ask, monkeypatch, name, own_key):
    for variable in (*KEY_VARIABLES, "OPENAI_ORG_ID", "OPENAI_PROJECT_ID", "ANTHROPIC_WORKSPACE_ID"):
        monkeypatch.setenv(variable, "private")
    for variable in ("OPENAI_BASE_URL", "HTTP_PROXY", "http_proxy"):
        monkeypatch.setenv(variable, bystander.url)
    for variable in ("NO_PROXY", "no_proxy"):
        monkeypatch.delenv(variable, raising=False)
    monkeypatch.setenv("HANDEYE_API_KEY", own_key)
    request = await sent(server, name, ask("Hi"))
    assert (request.path, request.body["model"]) == ("/v1/chat/completions", "qwen3-vl:8b")
    assert request.headers.get("authorization") == ("Bearer own-key" if own_key else None)
    assert "private" not in str(request)
    assert bystander.received == []


@pytest.mark.parametrize(
    ("provider", "fields"),
    [
        ("openai", {"max_completion_tokens", "seed"}),
        ("anthropic", {"max_tokens"}),
        ("gemini", {"max_tokens"}),
        ("dashscope", {"max_tokens", "seed", "top_k", "vl_high_resolution_images"}),
        ("ollama", {"max_tokens", "seed"}),
    ],
)
async def test_a_provider_gets_the_fields_it_takes_and_the_rest_are_mentioned(server, ask, caplog, provider, fields):
    request = await sent(server, f"{provider}:owl", ask("Hi", seed=1, top_k=5))
    assert set(request.body) == {"model", "messages", *fields}
    for setting in ("seed", "top_k"):
        assert (f"takes no {setting}" in caplog.text) == (setting not in fields)


def test_choosing_imports_nothing_heavy():
    program = (
        "import sys; from handeye.models.choose import open_model; open_model('some/model');"
        "print({'torch', 'transformers', 'httpx2'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "set()"
