"""What a new file's standing lists are to those of other days, where the user has not said so."""

from collections.abc import Sequence
from typing import Literal

import pandas as pd

from kg.columns import among, among_rows
from kg.errors import InputError
from kg.language import t
from kg.loading.lists import LISTED, subjects
from kg.loading.stored import ClaimsOf
from kg.schema import RELATIONS, WHOLE_STAKE
from kg.store.ledger import UNNAMED, Edition, Source

#: A later list is ``complete`` or an ``addition``, or the two are ``apart`` and do not concern each other.
_Verdict = Literal["complete", "addition", "apart"]


def edition_of(new: Source, others: Sequence[Source], claims: ClaimsOf) -> Edition | None:
    """None is the plain case, in which a list ends only those of its own series. InputError if unclear."""
    if "HOLDS" in new.columns:
        _refuse_rival_positions(new, others, claims)
    verdicts = {
        _verdict(kind, new, old, claims)
        for kind in LISTED
        if kind in new.columns
        for old in _nearest(new, [old for old in others if kind in old.columns and old.edition != "addition"])
    }
    if "addition" in verdicts:
        return "addition"
    return "complete" if "complete" in verdicts and "apart" not in verdicts else None


def _nearest(new: Source, others: Sequence[Source]) -> list[Source]:
    """Of each series, the last edition before ``new``, or failing that the first after it."""
    nearest: dict[str, Source] = {}
    for old in sorted(
        others, key=lambda old: (old.exported > new.exported, abs(old.exported - new.exported))
    ):
        if old.exported != new.exported:
            nearest.setdefault(old.series, old)
    return list(nearest.values())


def _verdict(kind: str, new: Source, old: Source, claims: ClaimsOf) -> _Verdict | None:
    earlier, later = sorted((old, new), key=lambda source: source.exported)
    now = _undated_lists(claims(later, kind))
    was = _undated_lists(claims.ties(earlier, kind, subjects(now)))
    was = was[among(subjects(was), subjects(now)) & ~(was["end"] <= pd.Timestamp(later.exported))]
    if was.empty:
        return None
    tie = [name for name in ("head", *RELATIONS[kind].key, "since") if name != "serial"]
    repeated = among_rows(was, now, tie)
    overfull = kind == "OWNS" and _pass_the_whole(was[~repeated], now)
    all_newer = (now["start"].fillna(now["since"]) > pd.Timestamp(earlier.exported)).all()
    only_news = all_newer and not repeated.any() and not overfull

    if old.series == new.series:
        # Nobody lists this month's new shareholders alone, but many list this month's new guarantees.
        if only_news and later is new:
            return "addition"
        if not only_news and (repeated.any() or kind != "GUARANTEES"):
            return "complete" if later is new else None
    elif among_rows(was, now, [*tie, *was.columns.intersection(["amount"])]).all():
        return None
    elif overfull and later is new:
        return "complete"
    elif not repeated.any() or later is old:
        return "apart"
    raise InputError(
        t(
            "{later} of {later_day} leaves out or changes {ties}s that {earlier} of {earlier_day} gives "
            "for the same firms. If {new} is a whole list, load it by itself with --edition complete; if "
            "it only adds to the other, with --edition addition.",
            later=later.name,
            later_day=later.exported,
            ties=t(LISTED[kind]),
            earlier=earlier.name,
            earlier_day=earlier.exported,
            new=new.name,
        )
    )


def _undated_lists(claims: pd.DataFrame) -> pd.DataFrame:
    """A list that gives its day is a whole list, and needs no deciding."""
    return claims[claims["listed_by"].notna() & claims["period"].isna()]


def _pass_the_whole(left_out: pd.DataFrame, now: pd.DataFrame) -> bool:
    """Whether stakes that a list leaves out would make more than the whole of some firm, if they stayed."""
    running = pd.concat([left_out, now[now["end"].isna()]]).drop_duplicates(["head", "tail"], keep="last")
    totals = running.groupby("tail")["stake"].sum()
    return bool((totals[left_out["tail"].unique()] > WHOLE_STAKE).any())


def _refuse_rival_positions(new: Source, others: Sequence[Source], claims: ClaimsOf) -> None:
    """Two files that give one fund's position on one day may be two custodians', or one may be wrong."""

    def positions(source: Source) -> pd.Series:
        return claims(source, "HOLDS").groupby(["head", "known_from", "lot"])["amount"].sum().round(2)

    for old in others:
        is_restated = old.series == new.series and old.exported != new.exported
        if "HOLDS" not in old.columns or old.edition in ("part", "addition") or is_restated:
            continue
        if claims.fund_days(old).isdisjoint(claims.fund_days(new)):
            continue
        if old.name == new.name != UNNAMED:
            raise InputError(
                t(
                    "Two files named {name} give the positions of one fund on one day. If they are two "
                    "funds', load each by itself with --fund; if two custodians' shares, with --edition "
                    "part.",
                    name=new.name,
                )
            )
        was, now = positions(old), positions(new)
        lists = was.index.intersection(now.index).droplevel("lot").unique()
        ours, theirs = (rows[rows.index.droplevel("lot").isin(lists)] for rows in (now, was))
        if len(lists) and not ours.equals(theirs):
            fund, day = lists[0]
            replacing = "correction" if old.exported == new.exported else "complete"
            raise InputError(
                t(
                    "{new} and {old} give different positions of {fund} on {day:%Y-%m-%d}, in some of the "
                    "same bonds. If they are two custodians' shares, load with --edition part. "
                    "If {new} replaces the other, load it afterwards with --edition {edition}.",
                    new=new.name,
                    old=old.name,
                    fund=fund.partition(":")[2],
                    day=day,
                    edition=replacing,
                )
            )
