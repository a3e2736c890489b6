import json

import pandas as pd
import pytest

from risk import runs
from risk.reports import watchlist

COLUMNS = [
    *("company", "period_end", "total_assets", "total_debt", "current_assets", "current_liabilities", "ebit"),
    *("retained_earnings", "surplus_reserve", "undistributed_profit", "audit_opinion"),
]
ROWS = [
    ("Weak", "2020-12-31", 100, 80, 20, 30, 1, 5, None, None, None),
    ("Middling", "2020-12-31", 100, 50, 30, 30, 5, None, 4, 6, None),
    ("Strong", "2020-12-31", 100, 40, 50, 20, 10, 30, None, None, "无法表示意见"),
    ("Partial", "2020-12-31", 100, 40, 50, 20, None, None, None, None, None),
    ("Tidemark Bank", "2020-12-31", 100, 92, 50, 20, 1, 3, None, None, None),
    ("Long Gone", "2012-12-31", 100, 140, 50, 20, 1, 3, None, None, None),
]


def test_with_no_defaults_the_list_is_by_altmans_score(graph, cli, tmp_path):
    graph.load(pd.DataFrame(ROWS, columns=COLUMNS), as_of="2021-06-30")
    found = watchlist(graph)
    issuers = found.issuers
    assert issuers[["name", "zone", "on_watch", "flags"]].to_numpy().tolist() == [
        ["Weak", "distress", True, []],
        ["Middling", "grey", False, []],
        ["Strong", "safe", True, ["audit_opinion"]],
    ]
    assert issuers["altman_z"].tolist() == pytest.approx([-0.1633, 1.712, 5.193])
    assert dict(found.unjudged[["name", "why"]].to_numpy()) == {
        "Partial": "lacks retained earnings, EBIT",
        "Tidemark Bank": "bank",
    }
    assert "needs defaults" in found.notes[0]
    assert runs.list_runs(graph.home) == []

    text = cli("kg", "watchlist", "-o", tmp_path / "list.xlsx", home=graph.home)
    assert text.code == 0 and "not a probability of default" in text.out
    assert pd.read_excel(tmp_path / "list.xlsx")["Altman's Z''"].tolist() == pytest.approx(
        list(issuers["altman_z"])
    )
    asked = cli("kg", "watchlist", "--model", "altman", "--json")
    assert "pd" not in json.loads(asked.out)[0] and "Altman" in asked.err
    for command in (["kg-train", "logistic"], ["kg-train", "altman"], ["kg", "watchlist", "--model", "gbdt"]):
        refused = cli(*command)
        assert refused.code == 1 and "kg watchlist --model altman" in refused.err


def test_a_market_whose_statements_all_lack_a_term_says_which(desk):
    found = watchlist(desk, model="altman")
    assert found.issuers.empty
    assert "retained earnings" in " ".join(found.notes).partition("most often")[2]
    assert found.to_xlsx()
