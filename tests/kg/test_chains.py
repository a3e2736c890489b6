import json
from datetime import date, timedelta

import networkx as nx
import pandas as pd
import pytest

from kg.chains import chains
from kg.errors import InputError
from tests.kg.worlds import START, World, random_world


def losses(world, day):
    """An arrow from each party to those that its default would hit."""
    arrows = nx.MultiDiGraph()
    arrows.add_nodes_from(world.nodes)
    for head, relation, tail, link in world.ties(day):
        controls = link.get("controls") or link.get("stake", 1) >= 0.3
        forward, backward = {
            "GUARANTEES": ("guaranteed", "guarantor"),
            "OWNS": ("subsidiary" if controls else None, "owner"),
            "BRANCH_OF": ("head_office", "branch"),
            "SUPPLIES": (None, "supplier"),
            "RELATED_TO": ("related", "related"),
        }[relation]
        if forward:
            arrows.add_edge(head, tail, kind=forward)
        arrows.add_edge(tail, head, kind=backward)
    return arrows


@pytest.mark.parametrize("seed", range(2))
def test_chains_agree_with_networkx(graph, seed):
    world = random_world(seed).write(graph)
    for number, firm in enumerate(world.firms()):
        day, depth, upstream = START + timedelta(40 * number - 400), 1 + number % 5, number % 2 == 1
        arrows = losses(world, day)
        walked = arrows.reverse() if upstream else arrows.copy()
        walked.remove_edges_from([e for e in walked.edges if e[0].startswith("Government:")])
        result = chains(graph.store, firm, depth, day, upstream=upstream)

        expected = nx.single_source_shortest_path_length(walked, firm, depth)
        assert {party.uid: party.hops for party in [result.origin, *result.exposed]} == expected
        assert len(result.steps) == sum(
            walked.out_degree(uid) for uid, hops in expected.items() if hops < depth
        )
        assert {(s.start, s.end, s.kind) for s in result.steps} <= set(arrows.edges(data="kind"))
        assert result.cut is None
        for party in result.exposed:
            ends = [(s.end, s.start) if upstream else (s.start, s.end) for s in party.path]
            assert [firm, *(far for _, far in ends)] == [*(near for near, _ in ends), party.uid]
            assert party.defaulted == world.first_defaults(day).get(party.uid)


def test_a_bond_guarantee_runs_both_ways_and_ends_with_the_bond(graph):
    world = World()
    bond = world.node("Bond:1.IB", amount=5e8, maturity=date(2022, 1, 1))
    world.link("B", "ISSUED", bond)
    world.link("A", "GUARANTEES", bond, known_from=date(2020, 3, 1), source="bonds.xlsx")
    world.write(graph)

    (row,) = json.loads(json.dumps(chains(graph.store, "Company:B", as_of="2021-01-01").rows()))
    assert (row["name"], row["hops"], row["cut"]) == ("A", 1, False)
    assert row["path"] == [
        {
            "from": "B",
            "to": "A",
            "kind": "guarantor",
            "meaning": "must pay as guarantor",
            "relation": "GUARANTEES",
            "direction": "against",
            "amount": 5e8,
            "currency": None,
            "stake": None,
            "bond": "1.IB",
            "source": "bonds.xlsx",
            "date": "2020-03-01",
        }
    ]
    assert chains(graph.store, "Company:A", as_of="2021-01-01").to_frame()["kind"].tolist() == ["guaranteed"]
    assert chains(graph.store, "Company:B", as_of="2020-02-29").exposed == []
    assert chains(graph.store, "Company:B", as_of="2022-01-02").to_frame().empty


def test_terms_learnt_later_do_not_change_an_earlier_chain(graph):
    bond = {"code": ["110001.SH"], "issuer": ["b"], "guarantor": ["a"], "start": ["2020-01-01"]}
    graph.load(pd.DataFrame(bond), as_of="2020-02-01")
    before = chains(graph.store, "b", as_of="2021-06-01").rows()
    report = {"code": ["110001.SH"], "issuer": ["b"], "default_date": ["2022-01-01"]}
    graph.load(pd.DataFrame(report | {"amount": [5e8], "maturity": ["2021-01-01"]}), as_of="2022-02-01")
    assert len(before) == 1
    assert chains(graph.store, "b", as_of="2021-06-01").rows() == before
    assert chains(graph.store, "b", as_of="2022-06-01").steps[0].amount == 5e8


def test_hubs_fold_and_limits_say_so(graph):
    world = World()
    for number in range(600):
        world.link(
            "Hub", "GUARANTEES", f"f{number}", amount=float(number), known_from=START + timedelta(number)
        )
    world.write(graph)

    through = chains(graph.store, "Company:f0", depth=5)
    assert [(party.name, party.folded) for party in through.exposed] == [("Hub", True)]
    assert "hubs (Hub)" in through.cut
    largest = chains(graph.store, "Company:Hub", limit=3)
    assert [party.name for party in largest.exposed] == ["f599", "f598", "f597"]
    assert "nearest 3" in largest.cut
    assert all(row["cut"] for row in largest.rows())
    whole = chains(graph.store, "Company:f0", limit=600)
    assert (len(whole.exposed), whole.cut) == (600, None)
    before_it_grew = chains(graph.store, "Company:f0", as_of=START + timedelta(9))
    assert (len(before_it_grew.exposed), before_it_grew.cut) == (10, None)


def test_foreign_nodes_and_other_kinds_are_not_followed(graph):
    world = World()
    world.link("A", "GUARANTEES", "B")
    world.link("C", "OWNS", "B", stake=0.1)
    world.write(graph)
    graph.store.write(
        "MATCH (b {uid: 'Company:B'}) CREATE (:Company)-[:OWNS {known_from: date('2000')}]->(b)"
    )
    assert [party.name for party in chains(graph.store, "Company:B").exposed] == ["A", "C"]
    assert [party.name for party in chains(graph.store, "Company:B", kinds=["owner"]).exposed] == ["C"]
    assert chains(graph.store, "Company:C").exposed == []


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"depth": 0}, "from 1 to 10"),
        ({"limit": -1}, "limit must be"),
        ({"kinds": ["friend"]}, "Choose from"),
    ],
)
def test_bad_options_are_refused(graph, options, message):
    with pytest.raises(InputError, match=message):
        chains(graph.store, "anyone", **options)
