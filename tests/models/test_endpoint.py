import asyncio
import base64
import json
import socket
import threading
import time
from dataclasses import replace
from email.utils import formatdate

import pytest

from handeye.core.errors import ContextOverflow, ModelRefused, ModelUnavailable
from handeye.core.messages import Message, Request, Usage
from handeye.models.endpoint import Endpoint
from handeye.models.providers import PROVIDERS, Provider

KEY = "sk-0123456789"


def error(message, **more):
    return {"error": {"message": message, **more}}


def completion(text):
    return {"choices": [{"message": {"content": text}}]}


@pytest.fixture
async def model(server):
    model = Endpoint("owl", Provider(server.url, ("MY_KEY",)), KEY, first_pause=0.001)
    yield model
    await model.close()


@pytest.mark.parametrize(
    "sampling", [{}, {"temperature": 0}, {"temperature": 0.7, "top_p": 0.9, "top_k": 20, "seed": 0, "max_tokens": 9}]
)
async def test_v5_exactly_the_configured_sampling_is_sent(server, model, ask, sampling):
    server.says()
    await model.complete(ask("Hi", grammar="start: /x/", **sampling))
    (sent,) = server.received
    assert (sent.path, sent.headers["authorization"]) == ("/v1/chat/completions", f"Bearer {KEY}")
    assert sent.body == {"model": "owl", "messages": [{"role": "user", "content": "Hi"}], "max_tokens": 2048} | sampling


async def test_v5_a_redirect_is_not_followed(server, bystander, model, ask):
    server.then(307, b"", {"Location": f"{bystander.url}/chat/completions"})
    with pytest.raises(ModelUnavailable, match=f"points to {bystander.url}"):
        await model.complete(ask("Hi"))
    assert bystander.received == []


async def test_text_and_images_go_in_order(server, model, sign):
    server.says()
    frame = sign("A")
    messages = Message(role="system", parts=("a", "b")), Message(role="user", parts=("c\ud83d", frame, "", "d"))
    await model.complete(Request(messages=messages))
    system, user = server.received[0].body["messages"]
    assert system == {"role": "system", "content": "ab"}
    assert user["content"] == [
        {"type": "text", "text": "c\ufffd"},
        {
            "type": "image_url",
            "image_url": {"url": "data:image/jpeg;base64," + base64.b64encode(frame.read()).decode()},
        },
        {"type": "text", "text": "d"},
    ]


async def test_an_image_is_read_and_encoded_once(server, model, ask, sign, tmp_path):
    server.says()
    frame = sign("once")
    frame.save(tmp_path)
    await model.complete(ask(frame))
    (tmp_path / frame.filename).unlink()
    await model.complete(ask(frame))
    assert server.received[0].body == server.received[1].body


@pytest.mark.parametrize(
    ("status", "body", "setting"),
    [
        (400, error("This model's maximum context length is 8192 tokens."), "--max-model-len"),
        (400, {"object": "error", "message": "The prompt is longer than the maximum model length"}, "--max-model-len"),
        (400, {"message": "The input (9000 tokens) is longer than the model's context length"}, "--context-length"),
        (400, error("max_tokens=4096 cannot be greater than max_model_len=2048."), "--max-model-len"),
        (400, {"message": "max_completion_tokens is too large: 4096.This model supports at most 2048"}, "context size"),
        (400, {"message": "Request prompt exceeds the KV memory budget: input_len=9000."}, "context size"),
        (400, error("too big", type="exceed_context_size_error", n_ctx=4096), "--ctx-size"),
        (400, error("Range of input length should be [1, 30720]"), "context size"),
        (400, error("prompt is too long: 210000 tokens > 200000 maximum"), "context size"),
        (400, [error("The input token count (9) exceeds the maximum number of tokens allowed (8).")], "context size"),
        (400, error("At most 1 image(s) may be provided in one prompt"), "--limit-mm-per-prompt"),
        (400, {"message": "Image count 5 exceeds limit 4 per request."}, "image limit"),
        (429, error("Request too large for big on tokens per min (TPM): Limit 30000, Requested 31000."), "a minute"),
        (413, b"<html>Too large</html>", "request size"),
    ],
)
async def test_v1_overflow_names_the_server_setting(server, model, ask, status, body, setting):
    server.then(status, body)
    with pytest.raises(ContextOverflow, match=setting):
        await model.complete(ask("Hi"))
    assert len(server.received) == 1


