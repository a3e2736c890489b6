import random
from collections import Counter
from datetime import timedelta

import networkx as nx
import pytest

from kg import library, routes
from kg.chains import chains
from kg.totals import Size, total
from tests.kg.test_chains import losses
from tests.kg.worlds import START, World, random_world

DAY = START + timedelta(300)


def test_currencies_stay_apart_and_a_missing_amount_is_not_zero():
    sizes = [Size(3e7, "USD", None), Size(5e8, None, None), Size(2e8, "CNY", None)]
    assert (str(total(sizes)), total(sizes).foreign) == ("¥700m + USD 30m", {"USD": 3e7})
    assert str(total([*sizes[1:], Size(None, None, None)])) == "≥ ¥700m"
    assert str(total([Size(None, None, 0.51)])) == "51.0%"


@pytest.mark.parametrize("upstream", [False, True])
def test_opened_parties_lead_on_by_shortest_routes_with_every_tie_once(graph, upstream):
    world, dice = random_world(0).write(graph), random.Random(0)
    arrows = losses(world, DAY).reverse() if upstream else losses(world, DAY)
    arrows.remove_edges_from([edge for edge in arrows.edges if edge[0].startswith("Government:")])
    guaranteed = Counter()
    for head, relation, tail, tie in world.ties(DAY):
        guaranteed[head, tail] += tie["amount"] if relation == "GUARANTEES" else 0
    for firm in world.firms()[:6]:
        walk = first = chains(graph.store, firm, 1, DAY, upstream=upstream)
        shortest, opened = nx.single_source_shortest_path_length(arrows, firm), []
        while walk.exposed and len(opened) < 4:
            opened.append(dice.choice(walk.exposed[-2:]).uid)
            before, walk = walk, routes.extended(graph.store, first, opened)
            assert {p.uid: p.path for p in before.exposed}.items() <= {
                p.uid: p.path for p in walk.exposed
            }.items()
        assert walk == routes.extended(graph.store, first, opened[::-1])
        hops = {party.uid: party.hops for party in walk.parties}
        assert hops.items() <= shortest.items()
        assert {far for uid in opened for far in arrows[uid]} <= hops.keys()

        drawn = Counter()
        for link in routes.links(walk):
            if link.role in ("guarantor", "guaranteed"):
                drawn[(link.far, link.near) if link.role == "guarantor" else (link.near, link.far)] += (
                    link.total.yuan
                )
        assert drawn.items() <= guaranteed.items()
        followed = {firm, *(uid for uid in opened if not uid.startswith("Government:"))}
        assert {
            pair for pair, amount in guaranteed.items() if amount and followed & set(pair)
        } <= drawn.keys()


@pytest.mark.parametrize("query", ["default_chain", "upstream_chain"])
def test_the_named_query_sums_and_names_links_as_the_page_does(graph, query):
    world = random_world(1)
    for currency in ("USD", "HKD", None):
        world.link("f00", "GUARANTEES", "f01", amount=1e6, currency=currency)
    world.write(graph)
    for firm in world.firms()[:8]:
        walk = chains(graph.store, firm, 4, DAY, upstream=query == "upstream_chain")
        first_into = {link.far: link for link in reversed(routes.links(walk))}
        rows = library.ask(graph.store, query, firm=firm, depth=4, as_of=DAY).records()[1:]
        for party, row in zip(walk.exposed, rows, strict=True):
            link = first_into[party.uid]
            amounts = {
                each["currency"]: each["amount"] for each in [row, *row["other_amounts"]] if each["amount"]
            }
            assert (row["role"], row["link_count"], amounts) == (
                link.role,
                len(link.steps),
                link.total.amounts,
            )


def test_a_limit_leaves_out_parties_and_no_part_of_a_sum(graph):
    world = World()
    for guarantor, amount in [("a", 9.0), ("b", 5.0), ("a", 1.0)]:
        world.link(guarantor, "GUARANTEES", "x", amount=amount)
    world.write(graph)
    walk = chains(graph.store, "Company:x", limit=1)
    assert [(link.far, link.total.yuan) for link in routes.links(walk)] == [("Company:a", 10)]
    assert library.named(graph.store, "default_chain", firm="Company:x", limit=1).attrs["cut"] == walk.cut
    assert routes.branch_totals(walk, {"Company:a": 3, "Company:x": 1}) == {"Company:x": 4, "Company:a": 3}
