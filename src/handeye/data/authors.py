"""Stages in which a model writes or checks something."""

import contextlib
from abc import abstractmethod
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager
from typing import Any, ClassVar

from handeye.assembly.settings import Settings
from handeye.assembly.suites import open_judge
from handeye.core.errors import SetupError
from handeye.core.frames import Frame
from handeye.core.messages import Message, Sampling
from handeye.core.protocols import Model
from handeye.data.reviewing import Unusable, answered
from handeye.data.samples import Sample
from handeye.data.stage import Configured, Dropped, Make
from handeye.dialects.pictures import at_most
from handeye.judge.asking import REPLY_TOKENS, ask
from handeye.models.asking import Answer
from handeye.models.choose import open_model
from handeye.models.providers import PROVIDERS

SHOWN_PIXELS = 1920 * 1080
DRAFT_TOKENS = 16_000  # for a reply that is a whole page or app
DRAFTS = 3
MAX_FAULTS = 12
_JUDGE = ""  # no model's name: the judge has a server and a key of its own

Part = str | Frame


class Author:
    """The stage's model. It is opened by the first question, so a job that asks none needs none."""

    def __init__(self, settings: Settings, given: Mapping[str, Model]) -> None:
        self._settings, self._given = settings, given
        self._opened: dict[str, Model] = {}

    @property
    def model(self) -> Model:
        if "model" not in self._settings.model_fields_set:  # the default one operates screens, and is no writer
            raise SetupError("This needs a model. Name one with --model.")
        return self._given.get("model") or self._open(self._settings.model, self._settings.base_url)

    @property
    def judge(self) -> Model:
        if "judge" in self._given or not self._settings.judge:
            return self._given.get("judge") or self.model
        if _JUDGE not in self._opened:
            self._opened[_JUDGE] = open_judge(self._settings)
        return self._opened[_JUDGE]

    def colleague(self, name: str) -> Model:
        """Another model: a provider's, or else one on the same server."""
        return self._open(name, None if name.partition(":")[0] in PROVIDERS else self._settings.base_url)

    def sampling(self, tokens: int = REPLY_TOKENS) -> Sampling:
        return Sampling(temperature=self._settings.temperature, max_tokens=self._settings.reply_tokens or tokens)

    async def ask(self, prompt: str, parts: Iterable[Part], shape: type[Answer]) -> Answer:
        return await ask(self.model, question(prompt, parts), shape, sampling=self.sampling())

    async def draft(
        self,
        prompt: str,
        parts: Iterable[Part],
        shape: type[Answer],
        faults_of: Callable[[Answer], Awaitable[Sequence[str]]],
    ) -> Answer | None:
        """Ask, and show each answer's faults back, until one has none. None if the last draft still has some."""
        messages = first = question(prompt, parts)
        for _ in range(DRAFTS):
            answer = await ask(self.model, messages, shape, sampling=self.sampling(DRAFT_TOKENS))
            if not (faults := list(dict.fromkeys(await faults_of(answer)))):
                return answer
            listed = "".join(f"- {fault}\n" for fault in faults[:MAX_FAULTS])
            messages = [
                *first,
                Message(role="assistant", parts=(answer.model_dump_json(exclude_unset=True),)),
                Message(role="user", parts=(f"It was tried, and has these faults:\n{listed}Send all of it again.",)),
            ]
        return None

    async def close(self) -> None:
        for model in self._opened.values():
            await model.close()

    def _open(self, name: str, base_url: str | None) -> Model:
        if name not in self._opened:
            self._opened[name] = open_model(
                name, base_url=base_url, relay_dir=self._settings.relay_dir, longest_reply=self._settings.reply_tokens
            )
        return self._opened[name]


def question(prompt: str, parts: Iterable[Part]) -> list[Message]:
    shown = (at_most(part, SHOWN_PIXELS).frame() if isinstance(part, Frame) else part for part in parts)
    return [Message(role="system", parts=(prompt,)), Message(role="user", parts=tuple(shown))]


class Authored(Configured):
    """A unit for which the model gives no usable reply is dropped. If it cannot be reached, the job stops."""

    patience: ClassVar[int] = 20

    def settings(self) -> dict[str, Any]:
        asked = self.chosen.model_dump(mode="json", include={"model", "judge", "temperature"}, exclude_unset=True)
        return super().settings() | {"asked": asked}

    @abstractmethod
    def working(self, author: Author) -> AbstractAsyncContextManager[Make]:
        """As `opened`."""

    @contextlib.asynccontextmanager
    async def opened(self) -> AsyncIterator[Make]:
        async def make_or_drop(unit: Any) -> Iterable[Sample | Dropped]:
            return await unless_unusable(make(unit))

        author = Author(self.chosen, self.models)
        try:
            async with self.working(author) as make:
                yield make_or_drop
        finally:
            await author.close()


class UnitByUnit(Authored):
    """For a stage that needs nothing opened but its model."""

    @abstractmethod
    async def make(self, author: Author, unit: Any) -> Iterable[Sample | Dropped]: ...

    @contextlib.asynccontextmanager
    async def working(self, author: Author) -> AsyncIterator[Make]:
        yield lambda unit: self.make(author, unit)


async def unless_unusable(making: Awaitable[Iterable[Sample | Dropped]]) -> Iterable[Sample | Dropped]:
    try:
        async with answered():
            return await making
    except Unusable as reason:
        return [Dropped(str(reason))]
