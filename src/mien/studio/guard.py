"""Who may use the server.

A page on any site can send requests to this machine, and by pointing its own name at 127.0.0.1
can read the answers too. So both the Host and the Origin of every request are checked.
"""

import ipaddress
import re
import secrets
from dataclasses import dataclass, field
from typing import Self

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from mien.errors import UsageError

_AUTHORITY = r"(\[[0-9a-f:.]+\]|[a-z0-9._-]+)(?::([0-9]{1,5}))?"
_POLICY = (
    "default-src 'self'; img-src 'self' blob: data:; media-src 'self' blob:; "
    "frame-ancestors 'none'; base-uri 'none'; form-action 'self'"
)
# Swagger UI is started by a script in its page.
_DOCS_POLICY = f"{_POLICY}; script-src 'self' 'unsafe-inline'; style-src 'self' 'unsafe-inline'"


def is_loopback(host: str) -> bool:
    try:
        return host.lower() == "localhost" or ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return False


def _is_api(path: str) -> bool:
    return path == "/health" or path.startswith("/v1/")


@dataclass(frozen=True)
class Access:
    local: bool = True  # it listens on loopback, and so answers to no other name
    token: str | None = field(default=None, repr=False)
    origins: frozenset[str] = frozenset()

    @classmethod
    def checked(cls, host: str, token: str | None, origins: list[str]) -> Self:
        if token is None and not is_loopback(host):
            raise UsageError("Other machines could reach that --host. Add --token with a secret.")
        if token is not None and not re.fullmatch(r"[!-~]+", token):
            raise UsageError("A token is made of ASCII letters, digits and signs, with no spaces.")
        return cls(is_loopback(host), token, frozenset(map(_origin, origins)))


def _origin(url: str) -> str:
    """The site as a browser names it."""
    if not (found := re.fullmatch(rf"([a-z][a-z0-9+.-]*)://{_AUTHORITY}/?", url.lower())):
        raise UsageError(f"{url!r} is not an origin. Name one site, as in http://localhost:3000.")
    scheme, host, port = found.groups()
    usual = port is None or (scheme, port) in (("http", "80"), ("https", "443"))
    return f"{scheme}://{host}" if usual else f"{scheme}://{host}:{port}"


class Guard:
    def __init__(self, app: ASGIApp, access: Access) -> None:
        self._app, self._access = app, access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._app(scope, receive, send)
        request = HTTPConnection(scope)

        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(self._headers(request))
            await send(message)

        answer = self._refusal(request) or self._preflight(request) or self._sign_in(request)
        await (answer or self._app)(scope, receive, with_headers)

    def _is_guest(self, request: HTTPConnection) -> bool:
        """An allowed site gets the API, and never the recorded examples."""
        return request.headers.get("origin") in self._access.origins and _is_api(
            request.scope["path"]
        )

    def _refusal(self, request: HTTPConnection) -> Response | None:
        headers = request.headers
        host, origin = headers.get("host", "").lower(), headers.get("origin")
        named = re.fullmatch(_AUTHORITY, host)
        if not named or (self._access.local and not is_loopback(named[1])):
            return _error(403, "This Host is foreign. Use 127.0.0.1 or localhost.")
        if origin is None:
            # A picture or script that another site embeds brings no Origin.
            own = headers.get("sec-fetch-site", "none") in ("none", "same-origin")
            own |= headers.get("sec-fetch-dest") == "document"
        else:
            own = origin in (f"http://{host}", f"https://{host}")
        if not (own or self._is_guest(request)):
            return _error(403, "This Origin is foreign. Start mien studio with --allow-origin.")
        return None

    def _preflight(self, request: HTTPConnection) -> Response | None:
        if request.scope.get("method") != "OPTIONS" or not self._is_guest(request):
            return None
        allowed = {
            "Access-Control-Allow-Methods": "GET, POST",
            "Access-Control-Allow-Headers": "Authorization, Content-Type",
            "Access-Control-Max-Age": "600",
        }
        return Response(status_code=204, headers=allowed)

    def _sign_in(self, request: HTTPConnection) -> Response | None:
        token, path = self._access.token, request.scope["path"]
        if token is None or path == "/health":
            return None
        cookie = f"mien-token-{(request.scope.get('server') or ('', 0))[1]}"
        kind, _, bearer = request.headers.get("authorization", "").partition(" ")
        in_query = request.query_params.get("token")
        offered = in_query or (bearer if kind.lower() == "bearer" else request.cookies.get(cookie))
        if not secrets.compare_digest((offered or "").encode(errors="replace"), token.encode()):
            problem = "The token is missing or wrong. Send it as a Bearer token, or as ?token=."
            return _error(401, problem, {"WWW-Authenticate": "Bearer"})
        if not (in_query and path in ("/", "/docs") and request.scope["type"] == "http"):
            return None
        # The page's own requests then bring it, and the address bar does not show it.
        onward = RedirectResponse(path, 303)
        onward.set_cookie(cookie, token, httponly=True)
        return onward

    def _headers(self, request: HTTPConnection) -> dict[str, str]:
        headers = {
            "Content-Security-Policy": _DOCS_POLICY
            if request.scope["path"] == "/docs"
            else _POLICY,
            "Cross-Origin-Resource-Policy": "same-origin",
            "X-Content-Type-Options": "nosniff",
            "Referrer-Policy": "same-origin",
            "Cache-Control": "no-store",  # so that no face outlives its deletion in a cache
        }
        if self._is_guest(request):
            headers["Access-Control-Allow-Origin"] = request.headers["origin"]
        return headers


def _error(status: int, detail: str, headers: dict[str, str] | None = None) -> Response:
    return JSONResponse({"detail": detail}, status, headers)
