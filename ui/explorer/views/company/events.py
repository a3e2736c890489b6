"""A firm's defaults, its news and the suits against it."""

from datetime import date

import pandas as pd

from kg.language import t
from kg.search import Match
from kg.views.events import severity_name
from risk.reports.firm_words import event_kind, event_story
from ui.explorer import workspace
from ui.explorer.table import filled, table

_LONGEST = 600


def show(firm: Match, day: date) -> None:
    listed("events", workspace.dossier(day).events(firm.id), size=20)


def listed(name: str, events: pd.DataFrame, size: int) -> None:
    rows = events.assign(
        kind=list(map(event_kind, events.itertuples())),
        severity=events["severity"].astype(object).map(severity_name, na_action="ignore"),
        story=[event_story(event, _LONGEST) or None for event in events.itertuples()],
        known_from=events["known_from"].where(events["known_from"] != events["date"]),
    )
    columns = {
        "date": (t("Date"), "day"),
        "kind": (t("Kind"), "text"),
        "severity": (t("Severity"), "chip"),
        "story": (t("What happened"), "prose"),
        "known_from": (t("Known from"), "day"),
    }
    empty = t("No default, news or suit against it is on record.")
    table(name, rows, filled(rows, columns), size=size, empty=empty)
