"""What the pages read from the workspace. Slow answers are kept until the graph or a run changes."""

import logging
import threading
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date
from importlib import import_module
from pathlib import Path
from typing import Any

import neo4j
import pandas as pd
import streamlit as st

import cypher
import kg
from kg import sample
from kg.errors import CreditGraphError
from kg.findings import Finding
from kg.store import ledger
from kg.values import native
from risk import reports, runs
from risk.reports import scores as run_scores
from ui.explorer.dossier import Dossier

log = logging.getLogger(__name__)

#: Streamlit runs each page in a thread.
_page = threading.local()


@dataclass(frozen=True)
class Standing:
    """How a firm stands on one day."""

    pd: float | None = None
    defaulted: date | None = None
    #: Yuan, over all funds.
    held: float = 0


@dataclass(frozen=True)
class _State:
    """Changes whenever any answer here could."""

    #: Changes with each load, and on the local server with any client's edit.
    facts: str
    #: When a run, or a list in a run's folder, was last written.
    saved: tuple[int, ...]
    #: The runs whose results are on the nodes.
    current: tuple[str, ...]


@st.cache_resource(show_spinner=False)
def graph() -> kg.Graph:
    """The one connection. After a restart of the database it finds the server again by itself."""
    return kg.connect()


def read(name: str, **parameters: Any) -> list[neo4j.Record]:
    """The rows of ``cypher/explorer/<name>.cypher``."""
    return graph().store.read(cypher.statement(f"explorer/{name}"), **parameters)


def look_again() -> None:
    """Begin a page's run, which notices what other commands have changed since the last."""
    _page.state = None


def state() -> _State:
    _page.state = getattr(_page, "state", None) or _read_state()
    return _page.state


def _read_state() -> _State:
    folders = sorted((graph().home / "runs").glob("[!.]*/**/"))
    saved = tuple(folder.stat().st_mtime_ns for folder in folders)
    facts = f"{ledger.revision(graph().store)} {graph().store.mark()}"
    return _State(facts, saved, tuple(sorted(runs.current_ids(graph()).values())))


def is_stale(run: runs.Run) -> bool:
    """Whether something was exported after the day that ``run`` scored, and after it was trained."""
    return any(
        day > run.as_of and day >= date.fromisoformat(run.created[:10]) for day in sources()["exported"]
    )


def folder() -> Path:
    """Where the explorer keeps its own files."""
    path = graph().home / "explorer"
    path.mkdir(parents=True, exist_ok=True)
    return path


def sources() -> pd.DataFrame:
    return _sources(state().facts)


def is_generated() -> bool:
    return any(name.startswith(sample.PREFIX) for name in sources()["name"])


def latest_day() -> date:
    """The day of the newest export or run, so that last year's data is not judged by today's calendar."""
    return max([*sources()["exported"], *(run.as_of for run in all_runs())], default=date.today())


def all_runs() -> list[runs.Run]:
    return runs.list_runs(graph().home)


def issuer_runs(day: date) -> list[runs.Run]:
    """The runs that gave firms a PD by ``day``, the one that answers for that day first."""
    return _issuer_runs(state(), day)


def scores(day: date) -> pd.DataFrame:
    """``name`` and ``pd`` by id; empty if no run had scored the issuers by ``day``."""
    if found := issuer_runs(day):
        return run_table(found[0], "scores").set_index("id")
    return pd.DataFrame({"name": [], "pd": []})


def run_table(run: runs.Run, name: str) -> pd.DataFrame:
    return _run_table(run.id, name, run)


def watchlist(day: date) -> reports.Watchlist | None:
    """The stored list for ``day``. The latest one shows today's holdings, even if they are newer than it."""
    if not (found := issuer_runs(day)):
        return None
    return _watchlist(state(), None if found[0].as_of < day == latest_day() else found[0].as_of)


def standing(uids: Iterable[str], day: date) -> dict[str, Standing]:
    """By uid, for those of ``uids`` that are firms."""
    pds = scores(day)["pd"]
    return {
        uid: Standing(None if defaulted else pds.get(uid.removeprefix("Company:")), native(defaulted), held)
        for uid, held, defaulted in read("standing", uids=list(uids), as_of=day)
    }


def dossier(day: date) -> Dossier:
    return _dossier(state().facts, day)


def findings() -> list[Finding]:
    return _findings(state().facts)


def warm_up() -> None:
    """Begin on what the first pages need, while the browser is still opening."""

    def work() -> None:
        import_module("ui.explorer.app")
        try:
            if not sources().empty:
                day = latest_day()
                watchlist(day)
                dossier(day)
                # Neo4j takes longer to plan these than to run them.
                for uid in standing("Company:" + scores(day).index[:1].astype(str), day):
                    graph().chains(uid, depth=1, as_of=day)
                    read("neighbours", uid=uid, most={}, as_of=day)
        except CreditGraphError as error:
            log.info("%s", error)

    threading.Thread(target=work, daemon=True).start()


_newest = st.cache_resource(max_entries=1, show_spinner=False)
_recent = st.cache_resource(max_entries=4, show_spinner=False)


@_newest
def _sources(facts: str) -> pd.DataFrame:
    return graph().sources()


@_newest
def _history(facts: str) -> kg.History:
    return graph().history()


@_newest
def _findings(facts: str) -> list[Finding]:
    return graph().check()


@_recent
def _dossier(facts: str, day: date) -> Dossier:
    return Dossier(_history(facts).at(day))


@_recent
def _issuer_runs(state: _State, day: date) -> list[runs.Run]:
    return run_scores.issuer_runs(graph(), day)


@_recent
def _watchlist(state: _State, day: date | None) -> reports.Watchlist:
    return reports.watchlist(graph(), day, train=False)


@st.cache_resource(max_entries=64, show_spinner=False)
def _run_table(run_id: str, name: str, _run: runs.Run) -> pd.DataFrame:
    return _run.table(name)
