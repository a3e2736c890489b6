"""The watch-list: every scored issuer, riskiest first, with what changed and why."""

from __future__ import annotations

import logging
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date
from functools import cache
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

import pandas as pd

from kg import formats
from kg.columns import among
from kg.dates import day_of, months_later
from kg.errors import InputError, StoreError
from risk.reports import provenance, reasons, scores
from risk.reports.holdings import check_share
from risk.reports.records import Records
from risk.reports.workbook import spreadsheet_csv, workbook
from risk.runs import Run

if TYPE_CHECKING:
    from kg.graph import Graph
    from risk.predictor import Predictor

#: What a list keeps in its run's folder, so that it can be read again without the model. The number is
#: the version of its format.
_FOLDER = "watchlist-1"
_LOOK_BACK_MONTHS = 3
_REASONS = ["reason_1", "reason_2", "reason_3"]
_ABOUT = ["ownership", "industry", "region", "id"]
_ISSUERS = [
    *("rank", "name", "pd", "grade", "previous_pd", "change", "peer_rank", "peers", "industry", "ownership"),
    *("rating", "rated_on", "holding", "next_maturity", "next_amount", "data_age_months", *_REASONS),
    *("on_watch", "region", "id"),
]
_MOVERS = ["name", "why", "pd", "rank", "previous_pd", "previous_rank", "rating", "holding"]

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Watchlist:
    """One day's list. Peers are the scored firms of the same industry."""

    run: Run
    #: The day with which ``previous_pd``, the entrants and the leavers compare. None if there is none.
    since: date | None
    issuers: pd.DataFrame
    entrants: pd.DataFrame
    leavers: pd.DataFrame
    in_default: pd.DataFrame
    #: The rows behind ``reason_1`` to ``reason_3``, with Chinese labels and each PD without the reason.
    reasons: pd.DataFrame
    notes: tuple[str, ...]

    @property
    def as_of(self) -> date:
        return self.run.as_of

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
    """The list as of a day, by default the last with news. The riskiest ``share`` is on watch.

    A model is trained if no run has scored what was known on that day. With ``train=False`` no model is
    even loaded: the list is that of the latest run up to the day, with the reasons that are stored.
    """
    check_share("share on watch", share)
    records = Records(graph)
    run = _fresh_run(records, as_of, model) if train else _stored_run(graph, day_of(as_of))
    pds, folder = scores.scores_of(run), run.folder / _FOLDER
    firms = records.firms(run.as_of, held_on=None if as_of else max(run.as_of, date.today()))
    earlier_run = _last_list(graph, run)
    if train:
        _work_out(run, records, firms, look_back=earlier_run is None)
    why = _kept_or_empty(folder / "reasons.parquet", [*reasons.COLUMNS, "text", "place"])
    since: date | None
    if earlier_run:
        before, since = scores.scores_of(earlier_run), earlier_run.as_of
    else:
        before = _kept_or_empty(folder / "earlier.parquet", ["pd"])["pd"].astype(float)
        since = _months_before(run) if len(before) else None

    table = _table(firms, pds, before, why, share)
    issuers = table[table["pd"].notna()].sort_values("rank")
    entrants = issuers[issuers["on_watch"] & ~issuers["was_on_watch"] & bool(since)]
    leavers = table[table["was_on_watch"] & ~table["on_watch"]].sort_values("previous_rank")
    failed = table[table["defaulted"].notna()].sort_values("defaulted", ascending=False, kind="stable")
    return Watchlist(
        run=run,
        since=since,
        issuers=issuers[_ISSUERS].reset_index(drop=True),
        entrants=entrants[[*_MOVERS, "next_maturity", *_REASONS, "id"]].reset_index(drop=True),
        leavers=leavers[[*_MOVERS, "data_age_months", "defaulted", "id"]].reset_index(drop=True),
        in_default=failed[
            [
                "name",
                "defaulted",
                "default_kind",
                "previous_pd",
                "previous_rank",
                "rating",
                "holding",
                *_ABOUT,
            ]
        ].reset_index(drop=True),
        reasons=why,
        notes=(
            *provenance.warnings(graph),
            *_notes(run, earlier_run, since, table, explained=(folder / "reasons.parquet").exists()),
        ),
    )


def _fresh_run(records: Records, as_of: date | str | None, model: str | None) -> Run:
    day = scores.report_day(records, as_of)
    run = scores.run_on(records, day, model) or scores.train_for(records, day, model)
    if not scores.scores_firms(run):
        raise InputError(
            f"No issuer could be given a PD as of {day}. Load recent statements, or choose --as-of."
        )
    return run


