"""A model and its optimiser, on one process or on many. Every process makes the same calls."""

import contextlib
import math
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import timedelta
from pathlib import Path
from typing import Any, TypeVar

import torch
from accelerate import Accelerator, FullyShardedDataParallelPlugin, InitProcessGroupKwargs
from accelerate.utils import broadcast_object_list, gather_object, set_seed
from PIL import Image
from torch.distributed.fsdp import MixedPrecisionPolicy

from handeye.core.errors import HandeyeError, SetupError
from handeye.core.frames import Frame
from handeye.core.messages import Message
from handeye.models.cards import located
from handeye.models.weights import fastest_dtype, load_prompter, load_weights
from handeye.training.exporting import LORA_SCALE, export, folded
from handeye.training.objectives import Objective, Tokens, rate_share
from handeye.training.packing import Packed, passes, shared_rows
from handeye.training.recipes import Recipe

T = TypeVar("T")
PATIENCE = timedelta(hours=12)  # the other processes wait while the first collects rollouts


class Trainer:
    def __init__(self, recipe: Recipe, *, with_reference: bool = False) -> None:
        self.recipe, self._source = recipe, located(recipe.model)
        self.prompter = load_prompter(self._source)
        self._dtype = fastest_dtype() if recipe.precision == "auto" else torch.float32
        # Small updates vanish in bfloat16, so only weights that stay as they are can be held in it.
        self._base = base = load_weights(self._source, self._dtype if recipe.lora else torch.float32)
        self._accelerator = accelerator = _accelerator(recipe, base, self._dtype)
        set_seed(recipe.seed)
        self._picked: tuple[torch.Tensor, torch.Tensor]
        base.get_output_embeddings().register_forward_pre_hook(self._pick)
        model = _trainable(base, recipe)
        self._model, *self._optimisers = accelerator.prepare(model, *_optimisers(model, recipe))
        self._reference = None
        if with_reference:
            self._reference = load_weights(self._source, self._dtype).to(accelerator.device).requires_grad_(False)
            self._reference.get_output_embeddings().register_forward_pre_hook(self._pick)

    @property
    def is_first(self) -> bool:
        return bool(self._accelerator.is_main_process)

    @property
    def device(self) -> str:
        return str(self._accelerator.device)

    def shared(self, value: T) -> T:
        """The first process's value, in all."""
        (first,) = broadcast_object_list([value])
        return first  # type: ignore[no-any-return]

    def update(self, sequences: Sequence[Packed], objective: Objective, progress: float) -> dict[str, float]:
        """One step of the optimiser. The numbers are means over the trained tokens."""
        accelerator, recipe = self._accelerator, self.recipe
        self._model.train()
        scale = accelerator.num_processes / sum(len(each.trained) for each in sequences)
        sums: Counter[str] = Counter()
        for batch, counts, is_last in self._share(sequences):
            # Sharded gradients that are not synchronised would be held whole.
            with contextlib.nullcontext() if is_last or recipe.shard else accelerator.no_sync(self._model):
                numbers = objective(self._tokens(batch))
                accelerator.backward(numbers["loss"] * scale * counts)
            sums.update({name: number.item() * counts for name, number in numbers.items()})
        norm = float(accelerator.clip_grad_norm_(self._model.parameters(), recipe.max_gradient))
        if not math.isfinite(norm):
            raise HandeyeError("The gradient is not finite. Start again with a lower learning_rate.")
        rate = recipe.learning_rate * rate_share(progress, recipe.warm_up, recipe.cool_down)
        for optimiser in self._optimisers:
            for group in optimiser.param_groups:
                group["lr"] = rate
            optimiser.step()
            optimiser.zero_grad()
        return self._means(sums, sequences) | {"gradient": norm, "learning_rate": rate}

    @torch.no_grad()
    def measure(self, sequences: Sequence[Packed], objective: Objective) -> dict[str, float]:
        self._model.eval()
        sums: Counter[str] = Counter()
        for batch, counts, _ in self._share(sequences):
            sums.update({name: number.item() * counts for name, number in objective(self._tokens(batch)).items()})
        return self._means(sums, sequences)

    def weights(self) -> dict[str, torch.Tensor]:
        """As a plain model's. If they are sharded, only the first process gets them."""
        return folded(self._accelerator.get_state_dict(self._model))

    def export(self, path: Path) -> None:
        weights = self.weights()
        if self.is_first:
            self.write(weights, path)
        self._accelerator.wait_for_everyone()

    def write(self, weights: dict[str, torch.Tensor], path: Path) -> None:
        """As a plain model's folder. The other processes take no part."""
        export(self._base, weights, self._source, self.recipe.card, path, self._dtype)

    def save(self, folder: Path) -> None:
        self._accelerator.save_state(str(folder), safe_serialization=False)
        self._accelerator.wait_for_everyone()

    def load(self, folder: Path) -> None:
        self._accelerator.load_state(str(folder))

    def _share(self, sequences: Sequence[Packed]) -> Iterator[tuple[list[Packed], bool, bool]]:
        """This process's batches, whether each counts, and whether it is the last. All must run equally many."""
        limit = self._base.config.get_text_config().max_position_embeddings
        if (longest := max(len(each.ids) for each in sequences)) > limit:
            raise SetupError(f"A sequence has {longest} tokens and the model takes {limit}. Lower context_tokens.")
        count, rank = self._accelerator.num_processes, self._accelerator.process_index
        batches = passes(sequences, self.recipe.pass_tokens)
        for first in range(0, len(batches), count):
            counts = first + rank < len(batches)
            batch = batches[first + rank] if counts else batches[-1][-1:]
            if count > 1 and self.recipe.train_vision and not any(each.frames for each in batch):
                batch = [*batch, self._blank_picture()]  # so that every process has gradients for the same weights
            yield batch, counts, first + count >= len(batches)

    def _blank_picture(self) -> Packed:
        frame = Frame.from_image(Image.new("RGB", (64, 64)))
        return Packed(tuple(self.prompter.ids([Message(role="user", parts=(frame,))])), (frame,))

    def _tokens(self, batch: Sequence[Packed]) -> Tokens:
        device = self._accelerator.device
        distinct, row_of = shared_rows(batch)
        inputs = self.prompter.tensors(distinct, "right").to(device)
        del inputs["attention_mask"]  # no token sees the padding after it, and attention is faster without one
        owners = torch.tensor([number for number, each in enumerate(batch) for _ in each.trained], device=device)
        rows = torch.tensor(row_of, device=device)[owners]
        places = torch.tensor([place for each in batch for place in each.trained], device=device)
        self._picked = rows, places - 1
        with torch.autocast(device.type, self._dtype, enabled=self._dtype != torch.float32):
            tokens = Tokens(
                logits=self._model(**inputs, use_cache=False).logits,
                ids=inputs["input_ids"][rows, places],
                advantages=torch.tensor([each.advantage for each in batch], device=device)[owners],
                sampled=torch.tensor([value for each in batch for value in each.logprobs], device=device),
            )
            if self._reference:
                logits = self._reference(**inputs, use_cache=False).logits.float()
                tokens.reference = -torch.nn.functional.cross_entropy(logits, tokens.ids, reduction="none")
        return tokens

    def _pick(self, _head: object, arguments: tuple[torch.Tensor]) -> torch.Tensor:
        """Logits for the whole of a long prompt would take more memory than the model."""
        return arguments[0][self._picked]

    def _means(self, sums: Counter[str], sequences: Sequence[Packed]) -> dict[str, float]:
        everyone, tokens = gather_object([dict(sums)]), sum(len(each.trained) for each in sequences)
        return {name: sum(each[name] for each in everyone) / tokens for name in sums}


