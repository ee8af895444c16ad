"""A transformers image-text-to-text model, answering requests in batches."""

import threading
from collections.abc import Iterator, Sequence
from functools import cached_property

import torch
import transformers
from llguidance import LLTokenizer
from transformers.utils.hub import cached_file, extract_commit_hash

from handeye.core.base import listed
from handeye.core.errors import ContextOverflow, HandeyeError, ModelError
from handeye.core.messages import Reply, Request, Usage
from handeye.models.constraint import Constraint, vocabulary_of
from handeye.models.decoding import Draw, Prompt, decode, sampler_for
from handeye.models.prompting import frames_of
from handeye.models.weights import fastest_dtype, load_prompter, load_weights

LEAST_ROOM_FOR_REPLY = 256
SMALL_MODEL = 10_000_000  # parameters; below this, threads spend more time waiting for each other than they save
BATCH_TOKENS = 32_768  # of prompts, with their padding
CPU_PADDING = 2048  # tokens; on more, a CPU spends longer than on another batch

Job = tuple[Request, threading.Event]  # the event cancels it


class Engine:
    def __init__(self, name: str, device: str = "auto") -> None:
        self.name = name
        self._prompter = load_prompter(name)
        self.model = load_weights(name, fastest_dtype(), device)
        if self.model.num_parameters() < SMALL_MODEL:
            torch.set_num_threads(1)
        self._text_config = self.model.config.get_text_config()
        # Without a generation config, a model's own end token may be that of a document and not of a turn.
        ends = [*listed(self.model.generation_config.eos_token_id), self._prompter.tokenizer.eos_token_id]
        self._end_ids = [end for end in dict.fromkeys(ends) if end is not None]
        revision = extract_commit_hash(cached_file(name, "config.json"), None)
        weights = f"{name}@{revision[:12]}" if revision else name
        dtype = str(self.model.dtype).removeprefix("torch.")
        self._served_by = f"{weights}, transformers {transformers.__version__}, {self.model.device.type} {dtype}"
        self._batch: Sequence[Draw] = ()
        # Checked at each layer, because the pass over a long prompt can take many seconds.
        for layers in self.model.modules():
            for layer in layers if isinstance(layers, torch.nn.ModuleList) else ():
                layer.register_forward_pre_hook(self._heed_stop)

    def generate(self, jobs: Sequence[Job]) -> Iterator[tuple[int, Reply | HandeyeError]]:
        """Each job's number with its outcome, as soon as there is one."""
        numbers: dict[Draw, int] = {}
        for number, (request, stop) in enumerate(jobs):
            try:
                numbers[self._draw(request, stop)] = number
            except HandeyeError as error:
                yield number, error
        waiting = sorted(numbers, key=lambda draw: -len(draw.prompt.ids))
        tokens = BATCH_TOKENS
        while waiting:
            self._batch = batch = self._batch_from(waiting, tokens)
            try:
                for draw in decode(self.model, self._prompter, batch, self._end_ids):
                    waiting.remove(draw)
                    yield numbers[draw], draw.error or self._reply(draw)
            except (torch.OutOfMemoryError, HandeyeError) as error:
                length, is_memory = len(batch[0].prompt.ids), isinstance(error, torch.OutOfMemoryError)
                left = [draw for draw in batch if draw in waiting]
                waiting = waiting[len(left) :]
                if is_memory and len(batch) > 1:
                    tokens = length * (len(batch) // 2)
                    again = {self._draw(*jobs[numbers[draw]]): numbers[draw] for draw in left}
                    numbers, waiting = numbers | again, [*again, *waiting]
                    continue
                overflow = ContextOverflow(f"A prompt of {length} tokens does not fit in the GPU's memory.")
                yield from ((numbers[draw], error if isinstance(error, HandeyeError) else overflow) for draw in left)

    def _batch_from(self, longest_first: list[Draw], tokens: int) -> list[Draw]:
        length = len(longest_first[0].prompt.ids)
        batch = longest_first[: max(tokens // length, 1)]
        if self.model.device.type != "cpu":
            return batch
        padding: dict[Prompt, int] = {}  # equal prompts share a row
        for count, draw in enumerate(batch):
            padding[draw.prompt] = length - len(draw.prompt.ids)
            if sum(padding.values()) > CPU_PADDING:
                return batch[:count]
        return batch

    def _draw(self, request: Request, stop: threading.Event) -> Draw:
        prompt = Prompt(tuple(self._prompter.ids(request.messages)), frames_of(request.messages))
        filters, generator = sampler_for(request.sampling, self.model.generation_config, self.model.device)
        if request.grammar:
            filters.insert(0, Constraint(self._vocabulary, request.grammar))
        return Draw(prompt, self._room(len(prompt.ids), request.sampling.max_tokens), stop, filters, generator)

    def _reply(self, draw: Draw) -> Reply:
        tokenizer = self._prompter.tokenizer
        return Reply(
            text=tokenizer.decode(draw.ids, skip_special_tokens=True, clean_up_tokenization_spaces=False),
            truncated=draw.ids[-1] not in self._end_ids,
            usage=Usage(input_tokens=len(draw.prompt.ids), output_tokens=len(draw.ids)),
            served_by=self._served_by,
            prompt_ids=draw.prompt.ids,
            sampled_ids=tuple(draw.ids),
            logprobs=tuple(draw.logprobs),
        )

    @cached_property
    def _vocabulary(self) -> LLTokenizer:
        return vocabulary_of(self._prompter.tokenizer, self._text_config.vocab_size, self._end_ids)

    def _room(self, prompt_tokens: int, max_tokens: int) -> int:
        limit: int = self._text_config.max_position_embeddings
        if limit - prompt_tokens < min(max_tokens, LEAST_ROOM_FOR_REPLY):
            raise ContextOverflow(
                f"A prompt of {prompt_tokens} tokens leaves no room for a reply in the {limit} that {self.name} takes."
            )
        return min(max_tokens, limit - prompt_tokens)

    def _heed_stop(self, *_: object) -> None:
        if self._batch and all(draw.stop.is_set() for draw in self._batch):
            raise ModelError("The call was cancelled.")
