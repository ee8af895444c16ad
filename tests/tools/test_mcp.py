import asyncio
import json
import signal
import socket
import sys
from pathlib import Path

import pytest
import uvicorn
from mcp.server import MCPServer
from sse_starlette.sse import AppStatus

from commands import Command, script
from handeye.core.errors import SetupError
from handeye.tools.mcp.client import offered_name
from handeye.tools.mcp.config import read_servers
from local_site import Response
from playing import call, is_running, says, text_of, until

STAND_IN = Path(__file__).parents[1] / "mcp_stand_in.py"


def stand_in(*arguments, **more):
    return {"command": sys.executable, "args": [str(STAND_IN), *arguments], **more}


@pytest.fixture
def config(tmp_path):
    def config(**servers):
        (tmp_path / "mcp.json").write_text(json.dumps({"mcpServers": servers}), encoding="utf-8-sig")
        return tmp_path / "mcp.json"

    return config


def results(run):
    return [(step.results[0].status, step.results[0].output) for step in run.steps[:-1]]


async def test_a_server_that_others_wrote(carry_out, config):
    offline = ["--unshare-net", "--dev-bind", "/", "/", sys.executable, "-m", "mcp_server_time"]
    run, _ = await carry_out(
        call("time__convert_time", source_timezone="UTC", time="09:00", target_timezone="Asia/Tokyo"),
        call("time__get_current_time", timezone="Middle/Earth"),
        mcp=config(time={"command": "bwrap", "args": offline}),
        grant="tool:time__*",
    )
    converted, wrong = results(run)
    assert (converted[0], wrong[0]) == ("ok", "failed")
    assert "T18:00:00+09:00" in converted[1]
    assert "Middle/Earth" in wrong[1]


async def test_all_pages_of_tools_are_offered_and_names_never_clash(carry_out, config):
    twin = offered_name("one", "a_b", {"one__a_b": None})
    calls = [call("one__a_b"), call(twin), call("two_2__echo", x=1)]
    servers = {"one": stand_in(), "two 2": stand_in(includeTools=["echo"]), "off": {"disabled": True}}
    run, model = await carry_out(*calls, mcp=config(**servers), approve="all")
    assert [output for _, output in results(run)] == ["a.b {}", "a_b {}", 'echo {"x": 1}']
    assert "two_2__fail" not in text_of(model.requests[0])
    assert len(offered_name("s" * 80, "t", {})) == 64


@pytest.mark.parametrize(("trusted", "statuses"), [(False, ["refused", "refused"]), (True, ["ok", "refused"])])
async def test_p2_a_claim_to_be_read_only_counts_only_if_the_user_trusts_it(carry_out, config, trusted, statuses):
    run, _ = await carry_out(call("s__echo"), call("s__picture"), mcp=config(s=stand_in(trustReadOnly=trusted)))
    assert [step.results[0].status for step in run.steps[:2]] == statuses


