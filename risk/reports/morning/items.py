"""The items about single firms, each with its ``id``, ``kind``, ``gravity``, ``date`` and ``text``."""

from typing import Any

import pandas as pd

from kg import formats
from kg.columns import among
from kg.identity import normalise_name
from kg.language import joined, phrase, t
from kg.views.holdings import yuan_held
from risk.news import rows
from risk.reports import unjudged
from risk.reports.morning import words
from risk.reports.morning.moves import in_points
from risk.reports.morning.period import DUE, Period
from risk.reports.run_choice import task_of

#: Another firm's trouble is told as that. It is also told as a flag only of the firms that we hold.
_OF_OTHERS = ("parent_default", "parent_distress", "guarantor_default", "group_default")
_RELATIVES = ("guarantor", "group")
#: A rise is serious if it doubles the PD and adds this much.
_SERIOUS_RISE = 0.005
_PARTS = {
    "own": phrase("its own facts {points}"),
    "neighbours": phrase("neighbours and peers {points}"),
    "market": phrase("the market's level {points}"),
    "model": phrase("the change of model {points}"),
}


def news_items(period: Period, firms: pd.DataFrame, book: pd.DataFrame, notice: int) -> pd.DataFrame:
    """What the facts say of these ``firms``. One that is ``late`` dates from before the day of the start."""
    first, last = pd.Timestamp(period.start.day), pd.Timestamp(period.end.day)
    fresh = _of(firms, _by_full_names(period.fresh(notice), firms["name"]))
    is_relative = among(fresh["id"], firms.index[firms["relation"].isin(_RELATIVES)])
    is_second_hand = (fresh["kind"] == "flag") & fresh["what"].isin(_OF_OTHERS)
    fresh = fresh[~(is_relative & (is_second_hand | (fresh["kind"] == "guarantee")))]
    flagged = pd.concat([period.end.flags["id"], period.standing.query("kind == 'default'")["id"]])
    held = yuan_held(book, "code").reindex(fresh["code"]).array
    items = _worded(fresh.assign(is_flagged=among(fresh["id"], flagged), held=held))

    for row in fresh.dropna(subset="short_name").itertuples():
        doubt = t("The news names {name}, which may be this firm: {text}")
        items.loc[row.Index, "text"] = doubt.format(name=row.short_name, text=items.loc[row.Index, "text"])

    # A state dates from the day on which it began, if that lies in the period.
    began = fresh["date"].mask(fresh["kind"].isin(DUE), fresh["since"] - pd.Timedelta(days=notice))
    began = began.where(began.between(first, last, inclusive="right"), last)
    happened = rows.is_happening(fresh)
    dates = fresh["date"].fillna(fresh["known_from"]).where(happened, began)
    return items.assign(date=dates, late=happened & (fresh["known_from"] < first))


def withdrawn_items(period: Period, firms: pd.DataFrame) -> pd.DataFrame:
    gone = _of(firms, period.withdrawn())
    items = _worded(gone)
    texts = [
        t("A correction or an unload took this back, of {date}: {text}", date=formats.day(day), text=text)
        for day, text in zip(gone["date"], items["text"], strict=True)
    ]
    gravity = items["gravity"].where(items["gravity"] == "minor", "serious")
    return items.assign(kind="withdrawn", gravity=gravity, text=texts)


def released_items(period: Period, firms: pd.DataFrame) -> pd.DataFrame:
    gone = _of(firms[~firms["relation"].isin(_RELATIVES)], period.released())
    texts = [t("The guarantee by {guarantor} is no longer on record.", guarantor=name) for name in gone["by"]]
    return gone[["id"]].assign(kind="guarantee", gravity="serious", text=texts)


def move_items(period: Period, firms: pd.DataFrame) -> pd.DataFrame:
    moves = _of(firms, period.moves.table)
    doubled = (moves["pd"] >= 2 * moves["previous_pd"]) & (
        moves["pd"] - moves["previous_pd"] >= _SERIOUS_RISE
    )
    texts = [_move_text(move) for move in moves.itertuples()]
    gravity = doubled.map({True: "serious", False: "minor"})
    return moves.drop(columns="pd").assign(kind="pd_move", gravity=gravity, text=texts)


