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
        self._as_of = snapshot.as_of
        accounts = statements(snapshot)
        self._figures = [
            name
            for name in snapshot.nodes["Statement"]
            if name not in ("known_from", *NODES["Statement"].properties)
        ]
        self._figures.sort(key=lambda name: INDICATORS.index(name) if name in INDICATORS else len(INDICATORS))
        self._accounts = accounts.assign(industry=accounts["head"].map(self.profiles["industry"]))
        self._ratings = joined(snapshot, "Company", "RATED", "Rating")
        self._defaults = joined(snapshot, "Company", "DEFAULTED", "DefaultEvent")
        self._bonds = joined(snapshot, "Company", "ISSUED", "Bond")
        self._failed = joined(snapshot, "Bond", "DEFAULTED", "DefaultEvent").groupby("head")["date"].min()
        self._held = joined(snapshot, "Portfolio", "HOLDS", "Bond").groupby("tail")["amount"].sum()

    def ratings(self, firm: str) -> pd.DataFrame:
        return self._ratings[self._ratings["head"] == firm].sort_values("date")

    def defaults(self, firm: str) -> pd.DataFrame:
        return self._defaults[self._defaults["head"] == firm].sort_values("date")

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
                (bonds["maturity"] < pd.Timestamp(self._as_of), "matured"),
            ]
        )
        return bonds.assign(state=state).sort_values("maturity", ascending=False)

    def indicators(self, firm: str) -> pd.DataFrame:
        """Each indicator's latest ``value``, with its peers' ``median`` then and the share ``below`` it."""
        own, peers = self._with_peers(firm)
        rows = own.melt(["period_end", "months"], self._figures, "id").dropna(subset="value")
        rows = rows.drop_duplicates("id", keep="last").set_index("id")
        for (end, months), same in rows.groupby(["period_end", "months"]):
            then = peers.loc[(peers["period_end"] == end) & (peers["months"] == months), same.index]
            rows.loc[same.index, "median"] = then.median()
            rows.loc[same.index, "below"] = then.lt(same["value"]).sum() / then.count()
        return rows.reindex(columns=["period_end", "value", "median", "below"]).reset_index()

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
