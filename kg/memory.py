"""Refusing a job that cannot fit in memory, before it starts."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

import psutil

from kg.errors import InputError
from kg.language import t

_ROOT = Path("/")
#: By the controller that /proc/self/cgroup names, in versions 2 and 1: the folder, the files of the limit and
#: of what is in use, and the line of ``memory.stat`` with the cached files that would give way.
_CONTROL_GROUPS = {
    "": ("sys/fs/cgroup", "memory.max", "memory.current", "inactive_file"),
    "memory": (
        "sys/fs/cgroup/memory",
        "memory.limit_in_bytes",
        "memory.usage_in_bytes",
        "total_inactive_file",
    ),
}


def free_memory() -> int:
    """Of the machine, or of the container if that has less."""
    return min([psutil.virtual_memory().available, *(limit - used for limit, used in _limits())])


def total_memory() -> int:
    return min([psutil.virtual_memory().total, *(limit for limit, _ in _limits())])


def require_room(job: str, needed: float, advice: str, *, free: int | None = None) -> None:
    """Refuse a job that needs more bytes than are ``free``, by default in memory.

    ``job`` and ``advice`` are phrases.
    """
    if needed > (free := free_memory() if free is None else free):
        raise InputError(
            t(
                "{job} needs about {needed:.1f} GB, and {free:.1f} GB is free. "
                "Free some memory, {advice}, or use a larger machine.",
                job=t(job),
                needed=needed / 1000000000.0,
                free=free / 1000000000.0,
                advice=t(advice),
            )
        )


def _limits() -> Iterator[tuple[int, int]]:
    """The limit and the use of each of Linux's control groups that this process is within."""
    listing = _ROOT / "proc/self/cgroup"
    for line in listing.read_text("utf-8").splitlines() if listing.exists() else ():
        _, controller, own = line.split(":", 2)
        if controller not in _CONTROL_GROUPS:
            continue
        top, limit, used, cached = _CONTROL_GROUPS[controller]
        group = PurePosixPath(own.lstrip("/"))
        for folder in (_ROOT / top / each for each in (group, *group.parents)):
            # A group with no limit says "max", and a container does not see the groups above its own.
            with suppress(OSError, ValueError):
                figures = dict(map(str.split, (folder / "memory.stat").read_text("utf-8").splitlines()))
                in_use = int((folder / used).read_bytes()) - int(figures.get(cached, 0))
                yield int((folder / limit).read_bytes()), in_use
