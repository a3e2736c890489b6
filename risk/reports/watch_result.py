"""A watch-list once it is made: its tables, its headlines and its workbook."""

from dataclasses import dataclass
from datetime import date
from itertools import pairwise

import pandas as pd

from kg import formats
from kg.language import joined, phrase, t
from risk.day_scores import extrapolated
from risk.reports.listing import Listing
from risk.reports.profiles import STALE_MONTHS
from risk.reports.scores import GRADE_LIMITS, GRADES
from risk.reports.unjudged import in_words
from risk.reports.watch_sheets import sheet
from risk.reports.workbook import workbook
from risk.runs import Run
from risk.survival.outlook import Outlook

REASONS = ["reason_1", "reason_2", "reason_3"]
_FOR_COMMITTEE = [
    *("rank", "name", "pd", "override_pd", "previous_pd", "implied_rating", "rating", "rating_gap"),
    *("holding", "next_maturity", "data_age_months", "caveat", "flag_text", *REASONS[:2]),
]
_NAMED_ALARMS, _MOVERS = 5, 50
_GLOSSARY = phrase(
    "A shaded rank is on watch, for its PD or for a flag. Peer rank is among the firm's scored peers, 1 the "
    "riskiest. Change is in points of PD. Rating is the latest agency grade on record. Data age counts from "
    "the end of the latest statement's period, and is shaded past {months} months. A column with "
    "nothing in it is hidden."
)


@dataclass(frozen=True)
class Watchlist(Listing):
    """One day's list of PDs."""

    run: Run
    #: The day whose facts gave the PDs. It is ``as_of`` unless they are out of date.
    scored_on: date
    #: The day with which ``previous_pd``, the entrants and the leavers compare. None if there is none.
    since: date | None
    entrants: pd.DataFrame
    leavers: pd.DataFrame
    #: The number of defaults to expect in the whole market. None if the run has no model of time to default.
    outlook: Outlook | None
    #: The rows behind ``reason_1`` to ``reason_3``, with Chinese labels and each PD without the reason.
    reasons: pd.DataFrame
    #: Whether the PDs are those of the day's facts, and not older ones that the run recorded.
    is_up_to_date: bool
    #: Why the run's model cannot score other facts, or None.
    obstacle: str | None
    #: Why the PDs may not be taken at face value, or None. It is among the notes too.
    warning: str | None

    @property
    def alarms(self) -> pd.DataFrame:
        """The ``unjudged`` firms that were on watch."""
        return self.unjudged[self.unjudged["alarm"]]

    @property
    def alarm(self) -> str | None:
        """Those in a sentence, or None."""
        if self.alarms.empty:
            return None
        first = self.alarms.head(_NAMED_ALARMS).itertuples()
        named = [t("{name} ({why})", name=firm.name, why=in_words(firm.why)) for firm in first]
        if rest := len(self.alarms) - len(named):
            named.append(t("and {count:,} more", count=rest))
        alarm = t(
            "Alarm: {firms} on watch can no longer be scored: {names}.",
            firms=formats.count(len(self.alarms), "firm"),
            names=joined(named, "; "),
        )
        if total := self.alarms["holding"].sum():
            return joined([alarm, t("We hold {amount} of them.", amount=formats.money(total))], " ")
        return alarm

    @property
    def movers(self) -> pd.DataFrame:
        """The issuers whose PD has moved most, either way."""
        return self.issuers.loc[self.issuers["change"].dropna().abs().nlargest(_MOVERS).index]

    @property
    def extrapolated(self) -> list[str]:
        """The columns whose horizon is longer than the record of defaults."""
        return extrapolated(self.outlook)

    def headlines(self) -> list[str]:
        issuers, watched = self.issuers, self.watched
        counts = t(
            "As of {day}: {watched:,} of {issuers:,} issuers on watch, {flagged:,} of them with a flag; "
            "entrants {entrants:,}, leavers {leavers:,}, not judged {unjudged:,}, in default {failed:,}.",
            day=self.as_of,
            watched=len(watched),
            issuers=len(issuers),
            flagged=watched["flag_text"].count(),
            entrants=len(self.entrants),
            leavers=len(self.leavers),
            unjudged=len(self.unjudged),
            failed=len(self.in_default),
        )
        implied = t(
            "The mean PD is {pd}, which implies {defaults:,.1f} defaults.",
            pd=formats.probability(issuers["pd"].mean()),
            defaults=issuers["pd"].sum(),
        )
        expected = self.outlook.sentence() if self.outlook and not self.fund else implied
        return [counts, expected, *self.held(), *self.overridden()]

    def to_xlsx(self) -> bytes:
        entrants, leavers, since = t("Entrants"), t("Leavers"), self.since
        sheets = [
            *self.issuer_sheets(_FOR_COMMITTEE, self.extrapolated),
            sheet(entrants, t("Entrants since {day}", day=since) if since else entrants, self.entrants),
            sheet(leavers, t("Leavers since {day}", day=since) if since else leavers, self.leavers),
            *self.unscored_sheets(),
        ]
        title = t("Credit watch-list as of {day}", day=self.as_of)
        if self.scored_on != self.as_of:
            title = t("{title}, with the PDs of {day}", title=title, day=self.scored_on)
        notes = [*self.notes, t(_GLOSSARY, months=STALE_MONTHS)]
        totals = [sheet("", t("Issuers by grade"), self._by_grade())]
        return workbook(self.title(title), sheets, self.headlines(), notes, alarm=self.alarm, totals=totals)

    def _by_grade(self) -> pd.DataFrame:
        limits = [f"{limit * 100:g}%" for limit in GRADE_LIMITS]
        between = [t("{low} to {high}", low=low, high=high) for low, high in pairwise(limits)]
        bands = [t("below {limit}", limit=limits[0]), *between, t("{limit} or more", limit=limits[-1])]
        groups = self.issuers.groupby("grade")
        table = pd.DataFrame({"pd_range": bands}, index=pd.Index(GRADES, name="grade"))
        table["issuers"] = groups.size().reindex(GRADES, fill_value=0)
        table["share"] = table["issuers"] / len(self.issuers)
        table["holding"] = groups["holding"].sum(min_count=1)
        return table.dropna(axis=1, how="all").reset_index()
