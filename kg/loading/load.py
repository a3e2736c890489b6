"""Loading and unloading files. The whole change is worked out and reviewed before anything is written."""

import time
from collections.abc import Sequence
from contextlib import ExitStack, nullcontext
from dataclasses import replace
from itertools import chain
from pathlib import Path

import pandas as pd

from kg.errors import InputError
from kg.language import phrase, t
from kg.loading import daily
from kg.loading.change import Change
from kg.loading.differences import Counts
from kg.loading.editions import placed
from kg.loading.inputs import Found, Input, Options, find_inputs
from kg.loading.parts import Parts
from kg.loading.placings import placings
from kg.loading.reading import Reading, memory_for, read
from kg.loading.recovery import carry_out, recover, undo, write_or_undo
from kg.loading.repeats import Arrival, arrive, recognised
from kg.loading.report import LoadReport
from kg.loading.review import Review
from kg.loading.steps import Step
from kg.memory import require_room
from kg.notes.reading import waiting
from kg.store import cache, ledger
from kg.store.connection import Store
from kg.store.importer import imported
from kg.store.ledger import Source, in_force
from kg.store.lock import locked
from kg.store.shelf import Bonds, Shelf
from kg.store.size import require_room_for_graph

#: A load may have to work out all aliases again. An unload may settle most of the graph.
_LOAD_BYTES, _UNLOAD_BYTES = {"relationships": 100}, {"relationships": 250}


def preview(given: Sequence[Input], options: Options) -> LoadReport:
    """Read and check the files, with no database."""
    began = time.perf_counter()
    inputs, notes = find_inputs(given, options)
    require_room("Reading these files", memory_for(inputs, options), phrase("read a few at a time"))
    readings = [read(found, options) for found in inputs]
    tables = [account.closed() for reading in readings for account in reading.accounts]
    defaulted = sorted({name for reading in readings for name in reading.defaulters()})
    refusal = _refusal(readings, notes)
    notes += [note for reading in readings for note in reading.notes]
    return LoadReport(tables, notes, {}, time.perf_counter() - began, defaulted, refusal)


def load(store: Store, given: Sequence[Input], options: Options, *, write: bool = True) -> LoadReport:
    """Without ``write``, the report says what the load would do. That takes no turn and changes nothing."""
    began = time.perf_counter()
    inputs, notes = find_inputs(given, options)
    expected = [source for source in ledger.sources(store) if source.state in ("adding", "loaded")]
    inputs = recognised(inputs, expected)
    require_room_for_graph(store, "Loading these files", _LOAD_BYTES, memory_for(inputs, options))
    arrivals = _arrivals(inputs, options, expected, notes)
    with ExitStack() as turn:
        if write:
            turn.enter_context(locked(store))
            # Only the `Writer` changes a table of facts, and it says which.
            turn.enter_context(cache.changing(store, "Source"))
            notes += recover(store)
        sources = ledger.sources(store) if write else expected
        if sources != expected:
            # Another load came first, and may have brought the same files.
            arrivals = _arrivals(inputs, options, sources, notes)
        notes += [note for arrival in arrivals for note in arrival.reading.notes]
        unchanged = [arrival.reading.source for arrival in arrivals if arrival.loaded]
        read_pieces = (some for arrival in arrivals for some in arrival.reading.pieces.values())
        shelf = Shelf(store, chain.from_iterable(read_pieces))
        parts = Parts(store)
        new, on_editions = placed(parts, shelf, arrivals, sources)
        adding = [reading.source for reading in new]
        removing = [source for source in sources if any(source in arrival.replaces for arrival in arrivals)]
        after = in_force([source for source in sources if source not in removing] + adding)
        told = [*(arrival.reading for arrival in arrivals if arrival.loaded), *new]
        counted = [reading.source.id for reading in told if reading.claims and reading.source in after]
        for reading in new:
            parts.add(reading.source, reading.claims)

        change = Change(parts, in_force(sources), after, counted)
        accounts = [account for arrival in arrivals for account in arrival.reading.accounts]
        review = Review(change, accounts, [reading.source.id for reading in new if reading.trusted])
        steps = change.plan(review)
        coming = [] if write else [step.wanted for step in steps if step.kind == "Bond"]
        counts = _planned(steps)
        if write:
            _write(change, steps, shelf, adding, removing)
        counts |= daily.counted(change.before, after, unchanged)
        if any(source.pieces for source in adding):
            review.notes += daily.waiting(
                shelf, adding, pd.concat([Bonds.read(store).codes, *map(_codes, coming)])
            )
            review.notes += daily.disputes(shelf, adding, after)
    notes = list(dict.fromkeys([*_kept_dates(unchanged), *notes, *on_editions, *review.notes]))
    if write and any("Note" in reading.source.columns for reading in told):
        notes += waiting(store)
    names = [arrival.reading.found.name for arrival in arrivals if not arrival.loaded]
    files, seconds = placings(adding, unchanged, sources), time.perf_counter() - began
    return LoadReport(review.tables(), notes, counts, seconds, review.defaulted, new=names, files=files)


