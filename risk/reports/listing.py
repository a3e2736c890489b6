"""What a list of PDs and a list by a published score have in common."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace
from datetime import date
from os import PathLike
from pathlib import Path
from typing import Self

import pandas as pd

from kg import formats
from kg.columns import among
from kg.language import t
from kg.views.holdings import yuan_held
from risk.reports import overrides
from risk.reports.provenance import GENERATED
from risk.reports.watch_sheets import sheet
from risk.reports.workbook import Sheet, spreadsheet_csv


@dataclass(frozen=True)
class Listing(ABC):
    as_of: date
    #: Those with a score, the riskiest first.
    issuers: pd.DataFrame
    #: The firms that matter and have no score, with ``why``.
    unjudged: pd.DataFrame
    in_default: pd.DataFrame
    #: Our own PDs that are in force, the highest first. They move no rank and put nobody on watch.
    overrides: pd.DataFrame
    notes: tuple[str, ...]
    #: The one fund that the list has been narrowed to.
    fund: str | None = field(default=None, kw_only=True)

    @property
    def watched(self) -> pd.DataFrame:
        """The issuers on watch, by rank or by a flag."""
        return self.issuers[self.issuers["on_watch"]]

    def of_fund(self, fund: str, holdings: pd.DataFrame) -> Self:
        """Only the firms that ``fund`` holds, with its own amounts. Ranks stay those of the whole market.

        ``holdings`` are the rows of :func:`kg.views.holdings.holdings`, of any number of funds.
        """
        held = yuan_held(holdings[holdings["fund"] == fund])

        def narrowed(table: pd.DataFrame) -> pd.DataFrame:
            rows = table[among(table["id"], held.index)].reset_index(drop=True)
            return rows.assign(holding=held.reindex(rows["id"]).to_numpy()) if "holding" in rows else rows

        parts = {part.name: getattr(self, part.name) for part in fields(self)}
        tables = {name: narrowed(part) for name, part in parts.items() if isinstance(part, pd.DataFrame)}
        return replace(self, fund=fund, **tables)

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
            t(
                "We hold {watched} of issuers on watch, {unjudged} of firms that cannot be judged, and "
                "{failed} of firms in default.",
                watched=watched,
                unjudged=unjudged,
                failed=failed,
            )
        ]

    def overridden(self) -> list[str]:
        """How many firms have an override, as a sentence; none if none has."""
        sentence = t(
            "An override is in force for {firms}. It counts in exposure; the ranks here are the model's.",
            firms=formats.count(len(self.overrides), "firm"),
        )
        return [sentence] if len(self.overrides) else []

    def title(self, words: str) -> str:
        words = f"{words} · {self.fund}" if self.fund else words
        return t("{title} (generated data)", title=words) if t(GENERATED) in self.notes else words

    def issuer_sheets(self, for_committee: list[str], extrapolated: Sequence[str] = ()) -> list[Sheet]:
        """Every issuer, of whom the first rows print, and those on watch with fewer columns."""
        total, watched = len(self.issuers), self.watched
        first = int(self.issuers["on_watch"].cummin().sum())
        riskiest = t("The {first:,} riskiest of {total:,} issuers", first=first, total=total)
        if more := len(watched) - first:
            riskiest = t("{title}; the sheet On watch has {more:,} more", title=riskiest, more=more)
        on_watch = t("{watched:,} of {total:,} issuers are on watch", watched=len(watched), total=total)
        # An override's reason and dates have a sheet of their own.
        listed = self.issuers.drop(columns=overrides.COLUMNS[1:], errors="ignore")
        return [
            sheet(t("Watch-list"), riskiest, listed, extrapolated, printed_rows=first),
            sheet(t("On watch"), on_watch, watched[for_committee], extrapolated),
        ]

    def unscored_sheets(self) -> list[Sheet]:
        ours = sheet(t("Overrides"), t("Our overrides in force"), self.overrides)
        return [
            *([ours] if len(self.overrides) else []),
            sheet(t("Not judged"), t("Firms that cannot be judged"), self.unjudged),
            sheet(t("In default"), t("Firms in default"), self.in_default),
        ]
