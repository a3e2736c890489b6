import re
from collections import Counter, defaultdict
from datetime import date, timedelta

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import risk
from kg import headings, library, library_words
from kg.chains import KINDS
from kg.errors import InputError
from kg.values import native
from kg.views.grades import ratings
from kg.views.ties import ties_in_force
from tests.kg.worlds import START, World, random_world

DAYS = [START + timedelta(days) for days in (150, 600, 950)]


@pytest.fixture(params=range(2))
def world(request, graph):
    return random_world(request.param).write(graph)


def rows(graph, query, **parameters):
    return library.ask(graph.store, query, **parameters).records()


def name(uid):
    return uid.partition(":")[2]


def test_each_file_declares_exactly_the_parameters_that_it_uses():
    for query in library.queries().values():
        body = re.sub(r"//.*", "", query.text)
        assert {p.name for p in query.parameters} == set(re.findall(r"\$(\w+)", body)) - {"earlier"}, (
            query.name
        )
        assert "history" not in body
        assert query.title and query.doc


def test_typed_values_are_checked():
    query = library.lookup("upstream-chain")
    values = query.bind({"firm": "x", "depth": "2", "kinds": "owner, guarantor", "as_of": "2020/3/1"})
    assert values == {
        "firm": "x",
        "as_of": date(2020, 3, 1),
        "depth": 2,
        "limit": 500,
        "kinds": ["owner", "guarantor"],
        "upstream": True,
        "draw": True,
    }
    assert query.script(values).startswith(":param {`firm`: \"x\", `as_of`: date('2020-03-01'), `depth`: 2,")
    for given, message in [
        ({}, "Give firm="),
        ({"firm": "x", "deep": 2}, "no parameter 'deep'"),
        ({"firm": "x", "depth": "2.5"}, "whole number"),
        ({"firm": "x", "draw": "perhaps"}, "true or false"),
    ]:
        with pytest.raises(InputError, match=message):
            query.bind(given)
    with pytest.raises(InputError, match="Choose from agency_record"):
        library.lookup("nothing")


@pytest.mark.parametrize(
    "typed", ["aaa, aa+", "AAA; AA+", "ＡＡＡ、ＡＡ＋", "AAA/AA+", '["AAA", "AA+"]', ["aaa", "AA+"]]
)
def test_grades_are_understood_as_they_are_typed(typed):
    for query in ("agency_record", "distrusted_issuers"):
        assert library.lookup(query).bind({"grades": typed})["grades"] == ["AAA", "AA+"]


def test_lists_are_understood_or_refused():
    chain, riskiest = library.lookup("default_chain"), library.lookup("riskiest_issuers")
    values = chain.bind({"firm": "x", "kinds": "Guaranteed; Head office，股东", "limit": " 1,000"})
    assert (values["kinds"], values["limit"]) == (["guaranteed", "head_office", "owner"], 1000)
    assert chain.bind({"firm": "x", "kinds": ""})["kinds"] == list(KINDS)
    with pytest.raises(InputError, match=r"kinds must be one of guarantor.*not 'guarantee'"):
        chain.bind({"firm": "x", "kinds": "owner, guarantee"})
    for wrong in ("AAAA", "AA +", "A-1", "NR", "AA以上"):
        with pytest.raises(InputError, match="grades must be long-term grades"):
            riskiest.bind({"grades": wrong})


def test_every_column_has_its_heading_in_both_languages(graph):
    random_world(0).write(graph)
    for query in library.queries().values():
        firm = {parameter.name: "f01" for parameter in query.parameters if parameter.required}
        result = library.ask(graph.store, query.name, as_of=DAYS[2], **firm)
        assert set(result.shown) <= {*library_words.COLUMNS, *headings.COLUMNS}
        words = [library_words.text(name, row) for row in result.records() for name in result.shown]
        assert [text for text in words if re.search(r"[a-z]_[a-z]|\d{7}|[A-Z]{4}", text)] == []
        assert "_" not in library_words.described(query.doc)


