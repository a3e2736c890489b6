"""From what was known to the features and ties of some cases."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd

from kg.columns import positions
from kg.dated import each_at, nodes_on, original_ids
from kg.history import History
from kg.snapshot import Snapshot
from kg.views.flags import flags
from risk.datasets.dataset import Dataset
from risk.datasets.neighbourhood import Neighbourhood
from risk.features import knowledge, neighbours, parties, segments, statements
from risk.features.feature import DECLARED, Columns, Known, makers, own_columns, table_of, with_zeros
from risk.features.hiding import without
from risk.features.market import market_columns, market_dates
from risk.tasks import ForwardTask, Task

Links = Literal["real", "none", "shuffled"]

_PARTY_COLUMNS = ("uid", "name", "defaulted", "degree")


@dataclass(frozen=True)
class Reading:
    """How a run reads any snapshot."""

    task: Task
    #: What is left out: features, properties, relation types, or parts of one such as ``RATED.latest``.
    hidden: tuple[str, ...] = ()
    links: Links = "real"
    #: The years of statements to keep as separate columns.
    years: int = 1
    #: Seeds the shuffling of links.
    seed: int = 0

    @property
    def ranks(self) -> bool:
        """Whether firms are ranked among others. In a forecast, one's bad news must not flatter the rest."""
        return not isinstance(self.task, ForwardTask)


def as_read(snapshot: Snapshot, reading: Reading) -> Snapshot:
    """``snapshot`` less what is hidden. In a forecast, that an agency covers a firm is no tie."""
    agencies = ("COVERS",) if isinstance(reading.task, ForwardTask) else ()
    shown = without(snapshot, reading.hidden)
    read = without(shown, agencies)
    # No view reads which agencies cover a firm.
    read.share_views(shown)
    return read


def describe(snapshot: Snapshot, cases: pd.DataFrame, reading: Reading) -> tuple[Dataset, pd.DataFrame]:
    """``cases`` (``id`` and ``group``) on the snapshot's day, and the signals that each firm passes on."""
    snapshot = as_read(snapshot, reading)
    cases = cases.reset_index(drop=True).assign(date=pd.Timestamp(snapshot.as_of))
    market, signals = _market(snapshot, reading)
    firm = positions(cases["group"], market.cases["id"])
    own = replace(market, cases=cases, table=market.table.reindex(firm).reset_index(drop=True))
    if isinstance(reading.task, ForwardTask):
        own = _with(own, _knowledge(snapshot, cases, reading.task, reading))
    if reading.task.node == "Company":
        return _in_market(own, None, market, signals, reading), signals
    own = _with(own, own_columns(_known(snapshot, cases["id"], reading), "Bond"))
    to_bonds = parties.ties_into(
        snapshot.nodes["Bond"].index.get_indexer(cases["id"]), parties.bond_ties(snapshot)
    )
    return _in_market(own, to_bonds, market, signals, reading), signals


def describe_dated(history: History, cases: pd.DataFrame, reading: Reading) -> Iterator[Dataset]:
    """``cases``, each as it was known on its own ``date``, a quarter of a year at a time.

    What is the case's own is as of that very day. The firms around it are as of the last quarter's end.
    """
    cases, bonds = cases.reset_index(drop=True), history.nodes["Bond"]
    at_issue = nodes_on(history, "Bond", np.arange(len(bonds)), bonds["start"].to_numpy())
    relations = {fact for feature in DECLARED.values() if not feature.others for fact in feature.reads}

    def copies(label: str, ids: pd.Series, relations: set[str]) -> Known:
        snapshot = without(each_at(history, label, cases.assign(id=ids), relations), reading.hidden)
        copied = pd.DataFrame({"id": snapshot.nodes[label].index[: len(cases)], "date": cases["date"]})
        return Known(snapshot, copied, at_issue, reading.hidden, reading.years)

    own = _with(_blank(cases, reading), own_columns(copies("Company", cases["group"], relations), "Company"))
    to_bonds = None
    if reading.task.node == "Bond":
        known = copies("Bond", cases["id"], relations | set(parties.ROLES))
        own = _with(own, own_columns(known, "Bond"))
        originals = {
            label: nodes.set_axis(original_ids(nodes.index)) for label, nodes in known.snapshot.nodes.items()
        }
        to_bonds = parties.bond_ties(replace(known.snapshot, nodes=originals))

    quarter_ends = (cases["date"] + pd.Timedelta(days=1)) - pd.offsets.QuarterEnd()
    for day, rows in cases.groupby(quarter_ends).indices.items():
        market, signals = _market(without(history.at(day), reading.hidden), reading)
        ties = None if to_bonds is None else parties.ties_into(rows, to_bonds)
        yield _in_market(own.take(rows), ties, market, signals, reading)


