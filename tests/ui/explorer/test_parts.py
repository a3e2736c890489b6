"""The parts of the explorer that need no browser."""

from datetime import date

import pandas as pd
import pytest

import cypher
from kg import library
from kg.chains import KINDS
from kg.language import speaking, t
from kg.sample import AS_OF
from kg.schema import NODES, RELATIONS
from kg.views.defaults import first_defaults
from kg.views.holdings import holdings, yuan_held
from risk.reports.charts import CURVES
from risk.reports.dossier import Dossier
from risk.reports.profiles import profiles
from tests.kg.worlds import World
from ui.explorer import values


def test_every_title_has_its_chinese():
    texts = {query.title for query in library.queries().values()} | {words for words, _ in KINDS.values()}
    texts |= {words for titles in CURVES.values() for words in titles} - {"ROC", "CAP"}
    with speaking("zh"):
        assert [text for text in [*texts, *NODES, *RELATIONS] if t(text) == text] == []


@pytest.mark.parametrize(
    ("expression", "text"),
    [
        ("[null, true, 'a', 1.5]", '[null, true, "a", 1.5]'),
        ("{day: date('2020-02-29')}", "{day: 2020-02-29}"),
        ("duration('P1Y2D')", "P1Y2D"),
        ("[i IN range(1, 64) | i / 8.0]", "[0.125, 0.250, 0.375, … ×64]"),
        ("1.25e9", "1250000000"),
    ],
)
def test_values_are_spelt_out(demo_graph, expression, text):
    assert values.spelt(demo_graph.ask(f"RETURN {expression}").rows[0][0]) == text


@pytest.mark.parametrize("day", [date(2023, 6, 30), AS_OF])
def test_drawings_and_reports_agree_on_holdings_and_defaults(demo_graph, day):
    snapshot = demo_graph.snapshot(day)
    firms = profiles(snapshot).assign(held=yuan_held(holdings(snapshot)))
    rows = demo_graph.store.read(
        cypher.statement("explorer/standing"), uids=list("Company:" + firms.index), as_of=day, held_on=day
    )
    drawn = pd.DataFrame(map(dict, rows)).set_index("uid").loc["Company:" + firms.index]
    assert firms["held"].sum() > 0
    assert list(drawn["held"]) == pytest.approx(list(firms["held"].fillna(0)))
    assert list(drawn["defaulted"].notna()) == list(firms.index.isin(first_defaults(snapshot).index))


def test_a_firm_is_set_against_what_its_peers_had_published_by_then(graph):
    figures = {"company": [f"Firm {n}" for n in range(6)], "period_end": "2020-12-31"}
    published = ["2021-03-01"] * 5 + ["2021-04-20"]
    graph.load(pd.DataFrame(figures | {"published": published, "current_ratio": [3, 1, 2, 4, 5, 9]}))
    snapshot = graph.snapshot("2021-04-01")
    rows = Dossier(snapshot, holdings(snapshot)).indicators("firm 0")
    assert rows.drop(columns="period_end").to_dict("records") == [
        {"id": "current_ratio", "value": 3, "median": 3, "below": 0.4}
    ]


def test_a_firm_whose_accounts_are_overdue_is_no_peer_for_figures(graph):
    periods = {"period_end": ["2020-12-31"] * 3 + ["2019-12-31"], "current_ratio": [3, 1, 2, 9]}
    graph.load(pd.DataFrame({"company": [f"Firm {n}" for n in range(4)], **periods}))
    snapshot = graph.snapshot("2021-09-01")
    dossier = Dossier(snapshot, holdings(snapshot))
    in_the_memo = dossier.accounts("firm 0", ["current_ratio"], 1)["median"].item()
    assert dossier.indicators("firm 0")["median"].item() == in_the_memo == 2


def test_a_holding_in_dollars_is_kept_apart_from_those_in_yuan(graph):
    world = World()
    world.link("a", "ISSUED", "Bond:1")
    world.link("Portfolio:p", "HOLDS", "Bond:1", amount=100.0)
    world.link("Portfolio:q", "HOLDS", "Bond:1", amount=7.0, currency="USD")
    world.write(graph)
    snapshot = graph.snapshot()
    dossier = Dossier(snapshot, holdings(snapshot))
    assert dossier.bonds("a")[["held", "held_foreign"]].to_numpy().tolist() == [[100, {"USD": 7}]]
    assert dossier.foreign_held("a").to_dict() == {"USD": 7}
