import json

import pandas as pd
import pytest

import risk


@pytest.fixture
def kg(market, cli, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    return lambda *arguments: cli("kg", *arguments, home=market.home)


def test_the_analysts_week(kg, market, tmp_path):
    risk.train(market, "logistic", folds=2)
    assert "issuers on watch" in kg("watchlist", "-o", "list.csv").out
    listed = pd.read_csv(tmp_path / "list.csv")
    assert [row["name"] for row in json.loads(kg("watchlist", "--json").out)] == listed["name"].tolist()

    name = listed["name"][0]
    explained = json.loads(kg("explain", name, "--json", "-o", "page.html").out)
    assert explained["pd"] == pytest.approx(listed["pd"][0])
    assert name in (tmp_path / "page.html").read_text(encoding="utf-8")
    assert explained["reasons"][0] in kg("explain", name).out

    held = json.loads(kg("exposure", "--json").out)
    assert sum(row["amount"] for row in held["by_group"]) == pytest.approx(held["total"])
    largest = held["by_issuer"][0]["issuer"]
    assert largest in kg("exposure").out
    assert largest in kg("exposure", largest, "--by", "fund").out.partition("Along the chains")[2]
    assert "Assumptions:" in kg("what-if", largest).out
    assert json.loads(kg("what-if", largest, "--json").out)["name"] == largest

    assert "Shuffled edges" in kg("backtest", "--from", "2024").out
    assert "<svg" in (tmp_path / "backtest.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        (["watchlist", "-o", "list.pdf"], ".xlsx or .csv"),
        (["backtest", "-o", "nowhere/report.html"], "no folder"),
        (["exposure", "--loss-rate", "60"], "such as 0.6"),
        (["explain", "nobody at all"], "No firm is called"),
    ],
)
def test_mistakes_take_one_line(kg, arguments, advice):
    done = kg(*arguments)
    assert (done.code, done.out, len(done.err.splitlines())) == (1, "", 1)
    assert advice in done.err