def test_the_chain_queries_give_a_table_and_a_drawing(graph):
    world = World()
    world.link("A", "SUPPLIES", "B")
    world.write(graph)
    assert library.named(graph.store, "default_chain", firm="Company:B")["name"].tolist() == ["B", "A"]
    assert library.named(graph.store, "upstream_chain", firm="Company:B")["name"].tolist() == ["B"]
    answer = library.ask(graph.store, "upstream_chain", firm="Company:A")
    near, link, far = answer.rows[1][answer.columns.index("drawing")]
    assert (near["id"], link.type, far["id"]) == ("A", "SUPPLIES", "B")


def test_guarantee_circles(graph, world):
    def turned(circle):
        return tuple(circle[circle.index(min(circle)) :] + circle[: circle.index(min(circle))])

    for day in DAYS:
        amounts = Counter()
        for head, relation, tail, link in world.ties(day):
            if relation == "GUARANTEES":
                amounts[name(head), name(tail)] += link["amount"]
        expected = [
            (turned(circle), min(amounts[pair] for pair in nx.utils.pairwise(circle, cyclic=True)))
            for circle in nx.simple_cycles(nx.DiGraph(list(amounts)), length_bound=5)
        ]
        found = rows(graph, "guarantee_circles", as_of=day, length=5)
        assert sorted((turned(row["circle"]), row["weakest"]) for row in found) == sorted(expected)
    firm = expected[0][0][-1]
    found = rows(graph, "guarantee_circles", as_of=day, length=5, firm=firm)
    assert sorted(turned(row["circle"]) for row in found) == sorted(c for c, _ in expected if firm in c)


def test_a_dense_web_of_guarantees_is_cut_and_says_so(graph):
    world = World()
    for a, b in nx.complete_graph(13, nx.DiGraph).edges:
        world.link(f"f{a}", "GUARANTEES", f"f{b}")
    world.write(graph)
    answer = library.ask(graph.store, "guarantee_circles", firm="f0", length=8)
    assert {row[answer.columns.index("cut")] for row in answer.rows} == {True}
    assert "too many routes" in answer.cut


def test_firm_group(graph, world):
    day = DAYS[1]
    stakes, parents = nx.DiGraph(), nx.DiGraph()
    stakes.add_nodes_from(world.nodes)
    parents.add_nodes_from(world.firms())
    owning = sorted((t for t in world.ties(day) if t[1] == "OWNS"), key=lambda tie: -tie[3]["stake"])
    for owner, _, firm, link in owning:
        stakes.add_edge(owner, firm, weight=link["stake"])
        if (link["stake"] >= 0.3 or link["controls"]) and not parents.in_degree(firm):
            parents.add_edge(owner, firm)
    private = parents.subgraph(uid for uid in parents if not uid.startswith("Government:"))
    for group in nx.weakly_connected_components(private):
        tops = [uid for uid in group if not private.in_degree(uid)]
        head = min(tops or next(nx.simple_cycles(private.subgraph(group))))
        controller = next(parents.predecessors(head), head) if tops else head
        at = list(stakes).index(head)
        matrix = nx.to_numpy_array(stakes)
        matrix[:, at] = 0
        shares = dict(zip(stakes, np.linalg.inv(np.eye(len(matrix)) - matrix)[at], strict=True))

        found = rows(graph, "firm_group", firm=max(group), as_of=day)
        assert {(row["head"], row["controller"]) for row in found} == {(name(head), name(controller))}
        assert {row["name"]: row["look_through"] for row in found} == pytest.approx(
            {name(uid): shares[uid] for uid in group}, abs=1e-4
        )


def test_a_ring_of_parents_is_one_group(graph):
    world = World()
    for owner, firm in ["bc", "cd", "db", "da"]:
        world.link(owner, "OWNS", firm, stake=0.5)
    world.write(graph)
    found = rows(graph, "firm_group", firm="a")
    assert [(row["name"], row["look_through"]) for row in found] == [
        ("b", 1),
        ("c", 0.5),
        ("d", 0.25),
        ("a", 0.125),
    ]


