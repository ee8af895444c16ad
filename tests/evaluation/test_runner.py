import asyncio
import json
import resource
import signal
import socket
from collections import Counter

import pytest
from typer.testing import CliRunner

import handeye
from commands import Command, script
from handeye import Scripted, SetupError
from handeye.cli import app
from handeye.core import registry
from handeye.core.errors import DeviceError, ModelUnavailable, VerifierError
from handeye.core.files import DRAFT_PREFIX
from handeye.core.protocols import Lease
from handeye.core.suites import Needs, Published, Suite
from handeye.core.trajectory import Verdict
from handeye.devices.none import NoScreen
from handeye.evaluation.folder import append_line
from handeye.evaluation.plan import plan
from handeye.evaluation.stored import load_evaluation
from handeye.fleet import rollouts
from playing import FINISH, Answering, call, says, text_of


class Quiz(Suite):
    """A user's own suite, whose tasks are named for where they break."""

    max_steps, version = 3, "1"

    def __init__(self):
        self.broken = True
        self.released = []

    def task_ids(self):
        return ["easy", "hard", "reset", "observe", "evaluate", "release"]

    def environment(self, task, place=None):
        return Question(self, task)

    def published(self, model):
        settings = {"temperature": 0, "top_k": 7, "max_steps": 8}
        return (
            Published(source="a paper", score=0.7, settings=settings, differences=("Its own.",))
            if model == "answering"
            else None
        )

    async def close(self):
        pass


class Question(NoScreen):
    def __init__(self, quiz, task):
        super().__init__()
        self.quiz, self.task = quiz, task

    def break_at(self, place):
        if self.quiz.broken and self.task.id == place:
            raise DeviceError(f"broke at {place}")

    async def reset(self):
        self.break_at("reset")
        return Lease(self.task.model_copy(update={"instruction": f"Answer the {self.task.id} one."}), [self])

    async def observe(self):
        self.break_at("observe")
        return await super().observe()

    async def is_over(self):
        return False

    async def evaluate(self, trajectory):
        self.break_at("evaluate")
        right = self.task.id != "hard"
        return Verdict(status="passed" if right else "failed", score=right)

    async def release(self):
        self.quiz.released.append(self.task.id)
        self.break_at("release")


@pytest.fixture
def quiz(monkeypatch):
    quiz, load = Quiz(), registry.load

    def opener(*_):
        return quiz

    monkeypatch.setattr(registry, "load", lambda kind, name: opener if name == "quiz" else load(kind, name))
    return quiz


@pytest.fixture
def evaluate(quiz, tmp_path):
    return lambda **options: handeye.evaluate(
        "quiz", **{"model": Answering(lambda _: FINISH), "out": tmp_path} | options
    )


def lines(folder):
    path = folder / "results.jsonl"
    return [json.loads(line) for line in path.read_text().split("\n")[:-1]] if path.exists() else []


async def test_e2_environment_errors_are_their_own_outcome_and_only_they_are_tried_again(evaluate, quiz, tmp_path):
    score = await evaluate()
    assert (score.episodes, score.passed, score.failed, score.env_error) == (6, 2, 1, 3)
    assert (score.success_rate, score.success_rate_without_env_errors) == (2 / 6, 2 / 3)
    assert sorted(quiz.released) == sorted([*quiz.task_ids(), *["evaluate", "observe", "reset"] * 2])  # three tries
    quiz.broken, quiz.released = False, []
    score = await evaluate()
    assert (score.episodes, score.passed, score.failed, score.env_error) == (6, 5, 1, 0)
    assert score.passed_on_retry == 3
    assert sorted(quiz.released) == ["evaluate", "observe", "reset"]
    assert json.loads((tmp_path / "score.json").read_text())["passed"] == 5
    assert load_evaluation(tmp_path).score == score


