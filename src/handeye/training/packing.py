"""Steps to training sequences, for SFT and RL alike. Each step is trained once, in the context that it had."""

from array import array
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from handeye.core.frames import Frame


@dataclass(frozen=True)
class Turn:
    prompt: tuple[int, ...]
    frames: tuple[Frame, ...]
    reply: tuple[int, ...]
    logprobs: tuple[float, ...] = ()  # the sampler's, if it was sampled


@dataclass
class Packed:
    ids: Sequence[int] = ()
    frames: tuple[Frame, ...] = ()
    trained: list[int] = field(default_factory=list)  # places in `ids`
    logprobs: list[float] = field(default_factory=list)
    advantage: float = 1
    turns: int = 0

    @property
    def content(self) -> tuple[Sequence[int], tuple[Frame, ...]]:
        """All that a forward pass sees."""
        return self.ids, self.frames

    def leads_to(self, turn: Turn) -> bool:
        # Different images have the same ids.
        return turn.prompt[: len(self.ids)] == tuple(self.ids) and turn.frames[: len(self.frames)] == self.frames


def pack(turns: Iterable[Turn], advantage: float = 1) -> list[Packed]:
    """A turn joins the sequence before it only if its prompt continues that sequence exactly."""
    sequences: list[Packed] = []
    for turn in turns:
        if not (turn.prompt and turn.reply):
            raise ValueError("A turn needs a prompt, and a reply to train on.")
        if not (sequences and sequences[-1].leads_to(turn)):
            sequences.append(Packed(advantage=advantage))
        last = sequences[-1]
        # An array takes a tenth of a tuple's memory, and an update can hold a hundred million ids.
        last.ids, last.frames = array("i", turn.prompt + turn.reply), turn.frames
        last.trained += range(len(turn.prompt), len(last.ids))
        last.logprobs += turn.logprobs
        last.turns += 1
    return sequences


def passes(sequences: Sequence[Packed], tokens: int) -> list[list[Packed]]:
    """Batches of at most that many tokens with their padding, longest first. A longer sequence is alone.

    No row is more than half padding, which costs as much as tokens do.
    The members of a group often take the same step. Such copies share a row, and only their trained tokens count.
    """
    batches: list[list[Packed]] = []
    rows = trained = 0
    for sequence in sorted(sequences, key=lambda each: (-len(each.ids), each.ids)):
        rows += not batches or sequence.content != batches[-1][-1].content
        trained += len(sequence.trained)
        longest = len(batches[-1][0].ids) if batches else 0
        if not batches or trained > tokens or (rows > 1 and rows * longest > tokens) or 2 * len(sequence.ids) < longest:
            batches.append([])
            rows, trained = 1, len(sequence.trained)
        batches[-1].append(sequence)
    return batches


def shared_rows(batch: Sequence[Packed]) -> tuple[list[Packed], list[int]]:
    """The sequences that differ in their content, and for each member of the batch its place among them."""
    contents = [each.content for each in batch]
    firsts = [contents.index(content) for content in contents]
    distinct = sorted(set(firsts))
    return [batch[first] for first in distinct], [distinct.index(first) for first in firsts]
