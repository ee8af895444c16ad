import shutil
import sqlite3

import pytest

from assisting import PHONE, Script, finish, step, watching
from handeye.assistant import triage
from handeye.assistant.inbox import Inbox
from handeye.models.scripted import Scripted
from playing import call


def runs(inbox):
    return sorted(inbox.home.parent.glob("runs/2*"))


async def test_old_runs_go_but_not_those_of_a_goal_nor_any_with_a_file(inbox, clock):
    inbox.schedule("every 1h", "Look.")
    done = call("finish", status="success")
    plan = '{"summary": "Go.", "steps": [{"id": "a", "device": "none", "app": "tools", "instruction": "Do it."}]}'
    async with watching(inbox, Scripted([*[done] * 6, plan, done]), "none") as assistant:
        made = []
        for hours in (1, 1, 1, 1, 1, 48):
            clock.advance(hours=hours)
            await assistant.settle()
            made.append(inbox.schedules()[0].run)
        assert inbox.schedules()[0].result == "Done."
        inbox.unschedule(1)
        goal = (await assistant.pursue("Do it.")).steps[0].run
        bare, download, annotated, pictured, moved, young = made
        (download / "workspace/invoice.pdf").touch()
        (annotated / "notes.txt").touch()
        (pictured / "images/mine.png").touch()
        shutil.move(moved, inbox.home.parent / "kept")
        clock.advance(days=87)
        await assistant.settle()
        assert bare.exists()
        clock.advance(days=2)
        await assistant.settle()
        assert runs(inbox) == sorted([download, annotated, pictured, young, goal])
        said = [notice.text for notice in inbox.notices()]
        assert f"The run {download} was kept, since it holds files." in said
        assert said[0].endswith("removed: 1.") and sum("was kept" in text for text in said) == 3
        clock.advance(days=2)
        await assistant.settle()
    assert runs(inbox) == sorted([download, annotated, pictured, goal])


@pytest.mark.parametrize("is_watched", [True, False])
async def test_removing_an_app_erases_the_runs_that_it_began(inbox, is_watched):
    async def look(_):
        return finish(True, "Nothing.")

    def plan(text):
        return {"summary": "All is well."} if "# Steps so far" in text else {"look": [step("look", "travel")]}

    inbox.prefer(apps=["travel", "mail"])
    async with watching(inbox, Script(plan, {"look": look}), PHONE) as assistant:
        for app in ("travel", "mail"):
            triage.receive(inbox, "test", app, "News", f"From {app}")
            await assistant.settle()
        of_app = {item.affair.app: item.plan.earlier[0].run for item in inbox.items()}
        before = runs(inbox)
        if is_watched:
            inbox.prefer(apps=["travel"])
            await assistant.settle()
    inbox.prefer(apps=["travel"])
    assert of_app["mail"] not in runs(inbox) and of_app["travel"] in runs(inbox)
    assert len(runs(inbox)) == len(before) - 1


def test_a_store_from_before_runs_expired_is_taken_over(inbox):
    inbox.prefer(apps=["mail"], profile="vegetarian")
    old = sqlite3.connect(inbox.home / "assistant.sqlite")
    old.executescript("DROP TABLE Run; PRAGMA user_version = 1")
    old.close()
    with Inbox(inbox.home) as again:
        assert again.prefer(apps=[]).profile == "vegetarian"
