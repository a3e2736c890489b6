from datetime import date

import pandas as pd

from kg.node_values import values_on


def test_a_node_on_a_day_is_as_the_snapshot_has_it(graph):
    bond = {"code": ["110001.SH"], "issuer": ["b"], "start": ["2020-01-01"]}
    graph.load(pd.DataFrame(bond | {"balance": [5e8], "maturity": ["2023-01-01"]}), as_of="2020-02-01")
    graph.load(pd.DataFrame(bond | {"balance": [2e8], "maturity": ["2025-01-01"]}), as_of="2022-02-01")
    (node,), history = graph.ask("MATCH (bond:Bond) RETURN bond").rows[0], graph.history()
    assert values_on(node, "Bond", date(2019, 12, 31)) == {}
    for day, balance in [(date(2020, 1, 1), None), (date(2022, 1, 31), 5e8), (date(2022, 2, 1), 2e8)]:
        known = history.at(day).nodes["Bond"].iloc[0].dropna().drop("known_from")
        expected = {name: v.date() if isinstance(v, pd.Timestamp) else v for name, v in known.items()}
        assert values_on(node, "Bond", day) == expected
        assert expected.get("balance") == balance
