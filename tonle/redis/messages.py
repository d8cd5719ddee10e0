"""What is kept in Redis, and under which keys. All of it can be rebuilt."""

import asyncio
from typing import Any, Literal, get_args
from urllib.parse import parse_qs, urlsplit

import redis.asyncio
from msgspec import DecodeError, Raw, Struct
from redis.asyncio.connection import AbstractConnection
from redis.asyncio.retry import Retry as AsyncRetry
from redis.backoff import NoBackoff
from redis.retry import Retry

from tonle.errors import BadRequest
from tonle.models.backend import DecodingOptions, EncodedSegment, EngineOutput
from tonle.models.manifest import FORMAT, Manifest
from tonle.processes.layout import layout_digest

GROUP = "workers"
FIELD = b"m"
UNREADABLE = (DecodeError, UnicodeDecodeError, RecursionError)  # what decoding a message may raise

# A checkpoint has one stream of each kind. Light entries are interactive ones whose owner waits for little else.
StreamKind = Literal["light", "interactive", "bulk"]
STREAM_KINDS: tuple[StreamKind, ...] = get_args(StreamKind)

# These are judgements. The fault suite (docs/benchmarks.md) measures the waits that they cause.
HEARTBEAT = 1.0  # seconds between a worker's signs of life
SILENCE = 6.0  # after this long without one, it is taken for dead. Longer than a socket's timeout
KEEP = 600  # seconds for which a key outlives its last use
_TIMEOUTS: dict[str, Any] = {"socket_connect_timeout": 2, "socket_timeout": 4}


class StreamEntry(Struct, array_like=True, forbid_unknown_fields=True):
    """A few segments on a stream."""

    sender: str
    number: int
    segments: list[EncodedSegment]
    decoding: DecodingOptions
    lifetime: float  # seconds from the time in the entry's id, which is Redis's: hosts' clocks need not agree
    owner: str = ""
    waited: float = 0.0  # seconds, in its sender


class EntryHead(Struct, array_like=True):
    """How every version's entry starts, which is enough to refuse it."""

    sender: str
    number: int


class Answer(Struct, array_like=True, forbid_unknown_fields=True):
    """What a worker sends back for an entry: its output, or else an error."""

    number: int
    output: EngineOutput | None
    error: str = ""


class AnswerHead(Struct, array_like=True):
    """How every version's answer starts, which is enough to tell its caller."""

    number: int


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
    """What a worker says of itself at each heartbeat. The times are Redis's.

    Every version reads it, so fields may only be added, with defaults. Each model and failure is decoded on its own.
    """

    started: float
    seen: float
    failures: list[Raw]  # each a Failure
    models: list[Raw] = []  # each a ServedModel
    protocol: str = ""
    offers: list[Raw] = []  # the models of a 0.1.0 worker


# A field that one side does not know would be ignored, and the answer be wrong. So any change to the fields of the
# work's messages gives another protocol, with keys of its own. Raise the number if only their meaning changes.
PROTOCOL = layout_digest((StreamEntry, Answer, TokenizerFiles), salt=f"2 {FORMAT}")
PREFIX = f"tonle:{PROTOCOL}"
# Hashes of worker id to Announcement. All protocols share the first. 0.1.0 keeps its own, and could not read ours.
WORKERS = "tonle:2:workers"
FIRST_RELEASE_WORKERS = "tonle:workers"


def stream_key(fingerprint: str, kind: StreamKind) -> str:
    return f"{PREFIX}:{kind}:{fingerprint}"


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
        _check_password(url)
        client = redis.asyncio.from_url(url, protocol=2, retry=AsyncRetry(NoBackoff(), 1), **_TIMEOUTS, **settings)
    except ValueError:
        raise BadRequest(
            "--redis takes a URL such as redis://localhost:6379 or redis://:PASSWORD@HOST:6379. "
            "In a password, write / as %2F, ? as %3F, # as %23, [ as %5B and ] as %5D."
        ) from None  # the error may quote the password
    pool = client.connection_pool  # whose class of connection the URL has chosen
    pool.connection_class = type("Connection", (_KeepsCancellations, pool.connection_class), {})
    return client


def _check_password(url: str) -> None:
    """Raise ValueError if a sign in the password has ended the URL's host early. Part of it would be shown as that."""
    parts = urlsplit(url)
    rest = parts.path + parts.fragment
    if "password" not in parse_qs(parts.query):
        rest += parts.query
    if parts.scheme != "unix" and "@" in rest:
        raise ValueError("the password is not percent-encoded")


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
