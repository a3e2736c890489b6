"""Explanations and memos, from the second process, which keeps the model loaded."""

from collections.abc import Hashable
from concurrent.futures import Future
from datetime import date
from functools import lru_cache

from kg.graph import Graph
from risk import reports
from risk.reports import Explainer, Explanation
from risk.reports.cached import CachedViews
from ui.explorer import worker


def explain(uid: str, day: date | None, version: str) -> Future[Explanation]:
    """The firm's explanation. The model is loaded again whenever ``day`` or ``version`` changes."""
    return worker.start(version, _explain, uid, day, version)


def memo(uid: str, day: date | None, version: str, basis: Hashable) -> bytes:
    """The firm's memo as a Word document."""
    return worker.answer(worker.start(basis, _memo, uid, day, version))


def _explain(graph: Graph, uid: str, day: date | None, version: str) -> Explanation:
    return _explainer(graph, day, version).explain(uid)


def _memo(graph: Graph, uid: str, day: date | None, version: str) -> bytes:
    return reports.memo(graph, uid, day, _views(graph, version)).to_docx()


@lru_cache(maxsize=1)
def _explainer(graph: Graph, day: date | None, version: str) -> Explainer:
    return Explainer(graph, day, _views(graph, version))


@lru_cache(maxsize=1)
def _views(graph: Graph, version: str) -> CachedViews:
    """They keep the graph and the model in memory."""
    return CachedViews(graph)