@pytest.mark.parametrize(
    ("faults", "status", "plays"),
    [
        ([VerifierError("flaky")] * 2, "failed", 1),
        ([VerifierError("no such file")] * 3, "env_error", 1),
        ([KeyError("total")], "env_error", 1),
        ([KeyError("the device has died")], "failed", 2),
    ],
)
async def test_e2_a_verifier_that_breaks_gives_the_agent_no_second_chance(
    evaluate, quiz, monkeypatch, faults, status, plays
):
    check, left = Question.evaluate, [*faults]

    async def fragile(self, trajectory):
        if not left:
            return await check(self, trajectory)
        if "died" in str(left[0]):
            self.task = self.task.model_copy(update={"id": "observe"})
        raise left.pop()

    monkeypatch.setattr(Question, "evaluate", fragile)
    monkeypatch.setattr(rollouts, "RECHECK_SECONDS", 0)
    await evaluate(tasks="hard")
    resumed = await evaluate(tasks="hard")
    assert (getattr(resumed, status), resumed.unchecked, len(quiz.released)) == (1, status == "env_error", plays)


async def test_the_breakdown_by_device_is_by_the_one_played(tmp_path):
    score = await handeye.evaluate("sandbox:undrawn", model="idle", tasks="mail.star", episodes=6, out=tmp_path)
    played = Counter(handeye.load_run(tmp_path / line["run"]).settings["device"][0] for line in lines(tmp_path))
    assert len(played) > 1
    assert {device: rate.episodes for device, rate in score.breakdowns["device"].items()} == played
    assert handeye.compare(*[load_evaluation(tmp_path)] * 2).breakdowns["device"].keys() == played.keys()


async def test_each_result_leads_to_its_judged_run(evaluate, tmp_path):
    await evaluate(tasks="hard")
    (result,) = lines(tmp_path)
    run = handeye.load_run(tmp_path / result["run"])
    assert (run.outcome, run.verified, run.settings["max_steps"]) == ("done", False, 3)


async def test_parallel_episodes_overlap_up_to_the_limit(evaluate):
    together, inside, most = asyncio.Barrier(3), set(), []

    async def meet(request):
        inside.add(asyncio.current_task())
        most.append(len(inside))
        await asyncio.wait_for(together.wait(), 20)
        inside.remove(asyncio.current_task())
        return FINISH

    score = await evaluate(model=Answering(meet), tasks="easy", episodes=9, parallel=3)
    assert (score.passed, max(most)) == (9, 3)


async def test_functions_are_offered_as_tools(evaluate):
    @handeye.tool(read_only=True)
    def hint():
        return "look left"

    model = Scripted([says(call("hint")), FINISH])
    await evaluate(model=model, tasks="easy", tools=[hint])
    assert "look left" in text_of(model.requests[1])


@pytest.mark.parametrize(
    "change", [{"seed": 1}, {"temperature": 1}, {"max_steps": 9}, {"episodes": 2}, {"tasks": "hard"}]
)
async def test_e1_other_settings_are_refused_by_name(evaluate, tmp_path, change):
    await evaluate(tasks="easy")
    with pytest.raises(SetupError, match=f"{next(iter(change))} was"):
        await evaluate(**{"tasks": "easy"} | change)
    assert len(lines(tmp_path)) == 1


async def test_e1_a_manifest_runs_again_as_a_config_from_anywhere(tmp_path, monkeypatch, caplog):
    monkeypatch.chdir(tmp_path)
    (prompt := tmp_path / "prompt.txt").write_text("Be good.")
    options = {"tasks": "clock.*", "episodes": 2, "seed": 4, "temperature": 0.3, "system_prompt": "prompt.txt"}
    first = await handeye.evaluate("sandbox:undrawn", model="idle", out="first", **options)
    monkeypatch.chdir(first.path)
    await handeye.evaluate(config="manifest.json", out="../again")
    before, again = load_evaluation(first.path), load_evaluation("../again")
    assert (again.manifest, caplog.text) == (before.manifest, "")
    assert {(each.task, each.seed) for each in again.results} == {(each.task, each.seed) for each in before.results}
    prompt.write_text("Be better.")
    with pytest.raises(SetupError, match="contents of system_prompt was"):
        await handeye.evaluate(config="manifest.json", out=".")
    await handeye.evaluate(config="manifest.json", model="reference", episodes=1, out="../other")
    assert 'model was "idle", now "reference"' in caplog.text
    assert "system_prompt" not in load_evaluation("../other").manifest.contents


