"""The dataset's two forms, its leak screening, and that no later fact reaches an earlier case."""

from dataclasses import replace
from datetime import date

import numpy as np
import pandas as pd
import pytest
import torch

import risk
from kg.errors import InputError
from risk.features import feature
from risk.tasks import parse_task
from tests.conftest import clear

FIRMS = [f"Firm {number:02}" for number in range(30)]
FIRST_EXPORT, SECOND_EXPORT = "2019-06-30", "2021-06-30"
TASKS = {
    "forward": {"kind": "forward"},
    "forward bonds": {"kind": "forward", "node": "Bond"},
    "dated firms": {"kind": "label", "label": "watched"},
    "dated bonds": {"kind": "label", "label": "impaired", "node": "Bond"},
    "ratings": {"kind": "rating", "latest": False, "classes": {"good": 2, "bad": 99}},
}


def task(name, **fields):
    return parse_task({"name": name, **TASKS[name], **fields})


def facts(year, seed):
    """A table of every kind. What it dates falls in ``year`` and the year before."""
    dice, size = np.random.default_rng(seed), len(FIRMS)

    def days(first=year - 2):
        return pd.Timestamp(first, 7, 1) + pd.to_timedelta(dice.integers(0, 720, size), "D")

    def others():
        return np.roll(FIRMS, dice.integers(1, size))

    def money():
        return dice.integers(1, 100, size) * 1e7

    def grades():
        return dice.choice(["AAA", "AA+", "AA", "A"], size)

    start, codes = days(), [f"B{year}{number:02}.IB" for number in range(size)]
    statements = [
        {"company": FIRMS, "period_end": f"{y}-12-31", "published": f"{y + 1}-04-28"}
        | {item: money() for item in ("total_assets", "total_debt", "cash", "net_profit")}
        for y in range(2015, year)
    ]
    bonds = {"code": codes, "issuer": FIRMS, "start": start, "maturity": start + pd.Timedelta(days=1500)}
    bonds |= {"amount": money(), "coupon": dice.uniform(3, 8, size).round(2)}
    tables = {
        "companies": {"name": FIRMS, "province": "North", "industry": "Steel", "rating": grades()}
        | {"registered_capital": money(), "net_assets": money(), "controller": others()},
        "bonds": bonds
        | {"guarantor": others(), "underwriter": dice.choice(["Bank A", f"Bank {year}"], size)},
        "ratings": {"company": FIRMS, "date": days(), "rating": grades(), "agency": "Dagong"},
        "guarantees": {"guarantor": others(), "guaranteed": FIRMS, "amount": money(), "start": days()},
        "ownership": {
            "owner": np.roll(FIRMS, 1),
            "owned": FIRMS,
            "stake": dice.uniform(0.1, 0.9, size),
            "date": days(),
        },
        "officers": {
            "person_id": dice.integers(9, size=size),
            "company": FIRMS,
            "role": "director",
            "start": days(),
        },
        "branches": {"branch": FIRMS, "head_office": others(), "start": days()},
        "supply": {"supplier": others(), "customer": FIRMS, "amount": money(), "start": days()},
        "related": {"related": others(), "company": FIRMS, "kind": f"kin {year}", "start": days()},
        "lawsuits": {"case_id": codes, "defendant": others(), "cause": f"loan {year}", "date": days()},
        "portfolio": {"portfolio": "Fund", "code": codes, "amount": money()},
        "watched": {"company": FIRMS, "date": days(), "label": dice.integers(2, size=size)},
        "impaired": {"code": codes, "date": start, "label": dice.integers(2, size=size)},
    }
    frames = {name: pd.DataFrame(columns) for name, columns in tables.items()}
    return frames | {"statements": pd.concat(map(pd.DataFrame, statements))}


def load(graph, folder, frames, as_of):
    folder.mkdir()
    for name, frame in frames.items():
        frame.rename(columns={"label": name}).to_csv(folder / f"{name}.csv", index=False)
    mapping = folder.with_suffix(".toml")
    mapping.write_text(
        "".join(
            f'[[table]]\nfile = "{name}.csv"\nkind = "labels"\ncolumns.{name} = "label"\n'
            for name in ("watched", "impaired")
        )
    )
    graph.load(folder, as_of=as_of, mapping=mapping)
    return graph.history()


