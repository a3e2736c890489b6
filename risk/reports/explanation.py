"""Why one firm scores as it does."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import date, timedelta
from typing import TYPE_CHECKING, Any

import pandas

from kg import formats
from kg.errors import InputError
from kg.search import find
from risk.reports import pages, provenance, reasons, scores
from risk.reports.cached import CachedViews
from risk.reports.precedents import NEAREST
from risk.reports.profiles import STALE_MONTHS
from risk.reports.run_choice import run_or_train
from risk.reports.scoring import Scoring
from risk.runs import Run

if TYPE_CHECKING:
    from kg.graph import Graph
    from risk.scene import Scene


@dataclass(frozen=True)
class Explanation:
    """One firm's score, taken apart. Each ``pd_without`` is the model's score with that one thing changed."""

    id: str
    name: str
    as_of: date
    #: The day whose facts gave the PD.
    scored_on: date
    run: Run
    pd: float
    grade: str
    #: Its place among the ``issuers`` scored on that day, 1 the riskiest.
    rank: int
    issuers: int
    #: Its ownership, industry, region, agency rating, next maturity, latest statement and our holding.
    profile: dict[str, Any]
    #: Up to three sentences, the strongest first.
    reasons: tuple[str, ...]
    #: The PD with all of those reasons gone at once.
    pd_without_reasons: float | None
    #: Every input beside its peers' typical value, and each neighbour: those that raise the PD most first.
    figures: pandas.DataFrame
    neighbours: pandas.DataFrame
    #: The past firm-years most like this one, and the most alike of those that defaulted within a year.
    similar: pandas.DataFrame
    #: How often the nearest past cases defaulted, as a sentence.
    precedent: str
    #: How much is known of the firm, as a sentence.
    thinness: str
    #: Why the PD may not be taken at face value, or None.
    warning: str | None
    notes: tuple[str, ...]

    def summary(self) -> dict[str, Any]:
        """Everything, as plain data."""
        tables = {
            name: getattr(self, name).to_dict("records") for name in ("figures", "neighbours", "similar")
        }
        return vars(self) | tables | {"run": self.run.id}

    def to_html(self) -> str:
        """One printable page that needs no other file."""
        return pages.render("explanation", it=self)


@dataclass(frozen=True)
class _Parts:
    """What an explanation takes from the model."""

    pd: float
    #: The counterfactuals, in words.
    rows: pandas.DataFrame
    reasons: tuple[str, ...]
    thinness: str
    pd_without_reasons: float | None = None
    ties: int = 0


class Explainer:
    """A model loaded beside one day's facts, to explain any number of firms.

    It applies the current run to the day's facts, so a firm loaded since is scored without training.
    One is trained only if no run dates from that day or before.
    """

    def __init__(self, graph: Graph, as_of: date | str | None = None) -> None:
        views = CachedViews(graph)
        self._graph = graph
        self.as_of, seen_on = views.days(as_of)
        self.run = run_or_train(views, seen_on)
        self._scoring = Scoring(views, self.run, self.as_of)
        #: None if the run's model cannot be loaded. Only what the run recorded is then shown.
        self.scene = self._scoring.scene
        self._scores, self._seen = self._scoring.pds, scores.scores_of(self.run).index
        self._firms, self._precedents = views.firms(self.as_of, seen_on), views.precedents(self.as_of)

    def explain(self, name: str) -> Explanation:
        """The explanation of the firm that ``name`` stands for."""
        match = find(self._graph.store, name, self.as_of)
        if match.label != "Company" or match.id not in self._firms.index:
            raise InputError(f"{match.name} is not a firm that the model can score. Try `kg chains` on it.")
        firm, profile = match.id, self._firms.loc[match.id]
        if not formats.missing(failed := profile["defaulted"]):
            eve = formats.day(failed - timedelta(days=1))
            raise InputError(
                f"{match.name} defaulted on {formats.day(failed)}. Explain it --as-of {eve} or before."
            )
        parts = self._recorded(firm) if self.scene is None else self._worked_out(self.scene, firm)
        own = pandas.Series({firm: parts.pd})
        rows = parts.rows.assign(effect=parts.pd - parts.rows["pd_without"])
        market = self._scores if firm in self._scores.index else pandas.concat([self._scores, own])
        alike = self._precedents.like(firm)
        is_default = alike["defaulted"].notna()
        return Explanation(
            id=firm,
            name=match.name,
            as_of=self.as_of,
            scored_on=self._scoring.scored_on,
            run=self.run,
            pd=parts.pd,
            grade=scores.pd_grades(own)[firm],
            rank=int(scores.ranks(market)[firm]),
            issuers=len(market),
            profile=profile.drop(["name", "defaulted", "default_kind"]).to_dict(),
            reasons=parts.reasons,
            pd_without_reasons=parts.pd_without_reasons,
            figures=rows[rows["kind"] == "figure"]
            .drop(columns=["id", "kind", "text"])
            .reset_index(drop=True),
            neighbours=self._neighbours(rows[rows["kind"] == "neighbour"]),
            similar=alike[(alike.index < 3) | is_default & (is_default.cumsum() <= 3)],
            precedent=self._precedent(alike.head(NEAREST)),
            thinness=parts.thinness,
            warning=self._scoring.warning,
            notes=self._notes(parts.ties),
        )

    def _worked_out(self, scene: Scene, firm: str) -> _Parts:
        from risk.scene import Change

        own = scene.score([firm])
        rows = reasons.counterfactuals(scene, self._scores, own.index, self._scoring.in_default)
        top = reasons.top_reasons(rows, own)
        chosen = {kind: list(top.loc[top["kind"] == kind, "factor"]) for kind in ("figure", "neighbour")}
        together = Change(firm, reset=chosen["figure"], remove=chosen["neighbour"])
        rows, ties = reasons.in_words(rows), scene.neighbours(firm)["uid"].nunique()
        return _Parts(
            pd=float(own[firm]),
            rows=rows,
            reasons=tuple(top["text"]),
            thinness=self._thinness(firm, rows[rows["kind"] == "figure"], ties),
            pd_without_reasons=float(scene.rescore([together])[0]),
            ties=ties,
        )

    def _recorded(self, firm: str) -> _Parts:
        if firm not in self._scores.index:
            raise InputError(f"Run {self.run.id} recorded no score for this firm. {self._scoring.obstacle}")
        kept = self._scoring.reasons()
        rows = kept[kept["id"] == firm].drop(columns="place")
        thinness = "Only the score and the reasons that the run recorded can be shown."
        if rows.empty:
            thinness = "The run recorded no reasons for this firm, so only its score can be shown."
        return _Parts(float(self._scores[firm]), rows, tuple(rows["text"]), thinness)

    def _neighbours(self, rows: pandas.DataFrame) -> pandas.DataFrame:
        table = rows.rename(columns={"factor": "uid", "label": "name", "value": "relation"}).assign(
            in_default=rows["trend"].notna(), pd=rows["factor"].str.removeprefix("Company:").map(self._scores)
        )
        return table[["uid", "name", "relation", "in_default", "pd", "pd_without", "effect"]].reset_index(
            drop=True
        )

    def _precedent(self, nearest: pandas.DataFrame) -> str:
        if nearest.empty:
            return "There are no past statements with a known outcome to compare with."
        return (
            f"Of the {formats.count(len(nearest), 'firm')} whose accounts once looked most like these, "
            f"{nearest['defaulted'].count()} defaulted within a year; of all past cases, "
            f"{formats.percent(self._precedents.default_rate)} did."
        )

    def _thinness(self, firm: str, figures: pandas.DataFrame, ties: int) -> str:
        usual = figures[figures["peers"] != "unknown"]
        known, age = int((usual["value"] != "unknown").sum()), self._firms.loc[firm, "data_age_months"]
        years = int((self._precedents.cases["id"] == firm).sum())
        accounts = formats.count(years, "annual statement")
        if not formats.missing(age):
            accounts += f", the latest figures {formats.count(int(age), 'month')} old"
        expected = len(self._precedents.cases) > 0
        thin = known < len(usual) * 2 / 3 or (expected and (years < 2 or age > STALE_MONTHS))
        verdict = "Thin data, so the score is a rough guide" if thin else "The data is adequate"
        new = (
            ""
            if firm in self._seen
            else " The run did not score this firm; it is scored here without retraining."
        )
        return (
            f"{verdict}: {accounts}; {known} of the {len(usual)} inputs that its peers have; "
            f"{formats.count(ties, 'tie')} to other parties.{new}"
        )

    def _notes(self, ties: int) -> tuple[str, ...]:
        most = reasons.MOST_NEIGHBOURS
        return (
            *provenance.warnings(self._graph),
            f"Model {self.run.model} (run {self.run.id}), task {self.run.task}, trained on what was known by "
            f"{self.run.as_of}. {scores.track_record(self.run)}",
            "Each line shows the score again with one thing changed. That is what the model responds to, not "
            "a proven cause. A figure is changed with its trend.",
            *([f"Only the {most} riskiest of its {ties:,} neighbours were tried."] if ties > most else []),
        )


def explain(graph: Graph, name: str, as_of: date | str | None = None) -> Explanation:
    """Explain one firm's score. For several, keep an :class:`Explainer`."""
    find(graph.store, name, as_of)  # a wrong name should not wait for a model
    return Explainer(graph, as_of).explain(name)
