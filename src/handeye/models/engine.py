"""A transformers image-text-to-text model, answering one request at a time."""

import sys
import threading
from functools import cached_property
from typing import Any

import torch
import transformers
from huggingface_hub.utils.tqdm import enable_progress_bars
from llguidance import LLTokenizer
from transformers.utils.hub import cached_file, extract_commit_hash

from handeye.core.errors import ContextOverflow, ModelError, SetupError
from handeye.core.messages import Reply, Request, Sampling, Usage
from handeye.core.wording import shortened
from handeye.models.constraint import Constraint, vocabulary_of
from handeye.models.prompting import Prompter

LEAST_ROOM_FOR_REPLY = 256


class Engine:
    def __init__(self, name: str) -> None:
        self.name = name
        try:
            self._load()
        except Exception as error:  # the libraries raise many kinds, and each means the same to a user
            cause = shortened(" ".join(str(error).split()), 500)
            raise SetupError(
                f"Cannot load the model {name}: {cause}\n"
                "Give --model the hub id or the folder of an image-text-to-text model (a private one needs HF_TOKEN), "
                "a hosted model as PROVIDER:NAME, or the name that a server uses together with --base-url."
            ) from None
        self._stop = threading.Event()
        self._logits = torch.empty(0)
        self._model.register_forward_hook(self._keep_logits)
        # Checked at each layer, because the pass over a long prompt can take many seconds.
        for layers in self._model.modules():
            for layer in layers if isinstance(layers, torch.nn.ModuleList) else ():
                layer.register_forward_pre_hook(self._heed_stop)

    def generate(self, request: Request, stop: threading.Event) -> Reply:
        """Raises `ModelError` soon after `stop` is set."""
        self._stop = stop
        inputs = self._prompter.encode(request.messages)
        prompt_ids = inputs["input_ids"][0].tolist()
        room = self._room(len(prompt_ids), request.sampling.max_tokens)
        logprobs = []

        def note_logprob(ids: torch.Tensor, _scores: object) -> bool:
            logprobs.append(self._logits.float().log_softmax(-1)[ids[0, -1]].item())
            return False

        torch.seed() if request.sampling.seed is None else torch.manual_seed(request.sampling.seed)
        try:
            output = self._model.generate(
                **inputs.to(self._model.device, dtype=self._model.dtype),
                **self._sampling_options(request.sampling),
                max_new_tokens=room,
                eos_token_id=self._end_ids,
                logits_processor=[Constraint(self._vocabulary, request.grammar)] if request.grammar else [],
                stopping_criteria=[note_logprob],
            )
        except torch.OutOfMemoryError:
            raise ContextOverflow(f"A prompt of {len(prompt_ids)} tokens does not fit in the GPU's memory.") from None
        sampled_ids = output[0, len(prompt_ids) :].tolist()
        tokenizer = self._prompter.tokenizer
        return Reply(
            text=tokenizer.decode(sampled_ids, skip_special_tokens=True, clean_up_tokenization_spaces=False),
            truncated=sampled_ids[-1] not in self._end_ids,
            usage=Usage(input_tokens=len(prompt_ids), output_tokens=len(sampled_ids)),
            served_by=self._served_by,
            prompt_ids=prompt_ids,
            sampled_ids=sampled_ids,
            logprobs=tuple(logprobs),
        )

    def _load(self) -> None:
        transformers.logging.disable_progress_bar()  # type: ignore[no-untyped-call]
        if sys.stderr.isatty():
            enable_progress_bars()  # a download of gigabytes should show
        config = transformers.AutoConfig.from_pretrained(self.name, trust_remote_code=False)
        if type(config) not in transformers.MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING:
            raise ValueError(f"a {config.model_type} model takes no images")
        self._prompter = Prompter(self.name, config)
        loader: Any = transformers.AutoModelForImageTextToText
        self._model, report = loader.from_pretrained(
            self.name, dtype=_fastest_dtype(), device_map="auto", trust_remote_code=False, output_loading_info=True
        )
        if report["missing_keys"]:
            raise ValueError(f"its files lack weights such as {min(report['missing_keys'])}")
        self._text_config = config.get_text_config()
        ends = self._model.generation_config.eos_token_id or self._prompter.tokenizer.eos_token_id
        self._end_ids = ends if isinstance(ends, list) else [ends]
        revision = extract_commit_hash(cached_file(self.name, "config.json"), None)
        weights = f"{self.name}@{revision[:12]}" if revision else self.name
        dtype = str(self._model.dtype).removeprefix("torch.")
        self._served_by = f"{weights}, transformers {transformers.__version__}, {self._model.device.type} {dtype}"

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

    def _sampling_options(self, sampling: Sampling) -> dict[str, Any]:
        """What is not set stays as the checkpoint has it."""
        if sampling.temperature == 0:
            return {"do_sample": False}
        # Without this, transformers would keep only 50 tokens where nobody asked for that.
        top_k = self._model.generation_config.top_k if sampling.top_k is None else sampling.top_k
        chosen = sampling.model_dump(include={"temperature", "top_p"}, exclude_none=True)
        sample = {"do_sample": True} if chosen or sampling.top_k is not None else {}
        return {**chosen, **sample, "top_k": max(top_k or 0, 0)}

    def _keep_logits(self, _module: object, _inputs: object, output: Any) -> None:
        self._logits = output.logits[0, -1]

    def _heed_stop(self, *_: object) -> None:
        if self._stop.is_set():
            raise ModelError("The call was cancelled.")


def _fastest_dtype() -> torch.dtype:
    """bfloat16 where the hardware has it. Emulated, it is slower than float32."""
    if torch.cuda.is_available():
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = torch.backends.mps.is_available() or bool(torch.cpu.get_capabilities().get("avx512_bf16"))
    return torch.bfloat16 if native else torch.float32
