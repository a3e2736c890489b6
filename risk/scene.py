"""One snapshot as a trained model sees it: scores, the factors behind them, and what-ifs."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from kg.errors import InputError
from kg.snapshot import Snapshot
from risk.features import TIES, aligned, factor_of
from risk.features.names import names_of
from risk.inputs import Describer, Inputs, View
from risk.tasks import Task

_CHANGES_AT_ONCE = 50_000
_LEAST_PEERS = 10


@dataclass(frozen=True)
class Change:
    """A what-if for one node. Every other node stays as it is."""

    id: str
    #: Factors to set to the peers' typical value, with their trends and ranks.
    reset: Collection[str] = ()
    #: The uids of neighbours to cut it off from.
    remove: Collection[str] = ()


class Scene:
    """Holds the inputs of some firms or bonds. A score is the probability of the last class."""

    def __init__(
        self,
        snapshot: Snapshot,
        ids: pd.Index,
        task: Task,
        view: View,
        predict: Callable[[Inputs], np.ndarray],
    ) -> None:
        self._describer, self._predict = Describer(snapshot, view), predict
        self._snapshot, self._task = snapshot, task
        self._inputs = self._describer.today(ids)
        #: A row per node, by id.
        self.features = self._inputs.table.set_axis(ids)

    def inputs(self, ids: Iterable[str]) -> Inputs:
        return self._inputs.take(self._rows(ids))

    def probabilities(self, ids: Iterable[str] | None = None) -> pd.DataFrame:
        """A column per class, for ``ids`` or else for all that the task scores."""
        ids = self._task.scored(self._snapshot) if ids is None else pd.Index(list(ids), name="id")
        return pd.DataFrame(self._predict(self.inputs(ids)), index=ids, columns=self._task.classes)

    def score(self, ids: Iterable[str] | None = None) -> pd.Series:
        return self.probabilities(ids).iloc[:, -1].rename("pd")

    def factors(self, ids: str | Iterable[str]) -> pd.DataFrame:
        """``id``, ``label``, ``label_zh``, ``value`` and ``peers``, indexed by factor, for one node or many.

        Peers are the firms of its industry: their median, or their commonest category.
        """
        rows = self._rows([ids] if isinstance(ids, str) else ids)
        own = [column for column in self.features if factor_of(column) != TIES]
        shown = pd.Series(own).groupby([factor_of(column) for column in own], sort=False).first()
        group, typical = self._peers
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
        named = pd.Index([ids] if isinstance(ids, str) else list(ids))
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
        if len(cuts):
            cut = pd.MultiIndex.from_arrays(
                [cuts["case"], pd.Index(inputs.nodes["uid"]).get_indexer(cuts["uid"])]
            )
            links = links[~pd.MultiIndex.from_frame(links[["target", "source"]]).isin(cut)]
            ties = self._describer.surroundings.tie_features(
                links, self._describer.firm_numbers(self.features.index[rows])
            )
            table |= dict(aligned(ties, [column for column in table if factor_of(column) == TIES]).items())

        group, typical = self._peers
        resets = pd.DataFrame(
            [(i, f) for i, c in enumerate(changes) for f in c.reset], columns=["case", "factor"]
        )
        chosen = {factor: cases["case"].to_numpy() for factor, cases in resets.groupby("factor")}
        for name in chosen.keys() & set(inputs.table.select_dtypes(exclude="number")):
            # A firm that is in its peers' category already keeps all that follows from that category.
            cases = chosen[name]
            chosen[name] = cases[table[name].array[cases] != typical[name].array[group[rows[cases]]]]
        for column in table:
            if (cases := chosen.get(factor_of(column))) is not None:
                values = table[column].array.copy()
                values[cases] = typical[column].array[group[rows[cases]]]
                table[column] = pd.Series(values)
        return replace(inputs, table=pd.DataFrame(table, index=inputs.table.index), links=links)

    @cached_property
    def _peers(self) -> tuple[np.ndarray, pd.DataFrame]:
        """Each node's peer group, and a typical row for each group. The last group is the whole market."""
        table = self._inputs.table
        industry = table.get("industry_1", pd.Series(index=table.index, dtype=str))
        group, names = pd.factorize(industry.where(industry.map(industry.value_counts()) >= _LEAST_PEERS))
        typical = []
        for members in [*(table[group == k] for k in range(len(names))), table]:
            commonest = members.select_dtypes(exclude="number").mode(dropna=False).reindex([0]).iloc[0]
            row = pd.concat([members.median(numeric_only=True), commonest])
            for name, value in commonest.dropna().items():
                derived = [column for column in members if column.startswith(f"{name}:")]
                row[derived] = members.loc[members[name] == value, derived].median()
            typical.append(row)
        return group, pd.DataFrame(typical).astype(table.dtypes)

    def _rows(self, ids: Iterable[str]) -> np.ndarray:
        named = pd.Index(list(ids))
        rows = self.features.index.get_indexer(named)
        if (rows < 0).any():
            raise InputError(
                f"{named[rows < 0][0]} was not known on {self._snapshot.as_of}. Choose a later date."
            )
        return rows
