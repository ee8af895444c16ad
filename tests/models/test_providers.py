"""What hosted providers and gateways are known to answer, from a stand-in."""

import asyncio
import json
from dataclasses import replace

import pytest

from handeye import Agent
from handeye.assembly.grounding import open_grounder
from handeye.assembly.settings import Settings
from handeye.core.errors import ContextOverflow, ModelRefused, ModelUnavailable, SetupError
from handeye.core.messages import Usage
from handeye.dialects.budget import usage_of
from handeye.models.endpoint import THINKING_TOKENS, Endpoint
from handeye.models.faults import fault_of
from handeye.models.providers import PROVIDERS


def error(message, **more):
    return {"error": {"message": message, **more}}


def ending(reason, content=None, **more):
    return {"choices": [{"message": content and {"content": content}, "finish_reason": reason}], **more}


@pytest.fixture
async def open_as(server):
    opened = []

    def open_(provider):
        opened.append(Endpoint("big", replace(PROVIDERS[provider], base_url=server.url), "k3y", first_pause=0))
        return opened[-1]

    yield open_
    for model in opened:
        await model.close()


@pytest.mark.parametrize(
    ("setting", "words"),
    [
        ("temperature", "`temperature` is deprecated for this model."),
        ("temperature", "Unsupported value: 'temperature' does not support 0.7 with this model."),
        ("top_p", "`temperature` and `top_p` cannot both be specified for this model."),
        ("top_k", 'Invalid JSON payload received. Unknown name "top_k": Cannot find field.'),
        ("frequency_penalty", "Penalty is not enabled for this model"),
    ],
)
async def test_v5_a_setting_that_the_model_refuses_is_left_out_and_that_is_recorded(
    server, open_as, ask, caplog, setting, words
):
    refusal, reply = (400, error(words)), (200, ending("stop", "ok"))
    server.answers.append(lambda handler, body: handler.send(*(refusal if setting in body else reply)))
    sampling = {"temperature": 0.7, "top_p": 0.9, "top_k": 5, "frequency_penalty": 0.2}
    model, request = open_as("dashscope"), ask("Hi", **sampling)
    replies = [*await asyncio.gather(model.complete(request), model.complete(request)), await model.complete(request)]
    assert all(each.served_by.endswith(f", without {setting}") for each in replies)
    assert len(server.received) == 5
    assert sampling.keys() - server.received[-1].body.keys() == {setting}
    assert caplog.text.count(f"takes no {setting}") == 1


@pytest.mark.parametrize(
    ("words", "asked"),
    [("temperature must be at most 2", 1), ("Images are not supported by a-seed-1", 1), ("seed is deprecated", 2)],
)
async def test_v5_leaving_settings_out_hides_no_other_fault(server, open_as, ask, words, asked):
    server.then(400, error(words))
    with pytest.raises(ModelUnavailable, match=words):
        await open_as("openai").complete(ask("Hi", temperature=3, seed=1))
    assert len(server.received) == asked


@pytest.mark.parametrize(
    "first",
    [
        (200, ending("length", usage={"prompt_tokens": 7, "completion_tokens": 100})),
        (400, error("Could not finish the message because max_tokens or model output limit was reached.")),
    ],
)
async def test_m1_thinking_that_takes_the_whole_reply_gets_more_room(server, open_as, ask, first):
    server.then(*first).then(200, ending("stop", "whole", usage={"prompt_tokens": 7, "completion_tokens": 300}))
    reply = await open_as("openai").complete(ask("Hi", max_tokens=100))
    assert (reply.text, reply.usage) == ("whole", Usage(input_tokens=14, output_tokens=400))
    assert [each.body["max_completion_tokens"] for each in server.received] == [100, 100 + THINKING_TOKENS]


@pytest.mark.parametrize(("longest", "asked"), [(100, [100]), (900, [100, 900])])
async def test_m1_thinking_gets_no_more_room_than_the_user_allows(server, ask, longest, asked):
    server.then(200, ending("length"))
    async with Agent(model="openai:big", base_url=server.url, reply_tokens=longest) as agent:
        assert (await agent.model.complete(ask("Hi", max_tokens=100))).truncated
    assert [each.body["max_completion_tokens"] for each in server.received] == asked


async def test_m1_nor_does_a_grounders(server, ask):
    server.then(200, ending("length"))
    settings = Settings(grounder="openai:big", grounder_base_url=server.url, reply_tokens=900)
    model = open_grounder(settings, None).model
    await model.complete(ask("Hi", max_tokens=100))
    await model.close()
    assert [each.body["max_completion_tokens"] for each in server.received] == [100, 900]


