import contextlib
import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from handeye.assembly.settings import Settings
from handeye.assembly.suites import open_suite, training_name
from handeye.core.errors import DeviceError, SetupError
from handeye.core.suites import Place
from handeye.core.trajectory import Task
from handeye.data.references import References
from handeye.devices.browser import sharing
from handeye.devices.browser.logins import login_path
from handeye.evaluation.runner import evaluate
from handeye.fleet import Fleet
from handeye.models.scripted import Scripted
from handeye.suites.answers import ANSWER_ALONE, matches
from handeye.suites.own import hooks
from handeye.suites.own.values import fill, fill_address
from local_site import Response
from suite_trials import finish, play, voting

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture
async def owner():
    async with contextlib.AsyncExitStack() as cleanup:
        yield cleanup


@pytest.fixture
def suite(tmp_path, owner):
    """Opens a suite from its file's text. `code` is hooks.py."""

    def suite(text, code="", name="tasks.yaml", split="", judge=None):
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        (tmp_path / "hooks.py").write_text(f"from pathlib import Path\nHERE = Path(__file__).parent\n{code}")
        return open_suite(f"{tmp_path / name}{split and ':'}{split}", Settings(), judge, owner=owner)

    return suite


def one(**fields):
    return json.dumps({"device": "none", "tasks": [{"id": "t", "instruction": "Do it"} | fields]})


async def instruction(suite, name="t", seed=0):
    environment = suite.environment(Task(instruction="", id=name, seed=seed))
    try:
        return (await environment.reset()).task.instruction.removesuffix(f"\n\n{ANSWER_ALONE}")
    finally:
        await environment.release()


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.yaml", b"- {id: 007, instruction: 'Caf\xc3\xa9?', answer: 1.10, device: none}"),
        (
            "a.jsonl",
            b'\xef\xbb\xbf{"id": "007", "instruction": "Caf\xc3\xa9?", "answer": 1.10, "device": "none"}\r\n\r\n',
        ),
        ("a.CSV", b"My tasks\r\nID;Instruction;Answer;Device;Max steps\r\n;;;;\r\n007;Caf\xc3\xa9?;1.10;none;\r\n"),
    ],
)
async def test_each_format_gives_the_same_task(suite, tmp_path, name, content):
    tasks = suite(content, name=name)
    assert (tasks.task_ids(), await instruction(tasks, "007")) == (["007"], "Café?")
    assert (await play(tasks, "007", [finish("1.1")], tmp_path)).status == "passed"
    assert (await play(tasks, "007", [finish("1.1 or 2")], tmp_path)).status == "failed"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (one(), "nothing says whether it was done"),
        (one(judge="no"), "nothing says whether it was done"),
        (one(anwser="5"), "anwser: unknown name"),
        (one(check="hooks.py:missing"), "has no function missing"),
        (one(check="Yes"), "write a command"),
        (one(check="other.py:f"), "Cannot load"),
        (one(answer="5", parameters={"n": "9..1"}), "is empty"),
        (one(answer="5", parameters={"seed": "1"}), "none of"),
        (one(answer="5", split="test", parameters={"n": {"train": "1"}}), "n has no values"),
        (one(answer="5", solution=[{"type": "x"}]), "need into"),
        ("tasks: [{id: a, instruction: x, answer: y}, {id: a, instruction: x, answer: y}]", "as an earlier one"),
        ("tasks: [{instruction: x, answer: y, answer: z}]", "answer is given twice"),
        ("format: 2\ntasks: [{instruction: x, answer: y}]", "format"),
        ("tasks: []", "no list of tasks"),
        ("tasks: [", "not valid YAML"),
        ("", "must hold names"),
    ],
)
def test_a_wrong_file_is_refused_with_the_cause(suite, text, cause):
    with pytest.raises(SetupError, match=cause):
        suite(text)


