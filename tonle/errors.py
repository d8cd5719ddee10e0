"""Errors meant for users. Each message names the cause and the remedy; `status` is its HTTP status."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager

DISK_FULL = "The data folder's disk is full. Delete finished jobs or free some space; unfinished jobs then go on."


class TonleError(Exception):
    status = 500
    retry_after = 1  # seconds after which a call may be repeated, if it may


class BadRequest(TonleError):
    status = 400


class Unauthorized(TonleError):
    status = 401


class Forbidden(TonleError):
    status = 403


class NotFound(TonleError):
    status = 404


class TooSlow(TonleError):
    """A request that did not arrive in time."""

    status = 408


class TooLarge(TonleError):
    status = 413


class Conflict(TonleError):
    status = 409


class Outdated(TonleError):
    """A change to something that another caller has changed since it was read."""

    status = 412


class Unreadable(TonleError):
    """A file that cannot be translated."""

    status = 422


class Busy(TonleError):
    status = 429

    def __init__(self, message: str, retry_after: int = 1) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class OverQuota(Busy):
    pass


class Unavailable(TonleError):
    """A model, the engine or Redis cannot do the work now. The same request may succeed later."""

    status = 503


class DiskFull(TonleError):
    status = 507


class TimedOut(TonleError):
    status = 504


class ModelError(TonleError):
    """A checkpoint or a model folder cannot be fetched, converted or loaded."""


@contextmanager
def disk_space() -> Iterator[None]:
    """Raise DiskFull for a write that finds no space."""
    try:
        yield
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            raise DiskFull(DISK_FULL) from error
        raise
