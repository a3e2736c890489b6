"""Joining the other processes that torchrun started."""

import os
from collections.abc import Iterator
from contextlib import contextmanager


def is_writer() -> bool:
    """Only the first process saves a run, writes it back and reports."""
    return os.environ.get("RANK", "0") == "0" or "WORLD_SIZE" not in os.environ


@contextmanager
def process_group(device: str) -> Iterator[str]:
    """Under torchrun, train together inside this block. Yields this process's own device."""
    if "WORLD_SIZE" not in os.environ:
        yield device
        return
    import torch.distributed as dist

    from embeddings.device import choose

    on_cuda = choose(device).type == "cuda"
    dist.init_process_group("nccl" if on_cuda and dist.is_nccl_available() else "gloo")
    try:
        yield f"cuda:{os.environ['LOCAL_RANK']}" if on_cuda else device
    finally:
        dist.destroy_process_group()
