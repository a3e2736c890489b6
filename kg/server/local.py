"""Start, find and stop a workspace's Neo4j."""

import logging
import os
import re
import secrets
import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil
from filelock import FileLock

from kg import system
from kg.errors import ServerError
from kg.language import t
from kg.server import folders, integrity, java
from kg.server.folders import DATABASE
from kg.workspace import Address

log = logging.getLogger(__name__)

_ENTRY_POINT = "org.neo4j.server.CommunityEntryPoint"
_START_SECONDS = 600  # recovery after a crash replays the transaction log first


class LocalServer:
    """The Neo4j under ``home/neo4j``.

    It is found by its command line and working folder, so there is no process id file to go stale.
    """

    def __init__(self, home: Path) -> None:
        self.home = home
        self.folder = home / "neo4j"
        self.password_file = home / folders.PASSWORD
        self.log_file = self.folder / "console.log"
        self._config = self.folder / "conf" / "neo4j.conf"
        self._marker = f"--home-dir={self.folder}"
        self._lock = FileLock(home / "server.lock", is_singleton=True)
        self._is_trying = False

    def locked(self) -> FileLock:
        """A re-entrant lock that keeps other commands from starting or stopping the server."""
        self.home.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.folder.mkdir(mode=0o700, exist_ok=True)
        return self._lock

    def process(self) -> psutil.Process | None:
        """The server's process, if it runs."""
        return next(filter(self._in_place, self._processes()), None)

    def displaced(self) -> list[psutil.Process]:
        """Servers whose folder was moved or deleted under them: to this workspace's place, or from it."""
        return [process for process in self._processes() if not self._in_place(process)]

    def address(self) -> Address:
        """Where the server listens, or last listened."""
        if not self.password_file.exists():
            raise ServerError(
                t("{file} is missing. `kg db start` makes a new password.", file=self.password_file)
            )
        password = self.password_file.read_text().strip()
        return Address(f"bolt://127.0.0.1:{self._port()}", "neo4j", password, DATABASE)

    def start(self) -> Address:
        """The address of the running server, which is started if need be.

        A server whose graph has lost anything is stopped again, so that no client builds on the rest.
        """
        with self.locked():
            address = self.launch()
            if (self.home / folders.UNCHECKED).exists():
                try:
                    integrity.require_whole(self.home, address)
                except ServerError:
                    self.stop()
                    raise
            return address

    def launch(self, extra_settings: str = "") -> Address:
        """As ``start``, but with no look at the graph."""
        with self.locked():
            if self.displaced():
                log.warning(t("A workspace was moved or deleted while its Neo4j ran. Stopping that server."))
                self.stop()
            if not self.password_file.exists():
                self.stop()
            folders.finish_restore(self.home)
            if (self.home / folders.ON_TRIAL).exists() and not self._is_trying:
                self.stop()
                kept = folders.end_trial(self.home)
                log.warning(
                    t("The first load did not finish. Run it again, and delete {folder}.", folder=kept)
                )
            # Another program can take the chosen port before Java binds it.
            for _ in range(3):
                if self._ready(self.process() or self._spawn(extra_settings)):
                    return self.address()
                if "Address already in use" not in self._console():
                    break
        causes = re.findall(r"^(?:Caused by: |Error|Invalid).*", self._console(), re.MULTILINE)
        advice = t("See {file}.", file=self.log_file)
        if any("SystemGraphInitializer" in cause for cause in causes):
            advice = t(
                "See {log}. If its disk has room, its list of users is damaged: delete {file} to have a "
                "new one made. The graph stays.",
                log=self.log_file,
                file=self.password_file,
            )
        cause = causes[-1] if causes else t("it exited")
        raise ServerError(t("Neo4j did not start ({cause}). {advice}", cause=cause, advice=advice))

    def stop(self) -> bool:
        """Shut the server down. False if it was not running."""
        with self.locked():
            processes = self._processes()
            for process in processes:
                # A displaced server would shut down into its old path, where another graph may be by now.
                # Its commits are in its log, and the next start recovers them.
                java.end(process, cleanly=self._in_place(process))
            return bool(processes)

    @contextmanager
    def trying(self, staged: Path) -> Iterator[None]:
        """Exchange an empty graph for that of the workspace ``staged``, and keep other commands out.

        If the block fails or is killed, the next start sets that graph aside and begins with an empty one.
        """
        with self.locked():
            # A shutdown would wait for the writers' lock, and without that a waiting writer could commit.
            for process in self._processes():
                java.end(process, cleanly=False)
            self._is_trying = True
            try:
                folders.put_on_trial(self.home, staged)
                yield
                (self.home / folders.ON_TRIAL).unlink()
            except BaseException:
                self.stop()
                raise
            finally:
                self._is_trying = False

    def admin(self, *arguments: str, is_long: bool = False) -> None:
        """Run ``neo4j-admin`` in this server's folder. Only a long job repays Java's optimising compiler."""
        self._configure()
        options = [] if is_long else ["-XX:TieredStopAtLevel=1"]
        with TemporaryDirectory(dir=self.folder) as scratch:
            # Arguments travel in a private file: a command line is visible to every user.
            listing = Path(scratch) / "arguments"
            quoted = (word.replace("\\", "\\\\").replace('"', '\\"') for word in arguments)
            listing.write_text("\n".join(f'"{word}"' for word in quoted), encoding="utf-8")
            done = subprocess.run(
                java.command([*options, "org.neo4j.cli.AdminTool", f"@{listing}"]),
                cwd=self.folder,
                env={**os.environ, "NEO4J_HOME": str(self.folder), "NEO4J_CONF": str(self._config.parent)},
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                encoding="utf-8",
                errors="replace",
            )
        if done.returncode:
            raise ServerError(
                t(
                    "neo4j-admin {command} failed: {output}",
                    command=" ".join(arguments[:2]),
                    output=" ".join(done.stdout.split())[-300:],
                )
            )

    def _processes(self) -> list[psutil.Process]:
        """The servers that were started under this folder's path, or that work in this folder now."""
        found = []
        for process in psutil.process_iter(["cmdline"]):
            words = process.info["cmdline"] or ()
            if _ENTRY_POINT in words and (self._marker in words or self._works_here(process)):
                found.append(process)
        return found

    def _works_here(self, process: psutil.Process) -> bool:
        """A process's working folder follows a rename, while its command line keeps the old path."""
        with suppress(psutil.Error, OSError):
            return self.folder.samefile(process.cwd())
        return False

    def _in_place(self, process: psutil.Process) -> bool:
        started_here = self._marker in (process.info["cmdline"] or ())
        # A folder that was deleted and made again has the same path, but not the server's console.
        return started_here and self._works_here(process) and self.log_file.exists()

    def _spawn(self, extra_settings: str) -> psutil.Process:
        arguments = [_ENTRY_POINT, self._marker, f"--config-dir={self._config.parent}", "--console-mode"]
        command = java.command(arguments)
        log.info(t("Starting Neo4j in {folder}", folder=self.folder))
        if not self.password_file.exists():
            self._make_password()
        self._configure(extra_settings)
        (self.home / folders.UNCHECKED).touch()
        return system.start_apart(command, self.folder, self.log_file)

    def _make_password(self) -> None:
        if any((self.home / part).exists() for part in folders.USERS):
            log.warning(
                t(
                    "{file} is missing, so Neo4j gets a new password. The graph stays.",
                    file=self.password_file,
                )
            )
        # Neo4j takes a first password only while it has no users.
        folders.set_aside(self.home, *folders.USERS)
        password = secrets.token_hex(16)
        self.admin("dbms", "set-initial-password", password)
        draft = self.password_file.with_suffix(".new")
        system.create_private(draft)
        draft.write_text(password)
        draft.replace(self.password_file)

    def _configure(self, extra_settings: str = "") -> None:
        self._config.parent.mkdir(exist_ok=True)
        settings = (files(__package__) / "neo4j.conf").read_text("utf-8")
        settings = settings.format(port=_free_port(self._port()), page_cache=min(java.memory_mb() // 8, 1024))
        if (own := self._config.with_name("user.conf")).exists():
            settings += own.read_text("utf-8-sig")
        settings += f"\n{extra_settings}"
        # Neo4j refuses a setting that is given twice, so the user's line replaces ours.
        lines = {line.partition("=")[0].strip(): line for line in settings.splitlines()}
        self._config.write_text("\n".join(lines.values()) + "\n", "utf-8")

    def _port(self) -> int:
        text = self._config.read_text("utf-8") if self._config.exists() else ""
        found = re.search(r"server\.bolt\.listen_address=.*:(\d+)", text)
        return int(found[1]) if found else 0

    def _console(self) -> str:
        return self.log_file.read_text("utf-8", errors="replace")

    def _ready(self, process: psutil.Process) -> bool:
        deadline = time.monotonic() + _START_SECONDS
        while " Started." not in self._console():
            if not java.alive(process):
                return False
            if time.monotonic() > deadline:
                raise ServerError(
                    t(
                        "Neo4j is still starting after {seconds} s. See {file}.",
                        seconds=_START_SECONDS,
                        file=self.log_file,
                    )
                )
            time.sleep(0.05)
        return True


def _free_port(preferred: int) -> int:
    """``preferred`` if it is free, so that other clients' settings survive a restart; else any free port."""
    with suppress(OSError), socket.create_server(("127.0.0.1", preferred)) as probe:
        return probe.getsockname()[1]
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]