def _accelerator(recipe: Recipe, model: Any, dtype: torch.dtype) -> Any:
    sharding = None
    if recipe.shard:
        layers = {type(layer).__name__ for layer in model.get_decoder().layers}
        sharding = FullyShardedDataParallelPlugin(
            fsdp_version=2,
            auto_wrap_policy="transformer_based_wrap",
            transformer_cls_names_to_wrap=sorted(layers),
            state_dict_type="SHARDED_STATE_DICT",
            # Gathered in float32, every layer would be cast again, and autocast would hold all the copies.
            mixed_precision_policy=MixedPrecisionPolicy(dtype, torch.float32, cast_forward_inputs=False),
        )
    accelerator = Accelerator(
        cpu=not (torch.cuda.is_available() or torch.backends.mps.is_available()),
        mixed_precision="no",
        fsdp_plugin=sharding,
        kwargs_handlers=[InitProcessGroupKwargs(timeout=PATIENCE)],
    )
    if recipe.shard and accelerator.distributed_type != "FSDP":
        raise SetupError("shard needs several GPUs. Start it with `torchrun --nproc-per-node N -m handeye train ...`.")
    return accelerator


def _trainable(model: Any, recipe: Recipe) -> Any:
    decoder = model.get_decoder()
    model.set_attn_implementation({"text_config": recipe.attention})
    if recipe.recompute:
        model.activation_checkpointing_enable()
    for layer in decoder.layers if recipe.compile else ():
        layer.compile(dynamic=True)
    parts = set((model.base_model if recipe.train_vision else decoder).modules())
    if not recipe.lora:
        model.requires_grad_(False)
        for part in (*parts, model.get_output_embeddings()):
            part.requires_grad_(True)
        return model
    from peft import LoraConfig, get_peft_model

    linear = [name for name, part in model.named_modules() if part in parts and type(part) is torch.nn.Linear]
    return get_peft_model(model, LoraConfig(r=recipe.lora, lora_alpha=LORA_SCALE * recipe.lora, target_modules=linear))


def _optimisers(model: Any, recipe: Recipe) -> list[torch.optim.Optimizer]:
    trained = [weight for weight in model.parameters() if weight.requires_grad]
    inner = set(model.get_decoder().layers.parameters()) if recipe.optimiser == "muon" else set()
    matrices = [weight for weight in trained if weight.ndim == 2 and weight in inner]
    others = [weight for weight in trained if weight.ndim != 2 or weight not in inner]
    rate, decay = recipe.learning_rate, recipe.weight_decay
    groups = [
        {"params": [weight for weight in others if weight.ndim > 1], "weight_decay": decay},
        {"params": [weight for weight in others if weight.ndim <= 1], "weight_decay": 0},
    ]
    adam = [torch.optim.AdamW(groups, rate, betas=(0.9, 0.98), fused=True)] if others else []
    return [*adam, *([torch.optim.Muon(matrices, rate, decay, adjust_lr_fn="match_rms_adamw")] if matrices else [])]