async def test_seeds_repeat_and_splits_share_no_values(suite):
    parameters = {"who": {"train": [{"a": "x", "b": "1"}, {"a": "y", "b": "2"}], "test": [{"a": "z", "b": "3"}]}}
    text = one(instruction="{a}{b} {n}", answer="?", parameters=parameters | {"n": "1..99"})
    train = [await instruction(suite(text, split="train"), seed=seed) for seed in range(8)]
    assert train[3] == await instruction(suite(text, split="train"), seed=3)
    assert {each[:2] for each in train} == {"x1", "y2"} and len(set(train)) > 4
    assert (await instruction(suite(text, split="test")))[:2] == "z3"
    with pytest.raises(SetupError, match="Its splits are: test, train"):
        suite(text, split="dev")


def test_training_never_reaches_test_tasks_however_splits_are_written(suite, tmp_path):
    rows, path = "instruction;answer;split\na;x;Train\nb;x;TEST\nc;x;train, dev\n", tmp_path / "a.csv"
    assert suite(rows, name="a.csv", split="TRAIN").task_ids() == ["1", "3"]
    assert training_name(str(path), Settings()) == f"{path}:train"
    path.write_text("instruction,answer,split\na,x,\nb,x,test\n")
    with pytest.raises(SetupError, match="has no split 'train'"):
        open_suite(training_name(str(path), Settings()), Settings())


async def test_parameters_splits_may_be_in_any_case(suite):
    text = one(instruction="{a}", answer="?", parameters={"a": {"Train": "x", "Test": "y"}})
    assert await instruction(suite(text, split="test")) == "y"


def test_a_file_of_another_type_is_named_as_such(suite):
    with pytest.raises(SetupError, match=r"must be a \.yaml"):
        suite("", name="tasks.xlsx")


async def test_a_missing_judge_stops_the_job_only_if_a_planned_task_needs_one(suite, tmp_path):
    suite("instruction,answer,judge,device\na,x,,none\nb,,yes,none\n", name="a.csv")
    path, model = str(tmp_path / "a.csv"), Scripted([finish("x")])
    with pytest.raises(SetupError, match=r"task 2 needs a judge.*--judge"):
        await evaluate(path, model=model, out=tmp_path / "out")
    assert not model.requests and not (tmp_path / "out").exists()
    assert (await evaluate(path, model=model, tasks="1", out=tmp_path / "out")).passed == 1


@pytest.mark.parametrize(
    ("command", "cause"),
    [("grep -q {name} list", r'Write "\$TASK_NAME"'), ('test "$TASK_ANSWER" = 1', "standard input")],
)
async def test_a_command_that_would_not_get_its_value_is_refused(suite, command, cause):
    with pytest.raises(SetupError, match=cause):
        await instruction(suite(one(check=command, parameters={"name": "Ida"})))
    await instruction(suite(one(check='test "${TASK_NAME}${name}" = "${TASK_OTHER:-x}"', parameters={"name": "Ida"})))


@pytest.mark.parametrize("hook", ["hooks.py:sign_in", 'echo "$TASK_PASSWORD $TASK_PIN $KEY" >&2; exit 1'])
async def test_a_failed_hook_leaves_no_password_in_the_records(suite, tmp_path, monkeypatch, hook):
    monkeypatch.setenv("HANDEYE_API_KEY", "opensesame" * 3)
    monkeypatch.setenv("KEY", "opensesame" * 3)
    accounts = [{"name": "ann", "values": {"password": "opensesame-1", "pin": "opensesame-2"}}]
    text = json.loads(one(answer="x", setup=hook)) | {"accounts": accounts}
    suite(json.dumps(text), "def sign_in(password, pin): raise ValueError(password, pin)")
    async with Fleet(str(tmp_path / "tasks.yaml"), {"runs_dir": tmp_path}, model="idle") as fleet:
        rollout = await fleet.roll_out(Task(instruction="", id="t"))
    assert "{{hidden}}" in str(rollout) and "opensesame" not in str(rollout)


