"""One day's snapshot, arranged for looking up one firm at a time."""

from functools import cached_property

import pandas as pd

from kg.columns import among
from kg.readers.vocabulary import INDICATORS
from kg.schema import NODES
from kg.snapshot import Snapshot
from kg.views.defaults import defaults, first_defaults
from kg.views.grades import grades
from kg.views.holdings import foreign_held, yuan_held
from kg.views.peers import peers_of
from kg.views.tables import in_main_currency, joined, main_currency, statements
from kg.views.ties import has_ended
from risk.features.feature import Known, declared
from risk.features.statements import figures, periods
from risk.reports.profiles import profiles


class Dossier:
    def __init__(self, snapshot: Snapshot, holdings: pd.DataFrame) -> None:
        #: Each firm's name, ownership, industry, region, rating, next maturity and lasting default, by id.
        self.profiles = profiles(snapshot)
        #: That of the indicators' amounts.
        self.currency = main_currency(snapshot)
        self._figures = [
            name
            for name in snapshot.nodes["Statement"]
            if name not in ("known_from", *NODES["Statement"].properties)
        ]
        self._figures.sort(key=lambda name: INDICATORS.index(name) if name in INDICATORS else len(INDICATORS))
        self._accounts = statements(snapshot)
        self._grades = grades(snapshot)
        self._defaults = defaults(snapshot)
        self._bonds = joined(snapshot, "Company", "ISSUED", "Bond")
        self._failed = first_defaults(snapshot, "Bond")["date"]
        self._ended = pd.Series(has_ended(snapshot), snapshot.nodes["Bond"].index)
        self._snapshot, self._holdings = snapshot, holdings

    def grades(self, firm: str) -> pd.DataFrame:
        return self._grades[self._grades["head"] == firm]

    def defaults(self, firm: str) -> pd.DataFrame:
        return self._defaults[self._defaults["head"] == firm]

    def foreign_held(self, firm: str) -> pd.Series:
        """What the funds hold of it in other currencies than yuan, by currency."""
        return foreign_held(self._holdings[self._holdings["id"] == firm])

    def bonds(self, firm: str) -> pd.DataFrame:
        """Its bonds, the last to mature first. ``owed`` is the balance, else the amount issued.

        ``held`` is in yuan, and ``held_foreign`` has the amount held in each other currency.
        """
        bonds = self._bonds[self._bonds["head"] == firm].set_index("tail")
        positions = self._holdings[self._holdings["id"] == firm]
        bonds = bonds.assign(
            code=bonds.index,
            defaulted=self._failed,
            held=yuan_held(positions, "code"),
            held_foreign=[
                foreign_held(positions[positions["code"] == code]).to_dict() for code in bonds.index
            ],
            owed=bonds["balance"].fillna(bonds["amount"]),
        )
        state = pd.Series("outstanding", bonds.index).case_when(
            [(bonds["defaulted"].notna(), "in_default"), (self._ended[bonds.index], "matured")]
        )
        return bonds.assign(state=state).sort_values("maturity", ascending=False)

    def indicators(self, firm: str) -> pd.DataFrame:
        """Each indicator's ``value`` as models see it, its peers' ``median`` and their share ``below``."""
        values, ends = self._latest
        groups, own = self.profiles["peer_group"], values.loc[firm].dropna()
        peers = values.loc[peers_of(groups[firm], groups), own.index]
        columns = {
            "period_end": ends.loc[firm],
            "value": own,
            "median": peers.median(),
            "below": peers.lt(own).sum() / peers.count(),
        }
        return pd.DataFrame(columns, own.index).reset_index(names="id")

    def trend(self, firm: str, indicator: str) -> pd.DataFrame:
        """By ``period_end``, its ``value`` and its peers' ``low``, ``median`` and ``high`` quartiles."""
        own, peers = self._with_peers(firm)
        if declared(indicator).unit == "money":
            own, peers = (rows[in_main_currency(rows, self._snapshot)] for rows in (own, peers))
        # A quarter's revenue beside a year's would look like a collapse.
        own = own[own["months"] == 12] if (own["months"] == 12).any() else own
        spread = peers.groupby("period_end")[indicator]
        quartiles = {
            name: spread.quantile(share) for name, share in (("low", 0.25), ("median", 0.5), ("high", 0.75))
        }
        values = own[["period_end"]].assign(value=own[indicator]).dropna()
        return values.join(pd.DataFrame(quartiles), on="period_end")

    @cached_property
    def _latest(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        """Every firm's filed figures, and the period of the statement that gives each."""
        firms, snapshot = self.profiles.index, self._snapshot
        cases = pd.DataFrame({"id": firms, "date": pd.Timestamp(snapshot.as_of)})
        known = Known(snapshot, cases, snapshot.nodes["Bond"])
        by_name = {feature.name: values for feature, values in figures(known).items()}
        filed = pd.DataFrame({name: by_name[name] for name in self._figures if name in by_name}, cases.index)
        return filed.set_axis(firms), periods(known).set_axis(firms)

    def _with_peers(self, firm: str) -> tuple[pd.DataFrame, pd.DataFrame]:
        """Its statements, and those of its peers."""
        groups, filer = self.profiles["peer_group"], self._accounts["head"]
        return self._accounts[filer == firm], self._accounts[among(filer, peers_of(groups[firm], groups))]
