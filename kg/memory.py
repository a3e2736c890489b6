"""Refusing a job that cannot fit in memory, before it starts."""

import psutil

from kg.errors import InputError


def free_memory() -> int:
    return psutil.virtual_memory().available


def require_room(job: str, needed: float, advice: str, *, free: int | None = None) -> None:
    """Refuse a job that needs more bytes than are ``free``, by default in the machine's memory."""
    if needed > (free := free_memory() if free is None else free):
        raise InputError(
            f"{job} needs about {needed / 1e9:.1f} GB, and {free / 1e9:.1f} GB is free. "
            f"Free some memory, {advice}, or use a larger machine."
        )
