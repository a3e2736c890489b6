"""The Backups tab: dumps of the workspace, kept in it and ready to download."""

from datetime import datetime
from functools import partial
from pathlib import Path

import pandas as pd
import streamlit as st

from kg.language import t
from kg.server import backup
from kg.server.local import LocalServer
from kg.workspace import external_address
from ui.explorer import address, blocks, jobs, receipts, workspace
from ui.explorer.table import table

#: A download is held in memory.
_LARGEST_DOWNLOAD = 500e6


def show() -> None:
    if external_address():
        blocks.notice(
            t(
                "The graph is on a server of your own, so back it up with that server's tools. The runs and "
                "the settings are in `{folder}`.",
                folder=workspace.graph().home,
            )
        )
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        wanted = st.button(t("Back up now"), type="primary", disabled=jobs.running())
        blocks.small(
            t(
                "One file holds the graph, the runs, the settings and the remembered corrections. Every "
                "page waits while it is written."
            )
        )
    if wanted:
        with st.spinner(t("Backing up…")):
            made = _back_up()
        address.put(backup=made.name)
        receipts.leave(t("The backup is ready. Keep a copy of it on another disk."))
        st.rerun()
    found = {path.name: path for path in sorted(_folder().glob("*.zip"), reverse=True)}
    chosen = found.get(address.get("backup")) or next(iter(found.values()), None)
    rows = pd.DataFrame(
        {"id": name, "made": _made(path), "size": path.stat().st_size / 1e6} for name, path in found.items()
    )
    table(
        "backups",
        rows,
        {"made": (t("Made"), "link"), "size": (t("Size, MB"), "number")},
        on_open=lambda name: address.put(backup=name),
        selected=chosen.name if chosen else "",
        size=8,
        empty=t("No backup has been made here yet."),
    )
    if chosen:
        _actions(chosen)


def _actions(path: Path) -> None:
    blocks.small(t("It is kept as `{path}`.", path=path))
    with st.container(horizontal=True, vertical_alignment="center"):
        if path.stat().st_size <= _LARGEST_DOWNLOAD:
            blocks.download(t("Download"), path.read_bytes, path.name)
        question = t(
            "Go back to the backup of {time}? Every load, note, run and correction since then is lost.",
            time=_made(path),
        )
        blocks.confirm(t("Restore"), question, partial(_restore, path), "restore", disabled=jobs.running())
        question = t("Delete the backup of {time}?", time=_made(path))
        blocks.confirm(t("Delete"), question, path.unlink, "delete-backup")


def _back_up() -> Path:
    _folder().mkdir(exist_ok=True)
    path = _folder() / f"creditgraph-{datetime.now():%Y%m%d-%H%M%S}.zip"
    server = LocalServer(workspace.graph().home)
    # No load from another tab may be half way when the server stops.
    with workspace.graph().store.turn:
        backup.dump(server, path)
        server.start()
    return path


def _restore(path: Path) -> None:
    with workspace.graph().store.turn:
        backup.restore(LocalServer(workspace.graph().home), path, replace=True)
    receipts.leave(t("The workspace is as it was on {time}.", time=_made(path)))


def _made(path: Path) -> str:
    return f"{datetime.fromtimestamp(path.stat().st_mtime):%Y-%m-%d %H:%M:%S}"


def _folder() -> Path:
    return workspace.graph().home / "backups"
