"""What a run records besides its model: the scores, the model's workings, and notes for the reader."""

import numpy as np
import pandas as pd

from kg.language import t
from kg.schema import NODES
from kg.schema_words import all_in_words, in_words
from kg.snapshot import Snapshot
from kg.views.flags import flag_keys, flags
from risk import implied, runs
from risk.datasets.cohorts import largest_cohort
from risk.datasets.dataset import Dataset
from risk.day_scores import day_scores
from risk.features import declared
from risk.news.own_facts import own_facts
from risk.news.telling import news
from risk.predictor import Predictor
from risk.scene import Scene

#: Models show their workings on at most this many scored nodes.
_MOST_SHOWN = 20_000


def notes_on(data: Dataset, snapshot: Snapshot) -> list[str]:
    """What was left out, and which descriptions were taken as always known."""
    undated = [name for name in snapshot.undated() if name not in ("LABELLED", *data.hidden)]
    doubtful = [leak.subject for leak in data.leaks if leak.kind == "undated"]
    notes = [
        t("Left out {fact}. {message}", fact=in_words(leak.subject), message=leak.message)
        for leak in data.leaks
        if leak.kind != "undated"
    ]
    if doubtful:
        notes.append(
            t(
                "Left out as undated, and perhaps measured after the defaults: {facts}.",
                facts=all_in_words(doubtful),
            )
        )
    if unused := _unused_figures(data, snapshot):
        notes.append(
            t(
                "Not used, as they became known only after the cases' dates: {facts}.",
                facts=all_in_words(unused),
            )
        )
    if undated:
        notes.append(t("Undated, and so taken as always known: {facts}.", facts=all_in_words(undated)))
    sizes = data.cases["date"].value_counts()
    if data.task.kind == "forward" and sizes.max() == largest_cohort(len(sizes)):
        notes.append(t("Trained and tested on a random {count:,} of each larger cohort.", count=sizes.max()))
    if data.task.scored(snapshot).empty:
        notes.append(t("Nothing was scored: no recent statement or outstanding bond is known on this date."))
    return notes


def _unused_figures(data: Dataset, snapshot: Snapshot) -> list[str]:
    """The numbers that files added to firms or bonds, and that no case has."""
    read = {
        *data.hidden,
        *data.features,
        *(fact for feature in data.features.values() for fact in feature.reads),
    }
    labels = dict.fromkeys(["Company", data.task.node])
    added = [
        name for label in labels for name in snapshot.nodes[label] if name not in NODES[label].properties
    ]
    return [name for name in added if name not in read and name != "known_from"]


def result_tables(
    predictor: Predictor, snapshot: Snapshot, data: Dataset, writes: runs.Written
) -> dict[str, pd.DataFrame]:
    """The table ``scores``, and whatever the model shows of its workings."""
    scene, label = predictor.scene(snapshot, predictor.task.scored(snapshot)), predictor.task.node
    if writes == "pd":
        results = _default_tables(scene, snapshot, label)
    else:
        p = scene.probabilities()
        results = {"scores": p.add_prefix("p:").assign(**{writes: p.idxmax(axis=1)})}
    ids = results["scores"].index
    scores = pd.DataFrame({"label": label, "name": snapshot.nodes[label]["name"][ids]}).join(
        results["scores"]
    )
    shown = ids[:_MOST_SHOWN]
    tables = predictor.model.tables(scene.dataset(shown)) if len(shown) else {}
    if predictor.forecast:
        weights = pd.Series(predictor.forecast.relative.weights).rename_axis("feature")
        tables["knowledge"] = np.exp(weights).reset_index(name="factor")
    if "factors" in tables:
        factors = tables["factors"].dropna().sort_values("weight", ascending=False)
        tables["factors"] = factors.assign(label=[declared(factor).en for factor in factors["factor"]])
    if "map" in tables:
        outcome = data.cases.groupby("id")["y"].last().map(dict(enumerate(data.classes))).rename("outcome")
        tables["map"] = tables["map"].join(scores["name"], on="id").join(outcome, on="id")
    return tables | results | {"scores": scores.rename_axis("id").reset_index()}


def _default_tables(scene: Scene, snapshot: Snapshot, label: str) -> dict[str, pd.DataFrame]:
    """The :func:`day_scores`. Firms with a curve also get flags, and an implied rating with its scale."""
    flagged = flags(snapshot)
    tables = day_scores(scene, flagged)
    if label != "Company" or "outlook" not in tables:
        return tables
    scores = tables["scores"]
    cuts = implied.cut_points(scores["long_run_pd"], implied.agency_places(snapshot))
    scores["implied_rating"] = implied.implied_ratings(scores["long_run_pd"], cuts, flagged)
    scores["flags"] = flag_keys(flagged, scores.index)
    # The first morning's digest begins from these.
    return tables | {"rating_scale": cuts, "news": news(snapshot), "facts": own_facts(snapshot).reset_index()}
