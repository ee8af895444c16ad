"""What of a stored run becomes data."""

from dataclasses import dataclass

from pydantic import JsonValue

from handeye.core.trajectory import Trajectory
from handeye.data.playing import demonstration, domain_of
from handeye.data.reviewing import Reviewer, Unusable, conditions_of
from handeye.data.samples import Demonstration, Exercise
from handeye.data.truncation import truncate
from handeye.judge.steps import masked_steps


@dataclass(frozen=True)
class Kept:
    demonstration: Demonstration | None
    unsolved: Exercise | None = None  # what is left for a person


async def keep(run: Trajectory, reviewer: Reviewer, *, judges_steps: bool, max_pixels: int | None) -> Kept:
    """A run that passed is kept whole. One that failed is truncated, or else kept for its good steps, if judged.

    Raises `Unusable`.
    """
    verdict, (offer, max_steps) = await reviewer.verdict(run), conditions_of(run)
    is_vouched_for = run.settings.get("model") == "person" and run.outcome == "done"
    if not (verdict or is_vouched_for):
        raise Unusable("not verified")
    # One that reached the goal and then went on until it was stopped shows how not to end.
    has_ended = run.outcome in ("done", "gave_up")
    passed = has_ended and (verdict is None or verdict.status == "passed")
    truth = await reviewer.retraced(run) if judges_steps or not passed else None
    unsolved = None if passed or not run.task.suite else reviewer.exercise(run)
    task, steps = run.task, run.steps
    provenance: dict[str, JsonValue] = {
        "by": run.settings.get("model"),
        "run": run.path.name,
        "verified": passed if verdict else None,
        "corrected": [index for index, step in enumerate(steps) if "corrected" in step.decision.memo],
    }
    if verdict and verdict.by_judge:
        provenance["verified_by"] = "model"
    cut = truncate(run, unsolved, truth.problem, truth.moments) if unsolved and truth else None
    if cut:
        task, steps, unsolved = cut.task, cut.steps, cut.remainder
        provenance |= {"verified": True, "truncated_to_parts": cut.parts}
        max_steps = max(max_steps, len(steps))
    if unsolved:
        unsolved = unsolved.model_copy(update={"domain": domain_of(offer), "provenance": {"run": run.path.name}})
    if not (passed or cut or judges_steps):
        return Kept(None, unsolved)
    masked = {n for n, step in enumerate(steps) if any(each.status in ("failed", "refused") for each in step.results)}
    if judges_steps:
        labels = (await reviewer.labels(run, truth))[: len(steps) - bool(cut)]
        masked |= set(masked_steps(labels))
        provenance |= {"labels": [each.label for each in labels], "labelled_by": "sandbox" if truth else "model"}
    if not (passed or cut) and has_ended:
        masked.add(len(steps) - 1)  # whatever a judge of steps thinks, this ending is known to be wrong
    if len(masked) == len(steps):
        return Kept(None, unsolved)
    return Kept(demonstration(task, offer, max_steps, steps, masked, max_pixels, **provenance), unsolved)
