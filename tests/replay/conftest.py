import re

import pytest

import handeye
from playing import Answering, call, says


def reader(*steps):
    """A model that takes these steps. Each is (name, label, arguments); the label is looked up in the prompt's list."""
    left, screen = list(steps), []

    def listen(episode, event):
        screen[:] = episode.observation.elements

    def answer(request):
        name, label, arguments = left.pop(0)
        if label:
            matches = [number for number, each in enumerate(screen) if re.match(label, each.label)]
            arguments = arguments | {"element": max(matches, key=lambda number: screen[number].is_interactive)}
        return says(call(name, **arguments))

    return {"model": Answering(answer), "dialect": "handeye", "on_event": listen}


@pytest.fixture
def model():
    return reader


@pytest.fixture
def record(tmp_path):
    """A successful run of some steps, which ends with the answer."""

    async def record(task, device, *steps, answer=None, **options):
        ending = ("finish", "", {"status": "success", "answer": answer})
        async with handeye.Agent(**reader(*steps, ending), runs_dir=tmp_path / "runs", **options) as agent:
            run = await agent.run(task, device)
        assert run.outcome == "done", run.message
        assert all(result.status == "ok" for step in run.steps for result in step.results)
        return run

    return record