def unload(store: Store, names: Sequence[str], *, write: bool = True) -> LoadReport:
    """Take out the sources with these names or ids, as if they had never been loaded.

    Without ``write``, the report says what would go.
    """
    began = time.perf_counter()
    require_room_for_graph(store, "Unloading", _UNLOAD_BYTES)
    with locked(store) if write else nullcontext():
        listed = [source for source in ledger.sources(store) if source.state != "staged"]
        chosen = {source.id: source for name in names for source in [_named(listed, name)]}
        unfinished = any(source.state == "adding" for source in chosen.values())
        notes = [undo(store)] if unfinished and write else []
        notes += recover(store) if write else []
        sources = ledger.sources(store) if write else listed
        removing = [source for source in sources if source.id in chosen]
        before, after = in_force(sources), in_force([source for source in sources if source not in removing])
        notes += [
            t("{file} of {exported} counts again.", file=each.name, exported=each.exported)
            for each in after
            if each not in before
        ]
        change = Change(Parts(store), before, after)
        review = Review(change)
        steps = change.plan(review)
        counts = _planned(steps) | daily.counted(before, after)
        if write:
            carry_out(change, steps, [], removing)
    return LoadReport([], notes + review.notes, counts, time.perf_counter() - began, review.defaulted)


def _write(
    change: Change, steps: list[Step], shelf: Shelf, adding: Sequence[Source], removing: Sequence[Source]
) -> None:
    with imported(change.parts.store, {step.kind: step.wanted for step in steps}) as is_written:
        if is_written:
            steps.clear()
        for source in adding:
            change.parts.stage(source)
            shelf.stage(source)
        write_or_undo(change, steps, adding, removing)


def _codes(bonds: pd.DataFrame) -> pd.Series:
    """As ``Bonds.codes``, for bonds that are not written yet."""
    listed = bonds.reindex(columns=["id", "codes"]).explode("codes").dropna()
    ids = [bonds["id"].set_axis(bonds["id"]), listed["id"].set_axis(listed["codes"])]
    return pd.concat(ids).astype("str")


def _planned(steps: Sequence[Step]) -> dict[str, Counts]:
    return {step.kind: step.counts for step in steps if step.counts != Counts()}


def _arrivals(
    inputs: Sequence[Found], options: Options, loaded: Sequence[Source], notes: Sequence[str]
) -> list[Arrival]:
    if options.edition == "correction" and not options.as_of:
        # A correction has the date of what it corrects.
        names = {found.name for found in inputs}
        dates = [source.exported for source in in_force(loaded) if source.name in names]
        options = replace(options, as_of=max(dates, default=None))
    arrivals = [arrive(found, options, inputs, loaded) for found in inputs]
    if refusal := _refusal([arrival.reading for arrival in arrivals], notes):
        raise InputError(refusal)
    return arrivals


def _kept_dates(unchanged: Sequence[Source]) -> list[str]:
    if len(unchanged) > 3:
        return [t("{count:,} files are unchanged, and keep their dates.", count=len(unchanged))]
    return [
        t(
            "{file} is unchanged, and keeps its date of {exported}.",
            file=source.name,
            exported=source.exported,
        )
        for source in unchanged
    ]


def _refusal(readings: Sequence[Reading], notes: Sequence[str]) -> str | None:
    """A file of no known kind is passed over in a folder, and refused if it was named or is all there is."""
    nothing = not any(reading.says_something for reading in readings)
    for reading in readings:
        if reading.unknown and (reading.found.named or nothing):
            return reading.unknown
    if not nothing:
        return None
    tables = [account.closed() for reading in readings for account in reading.accounts]
    skipped = [
        t("{place}, {count:,} skipped: {reason}.", place=table.place, count=rows.count, reason=rows.reason)
        for table in tables
        for rows in table.skipped
    ]
    return " ".join(
        [t("Nothing to load."), *notes, *(note for each in readings for note in each.notes), *skipped]
    )


def _named(sources: list[Source], name: str) -> Source:
    base = Path(name).name
    found = [source for source in sources if base in (source.name, source.id)]
    if not found:
        raise InputError(t("No file named {name!r} is loaded. `kg sources` lists them.", name=name))
    # A name means the unfinished load if there is one, and never an edition that has been corrected.
    unfinished = [source for source in found if source.state == "adding"]
    found = unfinished or [source for source in found if source in in_force(sources)] or found
    if len(found) > 1:
        choices = ", ".join(
            t("{id} (as of {exported})", id=source.id, exported=source.exported) for source in found
        )
        raise InputError(
            t(
                "{count} files are named {base!r}. Give the id of one: {choices}.",
                count=len(found),
                base=base,
                choices=choices,
            )
        )
    return found[0]
