"""A flight is cancelled."""

import shutil
from collections import Counter

import pytest

from assisting import Flight, Script, after_each_write, proposed, step, watching
from handeye.assistant import triage
from handeye.assistant.inbox import Inbox
from handeye.assistant.records import Plan
from handeye.assistant.steps import Enclosure
from handeye.core.errors import SetupError
from handeye.core.protocols import Approval
from handeye.sandbox.apps.contacts import Contact
from handeye.sandbox.apps.mail import legs as mail
from handeye.sandbox.apps.messages import tasks as messages
from handeye.sandbox.apps.travel.data import Trip
from handeye.sandbox.records import File


@pytest.mark.parametrize("language", ["en", "zh"])
async def test_it_prepares_asks_and_then_books_writes_and_tells(inbox, language):
    flight, told = Flight(inbox, language=language), []

    async def tell(text):
        told.append(text)

    async with watching(inbox, model := flight.model(), tell=tell) as assistant:
        await assistant.settle()
        (item,) = inbox.items("raised")
        assert (item.plan.state, flight.changes(model.world)) == ("proposed", {})
        assert [flight.case.best.code in text for text in told] == [True]
        inbox.approve(item.plan.id)
        await assistant.settle()
    assert flight.changes(model.world) == flight.wanted
    assert model.world[Trip][flight.case.trip.id].service == flight.case.best
    assert flight.case.best.code in model.world[File][flight.case.itinerary.id].text
    plan = inbox.plan(item.plan.id)
    assert (plan.state, [step.spent for step in plan.steps]) == ("done", [(0,), (), (0,)])
    assert (inbox.items("raised"), len(told)) == ([], 2)


async def test_rejected_it_changes_nothing(inbox):
    flight = Flight(inbox)
    async with watching(inbox, model := flight.model()) as assistant:
        await assistant.settle()
        inbox.reject(plan_id := proposed(inbox)[0].id, "I will take the train.")
        await assistant.settle()
    assert flight.changes(model.world) == {}
    with pytest.raises(SetupError, match="is rejected"):
        inbox.approve(plan_id)


async def test_an_edit_or_news_makes_a_new_plan_that_needs_its_own_approval(inbox, clock):
    flight = Flight(inbox)
    async with watching(inbox, model := flight.model()) as assistant:
        await assistant.settle()
        inbox.edit(1, "Not before eight.")
        await assistant.settle()
        assert "Not before eight." in model.texts[-1]
        model.weigh = lambda text: {"affair": 1, "title": "More", "decision": "raise", "goal": "Think again."}
        triage.receive(inbox, "test", "travel", "Strike", "Few flights run.")
        await assistant.settle()
        assert [plan.state for plan in inbox.store.find(Plan)] == ["replaced", "replaced", "proposed"]
        inbox.approve(3)
        clock.advance(days=2)  # with no assistant at work
        await assistant.settle()
    assert (inbox.plan(3).state, flight.changes(model.world)) == ("proposed", {})


async def test_a_changed_price_asks_again_and_a_no_ends_the_plan(inbox):
    flight = Flight(inbox, pays=True)
    flight.price = flight.case.world.money(flight.case.best.cost("basic") - 1)
    changes, (question,) = await flight.see_through(inbox, says_yes=False)
    assert "the approved plan does not show this" in question
    assert (changes, [plan.state for plan in inbox.store.find(Plan)]) == ({}, ["failed"])


async def test_a_changed_recipient_asks_again(inbox):
    flight = Flight(inbox)
    other = next(each for each in flight.case.world[Contact] if each != flight.case.friend)
    flight.legs["tell"] = messages.sending(other, flight.words)
    changes, (question,) = await flight.see_through(inbox, says_yes=False)
    assert other.name in question
    assert changes == flight.wanted - Counter(["TextMessage added"])


