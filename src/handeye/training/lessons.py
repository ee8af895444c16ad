"""Samples to the sequences that SFT trains on."""

import logging
import random
from collections.abc import Iterable, Sequence
from functools import cached_property

from handeye.data.exchanges import Exchange, due, exchanges
from handeye.data.samples import Demonstration, Sample
from handeye.models.prompting import Prompter, frames_of
from handeye.training.packing import Packed, Turn, pack
from handeye.training.recipes import Recipe, Stage
from handeye.training.swapping import Pieces, swapped

log = logging.getLogger(__name__)


class Lessons:
    def __init__(self, recipe: Recipe, prompter: Prompter) -> None:
        self._dialect, self._budget, self._prompter = recipe.open_dialect(), recipe.budget, prompter
        self._due = self._unsaid = self._told = 0  # steps

    def of(
        self, samples: Iterable[Sample], stage: Stage | None = None, rng: random.Random | None = None
    ) -> list[Packed]:
        sequences = []
        for sample in samples:
            said = exchanges(sample, self._dialect, self._budget)
            self._due, self._unsaid = self._due + due(sample), self._unsaid + due(sample) - len(said)
            if stage and stage.swap_words and rng and isinstance(sample, Demonstration):
                pieces = self._pieces if stage.swap_for == "tokens" else None
                said = swapped(sample, said, stage.swap_words, rng, pieces)
            sequences += pack(map(self._turn, said))
        if self._unsaid > 2 * self._told:  # ever more rarely
            self._told = self._unsaid
            log.warning("The dialect cannot say %d of the %d steps so far. They are left out.", self._unsaid, self._due)
        return sequences

    @cached_property
    def _pieces(self) -> Pieces:
        tokenizer = self._prompter.tokenizer
        return Pieces(tokenizer.decode([token]) for token in range(len(tokenizer)))

    def _turn(self, exchange: Exchange) -> Turn:
        messages, prompter = exchange.request.messages, self._prompter
        return Turn(tuple(prompter.ids(messages)), frames_of(messages), tuple(prompter.reply_ids(exchange.reply)))


def in_batches(sequences: Sequence[Packed], steps: int, rng: random.Random) -> list[list[Packed]]:
    """Random batches that each have about that many trained steps."""
    count = max(round(sum(each.turns for each in sequences) / steps), 1)
    shuffled = rng.sample(sequences, len(sequences))
    return [batch for first in range(count) if (batch := shuffled[first::count])]