async def test_episodes_share_a_browser_but_no_session_and_no_allow_list(suite, owner, site, monkeypatch):
    monkeypatch.setattr(sharing, "MAX_IDLE", 1)
    here, start = f"127.0.0.1:{site.port}", site.add("<h1>App</h1>")
    kept = login_path(start)
    kept.parent.mkdir(parents=True, exist_ok=True)
    kept.write_text(json.dumps({"state": {"cookies": [{"name": "me", "value": "1", "url": start}], "origins": []}}))
    hosts = {"a": here, "b": [here, f"localhost:{site.port}"], "c": [here, "app.test"]}
    rows = [{"id": name, "instruction": "x", "answer": "y", "allow_host": each} for name, each in hosts.items()]
    rows[1]["disposable"] = True
    tasks = suite(json.dumps({"start": start, "tasks": rows}))

    async def visit(name):
        environment = tasks.environment(Task(instruction="", id=name))
        try:
            (browser,) = (await environment.reset()).devices
            cookies = await browser.page.evaluate("[document.cookie, document.cookie = 'seen=1'][0]")
            await browser.page.evaluate(
                "url => fetch(url, {mode: 'no-cors'}).catch(() => {})", f"http://localhost:{site.port}/from-{name}"
            )
            return browser.page.context.browser, cookies
        finally:
            await environment.release()

    try:
        processes, cookies = zip(*[await visit(name) for name in "aabc"], strict=True)
        assert processes[0] is processes[1] is not processes[2]
        assert cookies == ("me=1", "me=1", "", "me=1")
        assert (len(site.hits_of("/from-a")), len(site.hits_of("/from-b"))) == (0, 1)
        assert [each.is_connected() for each in processes[1:]] == [False, True, True]
    finally:
        await owner.aclose()
    assert not any(each.is_connected() for each in processes)


async def test_an_episode_pastes_only_what_it_copied_itself(chromium, site):
    url = site.add("<input value=mine><textarea></textarea><button onclick=navigator.clipboard.writeText(7)>Copy")

    async def pasted(page):
        await page.fill("textarea", "")
        await page.press("textarea", "ControlOrMeta+v")
        await page.evaluate("handeyeClipboard()")  # answered after the paste's own call
        return await page.input_value("textarea")

    async with await chromium.context() as first, await chromium.context() as second:
        for context in (first, second):
            await sharing.give_clipboard(context)
            await (await context.new_page()).goto(url)
        (one,), (other,) = first.pages, second.pages
        await one.press("input", "ControlOrMeta+a")
        await one.press("input", "ControlOrMeta+x")
        assert await pasted(other) == ""
        await other.click("button")
        await one.reload()
        assert (await pasted(one), await pasted(other)) == ("mine", "7")


async def test_a_persons_browser_is_never_disposable(suite, owner, tmp_path):
    suite(one(answer="x", device="browser", disposable=True))
    with pytest.raises(SetupError, match="Leave out profile"):
        await instruction(open_suite(str(tmp_path / "tasks.yaml"), Settings(profile=tmp_path / "mine"), owner=owner))


async def test_values_reach_a_command_only_as_text(suite, tmp_path):
    odd = "'; touch spliced; $(touch spliced) {seed} \"é"
    command = 'printf %s "$TASK_NAME" > name; cat > answer; test -s answer'
    tasks = suite(one(parameters={"name": odd}, check=command))
    assert (await play(tasks, "t", [finish(odd)], tmp_path)).status == "passed"
    assert (tmp_path / "name").read_text() == (tmp_path / "answer").read_text() == odd
    assert not (tmp_path / "spliced").exists()


@settings(max_examples=30, derandomize=True, deadline=None)
@given(st.text(st.characters(codec="utf-8")))
def test_a_value_stays_one_piece(value):
    assert fill("{a} {{password}}", {"a": value}) == value + " {{password}}"
    address = fill_address("{address}/find?q={a}", {"address": "http://app.test:81", "a": value})
    assert not set(address.removeprefix("http://app.test:81/find?q=")) & set("/?#&= ")


