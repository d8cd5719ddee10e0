"""What every child that opens a user's file does: it caps its memory, and answers with a result or a refusal."""

import os
import resource
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import unquote_to_bytes

import msgspec

from tonle.documents.document import Document
from tonle.errors import TonleError, TooLarge, disk_space
from tonle.processes.lifetime import follow_parent

T = TypeVar("T")


class Accepted(msgspec.Struct, tag=True):
    """Nothing is wrong with the file that can be seen without reading its text."""


class Refusal(msgspec.Struct, tag=True):
    message: str
    status: int  # as its error has


def read_request(kind: type[T]) -> T:
    """Start as a child, and read what the parent asks."""
    follow_parent()
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # NumPy would reserve 40 MB of the memory limit for each core
    os.environ["ARROW_DEFAULT_MEMORY_POOL"] = "system"  # Arrow's own allocator would reserve a gigabyte of it
    os.umask(0o077)
    return read_next_request(kind)


def read_next_request(kind: type[T]) -> T:
    return msgspec.json.decode(sys.stdin.buffer.readline(), type=kind, dec_hook=_decode)


def _decode(kind: type, value: Any) -> Any:
    return Path(os.fsdecode(unquote_to_bytes(value))) if kind is Path else kind(value)


def answer(message: msgspec.Struct) -> None:
    sys.stdout.buffer.write(msgspec.json.encode(message) + b"\n")
    sys.stdout.buffer.flush()


@contextmanager
def capped(document: Document) -> Iterator[None]:
    """Cap this process's memory. If the block fails, answer with a refusal, or exit if the cause is not the file's."""
    memory = document.limits.document_memory_bytes
    with suppress(ValueError):  # a lower limit is already in force, or this system has none
        resource.setrlimit(resource.RLIMIT_AS, (memory, memory))
    try:
        with disk_space():
            yield
    except TonleError as error:
        answer(Refusal(str(error), error.status))
    except MemoryError:
        message = f"{document.name} needs more than the limit of {memory} bytes of memory. Split it."
        answer(Refusal(message, TooLarge.status))
    except Exception as error:
        if not document.path.parent.exists():
            sys.exit(1)  # its job has been deleted, which is no fault
        # Where, but not the error's own words, which may quote the file.
        sys.exit(f"Traceback:\n{''.join(traceback.format_tb(error.__traceback__))}{type(error).__name__}")