def test_default_sequences(graph, world):
    day = DAYS[2]
    failed = {uid: when for uid, when in world.first_defaults(day).items() if uid.startswith("Company:")}
    expected = set()
    for first, when in failed.items():
        links = nx.MultiGraph((head, tail, link) for head, _, tail, link in world.ties(when, known=day))
        for _, other, known in links.edges([first], data="known_from"):
            if other in failed and (when, first) < (failed[other], other) and known <= failed[other]:
                expected.add((when, failed[other], name(first), name(other)))
    found = rows(graph, "default_sequences", as_of=day, days=400)
    assert [(r["first_date"], r["next_date"], r["first"], r["next"]) for r in found] == sorted(
        pair for pair in expected if (pair[1] - pair[0]).days <= 400
    )
    assert found


def test_bonds_due_near_default(graph, world):
    day = DAYS[1]
    links = nx.Graph((head, tail) for head, _, tail, _ in world.ties(day))
    links.add_nodes_from(world.firms())
    near = defaultdict(set)
    for firm, _, event, _ in world.in_force(day, "DEFAULTED"):
        if firm in links and (day - world.nodes[event]["date"]).days <= 365:
            for neighbour in nx.ego_graph(links, firm):
                near[neighbour].add(name(firm))
    expected = {
        name(bond): near[firm]
        for firm, _, bond, _ in world.in_force(day, "ISSUED")
        if near[firm] and 0 <= (world.nodes[bond]["maturity"] - day).days <= 180
        if bond not in world.first_defaults(day)
    }
    assert {
        row["code"]: set(row["near"]) for row in rows(graph, "bonds_due_near_default", as_of=day)
    } == expected
    assert expected


def test_underwriter_record(graph, world):
    day = DAYS[2]
    failed = world.first_defaults(day)
    led = nx.DiGraph((firm, bond, link) for firm, _, bond, link in world.in_force(day, "UNDERWROTE"))
    expected = {}
    for firm in filter(led.out_degree, led):
        watched = [
            bond for bond, link in led[firm].items() if link["known_from"] < failed.get(bond, date.max)
        ]
        rate = np.mean([bond in failed for bond in watched])
        expected[name(firm)] = (len(led[firm]), len(failed.keys() & led[firm]), pytest.approx(rate))
    found = rows(graph, "underwriter_record", as_of=day)
    assert {r["underwriter"]: (r["bonds"], r["defaulted"], r["default_rate"]) for r in found} == expected


def test_agency_record(graph, world):
    day = DAYS[2]
    failed = world.first_defaults(day)
    rated = nx.DiGraph()
    for firm, _, grade, link in sorted(world.in_force(day, "RATED"), key=lambda edge: edge[3]["date"]):
        lead = (failed.get(firm, date.max) - link["date"]).days
        if lead > 0:
            well = {"well": world.nodes[grade]["notch"] <= 3} if firm in failed and lead >= 90 else {}
            rated.add_edge(link["agency"], firm, **well)
    expected = {
        agency: (
            len(rated[agency]),
            len(failed.keys() & rated[agency]),
            sum(w for *_, w in rated.out_edges(agency, "well", default=0)),
        )
        for agency in "xy"
    }
    found = rows(graph, "agency_record", as_of=day)
    assert {
        r["agency"]: (r["firms"], r["defaulted"], r["well_rated_before_default"]) for r in found
    } == expected


def test_with_no_defaults_on_record_there_is_no_default_rate(graph):
    world = World()
    world.link("u", "UNDERWROTE", "Bond:1")
    world.link("a", "RATED", world.node("Rating:long|AA", scale="long"), agency="x", date=DAYS[0])
    world.default("b", DAYS[1])
    world.write(graph)

    def rates(day):
        return [
            rows(graph, f"{who}_record", as_of=day)[0]["default_rate"] for who in ("agency", "underwriter")
        ]

    assert rates(DAYS[0]) == [None, None]
    # A list of firms in default says nothing of which bonds failed.
    assert rates(DAYS[1]) == [0, None]


