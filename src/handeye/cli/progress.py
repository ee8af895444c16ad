"""A run, shown in the terminal as it happens."""

from pathlib import Path

from rich.status import Status
from rich.text import Text

from handeye.agent.episode import Episode
from handeye.cli.output import messages, say
from handeye.core.actions import Action, AskUser, TakeOver, ToolCall
from handeye.core.trajectory import ActionResult
from handeye.core.wording import describe, printable, shortened
from handeye.runs import events

_MARKS = {"ok": ("✓", "green"), "failed": ("✗", "red"), "refused": ("⊘", "yellow")}
_WIDTH = 160


class Progress:
    def __init__(self) -> None:
        self.path: Path | None = None
        self._thinking = 0.0
        self._to_do: list[Action] = []
        self._spinner = Status("", console=messages)

    def __call__(self, episode: Episode, event: events.Event) -> None:
        self.path = episode.path
        self.pause()
        match event:
            case events.Observed(observation=seen):
                for notice in seen.notices:
                    say(("      · " + shortened(notice, _WIDTH), "dim"))
                self.wait()
            case events.Called(call=call):
                self._thinking += call.seconds
                if call.error:
                    say(("      ! unusable reply: " + shortened(call.error, _WIDTH), "yellow"))
                    self.wait()
            case events.Decided(decision=decision):
                number = f"{len(episode.steps) + 1:>3}  "
                say((number, "bold"), shortened(decision.conclusion, _WIDTH), (f"  {self._thinking:.1f} s", "dim"))
                self._thinking, self._to_do = 0, list(decision.actions)
            case events.Intended(target=target):
                if not isinstance(self._to_do[0], AskUser | TakeOver | ToolCall):  # these may use the terminal
                    self.wait(shortened(describe(self._to_do[0], target), _WIDTH))
            case events.Resulted(result=result):
                del self._to_do[0]
                _show(result)
            case events.Stepped(warning=warning):
                if warning:
                    say(("      ! " + warning, "yellow"))
                self.wait()

    def pause(self) -> None:
        if messages.is_terminal:
            self._spinner.stop()

    def wait(self, doing: str = "waiting for the model") -> None:
        if messages.is_terminal:
            self._spinner.update(Text(printable(doing), style="dim", no_wrap=True, overflow="ellipsis"))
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
