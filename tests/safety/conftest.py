import inspect
import json

import pytest

import handeye


class Person:
    """Gives its answers in order, then none. A function among them is called first, as if they were thinking."""

    def __init__(self, *answers):
        self.answers = list(answers)
        self.asked = []
        self.offered = []

    async def answer(self, question):
        self.asked.append(question)
        answer = self.answers.pop(0) if self.answers else None
        answer = answer() if callable(answer) else answer
        return await answer if inspect.isawaitable(answer) else answer

    async def approve(self, question, grant):
        self.offered.append(grant)
        answer = await self.answer(question)
        return handeye.Approval(answer) if isinstance(answer, str) else answer

    async def take_over(self, request):
        return bool(await self.answer(request))


def reply(calls):
    """Calls are `(name, arguments)`."""
    written = (json.dumps({"name": name, "arguments": arguments}) for name, arguments in calls)
    return "Action: Go on.\n" + "\n".join(f"<tool_call>{call}</tool_call>" for call in written)


class Driver:
    """Runs batches of calls through a real agent, and then finishes. `"on": LABEL` aims at the element so labelled."""

    def __init__(self, runs_dir):
        self._runs_dir = runs_dir

    async def __call__(self, device, *batches, answers=(), task="Do it.", **settings):
        self.person = Person(*answers)
        batches = (*batches, [("finish", {"status": "success"})])
        self.model = handeye.Scripted([lambda _, batch=batch: reply(map(self._aimed, batch)) for batch in batches])
        options = {"user": self.person, "on_event": self._watch, "runs_dir": self._runs_dir}
        async with handeye.Agent(self.model, **options, **settings) as agent:
            run = await agent.run(task, device)
        assert run.outcome in ("done", "declined"), run.message
        self.results = [result for step in run.steps for result in step.results if result.action.name != "finish"]
        self.rulings = [(result.status, result.ruling.by) for result in self.results]
        return run

    def _watch(self, episode, event):
        self._episode = episode

    def _aimed(self, call):
        name, arguments = call[0], dict(call[1])
        if label := arguments.pop("on", None):
            elements = enumerate(self._episode.observation.elements)
            arguments["element"] = next(n for n, each in elements if each.label == label and each.is_interactive)
        return name, arguments


@pytest.fixture
def drive(tmp_path):
    return Driver(tmp_path / "runs")


@pytest.fixture
def script(tmp_path):
    """Writes batches of calls to a file, and returns the options that have the command line play them."""

    def script(*batches):
        replies = [reply(batch) for batch in (*batches, [("finish", {"status": "success"})])]
        (tmp_path / "script.json").write_text(json.dumps(replies))
        return "--model", f"scripted:{tmp_path / 'script.json'}", "--runs-dir", str(tmp_path / "runs"), "--json"

    return script
