"""What stands before Streamlit: the Host and Origin checks, the sign-in and the content policy."""

from collections.abc import Collection
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.middleware import Middleware
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from kg.language import t
from ui.explorer.sign_in import SignIn, refuse

LOOPBACK_NAMES = ("localhost", "127.0.0.1", "::1")

#: With this policy the browser itself refuses any request to another host, and any framing of the page.
_POLICY = (
    "default-src 'self' blob: data: 'unsafe-inline' 'wasm-unsafe-eval'; "
    "form-action 'self'; base-uri 'self'; frame-ancestors 'none'"
)


def middleware(hosts: Collection[str], password: str | None) -> list[Middleware]:
    """The layers, outermost first."""
    sign_in = [Middleware(SignIn, password=password)] if password else []
    return [Middleware(_SameSite, hosts=hosts), *sign_in]


class _SameSite:
    """Refuses other sites' requests.

    Streamlit's own checks cover only its socket, let in pages from other ports of this machine, and ask a
    service on the internet for this machine's address whenever they meet an unknown Origin.
    """

    def __init__(self, app: ASGIApp, hosts: Collection[str]) -> None:
        self._app = app
        self._hosts = {host.lower() for host in hosts}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_policy(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message)["Content-Security-Policy"] = _POLICY
            await send(message)

        if scope["type"] == "lifespan" or self._is_ours(Headers(scope=scope)):
            await self._app(scope, receive, send_with_policy)
        else:
            advice = t("The explorer does not answer to this name or site. See `kg ui --allow-host`.")
            await refuse(PlainTextResponse(advice, 403), scope, receive, send)

    def _is_ours(self, headers: Headers) -> bool:
        host, origin = headers.get("host", ""), headers.get("origin")
        try:
            known = urlsplit(f"//{host}").hostname in self._hosts
            return known and (origin is None or urlsplit(origin).netloc == host)
        except ValueError:
            return False
