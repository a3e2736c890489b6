"""The corporate group of each firm. ``cypher/queries/firm_group.cypher`` finds the same for one firm."""

import pandas as pd

from kg.snapshot import Snapshot, remembered
from kg.views.ties import ties_in_force

#: The least stake that makes an owner a parent.
CONTROLLING_STAKE = 0.3


@remembered
def parents(snapshot: Snapshot) -> pd.Series:
    """The uid of each owned firm's parent, by uid: its largest owner with 30% or with stated control."""
    stakes = ties_in_force(snapshot, ["OWNS"])
    stakes = stakes[(stakes["stake"] >= CONTROLLING_STAKE) | stakes["controls"].fillna(False)]
    owners = pd.Series(index=stakes.index, dtype="str")
    for label, rows in stakes.groupby("head_label", observed=True):
        owners[rows.index] = f"{label}:" + snapshot.nodes[str(label)].index[rows["head"]]
    candidates = pd.DataFrame(
        {
            "firm": "Company:" + snapshot.nodes["Company"].index[stakes["tail"]],
            "parent": owners,
            "stake": stakes["stake"].fillna(0),
        }
    )
    largest_first = candidates.sort_values(["stake", "parent"], ascending=[False, True])
    return largest_first.drop_duplicates("firm").set_index("firm")["parent"]


def groups(snapshot: Snapshot) -> pd.DataFrame:
    """The ``uid`` and ``name`` of the head of each firm's group, by id. A firm with no parent is its own.

    The head is the highest parent below the state, so that firms under one 国资委 are not one group.
    Where parents form a ring, the member with the first id is the head.
    """
    parent = parents(snapshot)
    heads = _heads(parent[~parent.str.startswith("Government:")].to_dict())
    firms = snapshot.nodes["Company"].index
    own = pd.Series("Company:" + firms, firms)
    uids = own.map(heads).astype("str").fillna(own)
    names = pd.concat(
        snapshot.nodes[label]["name"].add_prefix(f"{label}:") for label in ("Company", "Person")
    )
    return pd.DataFrame({"uid": uids, "name": uids.map(names).fillna(uids.str.split(":", n=1).str[-1])})


def _heads(parent: dict[str, str]) -> dict[str, str]:
    heads: dict[str, str] = {}
    for firm in parent:
        line, above = [], firm
        while above in parent and above not in heads and above not in line:
            line.append(above)
            above = parent[above]
        head = min(line[line.index(above) :]) if above in line else heads.get(above, above)
        heads |= dict.fromkeys(line, head)
    return heads
