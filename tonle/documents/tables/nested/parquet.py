"""Parquet. It is read a few pages at a time, and written again as nearly as pyarrow can to how it was stored."""

from collections.abc import Iterator
from typing import Any, BinaryIO

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from tonle.documents.document import Document
from tonle.documents.tables.columns import list_names
from tonle.documents.tables.nested import batches, checks, schema_notes
from tonle.documents.tables.nested.batches import BatchTranslator
from tonle.documents.tables.nested.checks import reading
from tonle.errors import Unreadable
from tonle.settings import MB
from tonle.text.units.unit import Translate

# Sizes in bytes, and all judgements.
_READ_BUFFER = 64 * 1024  # for each column. With none, a row group's whole column is read at once
_BATCH_BYTES = 4 * MB  # so that a batch of images has fewer rows
_LARGE_DICTIONARY = 256 * 1024  # more than a set of labels takes
_ROW_GROUP_BYTES = 2 * MB  # a larger one is split, as it is held in memory until it is written
_ROW_GROUP_BYTES_A_COLUMN = 64 * 1024  # if that is more, as the footer lists every column of every group

_ARROW_SCHEMA = b"ARROW:schema"
_STALE_NOTES = (_ARROW_SCHEMA, b"content_defined_chunking")  # the writer's own, about how it wrote
# Codecs that pyarrow names otherwise when it writes. Hadoop's LZ4, which it calls unknown, becomes the standard one.
_CODECS = {"UNCOMPRESSED": "NONE", "LZ4_RAW": "LZ4", "UNKNOWN": "LZ4"}
_LAST_MICROSECOND = (2**63 - 1) // 1000  # that a count of nanoseconds reaches, in 2262


class _Geometry(pa.ExtensionType):  # type: ignore[misc]
    """Arrow keeps Parquet's GEOMETRY and GEOGRAPHY, and their coordinates' systems, only with a type of this name."""

    def __init__(self, storage: pa.DataType, description: bytes) -> None:
        self._description = description
        super().__init__(storage, "geoarrow.wkb")

    def __arrow_ext_serialize__(self) -> bytes:
        return self._description

    @classmethod
    def __arrow_ext_deserialize__(cls, storage: pa.DataType, description: bytes) -> "_Geometry":
        return cls(storage, description)


pa.register_extension_type(_Geometry(pa.binary(), b"{}"))


class _Source:
    """A file that has been found sound, and how it is stored."""

    def __init__(self, document: Document, opened: BinaryIO) -> None:
        self._document = document
        self._opened = opened
        self._categorical = schema_notes.categorical_columns(pq.ParquetFile(opened).schema_arrow)
        self._file = self._open("ns")
        self._has_dictionaries = "dictionary<" in str(pa.struct(self._file.schema_arrow))
        self.metadata = self._file.metadata
        self.leaves = list(self._file.schema)
        self._check_declared_size()
        checks.check_batches(document, self.batches())
        self._choose_unit_of_int96()
        self.notes = self.metadata.metadata or {}
        own_notes = {key: value for key, value in self.notes.items() if key not in _STALE_NOTES}
        self.schema = self._file.schema_arrow.with_metadata((self._file.schema_arrow.metadata or {}) | own_notes)

    def _open(self, int96_unit: str) -> pq.ParquetFile:
        return pq.ParquetFile(
            self._opened,
            read_dictionary=self._categorical,
            buffer_size=_READ_BUFFER,
            pre_buffer=False,
            coerce_int96_timestamp_unit=int96_unit,
            page_checksum_verification=True,
        )

    def _check_declared_size(self) -> None:
        groups = map(self.metadata.row_group, range(self.metadata.num_row_groups))
        sizes = (max(group.total_byte_size, checks.LEAST_VALUE_BYTES * group.num_rows) for group in groups)
        checks.check_size(self._document, sum(sizes))

    def _choose_unit_of_int96(self) -> None:
        """Read Spark's timestamps in microseconds if one, such as the year 9999, would overflow in nanoseconds."""
        paths = [leaf.path for leaf in self.leaves if leaf.physical_type == "INT96"]
        if not paths:
            return
        coarse = self._open("us")
        overflows = has_nanoseconds = False
        for path in paths:
            both = [file.iter_batches(columns=[path], use_threads=False) for file in (self._file, coarse)]
            for in_nanoseconds, in_microseconds in zip(*both, strict=True):
                fine, rounded = _numbers(in_nanoseconds), _numbers(in_microseconds)
                overflows = overflows or bool(pc.any(pc.greater(pc.abs(rounded), _LAST_MICROSECOND)).as_py())
                # The product wraps around as the overflow does.
                has_nanoseconds = has_nanoseconds or not fine.equals(pc.multiply(rounded, 1000))
        if overflows and has_nanoseconds:
            raise Unreadable(
                f"{self._document.name} has INT96 timestamps that neither nanoseconds nor microseconds can hold "
                "exactly. Write it again with timestamps of 64 bits."
            )
        if overflows:
            self._file = coarse

    def batches_of(self, index: int) -> Iterator[pa.RecordBatch]:
        """A row group, in batches."""
        with reading(self._document, "Parquet"):
            group = self.metadata.row_group(index)
            size = self._batch_rows(index)
            rows = 0
            for batch in self._file.iter_batches(size, row_groups=[index], use_threads=False):
                rows += batch.num_rows
                yield batch
            if self.leaves and rows != group.num_rows:
                raise ValueError("rows are missing")

    def _batch_rows(self, index: int) -> int:
        """How many rows of a group to read at once. All, if each batch would bring a copy of a large dictionary."""
        group = self.metadata.row_group(index)
        if self._has_dictionaries:
            first = next(self._file.iter_batches(1, row_groups=[index], use_threads=False), None)
            if first and checks.dictionary_bytes(first.columns) > _LARGE_DICTIONARY:
                return int(group.num_rows)
        fitting: int = _BATCH_BYTES * group.num_rows // max(group.total_byte_size, 1)
        return min(max(fitting, 1), batches.WINDOW_ROWS)

    def batches(self) -> Iterator[pa.RecordBatch]:
        for index in range(self.metadata.num_row_groups):
            yield from self.batches_of(index)

    def codecs(self) -> dict[str, str]:
        """The codec of each leaf, as the first row group has it."""
        if not self.metadata.num_row_groups:
            return {}
        group = self.metadata.row_group(0)
        found = {leaf.path: group.column(index).compression for index, leaf in enumerate(self.leaves)}
        return {path: _CODECS.get(codec, codec) for path, codec in found.items()}