@pytest.fixture(scope="module")
def histories(scratch_server, tmp_path_factory):
    """The graph after a first export, and after a second that also restates and reveals earlier facts."""
    graph, folder = clear(scratch_server), tmp_path_factory.mktemp("exports")
    first, second = facts(2019, seed=0), facts(2021, seed=1)
    days = [
        "2016-01-10",
        *(f"{year}-{month}-15" for year in (2017, 2018) for month in (10, 11, 12, "08", "09")),
    ]
    first["bonds"].loc[len(days) : len(days) + 8, "start"] = pd.Timestamp("2017-07-01")
    first["impaired"]["date"] = first["bonds"]["start"]
    bonds = first["bonds"][: len(days)]
    first["defaults"] = pd.DataFrame({"issuer": bonds["issuer"], "default_date": days})
    # These firms fail later, on a bond.
    late = first["bonds"][len(days) : len(days) + 8]
    on_bonds = late[["issuer", "code"]].assign(default_date="2019-03-01")
    first["defaults"] = pd.concat([first["defaults"], on_bonds])
    hidden_bond = {"issuer": FIRMS[-1], "code": "OLD.IB", "start": "2017-08-01", "coupon": 15}
    revealed = hidden_bond | {"default_date": "2020-02-02", "rating_history": "20170801,A,下调,Dagong"}
    second["defaults"] = pd.concat([first["defaults"], pd.DataFrame([revealed])])
    second["bonds"] = pd.concat([second["bonds"], first["bonds"].assign(coupon=9.5)])
    second["companies"] = second["companies"].assign(province="South", industry="Coal")
    second["renames"] = pd.DataFrame(
        {"old name": FIRMS[-2:], "new name": ["Alpha", "Beta"], "date": "2021-01-05"}
    )
    return load(graph, folder / "first", first, FIRST_EXPORT), load(
        graph, folder / "second", second, SECOND_EXPORT
    )


def by_case(data, history):
    """Features and ties by name, since a rename may change an id."""
    names = history.at(FIRST_EXPORT).nodes[data.task.node]["name"].fillna(history.nodes["Bond"]["code"])
    cases = pd.MultiIndex.from_arrays([data.cases["id"].map(names), data.cases["date"]])
    parties = data.graph.parties.drop(columns=["uid", "name"]).add_prefix("party's ")
    ties = data.graph.ties.join(parties, on="source")
    heard = ties.drop(columns="source").groupby("target").sum(numeric_only=True).add_prefix("heard ")
    table = data.table.join(heard).set_axis(cases)
    return table[cases.get_level_values(1) <= FIRST_EXPORT].sort_index()


@pytest.mark.parametrize("name", TASKS)
def test_later_facts_of_every_kind_change_no_earlier_feature(histories, name):
    before, after = (by_case(risk.dataset(history, task(name)), history) for history in histories)
    assert len(before) >= 15 and before.shape[1] > 100 and before.index.isin(after.index).all()
    after = after.loc[before.index]
    pd.testing.assert_frame_equal(after[before.columns], before, rtol=1e-4)
    # What only later facts can fill is blank for the earlier cases.
    assert after.drop(columns=before.columns).map(lambda value: pd.isna(value) or value == 0).all(axis=None)


def test_a_dated_bond_sees_the_statements_published_by_its_day(histories):
    frame = risk.dataset(histories[1], task("dated bonds")).to_frame()
    published = frame["date"].map(lambda day: day.year - 2015 - (day < pd.Timestamp(day.year, 4, 28)))
    assert frame["statements"].tolist() == published.tolist()
    assert frame["bond_coupon"].notna().all() and not frame["bond_coupon"].eq(9.5).any()


def test_the_frame_and_the_pyg_data_hold_the_same_cases(market):
    data = risk.dataset(market, "issuer-default")
    frame, graph = data.to_frame(), data.to_pyg()
    graph.validate()
    firms = graph["Company"]
    assert list(frame)[:4] == ["id", "date", "y", "split"] and list(frame)[4:] == list(data.features)
    assert (firms.ids, firms.y.tolist()) == (frame["id"].tolist(), frame["y"].tolist())
    assert all(x.isfinite().all() and x.shape[1] for x in graph.x_dict.values()) and firms.x.shape[1] > 200
    masks = torch.stack([firms.train_mask, firms.val_mask, firms.test_mask])
    assert masks.sum(0).eq(1).all() and masks.any(1).all()
    train, valid, test = (frame[mask.numpy()] for mask in masks)
    assert pd.concat([train, valid])["date"].max() < test["date"].min()
    assert set(train["id"]).isdisjoint(valid["id"])
    assert graph["Party", "owner", "Company"].edge_attr[:, 0].max() > 0.5


def test_scaling_is_learnt_without_the_test_cases(histories):
    data = risk.dataset(histories[0], task("forward"))
    test = (data.cases["split"] == "test").to_numpy()
    inflated = replace(data, table=data.table.assign(cash=data.table["cash"].mask(test, 1e15)))
    assert test.any() and torch.equal(*(each.to_pyg()["Company"].x[~test] for each in (data, inflated)))


