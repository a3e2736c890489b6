"""The corrections that the workspace remembers, and forgetting one."""

from functools import partial

from kg.language import joined, t
from ui.explorer import address, blocks, receipts, workspace
from ui.explorer.table import table


def show() -> None:
    rows = workspace.graph().mappings().sort_values("day", ascending=False, kind="stable")
    blocks.small(
        t("Each serves any later file with the same columns, whatever its name and however it is loaded.")
    )
    columns = {"file": (t("Made for"), "link"), "day": (t("Date"), "day"), "says": (t("It says"), "prose")}
    table(
        "remembered",
        rows,
        columns,
        on_open=lambda key: address.put(mapping=key),
        selected=address.get("mapping"),
        empty=t("None yet. Correct a column on the Load tab, and load the file."),
    )
    for chosen in rows[rows["id"] == address.get("mapping")].to_dict("records"):
        blocks.details({t("Its columns"): joined(chosen["headers"])})
        question = t(
            "Forget the corrections made for {file}? What is loaded stays as it was read.",
            file=chosen["file"],
        )
        blocks.confirm(t("Forget them"), question, partial(_forget, chosen["id"]), "forget")


def _forget(key: str) -> None:
    workspace.graph().forget(key)
    address.put(mapping=None)
    receipts.leave(t("The corrections are forgotten."))
