"""What surrounds every request: its id, the check of its origin, its metrics and its line in the log."""

import asyncio
import logging
import random
import re
import time
from collections.abc import Awaitable, Callable
from typing import Any

import msgspec

from service.http.admission import REQUEST_BYTES
from service.http.gateway import Gateway, secret_in
from service.http.problems import PROBLEM_MEDIA_TYPE, headers_for, problem
from service.logs import request_id
from tonle import metrics
from tonle.errors import Busy, Forbidden, TonleError, Unauthorized

log = logging.getLogger(__name__)
AsgiMessage = dict[str, Any]
Send = Callable[[AsgiMessage], Awaitable[None]]

_ID = re.compile(r"[\w.-]{1,64}", re.ASCII)
_METHODS = {"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"}
_TRANSLATE = "/v1/translate"
_PROBES = {"/health", "/health/live", "/health/ready", "/metrics"}
# Seconds for which a 429 is held back while several keys call. A judgement: a client that asks again at once
# would otherwise fill the event loop with refusals.
_REFUSAL_PAUSE = 0.1
# With keys, which a browser never sends by itself, pages of any origin may call.
_CORS = [(b"access-control-allow-origin", b"*"), (b"access-control-expose-headers", b"*")]
_PREFLIGHT = [
    (b"access-control-allow-methods", b"GET, POST, DELETE"),
    (b"access-control-allow-headers", b"authorization, content-type, idempotency-key, x-request-id"),
]


class RequestMiddleware:
    def __init__(self, app: Any, gateway: Gateway) -> None:
        self._app = app
        self._gateway = gateway

    async def __call__(self, scope: AsgiMessage, receive: Any, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        started = time.perf_counter()
        headers = dict(scope["headers"])
        id = _request_id(headers)
        request_id.set(id)
        from_a_page = bool(headers.get(b"origin"))
        needs_key = self._gateway.access.needs_key
        added_headers = [(b"x-request-id", id.encode()), (b"x-content-type-options", b"nosniff")]
        if from_a_page and needs_key:
            added_headers += _CORS
        status = 500

        async def respond(message: AsgiMessage) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                message["headers"] = [*message.get("headers", ()), *added_headers]
                if status == Busy.status and self._gateway.tenants.are_several:
                    await asyncio.sleep(_REFUSAL_PAUSE)
            await send(message)

        try:
            if scope["path"] == _TRANSLATE and scope["method"] == "POST":
                # Before anything else is done for it, or refusing a flood would take the cores that translate.
                scope["path_template"] = _TRANSLATE
                self._check_room(headers)
            if not needs_key and scope["path"] not in _PROBES:
                self._check_origin(headers)
            if from_a_page and scope["method"] == "OPTIONS":
                await _answer(respond, 204, _PREFLIGHT, b"")
            else:
                await self._app(scope, receive, respond)
        except (Busy, Forbidden, Unauthorized) as error:
            await _refuse(respond, error)
        finally:
            if "intake" in scope:
                scope.pop("intake").release()
            _record(scope, status, time.perf_counter() - started)

    def _check_room(self, headers: dict[bytes, bytes]) -> None:
        """Raise Busy if not even the caller's smallest request would be admitted."""
        work = self._gateway.admission.work
        if work.total + REQUEST_BYTES <= work.limit:
            return  # there is room whatever the key
        key = self._gateway.access.identify(secret_in(headers.get(b"authorization", b"").decode("latin-1")))
        self._gateway.tenants.arrive(key.id)
        work.check(key.id, REQUEST_BYTES)

    def _check_origin(self, headers: dict[bytes, bytes]) -> None:
        host = headers.get(b"host", b"").decode("latin-1")
        origin = headers[b"origin"].decode("latin-1") if b"origin" in headers else None
        self._gateway.access.check_origin(host, origin)


def _request_id(headers: dict[bytes, bytes]) -> str:
    """The caller's own id if it is safe to log, or else a new one."""
    given = headers.get(b"x-request-id", b"").decode("latin-1")
    return given if _ID.fullmatch(given) else random.randbytes(8).hex()


def _record(scope: AsgiMessage, status: int, seconds: float) -> None:
    """Count a request and log it, by its route's pattern and not its path, which is the caller's text."""
    route = scope.get("path_template") or "other"
    method = scope["method"] if scope["method"] in _METHODS else "other"
    metrics.requests.labels(route, method, status).inc()
    metrics.request_seconds.labels(route).observe(seconds)
    caller = scope.get("user")
    part_of_a_flood = status == 429 and not caller
    if route in _PROBES or part_of_a_flood:
        return
    fields = {"method": method, "route": route, "status": status, "ms": round(seconds * 1000, 1)}
    if caller:
        fields["caller"] = caller.id
    log.info("request", extra={"fields": fields})


async def _refuse(send: Send, error: TonleError) -> None:
    headers = {"Content-Type": PROBLEM_MEDIA_TYPE} | headers_for(error.status, error)
    encoded = [(name.lower().encode(), value.encode()) for name, value in headers.items()]
    await _answer(send, error.status, encoded, msgspec.json.encode(problem(error.status, str(error))))


async def _answer(send: Send, status: int, headers: list[tuple[bytes, bytes]], body: bytes) -> None:
    headers = [*headers, (b"content-length", b"%d" % len(body))]
    await send({"type": "http.response.start", "status": status, "headers": headers})
    await send({"type": "http.response.body", "body": body})
