"""One snapshot as a trained model sees it: scores, the factors behind them, and what-ifs."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property
from typing import Protocol

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from kg.columns import positions
from kg.errors import InputError
from kg.snapshot import Snapshot
from kg.views.flags import flags
from kg.views.peers import MARKET, peer_groups, peer_medians, peers_of
from kg.views.tables import main_currency
from risk.datasets.dataset import Dataset
from risk.datasets.describing import Reading, as_read, describe, statement_periods
from risk.datasets.neighbourhood import Neighbourhood
from risk.features.feature import DECLARED, Feature
from risk.features.knowledge import flag_columns
from risk.features.neighbours import TIES, tie_columns
from risk.features.parties import ties_into
from risk.features.segments import categories
from risk.features.statements import CHANGE
from risk.survival.outlook import Outlook
from risk.tasks import ForwardTask, Task
from risk.tasks.forward import HORIZONS

_CHANGES_AT_ONCE = 50_000


@dataclass(frozen=True, slots=True)
class Change:
    """A what-if for one node. Every other node stays as it is."""

    id: str
    #: Factors to set to the peers' typical value, with their trends and ranks.
    reset: Collection[str] = ()
    #: The uids of neighbours to cut it off from.
    remove: Collection[str] = ()


def scene_tables(snapshot: Snapshot, ids: pd.Index, reading: Reading) -> dict[str, pd.DataFrame]:
    """All that a scene of these nodes needs of the snapshot."""
    cases = pd.DataFrame({"id": ids, "group": reading.task.groups(snapshot, ids)})
    data, signals = describe(snapshot, cases, reading)
    peers = cases["group"].map(peer_groups(snapshot)).fillna(MARKET)
    return {
        **(_news(snapshot, reading.task, reading) if isinstance(reading.task, ForwardTask) else {}),
        **replace(data, cases=data.cases.assign(peers=peers)).tables(),
        "signals": signals,
        "accounts": pd.DataFrame({"currency": [main_currency(snapshot)]}),
        "periods": statement_periods(snapshot, cases["group"], reading),
        "scored": reading.task.scored(snapshot).to_frame(index=False, name="id"),
    }


def _news(snapshot: Snapshot, task: ForwardTask, reading: Reading) -> dict[str, pd.DataFrame]:
    """The flags, and what the market's level is updated with."""
    return {
        "flags": flags(as_read(snapshot, reading)),
        "defaults": task.counted(snapshot)[["head", "date"]].rename(columns={"head": "id"}),
        "coverage": pd.DataFrame(snapshot.coverage.periods, columns=["first", "last"]),
    }


class Scorer(Protocol):
    """A predictor, as a scene uses it."""

    @property
    def task(self) -> Task: ...

    def probabilities(self, data: Dataset) -> np.ndarray: ...

    def curve(self, data: Dataset, horizons: Sequence[int]) -> np.ndarray: ...

    def outlook(self, data: Dataset, months: int) -> Outlook: ...


