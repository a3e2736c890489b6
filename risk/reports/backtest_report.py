"""What a back-test found."""

from dataclasses import dataclass
from typing import Any, ClassVar

import pandas as pd

from kg import formats
from kg.language import joined, t
from risk.reports import pages, validation
from risk.reports.cohort_trial import VARIANTS

_PLAIN = ("model", "task", "horizon_months", "share", "sources", "metrics", "verdict", "surprises", "notes")
_TABLES = (
    *("by_year", "by_ownership", "by_industry", "by_grade", "by_flag"),
    *("migration", "drift", "deciles", "variants", "misses"),
)


@dataclass(frozen=True)
class Backtest:
    """What the model would have said, beside what happened. Intervals are 95%."""

    #: With fewer defaults a measure of ranking says little, and a page leaves it out.
    FEWEST_DEFAULTS: ClassVar[int] = 5

    model: str
    task: str
    horizon_months: int
    share: float
    #: The names of the loaded files.
    sources: tuple[str, ...]
    #: A row for each firm in each cohort: its three scores, its outcome ``y`` and its ``months_of_warning``.
    #: It is ``flagged`` if it was in the riskiest ``share``, and ``on_watch`` if that or if it had ``flags``.
    cases: pd.DataFrame
    #: Over all cohorts. Measures of ranking pool each firm's percentile within its own cohort.
    metrics: dict[str, Any]
    #: With the ``expected`` number of defaults, its range, and whether the count was ``in_range``.
    by_year: pd.DataFrame
    #: In these two, a firm is ranked only against its own kind.
    by_ownership: pd.DataFrame
    by_industry: pd.DataFrame
    #: Calibration: each grade's PDs beside its defaults.
    by_grade: pd.DataFrame
    by_flag: pd.DataFrame
    #: How many firms went from each grade to each grade of the next cohort, to default, or off the list.
    migration: pd.DataFrame
    #: The features that moved most from one cohort to the next, each with the cohort in which it did.
    drift: pd.DataFrame
    deciles: pd.DataFrame
    #: The model with the graph, without it and with shuffled edges, and the graph's ``gain`` in AUC.
    variants: pd.DataFrame
    #: Whether there were ties or segments. If not, the three variants are one model.
    has_graph: bool
    #: The points of the ROC and CAP curves, with the variant in ``series``.
    curves: pd.DataFrame
    notes: tuple[str, ...]

    @property
    def defaults(self) -> pd.DataFrame:
        return self.cases[self.cases["y"] == 1].sort_values(["event_date", "id"])

    @property
    def misses(self) -> pd.DataFrame:
        """Every default that was not on watch on its cohort's day."""
        return self.defaults[~self.defaults["on_watch"]]

    @property
    def calibration(self) -> pd.DataFrame:
        """The deciles as the points of a curve, with the interval of each default rate."""
        low, high = validation.rate_intervals(self.deciles["defaults"], self.deciles["cases"])
        points = {"x": self.deciles["mean_pd"], "y": self.deciles["default_rate"], "low": low, "high": high}
        return pd.DataFrame(points).assign(curve="calibration", series=VARIANTS["real"][1])

    @property
    def migration_shares(self) -> pd.DataFrame:
        """The ``migration`` as shares of each grade's cases. Where no firm went, there is none."""
        counts = self.migration.drop(columns=["grade", "cases"])
        shares = counts.div(self.migration["cases"], axis="index").where(counts > 0)
        return self.migration[["grade", "cases"]].join(shares)

    def telling(self, table: pd.DataFrame) -> pd.DataFrame:
        """One of its tables, without the measures of ranking that rest on too few defaults."""
        enough = table["positives"] >= self.FEWEST_DEFAULTS
        return table.assign(**{name: table[name].where(enough) for name in ("auc", "capture_top_5")})

    @property
    def catch(self) -> str:
        """What the top share caught, and what the flags added, in words."""
        found = self.metrics
        top = t(
            "The riskiest {share:g}% of each cohort held {caught:,} of the {defaults} ({recall:.0%}).",
            share=self.share * 100,
            caught=found["caught"],
            defaults=formats.count(found["positives"], "default"),
            recall=found["recall"],
        )
        flags = t("Flags put no other firm on watch.")
        if found["added_by_flags"]:
            more = formats.count(found["added_by_flags"], "more case")
            flags = t(
                "Flags put {cases} on watch, of which {caught:,} defaulted.",
                cases=more,
                caught=found["caught_by_flags"],
            )
        return joined([top, flags], " ")

    @property
    def verdict(self) -> str:
        """Whether the graph helps, as a sentence."""
        rivals = self.variants.iloc[1:]
        if not self.has_graph:
            return t(
                "These firms have no ties, industries or regions on record, so there is no graph to test."
            )
        if (rivals["gain_low"] > 0).all():
            return t(
                "The graph helps: the model beats both its no-graph and its shuffled self beyond chance."
            )
        if (rivals["gain_high"] < 0).any():
            return t("The graph hurts here: the model does better, beyond chance, without its true edges.")
        return t("This data does not show that the graph helps: a gain of zero is within the interval.")

    @property
    def surprises(self) -> list[str]:
        """A sentence for each cohort whose number of defaults lay outside its forecast range."""
        return [
            t(
                "The PDs for {day} were {verdict}: they added up to {expected:,.1f} defaults, with a 95% "
                "range of {low:,.0f} to {high:,.0f}, and {happened:,} happened.",
                day=row.cohort,
                verdict=t("too low") if row.positives > row.expected else t("too high"),
                expected=row.expected,
                low=row.expected_low,
                high=row.expected_high,
                happened=row.positives,
            )
            for row in self.by_year.itertuples()
            if not row.in_range
        ]

    def summary(self) -> dict[str, Any]:
        """The results without the cases and curves, as plain data."""
        tables = {name: getattr(self, name).to_dict("records") for name in _TABLES}
        return {name: getattr(self, name) for name in _PLAIN} | tables

    def to_html(self) -> str:
        """The report, as one page that needs no other file."""
        return pages.render("backtest", it=self)
