"""What surrounds every request: its id, the check of its origin, its metrics and its line in the log."""

import asyncio
import logging
import random
import re
import time
from collections import Counter
from collections.abc import Awaitable, Callable
from typing import Any

import msgspec

from service.http.admission import REQUEST_BYTES
from service.http.connections import QuickRefusal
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
_TRANSLATE_URL = b"/v1/translate"
_NO_SNIFFING = (b"x-content-type-options", b"nosniff")
_PROBES = {"/health", "/health/live", "/health/ready", "/metrics"}
# Seconds for which a 429 holds up its connection while several keys call. A judgement: a client that asks again at
# once would otherwise fill the event loop with refusals.
_REFUSAL_PAUSE = 0.1
# With keys, which a browser never sends by itself, pages of any origin may call.
_CORS = [(b"access-control-allow-origin", b"*"), (b"access-control-expose-headers", b"*")]
_PREFLIGHT = [
    (b"access-control-allow-methods", b"GET, POST, PUT, PATCH, DELETE"),
    (b"access-control-allow-headers", b"authorization, content-type, idempotency-key, if-match, x-request-id"),
]


class RequestMiddleware:
    def __init__(self, app: Any, gateway: Gateway) -> None:
        self._app = app
        self._gateway = gateway
        self._no_room = _headers_and_body(gateway.admission.work.refusal())
        self._quick_refusals = metrics.requests.labels(_TRANSLATE_URL.decode(), "POST", Busy.status)
        self._arrivals = Counter[bytes]()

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
        added_headers = [(b"x-request-id", id.encode()), _NO_SNIFFING]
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
            if not needs_key and scope["path"] not in _PROBES:
                self._check_origin(headers)
            if from_a_page and scope["method"] == "OPTIONS":
                await _answer(respond, 204, _PREFLIGHT, b"")
            else:
                await self._app(scope, receive, respond)
        except Forbidden as error:
            await _refuse(respond, error)
        finally:
            if "intake" in scope:
                scope.pop("intake").release()
            _record(scope, status, time.perf_counter() - started)

    def quick_refusal(self, url: bytes, header_list: list[tuple[bytes, bytes]]) -> QuickRefusal | None:
        """The answer to a POST for which there is plainly no room, as soon as its headers have been read.

        It takes no task, route or line in the log, or refusing a flood would take the cores that translate.
        """
        gateway = self._gateway
        work = gateway.admission.work
        if url != _TRANSLATE_URL:
            return None
        headers = dict(header_list)
        authorization = headers.get(b"authorization", b"")
        arrivals = self._count_arrival(authorization)
        if work.total + arrivals * REQUEST_BYTES <= work.limit:
            return None
        if b"origin" in headers:
            return None  # a page needs more headers
        try:
            key = gateway.access.identify(secret_in(authorization.decode("latin-1")))
        except Unauthorized:
            return None
        if work.has_room(key.id, REQUEST_BYTES, arrivals):
            return None
        gateway.tenants.note(key.id)
        self._quick_refusals.inc()
        answer = b"x-request-id: %b\r\n%b" % (_request_id(headers).encode(), self._no_room)
        return QuickRefusal(answer, _REFUSAL_PAUSE if gateway.tenants.are_several else 0)

    def _count_arrival(self, authorization: bytes) -> int:
        """How many of a key's requests have come in this turn of the loop, with this one.

        They take their room only in the next turn. Uncounted, a thousand could pass on the room for one, and refusing
        those the slow way would make the next turn longer still.
        """
        if not self._arrivals:
            asyncio.get_running_loop().call_soon(self._arrivals.clear)
        self._arrivals[authorization] += 1
        return self._arrivals[authorization]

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
    if route in _PROBES:
        return
    fields = {"method": method, "route": route, "status": status, "ms": round(seconds * 1000, 1)}
    if caller:
        fields["caller"] = caller.id
    log.info("request", extra={"fields": fields})


async def _refuse(send: Send, error: TonleError) -> None:
    await _answer(send, error.status, *_as_problem(error))


def _as_problem(error: TonleError) -> tuple[list[tuple[bytes, bytes]], bytes]:
    """The headers and the body that answer an error."""
    headers = {"Content-Type": PROBLEM_MEDIA_TYPE} | headers_for(error.status, error)
    encoded = [(name.lower().encode(), value.encode()) for name, value in headers.items()]
    return encoded, msgspec.json.encode(problem(error.status, str(error)))


def _headers_and_body(error: TonleError) -> bytes:
    """An error's answer as HTTP, after its status line."""
    headers, body = _as_problem(error)
    headers += [_NO_SNIFFING, (b"content-length", b"%d" % len(body))]
    return b"".join(b"%b: %b\r\n" % header for header in headers) + b"\r\n" + body


async def _answer(send: Send, status: int, headers: list[tuple[bytes, bytes]], body: bytes) -> None:
    headers = [*headers, (b"content-length", b"%d" % len(body))]
    await send({"type": "http.response.start", "status": status, "headers": headers})
    await send({"type": "http.response.body", "body": body})
