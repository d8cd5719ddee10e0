"""The Parquet and Arrow files that are refused: those that are damaged, encrypted or unpack to too much."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import pyarrow as pa

from tonle.documents.document import Document
from tonle.documents.tables.nested import arrays
from tonle.errors import TonleError, TooLarge, Unreadable

# How many times its own size a file may unpack to, where that is over the limit for archives. A judgement.
_USUAL_RATIO = 10
LEAST_VALUE_BYTES = 4  # that a row counts for, as a run of nulls unpacks to nothing. A string's offset takes as much


@contextmanager
def reading(document: Document, kind: str) -> Iterator[None]:
    """Refuse the file if Arrow cannot read it."""
    try:
        yield
    except (MemoryError, TonleError):
        raise
    except (pa.ArrowException, OSError, ValueError) as error:
        cause = str(error).lower()
        if "crypt" in cause:
            raise Unreadable(f"{document.name} is encrypted. Write it again without encryption.") from None
        if isinstance(error, pa.ArrowNotImplementedError):
            problem = f"uses a feature of {kind} that cannot be read"
        else:
            problem = f"is damaged, cut short or not {kind}"
        raise Unreadable(f"{document.name} {problem}. Copy it again, or write it again with pyarrow.") from None


def check_size(document: Document, unpacked: int) -> None:
    limit = max(document.limits.max_unpacked_bytes, _USUAL_RATIO * document.path.stat().st_size)
    if unpacked > limit:
        raise TooLarge(f"{document.name} unpacks to more than the limit of {limit} bytes. Split it.")


def check_batches(document: Document, batches: Iterable[pa.RecordBatch]) -> None:
    """Refuse a file that is unsound or unpacks to too much, before any slow work. Call it within `reading`."""
    unpacked = 0
    for batch in batches:
        own_bytes = batch.get_total_buffer_size() - dictionary_bytes(batch.columns)
        unpacked += max(own_bytes, LEAST_VALUE_BYTES * batch.num_rows)
        check_size(document, unpacked)
        batch.validate(full=True)


def dictionary_bytes(encoded: Iterable[pa.Array]) -> int:
    """The size of the dictionaries in these arrays, which one batch shares with the next."""
    size = 0
    for array in encoded:
        while arrays.is_container(array.type):
            array = array.values
        if pa.types.is_dictionary(array.type):
            size += array.dictionary.get_total_buffer_size()
        elif pa.types.is_struct(array.type):
            size += dictionary_bytes(map(array.field, range(array.type.num_fields)))
    return size
