"""A change reads few claims and writes few rows, and ends as settling every claim at once does."""

import shutil
from datetime import date

import numpy as np
import pandas as pd
import pytest

from kg.facts.claims import conform
from kg.loading import joining
from kg.loading.change import Change
from kg.loading.parts import Part, Parts
from kg.loading.reach import Reach
from kg.loading.recovery import carry_out, recover
from kg.loading.rows import on_side
from kg.schema import FORMAT_VERSION
from kg.server import folders
from kg.store import cache, ledger
from kg.store.ledger import Source
from kg.store.lock import locked
from kg.store.writer import Writer
from tests.kg.files import contents, rows

FIRMS, ROWS = 60, 70
EXPORTS = pd.date_range("2024-01-31", periods=5, freq="ME").as_unit("s")
#: Mostly long ago or the day of the export, and else on, between or after the exports.
AT_EXPORT = pd.Timestamp("2000-01-01")
DAYS = [pd.Timestamp("2020-01-01"), pd.Timestamp("2021-01-01"), AT_EXPORT] * 7
DAYS += [EXPORTS[1], pd.Timestamp("2024-03-15"), pd.Timestamp("2024-09-01")]
FIRM = [f"Company:f{number}" for number in range(FIRMS)]
BOND = [f"Bond:{number}{market}" for number in range(FIRMS // 2) for market in (".IB", ".SH", "")]
STATEMENT = [f"Statement:f{number}|2019-12-31" for number in range(FIRMS)]
SPAN = {"start": [None, DAYS[0]], "end": [None, None, EXPORTS[3]]}
LIST = {"period": [None] * 6 + [DAYS[1], pd.Timestamp("2024-03-01")], "since": [None], **SPAN}
MONEY = {"amount": [100.0, 200.0], "currency": ["CNY"]}
#: The values that each column of each kind of claim may have.
CHOICES = {
    "Company": {
        "uid": FIRM,
        "name": ["a", "b"],
        "registered_capital": [None, 1.0, 2.0],
        "weak": [True, False],
    },
    "Bond": {"uid": BOND, "name": ["a", "b"], "balance": [None, 1.0, 2.0], "weak": [True, False]},
    "Statement": {"uid": STATEMENT, "revenue": [1.0, 2.0], "due": [True, False], "currency": ["CNY"]},
    "UNDERWROTE": {"head": FIRM[:4], "tail": BOND, "weak": [True]},
    "GUARANTEES": {"head": FIRM, "tail": FIRM[:2], "listed_by": ["head"], **MONEY, **LIST},
    "OWNS": {
        **{"head": FIRM[:9], "tail": FIRM, "stake": [0.1, 0.2], "controls": [None] * 9 + [True]},
        **{"listed_by": ["tail"] * 9 + ["head"], **LIST},
    },
    "SUPPLIES": {"head": FIRM, "tail": FIRM[:1], **MONEY, **SPAN},
    "HOLDS": {
        **{"head": [f"Portfolio:p{number}" for number in range(25)], "tail": BOND[:9]},
        **{
            "amount": [100.0, 200.0],
            "currency": ["CNY"] * 5 + ["USD"],
            "known_from": [AT_EXPORT] * 9 + DAYS[-3:],
        },
    },
}
EVIDENCE = {
    "firm_links": {
        "uid": FIRM,
        "other": FIRM,
        "kind": ["former", "code"],
        "name": ["a"],
        "other_name": ["b"],
    },
    "bond_terms": {"uid": BOND, "issuer": FIRM[:3], "name": ["a", "b"]},
}


def drawn(dice, choices, count):
    choices = {"known_from": DAYS, "weak": [False], **choices}
    return pd.DataFrame(
        {
            name: [values[at] for at in dice.integers(len(values), size=count)]
            for name, values in choices.items()
        }
    )


def files(dice):
    """Five editions of one export that changes little, and three other files among them."""
    tables = {kind: drawn(dice, choices, ROWS) for kind, choices in CHOICES.items()}
    for day in EXPORTS:
        for kind, table in tables.items():
            tables[kind] = pd.concat(
                [table.sample(ROWS - 5, random_state=dice), drawn(dice, CHOICES[kind], 5)]
            )
        yield f"export {day:%Y-%m-%d}.csv", day, None, dict(tables)
    for name, edition in (("other.csv", None), ("whole.csv", "complete"), ("more.csv", "addition")):
        day = EXPORTS[dice.integers(5)] + pd.Timedelta(days=dice.choice([0, 10]))
        yield name, day, edition, {kind: drawn(dice, choices, 12) for kind, choices in CHOICES.items()}


def sources(seed):
    dice = np.random.default_rng(seed)
    for name, day, edition, tables in files(dice):
        tables |= {
            kind: drawn(dice, EVIDENCE[kind], count) for kind, count in zip(EVIDENCE, (2, 8), strict=True)
        }
        tables["HOLDS"] = tables["HOLDS"].assign(lot=tables["HOLDS"]["tail"])
        tables["Portfolio"] = pd.DataFrame()
        # Whatever a claim names is also mentioned.
        named = pd.concat(table[end] for table in tables.values() for end in ENDS if end in table).unique()
        for label in ("Company", "Bond", "Portfolio"):
            mentions = pd.DataFrame({"uid": [uid for uid in named if uid.startswith(label)], "weak": True})
            tables[label] = pd.concat([tables[label], mentions.assign(known_from=AT_EXPORT)])
        terms = tables["Bond"][["uid", "known_from", "weak"]]
        tables["bond_terms"] = pd.concat([tables["bond_terms"], terms])
        claims = {
            kind: conform(kind, table.replace({"known_from": {AT_EXPORT: day}}).reset_index(drop=True))
            for kind, table in tables.items()
        }
        columns = {kind: ["revenue"] * (kind == "Statement") for kind in claims}
        about = {"format": FORMAT_VERSION, "edition": edition, "columns": columns}
        yield Source(name[:-4], name, name, day.date(), stated=True, modified=0.0, **about), claims


ENDS = ("uid", "head", "tail", "other", "issuer")


def change(graph, coming=(), going=()):
    with locked(graph.store), cache.changing(graph.store, "Source"):
        parts, before = Parts(graph.store), ledger.sources(graph.store)
        adding = [source for source, _ in coming]
        removing = [source for source in before if source.id in going]
        for source, claims in coming:
            parts.add(source, claims)
        move = Change(parts, before, [source for source in before if source not in removing] + adding)
        steps = move.plan()
        for source in adding:
            parts.stage(source)
        carry_out(move, steps, adding, removing)


def plainly(graph, coming, monkeypatch):
    """The graph of all claims, with none left out."""
    with monkeypatch.context() as patch:
        patch.setattr(Reach, "sides", lambda _, chosen, *sides: [on_side(chosen, ids) for ids in sides])
        patch.setattr(joining, "earliest", list)
        change(graph, coming)
    return contents(graph)


@pytest.mark.parametrize("seed", [0])
def test_any_order_of_loads_and_unloads_ends_as_settling_everything_does(emptied, monkeypatch, seed):
    # Even these few rows then get copies in the workspace.
    monkeypatch.setattr("kg.loading.parts._BATCH", 32)
    graph, dice, every = emptied(), np.random.default_rng(seed), list(sources(seed))
    order = [*range(5), *range(5, 8)] if seed % 2 else dice.permutation(8)
    for number, at in enumerate(order):
        change(graph, [every[at]])
        if number == 2:
            shutil.rmtree(graph.home / folders.CLAIMS)
        if number > 3:
            patched = graph.history()
    cache.clear(graph.home)
    assert graph.history().fingerprint() == patched.fingerprint()

    gone = every.pop(dice.integers(8))[0].id
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(Writer, "end_positions", lambda *_: 1 / 0)
        change(graph, going=[gone])
    with locked(graph.store):
        recover(graph.store)
    assert not list((graph.home / folders.CLAIMS).glob(f"*/{gone}*"))
    assert contents(graph) == plainly(emptied(), every, monkeypatch)


def stakes(month):
    firms = [f"firm {number}" for number in range(40)]
    table = pd.DataFrame({"owner": "parent ltd", "owned": firms, "stake": 0.5})
    table.loc[month, "stake"] = 0.6
    table.attrs["name"] = "stakes.csv"
    return table


def test_a_later_edition_reads_no_more_claims_than_an_earlier_one(graph, monkeypatch):
    taken, take = [], Part.take
    monkeypatch.setattr(Part, "take", lambda part, some: taken.append(len(some)) or take(part, some))
    read = []
    for month in range(1, 6):
        report = graph.load(stakes(month), as_of=date(2024, month, 28))
        read.append(sum(taken))
        taken.clear()
    assert (report.counts["OWNS"].changed, report.counts["OWNS"].unchanged) == (2, 38)
    assert read[4] - read[3] <= 2


def test_a_new_list_of_positions_only_ends_the_last(graph):
    numbers = "MATCH ()-[r:HOLDS]->() RETURN toString(r.known_from), toString(r.until), id(r)"
    seen = []
    for day in (1, 2, 3):
        held = pd.DataFrame({"fund": "F", "code": ["1.IB"], "amount": day, "date": f"2024-01-0{day}"})
        graph.load(held, as_of=date(2024, 1, 5))
        seen.append(rows(graph, numbers)[-1][2])
    spans = [("2024-01-01", "2024-01-02"), ("2024-01-02", "2024-01-03"), ("2024-01-03", None)]
    assert rows(graph, numbers) == [(*span, number) for span, number in zip(spans, seen, strict=True)]
