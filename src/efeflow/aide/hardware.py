"""The device and precision. The same code runs on CUDA and on the CPU."""

import os

import torch

# oneDNN keeps a compiled kernel, with its buffers, for each of the last 1,024 shapes that it met. Batches of
# text come in every shape, so that would hold gigabytes. Both limits are read at the first product.
for _limit in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
    os.environ.setdefault(_limit, "64")


def device() -> torch.device:
    """CUDA when present."""
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def fast_dtype() -> torch.dtype:
    """bfloat16 where the hardware has it. Emulating it is slow, and T5 overflows in float16."""
    if torch.cuda.is_available():
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = torch.cpu._is_avx512_bf16_supported()
    return torch.bfloat16 if native else torch.float32


def mixed_precision() -> torch.autocast:
    """Matrix products in the fast type, weights in float32."""
    return torch.autocast(device().type, torch.bfloat16, enabled=fast_dtype() == torch.bfloat16)


def use_threads(count: int) -> None:
    """Fix the number of threads, on which the order of sums depends."""
    torch.set_num_threads(count)
