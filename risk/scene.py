"""One snapshot as a trained model sees it: scores, the factors behind them, and what-ifs."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property
from itertools import chain

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from kg.columns import positions
from kg.errors import InputError
from kg.snapshot import Snapshot
from risk.features import TIES, aligned, factor_of
from risk.features.names import names_of
from risk.features.neighbours import Surroundings
from risk.inputs import Describer, Inputs, View, links_into
from risk.tasks import Task

_CHANGES_AT_ONCE = 50_000
_LEAST_PEERS = 10


@dataclass(frozen=True, slots=True)
class Change:
    """A what-if for one node. Every other node stays as it is."""

    id: str
    #: Factors to set to the peers' typical value, with their trends and ranks.
    reset: Collection[str] = ()
    #: The uids of neighbours to cut it off from.
    remove: Collection[str] = ()


def describe(snapshot: Snapshot, ids: pd.Index, task: Task, view: View) -> dict[str, pd.DataFrame]:
    """The tables of a scene of these nodes."""
    describer = Describer(snapshot, view)
    inputs = describer.today(ids)
    return {name: getattr(inputs, name) for name in ("table", "links", "nodes", "edges")} | {
        "signals": describer.surroundings.signals,
        "cases": pd.DataFrame({"firm": describer.firm_numbers(ids)}, index=ids),
        "scored": task.scored(snapshot).to_frame(index=False, name="id"),
    }


class Scene:
    """Holds the inputs of some firms or bonds. A score is the probability of the last class."""

    def __init__(
        self,
        tables: Mapping[str, pd.DataFrame],
        as_of: date,
        classes: tuple[str, ...],
        predict: Callable[[Inputs], np.ndarray],
        *,
        linked: bool,
    ) -> None:
        """``tables`` are from :func:`describe`, or from another scene's :meth:`tables`."""
        self._tables, self._as_of, self._classes, self._predict = tables, as_of, classes, predict
        self._inputs = Inputs(tables["table"], tables["links"], tables["nodes"], tables["edges"], linked)
        #: A row per node, by id.
        self.features = self._inputs.table.set_axis(tables["cases"].index)

    def tables(self) -> dict[str, pd.DataFrame]:
        """All that is slow to work out."""
        return {**self._tables, "typical": self._typical}

    def inputs(self, ids: Iterable[str]) -> Inputs:
        return self._inputs.take(self._rows(ids))

    def probabilities(self, ids: Iterable[str] | None = None) -> pd.DataFrame:
        """A column per class, for ``ids`` or else for all that the task scores."""
        ids = _index(self._tables["scored"]["id"] if ids is None else ids)
        return pd.DataFrame(self._predict(self.inputs(ids)), index=ids, columns=self._classes)

    def score(self, ids: Iterable[str] | None = None) -> pd.Series:
        return self.probabilities(ids).iloc[:, -1].rename("pd")

    def factors(self, ids: str | Iterable[str]) -> pd.DataFrame:
        """``id``, ``label``, ``label_zh``, ``value`` and ``peers``, indexed by factor, for one node or many.

        Peers are the firms of its industry: their median, or their commonest category.
        """
        rows = self._rows(ids)
        own = [column for column in self.features if factor_of(column) != TIES]
        shown = pd.Series(own).groupby([factor_of(column) for column in own], sort=False).first()
        group, typical = self._groups, self._typical
        labels = np.array([names_of(factor) for factor in shown.index]).reshape(-1, 2)
        return pd.DataFrame(
            {
                "id": self.features.index[rows].repeat(len(shown)).array,
                "label": np.tile(labels[:, 0], len(rows)),
                "label_zh": np.tile(labels[:, 1], len(rows)),
                "value": self.features.iloc[rows][shown].to_numpy(object).ravel(),
                "peers": typical.iloc[group[rows]][shown].to_numpy(object).ravel(),
            },
            index=pd.Index(np.tile(shown.index, len(rows)), name="factor"),
        )

    def neighbours(self, ids: str | Iterable[str]) -> pd.DataFrame:
        """``id``, ``uid``, ``name`` and ``relation``, which says what the neighbour is to the node."""
        named = _index(ids)
        links = self.inputs(named).links
        parties = self._inputs.nodes[["uid", "name"]].iloc[links["source"]].reset_index(drop=True)
        return parties.assign(id=named[links["target"]], relation=links["relation"].astype(str))

    def rescore(self, changes: Sequence[Change]) -> np.ndarray:
        """The score under each change."""
        parts = [changes[i : i + _CHANGES_AT_ONCE] for i in range(0, len(changes), _CHANGES_AT_ONCE)]
        return np.concatenate([np.zeros(0), *(self._predict(self._changed(part))[:, -1] for part in parts)])

    def _changed(self, changes: Sequence[Change]) -> Inputs:
        rows = self._rows([change.id for change in changes])
        inputs = self._inputs.take(rows)
        table, links = dict(inputs.table.items()), inputs.links

        cuts = pd.DataFrame(
            [(i, uid) for i, c in enumerate(changes) for uid in c.remove], columns=["case", "uid"]
        )
        if len(cuts) and len(links):
            sources = positions(cuts["uid"], inputs.nodes["uid"])
            size = len(inputs.nodes) + 1
            links = links[~np.isin(links["target"] * size + links["source"], cuts["case"] * size + sources)]
            cases = cuts["case"].unique()
            ties = self._surroundings.tie_features(
                links_into(cases, links), self._tables["cases"]["firm"].to_numpy()[rows[cases]]
            )
            for column, values in aligned(ties, [name for name in table if factor_of(name) == TIES]).items():
                _put(table, column, cases, values.to_numpy())
        group, typical = self._groups, self._typical
        resets = pd.DataFrame(
            [(i, f) for i, c in enumerate(changes) for f in c.reset], columns=["case", "factor"]
        )
        chosen = {factor: cases["case"].to_numpy() for factor, cases in resets.groupby("factor")}
        for name in chosen.keys() & table.keys():
            # A firm that has its peers' grade or category already keeps all that follows from it.
            cases = chosen[name]
            chosen[name] = cases[table[name].array[cases] != typical[name].array[group[rows[cases]]]]
        for column in table:
            if (cases := chosen.get(factor_of(column))) is not None:
                _put(table, column, cases, typical[column].array[group[rows[cases]]])
        return replace(inputs, table=pd.DataFrame(table, copy=False), links=links)

    @cached_property
    def _surroundings(self) -> Surroundings:
        return Surroundings(self._tables["signals"], self._inputs.edges, len(self._inputs.nodes))

    @cached_property
    def _groups(self) -> np.ndarray:
        """Each node's peer group. Group -1 is the whole market."""
        table = self._inputs.table
        industry = table.get("industry_1", pd.Series(index=table.index, dtype=str))
        return pd.factorize(industry.where(industry.map(industry.value_counts()) >= _LEAST_PEERS))[0]

    @cached_property
    def _typical(self) -> pd.DataFrame:
        """A typical row for each peer group."""
        if "typical" in self._tables:
            return self._tables["typical"]
        table, group, typical = self._inputs.table, self._groups, []
        for members in chain((table[group == k] for k in range(group.max(initial=-1) + 1)), [table]):
            commonest = members.select_dtypes(exclude="number").mode(dropna=False).reindex([0]).iloc[0]
            row = pd.concat([members.median(numeric_only=True), commonest])
            for name, value in commonest.dropna().items():
                derived = [column for column in members if column.startswith(f"{name}:")]
                row[derived] = members.loc[members[name] == value, derived].median()
            typical.append(row)
        return pd.DataFrame(typical).astype(table.dtypes)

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