@pytest.mark.parametrize(
    ("result", "expected"),
    [
        ("True", ("passed", 1, ())),
        ("False", ("failed", 0, ())),
        ("'No such row'", ("failed", 0, ())),
        ("0.5", ("failed", 0.5, ())),
        ("[True, False]", ("failed", 0.5, (True, False))),
    ],
)
async def test_what_a_function_can_say(suite, tmp_path, result, expected):
    tasks = suite(one(check="hooks.py:done"), f"async def done(answer): return {result} if answer else False")
    verdict = await play(tasks, "t", [finish("x")], tmp_path)
    assert (verdict.status, verdict.score, verdict.checkpoints) == expected


@pytest.mark.parametrize("result", ["None", "1 / 0", "[('a row',)]", "2", "''", "float('nan')", "exit(0)"])
async def test_e2_a_broken_function_is_neither_a_pass_nor_a_failure(suite, tmp_path, result):
    tasks = suite(one(check="hooks.py:done"), f"def done(answer): return {result} if answer else False")
    with pytest.raises(DeviceError, match=":done"):
        await play(tasks, "t", [finish("x")], tmp_path)


@pytest.mark.parametrize("command", ["no-such-program", "echo Traceback >&2; exit 1", "exit 2", "exec sleep 60"])
async def test_e2_a_broken_command_is_neither_a_pass_nor_a_failure(suite, monkeypatch, command):
    monkeypatch.setattr(hooks, "SECONDS", 0.2 if "sleep" in command else 60)
    with pytest.raises(DeviceError, match="broke"):
        await instruction(suite(one(check=command)))


async def test_e3_a_task_that_passes_untouched_is_not_played(suite, tmp_path):
    await instruction(suite(one(check="test -f note")))
    (tmp_path / "note").touch()  # as an earlier episode might
    with pytest.raises(DeviceError, match="passes before the agent has acted"):
        await instruction(suite(one(check="test -f note")))
    await instruction(suite(one(check="test -f note", reset="rm -f note")))


async def test_hooks_run_in_order_and_teardown_follows_a_failed_setup(suite, tmp_path):
    say = "echo {} >> log".format
    task = {"id": "t", "instruction": "x", "answer": "y", "setup": [say("own"), "exit 3"], "teardown": say("last")}
    with pytest.raises(DeviceError, match="exit status 3"):
        await instruction(suite(json.dumps({"reset": say("reset"), "setup": say("shared"), "tasks": [task]})))
    assert (tmp_path / "log").read_text().split() == ["reset", "shared", "own", "last"]


async def test_e4_a_setup_gives_the_prompt_and_the_check_the_devices_date(suite, tmp_path):
    code = "def today(devices): return {'today': f'{devices[0].world.now:%Y-%m-%d}'}"
    tasks = suite(
        one(device="sandbox:phone", setup="hooks.py:today", instruction="Say {today}", answer="{today}"), code
    )
    date = (await instruction(tasks)).removeprefix("Say ")
    assert (await play(tasks, "t", [finish(date)], tmp_path)).status == "passed"


@pytest.mark.parametrize(("fields", "expected"), [({}, False), ({"disposable": "yes"}, True)])
async def test_a_device_is_disposable_only_if_the_file_says_so(suite, fields, expected):
    environment = suite(one(answer="x", **fields)).environment(Task(instruction="", id="t"))
    assert (await environment.reset()).devices[0].info.disposable is expected
    await environment.release()


async def test_the_judge_gets_the_criteria(suite, tmp_path):
    judge = voting("passed")
    tasks = suite(one(judge="It names {n}.", parameters={"n": "Oslo"}), judge=judge)
    assert (await play(tasks, "t", [finish("Oslo")], tmp_path)).status == "passed"
    assert len(judge.requests) == 5 and "It names Oslo." in judge.requests[0].messages[0].text
    with pytest.raises(SetupError, match="--judge"):
        await instruction(suite(one(judge=True)))


async def test_e3_a_judge_cannot_pass_an_idle_agent(suite, tmp_path):
    with pytest.raises(DeviceError, match="passed with nothing done"):
        await play(suite(one(judge=True), judge=voting("passed")), "t", [finish(None)], tmp_path)


