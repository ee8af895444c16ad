"""What has been worked out from a list that grows, so that its old items are gone through only once."""

from collections.abc import Callable, Hashable
from typing import Any, NamedTuple, TypeVar

T = TypeVar("T")


class _Fold(NamedTuple):
    items: tuple[object, ...]
    value: Any
    settled: tuple[object, ...]
    settled_value: Any


class Folds:
    """The last `changing` items may be replaced at no cost. If an older one differs, the work begins anew."""

    def __init__(self, changing: int) -> None:
        self._changing = changing
        self._known: dict[Hashable, _Fold] = {}

    def value(self, name: Hashable, items: tuple[object, ...], first: T, advance: Callable[[T, range], T]) -> T:
        fold = self._known.get(name)
        if not fold or fold.items is not items:
            settled = items[: -self._changing]
            goes_on = fold and settled[: len(fold.settled)] == fold.settled  # quick, as they are the same objects
            done, value = (len(fold.settled), fold.settled_value) if fold and goes_on else (0, first)
            value = advance(value, range(done, len(settled)))
            fold = self._known[name] = _Fold(items, advance(value, range(len(settled), len(items))), settled, value)
        whole: T = fold.value
        return whole
