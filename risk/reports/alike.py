"""The firms most like one firm, by nothing later than a snapshot's day."""

import pandas as pd

from kg.columns import among
from kg.language import t
from kg.snapshot import Snapshot
from kg.views.ties import ties_in_force

_TRAITS = ("industry", "region", "ownership", "rating")
_MOST_SHARED = 5


class Alike:
    """``vectors`` are the firms' by id, from an embedding of that day or before. There may be none."""

    def __init__(self, snapshot: Snapshot, profiles: pd.DataFrame, vectors: pd.DataFrame) -> None:
        self._snapshot, self._profiles = snapshot, profiles
        self._ties = ties_in_force(snapshot)[["head_label", "head", "tail"]].drop_duplicates()
        self._vectors = vectors[among(vectors.index, profiles.index)]
        issuers = snapshot.relation("ISSUED")["head"]
        self._issuers = profiles.index[among(profiles.index, issuers)] if len(issuers) else profiles.index

    def to(self, firm: str, limit: int) -> pd.DataFrame:
        """Other issuers, the most alike first: ``id``, ``name``, ``similarity`` and what each ``shares``.

        The similarity is the cosine of their vectors. If the firm has no vector it is empty, and they are
        those that share most with it, and then those nearest to it in net assets.
        """
        others, shared = self._issuers.drop(firm, errors="ignore"), self._shared(firm)
        if firm in self._vectors.index:
            nearest = self._cosines(firm).reindex(others).dropna().nlargest(limit)
        else:
            worth = self._profiles["net_assets"]
            order = pd.DataFrame({"shared": shared["id"].value_counts().reindex(others).dropna()})
            order["gap"] = (worth - worth[firm]).abs().reindex(order.index)
            best = order.sort_index().sort_values(["shared", "gap"], ascending=[False, True]).index[:limit]
            nearest = pd.Series(index=best, dtype=float)
        words = shared[among(shared["id"], nearest.index)].groupby("id")["words"].agg(list)
        return pd.DataFrame(
            {
                "id": nearest.index,
                "name": self._profiles["name"].reindex(nearest.index).array,
                "similarity": nearest.array,
                "shares": [words.get(other, [])[:_MOST_SHARED] for other in nearest.index],
            }
        )

    def _cosines(self, firm: str) -> pd.Series:
        return self._vectors @ self._vectors.loc[firm]

    def _shared(self, firm: str) -> pd.DataFrame:
        """Each ``id`` beside the ``words`` for a party or a trait that it has in common with the firm."""
        nodes, profiles = self._snapshot.nodes, self._profiles
        firms = nodes["Company"].index
        parties = self._ties.loc[self._ties["tail"] == firms.get_loc(firm), ["head_label", "head"]]
        parts = [pd.DataFrame({"id": firms[:0], "words": ""})]
        for label, rows in self._ties.merge(parties).groupby("head_label"):
            names = nodes[str(label)]["name"].iloc[rows["head"]]
            parts.append(pd.DataFrame({"id": firms[rows["tail"]], "words": names.array}))
        for trait, value in profiles.loc[firm, list(_TRAITS)].dropna().items():
            words = t("rated {grade}", grade=value) if trait == "rating" else value
            parts.append(pd.DataFrame({"id": profiles.index[profiles[trait] == value], "words": words}))
        return pd.concat(parts, ignore_index=True).dropna()
