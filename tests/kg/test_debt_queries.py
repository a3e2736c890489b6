import random
from datetime import timedelta

import pandas as pd
import pytest

from kg import library
from kg.errors import InputError
from kg.language import speaking, t
from kg.views.groups import groups
from kg.views.holdings import holdings
from kg.views.peers import industries, regions
from kg.views.tables import joined
from kg.views.ties import has_ended
from tests.kg.worlds import START, random_world

DAY = START + timedelta(500)


def test_all_that_is_said_of_a_query_has_its_chinese():
    texts = {
        text
        for query in library.queries().values()
        for text in [
            query.title,
            query.doc,
            *(each for p in query.parameters for each in (p.doc, *(c.replace("_", " ") for c in p.choices))),
        ]
    }
    with speaking("zh"):
        assert [text for text in texts if t(text) == text] == []


def test_the_queries_add_up_what_the_views_do(graph):
    world, dice = random_world(1), random.Random(0)
    firms, bonds = world.firms(), [uid for uid in world.nodes if uid.startswith("Bond:")]
    world.edges = [edge for edge in world.edges if edge[1] != "LOCATED_IN"]
    for firm in firms[2:]:
        world.link(firm, "LOCATED_IN", f"Region:{dice.choice('abc')}", level=1)
        world.link(firm, "IN_INDUSTRY", f"Industry:{dice.choice('xy')}", level=dice.choice([1, 2]))
    for bond in dice.sample(bonds, 12):
        world.link(world.node("Company:joint"), "ISSUED", bond)
    for security in dice.sample(bonds, 20) + firms[:2]:
        ended = {"until": DAY} if dice.random() < 0.2 else {}
        world.link(f"Portfolio:{dice.choice('pq')}", "HOLDS", security, amount=dice.random() * 1e7, **ended)
    world.write(graph)

    snapshot = graph.snapshot(DAY)
    running = snapshot.nodes["Bond"][~has_ended(snapshot)].rename_axis("tail").reset_index()
    market = running.merge(joined(snapshot, "Company", "ISSUED", "Bond")[["head", "tail"]], how="left")
    market = market.assign(
        id=market["head"], amount=market["amount"] / market.groupby("tail").transform("size")
    )
    parts = {
        "province": regions(snapshot),
        "industry": industries(snapshot),
        "group": groups(snapshot)["name"],
    }
    for held, debts in [(False, market), (True, holdings(snapshot))]:
        for by, part in parts.items():
            expected = debts.groupby(debts["id"].map(part).fillna(""))["amount"].sum().to_dict()
            for query in ("maturity_wall", "concentration"):
                found = graph.named(query, by=by, held=held, as_of=DAY).fillna({"name": ""})
                assert found.groupby("name")["amount"].sum().to_dict() == pytest.approx(expected)
            assert found["share"].sum() == pytest.approx(1)


def test_a_wall_worked_by_hand(graph, cli):
    bonds = pd.DataFrame(
        [
            ["1980001.IB", "a", "2019-01-10", "2021-03-01", 5e8, 4e8, "CNY", None],
            ["152001.SH", "a", "2019-01-10", "2021-03-01", 5e8, 4e8, "CNY", None],
            ["2.SH", "a", "2019-02-10", "2024-02-10", 3e8, None, "CNY", "2021-02-10"],
            ["3.SH", "b", "2019-03-10", "2021-03-10", 2e8, None, "USD", None],
            ["4.SH", "b", "2019-04-10", "2021-04-10", 1e8, 0, "CNY", None],
            ["5.SH", "b", "2019-05-10", None, 6e8, None, "CNY", None],
        ],
        columns=["code", "issuer", "start", "maturity", "amount", "balance", "currency", "put_date"],
    ).assign(coupon=5.0, province="Hebei", city=lambda rows: "city of " + rows["issuer"])
    graph.load(bonds, as_of="2020-06-30")

    def wall(day="2020-06-30", **options):
        found = graph.named("maturity_wall", as_of=day, **options).fillna({"period": ""})
        return found[["period", "currency", "amount", "bonds"]].to_numpy().tolist()

    dollars, undated = ["2021", "USD", 2e8, 1], ["", "CNY", 6e8, 1]
    assert wall() == [["2021", "CNY", 4e8, 1], ["2024", "CNY", 3e8, 1], undated, dollars]
    assert wall(puts=True) == [["2021", "CNY", 7e8, 2], undated, dollars]
    assert wall(period="季度", months=12) == [["2021Q1", "CNY", 4e8, 1], ["2021Q1", "USD", 2e8, 1]]
    # Neither balance was known yet.
    assert wall("2020-06-29", period="month")[:2] == [["2021-03", "CNY", 5e8, 1], ["2021-04", "CNY", 1e8, 1]]

    largest = graph.named("concentration", by="city", province="hebei", as_of="2020-06-30").iloc[0]
    assert largest[["name", "amount", "due_in_a_year", "as_issued"]].tolist() == ["city of a", 7e8, 4e8, 3e8]
    assert largest["share"] == pytest.approx(7 / 13)
    with speaking("zh"):
        text = cli("kg", "queries", "concentration", "--as-of", "2020-06-30", home=graph.home).out
    assert all(words in text for words in ("一年内到期", "13亿元", "USD 2亿"))
    for wrong, message in [({"by": "county"}, "one of province"), ({"province": "Hubei"}, "are: Hebei")]:
        with pytest.raises(InputError, match=message):
            wall(**wrong)


def test_a_province_is_found_with_or_without_its_ending(graph):
    bonds = {
        "code": ["1.SH", "2.SH"],
        "issuer": ["a", "b"],
        "province": ["江苏省", "北京"],
        "amount": [1e8, 2e8],
    }
    graph.load(pd.DataFrame(bonds).assign(start="2019-01-10", maturity="2023-01-10"), as_of="2020-06-30")
    for province, amount in {"江苏": 1e8, "北京市": 2e8}.items():
        assert graph.named("concentration", province=province, as_of="2020-06-30")["amount"].tolist() == [
            amount
        ]
