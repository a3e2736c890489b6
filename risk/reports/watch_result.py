"""A watch-list once it is made: its tables, its headlines and its workbook."""

from dataclasses import dataclass
from datetime import date

import pandas as pd

from kg import formats
from risk.day_scores import extrapolated
from risk.reports.listing import Listing
from risk.reports.profiles import STALE_MONTHS
from risk.reports.scores import GRADE_LIMITS, GRADES
from risk.reports.workbook import Sheet, workbook
from risk.runs import Run
from risk.survival.outlook import Outlook

REASONS = ["reason_1", "reason_2", "reason_3"]
_FOR_COMMITTEE = [
    *("rank", "name", "pd", "previous_pd", "implied_rating", "rating", "rating_gap", "holding"),
    *("next_maturity", "data_age_months", "caveat", "flag_text", *REASONS[:2]),
]
_NAMED_ALARMS = 5
_GLOSSARY = (
    "A shaded rank is on watch, for its PD or for a flag. Peer rank is among the firm's scored peers, 1 the "
    "riskiest. Change is in points of PD. Rating is the latest agency grade on record. Data age counts from "
    f"the end of the latest statement's period, and is shaded past {STALE_MONTHS} months. A column with "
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
    #: The number of defaults to expect among the issuers. None if the run has no model of time to default.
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
        named = [f"{firm.name} ({firm.why})" for firm in self.alarms.head(_NAMED_ALARMS).itertuples()]
        more = f"; and {rest:,} more" if (rest := len(self.alarms) - len(named)) else ""
        held = f" We hold {formats.money(total)} of them." if (total := self.alarms["holding"].sum()) else ""
        return (
            f"Alarm: {formats.count(len(self.alarms), 'firm')} on watch can no longer be scored: "
            f"{'; '.join(named)}{more}.{held}"
        )

    @property
    def extrapolated(self) -> list[str]:
        """The columns whose horizon is longer than the record of defaults."""
        return extrapolated(self.outlook)

    def headlines(self) -> list[str]:
        issuers, watched = self.issuers, self.watched
        lines = [
            f"As of {self.as_of}: {len(watched):,} of {len(issuers):,} issuers on watch, "
            f"{watched['flag_text'].count():,} of them with a flag; entrants {len(self.entrants):,}, leavers "
            f"{len(self.leavers):,}, not judged {len(self.unjudged):,}, in default {len(self.in_default):,}.",
            self.outlook.sentence()
            if self.outlook
            else f"The mean PD is {formats.probability(issuers['pd'].mean())}, which implies "
            f"{issuers['pd'].sum():,.0f} defaults.",
        ]
        return [*lines, *self.held()]

    def to_xlsx(self) -> bytes:
        since = f" since {self.since}" if self.since else ""
        older = f", with the PDs of {self.scored_on}" if self.scored_on != self.as_of else ""
        sheets = [
            *self.issuer_sheets(_FOR_COMMITTEE, self.extrapolated),
            Sheet("Entrants", f"Entrants{since}", self.entrants),
            Sheet("Leavers", f"Leavers{since}", self.leavers),
            *self.unscored_sheets(),
        ]
        title = self.title(f"Credit watch-list as of {self.as_of}{older}")
        notes = [*self.notes, _GLOSSARY]
        return workbook(title, sheets, self.headlines(), notes, alarm=self.alarm, by_grade=self._by_grade())

    def _by_grade(self) -> pd.DataFrame:
        limits = [f"{limit * 100:g}%" for limit in GRADE_LIMITS]
        bands = [f"below {limits[0]}", *map("{} to {}".format, limits, limits[1:]), f"{limits[-1]} or more"]
        groups = self.issuers.groupby("grade")
        table = pd.DataFrame({"pd_range": bands}, index=pd.Index(GRADES, name="grade"))
        table["issuers"] = groups.size().reindex(GRADES, fill_value=0)
        table["share"] = table["issuers"] / len(self.issuers)
        table["holding"] = groups["holding"].sum(min_count=1)
        return table.dropna(axis=1, how="all").reset_index()