@pytest.mark.parametrize(
    ("status", "body", "cause"),
    [
        (401, error(f"Wrong key {KEY}"), r"401: Wrong key \[key\]\. Check the key in MY_KEY"),
        (404, {"detail": "No model owl"}, "404: No model owl.*/v1"),
        (429, error("Pay up", code="insufficient_quota"), "Pay up.*quota"),
        (400, [error('Unknown name "seed"')], '400: Unknown name "seed"'),
        (400, error("bad \ud83d"), "bad \ufffd"),
    ],
)
async def test_v2_lasting_faults_fail_at_once_with_the_cause(server, model, ask, status, body, cause):
    server.then(status, body)
    with pytest.raises(ModelUnavailable, match=cause) as raised:
        await model.complete(ask("Hi"))
    assert KEY not in str(raised.value)
    assert len(server.received) == 1


@pytest.mark.parametrize(
    "fault",
    [
        (429, error("Slow down")),
        (500, b""),
        (503, error("Loading model")),
        (200, completion("partial"), {}, 5),
        (200, json.dumps(completion("partial")).encode()[:-5]),
        (200, {"choices": []}),
        (200, error("Upstream failed")),
        (200, {"choices": [{"message": {"content": "partial"}, "finish_reason": "abort"}]}),
    ],
)
async def test_v2_passing_faults_are_tried_again(server, model, ask, fault):
    server.then(*fault).says("whole")
    assert (await model.complete(ask("Hi"))).text == "whole"
    assert len(server.received) == 2


@pytest.mark.parametrize(
    "fault",
    [
        lambda: (429, b"", {"Retry-After": "0.3"}),
        lambda: (429, b"", {"retry-after-ms": "300", "Retry-After": "100"}),
        lambda: (503, b"", {"Retry-After": formatdate(time.time() + 1.4, usegmt=True)}),
        lambda: (429, [error("You exceeded your current quota. Please retry in 0.3s.")]),
    ],
)
async def test_v2_the_wait_that_a_server_asks_for_is_kept(server, model, ask, fault):
    started = time.monotonic()
    server.then(*fault()).says()
    await model.complete(ask("Hi"))
    assert 0.3 <= time.monotonic() - started < 5


async def test_v2_dashscopes_used_up_quota_is_waited_out(server, ask):
    server.then(429, error("You exceeded your current quota.", code="insufficient_quota")).says("whole")
    model = Endpoint("owl", replace(PROVIDERS["dashscope"], base_url=server.url), first_pause=0)
    assert (await model.complete(ask("Hi"))).text == "whole"
    await model.close()


async def test_v1_a_reply_to_a_prompt_that_ollama_has_cut_is_not_used(server, model, ask, sign):
    server.then(200, completion("whole") | {"system_fingerprint": "fp_ollama"})
    loaded = [{"name": "other:8b", "context_length": 32768}, {"name": "owl:latest", "context_length": 4096}]
    server.pages["/api/ps"] = {"models": loaded}
    for large in ("word " * 5000, sign("A", (2560, 1440))):
        with pytest.raises(ContextOverflow, match=r"4,096 tokens.*OLLAMA_CONTEXT_LENGTH"):
            await model.complete(ask(large))
    assert len(server.received) == 1  # the second was known not to fit
    assert (await model.complete(ask("Hi", sign("A")))).text == "whole"
    server.pages.clear()
    assert (await model.complete(ask("word " * 5000))).text == "whole"


@pytest.mark.parametrize("pages", [{}, {"/api/ps": b"<html>Sign in"}], ids=["404", "html"])
async def test_v1_a_proxy_that_hides_ollamas_context_size_gets_one_warning(server, model, ask, caplog, pages):
    caplog.set_level("INFO", "handeye")
    server.then(200, completion("whole") | {"system_fingerprint": "fp_ollama"}).pages = pages
    assert [(await model.complete(ask("Hi"))).text for _ in range(2)] == ["whole"] * 2
    assert (caplog.text.count("/api/ps"), caplog.text.count("Trying again")) == (1, 0)


async def test_v2_retries_are_bounded(server, model, ask, caplog):
    caplog.set_level("INFO")
    server.then(500, error(f"Crashed on {KEY}"))
    with pytest.raises(ModelUnavailable, match="Crashed"):
        await model.complete(ask("Hi"))
    assert len(server.received) == 6
    assert "Trying again" in caplog.text
    assert KEY not in caplog.text


async def test_v2_a_wait_of_hours_is_reported_and_not_sat_out(server, model, ask):
    server.then(429, b"", {"Retry-After": "7200"})
    with pytest.raises(ModelUnavailable, match="7200 s"):
        await model.complete(ask("Hi"))


async def test_v2_backing_off_can_be_cancelled(server, model, ask):
    server.then(429, b"", {"Retry-After": "60"})
    started = time.monotonic()
    with pytest.raises(TimeoutError):
        await asyncio.wait_for(model.complete(ask("Hi")), 0.3)
    assert time.monotonic() - started < 2