def _stored_run(graph: Graph, day: date) -> Run:
    if run := scores.latest_run(graph, day):
        return run
    raise StoreError(f"No run had scored the issuers by {day}. Make one with `kg watchlist --as-of {day}`.")


def _last_list(graph: Graph, run: Run) -> Run | None:
    """The latest earlier run from which a list was made, or else the latest earlier run."""
    earlier = [other for other in scores.issuer_runs(graph, run.as_of) if other.as_of < run.as_of]
    listed = [other for other in earlier if (other.folder / _FOLDER / "reasons.parquet").exists()]
    return next(iter(listed + earlier), None)


def _months_before(run: Run) -> date:
    return months_later(run.as_of, -_LOOK_BACK_MONTHS)


def _work_out(run: Run, records: Records, firms: pd.DataFrame, *, look_back: bool) -> None:
    """Store whatever needs the model and is not stored yet."""
    failed = firms.index[firms["defaulted"].notna()]

    @cache
    def predictor() -> Predictor:
        from risk.predictor import Predictor

        return Predictor.load(run.folder)

    def explained() -> pd.DataFrame:
        pds = scores.scores_of(run)
        riskiest = pds.index[scores.ranks(pds) <= reasons.MOST_EXPLAINED]
        _log.info("Finding the reasons for %s", formats.count(len(riskiest), "score"))
        scene = records.scene(run, predictor(), run.as_of)
        batches = (riskiest[start : start + 5000] for start in range(0, len(riskiest), 5000))
        tops = [reasons.top_reasons(reasons.counterfactuals(scene, pds, ids, failed), pds) for ids in batches]
        return pd.concat(tops, ignore_index=True)

    def earlier() -> pd.DataFrame:
        then = records.snapshot(_months_before(run))
        if predictor().task.kind != "forward" or predictor().task.scored(then).empty:
            return pd.DataFrame({"pd": []})
        # The model has learnt of the defaults since, so its earlier view of those firms is hindsight.
        return predictor().scene(then).score().drop(failed, errors="ignore").to_frame()

    _keep(run.folder / _FOLDER / "reasons.parquet", explained)
    if look_back:
        _keep(run.folder / _FOLDER / "earlier.parquet", earlier)


def _keep(path: Path, make: Callable[[], pd.DataFrame]) -> None:
    if not path.exists():
        table = make()
        path.parent.mkdir(exist_ok=True)
        with TemporaryDirectory(dir=path.parent) as scratch:
            table.to_parquet(Path(scratch) / path.name)
            (Path(scratch) / path.name).replace(path)


def _kept_or_empty(path: Path, columns: list[str]) -> pd.DataFrame:
    return pd.read_parquet(path) if path.exists() else pd.DataFrame(columns=columns)


def _table(
    firms: pd.DataFrame, pds: pd.Series, before: pd.Series, why: pd.DataFrame, share: float
) -> pd.DataFrame:
    """Every firm known on the day, scored or not. One in default is not scored, whatever the run says."""
    pds = pds[among(pds.index, firms.index[firms["defaulted"].isna()])]
    industry = firms["industry"].reindex(pds.index)
    texts = why.pivot(index="id", columns="place", values="text").reindex(columns=[1, 2, 3])
    table = firms.join(texts.set_axis(_REASONS, axis=1).astype("str")).assign(
        id=firms.index,
        pd=pds,
        grade=scores.grades(pds),
        rank=scores.ranks(pds).astype("Int64"),
        peer_rank=scores.ranks(pds).groupby(industry).rank().astype("Int64"),
        peers=pds.groupby(industry).transform("size").astype("Int64"),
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
    run: Run, earlier: Run | None, since: date | None, table: pd.DataFrame, *, explained: bool
) -> list[str]:
    notes = [
        f"PD is a calibrated probability (task {run.task}, model {run.model}, run {run.id}). "
        f"The model, its calibration and its inputs use only what was known by {run.as_of}.",
        scores.track_record(run),
    ]
    if earlier:
        other = f", whose model was {earlier.model}" if earlier.model != run.model else ""
        notes.append(f"Changes are since the scores of {since} (run {earlier.id}{other}).")
    elif since:
        notes.append(
            f"There is no earlier list, so changes are against this model's view of the facts of {since}. "
            "That view was not a forecast, and leaves out the firms that have defaulted since."
        )
    else:
        notes.append("There is no earlier list to compare with.")
    notes.append(
        "A reason gives the PD with that one figure, and its trend, at the median of the firm's "
        "industry, or with that one tie removed. It shows what the model responds to, not a proven cause."
        if explained
        else f"The reasons have not been worked out yet. Run `kg watchlist --as-of {run.as_of}`."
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
