"""What batching saves in model calls, and how much of each prompt a prefix cache can reuse. These are counts.

The sandbox's reference solutions play through the real loop, and each of their decisions stands for one model call.
Tokens are the project's own estimate, not a tokenizer's.
"""

import argparse
import asyncio
import itertools
import os
import statistics
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from figures import print_table
from handeye import Task
from handeye.agent.episode import Conditions, Episode
from handeye.agent.limits import Limits
from handeye.agent.loop import play
from handeye.core.errors import Unavailable
from handeye.core.frames import Frame
from handeye.core.messages import ContextBudget, ModelCall, Request
from handeye.core.protocols import Policy
from handeye.core.situation import Situation
from handeye.core.trajectory import Decision
from handeye.dialects.budget import image_tokens, text_tokens
from handeye.dialects.handeye import Handeye
from handeye.sandbox.tasks.suite import SandboxSuite

LONG_RUN = 100  # steps


@dataclass
class Counted:
    reference: Policy
    batches: bool
    renders: bool
    requests: list[Request] = field(default_factory=list)

    async def decide(self, situation: Situation, record: Callable[[ModelCall], None]) -> Decision:
        if self.renders:
            self.requests.append(Handeye().render(situation, ContextBudget()))
        decision = await self.reference.decide(situation, record)
        return decision if self.batches else Decision(actions=decision.actions[:1])


async def solve(
    suite: SandboxSuite, task: str, *, batches: bool, renders: bool = False, steps: int = 1000
) -> tuple[int, bool, list[Request]]:
    """The number of decisions, whether the task passed, and the prompts."""
    attempt = suite.environment(Task(instruction="", id=task, seed=0))
    lease = await attempt.reset()
    assert lease.reference and lease.user
    policy = Counted(lease.reference, batches, renders)
    with tempfile.TemporaryDirectory() as runs:
        conditions = Conditions(Path(runs), Limits(max_steps=steps), lease.tools, user=lease.user)
        episode = Episode(lease.task, lease.devices, conditions)
        await play(episode, policy)
    return len(episode.steps), attempt.verdict(episode.steps).status == "passed", policy.requests


async def count_calls() -> None:
    suite = SandboxSuite("undrawn")
    counts, left_out = [], []
    for task in suite.task_ids():
        try:
            pair = [await solve(suite, task, batches=batches) for batches in (False, True)]
        except Unavailable:
            pair = []
        if pair and all(passed for _, passed, _ in pair):
            counts.append([calls for calls, _, _ in pair])
        else:
            left_out.append(task)
    single, batched = map(statistics.mean, zip(*counts, strict=True))
    median = statistics.median(few / many for many, few in counts)
    print_table(
        "Model calls per task",
        ["Tasks", "One action a call", "Batched", "Share of all calls", "Share in the median task"],
        [[len(counts), f"{single:.1f}", f"{batched:.1f}", f"{batched / single:.1%}", f"{median:.1%}"]],
    )
    print(f"Left out, as unavailable or not passed both ways: {', '.join(left_out) or 'none'}\n")


async def count_reuse(task: str | None) -> None:
    undrawn = SandboxSuite("phone,undrawn")
    long = [template.id for template in undrawn.selection.templates() if "long" in template.tags]
    lengths = {name: (await solve(undrawn, name, batches=False))[0] for name in ([task] if task else long)}
    task = max(lengths, key=lengths.__getitem__)
    suite = SandboxSuite("phone")  # drawn, since images are much of a prompt
    try:
        steps, _, requests = await solve(suite, task, batches=False, renders=True, steps=LONG_RUN)
    finally:
        await suite.close()
    totals = [sum(map(tokens, pieces(request))) for request in requests]
    reused = [0, *itertools.starmap(shared_tokens, itertools.pairwise(requests))]
    shares = [part / whole for part, whole in zip(reused, totals, strict=True)]
    figures = [f"{share:.1%}" for share in (sum(reused) / sum(totals), statistics.mean(shares), min(shares[1:]))]
    print_table(
        "What a prompt shares with the one before, in the handeye dialect",
        ["Task", "Steps", "Tokens a prompt", "Of all tokens", "Mean share", "Least, after the first"],
        [[task, steps, f"{statistics.mean(totals):,.0f}", *figures]],
    )


def pieces(request: Request) -> Iterator[str | Frame]:
    for message in request.messages:
        yield from (message.role, *message.parts)


def tokens(piece: str | Frame) -> int:
    return text_tokens(piece) if isinstance(piece, str) else image_tokens(piece.size)


def shared_tokens(earlier: Request, later: Request) -> int:
    shared = 0
    for old, new in zip(pieces(earlier), pieces(later), strict=False):
        if old != new:
            are_texts = isinstance(old, str) and isinstance(new, str)
            return shared + (text_tokens(os.path.commonprefix([old, new])) if are_texts else 0)  # noqa: RUF071 - no paths
        shared += tokens(new)
    return shared


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=("calls", "reuse"))
    parser.add_argument("--task", help="The phone task of the long run. Default: the longest.")
    arguments = parser.parse_args()
    if arguments.only != "reuse":
        asyncio.run(count_calls())
    if arguments.only != "calls":
        asyncio.run(count_reuse(arguments.task))
