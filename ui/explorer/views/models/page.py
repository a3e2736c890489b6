"""The runs and the back-tests that date from the page's day or before."""

from kg.language import t
from ui.explorer import address, blocks, jobs, receipts
from ui.explorer.views.models import backtests, run_list


def show() -> None:
    blocks.heading(t("Models"), t("Every figure here is from cases that the model did not learn from."))
    jobs.progress()
    receipts.show()
    parts = {"runs": t("Runs"), "backtest": t("Back-test and validation")}
    part, tab = address.tabs("part", parts, resets=["tab"])
    with tab, blocks.guard():
        (run_list.show if part == "runs" else backtests.show)()
