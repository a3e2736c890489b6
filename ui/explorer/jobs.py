"""Training and other long commands. Each runs in a process of its own, so the explorer never loads torch."""

import os
import signal
import subprocess
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field

import psutil
import streamlit as st

from kg import system
from kg.language import phrase, retold, speaking, t
from ui.explorer import advice, blocks
from ui.explorer.words import page_language
from ui.programs import command_line

#: What a job is called, by how its command begins. The first that fits is taken.
_TITLES = {
    ("kg-train",): phrase("Training {model}"),
    ("kg", "score"): phrase("Scoring the issuers"),
    ("kg", "watchlist"): phrase("Making the watch-list"),
    ("kg", "changes"): phrase("Finding the day's changes"),
    ("kg", "backtest"): phrase("The back-test"),
    ("kg", "demo", "--remove"): phrase("Removing the generated market"),
    ("kg", "demo"): phrase("Making the generated market"),
    (): phrase("The job"),
}
_SECONDS_TO_STOP = 10


@dataclass
class _Job:
    command: tuple[str, ...]
    process: subprocess.Popen[str]
    language: str
    began: float = field(default_factory=time.monotonic)
    lines: list[str] = field(default_factory=list)
    #: The exit status, once all output has been read.
    status: int | None = None
    stopped: bool = False

    @property
    def title(self) -> str:
        start = next(start for start in _TITLES if self.command[: len(start)] == start)
        return t(_TITLES[start], model="".join(self.command[1:2]))

    def follow(self) -> None:
        for line in self.process.stdout or ():
            self.lines.append(line.rstrip())
        self.status = self.process.wait()

    def stop(self) -> None:
        """Ask it to end, and end it if a library keeps it from hearing that."""
        if not self.stopped and self.status is None:
            self.stopped = True
            # An interrupt lets a command roll back and tidy up.
            with suppress(psutil.NoSuchProcess):
                system.interrupt(self.process.pid, signal.SIGINT)
            deadline = threading.Timer(_SECONDS_TO_STOP, self.process.kill)
            deadline.daemon = True
            deadline.start()

    def error(self) -> str | None:
        """What it said was wrong, if it ended with that."""
        with speaking(self.language):
            start = t("Error: {problem}", problem="")
        last = self.lines[-1] if self.lines else ""
        return last.removeprefix(start) if last.startswith(start) else None


#: One job at a time for everyone, which outlives the page that started it.
_latest: list[_Job] = []
_starting = threading.Lock()


def running() -> bool:
    return any(job.status is None for job in _latest)


def start(program: str, *arguments: str) -> None:
    """Run ``kg`` or ``kg-train``, unless another job is running."""
    with _starting:
        if running():
            return
        process = subprocess.Popen(
            command_line(program, *arguments),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
            env=os.environ | {"KG_LANGUAGE": page_language()},
            creationflags=system.OWN_CONSOLE,
        )
        _latest[:] = [_Job((program, *arguments), process, page_language())]
        threading.Thread(target=_latest[0].follow, daemon=True).start()


def progress(*, quiet_when_done: bool = False) -> None:
    """The latest job, refreshed while it runs. When it ends, the whole page is drawn again."""
    # It always takes one place, so that what stands below it is not built anew when a job begins.
    with st.container(key="job"):
        for job in _latest[:]:
            if job.status is None:
                _watch(job)
            elif job.status != 0 or not quiet_when_done:
                _ending(job)


def _ending(job: _Job) -> None:
    crashed = False
    with st.container(horizontal=True, vertical_alignment="center"):
        if job.status == 0:
            blocks.notice(t("{job} has finished.", job=job.title), "success")
        elif job.stopped:
            blocks.notice(t("{job} was stopped. You can start it again.", job=job.title))
        elif error := job.error():
            blocks.notice(
                t("{job} failed. {error}", job=job.title, error=advice.of_a_command(error)), "error"
            )
        else:
            crashed = True
            blocks.notice(t("{job} ended early, perhaps for lack of memory.", job=job.title), "warning")
        st.button(t("Dismiss"), key="dismiss-job", on_click=_dismiss, args=(job,))
    if crashed:
        with st.expander(t("Output")):
            blocks.output(job.lines)


def _dismiss(job: _Job) -> None:
    with _starting:
        _latest[:] = [other for other in _latest if other is not job]


@st.fragment(run_every=1)
def _watch(job: _Job) -> None:
    if job.status is not None:
        st.rerun()
    seconds = round(time.monotonic() - job.began)
    # Streamlit runs a fragment again by itself, outside the page's frame.
    with speaking(page_language()):
        with st.container(horizontal=True, vertical_alignment="center"):
            said = t(
                "{job} has run for {seconds:,} s. You may leave this page.", job=job.title, seconds=seconds
            )
            blocks.notice(t("{job} is being stopped.", job=job.title) if job.stopped else said)
            st.button(t("Stop"), on_click=job.stop, disabled=job.stopped)
        blocks.small(retold(job.lines[-1]) if job.lines and not job.stopped else "…")
