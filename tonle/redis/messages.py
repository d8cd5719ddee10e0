"""What is kept in Redis, and under which keys. All of it can be rebuilt."""

import asyncio
from typing import Any
from urllib.parse import urlsplit

import redis.asyncio
from msgspec import Struct
from redis.asyncio.connection import AbstractConnection
from redis.asyncio.retry import Retry as AsyncRetry
from redis.backoff import NoBackoff
from redis.retry import Retry

from tonle.errors import BadRequest
from tonle.models.backend import DecodingOptions, EncodedSegment, EngineOutput, Failure
from tonle.models.manifest import Manifest

GROUP = "workers"
FIELD = b"m"
# The version of these messages. Processes of different versions do not see each other, so they can share a Redis.
PREFIX = "tonle:2"
WORKERS = f"{PREFIX}:workers"  # a hash of worker id to Announcement

# These are judgements. The fault suite (docs/benchmarks.md) measures the waits that they cause.
HEARTBEAT = 1.0  # seconds between a worker's signs of life
SILENCE = 6.0  # after this long without one, it is taken for dead. Longer than a socket's timeout
KEEP = 600  # seconds for which a key outlives its last use
_TIMEOUTS: dict[str, Any] = {"socket_connect_timeout": 2, "socket_timeout": 4}


class StreamEntry(Struct, array_like=True):
    """A few segments on a stream."""

    sender: str
    number: int
    segments: list[EncodedSegment]
    decoding: DecodingOptions
    lifetime: float  # seconds from the time in the entry's id, which is Redis's: hosts' clocks need not agree


class Answer(Struct, array_like=True):
    """What a worker sends back for an entry: its output, or else an error."""

    number: int
    output: EngineOutput | None
    error: str = ""


class ServedModel(Struct):
    """A model as one worker runs it."""

    manifest: Manifest
    replicas: int
    batch_tokens: int
    device: str
    preparers: int


class TokenizerFiles(Struct):
    """What a sender needs besides the manifest. It is stored once, as it is too large for each announcement."""

    tokenizer: bytes
    controls: list[str]


class Announcement(Struct):
    """What a worker says of itself at each heartbeat. The times are Redis's."""

    started: float
    seen: float
    failures: list[Failure]
    models: list[ServedModel]


def stream_key(fingerprint: str, bulk: bool) -> str:
    return f"{PREFIX}:{'bulk' if bulk else 'interactive'}:{fingerprint}"


def tokenizer_key(fingerprint: str) -> str:
    return f"{PREFIX}:tokenizer:{fingerprint}"


def answers_key(sender: str) -> str:
    return f"{PREFIX}:answers:{sender}"


class _KeepsCancellations(AbstractConnection):
    """redis-py sends under asyncio.wait_for, which in Python 3.11 loses a cancellation that comes as the send ends."""

    async def send_packed_command(self, command: Any, check_health: bool = True) -> None:
        task = asyncio.current_task()
        assert task
        cancellations = task.cancelling()
        await super().send_packed_command(command, check_health)
        if task.cancelling() > cancellations:
            await self.disconnect(nowait=True)  # or the next command would read this one's reply
            raise asyncio.CancelledError


def connect(url: str, **settings: Any) -> Any:
    """A client that fails fast. Its one retry replaces a connection that a restart of Redis has closed."""
    try:
        client = redis.asyncio.from_url(url, protocol=2, retry=AsyncRetry(NoBackoff(), 1), **_TIMEOUTS, **settings)
    except ValueError as error:
        raise BadRequest("--redis takes a URL such as redis://localhost:6379.") from error
    pool = client.connection_pool  # whose class of connection the URL has chosen
    pool.connection_class = type("Connection", (_KeepsCancellations, pool.connection_class), {})
    return client


def connect_blocking(url: str) -> redis.Redis:
    """The same for RQ, which is not asynchronous."""
    return redis.Redis.from_url(url, retry=Retry(NoBackoff(), 1), **_TIMEOUTS)


def address(url: str) -> str:
    """Where Redis is, without its password."""
    parts = urlsplit(url)
    return parts.netloc.rpartition("@")[2] or parts.path


def entry_time(entry_id: bytes) -> float:
    """When Redis took an entry, in seconds. Its id starts with that time in milliseconds."""
    return int(entry_id.partition(b"-")[0]) / 1000


async def redis_time(client: Any) -> float:
    seconds, microseconds = await client.time()
    return float(seconds + microseconds / 1e6)
