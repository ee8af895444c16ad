"""One visitor's world, and the task that they are doing in it, if any."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self
from urllib.parse import urlsplit

from handeye.core.actions import Finish, Shell
from handeye.core.errors import ActionFailed, SetupError
from handeye.core.trajectory import Verdict
from handeye.sandbox import shell
from handeye.sandbox.device import SYSTEMS
from handeye.sandbox.interface import Interface, Kind
from handeye.sandbox.site import events
from handeye.sandbox.site.markup import markup
from handeye.sandbox.systems import trouble
from handeye.sandbox.tasks.problem import Problem
from handeye.sandbox.tasks.suite import Selection
from handeye.sandbox.tasks.user import SimulatedUser
from handeye.sandbox.world import World

KEPT_LINES = 20


@dataclass(frozen=True)
class Site:
    """What every visitor starts from."""

    world: World
    devices: tuple[Kind, ...] = ("web",)
    problem: Problem | None = None
    has_panel: bool = False  # beside the screen; without it, the page is the apps alone
    on_verdict: Callable[[Verdict], None] = lambda _: None

    @classmethod
    def ordinary(cls, selection: Selection, seed: int) -> Self:
        if selection.device not in (None, "web") or selection.troubles:
            raise SetupError("The served site is the web's, without trouble. For the rest, use `handeye sandbox play`.")
        return cls(World(selection.variant(seed)))

    @classmethod
    def to_explore(cls, selection: Selection, seed: int) -> Self:
        if selection.troubles:
            raise SetupError("Trouble comes with a task. Name a template.")
        devices = tuple(sorted(SYSTEMS, key=lambda kind: kind != selection.device))
        return cls(World(selection.variant(seed)), devices, has_panel=True)

    @classmethod
    def for_task(cls, selection: Selection, template: str, seed: int, on_verdict: Callable[[Verdict], None]) -> Self:
        problem = selection.pose(selection.template(template), seed)
        return cls(problem.first, problem.devices, problem, has_panel=True, on_verdict=on_verdict)


class Visit:
    def __init__(self, site: Site) -> None:
        self.site = site
        self._start()

    async def handle(self, event: events.Event) -> None:
        self.notice = ""
        try:
            if event.kind == "restart":
                self._start()
            elif event.kind == "switch" and event.text in self.site.devices:
                self._show(event.text)
            elif self.verdict:
                return
            elif self.site.problem and event.kind in ("ask", "take_over", "shell", "success", "failure"):
                await self._for_task(event, self.site.problem)
            else:
                events.apply(event, self.system)
        except ActionFailed as failure:
            self.notice = str(failure)

    def go(self, app: str) -> None:
        """To an app as it was left, or without one to the start page. Raises `ActionFailed` for an unknown app."""
        system = self.system
        wanted = system.app_named(app) if app else None
        if system.interface.kind == "web" and not (system.interface.trouble or self.verdict):
            system.open(wanted) if wanted else system.leave_apps()
            self.world.revision += 1

    def shown(self) -> dict[str, Any]:
        """For the page's template."""
        system, interface, tree = self.system, self.system.interface, self.system.tree()
        front, scope, address = system.front, system.top_scope(), urlsplit(system.location)
        path = f"/{front.app}{address.path}?{address.query}".rstrip("?/") if front and address.scheme else "/"
        chords = [chord for part in tree.parts if part.scope == scope for chord in part.node.shortcuts or ()]
        state = {
            "path": path,
            "depth": len(front.stack) + len(front.stack[-1].popups) if front else 0,  # how often Back does something
            "chords": chords,
            "waits": interface.trouble in trouble.PASSES_WITH_TIME,
            "clipboard": self.world.clipboard,
        }
        needs_user = interface.trouble in trouble.NEEDS_THE_USER
        title = front and system.app_named(front.app).named(self.world)
        return {"visit": self, "screen": markup(tree), "state": state, "title": title, "needs_user": needs_user}

    def _start(self) -> None:
        self.world = self.site.world.fork()
        self.verdict: Verdict | None = None
        self.said: list[tuple[str, str]] = []  # to the user or the shell, and what came back
        self.notice = ""
        self._show(self.site.devices[0])

    def _show(self, kind: Kind) -> None:
        self.world.interfaces.setdefault(kind, Interface(kind))
        self.system = SYSTEMS[kind](self.world, kind)

    async def _for_task(self, event: events.Event, problem: Problem) -> None:
        user, text = SimulatedUser(self.world, problem.subtask), event.text.strip()
        if event.kind == "take_over":
            await user.take_over(text)
        elif event.kind in ("success", "failure"):
            finish = Finish.model_validate({"status": event.kind, "answer": text or None})
            self.verdict = problem.verify(self.world, finish)
            self.site.on_verdict(self.verdict)
        elif event.kind == "ask" and text:
            self.said.append((text, await user.answer(text)))
        elif event.kind == "shell" and text and problem.needs_shell:
            self.said.append((f"$ {text}", await shell.run(self.world, Shell(command=text))))
        del self.said[:-KEPT_LINES]
