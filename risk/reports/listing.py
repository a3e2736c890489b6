"""What a list of PDs and a list by a published score have in common."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from os import PathLike
from pathlib import Path

import pandas as pd

from kg import formats
from risk.reports.provenance import GENERATED
from risk.reports.workbook import Sheet, spreadsheet_csv


@dataclass(frozen=True)
class Listing(ABC):
    as_of: date
    #: Those with a score, the riskiest first.
    issuers: pd.DataFrame
    #: The firms that matter and have no score, with ``why``.
    unjudged: pd.DataFrame
    in_default: pd.DataFrame
    notes: tuple[str, ...]

    @property
    def watched(self) -> pd.DataFrame:
        """The issuers on watch, by rank or by a flag."""
        return self.issuers[self.issuers["on_watch"]]

    @abstractmethod
    def headlines(self) -> list[str]:
        """The list in a few sentences."""

    @abstractmethod
    def to_xlsx(self) -> bytes:
        """Every table, and a summary with the notes."""

    def to_csv(self) -> bytes:
        """The issuers alone."""
        return spreadsheet_csv(self.issuers)

    def save(self, path: str | PathLike[str]) -> None:
        """Write a CSV file if ``path`` ends in ``.csv``, and otherwise a workbook."""
        Path(path).write_bytes(self.to_csv() if Path(path).suffix.lower() == ".csv" else self.to_xlsx())

    def held(self) -> list[str]:
        """What we hold of each part of the list, as a sentence; none if we hold nothing."""
        parts = [self.watched, self.unjudged, self.in_default]
        if not any(table["holding"].notna().any() for table in [self.issuers, *parts]):
            return []
        watched, unjudged, failed = (formats.money(table["holding"].sum()) for table in parts)
        return [
            f"We hold {watched} of issuers on watch, {unjudged} of firms that cannot be judged, and "
            f"{failed} of firms in default."
        ]

    def title(self, words: str) -> str:
        return words + " (generated data)" * (GENERATED in self.notes)

    def issuer_sheets(self, for_committee: list[str], extrapolated: Sequence[str] = ()) -> list[Sheet]:
        """Every issuer, of whom the first rows print, and those on watch with fewer columns."""
        total, watched = len(self.issuers), self.watched
        first = int(self.issuers["on_watch"].cummin().sum())
        others = f"; the sheet On watch has {len(watched) - first:,} more" * (len(watched) > first)
        title = f"The {first:,} riskiest of {total:,} issuers{others}"
        return [
            Sheet("Watch-list", title, self.issuers, first, extrapolated),
            Sheet(
                "On watch",
                f"{len(watched):,} of {total:,} issuers are on watch",
                watched[for_committee],
                None,
                extrapolated,
            ),
        ]

    def unscored_sheets(self) -> list[Sheet]:
        return [
            Sheet("Not judged", "Firms that cannot be judged", self.unjudged),
            Sheet("In default", "Firms in default", self.in_default),
        ]
