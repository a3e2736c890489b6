"""What-ifs: a node with some of its inputs like its typical peer's, or with some neighbours gone."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from kg.columns import positions
from kg.views.peers import peer_medians, peers_of, reporting
from risk.datasets.dataset import Dataset
from risk.datasets.neighbourhood import Neighbourhood
from risk.features.knowledge import FLOORS, LATE, flag_columns
from risk.features.neighbours import TIES, tie_columns
from risk.features.parties import ties_into
from risk.features.segments import categories
from risk.features.themes import theme_of


@dataclass(frozen=True, slots=True)
class Change:
    """A what-if for one node. Every other node stays as it is."""

    id: str
    #: Factors to set to the peers' typical value, with their trends and ranks.
    reset: Collection[str] = ()
    #: The uids of neighbours to cut it off from.
    remove: Collection[str] = ()
    #: Themes in which to make it wholly its typical peer. That peer has no neighbour, so ``group`` cuts all.
    themes: Collection[str] = ()


def typical_rows(data: Dataset) -> pd.DataFrame:
    """A typical row for each peer group. What follows from a category is that of its commonest value."""
    table, groups, features = data.table, data.cases["peers"], data.features
    numbers = table.select_dtypes("number")
    texts = table.columns.difference(numbers.columns)
    following = {
        name: [column for column in numbers if features[column].of == name] for name in categories(features)
    }
    counts = reporting(groups, numbers.reindex(columns=[LATE.name])[LATE.name] > 0)
    typical = peer_medians(numbers[counts], groups[counts])
    typical = typical.reindex(columns=table.columns).astype(table.dtypes)
    for group in typical.index:
        members = peers_of(group, groups)
        commonest = table.loc[members, texts].mode(dropna=False).reindex([0]).iloc[0].dropna()
        for name, value in commonest.items():
            typical.loc[group, name] = value
            if columns := following.get(name):
                alike = members[table.loc[members, name] == value]
                typical.loc[group, columns] = numbers.loc[alike, columns].median()
    # Most firms have no distress grade, and the median of those that do would give the typical one a floor.
    typical[table.columns.intersection([floor.name for floor in FLOORS.values()])] = np.float32("nan")
    if LATE.name in typical:
        typical[LATE.name] = np.float32(0)  # firms that have long ceased to report may be the majority
    return typical


class Changer:
    """Makes changes to the cases of one scene, whose ``tables`` and :func:`typical_rows` these are."""

    def __init__(self, tables: Mapping[str, pd.DataFrame], typical: pd.DataFrame, as_of: date) -> None:
        self._tables, self._typical, self._as_of = tables, typical, as_of

    def changed(self, data: Dataset, peers: np.ndarray, changes: Sequence[Change]) -> Dataset:
        """``data`` has a case for each change, and ``peers`` says which typical row is that case's."""
        table = dict(data.table.items())
        graph = data.graph and self._cut(data, data.graph, table, changes)
        self._lift_flags(data, table, changes)
        factors = _cases_by_name([change.reset for change in changes])
        themes = _cases_by_name([change.themes for change in changes])
        for name in factors.keys() & table.keys():
            # A firm that has its peers' grade or category already keeps all that follows from it.
            cases = factors[name]
            factors[name] = cases[table[name].array[cases] != self._typical[name].array[peers[cases]]]
        for name, feature in data.features.items():
            for chosen in (factors.get(feature.factor), themes.get(theme_of(feature))):
                if chosen is not None:
                    _put(table, name, chosen, self._typical[name].array[peers[chosen]])
        if graph and "group" in themes:
            graph = replace(graph, ties=graph.ties[~np.isin(graph.ties["target"], themes["group"])])
        return replace(data, table=pd.DataFrame(table, data.table.index, copy=False), graph=graph)

    def _cut(
        self, data: Dataset, graph: Neighbourhood, table: dict[str, pd.Series], changes: Sequence[Change]
    ) -> Neighbourhood:
        """``graph`` without the removed neighbours. What ``table`` says of ties is worked out again."""
        cuts = pd.DataFrame(
            [(i, uid) for i, c in enumerate(changes) for uid in c.remove], columns=["case", "uid"]
        )
        if cuts.empty or graph.ties.empty:
            return graph
        size = len(graph.parties) + 1
        removed = cuts["case"] * size + positions(cuts["uid"], graph.parties["uid"])
        ties = graph.ties[~np.isin(graph.ties["target"] * size + graph.ties["source"], removed)]
        cases = cuts["case"].unique()
        firms = positions("Company:" + data.cases["group"].iloc[cases], graph.parties["uid"])
        columns = tie_columns(ties_into(cases, ties), firms, self._tables["signals"], graph.party_ties)
        found = {feature.name: values.to_numpy("float32") for feature, values in columns.items()}
        for name, feature in data.features.items():
            if feature.factor == TIES.name:
                _put(table, name, cases, found.get(name, 0 if feature.zero_if_absent else np.nan))
        return replace(graph, ties=ties)

    def _lift_flags(self, data: Dataset, table: dict[str, pd.Series], changes: Sequence[Change]) -> None:
        """Work the flags out again without those that a removed neighbour caused."""
        cases = np.flatnonzero([len(change.remove) for change in changes])
        if "flags" not in self._tables or not len(cases):
            return
        firms = pd.DataFrame({"id": data.cases["group"].array[cases], "case": cases})
        rows = firms.merge(self._tables["flags"], on="id")
        removed = {(case, uid) for case in cases.tolist() for uid in changes[case].remove}
        causes = zip(rows["case"], "Company:" + rows["party"], strict=True)
        left = rows[np.array([cause not in removed for cause in causes], bool)]
        columns = flag_columns(left.assign(id=left["case"]), firms["case"], pd.Timestamp(self._as_of))
        for feature, values in columns.items():
            if feature.others and feature.name in table:
                _put(table, feature.name, cases, values.fillna(0).to_numpy("float32"))


def _cases_by_name(names: Sequence[Collection[str]]) -> dict[str, np.ndarray]:
    """From the names that each case has to the cases that have each name."""
    cases = defaultdict(list)
    for case, own in enumerate(names):
        for name in own:
            cases[name].append(case)
    return {name: np.array(rows) for name, rows in cases.items()}


def _put(table: dict[str, pd.Series], column: str, rows: np.ndarray, values: ArrayLike) -> None:
    changed = table[column].array.copy()
    changed[rows] = values
    table[column] = pd.Series(changed, copy=False)
