"""A step with what the report says about it as a whole: its title, totals and flags."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

from handeye.core.frames import Frame
from handeye.core.messages import Usage
from handeye.core.trajectory import Step, Trajectory
from handeye.runs.report import words


class Flag(NamedTuple):
    tone: Literal["bad", "warn", "info"]
    text: str


@dataclass(frozen=True)
class Entry:
    number: int
    step: Step
    unfinished: bool

    @property
    def title(self) -> str:
        if self.step.decision.conclusion:
            return self.step.decision.conclusion
        said = "; ".join(words.action(result, self.step.observation) for result in self.step.results)
        return words.clipped(said, 120) or "No action was chosen"

    @property
    def model_seconds(self) -> float:
        return sum(call.seconds for call in self.step.calls)

    @property
    def seconds(self) -> float:
        return self.model_seconds + self.step.seconds

    @property
    def usage(self) -> Usage:
        return sum((call.reply.usage for call in self.step.calls if call.reply.usage), Usage())

    @property
    def frames(self) -> list[Frame]:
        """What the device and the tools showed, then what the model was sent."""
        shown = [self.step.observation.frame] if self.step.observation.frame else []
        shown += [image for result in self.step.results for image in result.images]
        sent = (frame for call in self.step.calls for message in call.request.messages for frame in message.frames)
        return [*shown, *sent]

    @cached_property
    def flags(self) -> list[Flag]:
        """What someone who skims should stop at, the gravest first."""
        step = self.step
        statuses = {result.status for result in step.results}
        raised = {
            Flag("bad", "failed"): "failed" in statuses,
            Flag("bad", "refused"): "refused" in statuses,
            Flag("warn", "may have happened"): "unknown" in statuses,
            Flag("warn", "unfinished"): self.unfinished,
            Flag("warn", "warned"): bool(step.warning),
            Flag("warn", "unusable reply"): any(call.error for call in step.calls),
            Flag("warn", "unsettled"): not step.observation.settled,
            Flag("info", "risk allowed"): any(r.ruling.risk and r.ruling.kind == "allow" for r in step.results),
            Flag("info", "dialog"): step.observation.dialog is not None,
        }
        return [flag for flag, is_raised in raised.items() if is_raised]


def entries_of(run: Trajectory) -> list[Entry]:
    steps = (*run.steps, run.unfinished) if run.unfinished else run.steps
    return [Entry(number, step, unfinished=number > len(run.steps)) for number, step in enumerate(steps, 1)]
