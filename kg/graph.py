"""The Python interface to one workspace's graph.

Each method imports what it needs, so that start-up is quick.
"""

from __future__ import annotations

from collections.abc import Mapping
from datetime import date
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from cypher import statement
from kg.dates import day_of
from kg.store import guard, ledger
from kg.store.connection import Store
from kg.values import native

if TYPE_CHECKING:
    import pandas as pd

    from kg.chains import Chains
    from kg.findings import Finding
    from kg.history import History
    from kg.loading.inputs import Input
    from kg.loading.report import LoadReport
    from kg.readers.mapping import Mapping as Rules
    from kg.search import Match
    from kg.snapshot import Snapshot


class Graph:
    """A credit graph in Neo4j. Get one from ``kg.connect()``; closing it leaves the server running."""

    def __init__(self, home: Path) -> None:
        self.home = home
        self.store = Store(home)
        ledger.revision(self.store)  # refuses a graph from a newer release

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.store.close()

    def load(
        self,
        *inputs: Input,
        as_of: date | str | None = None,
        mapping: str | PathLike[str] | Rules | None = None,
        dry_run: bool = False,
        compare: bool = False,
        format: str | None = None,
        label: str | None = None,
        edition: str | None = None,
        fund: str | None = None,
    ) -> LoadReport:
        """Load files, folders or DataFrames that were exported on ``as_of`` (default today).

        ``edition`` says what they are to the loaded ones, where their contents do not show it: a
        ``correction``, a ``complete`` list, a ``part`` of one, or an ``addition``. ``fund`` is for a list of
        positions that names none. A ``dry_run`` only reads the files. ``compare`` writes nothing either, but
        gives the report or the refusal that the load would.
        """
        from kg.loading.inputs import Options
        from kg.loading.load import load, preview

        options = Options.parse(
            as_of=as_of,
            mapping=mapping,
            format=format,
            label=label,
            edition=edition,
            fund=fund,
            home=self.home,
        )
        if dry_run and not compare:
            return preview(inputs, options)
        return load(self.store, inputs, options, write=not compare)

    def unload(self, *names: str | PathLike[str], dry_run: bool = False) -> LoadReport:
        """Take files out again, each by its name or its id in ``sources()``. A ``dry_run`` only reports."""
        from kg.loading.load import unload

        return unload(self.store, [str(name) for name in names], write=not dry_run)

    def mappings(self) -> pd.DataFrame:
        """The remembered mappings: ``id``, ``file``, ``sheet``, ``day``, ``headers`` and ``says``."""
        from kg.readers.remembered import listing

        return listing(self.home)

    def forget(self, mapping: str) -> None:
        """Forget a mapping by its id in ``mappings()``. What is loaded stays as it was read."""
        from kg.readers.remembered import forget

        forget(self.home, mapping)

    def sources(self) -> pd.DataFrame:
        """The loaded files: ``id``, ``name``, ``exported``, ``rows``, ``defaults_until`` and ``state``."""
        import pandas as pd

        columns = ["id", "name", "exported", "rows", "defaults_until", "state"]
        found = [source for source in ledger.sources(self.store) if source.state != "staged"]
        counting = {source.id for source in ledger.in_force(found)}
        rows = [vars(source) | ({} if source.id in counting else {"state": "corrected"}) for source in found]
        return pd.DataFrame(rows, columns=columns)

    def check(self) -> list[Finding]:
        """What in the graph would spoil a model."""
        from kg.checks import check

        return check(self.history())

    def ask(
        self,
        cypher: str,
        parameters: Mapping[str, Any] | None = None,
        *,
        write: bool = False,
        timeout: float | None = 30,
        limit: int | None = 10_000,
    ) -> guard.Answer:
        """Typed Cypher's result as the driver's own nodes and paths. It cannot write unless ``write``."""
        return guard.ask(self.store, cypher, parameters, write=write, timeout=timeout, limit=limit)

    def query(
        self,
        cypher: str,
        parameters: Mapping[str, Any] | None = None,
        *,
        write: bool = False,
        timeout: float | None = 300,
    ) -> pd.DataFrame:
        """All rows of typed Cypher's result, as plain Python values. It cannot write unless ``write``."""
        import pandas as pd

        answer = self.ask(cypher, parameters, write=write, timeout=timeout, limit=None)
        return pd.DataFrame(native(answer.rows), columns=answer.columns)

    def named(self, query: str, /, **parameters: Any) -> pd.DataFrame:
        """The result of a query from the library."""
        from kg.library import named

        return named(self.store, query, **parameters)

    def search(self, text: str, *args: Any, **options: Any) -> list[Match]:
        """The firms that a name, former name or code may mean. See ``kg.search.search``."""
        from kg.search import search

        return search(self.store, text, *args, **options)

    def chains(self, name: str, *args: Any, **options: Any) -> Chains:
        """Who is exposed if ``name`` defaults. See ``kg.chains.chains``."""
        from kg.chains import chains

        return chains(self.store, name, *args, **options)

    def note(
        self,
        name: str,
        text: str,
        *,
        pd: float | str | None = None,
        grade: str | None = None,
        until: date | str | None = None,
        end: bool = False,
        author: str | None = None,
        as_of: date | str | None = None,
    ) -> dict[str, Any]:
        """Record a note on a firm, dated ``as_of`` (default today), and return its row of ``notes()``.

        With a 12-month ``pd`` (``0.05`` or ``"5%"``) or an internal ``grade`` it overrides the model up to
        and including ``until``, by default for six months. With ``end`` it ends the override in force.
        """
        from kg.notes.writing import write_note

        terms: dict[str, Any] = {"pd": pd, "grade": grade, "until": until, "end": end}
        return write_note(self.store, name, text, author=author, as_of=as_of, **terms)

    def notes(self, name: str | None = None, as_of: date | str | None = None) -> pd.DataFrame:
        """The notes on one firm or on all, oldest first, each with its ``status`` on that day."""
        from kg.notes.reading import notes, notes_on

        return notes(self.store, day_of(as_of)) if name is None else notes_on(self.store, name, day_of(as_of))

    def history(self) -> History:
        """Every version of every fact, from which snapshots of many dates are cut cheaply."""
        from kg.history import read_history

        return read_history(self.store)

    def snapshot(self, as_of: date | str | None = None) -> Snapshot:
        """What was known at the end of the day ``as_of`` (default today)."""
        day = day_of(as_of)  # a wrong date should not wait for the graph
        return self.history().at(day)

    def write_back(
        self, run: Mapping[str, Any], name: str | None, values: Mapping[str, pd.Series | pd.DataFrame]
    ) -> None:
        """Record ``run`` and make ``values`` (per label, by id) the property ``name``, all or nothing."""
        from kg.store.writeback import write_back

        write_back(self.store, run, name, values)

    def delete_run(self, run_id: str) -> None:
        self.store.write(statement("store/delete_run"), id=run_id)