def _numbers(batch: pa.RecordBatch) -> pa.Array:
    """The timestamps of a batch that has one leaf, as integers."""
    array = batch.column(0)
    while array.type.num_fields:
        array = array.field(0) if pa.types.is_struct(array.type) else array.values
    return array.view(pa.int64())


def _writer_options(source: _Source, schema: pa.Schema) -> dict[str, Any]:
    leaves = source.leaves
    options = {
        "use_deprecated_int96_timestamps": any(leaf.physical_type == "INT96" for leaf in leaves),
        "store_decimal_as_integer": any(
            leaf.logical_type.type == "DECIMAL" and leaf.physical_type in ("INT32", "INT64") for leaf in leaves
        ),
        "write_time_adjusted_to_utc": any("Time(isAdjustedToUTC=true" in str(leaf.logical_type) for leaf in leaves),
        "use_compliant_nested_type": not any(".list.item" in leaf.path for leaf in leaves),
        "store_schema": _ARROW_SCHEMA in source.notes,
        "data_page_version": "1.0",  # which every reader knows
    }
    new_leaves = _leaves_as_written(schema, options)
    codecs = source.codecs()
    usual = next(iter(codecs.values()), "NONE")
    by_column = {path.partition(".")[0]: codec for path, codec in codecs.items()}
    options["compression"] = {
        leaf.path: codecs.get(leaf.path) or by_column.get(leaf.path.partition(".")[0], usual) for leaf in new_leaves
    }
    return options


def _leaves_as_written(schema: pa.Schema, options: dict[str, Any]) -> list[pq.ColumnSchema]:
    empty = pa.BufferOutputStream()
    pq.ParquetWriter(empty, schema, **options).close()
    return list(pq.ParquetFile(empty.getvalue()).schema)


def _warn_of_other_types(document: Document, source: _Source, new_leaves: list[pq.ColumnSchema]) -> None:
    """Name the columns that Arrow has no exact type for, such as those of ENUM and INTERVAL."""
    new_types = {leaf.path: _type_of(leaf) for leaf in new_leaves}
    old_types = {leaf.path: _type_of(leaf) for leaf in source.leaves if str(leaf.logical_type) != "Null"}
    changed = [path for path, old in old_types.items() if new_types.get(path, old) != old]
    if changed:
        document.warn(
            f"Columns that keep their values but not their Parquet type: {list_names(changed)}.", "check_file"
        )


def _type_of(leaf: pq.ColumnSchema) -> tuple[str, str]:
    logical, _, _ = str(leaf.logical_type).partition("(")
    return leaf.physical_type, "None" if logical == "Int" else logical  # writers differ on marking plain integers


def rewrite(document: Document, out: BinaryIO, translate: Translate) -> None:
    with document.path.open("rb") as opened:
        with reading(document, "Parquet"):
            source = _Source(document, opened)
        table = BatchTranslator(document, source.schema, source.batches, translate)
        try:
            options = _writer_options(source, table.schema)
        except pa.ArrowException:
            raise Unreadable(f"{document.name} has a column whose type cannot be written back. Drop it.") from None
        _warn_of_other_types(document, source, _leaves_as_written(table.schema, options))
        with pq.ParquetWriter(out, table.schema, **options) as writer:
            if table.schema.metadata and not options["store_schema"]:
                writer.add_key_value_metadata(table.schema.metadata)
            for index in range(source.metadata.num_row_groups):
                _translate_row_group(source, index, table, writer)
        table.finish()


def _translate_row_group(source: _Source, index: int, table: BatchTranslator, writer: pq.ParquetWriter) -> None:
    largest = max(_ROW_GROUP_BYTES, _ROW_GROUP_BYTES_A_COLUMN * len(source.leaves))
    held: list[pa.RecordBatch] = []
    size = 0
    for batch in source.batches_of(index):
        result = table.translate(batch)
        if result is None:
            continue
        held.append(result)
        size += result.get_total_buffer_size()
        if size >= largest:
            writer.write_table(pa.Table.from_batches(held))
            held = []
            size = 0
    if held:
        writer.write_table(pa.Table.from_batches(held))
