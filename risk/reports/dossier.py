"""One day's snapshot, arranged for looking up one firm at a time."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from kg import formats
from kg.columns import among
from kg.readers.vocabulary import INDICATORS
from kg.schema import NODES
from kg.snapshot import Snapshot
from kg.views.defaults import defaults, first_defaults
from kg.views.events import events
from kg.views.grades import downgrades, grades
from kg.views.holdings import foreign_held, yuan_held
from kg.views.peers import peers_of, reporting
from kg.views.spreads import spread_history, spreads
from kg.views.tables import in_yuan, joined, main_currency, statements
from kg.views.ties import has_ended
from risk.features.feature import Known, declared
from risk.features.items import with_ratios
from risk.features.knowledge import months_late
from risk.features.statements import figures, periods
from risk.portfolio.positions import is_repaid
from risk.reports.profiles import profiles
from risk.tasks.forward import STATEMENT_MONTHS

_QUARTILES = {"low": 0.25, "median": 0.5, "high": 0.75}
_EVENT_COLUMNS = ["date", "known_from", "type", "kind", "severity", "bonds", "text", "amount", "currency"]


class Dossier:
    def __init__(self, snapshot: Snapshot, holdings: pd.DataFrame, firms: pd.DataFrame | None = None) -> None:
        #: Each firm's name, ownership, industry, region, rating, next maturity and lasting default, by id.
        self.profiles = profiles(snapshot) if firms is None else firms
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
        self.snapshot, self._holdings = snapshot, holdings

    def grades(self, firm: str) -> pd.DataFrame:
        return self._grades[self._grades["head"] == firm]

    def grade_moves(self, firm: str) -> pd.DataFrame:
        """Its :meth:`grades`, with the notches of each downgrade in ``move``."""
        key = ["head", "agency", "scale", "date", "grade"]
        return self.grades(firm).merge(downgrades(self.snapshot)[[*key, "move"]], on=key, how="left")

    def defaults(self, firm: str) -> pd.DataFrame:
        return self._defaults[self._defaults["head"] == firm]

    def events(self, firm: str) -> pd.DataFrame:
        """Its defaults, its news and the suits against it, newest first. Each has that ``type``."""
        snapshot = self.snapshot
        suits = joined(snapshot, "Company", "PARTY_TO", "Lawsuit")
        suits = suits[(suits["head"] == firm) & (suits["role"] == "defendant")]
        failures, of_bonds = self.defaults(firm), defaults(snapshot, "Bond")
        of_bonds = of_bonds[of_bonds["tail"].isin(failures["tail"])]
        told = of_bonds.assign(name=of_bonds["head"].map(snapshot.nodes["Bond"]["name"])).groupby("tail")
        failures = failures.assign(
            bonds=failures["tail"].map(told["name"].agg(lambda names: formats.first_few(names.tolist(), 3))),
            text=failures["summary"].fillna(failures["tail"].map(told["summary"].first())),
        )
        kinds = {
            "default": failures,
            "news": events(snapshot).query("id == @firm"),
            "lawsuit": suits.rename(columns={"cause": "text"}),
        }
        parts = [rows.assign(type=name).reindex(columns=_EVENT_COLUMNS) for name, rows in kinds.items()]
        return pd.concat(parts).sort_values("date", ascending=False, kind="stable", ignore_index=True)

    def spread(self, firm: str) -> dict[str, Any] | None:
        """Its row of :func:`spreads`, if it has one."""
        everyone = spreads(self.snapshot)
        return everyone.loc[firm].to_dict() if firm in everyone.index else None

    def spread_history(self, firm: str) -> pd.DataFrame:
        return spread_history(self.snapshot, firm)

    def valuations(self, firm: str) -> pd.DataFrame:
        """The last one of each of its :meth:`owed_bonds`, with the bond's ``name``."""
        bonds = self.owed_bonds(firm)
        latest = self.snapshot.prices.latest(self.snapshot.as_of, bonds=bonds.index)
        return latest.assign(name=bonds["name"].reindex(latest["bond"]).array)

    def held(self, firm: str) -> float:
        """The yuan that all funds hold of it."""
        return float(self._holdings.loc[self._holdings["id"] == firm, "amount"].sum())

    def repaid(self, firm: str) -> tuple[float, pd.Timestamp]:
        """The yuan that the funds' lists have in its bonds that have since matured, and the last such day."""
        rows = self._holdings[self._holdings["id"] == firm]
        rows = rows.assign(in_default=not formats.missing(self.profiles.at[firm, "defaulted"]))
        rows = rows[is_repaid(rows, self.snapshot.as_of)]
        return float(rows["amount"].sum()), rows["maturity"].max()

    def foreign_held(self, firm: str) -> pd.Series:
        """What the funds hold of it in other currencies than yuan, by currency."""
        return foreign_held(self._holdings[self._holdings["id"] == firm])

    def bonds(self, firm: str) -> pd.DataFrame:
        """Its bonds, the last to mature first. ``owed`` is the balance, else the amount issued.

        ``held`` is in yuan, and ``held_foreign`` has the amount held in each other currency. A joint bond
        has several ``issuers``, and is here whole.
        """
        bonds = self._bonds[self._bonds["head"] == firm].set_index("tail")
        positions = self._holdings[self._holdings["id"] == firm]
        foreign = {code: foreign_held(rows).to_dict() for code, rows in positions.groupby("code")}
        bonds = bonds.assign(
            code=bonds.index,
            issuers=self._bonds.loc[among(self._bonds["tail"], bonds.index), "tail"].value_counts(),
            defaulted=self._failed.reindex(bonds.index),
            held=yuan_held(positions, "code").reindex(bonds.index),
            held_foreign=[foreign.get(code, {}) for code in bonds.index],
            owed=bonds["balance"].fillna(bonds["amount"]),
        )
        state = pd.Series("outstanding", bonds.index).case_when(
            [(bonds["defaulted"].notna(), "in_default"), (self._ended[bonds.index], "matured")]
        )
        return bonds.assign(state=state).sort_values("maturity", ascending=False)

    def owed_bonds(self, firm: str) -> pd.DataFrame:
        """Those of its :meth:`bonds` that are outstanding or in default."""
        return self.bonds(firm).query("state != 'matured' and balance != 0")

    def owed_in_default(self, firm: str) -> dict[str, float]:
        """By currency, what it owes on its bonds that are in default, as far as that is known."""
        failed = self.owed_bonds(firm).query("state == 'in_default'").dropna(subset="owed")
        return failed["owed"].groupby(failed["currency"].fillna("CNY")).sum().to_dict()

    def falling_due(self, firm: str) -> pd.Series:
        """The yuan that it owes on outstanding bonds, by the year of their maturity."""
        bonds = self.owed_bonds(firm)
        due = bonds[(bonds["state"] == "outstanding") & in_yuan(bonds)].dropna(subset=["maturity", "owed"])
        return due.groupby(due["maturity"].dt.year.astype(str))["owed"].sum()

    def indicators(self, firm: str) -> pd.DataFrame:
        """Each indicator's ``value`` as models see it, its peers' ``median`` and their share ``below``."""
        values, ends = self._latest
        groups, own = self.profiles["peer_group"], values.loc[firm].dropna()
        late = months_late(self.snapshot, STATEMENT_MONTHS).reindex(groups.index) > 0
        peers = values.loc[peers_of(groups[firm], groups[reporting(groups, late)]), own.index]
        columns = {
            "period_end": ends.loc[firm],
            "value": own,
            "median": peers.median(),
            "below": peers.lt(own).sum() / peers.count(),
        }
        return pd.DataFrame(columns, own.index).reset_index(names="id")

    def trend(self, firm: str, indicator: str) -> pd.DataFrame:
        """By ``period_end``, its ``value`` and its peers' ``low``, ``median`` and ``high`` quartiles."""
        rows = self._beside_peers(firm, [indicator])
        if declared(indicator).unit == "money":
            rows = rows[rows["currency"] == self.currency]
        # A quarter's revenue beside a year's would look like a collapse.
        rows = rows[rows["months"] == 12] if (rows["months"] == 12).any() else rows
        return rows[["period_end", "value", *_QUARTILES]]

    def accounts(self, firm: str, names: Sequence[str], years: int) -> pd.DataFrame:
        """As :meth:`trend`, for each ``figure`` of its last annual statements and of its newest since."""
        rows = self._beside_peers(firm, names)
        annual = rows.loc[rows["months"] == 12, "period_end"].drop_duplicates().nlargest(years)
        is_newest = rows["period_end"] == rows["period_end"].max()
        return rows[is_newest | (rows["period_end"].isin(annual) & (rows["months"] == 12))]

    def opinions(self, firm: str) -> pd.DataFrame:
        """The ``audit_opinion`` on each ``period_end`` that has one."""
        return self._accounts.loc[self._accounts["head"] == firm, ["period_end", "audit_opinion"]].dropna()

    @cached_property
    def _latest(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        """Every firm's filed figures, and the period of the statement that gives each."""
        firms, snapshot = self.profiles.index, self.snapshot
        cases = pd.DataFrame({"id": firms, "date": pd.Timestamp(snapshot.as_of)})
        known = Known(snapshot, cases, snapshot.nodes["Bond"])
        by_name = {feature.name: values for feature, values in figures(known).items()}
        filed = pd.DataFrame({name: by_name[name] for name in self._figures if name in by_name}, cases.index)
        return filed.set_axis(firms), periods(known).set_axis(firms)

    def _beside_peers(self, firm: str, names: Sequence[str]) -> pd.DataFrame:
        """A row for each ``figure`` and ``statement`` that has it, filed or worked out as for a model.

        The quartiles are those of the ``peers`` that have the figure for the same period, and for an amount
        in the same currency.
        """
        groups = self.profiles["peer_group"]
        filed = self._accounts[among(self._accounts["head"], peers_of(groups[firm], groups))]
        filed = filed.fillna({"months": 12, "currency": "CNY"}).rename(columns={"tail": "statement"})
        filed = filed[filed["period_end"].isin(filed.loc[filed["head"] == firm, "period_end"])]
        values = with_ratios(filed[self._figures], ())[0].reindex(columns=names)
        about = ["statement", "period_end", "months", "currency", "basis", "known_from"]
        is_own = filed["head"] == firm
        rows = filed.loc[is_own, about].join(values).melt(about, var_name="figure")

        amounts = [name for name in names if declared(name).unit == "money"]
        peers = []
        for own in filed[is_own].itertuples():
            alike = values[(filed["period_end"] == own.period_end) & (filed["months"] == own.months)]
            alike.loc[filed["currency"] != own.currency, amounts] = np.nan
            quartiles = alike.quantile(list(_QUARTILES.values())).set_axis(list(_QUARTILES)).T
            peers.append(
                quartiles.assign(peers=alike.count())
                .reset_index(names="figure")
                .assign(statement=own.statement)
            )
        rows = rows.merge(pd.concat(peers)) if peers else rows.reindex(columns=[*rows, *_QUARTILES, "peers"])
        return rows.dropna(subset="value")
