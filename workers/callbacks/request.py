"""One attempt to deliver a callback, and when the next is due. It follows Standard Webhooks (standardwebhooks.com)."""

import asyncio
import hmac
import random
import ssl
import time
from base64 import b64encode
from datetime import UTC, datetime, timedelta
from functools import cache
from http import HTTPStatus
from typing import TYPE_CHECKING, NamedTuple

import msgspec

from tonle.errors import BadRequest
from tonle.storage.jobs.outbox import Message
from tonle.storage.jobs.records import Delivery
from workers.callbacks.hosts import AllowedHosts

if TYPE_CHECKING:
    from httpx import Response

TIMEOUT = 15  # seconds for a whole attempt. The specification recommends 15 to 30
# The specification recommends exponential back-off with jitter, over several days. These judgements make three.
MOST_ATTEMPTS = 30
_FIRST_PAUSE = 2  # seconds
_LONGEST_PAUSE = 4 * 3600
_JITTER = 0.1
_LONGEST_RETRY_AFTER = 9  # digits


class Failure(NamedTuple):
    error: str  # in our own words. Those of the receiver or of httpx may quote the URL
    retry_after: int = 0  # seconds
    is_final: bool = False


async def send(message: Message, secret: bytes, hosts: AllowedHosts) -> Failure | None:
    """Send a callback once. No redirect is followed, and no more of the reply is read than its headers."""
    import httpx  # slow to import, and most servers send no callbacks

    try:
        url = hosts.checked(message.url)
    except BadRequest as error:
        return Failure(str(error))
    body = msgspec.json.encode(message.event)
    headers = _signed_headers(f"msg_{message.event.data.id}", body, secret)
    try:
        # A client of its own, so that no cookie passes from one callback to another.
        async with (
            asyncio.timeout(TIMEOUT),
            httpx.AsyncClient(
                verify=_certificates(), timeout=TIMEOUT, follow_redirects=False, trust_env=False
            ) as client,
            client.stream("POST", url, content=body, headers=headers) as response,
        ):
            return _failure_in(response)
    except (TimeoutError, httpx.TimeoutException):
        return Failure(f"The receiver did not answer within {TIMEOUT} s.")
    except httpx.ConnectError:
        return Failure("The receiver could not be reached. Check its name, its port and any certificate.")
    except (httpx.HTTPError, httpx.InvalidURL, OSError, UnicodeError):
        return Failure("The receiver closed the connection, or its answer was not valid HTTP.")


def after_attempt(before: Delivery, failure: Failure | None) -> Delivery:
    """How a delivery stands after one more attempt."""
    attempts = before.attempts + 1
    if not failure:
        return Delivery(status="delivered", attempts=attempts)
    if failure.is_final or attempts >= MOST_ATTEMPTS:
        return Delivery(status="failed", attempts=attempts, error=failure.error)
    pause = min(max(_FIRST_PAUSE * 2**before.attempts, failure.retry_after), _LONGEST_PAUSE)
    due = datetime.now(UTC) + timedelta(seconds=pause * random.uniform(1, 1 + _JITTER))
    return Delivery(attempts=attempts, error=failure.error, next_attempt_at=due)


def _signed_headers(id: str, body: bytes, secret: bytes) -> dict[str, str]:
    timestamp = str(int(time.time()))
    signature = hmac.digest(secret, f"{id}.{timestamp}.".encode() + body, "sha256")
    return {
        "Content-Type": "application/json",
        "User-Agent": "Tonle",
        "webhook-id": id,
        "webhook-timestamp": timestamp,
        "webhook-signature": f"v1,{b64encode(signature).decode()}",
    }


def _failure_in(response: "Response") -> Failure | None:
    if response.is_success:
        return None
    error = f"The receiver answered {response.status_code}."
    if response.is_redirect:
        error += " Redirects are not followed, so give the final URL."
    asked = response.headers.get("Retry-After", "")
    retry_after = int(asked) if asked.isdecimal() and len(asked) <= _LONGEST_RETRY_AFTER else 0
    return Failure(error, retry_after, is_final=response.status_code == HTTPStatus.GONE)


@cache
def _certificates() -> ssl.SSLContext:
    """The usual authorities, or those of SSL_CERT_FILE. They are slow to load."""
    import httpx

    return httpx.create_ssl_context()
