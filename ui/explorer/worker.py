"""A second process for the reports that are slow or that load a model, which may need torch."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Hashable
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor
from functools import cache
from importlib import import_module
from typing import Any, TypeVar

import kg
from kg import system
from kg.errors import CreditGraphError
from kg.language import language, speaking, t
from ui.programs import hush_libraries

T = TypeVar("T")

#: What every reader has asked for, the latest last.
_asked: dict[Hashable, Future[Any]] = {}
_MOST_KEPT = 50
_asking = threading.Lock()


def start(basis: Hashable, report: Callable[..., T], *arguments: Any, **options: Any) -> Future[T]:
    """``report(graph, *arguments, **options)`` in the reader's language, unless it was asked for before.

    An answer is good while its ``basis`` stays the same.
    """
    key = basis, language(), report, repr((arguments, options))
    with _asking:
        _asked[key] = _asked.pop(key) if key in _asked else _submit(language(), report, arguments, options)
        if len(_asked) > _MOST_KEPT:
            del _asked[next(iter(_asked))]
        return _asked[key]


def warm_up() -> None:
    """Start the process, which takes a second, before anything is asked of it."""
    start(None, _import_reports)


def answer(asked: Future[T]) -> T:
    """Wait for it. A failure is forgotten, so that the next click tries again."""
    if (error := asked.exception()) is None:
        return asked.result()
    with _asking:
        for key in [key for key, future in _asked.items() if future is asked]:
            del _asked[key]
    if isinstance(error, BrokenExecutor):
        raise CreditGraphError(
            t("The process that holds the model ended, perhaps for lack of memory. Try again.")
        ) from error
    raise error


def stop() -> None:
    for child in multiprocessing.active_children():
        child.terminate()
    _process().shutdown(cancel_futures=True)


def _submit(*task: Any) -> Future[Any]:
    try:
        return _process().submit(_work, *task)
    except BrokenExecutor:
        _process.cache_clear()
        return _process().submit(_work, *task)


@cache
def _process() -> ProcessPoolExecutor:
    return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), initializer=_begin)


def _begin() -> None:
    """The process ends with its parent, and not by a Ctrl+C of its own."""

    def wait() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
        os._exit(0)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    hush_libraries()
    # Where the cores are few, the pages come first.
    system.give_way()
    threading.Thread(target=wait, daemon=True).start()


def _import_reports(_: kg.Graph) -> None:
    import_module("risk.reports.fund_losses")


def _work(reader: str, report: Callable[..., T], arguments: tuple[Any, ...], options: dict[str, Any]) -> T:
    with speaking(reader):
        return report(_graph(), *arguments, **options)


_graph = cache(kg.connect)