async def test_v2_a_silent_server_is_given_up_on(server, ask):
    server.answers.append(lambda *_: time.sleep(1))
    model = Endpoint("owl", Provider(server.url), timeout=0.3, first_pause=0)
    with pytest.raises(ModelUnavailable, match=r"no reply in 0\.3 s"):
        await model.complete(ask("Hi"))
    await model.close()
    assert len(server.received) == 2


async def test_v2_a_server_that_is_not_running_is_reported_in_seconds(ask):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        model = Endpoint("owl", Provider(f"http://127.0.0.1:{closed.getsockname()[1]}/v1"))
        with pytest.raises(ModelUnavailable, match="Is the server running"):
            await asyncio.wait_for(model.complete(ask("Hi")), 6)
    await model.close()


async def test_v3_native_tool_calls_become_blocks(server, model, ask):
    calls = [("type", '{"text": "}}</tool_call>é"}'), ("key", {"keys": ["enter"]}), ("wait", ""), ("click", '{"poi')]
    server.says(None, tool_calls=[{"function": {"name": name, "arguments": given}} for name, given in calls])
    assert (await model.complete(ask("Hi"))).text.splitlines() == [
        '<tool_call>{"name": "type", "arguments": {"text": "}}</tool_call>é"}}</tool_call>',
        '<tool_call>{"name": "key", "arguments": {"keys": ["enter"]}}</tool_call>',
        '<tool_call>{"name": "wait", "arguments": {}}</tool_call>',
        '<tool_call>{"name": "click", "arguments": {"poi}</tool_call>',
    ]


@pytest.mark.parametrize("field", ["reasoning", "reasoning_content"])
@pytest.mark.parametrize(("content", "text"), [(None, ""), ("a", "a"), ([{"type": "text", "text": "a"}], "a")])
async def test_v3_m3_thinking_is_kept_apart_from_the_text(server, model, ask, field, content, text):
    server.says(content, **{field: "<tool_call>rejected</tool_call>"})
    reply = await model.complete(ask("Hi"))
    assert (reply.text, reply.reasoning) == (text, "<tool_call>rejected</tool_call>")


async def test_m1_a_reply_cut_by_the_token_limit_says_so(server, model, ask):
    server.says('<tool_call>{"na', "length").says()
    assert [(await model.complete(ask("Hi"))).truncated for _ in range(2)] == [True, False]


async def test_lone_surrogates_can_be_stored(server, model, ask):
    server.says("a\ud83db😀", reasoning="\udc00")
    stored = json.loads((await model.complete(ask("Hi"))).model_dump_json())
    assert (stored["text"], stored["reasoning"]) == ("a\ufffdb😀", "\ufffd")


async def test_refusals_in_each_shape(server, model, ask):
    server.says(None, refusal="I will not.").says("", "content_filter").then(400, error("No", code="content_filter"))
    server.then(400, error("Inappropriate", code="data_inspection_failed"))
    for cause in ("I will not", "content_filter", "400: No", "Inappropriate"):
        with pytest.raises(ModelRefused, match=cause):
            await model.complete(ask("Hi"))


@pytest.mark.parametrize(
    ("outer", "inner"),
    [
        ({"prompt_token_ids": [1, 2]}, {"token_ids": [3]}),
        ({}, {"prompt_token_ids": [1, 2], "response_token_ids": [3]}),
    ],
)
async def test_v4_versions_usage_ids_and_logprobs_are_recorded(server, model, ask, outer, inner):
    choice = {"message": {"content": "a"}, "logprobs": {"content": [{"token": "a", "logprob": -0.5}]}, **inner}
    usage = {"prompt_tokens": 2, "completion_tokens": 1, "total_tokens": 10}
    server.then(200, {"model": "owl-q4", "system_fingerprint": "b123", "usage": usage, "choices": [choice], **outer})
    reply = await model.complete(ask("Hi"))
    assert reply.served_by == "owl-q4, b123, stand-in/1.2"
    assert reply.usage == Usage(input_tokens=2, output_tokens=8)
    assert (reply.prompt_ids, reply.sampled_ids, reply.logprobs) == ((1, 2), (3,), (-0.5,))


async def test_a_thousand_calls_are_in_flight_at_once(server, model, ask):
    everyone = threading.Barrier(1000, timeout=60)

    def echo_once_all_have_come(handler, body):
        everyone.wait()
        handler.send(200, completion(body["messages"][0]["content"]))

    server.answers.append(echo_once_all_have_come)
    texts = list(map(str, range(1000)))
    replies = await asyncio.gather(*(model.complete(ask(text)) for text in texts))
    assert [reply.text for reply in replies] == texts
