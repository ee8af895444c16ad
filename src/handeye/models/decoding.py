"""Sampling many replies at once. Equal ones share a row until they part, and a finished one leaves the batch."""

import threading
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import torch
import transformers

from handeye.core.errors import HandeyeError, ModelError
from handeye.core.frames import Frame
from handeye.core.messages import Sampling
from handeye.models.prompting import Prompter

Filter = Callable[[Any, Any], torch.Tensor]  # a transformers logits processor


class Prompt(NamedTuple):
    ids: tuple[int, ...]
    frames: tuple[Frame, ...]


@dataclass(eq=False)
class Draw:
    """One reply in the making. Its random numbers are its own, so the rest of the batch does not change it."""

    prompt: Prompt
    room: int
    stop: threading.Event
    filters: list[Filter]
    generator: torch.Generator | None  # None takes the likeliest token
    ids: list[int] = field(default_factory=list)
    logprobs: list[float] = field(default_factory=list)
    error: HandeyeError | None = None

    def advance(self, logprobs: torch.Tensor, logits: torch.Tensor) -> None:
        try:
            if self.stop.is_set():
                raise ModelError("The call was cancelled.")
            if self.filters:
                so_far = torch.tensor([[*self.prompt.ids, *self.ids]], device=logits.device)
                for each in self.filters:
                    logits = each(so_far, logits[None])[0]
        except HandeyeError as error:
            self.error = error
            return
        token = (
            torch.multinomial(logits.softmax(-1), 1, generator=self.generator) if self.generator else logits.argmax()
        )
        self.ids.append(int(token))
        self.logprobs.append(float(logprobs[self.ids[-1]]))


def sampler_for(sampling: Sampling, usual: Any, device: torch.device) -> tuple[list[Filter], torch.Generator | None]:
    """What a request does not set stays as the checkpoint's generation config, `usual`, has it."""
    filters: list[Filter] = []
    if (usual.repetition_penalty or 1) != 1:
        filters.append(transformers.RepetitionPenaltyLogitsProcessor(float(usual.repetition_penalty)))
    asked = sampling.model_dump(include={"temperature", "top_k", "top_p"}, exclude_none=True)
    if sampling.temperature == 0 or not (asked or usual.do_sample):
        return filters, None
    temperature, top_k, top_p = (asked.get(name, getattr(usual, name)) for name in ("temperature", "top_k", "top_p"))
    if (temperature or 1) != 1:
        filters.append(transformers.TemperatureLogitsWarper(float(temperature)))
    if (top_k or 0) > 0:
        filters.append(transformers.TopKLogitsWarper(top_k))
    if (top_p or 1) < 1:
        filters.append(transformers.TopPLogitsWarper(top_p))
    generator = torch.Generator(device)
    generator.seed() if sampling.seed is None else generator.manual_seed(sampling.seed)
    return filters, generator


@torch.inference_mode()
def decode(model: Any, prompter: Prompter, draws: Sequence[Draw], end_ids: Sequence[int]) -> Iterator[Draw]:
    """Yields each draw as soon as it is over."""
    prompts = {prompt: row for row, prompt in enumerate(dict.fromkeys(draw.prompt for draw in draws))}
    inputs = prompter.tensors(list(prompts), "left").to(model.device, dtype=model.dtype)
    mask, positions = inputs["attention_mask"], _positions(model, inputs)
    output = model(**inputs, position_ids=positions, use_cache=True, logits_to_keep=1)
    rows = [prompts[draw.prompt] for draw in draws]
    while True:
        logits = output.logits[:, -1].float()
        logprobs = logits.log_softmax(-1)
        going = []
        for draw, row in zip(draws, rows, strict=True):
            draw.advance(logprobs[row], logits[row])
            if draw.error or draw.ids[-1] in end_ids or len(draw.ids) == draw.room:
                yield draw
            else:
                going.append((draw, row))
        if not going:
            return
        branches: dict[tuple[int, int], int] = {}  # a row and its next token, to their new row
        draws = [draw for draw, _ in going]
        rows = [branches.setdefault((row, draw.ids[-1]), len(branches)) for draw, row in going]
        if (kept := [row for row, _ in branches]) != list(range(len(mask))):
            index = torch.tensor(kept, device=model.device)
            output.cache.reorder_cache(index)
            mask, positions = mask[index], positions[..., index, :]
        mask, positions = torch.nn.functional.pad(mask, (0, 1), value=1), positions[..., -1:] + 1
        newest = torch.tensor([[token] for _, token in branches], device=model.device)
        output = model(newest, attention_mask=mask, position_ids=positions, cache=output.cache, use_cache=True)


def _positions(model: Any, inputs: Any) -> torch.Tensor:
    """Given outright, because a model's own book-keeping assumes that a batch keeps its rows."""
    positions: torch.Tensor = (inputs["attention_mask"].cumsum(-1) - 1).clamp(min=0)
    if "mm_token_type_ids" in inputs and hasattr(model.model, "get_rope_index"):
        positions, _ = model.model.get_rope_index(**inputs)
    return positions
