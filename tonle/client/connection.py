"""Calls to a server, which are repeated while it is busy or away."""

import asyncio
import logging
import random
import time
from collections.abc import Awaitable, Callable
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from math import ceil
from numbers import Integral
from typing import Any, Literal, NamedTuple, TypeVar

import httpx
import msgspec

from tonle import errors
from tonle.errors import BadRequest, Busy, TonleError, Unavailable

log = logging.getLogger(__name__)
T = TypeVar("T")

# These are judgements.
_SILENCE_SECONDS = 150  # after which a call has failed. By default a server answers within 120
_CONNECT_SECONDS = 10
_FIRST_PAUSE = 0.5  # seconds, where the server names none. Each next one is twice as long
_LONGEST_PAUSE = 8
_JITTER = 0.25  # of a pause, added so that callers who were refused together do not come back together

_KINDS = (
    *(errors.BadRequest, errors.Unauthorized, errors.Forbidden, errors.NotFound, errors.TooSlow, errors.Conflict),
    *(errors.TooLarge, errors.Unreadable, errors.TimedOut, errors.DiskFull, Busy, Unavailable),
)
_ERRORS: dict[int, type[TonleError]] = {kind.status: kind for kind in _KINDS}
_ERRORS[httpx.codes.BAD_GATEWAY] = Unavailable  # from a proxy, while the server restarts


class Address(NamedTuple):
    url: str
    key: str | None = None
    is_private: bool = False  # a server that this program has started


class _Problem(msgspec.Struct):
    detail: str


class Connection:
    def __init__(self, address: Address, patience: float) -> None:
        """`patience` is the seconds for which a call is repeated."""
        if address.key and not (address.key.isascii() and address.key.isprintable()):
            raise BadRequest("The key has a character that no key has. Copy it again.")
        self.address = address
        self._patience = patience
        self._has_answered = False
        self._is_closed = False
        # A client belongs to its event loop, and a forked process has a new loop. The old client must stay unused.
        self._clients: dict[asyncio.AbstractEventLoop, httpx.AsyncClient] = {}

    async def call(self, method: str, path: str, kind: type[T], **settings: Any) -> T:
        """Send a request, again if need be, and decode its reply."""
        return self.decode(await self.patiently(lambda: self.send(method, path, **settings)), kind)

    async def patiently(self, attempt: Callable[[], Awaitable[T]]) -> T:
        """Repeat an attempt while the server is busy or away, after the pause that it asks for."""
        deadline = None
        own_pause = _FIRST_PAUSE
        while True:
            try:
                return await attempt()
            except (Busy, Unavailable) as error:
                deadline = deadline or time.monotonic() + self._patience
                pause = max(error.retry_after, own_pause)
                if not self._may_pass(error) or time.monotonic() + pause > deadline:
                    raise
                log.info("Trying again in %g s. %s", pause, error)
            await asyncio.sleep(pause * (1 + _JITTER * random.random()))
            own_pause = min(2 * own_pause, _LONGEST_PAUSE)

    async def send(self, method: str, path: str, stream: bool = False, **settings: Any) -> httpx.Response:
        """Send a request once. A failure that may pass raises Busy or Unavailable."""
        try:
            client = self._client()
            response = await client.send(client.build_request(method, f"v1/{path}", **settings), stream=stream)
            self._has_answered = True
            if response.is_success:
                return response
            await response.aread()
        except httpx.HTTPError as error:
            raise self.unreachable(error) from error
        except httpx.InvalidURL as error:
            raise BadRequest(f"{self.address.url} is not a URL ({error}).") from None
        raise self._error_of(response)

    def decode(self, response: httpx.Response, kind: type[T]) -> T:
        try:
            return msgspec.json.decode(response.content, type=kind)
        except msgspec.DecodeError:
            raise TonleError(self._not_tonle(response)) from None

    def unreachable(self, error: httpx.HTTPError) -> Unavailable:
        if self.address.is_private:
            return Unavailable("The process that holds the model has stopped. Start again.")
        return Unavailable(f"Cannot reach {self.address.url} ({str(error) or type(error).__name__}). Check the URL.")

    async def close(self) -> None:
        self._is_closed = True
        if client := self._clients.pop(asyncio.get_running_loop(), None):
            await client.aclose()

    def _client(self) -> httpx.AsyncClient:
        if self._is_closed:
            raise TonleError("This translator has been closed. Take all results before its `with` block ends.")
        loop = asyncio.get_running_loop()
        if loop not in self._clients:
            url, key, is_private = self.address
            self._clients[loop] = httpx.AsyncClient(
                base_url=url if "://" in url else f"http://{url}",
                headers={"Authorization": f"Bearer {key}"} if key else {},
                timeout=httpx.Timeout(None if is_private else _SILENCE_SECONDS, connect=_CONNECT_SECONDS, pool=None),
                trust_env=not is_private,  # a private server's text must not go through a proxy
                verify=not is_private,  # it has no TLS, and loading the certificates takes a while
            )
        return self._clients[loop]

    def _may_pass(self, error: TonleError) -> bool:
        """A URL that has never answered is likely to be wrong, and nobody restarts a private server."""
        return isinstance(error, Busy) or (self._has_answered and not self.address.is_private)

    def _error_of(self, response: httpx.Response) -> TonleError:
        try:
            detail = msgspec.json.decode(response.content, type=_Problem).detail
        except msgspec.DecodeError:
            detail = self._not_tonle(response)
        error = _ERRORS.get(response.status_code, TonleError)(detail)
        error.retry_after = _seconds_in(response.headers.get("Retry-After", ""))
        return error

    def _not_tonle(self, response: httpx.Response) -> str:
        return f"{self.address.url} answered {response.status_code}. Check that it is a Tonle server."


def as_json(value: object, order: Literal["sorted"] | None = None) -> bytes:
    try:
        return msgspec.json.encode(value, enc_hook=_as_builtin, order=order)
    except UnicodeEncodeError as error:
        raise BadRequest(f"A text has half of a surrogate pair, {error.object[error.start]!a}. Mend it.") from None


def _as_builtin(value: object) -> object:
    """A string or a whole number of NumPy's, or of another subclass, which msgspec does not take."""
    if isinstance(value, str):
        return str.__str__(value)
    if isinstance(value, Integral):
        return int(value)
    raise TypeError(f"An option cannot be {type(value).__name__}. Give a string, a number, a list or a dict.")


def _seconds_in(retry_after: str) -> int:
    """Read a Retry-After header, in which a proxy may give a date."""
    if retry_after.isdecimal():
        return int(retry_after)
    try:
        return ceil((parsedate_to_datetime(retry_after) - datetime.now(UTC)).total_seconds())
    except (ValueError, TypeError):
        return 0
