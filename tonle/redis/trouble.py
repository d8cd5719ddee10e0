"""Why Redis cannot be used, in words for replies and logs.

An error's own text is never shown, but for a failure to connect: it may quote the command, and so users' text.
"""

import logging
import re
import time

from redis import exceptions
from redis.exceptions import RedisError, ResponseError

from tonle.redis.messages import HEARTBEAT, address

log = logging.getLogger(__name__)

# These are judgements.
_LAPSE = 1.5 * HEARTBEAT  # seconds without an error, after which it is over. Each process tries at every heartbeat
_LASTING = 2 * HEARTBEAT  # seconds of refusals, after which they are no passing trouble
_LOG_PAUSE = 60.0  # seconds before the same cause is logged again

_UNREACHABLE = "cannot be reached. Check that it runs, and the address in --redis."
_NEEDS_PASSWORD = "needs a password. Give it in --redis, as redis://:PASSWORD@HOST:PORT."
_IS_CLUSTER = "is part of a cluster, which Tonle cannot use. Give --redis a single server."
_IS_REPLICA = "is a read-only replica. Give --redis the primary's address."
# By the words with which Redis's reply begins. The first that fits is taken, and these go before the classes.
_BY_REPLY = {
    "Authentication required": _NEEDS_PASSWORD,
    "Protocol error: unauthenticated": _NEEDS_PASSWORD,
    "UNBLOCKED force unblock": _IS_REPLICA,  # to a waiting read, as it becomes one
    "AUTH <password> called without": "has no password, but was given one. Remove it from --redis.",
    "MISCONF": "cannot save to its disk, and so refuses writes. Free its disk, or turn its saving off.",
    "NOREPLICAS": "refuses writes, as it has too few replicas. Start them, or lower its min-replicas-to-write.",
    "BUSY ": "is busy with a script. Wait for it, or end it with SCRIPT KILL.",
    "DENIED": "is in protected mode, and refuses other hosts. Give it a password.",
    "DB index is out of range": "has no database of the number in --redis. Leave the number out.",
    "WRONGTYPE": "holds another program's data under a key that begins with tonle:. Delete that key.",
    "unknown command": "lacks a command that Tonle needs. Use Redis 7 or Valkey, with no command renamed.",
}
_BY_CLASS: dict[type[RedisError], str] = {
    exceptions.AuthenticationError: "refused the user name or password. Correct them in --redis.",
    exceptions.OutOfMemoryError: "is full: it has reached its maxmemory. Raise that limit, or free some of its memory.",
    exceptions.ReadOnlyError: _IS_REPLICA,
    exceptions.MasterDownError: _IS_REPLICA,
    exceptions.BusyLoadingError: "is still loading its data. Try again shortly.",
    exceptions.MaxClientsReachedError: "has too many clients. Raise its maxclients.",
    exceptions.ClusterDownError: _IS_CLUSTER,
    exceptions.ClusterCrossSlotError: _IS_CLUSTER,
    exceptions.AskError: _IS_CLUSTER,
    exceptions.InvalidResponse: "does not answer as Redis does. Check the port in --redis.",
    exceptions.TimeoutError: "cannot be reached in time. Check that it runs and is not overloaded.",
    exceptions.ConnectionError: _UNREACHABLE,
}
_PIPELINE_NOTE = "of pipeline caused error: "  # redis-py puts the command before this, and Redis's reply after it
_REFUSED_COMMAND = re.compile(r"to run the '(?P<name>[\w|-]+)' command")  # as in 'xadd' or 'xgroup|create'


def explain(error: RedisError, subject: str = "Redis") -> str:
    """The cause of an error and its remedy, as sentences about the subject."""
    reply = str(error).rpartition(_PIPELINE_NOTE)[2]
    if isinstance(error, exceptions.NoPermissionError):
        command = _REFUSED_COMMAND.search(reply)
        refused = f"the command {command['name'].upper()}" if command else "Tonle's keys"
        return f"{subject} does not allow this user {refused}. Grant that in its ACL."
    for start, cause in _BY_REPLY.items():
        if reply.startswith(start):
            return f"{subject} {cause}"
    for kind, cause in _BY_CLASS.items():
        if isinstance(error, kind):
            return f"{subject} {cause}"
    return f"{subject} refused a command ({type(error).__name__}). Its log may say why."


class Trouble:
    """What has lately gone wrong between this process and Redis."""

    def __init__(self, url: str) -> None:
        self._address = address(url)
        self._cause = ""
        self._is_refusal = False
        self._began = 0.0
        self._last_noted = 0.0
        self._logged_at: dict[str, float] = {}  # by cause, of which there are few

    @property
    def cause(self) -> str:
        """Empty if all is well."""
        return self._cause if time.monotonic() - self._last_noted < _LAPSE else ""

    @property
    def lasting_refusal(self) -> str:
        """The cause, if Redis answers but keeps refusing a command. Work would then only wait in vain."""
        return self.cause if self._is_refusal and self._last_noted - self._began >= _LASTING else ""

    def note(self, error: RedisError) -> str:
        """Record an error, log it if it is news, and give its cause."""
        now = time.monotonic()
        is_refusal = isinstance(error, ResponseError)
        if not self.cause or is_refusal != self._is_refusal:
            self._began = now
        self._cause = explain(error, f"Redis at {self._address}")
        self._is_refusal = is_refusal
        self._last_noted = now
        if self._cause not in self._logged_at or now - self._logged_at[self._cause] > _LOG_PAUSE:
            self._logged_at[self._cause] = now
            self._log(error)
        return self._cause

    def _log(self, error: RedisError) -> None:
        if self._cause.endswith(_UNREACHABLE):
            log.error("Cannot reach Redis at %s: %s Trying again.", self._address, error)
        else:
            log.error("%s", self._cause)
