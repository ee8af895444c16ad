"""The sandbox's phone tasks, solved through adb. ANDROID_TEST_TASKS says how many."""

import dataclasses
import functools
import os

import pytest

import handeye
from android_rig.displays import Display
from handeye.core.trajectory import Task
from handeye.sandbox import catalog
from handeye.sandbox.tasks.reference import Reference
from handeye.sandbox.tasks.suite import Attempt, Selection


@functools.cache
def spread(count):
    """Tasks for a phone alone, taken evenly from all the apps."""
    catalog.load()
    selection = Selection("phone")
    problems = ((template.id, selection.pose(template, 0)) for template in selection.templates())
    fitting = [(name, each) for name, each in problems if list(each.devices) == ["phone"] and not each.needs_shell]
    return [fitting[index * len(fitting) // count] for index in range(count)]


@pytest.mark.parametrize("index", range(COUNT := int(os.environ.get("ANDROID_TEST_TASKS", 2))))
async def test_a_sandbox_task_passes_through_adb(phone, phone_renderer, connect, tmp_path, index):
    name, problem = spread(COUNT)[index]
    attempt = Attempt(Task(id=name, instruction=""), problem, phone_renderer)
    lease = await attempt.reset()
    phone.displays[0] = Display(attempt.devices[0])
    await phone.displays[0].refresh()
    reference = Reference(problem, attempt.devices, by_point=True)
    lease = dataclasses.replace(lease, devices=[await connect(name="phone", disposable=True)], reference=reference)
    async with handeye.Agent("reference", runs_dir=tmp_path, max_steps=150) as agent:
        run = (await agent.play(lease)).trajectory()
    verdict = await attempt.evaluate(run)
    assert verdict.status == "passed", (name, run.outcome, run.message, verdict.reason)
