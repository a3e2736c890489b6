"""A digest's items, each firm's together and the gravest first."""

from collections.abc import Mapping
from typing import Any

from kg import formats
from kg.language import t
from risk.reports import Digest
from risk.reports.morning.kinds import GRAVITIES, KINDS
from risk.reports.morning.layout import COLOURS
from ui.explorer import address, blocks
from ui.explorer.table import open_company
from ui.explorer.views.shared import plainly

#: In the address, how many items are drawn.
SHOWN = "shown"
_AT_FIRST, _MOST = 25, 1000


def show(digest: Digest) -> None:
    if digest.items.empty:
        blocks.notice(digest.headline(), "success")
        return
    asked = address.get(SHOWN)[:9]
    most = min(max(int(asked), _AT_FIRST), _MOST) if asked.isdecimal() else _AT_FIRST
    is_cut = len(digest) > most
    count = t("These are the first {shown:,} of {count:,} items. The workbook has them all.")

    def picked(wish: Mapping[str, Any]) -> None:
        if "open" in wish:
            open_company(wish["open"])
        else:
            address.put(**{SHOWN: str(min(2 * most, _MOST))})

    data = {
        "subjects": list(map(_subject, digest.subjects(most))),
        "rest": is_cut and count.format(shown=most, count=len(digest)),
        "more": is_cut and most < _MOST and t("Show more"),
    }
    blocks.component("digest", "digest", data, picked)


def _subject(subject: Mapping[str, Any]) -> dict[str, Any]:
    firm = subject["items"][0]["id"]
    return {
        "name": subject["name"],
        "firm": None if formats.missing(firm) else firm,
        "about": " · ".join(subject["about"]),
        "items": [
            {
                "gravity": t(GRAVITIES[item["gravity"]]),
                "colours": COLOURS[item["gravity"]],
                "kind": t(KINDS[item["kind"]]),
                "text": plainly(item["text"]),
                "date": " · ".join([formats.day(item["date"]), *[t("loaded late")] * item["late"]]),
            }
            for item in subject["items"]
        ],
    }
