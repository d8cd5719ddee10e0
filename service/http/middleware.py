"""What surrounds every request: its id, the check of its origin, its metrics and its line in the log."""

import logging
import re
import secrets
import time
from collections.abc import Awaitable, Callable
from typing import Any

import msgspec

from service.http.gateway import Gateway
from service.http.problems import headers_for, problem
from service.logs import request_id
from tonle import metrics
from tonle.errors import Busy, Forbidden

log = logging.getLogger(__name__)
Message = dict[str, Any]
Send = Callable[[Message], Awaitable[None]]

_ID = re.compile(r"[\w.-]{1,64}", re.ASCII)
_METHODS = {"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"}
_TRANSLATE = "/v1/translate"
_PROBES = {"/health", "/health/live", "/health/ready", "/metrics"}
# With keys, which a browser never sends by itself, pages of any origin may call.
_CORS = [(b"access-control-allow-origin", b"*"), (b"access-control-expose-headers", b"*")]
_PREFLIGHT = [
    (b"access-control-allow-methods", b"GET, POST, DELETE"),
    (b"access-control-allow-headers", b"authorization, content-type, idempotency-key, x-request-id"),
]


class RequestMiddleware:
    def __init__(self, app: Any, gateway: Gateway) -> None:
        self._app, self._access, self._check_room = app, gateway.access, gateway.check_room

    async def __call__(self, scope: Message, receive: Any, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)  # type: ignore[no-any-return]
        started, headers, status = time.perf_counter(), dict(scope["headers"]), 500
        given = headers.get(b"x-request-id", b"").decode("latin-1")
        request_id.set(id := given if _ID.fullmatch(given) else secrets.token_hex(8))
        origin, keyed = headers.get(b"origin"), self._access.needs_key
        added = [(b"x-request-id", id.encode()), (b"x-content-type-options", b"nosniff")]
        added += _CORS if origin and keyed else []

        async def respond(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status, message["headers"] = message["status"], [*message.get("headers", ()), *added]
            await send(message)

        try:
            if scope["path"] == _TRANSLATE:
                # Before anything else is done for it, or refusing a flood would take the cores that translate.
                scope["path_template"] = _TRANSLATE
                self._check_room()
            if not keyed and scope["path"] not in _PROBES:
                self._access.check_origin(
                    headers.get(b"host", b"").decode("latin-1"),
                    origin.decode("latin-1") if origin is not None else None,
                )
            if origin and scope["method"] == "OPTIONS":
                await _answer(respond, 204, _PREFLIGHT, b"")
            else:
                await self._app(scope, receive, respond)
        except (Busy, Forbidden) as error:
            told = {"Content-Type": "application/problem+json"} | headers_for(error.status, error)
            body = msgspec.json.encode(problem(error.status, str(error)))
            await _answer(respond, error.status, [(name.lower().encode(), told[name].encode()) for name in told], body)
        finally:
            # The route's pattern and not the path, which is the caller's text.
            route, seconds = scope.get("path_template") or "other", time.perf_counter() - started
            method = scope["method"] if scope["method"] in _METHODS else "other"
            metrics.requests.labels(route, method, status).inc()
            metrics.request_seconds.labels(route).observe(seconds)
            if route not in _PROBES and (status != 429 or "user" in scope):  # a flood is counted, not logged
                caller = scope.get("user")
                fields = {"method": method, "route": route, "status": status, "ms": round(seconds * 1000, 1)}
                log.info("request", extra={"fields": fields | ({"caller": caller.id} if caller else {})})
        return None


async def _answer(send: Send, status: int, headers: list[tuple[bytes, bytes]], body: bytes) -> None:
    await send(
        {"type": "http.response.start", "status": status, "headers": [*headers, (b"content-length", b"%d" % len(body))]}
    )
    await send({"type": "http.response.body", "body": body})
