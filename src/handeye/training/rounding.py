"""Weights to bfloat16, without losing what was learnt."""

import torch

_DROPPED = 2**16  # bfloat16 is the upper half of a float32's bits


def rounded(weight: torch.Tensor, dtype: torch.dtype) -> torch.Tensor:
    """Up or down at random, so that it is right on average, and alike for the same weights.

    Trained weights lie so close to the bfloat16 numbers they began as, that the nearest one is mostly that again.
    """
    if (weight.dtype, dtype) != (torch.float32, torch.bfloat16):
        return weight.to(dtype)
    # With one seed for all, a merge would undo just the roundings of its experts.
    generator = torch.Generator(weight.device).manual_seed(int(weight.view(torch.int32).sum(dtype=torch.int32)))
    bits = torch.empty_like(weight, dtype=torch.int32).random_(_DROPPED, generator=generator)
    return bits.add_(weight.view(torch.int32)).bitwise_and_(-_DROPPED).view(torch.float32).to(dtype)