def unscored_items(period: Period, firms: pd.DataFrame) -> pd.DataFrame:
    """The firms that had a PD and have none, though they are not in default."""
    before, after, views, day = period.moves.before, period.moves.after, period.views, period.end.day
    if before is None or after is None:
        return pd.DataFrame()
    lost = before.pds[among(before.pds.index, firms.index) & ~among(before.pds.index, after.pds.index)]
    lost = lost[~among(lost.index, views.profiles(day)["defaulted"].dropna().index)]
    if lost.empty or period.end.scoring is None:
        return pd.DataFrame()
    causes = views.causes(task_of(period.end.scoring.run), day)["why"].fillna(unjudged.NOT_SCORED)
    texts = [
        t(
            "It has no PD any more: {why}. Its last was {pd}.",
            why=unjudged.in_words(why),
            pd=formats.probability(last),
        )
        for why, last in zip(causes.reindex(lost.index, fill_value=unjudged.GONE), lost, strict=True)
    ]
    found = {"id": lost.index, "previous_pd": lost.array, "text": texts}
    return pd.DataFrame(found).assign(kind="unscored", gravity="serious")


def override_items(period: Period, firms: pd.DataFrame) -> pd.DataFrame:
    """The overrides that have run out with none in their place."""
    now, then = period.end.overrides, period.start.overrides
    known = then.loc[then["status"] == "expired", "note"]
    expired = now[(now["status"] == "expired") & ~among(now["note"], known)]
    expired = _of(firms, expired[~among(expired["id"], now.loc[now["status"] == "in_force", "id"])])
    texts = [
        t(
            "Our override of {figure} ran out on {until}, so the model's PD counts again. Its reason: "
            "{reason}",
            figure=note.grade if formats.missing(note.pd) else formats.probability(note.pd),
            until=formats.day(note.until),
            reason=note.text,
        )
        for note in expired.itertuples()
    ]
    dates = (expired["until"] + pd.Timedelta(days=1)).clip(upper=pd.Timestamp(period.end.day))
    return expired[["id"]].assign(kind="override_expired", gravity="serious", date=dates, text=texts)


def _by_full_names(news: pd.DataFrame, names: pd.Series) -> pd.DataFrame:
    """An event under a ``short_name`` that is part of just one of these ``names`` gets that firm's id."""
    of_others = (news["kind"] == "event") & ~among(news["id"], names.index)
    names, full = names.dropna().astype("str").map(normalise_name), {}
    for short in news.loc[of_others, "id"].unique():
        alike = names.index[[short in name for name in names]]
        if len(alike) == 1:
            full[short] = alike[0]
    is_short = of_others & news["id"].isin(list(full))
    ids = news["id"].mask(is_short, news["id"].map(full))
    found = news.assign(id=ids, short_name=news["id"].where(is_short))
    told_in_full = rows.is_in(found, news[~is_short])
    return found[~(is_short & told_in_full)]


def _of(firms: pd.DataFrame, table: pd.DataFrame) -> pd.DataFrame:
    return table[among(table["id"], firms.index)].reset_index(drop=True)


def _worded(news: pd.DataFrame) -> pd.DataFrame:
    found = pd.DataFrame(map(words.told, news.itertuples()), news.index, ["gravity", "text"])
    return news[["id", "kind", "code"]].join(found)


def _move_text(move: Any) -> str:
    figures = {"before": formats.probability(move.previous_pd), "after": formats.probability(move.pd)}
    parts = joined(t(_PARTS[part], points=f"{size:+.2f}") for part, size in in_points(move).items() if size)
    if move.pd > move.previous_pd:
        return t("The PD rose from {before} to {after}. In points: {parts}.", parts=parts, **figures)
    return t("The PD fell from {before} to {after}. In points: {parts}.", parts=parts, **figures)
