"""What pandas and Hugging Face note in a schema about its columns, which must stay true when columns are added."""

import json
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import pyarrow as pa

from tonle.documents.tables.nested import arrays

_PANDAS = b"pandas"
_HUGGING_FACE = b"huggingface"
# Copies of the schema, which would hide new columns from their readers. Without them, those read Parquet's own.
_OTHER_SCHEMAS = (b"org.apache.spark.sql.parquet.row.metadata", b"parquet.avro.schema", b"avro.schema")
# What reading a note raises if it is not as its library writes it. Such a note stays as it is.
_UNEXPECTED = (ValueError, LookupError, TypeError, AttributeError, RecursionError)

Copies = Mapping[tuple[str, ...], str]  # the name of each new field, by the names that lead to its original


def index_columns(schema: pa.Schema) -> list[str]:
    """The columns that pandas makes a table's index of."""
    with suppress(*_UNEXPECTED):
        return [name for name in json.loads(schema.metadata[_PANDAS])["index_columns"] if isinstance(name, str)]
    return []


def categorical_columns(schema: pa.Schema) -> list[str]:
    """The columns of strings that pandas calls categorical, though the schema does not, as fastparquet writes them."""
    with suppress(*_UNEXPECTED):
        noted = json.loads(schema.metadata[_PANDAS])["columns"]
        names = {column["name"] for column in noted if column["pandas_type"] == "categorical"}
        return [field.name for field in schema if field.name in names and pa.types.is_string(field.type)]
    return []


def updated(schema: pa.Schema, source: pa.Schema, copies: Copies) -> pa.Schema:
    """The schema, with notes that describe it and not its source."""
    notes = {key: value for key, value in (schema.metadata or {}).items() if key not in _OTHER_SCHEMAS}
    with suppress(*_UNEXPECTED):
        pandas = json.loads(notes[_PANDAS])
        pandas["columns"] = _pandas_columns(pandas["columns"], schema, source, copies)
        notes[_PANDAS] = json.dumps(pandas).encode()
    with suppress(*_UNEXPECTED):
        hugging_face = json.loads(notes[_HUGGING_FACE])
        info = hugging_face["info"]
        info["features"] = _feature(info["features"], pa.struct(schema), pa.struct(source))
        notes[_HUGGING_FACE] = json.dumps(hugging_face).encode()
    return schema.with_metadata(notes)


def _pandas_columns(old: list[Any], schema: pa.Schema, source: pa.Schema, copies: Copies) -> list[Any]:
    by_name = {column.get("field_name", column["name"]): column for column in old}
    originals = {name: keys[0] for keys, name in copies.items() if len(keys) == 1}
    source_types = {field.name: field.type for field in source}
    new = []
    for field in schema:
        named = {"name": field.name, "field_name": field.name}
        if field.name in by_name and source_types.get(field.name) == field.type:
            new.append(by_name[field.name])
        elif originals.get(field.name) in by_name:
            new.append(by_name[originals[field.name]] | named)
        elif pa.types.is_float64(field.type):
            new.append(named | {"pandas_type": "float64", "numpy_type": "float64", "metadata": None})
        else:
            pandas_type = "unicode" if arrays.is_string(field.type) else "object"
            new.append(named | {"pandas_type": pandas_type, "numpy_type": "object", "metadata": None})
    return new


def _feature(old: Any, kind: pa.DataType, old_kind: pa.DataType | None) -> Any:
    """A type as `datasets` describes it. `old` is its description of `old_kind`, which keeps ClassLabel and Image."""
    if old is not None and kind == old_kind:
        return old
    if pa.types.is_struct(kind):
        old_types = {field.name: field.type for field in old_kind} if old_kind is not None else {}
        is_special = old is None or isinstance(old.get("_type"), str)  # as Translation is, whose keys are fixed
        known = {} if is_special else old
        return {field.name: _feature(known.get(field.name), field.type, old_types.get(field.name)) for field in kind}
    if arrays.is_container(kind):
        item_type = arrays.item_field(kind).type
        if old is not None and arrays.is_container(old_kind):
            old_item_type = arrays.item_field(old_kind).type
            if isinstance(old, list):
                return [_feature(old[0], item_type, old_item_type)]
            return old | {"feature": _feature(old["feature"], item_type, old_item_type)}
        # Every version reads a Sequence of values as a list.
        feature = {"feature": _feature(None, item_type, None), "_type": "Sequence"}
        if pa.types.is_fixed_size_list(kind):
            return feature | {"length": kind.list_size}
        return feature | {"_type": "LargeList"} if pa.types.is_large_list(kind) else feature
    if pa.types.is_dictionary(kind):
        kind = kind.value_type
    return {"dtype": "float64" if pa.types.is_float64(kind) else str(kind), "_type": "Value"}