def marked(history, firms):
    """``history`` in which only these firms have the figure ``marker``."""
    nodes = history.nodes["Company"]
    nodes = nodes.assign(marker=np.where(nodes["name"].isin(firms), np.arange(len(nodes)), np.nan))
    return replace(history, nodes={**history.nodes, "Company": nodes})


def test_leaks_are_sought_in_every_training_cohort_and_not_in_the_test(histories):
    history = histories[0]
    cases = risk.dataset(history, task("forward")).cases
    failed = cases[cases["y"] == 1].join(history.nodes["Company"]["name"], on="id")
    in_training, in_test = (names["name"] for _, names in failed.groupby(failed["split"] == "test"))
    assert "marker" in risk.dataset(marked(history, in_training), task("forward")).hidden
    assert "marker" in risk.dataset(marked(history, in_test), task("forward")).features
    # With no test, the newest cohort is trained on.
    assert "marker" in risk.fit(marked(history, in_test), "logistic", task("forward")).hidden


def test_later_facts_do_not_mask_a_leak_of_a_dated_task(histories):
    history = histories[0]
    cases = risk.dataset(history, task("dated firms")).cases
    firms = history.nodes["Company"]
    sound = firms.index.get_indexer(cases.loc[cases["y"] == 0, "id"])
    # Everyone has the figure in the end, but on the cases' days only the watched firms had it.
    unknown = pd.DataFrame(
        {"row": sound, "start": pd.Timestamp(1900, 1, 1), "until": pd.Timestamp(FIRST_EXPORT)}
    )
    earlier = history.earlier["Company"] | {"marker": unknown.assign(value=np.nan)}
    masked = replace(marked(history, firms["name"]), earlier=history.earlier | {"Company": earlier})
    assert "marker" in risk.dataset(masked, task("dated firms")).hidden


def test_hiding_lawsuits_leaves_nothing_made_from_them(histories):
    everything, hidden = (
        risk.dataset(histories[0], task("forward", hide=hide)) for hide in ([], ["lawsuits"])
    )
    gone = everything.features.keys() - hidden.features.keys()
    assert gone == {name for name in everything.features if "lawsuits" in name or "sued" in name}
    assert (
        any(name.startswith("ties") for name in gone)
        and not hidden.graph.parties.filter(like="lawsuits").size
    )


@pytest.mark.parametrize(
    "name", ["debt_ratio", "total_debt", "region_1", "stake", "GUARANTEES", "cash_to_assets"]
)
def test_a_hidden_name_is_in_no_feature(histories, name):
    data = risk.dataset(histories[0], task("forward", hide=[name]))
    word = {"GUARANTEES": "guarant"}.get(name, name)
    assert not [each for each in [*data.features, *data.graph.parties] if word in each]
    assert name != "stake" or data.graph.ties["stake"].isna().all()


@pytest.mark.parametrize(
    "name, advice",
    [
        ("lawsuit", "'lawsuits'"),
        ("RATED.last", "'RATED.latest'"),
        ("industry", "'IN_INDUSTRY'"),
        ("province", "'region_1'"),
        ("zq", "Name a"),
    ],
)
def test_a_misspelt_name_is_refused(histories, name, advice):
    with pytest.raises(InputError, match=advice):
        risk.dataset(histories[0], task("forward", hide=[name]))


def test_cohorts_avoid_a_gap_in_the_record_of_defaults(histories):
    history = histories[0]
    (listed,) = (source for source in history.sources if source.defaults_until)
    one_more = replace(listed, defaults_from=date(2025, 3, 1), defaults_until=date(2025, 4, 30))
    snapshot = replace(history, sources=[*history.sources, one_more]).at("2025-04-30")
    days = task("forward").cohort_dates(snapshot)
    assert (days[0], days[-1], len(days)) == (date(2016, 6, 30), date(2019, 6, 30), 7)
    with pytest.raises(InputError, match="on record from 2016-01-10 to 2019-06-30 and from 2025"):
        task("forward").outcomes(history.at("2021-06-30"), snapshot)


def test_cohorts_are_worked_out_again_when_a_fact_or_a_feature_is_new(histories, monkeypatch):
    history, short = histories[0], task("forward", cohorts=2)
    first = risk.dataset(history, short)
    first.table["cash"] = 0.0
    assert risk.dataset(history, short).table["cash"].min() > 0

    accounts = history.nodes["Statement"]
    doubled = replace(
        history, nodes=history.nodes | {"Statement": accounts.assign(cash=2 * accounts["cash"])}
    )
    assert risk.dataset(doubled, short).table["cash"].equals(2 * risk.dataset(history, short).table["cash"])

    monkeypatch.setitem(feature._MAKERS, "Company", dict(feature._MAKERS["Company"]))
    feature.describes("Company")(lambda known: {feature.declared("month"): known.cases["date"].dt.month})
    assert set(risk.dataset(history, short).table["month"]) == {6, 12}
