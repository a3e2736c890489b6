"""What the funds hold."""

import pandas as pd

from kg.snapshot import Snapshot
from kg.views.tables import in_yuan, joined


def holdings(snapshot: Snapshot) -> pd.DataFrame:
    """A row for each ``fund``, security and issuer. A joint bond is shared equally among its issuers.

    ``id`` is the issuer's, and ``code`` the bond's unless the firm is held directly. ``amount`` is in yuan.
    An amount in another ``currency`` is in ``foreign_amount`` and joins no total.
    """
    issuers = joined(snapshot, "Company", "ISSUED", "Bond")[["head", "tail"]].rename(columns={"head": "id"})
    bonds = joined(snapshot, "Portfolio", "HOLDS", "Bond").merge(issuers, on="tail", how="left")
    bonds["amount"] /= bonds.groupby(["head", "tail"])["tail"].transform("size")
    direct = joined(snapshot, "Portfolio", "HOLDS", "Company")
    rows = pd.concat([bonds.assign(code=bonds["tail"]), direct.assign(id=direct["tail"])], ignore_index=True)
    return pd.DataFrame(
        {
            "fund": rows["head"].map(snapshot.nodes["Portfolio"]["name"]).fillna(rows["head"]),
            **{column: rows[column] for column in ("code", "maturity", "id")},
            "issuer": rows["id"].map(snapshot.nodes["Company"]["name"]).fillna(rows["id"]),
            "security": rows["name"],
            "amount": rows["amount"].where(in_yuan(rows)),
            "foreign_amount": rows["amount"].mask(in_yuan(rows)),
            "currency": rows["currency"],
        }
    )


def yuan_held(holdings: pd.DataFrame, by: str = "id") -> pd.Series:
    """The yuan that all funds hold of each issuer, or with ``by="code"`` of each bond."""
    return holdings.groupby(by)["amount"].sum(min_count=1)


def foreign_held(holdings: pd.DataFrame) -> pd.Series:
    """What these holdings come to in each other currency than yuan."""
    return holdings.dropna(subset="foreign_amount").groupby("currency")["foreign_amount"].sum()