def test_riskiest_and_distrusted_issuers_use_no_later_run(graph):
    world, day = random_world(0), DAYS[1]
    scores = dict(zip(world.firms(), np.random.default_rng(0).random(99).tolist(), strict=False))
    for as_of, sign in [(DAYS[0], -1), (day, 1), (DAYS[2], -1)]:
        run = world.node(f"Run:{as_of}", as_of=as_of)
        for firm, score in scores.items():
            world.link(run, "SCORED", firm, pd=sign * score)
    world.write(graph)
    grades = nx.MultiDiGraph((firm, grade, link) for firm, _, grade, link in world.in_force(day, "RATED"))
    sound = sorted(scores.keys() - world.first_defaults(day), key=scores.get, reverse=True)

    def notch(firm):
        given = [(when, world.nodes[grade]["notch"]) for _, grade, when in grades.out_edges([firm], "date")]
        return max(given, default=(day, 99))[1]

    riskiest = rows(graph, "riskiest_issuers", as_of=day, limit=5)
    assert [row["name"] for row in riskiest] == [name(firm) for firm in sound[:5]]
    distrusted = rows(graph, "distrusted_issuers", as_of=day)
    assert [row["name"] for row in distrusted] == [name(firm) for firm in sound if notch(firm) <= 3]


def test_terms_learnt_later_do_not_change_an_earlier_answer(graph):
    bond = {"code": ["1.SH", "2.SH"], "issuer": ["a", "b"], "guarantor": ["b", "a"], "start": "2020-01-01"}
    graph.load(pd.DataFrame(bond | {"underwriter": "u"}), as_of="2020-02-01")
    failures = {"code": ["1.SH", None], "issuer": ["a", "b"], "default_date": ["2021-03-01", "2021-04-01"]}
    graph.load(pd.DataFrame(failures), as_of="2021-05-01")
    queries = ("guarantee_circles", "default_sequences", "underwriter_record")
    before = [rows(graph, query, as_of="2021-06-01") for query in queries]
    report = {"code": bond["code"], "issuer": bond["issuer"], "default_date": "2022-01-01"}
    graph.load(pd.DataFrame(report | {"amount": 5e8, "maturity": "2021-01-01"}), as_of="2022-02-01")
    assert [len(found) for found in before] == [1, 1, 1]
    assert len(before[1][0]["links"]) == 2
    assert [rows(graph, query, as_of="2021-06-01") for query in queries] == before
    assert rows(graph, "guarantee_circles")[0]["weakest"] == 5e8
    assert rows(graph, "underwriter_record")[0]["defaulted_amount"] == 1e9


def test_a_term_that_changed_later_has_its_earlier_value_as_in_a_snapshot(graph):
    bond = {"code": ["1.SH"], "issuer": "a", "guarantor": "b", "start": "2020-01-01"}
    graph.load(pd.DataFrame(bond | {"amount": 3e8, "maturity": "2021-01-01"}), as_of="2020-02-01")
    graph.load(pd.DataFrame(bond | {"amount": 5e8, "maturity": "2024-01-01"}), as_of="2022-02-01")
    for day, amounts in [("2020-06-01", [3e8]), ("2021-06-01", []), ("2022-06-01", [5e8])]:
        assert [step.amount for step in graph.chains("a", 1, day).steps] == amounts
        assert ties_in_force(graph.snapshot(day))["amount"].tolist() == amounts

    values = library.resolve(graph.store, "default_chain", firm="a", as_of="2020-06-01")
    pasted = library.lookup("default_chain").script(values).splitlines()[0].removeprefix(":param").rstrip(";")
    assert native(graph.ask(f"RETURN {pasted}").rows[0][0]) == values


def test_the_rating_beside_a_score_is_that_of_the_view(market):
    run = risk.train(market, "logistic", folds=2)
    listed = market.named("riskiest_issuers", as_of=run.as_of, limit=1000)
    snapshot = market.snapshot(run.as_of)
    shown = (
        ratings(snapshot)
        .rename(snapshot.nodes["Company"]["name"])
        .reindex(listed["name"])
        .dropna(subset="grade")
    )
    rated = listed.dropna(subset="rating")
    assert len(rated) > 100
    assert rated["rating"].tolist() == shown["grade"].tolist()
    assert rated["rated_on"].tolist() == shown["date"].dt.date.tolist()
