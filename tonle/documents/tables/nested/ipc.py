"""Arrow's own files: the file format, which Feather is, and the stream format, which Hugging Face `datasets` writes.

The result has the source's format, compression and batches. A batch is read whole, so the largest decides the memory.
"""

import struct
from collections.abc import Iterator
from typing import Any, BinaryIO

import pyarrow as pa

from tonle.documents.document import Document
from tonle.documents.tables.nested.batches import BatchTranslator, check_batches, reading
from tonle.errors import Unreadable
from tonle.text.units.unit import Translate

_FILE_START = b"ARROW1\0\0"  # a stream follows it
_FEATHER_1_START = b"FEA1"
_READ_OPTIONS = pa.ipc.IpcReadOptions(use_threads=False)  # each thread would reserve some of the memory limit
# The numbers of fields and codecs in Arrow's Message.fbs.
_MESSAGE_HEADER = 2
_BATCH_COMPRESSION = 3
_COMPRESSION_CODEC = 0
_CODECS = ("lz4", "zstd")


class _Source:
    def __init__(self, document: Document, file: pa.NativeFile) -> None:
        self._document = document
        self._file = file
        start = file.read(len(_FILE_START))
        if start.startswith(_FEATHER_1_START):
            raise Unreadable(f"{document.name} is in Feather's first format. Write it again as version 2.")
        self.is_stream = start != _FILE_START
        reader = self._open()
        self.schema = reader.schema
        self.footer_notes = None if self.is_stream else reader.metadata

    def _open(self) -> Any:
        self._file.seek(0)
        open_reader = pa.ipc.open_stream if self.is_stream else pa.ipc.open_file
        return open_reader(self._file, options=_READ_OPTIONS)

    def batches_with_notes(self) -> Iterator[tuple[pa.RecordBatch, Any]]:
        with reading(self._document, "Arrow"):
            reader = self._open()
            if not self.is_stream:
                yield from map(reader.get_batch_with_custom_metadata, range(reader.num_record_batches))
                return
            yield from reader.iter_batches_with_custom_metadata()
            if self._file.read(1):
                raise Unreadable(f"{self._document.name} has more after the end of its stream. Send each on its own.")

    def batches(self) -> Iterator[pa.RecordBatch]:
        return (batch for batch, _ in self.batches_with_notes())

    def compression(self) -> str | None:
        """The codec of the first batch, which pyarrow does not tell."""
        self._file.seek(0 if self.is_stream else len(_FILE_START))
        try:
            for message in pa.ipc.MessageReader.open_stream(self._file):
                if message.type == "record batch":
                    return _codec(message.metadata.to_pybytes())
        except (pa.ArrowException, OSError):
            pass  # a file's batches are found through its footer, so what lies between them may be no stream
        return None


def _codec(message: bytes) -> str | None:
    """Read a batch's codec from its message, which is a FlatBuffer that Arrow has verified."""

    def number(kind: str, position: int) -> int:
        return int(struct.unpack_from(kind, message, position)[0])

    def field(table: int, index: int) -> int | None:
        slots = table - number("<i", table)
        slot = 4 + 2 * index  # after the sizes of the slots and of the table
        offset = number("<H", slots + slot) if slot < number("<H", slots) else 0
        return table + offset if offset else None

    table = number("<I", 0)
    for index in (_MESSAGE_HEADER, _BATCH_COMPRESSION):
        position = field(table, index)
        if position is None:
            return None
        table = position + number("<I", position)
    position = field(table, _COMPRESSION_CODEC)
    return _CODECS[message[position] if position else 0]


def rewrite(document: Document, out: BinaryIO, translate: Translate) -> None:
    with document.path.open("rb") as opened, pa.PythonFile(opened, "r") as file:
        with reading(document, "Arrow"):
            source = _Source(document, file)
            check_batches(document, source.batches())
        table = BatchTranslator(document, source.schema, source.batches, translate)
        options = pa.ipc.IpcWriteOptions(
            compression=source.compression(), use_threads=False, emit_dictionary_deltas=not source.is_stream
        )
        if source.is_stream:
            writer = pa.ipc.new_stream(out, table.schema, options=options)
        else:
            writer = pa.ipc.new_file(out, table.schema, options=options, metadata=source.footer_notes)
        with writer:
            for batch, notes in source.batches_with_notes():
                result = table.translate(batch)
                if result is not None:
                    writer.write_batch(result, custom_metadata=notes)
        table.finish()
