import asyncio
import contextlib

import pytest

from assisting import DESKTOP, PHONE, Script, finish, step
from handeye.assistant.watch import Assistant
from handeye.core.errors import SetupError
from handeye.core.protocols import Approval
from handeye.tools.functions import Tool
from playing import call, says


def saying(*replies):
    left = iter(replies)

    async def act(_):
        return next(left)

    return act


def drafting(*drafts):
    left = iter(drafts)
    return lambda _: {"summary": "A plan.", "steps": next(left)}


def assistant_of(inbox, model, device="none", **options):
    return Assistant(inbox, model, device=device, draw=False, runs_dir=inbox.home.parent / "runs", **options)


async def test_independent_steps_run_at_once_on_displays_of_their_own(inbox):
    meeting, displays = asyncio.Barrier(3), set()

    async def meet(_):
        await asyncio.wait_for(meeting.wait(), 30)
        displays.update(assistant.displays.sandbox.world.interfaces)
        return finish(True, "42")

    steps = [step("a", "notes"), step("b", "mail"), step("c", "sheets", DESKTOP), step("d", "notes", after=["a", "c"])]
    model = Script(drafting(steps), {"a": meet, "b": meet, "c": meet, "d": saying(finish(True, "84"))})
    async with assistant_of(inbox, model, [PHONE, DESKTOP]) as assistant:
        plan = await assistant.pursue("Add them up.")
    assert (plan.state, displays) == ("done", {"phone2", "phone3", "desktop2"})
    assert '- a: "42"\n- c: "42"' in model.texts[-1]


async def test_files_pass_on_and_a_failure_is_planned_around(inbox):
    first = [
        step("make", "x", "none"),
        step("use", "x", "none", after=["make"]),
        step("end", "x", "none", after=["use"]),
    ]
    legs = {
        "make": saying(says(call("write_file", path="sum.txt", text="forty-two")), finish(True)),
        "use": saying(finish(False, "No such menu.")),
        "again": saying(says(call("read_file", path="sum.txt")), finish(True, "Read.")),
    }
    wrong = [step("again", "x", "none", after=["use"])]
    model = Script(drafting(first, wrong, [step("again", "x", "none", after=["make"])]), legs)
    async with assistant_of(inbox, model) as assistant:
        plan = await assistant.pursue("Pass it on.")
    assert (plan.state, plan.attempt, plan.result) == ("done", 2, "again: Read.")
    assert any("No such menu." in text and "neither listed before it nor done" in text for text in model.texts)
    assert "forty-two" in model.texts[-1]


async def test_a_goal_that_keeps_failing_ends_as_failed(inbox):
    names = "abc"
    model = Script(drafting(*([step(n, "x", "none")] for n in names)), {n: saying(finish(False)) for n in names})
    async with assistant_of(inbox, model) as assistant:
        assert (await assistant.pursue("Try.")).state == "failed"
        with pytest.raises(SetupError, match="1 to 4,000"):
            await assistant.pursue(" ")


async def test_what_may_have_been_sent_is_asked_about_even_when_all_is_approved(inbox):
    sent, asked, is_sent = [], [], asyncio.Event()

    async def wire():
        """Wire money."""
        sent.append(1)
        is_sent.set()
        await asyncio.Future()

    class Person:
        async def approve(self, question, grant):
            asked.append(question)
            return Approval("no")

    model = Script(drafting([step("a", "x", "none")]), {"a": saying(*[says(call("wire"))] * 2, finish(False))})
    model.is_blind = True
    async with assistant_of(inbox, model, tools=[Tool(wire)], approve="all", user=Person()) as assistant:
        stopped = asyncio.create_task(assistant.pursue("Wire it."))
        await is_sent.wait()
        stopped.cancel()
        with contextlib.suppress(asyncio.CancelledError):
            await stopped
        plan = await assistant.pursue("Wire it.")
        with pytest.raises(SetupError, match="--approve all"):
            await assistant.watch()
    assert (plan.id, plan.state, sent) == (1, "failed", [1])
    assert ["may have happened already" in question for question in asked] == [True]


async def test_a_limit_on_paying_that_each_step_would_renew_is_refused(inbox):
    async with assistant_of(inbox, Script(), grant="site:shop.test,pay=50 USD") as assistant:
        with pytest.raises(SetupError, match="holds for one run"):
            await assistant.pursue("Shop.")


async def test_a_code_from_a_tool_reaches_neither_the_model_nor_the_disk(inbox, tmp_path):
    def mail() -> str:
        """Read the mail."""
        return '[{"text": "Your verification code:\\n\\n739104"}, {"text": "Invoice 4821"}]'

    model = Script(drafting([step("a", "x", "none")]), {"a": saying(says(call("mail")), finish(True))})
    async with assistant_of(inbox, model, tools=[Tool(mail, read_only=True)]) as assistant:
        await assistant.pursue("Read my mail.")
    assert "{{hidden}}" in model.texts[-1]
    assert "Invoice 4821" in model.texts[-1]
    assert not any(b"739104" in path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())
