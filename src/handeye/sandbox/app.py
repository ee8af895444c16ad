"""An app: its screens, the data it starts with, and its tools."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeVar

from handeye.core.errors import SetupError
from handeye.sandbox.interface import Kind
from handeye.sandbox.records import Record
from handeye.sandbox.ui.node import Node
from handeye.sandbox.world import SEEDERS, Seeder, World

View = Callable[..., Node]  # takes a `UI`, then the screen's parameters
F = TypeVar("F", bound=Callable[..., Any])

APPS: dict[str, "App"] = {}


@dataclass
class App:
    name: str
    title: tuple[str, str]  # in English and in Chinese
    icon: str  # a Lucide icon's name
    hue: int
    devices: tuple[Kind, ...] = ("phone", "desktop", "web")
    css: str = ""  # for what the kit lacks; each rule should begin with `.app-NAME`
    screens: dict[str, View] = field(default_factory=dict)
    tools: list[tuple[Callable[..., Any], bool]] = field(default_factory=list)

    def __post_init__(self) -> None:
        if self.name in APPS or not self.name.isidentifier():
            raise SetupError(f"An app needs a name of its own, made of letters and underscores: {self.name!r}.")
        APPS[self.name] = self

    @property
    def host(self) -> str:
        return f"{self.name.replace('_', '-')}.test"

    def named(self, world: World) -> str:
        return world.t(*self.title)

    def screen(self, view: F) -> F:
        """Declare a screen. The first is the one that the app opens on."""
        self.screens[view.__name__] = view
        return view

    def seed(self, *kinds: type[Record]) -> Callable[[Seeder], Seeder]:
        """Declare the function that fills these tables. Several apps can add to one table, such as `File`."""

        def declare(seeder: Seeder) -> Seeder:
            for kind in kinds:
                SEEDERS.setdefault(kind, []).append(seeder)
                SEEDERS[kind].sort(key=lambda each: (each.__module__, each.__name__))
            return seeder

        return declare

    def tool(self, *, read_only: bool = False) -> Callable[[F], F]:
        """Declare a typed function whose first parameter is the world. Tasks choose whether it is offered."""

        def declare(function: F) -> F:
            self.tools.append((function, read_only))
            return function

        return declare


def app_of(view: View) -> App:
    return next(app for app in APPS.values() if app.screens.get(view.__name__) is view)
