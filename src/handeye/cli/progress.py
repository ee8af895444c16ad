"""A run, shown in the terminal as it happens."""

from pathlib import Path

from rich.status import Status

from handeye.agent.episode import Episode
from handeye.cli.output import messages, say
from handeye.core.trajectory import ActionResult
from handeye.core.wording import describe, shortened
from handeye.runs import events

_MARKS = {"ok": ("✓", "green"), "failed": ("✗", "red"), "refused": ("⊘", "yellow")}
_WIDTH = 160


class Progress:
    def __init__(self) -> None:
        self.path: Path | None = None
        self._thinking = 0.0
        self._spinner = Status("", console=messages)

    def __call__(self, episode: Episode, event: events.Event) -> None:
        self.path = episode.path
        self.pause()
        match event:
            case events.Observed(observation=seen):
                for notice in seen.notices:
                    say(("      · " + shortened(notice, _WIDTH), "dim"))
                self._wait()
            case events.Called(call=call):
                self._thinking += call.seconds
                if call.error:
                    say(("      ! unusable reply: " + shortened(call.error, _WIDTH), "yellow"))
                    self._wait()
            case events.Decided(decision=decision):
                number = f"{len(episode.steps) + 1:>3}  "
                say((number, "bold"), shortened(decision.conclusion, _WIDTH), (f"  {self._thinking:.1f} s", "dim"))
                self._thinking = 0
            case events.Resulted(result=result):
                _show(result)
            case events.Stepped(warning=warning):
                if warning:
                    say(("      ! " + warning, "yellow"))
                self._wait()

    def pause(self) -> None:
        if messages.is_terminal:
            self._spinner.stop()

    def _wait(self) -> None:
        if messages.is_terminal:
            self._spinner.update("[dim]waiting for the model")
            self._spinner.start()


def _show(result: ActionResult) -> None:
    mark, style = _MARKS.get(result.status, ("-", "dim"))
    output = shortened(" ".join(result.output.split()), _WIDTH)
    what = shortened(describe(result.action, result.target), _WIDTH)
    say(
        (f"      {mark} ", style),
        (what, "dim" if result.status == "skipped" else ""),
        (output and f"  {output}", "dim"),
    )