async def test_e2_an_app_that_went_down_is_not_the_agents_failure(suite, site, tmp_path):
    place = Place(machine="app", address=site.add(Response(status=502)))
    with pytest.raises(DeviceError, match="502"):
        await play(suite(one(answer="x")), "t", [finish("y")], tmp_path, place)


async def test_each_episode_has_an_account_to_itself(suite, tmp_path):
    code = """
import time
def sign_in(account, pin):
    (HERE / account).mkdir()
    time.sleep(0.05)
def sign_out(account): (HERE / account).rmdir()
"""
    accounts = [{"name": name, "values": {"pin": "1"}} for name in ("ann", "bob")]
    text = json.loads(one(instruction="Say {account}", answer="{account}")) | {"accounts": accounts}
    suite(json.dumps(text | {"setup": "hooks.py:sign_in", "teardown": "hooks.py:sign_out"}), code)
    model = Scripted([lambda request: finish("ann" if "Say ann" in str(request.messages) else "bob")] * 6)
    score = await evaluate(str(tmp_path / "tasks.yaml"), model=model, episodes=6, parallel=6, out=tmp_path / "out")
    assert (score.passed, score.env_error) == (6, 0)
    assert {"Say ann" in str(request.messages) for request in model.requests} == {True, False}


@pytest.mark.parametrize(
    ("answer", "expected", "is_right"),
    [
        (' "LISBON." ', "Lisbon", True),
        ("Lisbon or Porto", "Lisbon", False),
        ("It costs $1,200.00", "1200", True),
        ("12 orders are not shipped", "12", True),
        ("It isn't 12", "12", False),
        ("More than $12", "12", False),
        ("12 million", "12", False),
        ("12+", "12", False),
        ("Shelf B12", "12", False),
        ("-$5", "5", False),
        (".5", "5", False),
        ("1,5", "15", False),
        ("7", "007", False),
        ("C", "C++", False),
        ("", ".", False),
    ],
)
def test_an_expected_answer(answer, expected, is_right):
    assert matches(answer, expected) is is_right


async def test_e3_the_library_example_passes_for_its_solutions_and_fails_untouched(tmp_path):
    folder = shutil.copytree(EXAMPLES / "library", tmp_path / "library", ignore=shutil.ignore_patterns("data"))
    with subprocess.Popen([sys.executable, folder / "app.py", "0"], stdout=subprocess.PIPE, text=True) as app:
        try:
            lines = (folder / "tasks.yaml").read_text().replace("http://127.0.0.1:8701", app.stdout.readline().strip())
            (folder / "tasks.yaml").write_text("\n".join(line for line in lines.split("\n") if ":870" not in line))
            score = await evaluate(f"{folder}/tasks.yaml:test", model="reference", out=tmp_path / "out")
        finally:
            app.terminate()
    assert (score.episodes, score.passed) == (5, 5)  # each was also checked before its first step


async def test_the_phone_example_plays_on_a_leased_phone(owner, tmp_path):
    tasks = open_suite(str(EXAMPLES / "phone" / "tasks.yaml"), Settings(), voting("failed"), owner=owner)
    place = Place(machine="phone", device="sandbox:phone")
    assert tasks.needs(Task(instruction="", id="timer")).kind == "android"
    assert (await play(tasks, "timer", [finish(None)], tmp_path, place)).status == "failed"


async def test_solutions_become_data_on_a_leased_instance(suite, tmp_path):
    task = one(instruction="Say {pin}", answer="{pin}", solution=[{"answer": "{pin}"}])
    suite(json.dumps(json.loads(task) | {"instances": [{"values": {"pin": "77"}}]}))
    async with References(suite=str(tmp_path / "tasks.yaml")).opened() as make:
        (made,) = await make([Task(instruction="", id="t", seed=0)])
    assert made.task.instruction == f"Say 77\n\n{ANSWER_ALONE}"