class Scene:
    """Holds the dataset of some firms or bonds on one day. A score is the probability of the last class."""

    def __init__(self, tables: Mapping[str, pd.DataFrame], as_of: date, scorer: Scorer) -> None:
        """``tables`` are from :func:`scene_tables`, or from another scene's :meth:`tables`."""
        self._tables, self._as_of, self._scorer = tables, as_of, scorer
        self._data, self._predict = Dataset.from_tables(scorer.task, tables), scorer.probabilities
        #: A row per node, by id.
        self.features = self._data.table.set_axis(_index(tables["cases"]["id"]))

    def tables(self) -> dict[str, pd.DataFrame]:
        """All that is slow to work out."""
        return {**self._tables, "typical": self._typical}

    def dataset(self, ids: Iterable[str]) -> Dataset:
        return self._data.take(self._rows(ids))

    def probabilities(self, ids: Iterable[str] | None = None) -> pd.DataFrame:
        """A column per class, for ``ids`` or else for all that the task scores."""
        ids = self._chosen(ids)
        return pd.DataFrame(self._predict(self.dataset(ids)), index=ids, columns=self._data.classes)

    def score(self, ids: Iterable[str] | None = None) -> pd.Series:
        return self.probabilities(ids).iloc[:, -1].rename("pd")

    def curve(self, ids: Iterable[str] | None = None) -> pd.DataFrame | None:
        """The PD within each of ``HORIZONS`` months. None unless the task is a forward one."""
        if not isinstance(self._data.task, ForwardTask):
            return None
        ids = self._chosen(ids)
        return pd.DataFrame(self._scorer.curve(self.dataset(ids), HORIZONS), ids, HORIZONS)

    def outlook(self, ids: Iterable[str] | None = None, months: int | None = None) -> Outlook | None:
        """How many of these nodes will default, within ``months`` or else the task's horizon."""
        task = self._data.task
        if not isinstance(task, ForwardTask):
            return None
        return self._scorer.outlook(self.dataset(self._chosen(ids)), months or task.horizon_months)

    def factors(self, ids: str | Iterable[str]) -> pd.DataFrame:
        """The factors of one node or many, indexed by name.

        The columns are ``id``, ``label``, ``label_zh``, ``unit``, the ``currency`` of an amount, ``value``,
        and ``peers``: their median, or their commonest category. A figure from a statement also has that
        statement's ``period``, and a ``trend`` of 1 if it rose over the year up to it and -1 if it fell.
        """
        rows = self._rows(ids)
        shown: dict[str, Feature] = {}
        for feature in self._data.features.values():
            if not feature.others:
                shown.setdefault(feature.factor, feature)
        columns, table = [feature.name for feature in shown.values()], self._data.table.iloc[rows]
        changes = table.reindex(columns=[feature.aspect(CHANGE, "").name for feature in shown.values()])
        periods = self._tables["periods"].reindex(index=rows, columns=columns).astype("datetime64[s]")
        named = [DECLARED.get(factor, feature) for factor, feature in shown.items()]
        filed_in = self._tables["accounts"]["currency"].item()
        about = {
            "label": [feature.en for feature in named],
            "label_zh": [feature.zh for feature in named],
            "unit": [feature.unit for feature in shown.values()],
            "currency": [filed_in if "REPORTED" in feature.reads else "CNY" for feature in shown.values()],
        }
        return pd.DataFrame(
            {
                "id": self.features.index[rows].repeat(len(shown)).array,
                **{name: np.tile(np.array(texts, np.str_), len(rows)) for name, texts in about.items()},
                "value": table[columns].to_numpy(object).ravel(),
                "peers": self._typical.iloc[self._peer_rows[rows]][columns].to_numpy(object).ravel(),
                "trend": np.sign(changes.to_numpy(float)).ravel(),
                "period": periods.to_numpy("datetime64[s]").ravel(),
            },
            index=pd.Index(np.tile(np.array(list(shown), np.str_), len(rows)), name="factor"),
        )

    def neighbours(self, ids: str | Iterable[str]) -> pd.DataFrame:
        """``id``, ``uid``, ``name`` and ``relation``, which says what the neighbour is to the node."""
        named = _index(ids)
        graph = (self._data.graph or Neighbourhood.empty()).take(self._rows(named))
        parties = graph.parties[["uid", "name"]].iloc[graph.ties["source"]].reset_index(drop=True)
        return parties.assign(id=named[graph.ties["target"]], relation=graph.ties["relation"].astype(str))

    def rescore(self, changes: Sequence[Change]) -> np.ndarray:
        """The score under each change."""
        parts = [changes[i : i + _CHANGES_AT_ONCE] for i in range(0, len(changes), _CHANGES_AT_ONCE)]
        return np.concatenate([np.zeros(0), *(self._predict(self._changed(part))[:, -1] for part in parts)])

    def _changed(self, changes: Sequence[Change]) -> Dataset:
        rows = self._rows([change.id for change in changes])
        data = self._data.take(rows)
        table = dict(data.table.items())
        graph = data.graph and self._cut(data, data.graph, table, changes)
        self._lift_flags(data, table, changes)
        self._reset(table, self._peer_rows[rows], changes)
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
        removed = {(case, uid) for case in cases for uid in changes[case].remove}
        causes = zip(rows["case"], "Company:" + rows["party"], strict=True)
        left = rows[np.array([cause not in removed for cause in causes], bool)]
        columns = flag_columns(left.assign(id=left["case"]), firms["case"], pd.Timestamp(self._as_of))
        for feature, values in columns.items():
            if feature.others and feature.name in table:
                _put(table, feature.name, cases, values.fillna(0).to_numpy("float32"))

    def _reset(self, table: dict[str, pd.Series], peers: np.ndarray, changes: Sequence[Change]) -> None:
        """Give each case the typical values of the factors that its change names."""
        resets = pd.DataFrame(
            [(i, f) for i, c in enumerate(changes) for f in c.reset], columns=["case", "factor"]
        )
        chosen = {factor: cases["case"].to_numpy() for factor, cases in resets.groupby("factor")}
        for name in chosen.keys() & table.keys():
            # A firm that has its peers' grade or category already keeps all that follows from it.
            cases = chosen[name]
            chosen[name] = cases[table[name].array[cases] != self._typical[name].array[peers[cases]]]
        for name, feature in self._data.features.items():
            if (cases := chosen.get(feature.factor)) is not None:
                _put(table, name, cases, self._typical[name].array[peers[cases]])

    @cached_property
    def _peer_rows(self) -> np.ndarray:
        """Each node's row of ``_typical``."""
        return self._typical.index.get_indexer(self._data.cases["peers"])

    @cached_property
    def _typical(self) -> pd.DataFrame:
        """A typical row for each peer group. What follows from a category is that of its commonest value."""
        if "typical" in self._tables:
            return self._tables["typical"]
        table, groups, features = self._data.table, self._data.cases["peers"], self._data.features
        numbers = table.select_dtypes("number")
        texts = table.columns.difference(numbers.columns)
        following = {
            name: [column for column in numbers if features[column].of == name]
            for name in categories(features)
        }
        typical = peer_medians(numbers, groups).reindex(columns=table.columns).astype(table.dtypes)
        for group in typical.index:
            members = peers_of(group, groups)
            commonest = table.loc[members, texts].mode(dropna=False).reindex([0]).iloc[0].dropna()
            for name, value in commonest.items():
                typical.loc[group, name] = value
                if columns := following.get(name):
                    alike = members[table.loc[members, name] == value]
                    typical.loc[group, columns] = numbers.loc[alike, columns].median()
        return typical

    def _chosen(self, ids: Iterable[str] | None) -> pd.Index:
        return _index(self._tables["scored"]["id"] if ids is None else ids)

    def _rows(self, ids: Iterable[str]) -> np.ndarray:
        named = _index(ids)
        rows = self.features.index.get_indexer(named)
        if (rows < 0).any():
            raise InputError(f"{named[rows < 0][0]} was not known on {self._as_of}. Choose a later date.")
        return rows


def _put(table: dict[str, pd.Series], column: str, rows: np.ndarray, values: ArrayLike) -> None:
    changed = table[column].array.copy()
    changed[rows] = values
    table[column] = pd.Series(changed, copy=False)


def _index(ids: str | Iterable[str]) -> pd.Index:
    listed = [ids] if isinstance(ids, str) else ids if isinstance(ids, pd.Index | pd.Series) else list(ids)
    return pd.Index(listed, dtype="str", name="id")
