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
from kg.views.peers import peer_groups, peers_of
from risk import runs
from risk.predictor import Predictor
from risk.reports import Explainer, evidence, scores, watchlist
from risk.reports.dossier import Dossier
from risk.scene import Change
from ui.cli.explain import _explanation_text


@pytest.fixture(scope="module")
def explainer(desk):
    return Explainer(desk)


@pytest.fixture(scope="module")
def riskiest(explainer):
    return [explainer.explain(firm) for firm in scores.scores_of(explainer.run).nlargest(6).index]


def test_the_three_reasons_move_a_score_more_than_three_random_ones(explainer, riskiest):
    dice = np.random.default_rng(0)
    for found in riskiest:
        figures, neighbours = set(found.figures["factor"]), set(found.neighbours["uid"])
        draws = [set(dice.choice(sorted(figures | neighbours), 3, replace=False)) for _ in range(20)]
        others = explainer.scene.rescore(
            [Change(found.id, draw & figures, draw & neighbours) for draw in draws]
        )
        assert found.pd - found.pd_without_reasons > 2 * abs(found.pd - others).mean()
    # A firm that is sound but for its failed parent has just that reason.
    assert np.median([len(found.reasons) for found in riskiest]) == 3


def test_it_agrees_with_the_watch_list(desk, riskiest):
    listed = watchlist(desk).issuers.set_index("id")
    for found in riskiest:
        row = listed.loc[found.id]
        assert (found.pd, found.rank, found.grade) == (pytest.approx(row["pd"]), row["rank"], row["grade"])
        assert found.reasons == tuple(row[["reason_1", "reason_2", "reason_3"]].dropna())
        assert (found.implied_rating, list(found.flags["flag"].unique())) == (
            row["implied_rating"],
            list(row["flags"]),
        )


def test_a_neighbours_score_is_that_of_the_graph_without_the_tie(desk, explainer):
    scene, pds = explainer.scene, explainer.scene.score()
    ties = evidence.neighbours(scene, pds, pds.index, pds.index[:0])
    # Cutting an owner can also take a firm out of a group with other defaults, whose flags a what-if keeps.
    in_failed_group = scene.tables()["flags"].query("flag in ('group_default', 'parent_default')")["id"]
    ties = ties[
        ~ties["serves"] & ~ties["id"].isin(in_failed_group) & ~ties["relation"].str.contains("guarant")
    ]
    strongest = ties.iloc[
        abs(np.log(evidence.without_each(scene, ties) / pds[ties["id"]].to_numpy())).argmax()
    ]
    tie = explainer.explain(strongest["id"]).neighbours.assign(id=strongest["id"])
    tie = tie[tie["uid"] == strongest["uid"]].iloc[0]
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


def test_a_new_issuer_is_scored_without_training_unless_its_accounts_are_stale(desk, graph):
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

    old = {
        "name": ["旧账实业有限公司"],
        "period_end": ["2019-12-31"],
        "net_assets": [-1e8],
        "total_assets": [1e9],
    }
    graph.load(pd.DataFrame(old), as_of="2025-06-01")
    found = Explainer(graph, date(2025, 6, 1)).explain("旧账实业有限公司")
    assert (found.pd, found.grade, found.rank, found.implied_rating, found.reasons) == (None,) * 4 + ((),)
    for text in (found.to_html(), _explanation_text(found), json.dumps(plain(found.summary()))):
        assert "to 2019-12-31, are too old" in text
        assert "Negative equity in the accounts to 2019-12-31" in text


def test_the_themes_lead_from_the_peers_median_to_the_firms_pd(desk, riskiest):
    listed = watchlist(desk).issuers.set_index("id")
    groups = peer_groups(desk.snapshot(riskiest[0].as_of))
    for found in riskiest:
        assert found.peers_pd == listed["pd"].reindex(peers_of(groups[found.id], groups)).median()
        assert found.peers_pd + found.themes["contribution"].sum() == pytest.approx(found.pd, rel=1e-6)
        assert {"liquidity", "leverage", "earnings", "ratings", "group", "sector"} <= set(
            found.themes["theme"]
        )
        assert "agency" not in " ".join(found.neighbours["relation"])


def test_the_curve_marks_what_lies_beyond_the_record(explainer, riskiest):
    found, record = riskiest[0], explainer.scene.outlook().record_months
    assert found.curve["months"].tolist() == [6, 12, 24, 36, 60]
    assert found.curve["pd"].tolist() == pytest.approx(explainer.scene.curve([found.id]).iloc[0].tolist())
    assert found.curve["extrapolated"].tolist() == [months > record for months in found.curve["months"]]
    for beyond in (True, False):
        page = replace(found, curve=found.curve.assign(extrapolated=beyond)).to_html()
        assert ("* Extrapolated" in page) == beyond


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
