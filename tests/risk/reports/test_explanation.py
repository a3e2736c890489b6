import json
import shutil
from dataclasses import replace
from datetime import date

import numpy as np
import pandas as pd
import pytest

from kg.errors import InputError
from kg.values import plain
from kg.views.holdings import holdings
from risk import runs
from risk.predictor import Predictor
from risk.reports import Explainer, scores, watchlist
from risk.reports.dossier import Dossier
from risk.reports.reasons import in_words
from risk.scene import Change


@pytest.fixture(scope="module")
def explainer(desk):
    return Explainer(desk)


@pytest.fixture(scope="module")
def riskiest(explainer):
    return [explainer.explain(firm) for firm in scores.scores_of(explainer.run).nlargest(8).index]


def test_the_three_reasons_move_a_score_more_than_three_random_ones(explainer, riskiest):
    dice = np.random.default_rng(0)
    for found in riskiest:
        figures, neighbours = set(found.figures["factor"]), set(found.neighbours["uid"])
        draws = [set(dice.choice(sorted(figures | neighbours), 3, replace=False)) for _ in range(20)]
        others = explainer.scene.rescore(
            [Change(found.id, draw & figures, draw & neighbours) for draw in draws]
        )
        assert len(found.reasons) == 3
        assert found.pd - found.pd_without_reasons > 2 * abs(found.pd - others).mean()


def test_it_agrees_with_the_watch_list(desk, riskiest):
    listed = watchlist(desk).issuers.set_index("id")
    for found in riskiest:
        row = listed.loc[found.id]
        assert (found.pd, found.rank, found.grade) == (pytest.approx(row["pd"]), row["rank"], row["grade"])
        assert found.reasons == (row["reason_1"], row["reason_2"], row["reason_3"])


def test_a_neighbours_score_is_that_of_the_graph_without_the_tie(desk, explainer, riskiest):
    ties = pd.concat(found.neighbours.assign(id=found.id) for found in riskiest)
    ties = ties[ties["relation"].isin(["owner", "subsidiary", "supplier", "customer", "person owner"])]
    tie = ties.iloc[ties["effect"].abs().argmax()]
    snapshot, pair = desk.snapshot(explainer.as_of), [tie["id"], tie["uid"].partition(":")[2]]

    def without(kind, rows):
        head, tail = (
            snapshot.nodes[kind.head].index[rows["head"]],
            snapshot.nodes[kind.tail].index[rows["tail"]],
        )
        return rows[~(head.isin(pair) & tail.isin(pair))]

    cut = replace(snapshot, edges={kind: without(kind, rows) for kind, rows in snapshot.edges.items()})
    rescored = Predictor.load(explainer.run.folder).scene(cut).score([tie["id"]]).item()
    assert tie["effect"] != 0
    # The true cut also changes the neighbour's own inputs, which a counterfactual holds still.
    assert rescored == pytest.approx(tie["pd_without"], rel=0.1)


def test_past_cases_are_other_firms_whose_year_is_over(desk, riskiest):
    found = riskiest[0]
    assert found.id not in set(found.similar["id"])
    assert found.similar["likeness"].is_monotonic_decreasing
    assert found.similar["period_end"].max() <= pd.Timestamp(found.as_of) - pd.DateOffset(months=12)
    failed = found.similar.dropna(subset="defaulted")
    assert len(failed) == 3
    assert (failed["defaulted"] - failed["period_end"]).dt.days.between(0, 366 + 121).all()


def test_the_page_shows_names_as_text(riskiest):
    page = replace(riskiest[0], name="<script>alert(1)</script>", reasons=("<b>&",)).to_html()
    assert "<script" not in page
    assert "&lt;script&gt;" in page
    assert "&lt;b&gt;&amp;" in page
    assert json.loads(json.dumps(plain(riskiest[0].summary())))["pd"] == riskiest[0].pd


def test_a_firm_in_default_is_explained_only_before_it(desk, explainer):
    name = desk.query("MATCH (c:Company)-[:DEFAULTED]->() RETURN c.name AS name LIMIT 1")["name"][0]
    with pytest.raises(InputError, match="Explain it --as-of"):
        explainer.explain(name)


def test_a_new_issuer_is_scored_without_training(desk, graph):
    shutil.copytree(desk.home / "runs", graph.home / "runs")
    graph.load(
        pd.DataFrame(
            {
                "name": ["新苗科技有限公司"],
                "period_end": ["2024-12-31"],
                "debt_ratio": [0.9],
                "total_assets": [1e9],
            }
        ),
        as_of="2025-06-01",
    )
    found = Explainer(graph, date(2025, 6, 1)).explain("新苗科技有限公司")
    assert 0 < found.pd < 1
    assert found.thinness.startswith("Thin data")
    assert "without retraining" in found.thinness
    assert len(runs.list_runs(graph.home)) == len(runs.list_runs(desk.home))
    assert "No guarantee, stake or other tie" in found.to_html()


def test_reasons_are_worded_in_their_units():
    rows = pd.DataFrame(
        [
            ("figure", "rating", "Agency grade (1 is AAA)", 7.0, 3.0, None),
            ("figure", "debt_ratio", "Debt ratio", 0.8, 0.55, "rising"),
            ("figure", "cash", "Cash", np.nan, 1.25e9, None),
            ("neighbour", "Company:a", "A (HK)", "guarantor", None, "in default"),
        ],
        columns=["kind", "factor", "label", "value", "peers", "trend"],
    )
    rows["unit"] = ["number", "percent", "money", None]
    rows["currency"] = ["CNY", "USD", "USD", None]
    rows["period"] = pd.to_datetime([None, "2018-09-30", None, None])
    assert in_words(rows.assign(label_zh="", pd_without=0.012))["text"].tolist() == [
        "Agency grade: A-, peers AA; PD 1.20% if like peers",
        "Debt ratio: 80.0% and rising (accounts of 2018-09-30), peers 55.0%; PD 1.20% if like peers",
        "Cash: unknown, peers USD 1.25bn; PD 1.20% if like peers",
        "Tie to A (HK) (guarantor, in default); PD 1.20% without it",
    ]


def test_what_equals_its_peers_is_no_reason(explainer):
    ids = scores.scores_of(explainer.run).index
    factors = explainer.scene.factors(ids).reset_index()
    same = factors[(factors["factor"] == "rating") & (factors["value"] == factors["peers"])]["id"]
    changed = explainer.scene._changed([Change(firm, reset=["rating"]) for firm in same]).table
    assert len(same) > 10
    pd.testing.assert_frame_equal(changed, explainer.scene.dataset(same).table)


def test_the_indicators_have_the_reasons_own_figures_and_peers(desk, explainer, riskiest):
    snapshot, firm = desk.snapshot(explainer.as_of), riskiest[0].id
    shown = Dossier(snapshot, holdings(snapshot)).indicators(firm).set_index("id")
    factors = explainer.scene.factors(firm).loc[shown.index]
    assert len(shown) > 10
    assert shown["value"].tolist() == pytest.approx(factors["value"].tolist())
    assert shown["median"].tolist() == pytest.approx(factors["peers"].tolist())
