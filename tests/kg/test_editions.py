"""Seeded properties of loading many files, on a real Neo4j."""

from collections import Counter
from datetime import date, timedelta

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.kg.files import write

DAYS = [date(2024, month, 28) for month in (1, 2, 3)]
#: Each firm and each bond has two spellings, which only a further file joins.
IDENTITY = {
    "renames.csv": "old name,new name\nAcme,Acme Group\nBolt,Bolt Group\n",
    "bonds.csv": "code,issuer,other_codes\n1.IB,Core,101.SH\n2.IB,Core,102.SH\n",
}
FIRM, BOND = (
    st.sampled_from(["Acme", "Acme Group", "Bolt", "Bolt Group"]),
    st.sampled_from(["1.IB", "101.SH", "2.IB", "102.SH"]),
)
TABLES = {
    "HOLDS": st.fixed_dictionaries({"fund": st.sampled_from("FG"), "code": BOND}),
    "GUARANTEES": st.fixed_dictionaries({"guarantor": FIRM, "guaranteed": st.sampled_from(["Core", "Dyne"])}),
    "SUPPLIES": st.fixed_dictionaries({"supplier": FIRM, "customer": st.sampled_from(["Core", "Dyne"])}),
}


@pytest.mark.parametrize("relation", TABLES)
@settings(max_examples=4)
@given(data=st.data())
def test_money_is_conserved_however_it_is_spread_over_files_codes_and_names(
    emptied, tmp_path_factory, relation, data
):
    folder, row = tmp_path_factory.mktemp("spread"), st.tuples(TABLES[relation], st.sampled_from([100, 250]))
    files = data.draw(st.lists(st.lists(row, min_size=1, max_size=4), min_size=2, max_size=3))
    parts = [
        write(
            folder,
            f"part {name}.csv",
            pd.DataFrame([ends | {"amount": amount} for ends, amount in rows]).to_csv(index=False),
        )
        for name, rows in zip("abc", files, strict=False)
    ]
    identity = [write(folder, name, text) for name, text in IDENTITY.items()]
    loads = [(identity, None), (parts[:1], "part"), (parts[1:], "part")]
    graph = emptied()
    for paths, edition in data.draw(st.permutations(loads)):
        for table in graph.load(*paths, as_of=DAYS[0], edition=edition).tables:
            assert [money.in_graph for money in table.money] == [money.in_file for money in table.money]
    total = sum(amount for rows in files for _, amount in rows)
    assert graph.snapshot().relation(relation)["amount"].sum() == total


class Model:
    """The rules of editions, for the files of one name, as plainly as they can be put."""

    def __init__(self, standing):
        self.standing, self.loaded = standing, []

    def load(self, day, rows):
        self.loaded.append((day, rows))

    def on(self, day):
        # The last file of a day corrects the others of that day.
        editions = sorted(dict(self.loaded).items())
        if not self.standing:
            return Counter({row for _, rows in editions for row in rows})
        lists = {}
        for _, rows in (edition for edition in editions if edition[0] <= day):
            lists |= {subject: [row for row in rows if row[0] == subject] for subject, *_ in rows}
        return Counter(row for rows in lists.values() for row in rows)


#: The header, the relationship, and how it gives a row of the file back.
KINDS = {
    "guarantees": ("guarantor,guaranteed,amount", "GUARANTEES", ["head", "tail", "amount"]),
    "positions": ("fund,issuer,amount", "HOLDS", ["head", "tail", "amount"]),
    "holders": ("company,owner,stake (%)", "OWNS", ["tail", "head", "percent"]),
    "defaults": ("issuer,default date", "DEFAULTED", ["head"]),
}
OTHERS = st.dictionaries(st.sampled_from(["x ltd", "y ltd"]), st.sampled_from([10, 20]))
STEP = st.tuples(st.sampled_from(DAYS), st.dictionaries(st.sampled_from(["b", "c"]), OTHERS)) | st.integers(
    0, 9
)


@pytest.mark.parametrize("kind", KINDS)
@settings(max_examples=3)
@given(steps=st.lists(STEP, min_size=4, max_size=6))
def test_any_sequence_of_editions_and_unloads_ends_as_the_plain_model_does(emptied, tmp_path, kind, steps):
    header, relation, columns = KINDS[kind]
    graph, model, ids = emptied(), Model(standing=kind != "defaults"), []
    for number, step in enumerate(steps):
        if isinstance(step, int):
            if ids:
                model.loaded.pop(step % len(ids))
                graph.unload(ids.pop(step % len(ids)))
            continue
        day, lists = step
        # No two editions have the same bytes, and each repeats one tie of every list, as whole lists do.
        rows = [("a", "z ltd", number + 1), *((subject, "z ltd", 5) for subject in lists)]
        rows += [
            (subject, other, size) for subject, others in lists.items() for other, size in others.items()
        ]
        rows = rows if model.standing else [(f"n{number}",), *sorted({row[:1] for row in rows})]
        lines = [",".join(map(str, row if model.standing else (*row, "2020-01-01"))) for row in rows]
        graph.load(write(tmp_path, "list.csv", "\n".join([header, *lines])), as_of=day)
        model.load(day, rows)
        (new,) = set(graph.sources()["id"]) - set(ids)
        ids.append(new)
    if not ids:
        assert graph.ask("MATCH (n) WHERE n.known_from IS NOT NULL RETURN n").rows == []
        return
    history = graph.history()
    for day in [DAYS[0] - timedelta(days=1), *DAYS]:
        found = history.at(day).relation(relation)
        found = found.assign(percent=(found.get("stake", pd.Series()) * 100).round())
        assert Counter(found[columns].itertuples(index=False, name=None)) == model.on(day), day
