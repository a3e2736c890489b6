"""The watch-list: every scored issuer, riskiest first, with what changed and why."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import date
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from kg import formats
from kg.dates import months_later
from kg.errors import StoreError
from kg.views.peers import MARKET
from risk import predictor_file
from risk.reports import provenance, reasons, scores
from risk.reports.cached import CachedViews
from risk.reports.run_choice import baseline_run, nobody_scored, run_for, run_or_train
from risk.reports.scoring import Scoring
from risk.reports.workbook import Sheets, spreadsheet_csv, workbook
from risk.runs import Run

if TYPE_CHECKING:
    from kg.graph import Graph

_LOOK_BACK_MONTHS = 3
_REASONS = ["reason_1", "reason_2", "reason_3"]
_ISSUERS = [
    *("rank", "name", "pd", "grade", "previous_pd", "change", "peer_rank", "peers", "industry", "ownership"),
    *("rating", "rated_on", "holding", "next_maturity", "next_amount", "data_age_months", *_REASONS),
    *("on_watch", "region", "id", "scored_on"),
]
_MOVERS = ["name", "why", "pd", "rank", "previous_pd", "previous_rank", "rating", "holding"]
_IN_DEFAULT = [
    *("name", "defaulted", "default_kind", "previous_pd", "previous_rank", "rating", "holding"),
    *("ownership", "industry", "region", "id"),
]


@dataclass(frozen=True)
class Watchlist(Sheets):
    """One day's list."""

    run: Run
    #: The rows behind ``reason_1`` to ``reason_3``, with Chinese labels and each PD without the reason.
    reasons: pd.DataFrame
    #: Whether the PDs are those of the day's facts, and not older ones that the run recorded.
    is_up_to_date: bool
    #: Why the run's model cannot score other facts, or None.
    obstacle: str | None
    #: Why the PDs may not be taken at face value, or None. It is among the notes too.
    warning: str | None

    def to_xlsx(self) -> bytes:
        return workbook(self)

    def to_csv(self) -> bytes:
        """The issuers alone."""
        return spreadsheet_csv(self.issuers)

    def save(self, path: str | PathLike[str]) -> None:
        """Write a CSV file if ``path`` ends in ``.csv``, and otherwise a workbook."""
        Path(path).write_bytes(self.to_csv() if Path(path).suffix.lower() == ".csv" else self.to_xlsx())


def watchlist(
    graph: Graph,
    as_of: date | str | None = None,
    model: str | None = None,
    *,
    share: float = scores.WATCH_SHARE,
    train: bool = True,
) -> Watchlist:
    """The current run's list for a day, by default the last with news. The riskiest ``share`` is on watch.

    A model is trained only if no run dates from that day or before. With ``train=False`` no model is even
    loaded: the list has the PDs and reasons that are kept, and says so if they are out of date.
    """
    scores.check_share("share on watch", share)
    views = CachedViews(graph)
    day, seen_on = views.days(as_of)
    run = run_or_train(views, seen_on, model) if train else run_for(graph, seen_on, model)
    if run is None:
        raise StoreError(
            f"No run had scored the issuers by {day}. Make one with `kg watchlist --as-of {day}`."
        )
    scoring = Scoring(views, run, day, load_model=train)
    if scoring.pds.empty:
        raise nobody_scored(day)
    why = scoring.reasons()
    baseline = baseline_run(graph, run, scoring.scored_on)
    before, since = _before(scoring, baseline)

    table = _table(views.firms(day, seen_on), scoring.pds, before, why, share)
    table["scored_on"] = pd.Timestamp(scoring.scored_on)
    issuers = table[table["pd"].notna()].sort_values("rank")
    entrants = issuers[issuers["on_watch"] & ~issuers["was_on_watch"] & bool(since)]
    leavers = table[table["was_on_watch"] & ~table["on_watch"]].sort_values("previous_rank")
    failed = table[table["defaulted"].notna()].sort_values("defaulted", ascending=False, kind="stable")
    return Watchlist(
        run=run,
        as_of=day,
        scored_on=scoring.scored_on,
        since=since,
        issuers=issuers[_ISSUERS].reset_index(drop=True),
        entrants=entrants[[*_MOVERS, "next_maturity", *_REASONS, "id"]].reset_index(drop=True),
        leavers=leavers[[*_MOVERS, "data_age_months", "defaulted", "id"]].reset_index(drop=True),
        in_default=failed[_IN_DEFAULT].reset_index(drop=True),
        reasons=why,
        is_up_to_date=scoring.is_up_to_date,
        obstacle=scoring.obstacle,
        warning=scoring.warning,
        notes=(
            *provenance.warnings(graph),
            *filter(None, [scoring.warning]),
            *_notes(scoring, baseline, since, table, explained=not why.empty),
        ),
    )


