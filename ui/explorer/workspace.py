"""What the pages read from the workspace. Slow answers are kept until the graph or a run changes."""

import logging
import threading
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import date
from functools import cache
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
from kg.language import language
from kg.store import ledger
from kg.views.current import current_run_ids
from risk import reports, runs
from risk.reports import altman, run_choice
from risk.reports.cached import CachedViews
from risk.reports.dossier import Dossier
from risk.reports.watch import pd_list
from ui.explorer import worker

log = logging.getLogger(__name__)

#: Streamlit runs each page in a thread.
_page = threading.local()

#: They keep a function's last answer, or its last few. Its arguments must include :func:`state` or that
#: state's ``version``, and the reader's language if the answer has words in it.
newest = st.cache_resource(max_entries=1, show_spinner=False)
recent = st.cache_resource(max_entries=4, show_spinner=False)


@dataclass(frozen=True)
class Standing:
    """How a firm stands on one day."""

    pd: float | None = None
    defaulted: date | None = None
    #: Yuan, over all funds.
    held: float = 0


@dataclass(frozen=True)
class State:
    """Changes whenever any answer here could."""

    #: Changes with each load, note and midnight, and on the local server with any client's edit.
    version: str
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
    """Begin a page's run, a callback or a download, which notices what other commands have changed."""
    _page.state = None


def state() -> State:
    """A server that does not answer is waited for once in a page's run, however many parts ask."""
    if getattr(_page, "state", None) is None:
        try:
            _page.state = _read_state()
        except CreditGraphError as error:
            _page.state = error
    if isinstance(_page.state, CreditGraphError):
        raise _page.state
    return _page.state


def _read_state() -> State:
    folders = sorted((graph().home / "runs").glob("[!.]*/**/"))
    saved = tuple(folder.stat().st_mtime_ns for folder in folders)
    notes = read("note_count")[0]["notes"]
    version = f"{ledger.revision(graph().store)} {notes} {graph().store.mark()} {date.today()}"
    return State(version, saved, tuple(sorted(current_run_ids(graph().store).values())))


def folder() -> Path:
    """Where the explorer keeps its own files."""
    path = graph().home / "explorer"
    path.mkdir(parents=True, exist_ok=True)
    return path


def sources() -> pd.DataFrame:
    return _sources(state().version)


def is_generated() -> bool:
    return any(name.startswith(sample.PREFIX) for name in sources()["name"])


def default_day() -> date:
    return _default_day(state().version)


def named_day(day: date) -> date | None:
    """``day`` as a report takes it: the default day needs no naming."""
    return None if day == default_day() else day


def seen_on(day: date) -> date:
    """The day up to which a page about ``day`` sees holdings and runs."""
    return named_day(day) or date.today()


def all_runs() -> list[runs.Run]:
    return runs.list_runs(graph().home)


def issuer_runs() -> list[runs.Run]:
    return _issuer_runs(state())


def scores(day: date) -> pd.DataFrame:
    """``name`` and ``pd`` by id, as on the day's list; empty if there is none."""
    return _scores(state(), day)


def run_table(run: runs.Run, name: str) -> pd.DataFrame:
    return _run_table(run.id, name, run)


def watchlist(day: date) -> reports.Watchlist | None:
    """The list for ``day``, from what the runs have kept. None if no run dates from that day or before."""
    return _watchlist(state(), day, language())


def standing(uids: Iterable[str], day: date) -> dict[str, Standing]:
    """By uid, for those of ``uids`` that are firms."""
    pds = scores(day)["pd"]
    found = {}
    for uid, held, ever_defaulted in read("standing", uids=list(uids), as_of=day, held_on=seen_on(day)):
        firm = uid.removeprefix("Company:")
        defaulted = _in_default(state().version, day).get(firm) if ever_defaulted else None
        found[uid] = Standing(pds.get(firm), defaulted, held)
    return found


def altman_list(day: date) -> reports.AltmanList:
    return _altman_list(state().version, day, language())


def flags(day: date) -> pd.DataFrame:
    return _flags(state().version, day)


def holdings(day: date) -> pd.DataFrame:
    return _holdings(state().version, day)


def history() -> kg.History:
    return _history(state().version)


def dossier(day: date) -> Dossier:
    return _dossier(state().version, day)


def findings() -> list[Finding]:
    return _findings(state().version, language())


def warm_up() -> None:
    """Begin on what the first page needs, while the browser is still opening."""

    def work() -> None:
        import_module("ui.explorer.app")
        if not sources().empty:
            watchlist(default_day())

    _meanwhile(work)


@cache
def look_ahead() -> None:
    """Once, after the first page: begin on what the next ones need."""

    def work() -> None:
        if sources().empty:
            return
        dossier(day := default_day())
        # Neo4j takes longer to plan these than to run them.
        for uid in standing("Company:" + scores(day).index[:1].astype(str), day):
            graph().chains(uid, depth=1, as_of=day)
            read("neighbours", uid=uid, most={}, as_of=day, held_on=day)
        worker.warm_up()

    _meanwhile(work)


def _meanwhile(work: Callable[[], None]) -> None:
    def quietly() -> None:
        try:
            work()
        except CreditGraphError as error:
            log.info("%s", error)

    threading.Thread(target=quietly, daemon=True).start()


@newest
def _sources(version: str) -> pd.DataFrame:
    return graph().sources()


@newest
def _history(version: str) -> kg.History:
    return graph().history()


@recent
def _findings(version: str, reader: str) -> list[Finding]:
    return graph().check()


@newest
def _default_day(version: str) -> date:
    return CachedViews(graph()).default_day()


@recent
def _holdings(version: str, day: date) -> pd.DataFrame:
    return CachedViews(graph()).holdings(seen_on(day))


@recent
def _dossier(version: str, day: date) -> Dossier:
    return Dossier(_history(version).at(day), _holdings(version, day))


@recent
def _in_default(version: str, day: date) -> dict[str, date]:
    return CachedViews(graph()).profiles(day)["defaulted"].dropna().dt.date.to_dict()


@recent
def _flags(version: str, day: date) -> pd.DataFrame:
    return CachedViews(graph()).flags(day)


@recent
def _altman_list(version: str, day: date, reader: str) -> reports.AltmanList:
    return altman.altman_list(graph(), named_day(day))


@newest
def _issuer_runs(state: State) -> list[runs.Run]:
    return run_choice.issuer_runs(graph())


@recent
def _watchlist(state: State, day: date, reader: str) -> reports.Watchlist | None:
    if run_choice.run_for(graph(), seen_on(day)) is None:
        return None
    return pd_list(graph(), named_day(day), train=False)


@recent
def _scores(state: State, day: date) -> pd.DataFrame:
    if watch := watchlist(day):
        return watch.issuers.set_index("id")[["name", "pd"]]
    return pd.DataFrame({"name": [], "pd": []})


@st.cache_resource(max_entries=64, show_spinner=False)
def _run_table(run_id: str, name: str, _run: runs.Run) -> pd.DataFrame:
    return _run.table(name)