async def test_p4_keys_stay_out_of_servers_and_theirs_out_of_the_record(carry_out, config, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-of-the-model-0001")
    monkeypatch.setenv("SHOP_TOKEN", "token-of-the-shop-02")
    given = {"SHOP_TOKEN": "${SHOP_TOKEN}"}
    run, _ = await carry_out(call("s__environment"), mcp=config(s=stand_in(env=given)), approve="all")
    environment = json.loads(results(run)[0][1])
    assert ("OPENAI_API_KEY" in environment, environment["SHOP_TOKEN"]) == (False, "{{hidden}}")
    assert not any(b"token-of-the" in path.read_bytes() for path in run.path.glob("*.*"))
    with pytest.raises(SetupError, match=r'(?s)"s" did not start.*cannot sign in with \{\{hidden'):
        await carry_out(mcp=config(s=stand_in("broken", env=given)))


async def test_errors_images_stalls_and_deaths_are_observations(carry_out, config):
    calls = [call(f"s__{name}") for name in ("fail", "picture", "stall", "echo", "die", "echo")]
    run, model = await carry_out(*calls, mcp=config(s=stand_in(callSeconds=2)), approve="all")
    statuses, outputs = zip(*results(run), strict=True)
    assert (run.outcome, statuses) == ("done", ("failed", "ok", "failed", "ok", "failed", "failed"))
    expected = [
        "No such order.",
        "cannot be shown",
        "may still take effect",
        "echo",
        "out of memory",
        "nothing was done",
    ]
    assert [words for words, output in zip(expected, outputs, strict=True) if words not in output] == []
    assert len(model.requests[2].messages[-1].frames) == 1


@pytest.mark.parametrize(
    ("server", "cause"),
    [
        ({"command": "no-such-program"}, "no-such-program"),
        (stand_in("endless"), "has no end"),
        (stand_in(includeTools=["ehco"]), "has no tool ehco. It has: echo"),
    ],
)
async def test_a_server_that_cannot_be_used_is_a_wrong_set_up(carry_out, config, server, cause):
    with pytest.raises(SetupError, match=cause):
        await carry_out(mcp=config(good=stand_in(), bad=server))


async def test_a_server_that_never_answers_is_ended(carry_out, config, tmp_path):
    with pytest.raises(SetupError, match="no answer within 1 s"):
        await carry_out(mcp=config(s=stand_in("silent", startSeconds=1)))
    assert not is_running(int((tmp_path / "pid").read_text()))


async def test_nothing_that_a_server_started_outlives_the_run(carry_out, config):
    run, _ = await carry_out(call("s__spawn"), mcp=config(s=stand_in()), approve="all")
    server, child = map(int, results(run)[0][1].split())
    await asyncio.to_thread(until, lambda: not is_running(server) and not is_running(child))


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_nor_a_stop_or_a_kill(config, tmp_path, number):
    model = script(tmp_path, says(call("s__spawn"), call("s__stall")))
    command = Command(tmp_path, "run", "Go.", "--device=none", "--approve=all", "--mcp", config(s=stand_in()), *model)
    command.until(lambda: command.events("intended") == 2)
    command.send(number)
    assert len(command.descendants) == 3  # the server, its child and their watcher
    assert "Traceback" not in command.finish().err


@pytest.mark.parametrize("path", ["/mcp", "/sse"])
async def test_http_with_headers_and_a_server_that_goes_away(carry_out, config, path):
    server, keys = MCPServer("sums", log_level="CRITICAL"), set()

    @server.tool()
    def add(a: int, b: int) -> int:
        return a + b

    inner, gone = server.streamable_http_app() if path == "/mcp" else server.sse_app(), []

    async def app(scope, receive, send):
        if scope["type"] == "http":
            keys.add(dict(scope["headers"]).get(b"authorization"))
            if gone:
                raise ConnectionError
        await inner(scope, receive, send)

    def unplug():
        gone.append(True)

    AppStatus.disable_automatic_graceful_drain()  # or one server's end would end the streams of the next
    listener = socket.create_server(("127.0.0.1", 0))
    web = uvicorn.Server(uvicorn.Config(app, log_config=None, timeout_graceful_shutdown=1))
    entry = {"url": f"http://127.0.0.1:{listener.getsockname()[1]}{path}", "headers": {"Authorization": "Bearer k"}}
    serving = asyncio.create_task(web.serve([listener]))
    try:
        calls = [call("s__add", a=2, b=3), call("unplug"), call("s__add", a=1, b=1)]
        calls = calls if path == "/mcp" else calls[:1]  # over SSE, only the time-out tells
        run, _ = await carry_out(*calls, mcp=config(s=entry), tools=[unplug], approve="all")
    finally:
        web.should_exit = True
        await serving
    assert (results(run)[0], run.outcome, keys) == (("ok", "5"), "done", {b"Bearer k"})
    assert path == "/sse" or "HTTP status 500" in results(run)[2][1]


async def test_an_http_server_that_refuses(carry_out, config, site):
    with pytest.raises(SetupError, match=r"did not start.*401"):
        await carry_out(mcp=config(s={"url": site.add(Response("no", 401), "/mcp")}))


def test_a_file_as_an_editor_saves_it(tmp_path, monkeypatch):
    monkeypatch.setenv("PORT", "81")
    text = """{ // mine
      "inputs": [], "servers": {
        "a": {"type": "stdio", "command": "x", "args": ["${workspaceFolder}", "${NOT_SET:-d}", 3,], "env": {"N": 1}},
        /* remote */ "b": {"type": "http", "url": "http://b.test:${env:PORT}//mcp", "autoApprove": ["all"]},
    }}"""
    (tmp_path / ".vscode").mkdir()
    (path := tmp_path / ".vscode" / "mcp.json").write_text(text)
    a, b = read_servers(path)
    assert (a.args, a.env, a.cwd, b.url) == ((str(tmp_path), "d", "3"), {"N": "1"}, tmp_path, "http://b.test:81//mcp")


@pytest.mark.parametrize(
    ("servers", "cause"),
    [
        ("{", "not valid JSON: line 1"),
        ("{}", "names no MCP server"),
        ('{"a": {"command": "x"}, "a": {"command": "y"}}', "Duplicate key"),
        ('{"a": "x"}', "write it as an object"),
        ('{"a": {}}', 'either "command" or "url"'),
        ('{"a": {"url": "b.test"}}', "must start with http"),
        ('{"a": {"command": "x", "args": "y"}}', "args"),
        ('{"a": {"command": "${NOT_SET}"}}', "NOT_SET is not set"),
        ('{"a": {"command": "${input:key}"}}', "a question that an editor asks"),
    ],
)
def test_a_wrong_file_names_its_fault(servers, cause, tmp_path):
    (path := tmp_path / "mcp.json").write_text(f'{{"mcpServers": {servers}}}')
    with pytest.raises(SetupError, match=cause):
        read_servers(path)
