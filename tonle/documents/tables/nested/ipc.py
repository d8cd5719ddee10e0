"""Arrow's own files: the file format, which Feather is, and the stream format, which Hugging Face `datasets` writes.

The result has the source's format, compression and batches. A batch is read whole, so the largest decides the memory.
"""

import io
import os
import struct
from collections.abc import Iterator
from typing import Any, BinaryIO

import pyarrow as pa

from tonle.documents.document import Document
from tonle.documents.tables.nested.batches import BatchTranslator
from tonle.documents.tables.nested.checks import check_batches, reading
from tonle.errors import Unreadable
from tonle.text.units.unit import Translate

_FILE_START = b"ARROW1\0\0"
_FILE_END = struct.Struct("<i6s")  # the footer's length, and ARROW1
_FEATHER_1_START = b"FEA1"
_READ_OPTIONS = pa.ipc.IpcReadOptions(use_threads=False)  # each thread would reserve some of the memory limit
# The numbers of fields and codecs in Arrow's Message.fbs and File.fbs.
_FOOTER_BATCHES = 3
_MESSAGE_HEADER = 2
_BATCH_COMPRESSION = 3
_COMPRESSION_CODEC = 0
_CODECS = ("lz4", "zstd")


class _BoundedFile(io.BufferedReader):
    """Python reserves all that it is asked to read, so a damaged length would look like a lack of memory."""

    def read(self, size: int | None = -1) -> bytes:
        return super().read(size and min(size, os.fstat(self.fileno()).st_size))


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
        with reading(self._document, "Arrow"):
            start = 0 if self.is_stream else self._first_batch_in_footer()
            if start is None:
                return None
            self._file.seek(start)
            for message in pa.ipc.MessageReader.open_stream(self._file):
                if message.type == "record batch":
                    return _codec(_FlatBuffer(message.metadata.to_pybytes()))
        return None

    def _first_batch_in_footer(self) -> int | None:
        """Where a file's first batch is. What lies before it need not be a stream, and in Polars' files is none."""
        end = self._file.seek(-_FILE_END.size, os.SEEK_END)
        length, _ = _FILE_END.unpack(self._file.read(_FILE_END.size))
        self._file.seek(end - length)
        footer = _FlatBuffer(self._file.read(length))
        blocks = footer.child(footer.root, _FOOTER_BATCHES)  # their number, and then each one, from its offset
        if blocks is None or not footer.number("<I", blocks):
            return None
        return footer.number("<q", blocks + 4)


class _FlatBuffer:
    """Reads a message or a footer that Arrow has verified. A table, or a field, is given by its position."""

    def __init__(self, data: bytes) -> None:
        self._data = data
        self.root = self.number("<I", 0)

    def number(self, kind: str, position: int) -> int:
        return int(struct.unpack_from(kind, self._data, position)[0])

    def field(self, table: int, index: int) -> int | None:
        slots = table - self.number("<i", table)
        slot = 4 + 2 * index  # after the sizes of the slots and of the table
        offset = self.number("<H", slots + slot) if slot < self.number("<H", slots) else 0
        return table + offset if offset else None

    def child(self, table: int, index: int) -> int | None:
        """The table or the vector that a field points to."""
        position = self.field(table, index)
        return None if position is None else position + self.number("<I", position)


def _codec(message: _FlatBuffer) -> str | None:
    batch = message.child(message.root, _MESSAGE_HEADER)
    compression = batch and message.child(batch, _BATCH_COMPRESSION)
    if not compression:
        return None
    codec = message.field(compression, _COMPRESSION_CODEC)
    return _CODECS[message.number("<B", codec) if codec else 0]


def rewrite(document: Document, out: BinaryIO, translate: Translate) -> None:
    with _BoundedFile(io.FileIO(document.path)) as opened, pa.PythonFile(opened, "r") as file:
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
