"""The part of the graph that a dataset's cases are tied to."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from risk.features.parties import distinct, ties_into


@dataclass(frozen=True)
class Neighbourhood:
    """Cases and parties are numbered by position.

    A case hears from the parties and tells them nothing, so no case moves another's score.
    """

    #: From parties to cases, as ``risk.features.parties`` describes them.
    ties: pd.DataFrame
    #: A row per party: ``uid``, ``name``, ``defaulted``, ``degree``, and a firm's main figures.
    parties: pd.DataFrame
    #: Among the parties.
    party_ties: pd.DataFrame

    @staticmethod
    def empty() -> Neighbourhood:
        parties = pd.DataFrame({"uid": pd.Series(dtype="str")}).assign(name="", defaulted=0.0, degree=0)
        return Neighbourhood(distinct([]), parties, distinct([]))

    def take(self, cases: np.ndarray) -> Neighbourhood:
        return replace(self, ties=ties_into(cases, self.ties))

    def within(self, hops: int) -> Neighbourhood:
        """Only as much as can reach a case in so many steps."""
        reached, among = np.zeros(len(self.parties), bool), self.party_ties[:0]
        reached[self.ties["source"]] = True
        for _ in range(hops - 1):
            among = self.party_ties[reached[self.party_ties["target"]]]
            reached[among["source"]] = True
        number = np.cumsum(reached) - 1
        return Neighbourhood(
            ties=self.ties.assign(source=number[self.ties["source"]]),
            parties=self.parties[reached].reset_index(drop=True),
            party_ties=among.assign(source=number[among["source"]], target=number[among["target"]]),
        )

    @staticmethod
    def concat(parts: Sequence[Neighbourhood], cases: Sequence[int]) -> Neighbourhood:
        """Side by side, with so many ``cases`` each. A party appears once for each part that it is in."""
        first_case = np.cumsum([0, *cases])
        first_party = np.cumsum([0, *(len(part.parties) for part in parts)])

        def joined(frames: list[pd.DataFrame], first_target: np.ndarray) -> pd.DataFrame:
            moved = [
                ties.assign(target=ties["target"] + first_target[i], source=ties["source"] + first_party[i])
                for i, ties in enumerate(frames)
            ]
            return pd.concat(moved, ignore_index=True).astype({"relation": "category"})

        return Neighbourhood(
            ties=joined([part.ties for part in parts], first_case),
            parties=pd.concat([part.parties for part in parts], ignore_index=True),
            party_ties=joined([part.party_ties for part in parts], first_party),
        )
