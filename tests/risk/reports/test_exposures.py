import json
from datetime import date

import pandas as pd
import pytest

from kg.errors import InputError, StoreError
from risk import predictor_file, runs
from risk.reports import exposure
from risk.reports.exposures import VIEWS
from risk.tasks import load_task
from tests.kg.worlds import World

DAY = date(2021, 1, 1)


@pytest.fixture
def book(graph):
    """Parent owns Child; the state owns Parent and Cousin; Child and Cousin share a bond."""
    world = World()
    for owner, firm in [("Government:state", "Parent"), ("Government:state", "Cousin"), ("Parent", "Child")]:
        world.link(owner, "OWNS", firm, stake=0.8)
    world.link("Parent", "IN_INDUSTRY", "Industry:energy", level=1)
    world.link("Parent", "IN_INDUSTRY", "Industry:coal", level=2)
    for firm, bond in [
        ("Parent", "p"),
        ("Child", "joint"),
        ("Cousin", "joint"),
        ("Failed", "f"),
        ("Child", "usd"),
    ]:
        world.link(firm, "ISSUED", f"Bond:{bond}")
    world.default("Failed", date(2020, 6, 1))
    world.link("Portfolio:A", "HOLDS", "Bond:p", amount=999.0, until=DAY)
    for fund, bond, amount in [
        ("A", "p", 100),
        ("B", "p", 50),
        ("A", "joint", 40),
        ("B", "f", 10),
        ("B", "orphan", 7),
    ]:
        world.link(f"Portfolio:{fund}", "HOLDS", f"Bond:{bond}", amount=float(amount), known_from=DAY)
    world.link("Portfolio:A", "HOLDS", "Bond:usd", amount=5.0, currency="USD", known_from=DAY)
    world.write(graph)
    for as_of, value in [(DAY, 0.1), (date(2022, 1, 1), 0.9)]:
        table = pd.DataFrame({"label": "Company", "id": ["Parent", "Child"], "pd": value})
        digest = graph.snapshot(as_of).fingerprint()
        run = runs.Run(
            model="gbdt", task="issuer-default", as_of=as_of, seed=0, fingerprint=digest, writes="pd"
        )
        saved = runs.save(graph.home, run, {"scores": table})
        fields = {"inputs": predictor_file.INPUTS_VERSION, "task": load_task().model_dump()}
        (saved.folder / predictor_file.FILE).write_text(json.dumps(fields))
    return graph


def test_every_view_counts_each_yuan_once(book):
    found = exposure(book, DAY, loss_rate=0.5)
    amounts = {view: dict(found.by(view)[[view, "amount"]].to_numpy()) for view in VIEWS}
    assert {sum(view.values()) for view in amounts.values()} == {207}
    assert amounts["issuer"] == {"Parent": 150, "Child": 20, "Cousin": 20, "Failed": 10, "(unknown)": 7}
    assert amounts["group"] == {"Parent": 170, "Cousin": 20, "Failed": 10, "(unknown)": 7}
    assert amounts["industry"] == {"energy": 150, "(unknown)": 57}
    assert amounts["fund"] == {"A": 140, "B": 67}
    assert found.expected_loss == pytest.approx(0.5 * (170 * 0.1 + 10))
    assert found.by("fund")["pd"].tolist() == pytest.approx([0.1, 15 / 60])
    assert "¥27 has no PD" in " ".join(found.notes)
    assert found.summary()["unscored"] == found.by("region")["unscored"].sum() == 27
    assert found.unjudged[["issuer", "amount", "why"]].to_numpy().tolist() == [
        ["Cousin", 20, "not scored by this run"],
        ["(unknown)", 7, "issuer unknown"],
    ]
    assert "USD 5 is left out" in " ".join(found.notes)


def test_holdings_along_a_chain_stop_at_the_state(book):
    along = exposure(book, DAY, name="Company:Child").along_chains
    assert along[["name", "hops", "amount"]].to_numpy().tolist() == [["Child", 0, 20], ["Parent", 1, 150]]


def test_an_earlier_day_has_the_earlier_list_and_no_later_score(book):
    found = exposure(book, "2020-12-31")
    assert (found.total, found.expected_loss) == (999, 0)
    assert "No run had scored" in " ".join(found.notes)
    with pytest.raises(InputError, match="Choose from issuer"):
        found.by("colour")


def test_no_holdings_says_what_to_do(graph):
    world = World()
    world.link("A", "OWNS", "B")
    world.write(graph)
    with pytest.raises(StoreError, match="kg load"):
        exposure(graph)