def _before(scoring: Scoring, baseline: Run | None) -> tuple[pd.Series, date | None]:
    """The PDs to compare with, and their day."""
    if baseline:
        return scores.scores_of(baseline), baseline.as_of
    then = months_later(scoring.scored_on, -_LOOK_BACK_MONTHS)
    pds = scoring.looking_back(then)
    return pds, then if len(pds) else None


def _table(
    firms: pd.DataFrame, pds: pd.Series, before: pd.Series, why: pd.DataFrame, share: float
) -> pd.DataFrame:
    """Every firm known on the day, scored or not."""
    rank, group = scores.ranks(pds), firms["peer_group"].reindex(pds.index)
    in_market = group == MARKET
    texts = why.pivot(index="id", columns="place", values="text").reindex(columns=[1, 2, 3])
    table = firms.join(texts.set_axis(_REASONS, axis=1).astype("str")).assign(
        id=firms.index,
        pd=pds,
        grade=scores.pd_grades(pds),
        rank=rank.astype("Int64"),
        peer_rank=rank.groupby(group).rank().mask(in_market, rank).astype("Int64"),
        peers=pds.groupby(group).transform("size").mask(in_market, len(pds)).astype("Int64"),
        on_watch=scores.flagged(pds, share).reindex(firms.index, fill_value=False),
        previous_pd=before,
        previous_rank=scores.ranks(before).astype("Int64"),
        was_on_watch=scores.flagged(before, share).reindex(firms.index, fill_value=False),
    )
    table["change"] = table["pd"] - table["previous_pd"]
    table["why"] = pd.Series("others fell below it", table.index).case_when(
        [
            (table["defaulted"].notna(), "defaulted"),
            (table["pd"].isna(), "no longer scored"),
            (table["previous_pd"].isna(), "newly scored"),
            (table["on_watch"] & (table["change"] > 0), "PD rose"),
            (~table["on_watch"] & (table["change"] < 0), "PD fell"),
            (~table["on_watch"], "others rose above it"),
        ]
    )
    return table


def _notes(
    scoring: Scoring, earlier: Run | None, since: date | None, table: pd.DataFrame, *, explained: bool
) -> list[str]:
    run = scoring.run
    months = predictor_file.read(run.folder)["task"].get("horizon_months")
    meaning = f"probability of default within {months} months" if months else "probability"
    notes = [
        f"PD is a calibrated {meaning} (task {run.task}, model {run.model}, run {run.id}). "
        f"It was trained on what was known by {run.as_of}, and applied to the facts of {scoring.scored_on}.",
        scores.track_record(run),
    ]
    if earlier:
        other = f", whose model was {earlier.model}" if earlier.model != run.model else ""
        notes.append(f"Changes are since the scores of {since} (run {earlier.id}{other}).")
    elif since:
        notes.append(
            f"This task has no earlier run, so changes are against this model's view of the facts of "
            f"{since}. That view was not a forecast, and leaves out the firms that have defaulted since."
        )
    else:
        notes.append("This task has no earlier run to compare with.")
    advice = "" if scoring.obstacle else f" Run `kg watchlist --as-of {scoring.day}`."
    notes.append(
        "A reason gives the PD with that one figure, and its trend, at the median of the firm's "
        "peers, or with that one tie removed. It shows what the model responds to, not a proven cause."
        if explained
        else f"The reasons have not been worked out.{advice}"
    )
    if table["pd"].count() > reasons.MOST_EXPLAINED:
        notes.append(
            f"Only the riskiest {reasons.MOST_EXPLAINED:,} have reasons here. `kg explain` gives any firm's."
        )
    unscored = table[table["pd"].isna() & table["defaulted"].isna() & (table["holding"] > 0)]
    if len(unscored):
        notes.append(
            f"We hold {formats.money(unscored['holding'].sum())} of {formats.count(len(unscored), 'firm')} "
            "with no recent statement or outstanding bond, and so no score. `kg exposure` lists them."
        )
    return [*notes, *run.notes]
