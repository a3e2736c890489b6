"""How a table's column is shown to a reader: its heading, and its values as words."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Literal

from kg import formats
from kg.language import phrase, t, term

#: ``money`` is in yuan, ``change`` is a move of a PD, and ``notches`` a signed count.
Figure = Literal["money", "pd", "change", "share", "whole", "notches", "number"]
#: ``name`` and ``prose`` may wrap. A ``term`` is a kind, such as ``missed_payment``, and is shown in words.
Kind = Literal["text", "name", "prose", "grade", "term", "yes", "date"] | Figure

_FIGURES: Mapping[Kind, Callable[[Any], str]] = {
    "money": formats.money,
    "pd": formats.probability,
    "change": "{:+.2%}".format,
    "share": formats.percent,
    "whole": "{:,.0f}".format,
    "notches": "{:+.0f}".format,
    "number": formats.number,
}


@dataclass(frozen=True)
class Column:
    #: In English, marked with ``phrase``.
    heading: str
    kind: Kind = "text"
    #: In a workbook, if the kind's usual width will not do.
    width: int | None = None
    #: What puts a ``term`` into words.
    words: Callable[[str], str] = term

    @property
    def is_figure(self) -> bool:
        return self.kind in _FIGURES

    @property
    def with_unit(self) -> str:
        """The heading over bare figures, in the reader's language."""
        return t("{heading} (¥)", heading=t(self.heading)) if self.kind == "money" else t(self.heading)

    def text(self, value: Any) -> str:
        """One of its values, in the reader's language."""
        if formats.missing(value):
            return ""
        match self.kind:
            case "term":
                return self.words(value)
            case "yes":
                return t("yes") if value else ""
            case "date":
                return value if isinstance(value, str) else formats.day(value)
        return _FIGURES.get(self.kind, str)(value)


Columns = Mapping[str, Column]

#: The columns that mean the same in every report.
COLUMNS: Columns = {
    "id": Column(phrase("id"), width=34),
    "name": Column(phrase("name"), "name"),
    "issuer": Column(phrase("issuer"), "name"),
    "bond": Column(phrase("bond"), "name", 22),
    "group": Column(phrase("group"), "name"),
    "fund": Column(phrase("fund"), "name", 22),
    "industry": Column(phrase("industry"), width=11),
    "region": Column(phrase("region")),
    "ownership": Column(phrase("ownership")),
    "date": Column(phrase("date"), "date"),
    "kind": Column(phrase("kind"), "term"),
    "why": Column(phrase("why"), "term", 22),
    "source": Column(phrase("source"), width=22),
    "rank": Column(phrase("rank"), "whole", 7),
    "issuers": Column(phrase("issuers"), "whole"),
    "pd": Column(phrase("pd"), "pd"),
    "pd_6m": Column(phrase("pd in 6 months"), "pd"),
    "pd_24m": Column(phrase("pd in 24 months"), "pd"),
    "pd_36m": Column(phrase("pd in 36 months"), "pd"),
    "pd_60m": Column(phrase("pd in 60 months"), "pd"),
    "previous_pd": Column(phrase("previous pd"), "pd"),
    "pd_without": Column(phrase("pd without"), "pd"),
    "scored_on": Column(phrase("scored on"), "date"),
    "grade": Column(phrase("grade"), "grade"),
    "rating": Column(phrase("rating"), "grade"),
    "rated_on": Column(phrase("rated on"), "date"),
    "implied_rating": Column(phrase("implied rating"), "grade"),
    "rating_gap": Column(phrase("rating gap"), "notches"),
    "flag_text": Column(phrase("flags"), "prose", 40),
    "amount": Column(phrase("amount"), "money"),
    "holding": Column(phrase("holding"), "money"),
    "share": Column(phrase("share"), "share"),
    "loss": Column(phrase("loss"), "money"),
    "expected_loss": Column(phrase("expected loss"), "money"),
    "unscored": Column(phrase("unscored"), "money"),
    "loss_if_it_defaults": Column(phrase("loss if it defaults"), "money"),
    "net_assets": Column(phrase("net assets"), "money"),
    "share_of_net_assets": Column(phrase("share of net assets"), "share"),
    "period_end": Column(phrase("period end"), "date"),
    "next_maturity": Column(phrase("next maturity"), "date"),
    "next_amount": Column(phrase("due then"), "money"),
    "in_default": Column(phrase("in default"), "yes"),
    "defaulted": Column(phrase("default date"), "date"),
    "default_kind": Column(phrase("default kind"), "term", 16),
}


def column(name: str, own: Columns | None = None) -> Column:
    """That of a report's ``own`` columns, or else of :data:`COLUMNS`, or else plain text under its name."""
    return (own or {}).get(name) or COLUMNS.get(name) or Column(name.replace("_", " "))


def heading(name: str, own: Columns | None = None) -> str:
    return t(column(name, own).heading)
