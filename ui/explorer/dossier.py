"""One day's snapshot, arranged for looking up one firm at a time."""

import pandas as pd

from kg.readers.vocabulary import INDICATORS
from kg.schema import NODES
from kg.snapshot import Snapshot
from risk.reports.profiles import joined, profiles, statements

_FEWEST_PEERS = 10


class Dossier:
    def __init__(self, snapshot: Snapshot) -> None:
        #: Each firm's name, ownership, industry, region, rating, next maturity and first default, by id.
        self.profiles = profiles(snapshot)
        self._snapshot = snapshot
        accounts = statements(snapshot)
        self._figures = [
            name
            for name in snapshot.nodes["Statement"]
            if name not in ("known_from", *NODES["Statement"].properties)
        ]
        self._figures.sort(key=lambda name: INDICATORS.index(name) if name in INDICATORS else len(INDICATORS))
        self._accounts = accounts.assign(industry=accounts["head"].map(self.profiles["industry"]))
        self._ratings = joined(snapshot, "Company", "RATED", "Rating")
        self._bonds = joined(snapshot, "Company", "ISSUED", "Bond")
        self._failed = joined(snapshot, "Bond", "DEFAULTED", "DefaultEvent").groupby("head")["date"].min()
        self._held = joined(snapshot, "Portfolio", "HOLDS", "Bond").groupby("tail")["amount"].sum()

    def ratings(self, firm: str) -> pd.DataFrame:
        return self._ratings[self._ratings["head"] == firm].sort_values("date")

    def bonds(self, firm: str) -> pd.DataFrame:
        """Its bonds, the last to mature first. ``owed`` is the balance, else the amount issued."""
        bonds = self._bonds[self._bonds["head"] == firm].set_index("tail")
        bonds = bonds.assign(
            code=bonds.index,
            defaulted=self._failed,
            held=self._held,
            owed=bonds["balance"].fillna(bonds["amount"]),
        )
        state = pd.Series("outstanding", bonds.index).case_when(
            [
                (bonds["defaulted"].notna(), "in_default"),
                (bonds["maturity"] < pd.Timestamp(self._snapshot.as_of), "matured"),
            ]
        )
        return bonds.assign(state=state).sort_values("maturity", ascending=False)

    def indicators(self, firm: str) -> tuple[pd.Timestamp | None, pd.DataFrame]:
        """Its latest period; and by indicator its ``value``, peers' ``median`` and the share ``below``."""
        own, peers = self._with_peers(firm)
        if own.empty:
            return None, pd.DataFrame()
        latest = own.iloc[-1]
        values = latest[self._figures].dropna().astype(float)
        peers = peers.loc[
            (peers["period_end"] == latest["period_end"]) & (peers["months"] == latest["months"]),
            values.index,
        ]
        rows = pd.DataFrame(
            {"value": values, "median": peers.median(), "below": peers.lt(values).sum() / peers.count()}
        )
        return latest["period_end"], rows.rename_axis("id").reset_index()

    def trend(self, firm: str, indicator: str) -> pd.DataFrame:
        """By ``period_end``, its ``value`` and its peers' ``low``, ``median`` and ``high`` quartiles."""
        own, peers = self._with_peers(firm)
        # A quarter's revenue beside a year's would look like a collapse.
        own = own[own["months"] == 12] if (own["months"] == 12).any() else own
        spread = peers.groupby("period_end")[indicator]
        quartiles = {
            name: spread.quantile(share) for name, share in (("low", 0.25), ("median", 0.5), ("high", 0.75))
        }
        values = own[["period_end"]].assign(value=own[indicator]).dropna()
        return values.join(pd.DataFrame(quartiles), on="period_end")

    def _with_peers(self, firm: str) -> tuple[pd.DataFrame, pd.DataFrame]:
        """Its statements, and those of the other firms in its industry; of all firms if those are few."""
        own = self._accounts["head"] == firm
        alike = ~own & (self._accounts["industry"] == self.profiles.at[firm, "industry"])
        enough = self._accounts.loc[alike, "head"].nunique() >= _FEWEST_PEERS
        return self._accounts[own], self._accounts[alike if enough else ~own]