@pytest.mark.parametrize("file", ["model.safetensors", "generation_config.json"])
async def test_e1_an_evaluation_is_not_resumed_on_another_checkpoint(evaluate, tmp_path, monkeypatch, file):
    model = Answering(lambda _: FINISH)
    model.name = "starter"
    monkeypatch.setattr("handeye.models.cards.STARTER", tmp_path)
    (tmp_path / file).write_bytes(b"first")
    await evaluate(model=model, tasks="easy", out=tmp_path / "out")
    (tmp_path / file).write_bytes(b"later")
    with pytest.raises(SetupError, match="contents of model was"):
        await evaluate(model=model, tasks="easy", out=tmp_path / "out")


@pytest.mark.parametrize("manifest", ['{"stage": "references", "suite_version": "1"}', '{"training": "sft"}'])
async def test_another_kind_of_job_is_no_evaluation(tmp_path, manifest):
    (tmp_path / "manifest.json").write_text(manifest)
    with pytest.raises(SetupError, match="is not an evaluation"):
        load_evaluation(tmp_path)
    with pytest.raises(SetupError, match="not the manifest of an evaluation"):
        await handeye.evaluate(config=tmp_path)


async def test_a_toml_config_may_name_the_whole_job(evaluate, tmp_path):
    (config := tmp_path / "job.toml").write_text('suite = "quiz"\ntask = "easy"\nepisodes = 2\nmax-steps = 2')
    score = await handeye.evaluate(config=config, model=Answering(lambda _: FINISH), out=tmp_path / "out")
    assert (score.passed, load_evaluation(score.path).manifest.settings["max_steps"]) == (2, 2)
    with pytest.raises(SetupError, match="given its model in Python"):
        await handeye.evaluate(config=score.path / "manifest.json")


@pytest.mark.parametrize(
    ("text", "cause"),
    [("[", "damaged"), ("{}", "not the manifest"), ('{"suite_version": "", "format": 9}', "format 9")],
)
async def test_a_manifest_that_cannot_be_read_says_why(tmp_path, text, cause):
    (tmp_path / "manifest.json").write_text(text)
    with pytest.raises(SetupError, match=cause):
        await handeye.evaluate(config=tmp_path)


async def test_e1_the_published_protocol_applies_its_settings_and_names_what_differs(evaluate, tmp_path):
    (tmp_path / "theirs.py").write_text('raise SystemExit\nPROMPT = """ Their words. """.strip()\nMADE = f"{1}"')
    requests = []
    model = Answering(lambda request: requests.append(request) or FINISH)
    options = {"model": model, "protocol": "published", "tasks": "easy", "out": tmp_path / "out"}
    with pytest.raises(SetupError, match="upstream's prompt"):
        await evaluate(**options)
    with pytest.raises(SetupError, match=r"That file has: PROMPT\."):
        await evaluate(**options, system_prompt=tmp_path / "theirs.py:MADE")
    with pytest.raises(SetupError, match="no published settings of idle"):
        await evaluate(**options | {"model": "idle"})
    score = await evaluate(**options, system_prompt=tmp_path / "theirs.py:PROMPT", temperature=0.5, max_images=2)
    (request,) = requests
    assert (request.messages[0].text, request.sampling.top_k, request.sampling.temperature) == ("Their words.", 7, 0.5)
    assert load_evaluation(score.path).manifest.settings["aids"] is False
    assert (score.published.score, *score.published.differences[:4]) == (
        0.7,
        "temperature is 0.5, and was 0.0.",
        "max_images is 2, and was 5.",
        "Only 1 of the 6 tasks are played.",
        "Its own.",
    )


def test_prepare_fetches_and_then_checks_each_machine_that_tasks_could_lease(quiz, tmp_path):
    seen = []

    async def fetch(detail):
        seen.append(detail)
        return ["Fetched."]

    async def check(place):
        seen.append(place.machine)
        if place.machine == "b" and quiz.broken:
            raise DeviceError("No such app.")

    def prepare(*options):
        result = CliRunner().invoke(app, ["eval", "quiz:part", "--prepare", "--json", *options])
        return result.exit_code, json.loads(result.stdout)

    quiz.check, quiz.needs = check, lambda task: Needs(kind="rig")
    registry.load("suite", "quiz").fetch = fetch
    machines = {"a": "rig", "b": "rig", "c": "other"}
    (file := tmp_path / "fleet.toml").write_text(
        "".join(f'[[machine]]\nname="{n}"\nkind="{k}"\n' for n, k in machines.items())
    )
    status, found = prepare("--inventory", str(file))
    assert (status, found["files"], seen[0], sorted(seen[1:])) == (1, ["Fetched."], "part", ["a", "b"])
    assert [problem.endswith("No such app.") for problem in found["problems"]] == [True]
    quiz.broken = False
    assert prepare("--inventory", str(file))[0] == 0
    assert 'kind "rig"' in prepare()[1]["problems"][0]


