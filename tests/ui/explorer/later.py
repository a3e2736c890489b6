"""Facts of every kind that become known after the demo's day."""

import shutil
from contextlib import ExitStack, contextmanager
from datetime import date

import risk
from risk import reports, runs

DAY = date(2025, 6, 16)
_NEW_BOND = "G900001.IB"


def _tables(firm, other, failing, bond):
    """``bond`` is one of ``firm``'s."""
    return {
        "companies": ("name,province,industry,founded", f"Latecomer Works,Beloria,Materials,{DAY}"),
        "statements": (
            "company,period_end,published,audit_opinion,total_assets,net_assets,debt_ratio,current_ratio",
            f"{firm},2025-03-31,{DAY},adverse,900000000,-100000000,1.11,0.2",
            f"{other},2025-03-31,{DAY},clean,800000000,400000000,0.5,2.2",
        ),
        "ratings": (
            "company,date,rating,agency",
            *(f"{name},{DAY},C,Fairweather Credit" for name in (firm, other, failing)),
        ),
        "defaults": ("issuer,default_date", f"{failing},{DAY}"),
        "bonds": (
            "code,bond_name,issuer,amount,coupon,start,maturity,guarantor",
            f"{_NEW_BOND},25 Late MTN01,{firm},700000000,9.9,{DAY},2025-09-01,{other}",
        ),
        "guarantees": (
            "guarantor,guaranteed,amount,start",
            f"{other},{firm},990000000,{DAY}",
            f"{firm},Latecomer Works,880000000,{DAY}",
        ),
        "ownership": ("owner,owned,stake,start", f"{firm},{other},0.04,{DAY}"),
        "officers": ("person,company,role,start", f"Lena Late,{firm},director,{DAY}"),
        "supply": ("supplier,customer,amount,start", f"{other},{firm},770000000,{DAY}"),
        "lawsuits": ("case_id,company,date,role,amount", f"LATE-1,{firm},{DAY},defendant,660000000"),
        "positions": (
            "portfolio,code,amount,date",
            f"Steady Income Fund,{_NEW_BOND},550000000,{DAY}",
            f"Late Fund,{bond},440000000,{DAY}",
        ),
        "valuations": ("估值日期,债券代码,估价净价,估价收益率(%),中债隐含评级", f"{DAY},{bond},41.5,48.2,C"),
        "news": ("company,date,headline", f"{firm},{DAY},Bank accounts frozen"),
        "renames": ("old name,new name,date", f"{firm},Renamed Later,{DAY}"),
    }


@contextmanager
def loaded(graph, folder, tables, day):
    files = [folder / f"later-{name}.csv" for name in tables]
    for file, lines in zip(files, tables.values(), strict=True):
        file.write_text("\n".join(lines), encoding="utf-8")
    report = graph.load(*files, as_of=day)
    try:
        assert [table.file for table in report.tables if not table.kind] == []
        yield
    finally:
        graph.unload(*(file.name for file in files))


@contextmanager
def everything(graph, folder, firm, other, failing, bond):
    """Files, a note, an override, a morning's scores and a new current run. All are taken back at the end."""
    with ExitStack() as undo:
        undo.enter_context(_runs_kept(graph, folder))
        undo.enter_context(loaded(graph, folder, _tables(firm, other, failing, bond), DAY))
        undo.callback(graph.query, "MATCH (n:Note {date: $day}) DELETE n", {"day": DAY}, write=True)
        graph.note(other, "Met the board", as_of=DAY)
        graph.note(firm, "Cannot pay", pd=0.77, as_of=DAY)
        reports.score(graph)
        risk.train(graph, "logistic", folds=2)
        yield


@contextmanager
def _runs_kept(graph, folder):
    current, known = runs.current(graph), runs.list_runs(graph.home)
    shutil.copytree(graph.home / "daily", folder / "daily")
    try:
        yield
    finally:
        runs.publish(graph, current)
        for run in runs.list_runs(graph.home):
            if run not in known:
                runs.delete(graph, run)
        shutil.rmtree(graph.home / "daily")
        shutil.copytree(folder / "daily", graph.home / "daily")
