"""A route says what to do on each screen along the way, not where to begin: so it can be followed from any state."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Literal, Self

from handeye.sandbox.app import View
from handeye.sandbox.interface import Param, Screen, Value
from handeye.sandbox.ui.node import Key, key_of
from handeye.sandbox.ui.ui import UI, screen_of


@dataclass(frozen=True)
class Move:
    kind: Literal["fill", "select", "ask", "press", "hold", "double", "drag", "keys", "read"]
    key: str
    value: Value = ""

    @property
    def prepares(self) -> bool:
        """Whether the screen or the record shows that it has been done. Other moves end what is done in one layer."""
        return self.kind in ("fill", "select", "ask")


@dataclass(frozen=True)
class Stage:
    """What to do on one screen. Every press but the last must open a pop-up, in which the following moves are made.

    Controls that it does not fill are put back as they were.
    """

    view: View
    screen: Screen
    moves: tuple[Move, ...] = ()
    guard: Callable[[UI], object] | None = None

    def fill(self, values: Mapping[str, Value] | None = None, /, **named: Value) -> Self:
        """Bring controls of any kind to these values, in this order."""
        return self._then(*(Move("fill", name, value) for name, value in {**(values or {}), **named}.items()))

    def select(self, field: str, words: str) -> Self:
        """Select whole words in a field of several lines."""
        return self._then(Move("select", field, words))

    def ask(self, question: str) -> Self:
        return self._then(Move("ask", question))

    def press(self, *keys: Key) -> Self:
        return self._then(*(Move("press", key_of(key)) for key in keys))

    def hold(self, key: Key) -> Self:
        return self._then(Move("hold", key_of(key)))

    def double(self, key: Key) -> Self:
        return self._then(Move("double", key_of(key)))

    def drag(self, key: Key, onto: Key) -> Self:
        return self._then(Move("drag", key_of(key), key_of(onto)))

    def keys(self, chord: str) -> Self:
        return self._then(Move("keys", chord))

    def read(self, key: Key, note: str) -> Self:
        """Bring something into view and write down what it says. The note must be unlike the task's other notes."""
        return self._then(Move("read", key_of(key), note))

    def when(self, guard: Callable[[UI], object]) -> Self:
        """For a screen that a route visits twice: of the stages that fit, the last is taken."""
        return replace(self, guard=guard)

    def fits(self, ui: UI) -> bool:
        same = (ui.screen.name, ui.screen.params) == (self.screen.name, self.screen.params)
        return same and (self.guard is None or bool(self.guard(ui)))

    def _then(self, *moves: Move) -> Self:
        return replace(self, moves=self.moves + moves)


def at(view: View, **params: Param | None) -> Stage:
    return Stage(view, screen_of(view, params))