@pytest.mark.parametrize("is_shown", [True, False])
async def test_an_attachment_that_is_picked_on_the_device_asks_again_whatever_is_granted(inbox, is_shown):
    case = Flight(inbox).case
    inbox.prefer(apps=["travel", "mail"])
    to, file = "bo@mail.example", case.itinerary
    permit = {"risk": "send", "to": [to], "values": ["Trip", "Hi"], "files": [file.name] * is_shown}
    draft = {"summary": "Write to Bo.", "steps": [step("write", "mail", permits=[permit])]}
    model = Script(lambda _: draft, {"write": mail.sending(to, "Trip", "Hi", files=[file])}, first=case.world)
    async with watching(inbox, model, grant="app:Mail") as assistant:
        await assistant.settle()
        assert (f'asks again about "{file.name}"' in inbox.plan(1).steps[0].permissions[0]) is is_shown
        inbox.approve(1)
        await assistant.settle()
        asked = [file.name in question.text for question in inbox.questions()]
        assert (inbox.plan(1).state, asked) == ("running", [True])


async def test_a_plan_shows_and_binds_the_file_that_it_will_send(inbox, tmp_path):
    (file := tmp_path / "trip.pdf").write_text("As it was shown")
    permit = {"risk": "send", "to": ["Bo"], "values": ["Hi"], "files": [file.name]}
    draft = {"summary": "Write to Bo.", "steps": [step("write", "mail", permits=[permit])]}
    model = Script(lambda _: draft, first=Flight(inbox).case.world)
    inbox.prefer(apps=["travel", "mail"])
    async with watching(inbox, model, file=file) as assistant:
        await assistant.settle()
    (proposed,) = inbox.plan(1).steps
    assert (proposed.enclosures, str(file) in proposed.permissions[0]) == ((Enclosure.of(file),), True)


async def test_dismissing_stops_a_plan_that_is_under_way(inbox):
    flight = Flight(inbox, pays=True)
    flight.price = "$1.00"
    async with watching(inbox, model := flight.model()) as assistant:
        await assistant.settle()
        inbox.approve(1)
        await assistant.settle()
        inbox.allow(inbox.questions()[0].id, Approval("once"))
        inbox.dismiss(1)
        await assistant.settle()
    assert (flight.changes(model.world), inbox.plan(1).state) == ({}, "rejected")


async def test_killed_at_each_step_and_restarted_it_books_exactly_once(inbox, tmp_path):
    """Kills that differ only in what a screen shows are one, since a restart opens new displays."""
    flight, kills = Flight(inbox, pays=True), {}
    model = flight.model()

    def keep_what_a_kill_would():
        plans = inbox.store.find(Plan)
        steps = [(step.state, step.spent) for plan in plans for step in (*plan.earlier, *plan.steps)]
        changes = flight.changes(model.world)
        if (key := repr([[plan.state for plan in plans], steps, sorted(changes)])) not in kills:
            kills[key] = shutil.copytree(inbox.home, tmp_path / f"kill {len(kills)}"), changes

    with after_each_write(keep_what_a_kill_would):
        await flight.see_through(inbox, model)
    assert len(kills) > 12
    # The world after the payment, and a store that has not heard of it.
    paid = shutil.copytree(next(home for home, changes in kills.values() if changes), tmp_path / "paid")
    asked = []
    for home, _ in kills.values():
        with Inbox(home, inbox.now) as restarted:
            changes, questions = await flight.see_through(restarted)
            assert (changes, restarted.plan(1).state) == (flight.wanted, "done"), home
            asked += questions
    assert asked
    assert all("may have happened already" in each or "only once" in each for each in asked)

    model = flight.model()
    model.is_blind = True  # so its check says that nothing was booked, and it tries again
    with Inbox(paid, inbox.now) as restarted:
        changes, (question,) = await flight.see_through(restarted, model, says_yes=False)
    assert "may have happened already" in question
    assert changes == Counter(["Trip added", "Payment added"])
