"""The driver, with its failures turned into one line each."""

import math
import re
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import wraps
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import neo4j
from neo4j import exceptions

import cypher
from kg.errors import ServerError, StoreError
from kg.language import t
from kg.server import folders, integrity
from kg.server.java import alive
from kg.server.local import LocalServer
from kg.server.receipt import Receipt, transaction_number
from kg.workspace import external_address

T = TypeVar("T")

_LOST = (exceptions.ServiceUnavailable, exceptions.SessionExpired)
#: Our statements use Cypher that came with this release.
_OLDEST = (5, 24)


class TimedOutError(StoreError):
    """A transaction ran past its own timeout, or else the server's."""


class Mark(NamedTuple):
    """One start of the local server, and Neo4j's number for its last commit."""

    server: tuple[int, float]
    transaction: int


class Store:
    """A workspace's Neo4j: the user's own server, or else the local one, which is started when needed."""

    def __init__(self, home: Path) -> None:
        self.home = home
        self._external = external_address()
        self._local = LocalServer(home)
        #: Set while the writers' lock is held. Every write ends with it; it raises if the lock is lost.
        self.fence: Callable[[neo4j.ManagedTransaction], None] | None = None
        #: Held with the writers' lock, so that the threads that share this store have one fence at a time.
        self.turn = threading.Lock()
        self._open()

    def close(self) -> None:
        self._driver.close()

    @property
    def is_built_in(self) -> bool:
        return not self._external

    @contextmanager
    def replaced(self, staged: Path) -> Iterator[None]:
        """Under the writers' lock, go on with the graph of ``staged``. See ``LocalServer.trying``.

        The restart ends the writers' lock, and the server's own lock stands in for it.
        """
        with self._local.trying(staged):
            self.close()
            self._open()
            self.fence = lambda _: None
            yield

    def read(self, statement: str, /, **parameters: Any) -> list[neo4j.Record]:
        """The rows of one of our own statements, run in a read transaction."""
        return self.transact(lambda tx: list(tx.run(statement, parameters)))

    def write(self, statement: str, /, **parameters: Any) -> list[neo4j.Record]:
        """The rows of one of our own statements, run in a write transaction."""
        return self.transact(lambda tx: list(tx.run(statement, parameters)), write=True)

    def transact(self, work: Callable[[neo4j.ManagedTransaction], T], *, write: bool = False) -> T:
        """Run ``work`` in one transaction. It is run again after a failure that left nothing committed."""

        @wraps(work)  # the driver reads a timeout off the function
        def fenced(tx: neo4j.ManagedTransaction) -> T:
            result = work(tx)
            if write and (fence := self.fence):
                fence(tx)
            return result

        with self.explained():
            try:
                result = self._attempt(fenced, write)
            except _LOST as error:
                # A quiet restart of the server would lose the writers' lock.
                if self._external or self.fence or isinstance(error, exceptions.IncompleteCommit):
                    raise
                self.close()
                self._open()
                result = self._attempt(fenced, write)
        # The holder of the writers' lock keeps one receipt, for all its writes.
        if write and not self.fence:
            self.keep_receipt()
        return result

    def keep_receipt(self) -> None:
        """Note how far the local server's commits have come, so that its next start can be checked."""
        if not self._server:
            return
        # The commit stands whatever happens here, and an older receipt is still true.
        with suppress(OSError, exceptions.DriverError, exceptions.Neo4jError), self._local.locked():
            if alive(self._server):
                with self._driver.session(database=self.address.database) as session:
                    Receipt.of(session).write(self.home / folders.RECEIPT)

    def mark(self) -> Mark | None:
        """What changes with each commit by any client, and with each start of the local server.

        None for the user's own server, which may be a cluster, or be restored without our knowing.
        """
        if self._external:
            return None
        self.read("RETURN 1")
        # Even a read ends with a bookmark, which names the last transaction that was committed.
        bookmarks = self._driver.execute_query_bookmark_manager.get_bookmarks()
        if not (server := self._server) or not bookmarks:
            return None
        return Mark((server.pid, server.create_time()), max(map(transaction_number, bookmarks)))

    def transaction_room(self) -> float:
        """The bytes that the local server lets transactions hold. The user's own server is not asked."""
        setting = "" if self._external else self.read(cypher.statement("store/transaction_room"))[0]["value"]
        size = re.fullmatch(r"([\d.]+)([MG])iB", setting)
        return float(size[1]) * 2 ** {"M": 20, "G": 30}[size[2]] if size else math.inf

    def session(self) -> neo4j.Session:
        # Another program may have a dead server's port by now, and must not be sent the password.
        if self._server and not alive(self._server):
            raise exceptions.ServiceUnavailable(t("The server has stopped."))
        # The shared bookmarks let a cluster's readers see what this process has written.
        bookmarks = self._driver.execute_query_bookmark_manager
        return self._driver.session(
            database=self.address.database,
            bookmark_manager=bookmarks,
        )

    @contextmanager
    def explained(self) -> Iterator[None]:
        """Raise the server's own troubles as our errors. A faulty statement's error passes through."""
        uri = self.address.uri
        try:
            yield
        except exceptions.AuthError as error:
            raise ServerError(self._refusal()) from error
        except _LOST as error:
            advice = (
                t("Start it, or unset NEO4J_URI to use the built-in one")
                if self._external
                else t("Run this again")
            )
            raise ServerError(
                t("Neo4j at {uri} does not answer. {advice}.", uri=uri, advice=advice)
            ) from error
        except exceptions.Neo4jError as error:
            code = error.code or ""
            if code.endswith("AuthenticationRateLimit"):
                raise ServerError(self._refusal()) from error
            if code.endswith("DatabaseNotFound"):
                raise ServerError(
                    t(
                        "Neo4j at {uri} has no database {database!r}. Check NEO4J_DATABASE.",
                        uri=uri,
                        database=self.address.database,
                    )
                ) from error
            if "OutOfMemory" in code or "MemoryLimit" in code:
                raise StoreError(
                    t(
                        "Neo4j ran out of memory. Ask for less, or run `kg db stop` and set KG_HEAP higher "
                        "(say 8g)."
                    )
                ) from error
            if "TransactionTimedOut" in code:
                raise TimedOutError(
                    t(
                        "Neo4j at {uri} ended a transaction that took longer than its "
                        "db.transaction.timeout. Raise that setting and run this again.",
                        uri=uri,
                    )
                ) from error
            if code.endswith((".Terminated", ".LockClientStopped", ".LockAcquisitionTimeout")):
                raise StoreError(
                    t(
                        "Neo4j at {uri} ended a transaction early ({cause}). Run this again.",
                        uri=uri,
                        cause=code.rpartition(".")[2],
                    )
                ) from error
            if isinstance(error, exceptions.ClientError):
                raise
            raise ServerError(
                t(
                    "Neo4j at {uri} failed: {message} Check that its disk has room, restart it (`kg db "
                    "stop` for the built-in one) and run this again.",
                    uri=uri,
                    message=" ".join(str(error.message).split())[:300],
                )
            ) from error

    def _attempt(self, work: Callable[[neo4j.ManagedTransaction], T], write: bool, tries: int = 5) -> T:
        try:
            with self.session() as session:
                return session.execute_write(work) if write else session.execute_read(work)
        except exceptions.TransientError as error:
            if tries == 1 or "Deadlock" not in (error.code or ""):
                raise
            return self._attempt(work, write, tries - 1)

    def _open(self) -> None:
        self.address = self._external or self._local.start()
        self._server = None if self._external else self._local.process()
        #: Whether this connection has seen to our indexes.
        self.indexed = False
        try:
            if not self.address.uri.startswith(("bolt", "neo4j")):
                raise ValueError("not a Bolt address")
            self._driver = neo4j.GraphDatabase.driver(
                self.address.uri,
                auth=(self.address.username, self.address.password),
                connection_timeout=10,
                # A cluster may be electing a leader. The local server is started again instead.
                max_transaction_retry_time=15 if self._external else 0,
                notifications_min_severity="OFF",
                telemetry_disabled=True,
            )
        except (exceptions.ConfigurationError, ValueError) as error:
            raise ServerError(
                t(
                    "NEO4J_URI {uri!r} is not a usable address. Write it like neo4j://localhost:7687.",
                    uri=self.address.uri,
                )
            ) from error
        with self.explained():
            self._require_version()

    def _require_version(self) -> None:
        try:
            agent = self._driver.get_server_info().agent
        except exceptions.ConfigurationError as error:
            # The driver cannot ask such a server to leave out its notifications.
            raise self._too_old(t("older than 5.7")) from error
        version = re.match(r"Neo4j/(\d+)\.(\d+)", agent)
        if version and (int(version[1]), int(version[2])) < _OLDEST:
            raise self._too_old(t("version {major}.{minor}", major=version[1], minor=version[2]))

    def _too_old(self, version: str) -> ServerError:
        self.close()
        return ServerError(
            t(
                "Neo4j at {uri} is {version}, and creditgraph needs {major}.{minor} or later. "
                "Upgrade it, or unset NEO4J_URI to use the built-in one.",
                uri=self.address.uri,
                version=version,
                major=_OLDEST[0],
                minor=_OLDEST[1],
            )
        )

    def _refusal(self) -> str:
        if not self._external:
            return integrity.wrong_password(self.home)
        return t(
            "Neo4j at {uri} refused the password of {username!r}. Check NEO4J_USERNAME and NEO4J_PASSWORD.",
            uri=self.address.uri,
            username=self.address.username,
        )
