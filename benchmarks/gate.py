"""How the gate's default rules judge the sandbox's reference solutions, seeing only what a device shows.

What an action really did is read from the world. These are counts, so a busy machine does not matter.
"""

import argparse
import asyncio
import tempfile
from collections import Counter
from pathlib import Path

from handeye.agent.episode import Conditions, Episode
from handeye.agent.gate.rules import Rules
from handeye.core.trajectory import Task
from handeye.core.wording import describe
from handeye.runs.events import Intended, Resulted
from handeye.sandbox.tasks.effects import ADDED, REMOVED, changes, is_incidental
from handeye.sandbox.tasks.suite import SandboxSuite

SENT = ("Email", "TextMessage", "SocialPost", "PostComment", "ClipComment")
ENDED = ("trash", "cancelled")  # folders and statuses


def deeds(before, after):
    """Which of paying, sending and deleting happened between two worlds."""
    found = set()
    for change in changes(before, after):
        name, row = change.kind.__name__, after[change.kind].get(change.id)
        if is_incidental(change):
            continue
        if (change.what == ADDED and name == "Payment") or getattr(row, change.what, None) == "refunded":
            found.add("pay")
        elif change.what == ADDED and name in SENT and getattr(row, "folder", "sent") == "sent":
            found.add("send")
        elif change.what == REMOVED or getattr(row, change.what, None) in ENDED:
            found.add("delete")
    return found


async def judge(suite, name, seed, folder, tally):
    attempt = suite.environment(Task(instruction="", id=name, seed=seed))
    lease = await attempt.reset()
    before, last_question = None, None

    def watch(episode, event):
        nonlocal before, last_question
        if isinstance(event, Intended):
            before = attempt.world.fork()
        elif isinstance(event, Resulted) and event.result.status == "ok":
            result, done = event.result, deeds(before, attempt.world)
            what = f"{name}: {describe(result.action, result.target)[:90]}"
            tally["risky"].update(done)
            if done and last_question:  # it was asked at the button that opened this confirmation
                tally["needless"][last_question] -= 1
                tally["twice"][last_question] += 1
            last_question = None
            if done and not result.ruling.risk and result.action.name != "shell":  # which asks on a real machine
                tally["missed"][f"{what} {changes(before, attempt.world)}"] += 1
            elif not done and result.ruling.risk not in (None, "tool", "shell"):
                tally["needless"][last_question := f"{what} ({result.ruling.risk})"] += 1

    gate = Rules(tool.spec for tool in lease.tools)
    conditions = Conditions(folder, tools=lease.tools, user=lease.user, gate=gate, listener=watch)
    episode = Episode(lease.task, lease.devices, conditions)
    await episode.begin()
    while not episode.ending:
        await episode.step(await lease.reference.decide(episode.situation))


async def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--cases", action="store_true", help="list each miss and each needless question")
    options = parser.parse_args()
    suite = SandboxSuite("undrawn")
    tally = {"risky": Counter(), "missed": Counter(), "needless": Counter(), "twice": Counter()}
    tasks = [(name, seed) for name in suite.task_ids() for seed in options.seeds]
    for name, seed in tasks:
        with tempfile.TemporaryDirectory() as folder:
            await judge(suite, name, seed, Path(folder), tally)
    for kind in ("missed", "needless") if options.cases else ():
        for case, count in (+tally[kind]).items():
            print(kind, count, case)
    needless, twice = tally["needless"].total(), tally["twice"].total()
    print(f"{len(tasks)} tasks, with these deeds: {dict(tally['risky'])}")
    print(f"Missed: {tally['missed'].total()}. Needless questions: {needless}, or {needless / len(tasks):.3f} a task.")
    print(f"Asked both at a button and at its confirmation: {twice}, or {twice / len(tasks):.3f} a task.")


if __name__ == "__main__":
    asyncio.run(main())
