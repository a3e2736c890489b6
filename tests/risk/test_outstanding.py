from datetime import date

from risk.tasks.base import outstanding
from tests.kg.worlds import World


def test_short_term_paper_of_unknown_maturity_ends_after_a_year(graph):
    world, start = World(), date(2019, 3, 1)
    paper = ["19青禾CP001", "19青禾SCP002", "19青禾银行CD003", "19青禾超短融", "typed"]
    lasting = ["19青禾MTN001", "19CPIC01", "held CP001", "dated CP001"]
    for name in paper + lasting:
        world.link("a", "ISSUED", world.node(f"Bond:{name}", start=start))
    world.node("Bond:dated CP001", maturity=date(2021, 1, 1))
    world.link(
        "Bond:typed",
        "HAS_CATEGORY",
        world.node("Category:一般短期融资券", kind="bond_type"),
        kind="bond_type",
    )
    world.link("Portfolio:p", "HOLDS", "Bond:held CP001")
    world.write(graph)
    history = graph.history()
    assert set(outstanding(history.at(date(2020, 2, 29)))) == {*paper, *lasting}
    assert set(outstanding(history.at(date(2020, 3, 1)))) == set(lasting)
