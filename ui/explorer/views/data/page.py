"""Load files, see what is loaded and what is wrong with it, train, and back up."""

from kg.language import t
from ui.explorer import address, blocks, jobs, receipts, workspace
from ui.explorer.views.data import backups, checks, files, memory, training, upload


def show() -> None:
    blocks.heading(t("Data"), t("Load exports as they are, check them, and train on them."))
    jobs.progress()
    receipts.show()
    views = {
        "load": (t("Load"), upload.show),
        "files": (t("Files"), files.show),
        "remembered": (t("Remembered corrections"), memory.show),
        "checks": (t("Checks"), checks.show),
        "train": (t("Train"), training.show),
        "backups": (t("Backups"), backups.show),
    }
    with address.view(views) as view, blocks.guard():
        if view in (files.show, checks.show, training.show) and workspace.sources().empty:
            blocks.notice(t("Nothing is loaded yet. Start on the Load tab."))
        else:
            view()
