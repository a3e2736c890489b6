"""Independent pieces of work on threads that share the cores.

One library's own threads wait for each other after every small step. That wastes a core on data of our size,
and far more when another program holds one of them up.
"""

from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from typing import TypeVar

import torch
from threadpoolctl import ThreadpoolController

T = TypeVar("T")


def side_by_side(here: Mapping[str, Callable[[], T]], apart: Mapping[str, Callable[[], T]]) -> dict[str, T]:
    """Each job's result. Those ``here`` run in this thread, in order, and then it helps with the rest."""
    cores = torch.get_num_threads()
    if cores == 1 or not apart:
        return {name: job() for name, job in {**here, **apart}.items()}
    libraries, share = ThreadpoolController(), max(1, cores // (1 + len(apart)))

    def limited(job: Callable[[], T]) -> T:
        # OpenMP's limit is each thread's own.
        with libraries.limit(limits=share, user_api="openmp"):
            return job()

    pool = ThreadPoolExecutor(cores - 1)
    try:
        with libraries.limit(limits=share):
            waiting = {name: pool.submit(copy_context().run, limited, job) for name, job in apart.items()}
            done = {name: job() for name, job in here.items()}
            done |= {name: apart[name]() for name in reversed(waiting) if waiting[name].cancel()}
            return done | {name: job.result() for name, job in waiting.items() if name not in done}
    finally:
        pool.shutdown(cancel_futures=True)
