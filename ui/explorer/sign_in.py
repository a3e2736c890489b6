"""The sign-in. It lasts twelve hours, until its user signs out, or until the explorer stops."""

import asyncio
import hmac
import secrets
from time import time
from urllib.parse import parse_qs

from jinja2 import Template
from starlette.requests import HTTPConnection, Request
from starlette.responses import HTMLResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from kg.language import speaking, t
from ui.explorer.assets import asset
from ui.explorer.languages import LANGUAGES, chosen_language

SIGN_OUT = "/sign-out"
_HEALTH = "/_stcore/health"
_LONGEST_FORM = 4096
_SECONDS = 12 * 3600
_POLICY_VIOLATION = 1008


async def refuse(response: Response, scope: Scope, receive: Receive, send: Send) -> None:
    await (response if scope["type"] == "http" else WebSocketClose(_POLICY_VIOLATION))(scope, receive, send)


class SignIn:
    """Shows the sign-in form in place of any address, and returns there once the password is right."""

    def __init__(self, app: ASGIApp, password: str) -> None:
        self._app = app
        self._password = password.encode()
        self._one_guess = asyncio.Lock()
        # Cookies ignore ports, so two explorers on one machine each need a name of their own.
        self._cookie = f"kg_{secrets.token_hex(4)}"
        #: When each sign-in ends, by the ticket in its cookie.
        self._ends: dict[str, float] = {}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan" or scope["path"] == _HEALTH:
            await self._app(scope, receive, send)
            return
        visit = HTTPConnection(scope)
        ticket = visit.cookies.get(self._cookie, "")
        is_posted = scope.get("method") == "POST"
        if is_posted and scope["path"] == SIGN_OUT:
            self._ends.pop(ticket, None)
            await RedirectResponse(f"/?{visit.url.query}", 303)(scope, receive, send)
        elif is_posted and not self._is_good(ticket):
            await (await self._judge(Request(scope, receive)))(scope, receive, send)
        elif is_posted and not scope["path"].startswith("/_stcore/"):
            # The form was still open in a second tab.
            await _same_view(visit)(scope, receive, send)
        elif self._is_good(ticket):
            await self._app(scope, self._while_good(ticket, receive), send)
        else:
            await refuse(_form(visit), scope, receive, send)

    def _is_good(self, ticket: str) -> bool:
        return time() < self._ends.get(ticket, 0)

    def _while_good(self, ticket: str, receive: Receive) -> Receive:
        """An open page speaks over one socket, which would otherwise outlast its sign-in."""

        async def checked() -> Message:
            message = await receive()
            if message["type"] == "websocket.receive" and not self._is_good(ticket):
                return {"type": "websocket.disconnect", "code": _POLICY_VIOLATION}
            return message

        return checked

    async def _judge(self, request: Request) -> Response:
        if not 0 < int(request.headers.get("content-length", 0)) <= _LONGEST_FORM:
            return _form(request, wrong=True)
        given = parse_qs((await request.body()).decode(errors="replace")).get("password", [""])[0]
        async with self._one_guess:
            if not hmac.compare_digest(given.encode(), self._password):
                await asyncio.sleep(1)
                return _form(request, wrong=True)
        ticket = secrets.token_urlsafe(32)
        self._ends = {other: end for other, end in self._ends.items() if self._is_good(other)}
        self._ends[ticket] = time() + _SECONDS
        response = _same_view(request)
        is_encrypted = request.headers.get("origin", "").startswith("https:")
        response.set_cookie(self._cookie, ticket, max_age=_SECONDS, httponly=True, secure=is_encrypted)
        return response


def _same_view(visit: HTTPConnection) -> Response:
    return RedirectResponse(f"?{visit.url.query}", 303)


def _form(visit: HTTPConnection, *, wrong: bool = False) -> Response:
    reader = chosen_language(visit.query_params.get("lang"), visit.headers.get("accept-language"))
    others = {
        label: f"?{visit.url.include_query_params(lang=name).query}"
        for name, label in LANGUAGES.items()
        if name != reader
    }
    template = Template(asset("sign-in.html"), autoescape=True)
    with speaking(reader):
        page = template.render(t=t, language=reader, other_languages=others, wrong=wrong)
    return HTMLResponse(page, 401, headers={"Cache-Control": "no-store"})