async def test_a_folder_in_use_is_refused(evaluate):
    async def try_meanwhile(request):
        with pytest.raises(SetupError, match="Another evaluation"):
            await evaluate(tasks="easy")
        return FINISH

    assert (await evaluate(model=Answering(try_meanwhile), tasks="easy")).outcomes == {"done": 1}


async def test_a_torn_last_line_is_run_again(evaluate, tmp_path):
    await evaluate(tasks="easy", episodes=3)
    (tmp_path / "results.jsonl").write_bytes((tmp_path / "results.jsonl").read_bytes()[:-9])
    assert (await evaluate(tasks="easy", episodes=3, parallel=1)).passed == 3
    assert sorted(result["seed"] for result in lines(tmp_path)) == [0, 1, 2]


async def test_a_job_that_goes_on_clears_the_drafts_that_a_kill_left(evaluate, tmp_path):
    await evaluate(tasks="easy")
    (draft := tmp_path / f"{DRAFT_PREFIX}killed" / "unfinished").mkdir(parents=True)
    (draft / "report.html").write_text("half")
    await evaluate(tasks="easy")
    assert not draft.parent.exists()


async def test_a_line_that_finds_no_room_does_not_damage_the_next(evaluate, tmp_path):
    await evaluate(tasks="easy")
    (result,), usual = load_evaluation(tmp_path).results, resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, ((tmp_path / "results.jsonl").stat().st_size + 9, usual[1]))
    try:
        with pytest.raises(OSError, match="too large"):
            append_line(tmp_path, result)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)
    append_line(tmp_path, result)
    assert len(lines(tmp_path)) == 2


async def test_an_unreachable_model_aborts_rather_than_scores(evaluate, tmp_path):
    with socket.socket() as unserved:
        unserved.bind(("127.0.0.1", 0))
        with pytest.raises(ModelUnavailable):
            await evaluate(model="any", base_url=f"http://127.0.0.1:{unserved.getsockname()[1]}/v1", tasks="easy")
    assert lines(tmp_path) == []
    assert not (tmp_path / "score.json").exists()


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT], ids=["kill-9", "ctrl-c"])
def test_e2_a_stopped_evaluation_resumes_without_duplicates(tmp_path, stop):
    job = ("eval", "miniwob", "--task", "click-test", "--episodes", 8, "--parallel", 2, "--out", "out", "--json")
    first = Command(tmp_path, *job, *script(tmp_path, *[FINISH] * 8))
    first.until(lambda: len(lines(tmp_path / "out")) >= 2)
    first.send(stop, group=stop == signal.SIGINT)
    assert first.finish().status == {signal.SIGKILL: -9, signal.SIGINT: 1}[stop]
    assert "Traceback" not in first.err
    kept = lines(tmp_path / "out")
    assert len(kept) < 8
    second = Command(tmp_path, *job, *script(tmp_path, *[FINISH] * 8)).finish()
    expected = {"episodes": 8, "passed": 0, "failed": 8, "env_error": 0, "success_rate": 0}
    assert (second.status, second.json | expected) == (0, second.json)
    assert lines(tmp_path / "out")[: len(kept)] == kept
    assert sorted(result["seed"] for result in lines(tmp_path / "out")) == list(range(8))


def test_every_task_comes_once_before_any_comes_again():
    tasks = plan("s", ["a1", "a2", "a3", "b"], ["a*"], 5, seed=7)
    assert sorted((task.id, task.seed) for task in tasks[:3]) == [("a1", 7), ("a2", 7), ("a3", 7)]
    assert [task.seed for task in tasks[3:]] == [8, 8]
    assert tasks == plan("s", ["a1", "a2", "a3", "b"], ["a*"], 5, seed=7)
