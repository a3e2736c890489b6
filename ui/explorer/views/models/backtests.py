"""Start a back-test, and choose among those that are kept."""

from collections.abc import Mapping
from datetime import date
from functools import partial

import streamlit as st

from kg.language import language, t
from kg.store import ledger
from risk.models import MODELS
from risk.reports import Backtest, backtest_files
from risk.reports.backtest_files import Kept
from ui.explorer import address, blocks, jobs, receipts, workspace
from ui.explorer.views.data.training import model_choices
from ui.explorer.views.models import validation

_YEARS_OFFERED = 15


def show() -> None:
    day = address.as_of()
    _form(day)
    is_past = workspace.named_day(day) is not None
    found = {
        each.id: each
        for each in backtest_files.kept(workspace.graph().home)
        if each.as_of <= workspace.seen_on(day)
    }
    if not found:
        blocks.notice(
            t(
                "No back-test has been made by {day}. One gives the calibration by grade, the migration, "
                "the drift and the results within ownership and industry.",
                day=day,
            )
        )
        return
    titles = _titles(found, is_past)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        chosen = found[address.choice(st.selectbox, t("Back-test"), "backtest", titles, width=420)]
        report = _report(chosen.id, language(), chosen)
        blocks.download(t("Printable page"), report.to_html, f"backtest-{chosen.as_of}.html")
        question = t("Delete the back-test {name}?", name=titles[chosen.id])
        blocks.confirm(t("Delete"), question, partial(_delete, chosen), f"delete-{chosen.id}")
    if not is_past and ledger.revision(workspace.graph().store) != chosen.revision:
        blocks.notice(t("Files have been loaded or unloaded since this back-test was made."), "warning")
    validation.show(report)


def _form(day: date) -> None:
    years = {str(year): str(year) for year in range(day.year - 1, day.year - 1 - _YEARS_OFFERED, -1)}
    with st.container(horizontal=True, vertical_alignment="bottom"):
        models = {"current": t("As the current run"), **model_choices(*MODELS)}
        options = {"--model": address.choice(st.selectbox, t("Model"), "model", models, width=340)}
        for name, label in (("from", t("First cohort")), ("to", t("Last cohort"))):
            options[f"--{name}"] = address.choice(
                st.selectbox, label, name, {"current": t("Automatic"), **years}, width=140
            )
        chosen = [f"{option}={value}" for option, value in options.items() if value != "current"]
        command = ("kg", "backtest", "--keep", *chosen, *[f"--as-of={day}"] * bool(workspace.named_day(day)))

        def start() -> None:
            address.put(backtest=None)
            jobs.start(*command)

        st.button(t("Start the back-test"), type="primary", on_click=start, disabled=jobs.running())
    blocks.small(
        t(
            "Each year's firms are scored on 1 May by a model that knew nothing later. Unless you choose, "
            "these are the last three years that are over. That takes up to nine trainings, and changes no "
            "run."
        )
    )


def _titles(found: Mapping[str, Kept], is_past: bool) -> dict[str, str]:
    titles = {}
    for number, each in enumerate(reversed([*found.values()]), 1):
        years = "–".join(dict.fromkeys(str(day.year) for day in (each.first, each.last)))
        made = each.as_of if is_past else f"{each.created.astimezone():%Y-%m-%d %H:%M}"
        titles[each.id] = f"#{number} · {each.model} · {years} · {made}"
    return dict(reversed(titles.items()))


def _delete(kept: Kept) -> None:
    backtest_files.delete(kept)
    address.put(backtest=None)
    receipts.leave(t("The back-test has been deleted."))


@workspace.recent
def _report(key: str, reader: str, _kept: Kept) -> Backtest:
    return _kept.report()