async def test_m1_a_cut_reply_is_still_counted_if_more_room_is_refused(server, open_as, ask):
    server.then(400, error("Could not finish the message because max_tokens or model output limit was reached."))
    server.then(400, error("max_tokens is too large: 16100. This model supports at most 4096 completion tokens."))
    reply = await open_as("openai").complete(request := ask("Hi", max_tokens=100))
    assert reply.truncated and usage_of(request, reply).output_tokens == 100 and usage_of(request, reply).input_tokens


@pytest.mark.parametrize(
    ("provider", "body", "asked"),
    [
        ("gemini", ending("length"), 2),
        ("gemini", ending("MAX_TOKENS", "word " * 100), 1),
        ("ollama", ending("length"), 1),
        ("ollama", ending("repetition", "a a a"), 1),
        ("anthropic", ending("model_context_window_exceeded", "word " * 100), 1),
    ],
)
async def test_m1_any_other_cut_is_reported(server, open_as, ask, provider, body, asked):
    server.then(200, body)
    assert (await open_as(provider).complete(ask("Hi", max_tokens=100))).truncated
    assert len(server.received) == asked


def passed_on(message):
    return error("Provider returned error", code=400, metadata={"raw": json.dumps(error(message))})


DAILY = {"violations": [{"quotaId": "GenerateRequestsPerDayPerProjectPerModel-FreeTier"}]}


@pytest.mark.parametrize(
    ("answer", "kind", "cause"),
    [
        ((200, ending("content_filter: PROHIBITED_CONTENT")), ModelRefused, "PROHIBITED_CONTENT"),
        ((200, ending("RECITATION", "Half of it")), ModelRefused, "RECITATION"),
        ((400, error("Output blocked by content filtering policy")), ModelRefused, "blocked"),
        ((400, error("Rejected", code="cyber_policy")), ModelRefused, "Rejected"),
        ((403, error("big requires moderation. Your input was flagged", code=403)), ModelRefused, "flagged"),
        ((403, b"<html>Blocked by your company's content filter"), ModelUnavailable, "ANTHROPIC_API_KEY"),
        ((429, error("Cap", details={"error_code": "enforced_spend_limit_reached"})), ModelUnavailable, "used up"),
        ((429, error("Empty", code="credit_balance_exhausted")), ModelUnavailable, "used up"),
        ((429, [error("Please retry in 5s.", details=[DAILY])]), ModelUnavailable, "used up"),
        ((500, error("Lasting"), {"X-Should-Retry": "false"}), ModelUnavailable, "Lasting"),
        ((200, error("No credit", code=402)), ModelUnavailable, "402: No credit"),
        ((400, passed_on("A tool is wrong")), ModelUnavailable, "400: A tool is wrong"),
        ((400, error("anthropic-workspace-id is required")), ModelUnavailable, "ANTHROPIC_WORKSPACE_ID"),
        ((400, error("Use 'max_completion_tokens' instead.")), ModelUnavailable, "Put openai:"),
        ((400, error("image dimensions exceed max allowed size for many-image requests")), ContextOverflow, "limit"),
        ((400, error("image dimensions exceed max allowed size: 8000 pixels")), ContextOverflow, "max_pixels"),
        ((400, [error("Request payload size exceeds the limit")]), ContextOverflow, "request size"),
    ],
)
async def test_v2_each_lasting_fault_is_known_for_what_it_is_at_once(server, open_as, ask, answer, kind, cause):
    server.then(*answer)
    with pytest.raises(kind, match=cause):
        await open_as("anthropic").complete(ask("Hi"))
    assert len(server.received) == 1


async def test_v2_a_gateways_fault_in_mid_reply_is_waited_out_by_its_own_status(server, open_as, ask):
    broken = {"choices": [{"message": {"content": "half"}, "finish_reason": "error"} | error("Busy", code=429)]}
    server.says("half", "network_error")
    for _ in range(7):
        server.then(200, broken)
    server.says("whole")
    assert (await open_as("openai").complete(ask("Hi"))).text == "whole"


def test_v2_geminis_wait_is_read_from_its_details():
    body = json.dumps([error("Slow down", details=[{"retryDelay": "45.5s"}])])
    assert fault_of(429, {}, body, PROVIDERS["gemini"], "").retry_after == 45.5


async def test_anthropics_workspace_is_named_if_it_is_set(server, open_as, ask, monkeypatch):
    server.says()
    for value in ("", " wrk_1\n"):
        monkeypatch.setenv("ANTHROPIC_WORKSPACE_ID", value)
        await open_as("anthropic").complete(ask("Hi"))
    assert [each.headers.get("anthropic-workspace-id") for each in server.received] == [None, "wrk_1"]
    monkeypatch.setenv("ANTHROPIC_WORKSPACE_ID", "wrk\u200b")
    with pytest.raises(SetupError, match="ANTHROPIC_WORKSPACE_ID holds stray"):
        open_as("anthropic")
