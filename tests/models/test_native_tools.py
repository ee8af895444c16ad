"""Whole runs against a stand-in for the providers' chat APIs."""

import json

import pytest

import handeye
from dialects.dialect_samples import BROWSER, DESKTOP, WEATHER, act, after, call, clicked, frames_of, shape, situation
from handeye.core.errors import SetupError
from handeye.core.messages import ContextBudget, Message
from handeye.dialects.budget import request_tokens
from handeye.dialects.handeye import HandeyeNative
from handeye.models.chat_format import request_body
from handeye.models.providers import PROVIDERS


def native(name, **arguments):
    return {"id": "theirs", "type": "function", "function": {"name": name, "arguments": json.dumps(arguments)}}


def forecast(city: str) -> str:
    """The weather in a city."""
    return f"Rain in {city}"


@pytest.mark.parametrize("provider", ["openai", "anthropic", "gemini"])
async def test_tools_calls_and_results_go_in_the_apis_own_fields(provider, server, tmp_path):
    server.says("It will rain, I think.")
    server.says("Action: Look.", tool_calls=[native("forecast", city="Évora"), native("note", text="Asked.")])
    server.says(None, tool_calls=[native("finish", status="success", answer={"rain": True})])
    options = {"base_url": server.url, "tools": [forecast], "approve": "all", "runs_dir": tmp_path}
    async with handeye.Agent(f"{provider}:big", dialect="handeye-native", **options) as agent:
        run = await agent.run("Will it rain?", "none")
    assert (run.outcome, run.answer) == ("done", {"rain": True})

    first, corrected, last = (each.body for each in server.received)
    tools = {tool["function"]["name"]: tool for tool in first["tools"]}
    assert {"finish", "note", "forecast"} <= tools.keys() and "click" not in tools
    assert tools["forecast"]["type"] == "function"
    assert tools["forecast"]["function"]["parameters"]["required"] == ["city"]
    assert corrected["tools"] == last["tools"] == first["tools"]
    assert 'call "finish"' in corrected["messages"][-1]["content"]
    assert "<tool_call>" not in json.dumps(last)

    assert [message["role"] for message in last["messages"]] == ["system", "user", "assistant", "tool", "tool", "user"]
    said, *results = last["messages"][2:5]
    assert said["content"] == "Action: Look."
    made = [(each["function"]["name"], json.loads(each["function"]["arguments"])) for each in said["tool_calls"]]
    assert made == [("forecast", {"city": "Évora"}), ("note", {"text": "Asked."})]
    assert [result["tool_call_id"] for result in results] == [each["id"] for each in said["tool_calls"]]
    assert "Rain in Évora" in results[0]["content"]
    assert ("extra_content" in said["tool_calls"][0]) == (provider == "gemini")
    assert json.loads(request_body("big", run.calls[-1].request, PROVIDERS[provider])) == last  # as it was stored


@pytest.mark.parametrize("budget", [ContextBudget(), ContextBudget(tokens=6000, images=1)])
def test_no_cut_of_the_history_parts_a_call_from_its_result(budget):
    now = situation(BROWSER, DESKTOP, tools=(WEATHER,))
    for _ in range(9):
        now = after(clicked(now, 1), act("type", text="a"), act("key", keys="enter"))
        request = HandeyeNative().render(now, budget)
        ids = [each.id for message in request.messages for each in message.calls]
        assert ids == [message.call_id for message in request.messages if message.role == "tool"]
        assert len(set(ids)) == len(ids)
        assert "t:i" not in shape(request) and request.messages[-1].frames
        assert request_tokens(request.messages) + request.sampling.max_tokens <= budget.tokens
        assert len(frames_of(request)) <= budget.images


def test_action_schemas_hold_nothing_that_a_provider_refuses():
    request = HandeyeNative().render(situation(BROWSER, DESKTOP), ContextBudget())
    tools = json.dumps(json.loads(request_body("big", request, PROVIDERS["openai"]))["tools"])
    assert "$ref" not in tools and "prefixItems" not in tools
    assert tools.count('"type": "array"') == tools.count('"items"') > 0


def test_a_planner_sees_its_descriptions_again_not_the_points_found_for_them():
    now = after(situation(), act("click", point=[1, 2]), reply=call("click", find="the bin"))
    request = HandeyeNative(describes=True).render(now, ContextBudget())
    assert request.messages[2].calls[0].arguments == {"find": "the bin"}
    assert not any("point" in function.parameters["properties"] for function in request.messages[0].functions)


def test_messages_that_were_stored_without_these_fields_still_load():
    assert Message.model_validate_json('{"role": "user", "parts": ["Hi"]}').calls == ()


def test_a_model_that_would_not_see_the_tools_is_refused(tmp_path):
    with pytest.raises(SetupError, match="chat API"):
        handeye.Agent("relay", dialect="handeye-native", relay_dir=tmp_path)
