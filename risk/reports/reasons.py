"""Reasons: the themes that raise a firm's PD above its peers', each in a sentence that cites its facts."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import pandas as pd

from kg.columns import among
from kg.language import either, language, speaking, t
from kg.views.flags import FLAGS
from risk.reports import reason_words
from risk.reports.flag_words import flag_words
from risk.reports.reason_words import in_units

if TYPE_CHECKING:
    from risk.reports.contributions import Contributions
    from risk.scene import Scene

__all__ = ["COLUMNS", "MOST_EXPLAINED", "by_theme", "for_reader", "in_units", "top_reasons"]

#: What a row says of the first fact that its reason cites. ``kind`` is ``flag``, ``figure`` or ``neighbour``.
_FACT = ("kind", "factor", "label", "label_zh", "unit", "currency", "value", "peers", "trend", "period")
#: The columns of a list's reasons, besides ``text`` and ``place``.
COLUMNS = ("id", *_FACT, "pd_without", "theme", "text_zh")
#: A list gives reasons for this many firms, the riskiest.
MOST_EXPLAINED = 10_000

#: Each has a Chinese twin, whose name ends in ``_zh``.
_IN_BOTH = ("label", "text", "facts")
_PLACES = 3
#: A theme that raises the hazard by less than this factor is no reason.
_LEAST_MULTIPLE = 1.02
#: These say what kind of firm it is, and come after the reasons that are its own.
_KINDS_OF_FIRM = ("ownership", "sector")

#: By id and theme, each fact that is cited: its words, and its row.
_Cited = dict[tuple[str, str], list[tuple[str, dict[str, Any]]]]


def by_theme(
    scene: Scene, scores: pd.Series, ids: pd.Index, firms: pd.DataFrame, flags: pd.DataFrame
) -> pd.DataFrame:
    """A row for each of ``ids`` and each theme, with the largest ``contribution`` first.

    A firm's contributions add up to its PD less ``peers_pd``. ``multiple`` is what the theme does to the
    hazard. One that raises it and has facts to cite, or that has a flag, has them as ``facts`` and as a
    sentence in ``text``. ``scores``, ``firms`` and ``flags`` are all firms' PDs, profiles and flags.
    The words are kept for any reader, so they are English, with the Chinese beside them.
    """
    from risk.reports.contributions import contributions

    shares = contributions(scene, ids, scores, firms["peer_group"])
    flags = _flags(flags[among(flags["id"], ids)])
    flagged = dict.fromkeys(zip(flags["id"], flags["theme"], strict=True))
    rows = pd.DataFrame({"contribution": shares.points.stack(), "multiple": shares.multiples.stack()})
    # A flag is cited even if this model has no input of its theme.
    unseen = [(firm, theme) for firm, theme in flagged if theme not in shares.points]
    rows = rows.reindex([*rows.index, *unseen]).fillna({"contribution": 0.0, "multiple": 1.0})
    rows = rows.rename_axis(["id", "theme"]).reset_index().astype({"id": "str", "theme": "str"})
    rows["peers_pd"] = rows["id"].map(shares.peers_pds)
    raises = rows["multiple"] >= _LEAST_MULTIPLE

    figures = _figures(scene, rows[raises], shares.pds, flags, firms)
    tied = pd.Index(rows.loc[raises & (rows["theme"] == "group"), "id"])
    ties = _neighbours(scene, scores, tied, firms, shares, flags) if len(tied) else None
    with speaking("en"):
        english = _worded(rows, flags, figures, ties)
    with speaking("zh"):
        chinese = _worded(rows, flags, figures, ties)
    rows = rows.join(english).assign(**{f"{name}_zh": chinese[name] for name in _IN_BOTH})
    return rows.sort_values(["id", "contribution"], ascending=[True, False], kind="stable", ignore_index=True)


def for_reader(rows: pd.DataFrame) -> pd.DataFrame:
    """Themes or reasons with their ``label``, ``text`` and ``facts`` in the reader's language."""
    if language() == "en":
        return rows
    old = rows[rows["theme"].isna()]
    brief = pd.Series(map(reason_words.briefly, old.itertuples()), old.index, dtype="str")
    rows = rows.assign(text_zh=rows["text_zh"].fillna(brief))
    return rows.assign(**{name: rows[f"{name}_zh"] for name in _IN_BOTH if name in rows})


def top_reasons(scene: Scene, themes: pd.DataFrame) -> pd.DataFrame:
    """Up to three of each firm's ``themes``, with their ``place`` and the PD without each.

    Those with a flag come first. If there are more than three of them, the third reason cites the rest too.
    """
    from risk.scene import Change

    # What a firm shares with most of its peers may stay in the sum, but is no reason.
    rows = themes[themes["text"].notna() & (themes["value"] != themes["peers"])]
    rows = rows.assign(unflagged=rows["kind"] != "flag", is_kind=rows["theme"].isin(_KINDS_OF_FIRM))
    rows = rows.sort_values(["id", "unflagged"], kind="stable")
    rows = rows[(rows.groupby("id").cumcount() < _PLACES) | ~rows["unflagged"]]
    rows = rows.sort_values(["id", "unflagged", "is_kind"], kind="stable")
    rows["place"] = (rows.groupby("id").cumcount() + 1).clip(upper=_PLACES)

    top = rows.drop_duplicates(["id", "place"]).set_index(["id", "place"], drop=False)
    gone = {key: [theme] for key, theme in top["theme"].items()}
    for extra in rows[rows.duplicated(["id", "place"])].itertuples():
        top.loc[(extra.id, extra.place), "text"] += f". {extra.text}"
        top.loc[(extra.id, extra.place), "text_zh"] += f"。{extra.text_zh}"
        gone[extra.id, extra.place].append(extra.theme)
    top["pd_without"] = scene.rescore([Change(firm, themes=gone[firm, place]) for firm, place in top.index])
    return top[[*COLUMNS, "text", "place"]].reset_index(drop=True)


