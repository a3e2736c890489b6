"""The ties that are in force on a snapshot's day. ``cypher/queries/default_chain.cypher`` walks the same."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from kg.schema import EdgeType
from kg.snapshot import Snapshot

TIES = ("GUARANTEES", "OWNS", "BRANCH_OF", "OFFICER_OF", "SUPPLIES", "RELATED_TO")

_COLUMNS = {
    **{"relation": "category", "head_label": "category", "head": "int64", "tail": "int64", "bond": "int64"},
    **{"kind": "str", "stake": "float64", "controls": "boolean", "amount": "float64", "currency": "str"},
    "known_from": "datetime64[s]",
}
_NO_TIES = pd.DataFrame({"head": [], "tail": [], "bond": []}, dtype="int64")


def ties_in_force(snapshot: Snapshot, relations: Collection[str] = TIES) -> pd.DataFrame:
    """A row for each tie from a party to a firm. None joins a firm to itself.

    ``head`` is a row of ``snapshot.nodes[head_label]``, and ``tail`` a row of the firms. ``kind`` is the
    stated kind of guarantee or related party, or an officer's role. ``amount`` is in ``currency``.

    A guarantee of a bond ties the guarantor to each of its issuers, and ends with the bond. Its ``bond`` is
    the bond's row, which is -1 for other ties, and its amount is the bond's unless it states its own.
    """
    parts = [_NO_TIES]
    for edge_type, edges in snapshot.edges.items():
        if edge_type.relation not in relations or edges.empty:
            continue
        rows = _to_issuers(snapshot, edges) if edge_type.tail == "Bond" else edges.assign(bond=-1)
        if edge_type.head == "Company":
            rows = rows[rows["head"] != rows["tail"]]
        rows = rows.rename(columns={"role": "kind"})
        parts.append(rows.assign(relation=edge_type.relation, head_label=edge_type.head))
    return pd.concat(parts, ignore_index=True).reindex(columns=list(_COLUMNS)).astype(_COLUMNS)


def has_ended(snapshot: Snapshot) -> np.ndarray:
    """For each row of the bonds, whether it is over: past its maturity, and not in default."""
    ended = (snapshot.nodes["Bond"]["maturity"] < pd.Timestamp(snapshot.as_of)).to_numpy(copy=True)
    ended[snapshot.edges[EdgeType("Bond", "DEFAULTED", "DefaultEvent")]["head"]] = False
    return ended


def _to_issuers(snapshot: Snapshot, edges: pd.DataFrame) -> pd.DataFrame:
    """Ties to bonds that have not ended, as ties to their issuers."""
    rows = edges[~has_ended(snapshot)[edges["tail"]]].rename(columns={"tail": "bond"})
    if "amount" in rows:
        terms = snapshot.nodes["Bond"][["amount", "currency"]].iloc[rows["bond"]].set_axis(rows.index)
        rows = rows.fillna(dict(terms.items()))
    issued = snapshot.edges[EdgeType("Company", "ISSUED", "Bond")]
    return rows.merge(pd.DataFrame({"bond": issued["tail"], "tail": issued["head"]}), on="bond")
