"""Errors in markup, which is read both from requests and from files."""

from collections.abc import Iterator
from contextlib import contextmanager

from tonle.errors import BadRequest, Unreadable


@contextmanager
def as_unreadable(file_name: str) -> Iterator[None]:
    """Report bad markup as a fault of this file, and not of the request."""
    try:
        yield
    except BadRequest as error:
        raise Unreadable(f"{file_name}: {error}") from None
