"""Serve the explorer."""

import os
import socket
import tomllib
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager

from kg.errors import InputError
from kg.language import t
from ui.explorer.assets import asset
from ui.explorer.gate import LOOPBACK_NAMES, middleware

_SHORTEST_PASSWORD = 12


def check_address(host: str, port: int | None) -> None:
    """Refuse an address that is taken, or that others could reach without signing in."""
    password = os.environ.get("KG_UI_PASSWORD", "")
    if 0 < len(password) < _SHORTEST_PASSWORD:
        raise InputError(
            t("KG_UI_PASSWORD is too short. Give it {least} characters or more.", least=_SHORTEST_PASSWORD)
        )
    if not password and host not in LOOPBACK_NAMES:
        raise InputError(
            t("Listening on {host} needs a sign-in. Set a password in KG_UI_PASSWORD.", host=host)
        )
    try:
        socket.create_server(
            (host, port or 0), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        ).close()
    except OSError as error:
        raise InputError(
            t(
                "Cannot listen on {host}, port {port}. Give another --port or --host.",
                host=host,
                port=port or "any",
            )
        ) from error


def serve(host: str, port: int | None, names: Sequence[str], on_ready: Callable[[str], None]) -> None:
    """Serve the workspace ``KG_HOME`` until interrupted, on an address that passed :func:`check_address`.

    Without a ``port``, the first free one from 8501 is taken. ``names`` are further host names to answer to.
    """
    import streamlit as st

    @asynccontextmanager
    async def lifespan(_: st.App) -> AsyncIterator[None]:
        from ui.explorer import worker, workspace

        workspace.warm_up()
        shown = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
        on_ready(f"http://{f'[{shown}]' if ':' in shown else shown}:{st.get_option('server.port')}")
        yield
        worker.stop()

    def page() -> None:
        from ui.explorer.app import main

        main()

    settings = {
        f"{section}.{name}": value
        for section, values in tomllib.loads(asset("streamlit.toml")).items()
        for name, value in values.items()
    }
    settings |= {"server.address": host} | ({} if port is None else {"server.port": port})
    layers = middleware([*LOOPBACK_NAMES, host, *names], os.environ.get("KG_UI_PASSWORD"))
    st.App(page, lifespan=lifespan, middleware=layers).run(config=settings)