def _worded(
    themes: pd.DataFrame, flags: pd.DataFrame, figures: pd.DataFrame, ties: pd.DataFrame | None
) -> pd.DataFrame:
    """For those of ``themes`` that have something to cite: the first fact, the ``text`` and the ``facts``."""
    from risk.features.themes import THEMES

    flagged = _gathered(flags.assign(label=flags["flag"].map(FLAGS).map(t)), flag_words(flags))
    figures = reason_words.in_words(figures)
    cited = _gathered(figures, map(reason_words.figure_clause, figures.itertuples()))
    if ties is not None:
        cited |= _gathered(ties, map(reason_words.neighbour_clause, ties.itertuples()))
    worded = {}
    for row in themes.itertuples():
        own_flags, others = flagged.get((row.id, row.theme), []), cited.get((row.id, row.theme), [])
        if facts := own_flags + others:
            sentence = reason_words.sentence(
                either(*THEMES[row.theme]),
                row.contribution if row.multiple >= _LEAST_MULTIPLE else None,
                [words for words, _ in own_flags],
                [words for words, _ in others],
            )
            listed = reason_words.listed([words for words, _ in facts])
            worded[row.Index] = facts[0][1] | {"text": sentence, "facts": listed}
    kinds = dict.fromkeys([*_FACT, "text", "facts"], "str") | {"period": "datetime64[s]"}
    return pd.DataFrame(worded.values(), list(worded), list(kinds)).astype(kinds)


def _flags(flags: pd.DataFrame) -> pd.DataFrame:
    from risk.features import declared
    from risk.features.themes import theme_of

    return flags.assign(
        theme=flags["flag"].map(lambda flag: theme_of(declared(flag))),
        kind="flag",
        factor=flags["flag"],
        value=flags["detail"],
        period=flags["date"],
    )


def _figures(
    scene: Scene, raising: pd.DataFrame, pds: pd.Series, flags: pd.DataFrame, firms: pd.DataFrame
) -> pd.DataFrame:
    from risk.features import declared
    from risk.features.items import is_balance
    from risk.reports.evidence import cited_figures

    rows = cited_figures(scene, raising, pds, flags)
    for factor, day in (("rating", "rated_on"), ("late_accounts", "statement")):
        rows["period"] = rows["period"].mask(rows["factor"] == factor, firms[day].reindex(rows["id"]).array)
    rows = rows.assign(
        kind="figure",
        number=rows["value"],
        peers_number=rows["peers"],
        is_balance=rows["factor"].map({name: is_balance(declared(name)) for name in rows["factor"].unique()}),
    )
    # To the digits shown, some are no different from their peers'.
    shown = reason_words.in_words(rows)
    rows = rows[(shown["value"] != shown["peers"]) | (rows["factor"] == "ownership")]
    return pd.concat([_lower_grades(raising, firms), rows], ignore_index=True)


def _lower_grades(raising: pd.DataFrame, firms: pd.DataFrame) -> pd.DataFrame:
    """As cited figures, the grades that raise a PD though a report shows a better one, or none."""
    rows = raising.loc[raising["theme"] == "ratings", ["id", "theme"]].join(firms, on="id")
    rows = rows.dropna(subset="lower_grade")
    return rows[["id", "theme"]].assign(
        kind="figure",
        factor="lower_grade",
        label="Lowest grade",
        label_zh="最低评级",
        unit="category",
        value=rows["lower_grade"],
        agency=rows["lower_agency"],
        period=rows["lower_on"],
    )


def _neighbours(
    scene: Scene,
    scores: pd.Series,
    ids: pd.Index,
    firms: pd.DataFrame,
    shares: Contributions,
    flags: pd.DataFrame,
) -> pd.DataFrame:
    from risk.reports import evidence

    ties = evidence.neighbours(scene, scores, ids, firms.index[firms["defaulted"].notna()])
    ties = evidence.cited_neighbours(scene, ties, shares.pds, shares.peers_pds, flags)
    return ties.assign(
        theme="group",
        kind="neighbour",
        factor=ties["uid"],
        label=ties["name"],
        value=ties["relation"],
        trend=pd.Series("in default", ties.index, dtype="str").where(ties["in_default"]),
    )


def _gathered(rows: pd.DataFrame, words: Iterable[str]) -> _Cited:
    cited: _Cited = defaultdict(list)
    facts = rows.reindex(columns=_FACT).to_dict("records")
    for firm, theme, clause, fact in zip(rows["id"], rows["theme"], words, facts, strict=True):
        cited[firm, theme].append((clause, fact))
    return cited
