"""A proxy on loopback. It keeps its port while the server behind it comes and goes."""

import asyncio
import ssl
import subprocess
import threading
from contextlib import suppress
from urllib.parse import urlsplit


def self_signed(folder):
    key, certificate = folder / "key.pem", folder / "certificate.pem"
    kind = ["-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=127.0.0.1"]
    subprocess.run(["openssl", "req", *kind, "-keyout", key, "-out", certificate], check=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    return context


class Relay:
    """Passes each connection on, websockets too. With ``tls`` it ends the encryption first."""

    def __init__(self, tls=None):
        self._tls, self._behind = tls, None

    def pass_to(self, url):
        """With None, connections are dropped."""
        self._behind = url and urlsplit(url).port

    def __enter__(self):
        listening = threading.Event()
        self._thread = threading.Thread(target=asyncio.run, args=(self._serve(listening),), daemon=True)
        self._thread.start()
        listening.wait()
        return self

    def __exit__(self, *_):
        self._loop.call_soon_threadsafe(self._done.set)
        self._thread.join()

    async def _serve(self, listening):
        self._loop, self._done = asyncio.get_running_loop(), asyncio.Event()
        server = await asyncio.start_server(self._pass_on, "127.0.0.1", 0, ssl=self._tls)
        self.port = server.sockets[0].getsockname()[1]
        listening.set()
        await self._done.wait()
        server.close()

    async def _pass_on(self, from_client, to_client):
        with suppress(OSError, asyncio.CancelledError):
            if self._behind:
                from_server, to_server = await asyncio.open_connection("127.0.0.1", self._behind)
                await asyncio.gather(_copy(from_client, to_server), _copy(from_server, to_client))
        to_client.close()


async def _copy(reader, writer):
    try:
        while data := await reader.read(65536):
            writer.write(data)
            await writer.drain()
    finally:
        writer.close()
