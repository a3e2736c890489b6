from datetime import date

import pytest

from kg.errors import InputError, StoreError
from kg.identity import normalise_name
from kg.search import find, search
from tests.kg.files import write
from tests.kg.worlds import World

AWKWARD = ["*ST蓝湾", "青禾(上海)实业有限公司", "A/B Trading [HK]", 'O\'Neil "Tools" Ltd', "back\\slash `co`"]


@pytest.fixture
def firms(graph):
    world = World()
    for name in AWKWARD:
        world.node(f"Company:{normalise_name(name)}", name=name)
    firm = world.node(
        "Company:远岚能源股份有限公司",
        former_names=["老岚煤业有限公司"],
        credit_code="91000000AB",
        short_name="*ST远岚",
    )
    world.link(
        firm, "ISSUED", world.node("Bond:110001.SH", name="20远岚01", codes=["110001.SH", "2080001.IB"])
    )
    world.link("未来有限公司", "ISSUED", "Bond:110001.SZ", known_from=date(2024, 1, 1))
    world.node("Company:未来有限公司", known_from=date(2024, 1, 1))
    world.write(graph)
    return graph


def test_awkward_names_are_plain_text(firms):
    for name in AWKWARD:
        assert find(firms.store, name).name == name
        assert search(firms.store, name[:4])[0].name == name
    assert find(firms.store, " 青禾（上海）实业有限公司").name == AWKWARD[1]
    assert {match.name for match in search(firms.store, "*st")} == {"*ST蓝湾", "远岚能源股份有限公司"}
    assert search(firms.store, ".*") == []


def test_every_name_and_code_leads_to_the_firm(firms):
    for text in [
        "老岚煤业有限公司",
        "91000000ab",
        "*ST远岚",
        "sh110001",
        "2080001.ib",
        "2080001",
        "20远岚01",
    ]:
        assert find(firms.store, text).id == "远岚能源股份有限公司"


def test_doubt_is_never_guessed_away(firms):
    for text, message in [
        ("远岚能源", "Did you mean: 远岚能源股份有限公司"),
        ("远兰能源有限公司", "Did you mean: 远岚能源股份有限公司"),
        ("毫不相干股份有限公司", "anything like it"),
        ("110001", "stands for 2 parties"),
        (" ", "1 to 200 characters"),
    ]:
        with pytest.raises(InputError, match=message):
            find(firms.store, text)


def test_later_names_are_unknown_earlier(firms):
    assert find(firms.store, "110001", as_of="2023-01-01").id == "远岚能源股份有限公司"
    assert search(firms.store, "未来", as_of="2023-01-01") == []
    with pytest.raises(InputError, match="Choose 2024-01-01 or a later day"):
        find(firms.store, "未来有限公司", as_of="2023-01-01")


def test_a_firm_has_its_name_of_the_day(graph, tmp_path):
    ties = write(tmp_path, "ties.csv", "guarantor,guaranteed,amount,start\nOld Ltd,Acme,5000000,2020-01-02\n")
    renames = write(tmp_path, "renames.csv", "old name,new name,date\nOld Ltd,New Ltd,2023-03-01\n")
    graph.load(ties, renames, as_of="2024-01-01")
    for day, name in (("2022-01-01", "Old Ltd"), ("2023-03-01", "New Ltd")):
        assert find(graph.store, "Old Ltd", day).name == search(graph.store, "old", as_of=day)[0].name == name
        assert graph.chains("Acme", as_of=day).exposed[0].name == name
        assert graph.named("default_chain", firm="Acme", as_of=day)["name"].tolist() == ["Acme", name]


def test_an_empty_graph_says_what_to_do(graph):
    with pytest.raises(StoreError, match="kg load"):
        find(graph.store, "anyone")
