"""What must be written of one label or relationship type, and writing it."""

import logging
from dataclasses import dataclass

import pandas as pd

from kg.columns import among
from kg.language import t
from kg.loading.differences import Counts, Difference
from kg.loading.keys import ends_of
from kg.schema import STORED_NODES
from kg.schema_words import in_words
from kg.store import patches
from kg.store.connection import Store
from kg.store.writer import Writer

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Step:
    """The rows to take out, and those to put in. All that is between a ``stale`` row's ends goes with it."""

    kind: str
    stale: pd.DataFrame
    wanted: pd.DataFrame
    counts: Counts
    #: Only for positions, of which a pair of ends may have years. A ``stale`` one then goes alone, and these
    #: get another ``until``.
    ended: pd.DataFrame | None = None

    @classmethod
    def least(cls, kind: str, difference: Difference, counts: Counts) -> "Step":
        """For a graph that has exactly the old rows."""
        unmatched = difference.unmatched()
        if kind != "HOLDS" or not unmatched.any():
            rewritten = difference.sharing(ends_of(kind), unmatched & difference.is_old)
            return cls(kind, *difference.split(rewritten | unmatched), counts)
        position = ["head", "tail", "known_from"]
        # One bond in two currencies is two positions, which the writer cannot tell apart.
        unclear = unmatched & difference.repeated(position)
        rewritten = difference.sharing(position, difference.unmatched(but=["until"]) | unclear)
        _, ended = difference.split(unmatched & ~rewritten)
        return cls(kind, *difference.split(rewritten), counts, ended)

    @classmethod
    def resuming(cls, kind: str, difference: Difference, counts: Counts) -> "Step":
        """For a graph that has any part of the difference already."""
        old, new = difference.split(difference.sharing(ends_of(kind), difference.unmatched()))
        return cls(kind, pd.concat([old, new]), new, counts)


def write(store: Store, steps: list[Step]) -> None:
    """Carry out ``steps``, each of which is let go as soon as it is written."""
    gone = []
    with patches.noting(store) as touched:
        writer = Writer(store, touched)
        while steps:
            step = steps.pop(0)
            kind, stale, wanted = step.kind, step.stale, step.wanted
            if len(wanted):
                log.info(t("Writing {facts}: {count:,}", facts=in_words(kind), count=len(wanted)))
            if kind in STORED_NODES:
                exists = among(wanted["uid"], stale["uid"])
                writer.create_nodes(kind, wanted[~exists])
                writer.put_nodes(kind, wanted[exists])
                gone.append(stale.loc[~among(stale["uid"], wanted["uid"]), "uid"])
            else:
                _write_edges(writer, step)
        for uids in gone:
            writer.delete_nodes(uids)


def _write_edges(writer: Writer, step: Step) -> None:
    if step.ended is None:
        writer.delete_edges(step.kind, step.stale[["head", "tail"]].drop_duplicates())
    else:
        writer.delete_positions(step.stale[["head", "tail", "known_from"]].drop_duplicates())
        writer.end_positions(step.ended)
    writer.create_edges(step.kind, step.wanted)
    if step.kind == "ISSUED":
        writer.mark_issuers(pd.concat([step.stale["head"], step.wanted["head"]]).drop_duplicates())
