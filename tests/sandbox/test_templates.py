"""What must hold for every app and every template."""

import re
import zlib
from dataclasses import replace

import pytest

import monkey
from handeye.agent.replay.words import whole
from handeye.sandbox import people
from handeye.sandbox.app import APPS
from handeye.sandbox.device import Sandbox
from handeye.sandbox.systems import trouble
from handeye.sandbox.tasks.check import _attempt, check
from handeye.sandbox.tasks.problem import written
from handeye.sandbox.tasks.suite import SandboxSuite, Selection
from handeye.sandbox.tasks.templates import TEMPLATES
from handeye.sandbox.world import Variant, World

LONG = sorted(name for name, template in TEMPLATES.items() if "long" in template.tags)
SHORT = sorted(TEMPLATES.keys() - LONG)
DRAWN = {"phone": "contacts.delete", "desktop": "contacts.favourite", "web": "contacts.find_email"}


def seed_for(name):
    return zlib.crc32(name.encode()) % 20


def untold(told, steps):
    """Addresses and queries that a reference typed, though no instruction, note, tool or user had given them."""
    for result in (result for step in steps for result in step.results):
        action = result.action
        is_looked_up = action.name == "type" and ("@" in action.text or "in search" in result.target.states)
        if is_looked_up and action.text.casefold() not in told.casefold():
            yield action.text
        told += f" {result.output} {action.text if action.name == 'note' else ''}"


@pytest.mark.parametrize("name", [*SHORT, LONG[0]])
async def test_the_reference_passes_and_wrong_attempts_fail(name):
    findings = await check(TEMPLATES[name], seed_for(name), Selection())
    assert not findings.faults
    assert findings.trials >= 7
    assert not list(untold(Selection().pose(TEMPLATES[name], seed_for(name)).instruction, findings.steps))


@pytest.mark.parametrize("name", LONG)
async def test_a_long_task_takes_the_reference_over_100_steps(name):
    assert len(LONG) >= 5
    verdict, steps = await _attempt(Selection().pose(TEMPLATES[name], seed_for(name)), None)
    assert verdict.status == "passed"
    assert len(steps) > 100


@pytest.mark.parametrize(("device", "name"), DRAWN.items())
async def test_so_they_do_through_frames_and_points(renderer, device, name):
    findings = await check(TEMPLATES[name], seed_for(name), Selection(device), renderer)
    assert not findings.faults
    assert all(step.observation.frame for step in findings.steps)


async def test_the_check_finds_a_verifier_that_accepts_the_wrong_target():
    sound = TEMPLATES["contacts.delete"]
    lax = replace(sound, build=lambda scene: (subtask := sound.build(scene)).versus(subtask))
    assert "the wrong target passed" in " ".join((await check(lax, 0, Selection())).faults)


@pytest.mark.parametrize(("app", "kind"), [(name, kind) for name in sorted(APPS) for kind in APPS[name].devices])
async def test_random_actions_crash_no_app(app, kind):
    device = Sandbox(kind, seed=seed_for(app + kind), start=app, draw=False)
    trouble.schedule(device.world, device.system.interface, ["popup", "advert", "permission", "network", "crash"])
    seen = await monkey.wander(device, app + kind, 40, app)
    assert len({each.elements for each in seen}) > 3


def test_the_splits_share_no_template_world_or_word():
    train, test = (set(SandboxSuite(f"{split},undrawn").task_ids()) for split in ("train", "test"))
    assert train and test and not train & test
    assert train | test == set(TEMPLATES)
    for language in ("en", "zh"):
        worlds = [[World(Variant.of(seed, split, language)) for seed in range(5)] for split in ("train", "test")]
        assert not {each.variant.start for each in worlds[0]} & {each.variant.start for each in worlds[1]}
        ours, theirs = (
            {word for each in side for text in names_and_cities(each) for word in text.split()} for side in worlds
        )
        assert not ours & theirs


def names_and_cities(world):
    return [*people.names(world, world.rng("names"), 50), *people.cities(world)]


async def test_nothing_that_an_agent_is_given_depends_on_the_verifier():
    """The first world alone makes the screen; and neither it nor the instruction has the answer or a hidden fact."""
    selection = Selection(draw=False)
    for name in SHORT:
        problem = selection.pose(TEMPLATES[name], seed_for(name))
        subtask, kind = problem.subtask, problem.devices[0]
        seen = await Sandbox(kind, problem.first.fork(), draw=False).observe()
        assert seen == await Sandbox(kind, World.from_json(problem.first.to_json()), draw=False).observe()
        assert name not in problem.first.to_json() + problem.instruction
        for fact in subtask.facts:
            assert not re.search(whole(fact.answer), problem.instruction), name  # the size S is in "Shop"
        if isinstance(subtask.answer, str) and "ranking" not in TEMPLATES[name].tags:
            assert written(subtask.answer) not in [each.label for each in seen.elements], name


def test_one_seed_gives_tasks_in_both_languages():
    languages = [Selection().pose(TEMPLATES[name], 0).first.variant.language for name in SHORT[::5]]
    assert 0.15 < languages.count("zh") / len(languages) < 0.45
    assert Selection(language="en").pose(TEMPLATES[SHORT[0]], 0).first.variant == Variant.of(0, "test", "en")


async def test_the_reference_batches_what_it_has_seen_and_looks_before_it_finishes():
    def names(findings):
        return [[action.name for action in step.decision.actions] for step in findings.steps]

    english = Selection(language="en")
    assert names(await check(TEMPLATES["sheets.new_price"], 0, english))[-2:] == [
        ["click", "type", "click"],
        ["finish"],
    ]
    assert names(await check(TEMPLATES["contacts.find_email"], 0, english))[-1] == ["note", "finish"]


async def test_observations_and_targets_show_no_key_that_solutions_use():
    findings = await check(TEMPLATES["contacts.change_number"], 1, Selection(language="zh"))
    shown = [step.observation.model_dump_json() for step in findings.steps]
    shown += [result.model_dump_json() for step in findings.steps for result in step.results]
    assert len(findings.steps) > 3
    assert not re.search(r"Contact \d|Save|contacts \d", " ".join(shown))