def statement_periods(snapshot: Snapshot, firms: pd.Series, reading: Reading) -> pd.DataFrame:
    """For each of the ``firms`` and each figure, the last day of the statement that gives it.

    A spread has the day of its valuation, and bad news that of the last story.
    """
    shown = without(snapshot, reading.hidden)
    periods = statements.periods(_known(shown, firms, reading))
    if not isinstance(reading.task, ForwardTask):
        return periods
    return pd.concat([periods, market_dates(shown, firms, reading.hidden)], axis=1)


def _known(snapshot: Snapshot, ids: pd.Series | pd.Index, reading: Reading) -> Known:
    cases = pd.DataFrame({"id": ids.array, "date": pd.Timestamp(snapshot.as_of)})
    return Known(snapshot, cases, snapshot.nodes["Bond"], reading.hidden, reading.years)


def _knowledge(snapshot: Snapshot, cases: pd.DataFrame, task: ForwardTask, reading: Reading) -> Columns:
    columns = knowledge.knowledge_columns(snapshot, cases, task.node, task.statement_months)
    columns |= knowledge.flag_columns(flags(snapshot), cases["group"], pd.Timestamp(snapshot.as_of))
    columns |= market_columns(snapshot, cases["group"], reading.hidden)
    for feature in [feature for feature in columns if feature.others and reading.links != "real"]:
        values = columns.pop(feature)
        if reading.links == "shuffled":
            columns[feature] = values.sample(frac=1, random_state=reading.seed).set_axis(values.index)
    return {feature: columns[feature] for feature in columns if set(feature.reads).isdisjoint(reading.hidden)}


def _blank(cases: pd.DataFrame, reading: Reading) -> Dataset:
    return Dataset(reading.task, cases, cases[[]], {}, None, reading.hidden)


def _with(data: Dataset, columns: Columns) -> Dataset:
    """``data`` with further features."""
    new = {
        f: values
        for f, values in columns.items()
        if f.name not in data.features and not f.is_hidden(data.hidden)
    }
    features = {**data.features, **{feature.name: feature for feature in new}}
    table = pd.concat([data.table, table_of(new, data.table.index)], axis=1)
    return replace(data, table=with_zeros(table, features), features=features)


def _market(snapshot: Snapshot, reading: Reading) -> tuple[Dataset, pd.DataFrame]:
    """Every firm with its own features and its ties, and its signals."""
    known = _known(snapshot, snapshot.nodes["Company"].index, reading)
    # A back-test reads each day three times, with other links.
    key = (own_columns, makers(), reading.hidden, reading.years, reading.task.kind)
    firms = _with(_blank(known.cases, reading), snapshot.kept(key, lambda: own_columns(known, "Company")))
    if reading.links == "none":
        return firms, firms.cases[[]]
    ties = snapshot.kept((parties.party_ties, reading.task.kind), lambda: parties.party_ties(snapshot))
    if reading.links == "shuffled":
        ties = parties.shuffled(ties, np.random.default_rng(reading.seed))
    signals = neighbours.signals(snapshot, firms.table, firms.features, ties, standing=reading.ranks)
    main_figures = [
        name
        for name, feature in firms.features.items()
        if feature.unit != "category"
        and (not feature.of or feature.unit == "count")
        and name not in _PARTY_COLUMNS
    ]
    everyone = parties.parties(snapshot)
    everyone["degree"] = np.bincount(ties["source"], minlength=len(everyone))
    everyone = pd.concat([everyone, signals["defaulted"], firms.table[main_figures]], axis=1)
    return replace(firms, graph=Neighbourhood(ties[:0], everyone, ties)), signals


def _in_market(
    own: Dataset, to_bonds: pd.DataFrame | None, market: Dataset, signals: pd.DataFrame, reading: Reading
) -> Dataset:
    """Cases with their ``own`` features, and now also their ties and the features from other firms."""
    if market.graph is None:
        return _with(own, {})
    firm = positions(own.cases["group"], market.cases["id"])
    everyone, party_ties = market.graph.parties, market.graph.party_ties
    ties = parties.ties_into(firm, party_ties)
    if to_bonds is not None:
        strangers = to_bonds.loc[positions(to_bonds["uid"], everyone["uid"]) < 0, ["uid"]].drop_duplicates()
        everyone = pd.concat([everyone, strangers], ignore_index=True)
        to_bonds = to_bonds.assign(source=positions(to_bonds["uid"], everyone["uid"])).drop(columns="uid")
        if reading.links == "shuffled":
            to_bonds = parties.shuffled(to_bonds, np.random.default_rng(reading.seed))
        ties = parties.distinct([ties, to_bonds])

    cases, firms = own.table, market.table
    if reading.links == "shuffled":
        mixed = firms[segments.categories(market.features)].sample(frac=1, random_state=reading.seed)
        firms = firms.assign(**dict(mixed.set_axis(firms.index).items()))
        cases = cases.assign(**dict(firms[mixed.columns].reindex(firm).set_axis(cases.index).items()))
    columns = segments.segment_columns(cases, firm, firms, market.features, signals, standing=reading.ranks)
    columns |= neighbours.tie_columns(ties, firm, signals, party_ties)
    return replace(_with(own, columns), graph=Neighbourhood(ties, everyone, party_ties))
