"""Erases what the assistant has kept for long enough."""

from datetime import datetime, timedelta

from handeye.assistant.records import Affair, Event, Notice, Plan, Question, Run
from handeye.assistant.store import Store

KEPT = timedelta(days=90)


def prune(store: Store, now: datetime) -> None:
    """An affair stays as long as one of its plans does."""
    limit = now - KEPT
    with store.transaction():
        store.remove(*store.until(Event, "at", limit), *store.until(Notice, "at", limit))
        store.remove(*store.until(Question, "at", limit), *store.until(Plan, "updated", limit))
        old = store.until(Affair, "updated", limit)
        store.remove(*(affair for affair in old if not store.find(Plan, 1, affair=affair.id)))


def erase_runs(store: Store, now: datetime) -> None:
    """None of them may be going on."""
    if not (runs := store.until(Run, "expires", now)):
        return
    from handeye.runs.erasing import erase_if_bare

    erased = 0
    for run in runs:
        try:
            erased += erase_if_bare(run.path)
            if run.path.exists():
                store.add(Notice(text=f"The run {run.path} was kept, since it holds files.", at=now, told=True))
        except OSError as error:
            store.add(Notice(text=f"The old run {run.path} could not be erased: {error.strerror}.", at=now))
    with store.transaction():
        store.remove(*runs)
        if erased:  # to be looked up, and no reason to interrupt
            text = f"Runs erased, as {KEPT.days} days old or begun by an app that was removed: {erased:,}."
            store.add(Notice(text=text, at=now, told=True))
