"""A batch's offsets of answers, which are read and replaced as its strings are, by way of their digits."""

from collections.abc import Iterable

import pyarrow as pa

from tonle.documents.tables.answer_spans import OFFSET_KEY
from tonle.documents.tables.nested import arrays
from tonle.documents.tables.nested.arrays import Address, Change, TextField, Window

_OFFSET_TYPES = (pa.int32(), pa.int64(), pa.uint32(), pa.uint64())  # a narrower one may not hold the new offset


def offset_fields(fields: Iterable[pa.Field], keys: tuple[str, ...] = ()) -> dict[Address, TextField]:
    """The fields of offsets among these and inside them."""
    found = {}
    for index, field in enumerate(fields):
        own_keys = (*keys, field.name)
        inner = arrays.innermost(field.type)
        if pa.types.is_struct(inner):
            found.update({(index, *address): each for address, each in offset_fields(inner, own_keys).items()})
        elif field.name == OFFSET_KEY and inner in _OFFSET_TYPES:
            found[index,] = TextField(field, own_keys)
    return found


def read_offsets(batch: pa.RecordBatch, fields: dict[Address, TextField]) -> Window:
    """All the batch's rows, with a cell for each offset."""
    digits = {address: _cast(arrays.array_at(batch, address), pa.string()) for address in fields}
    return Window(_with_arrays(batch, fields, digits), fields)


def with_offsets(batch: pa.RecordBatch, fields: dict[Address, TextField], offsets: Window) -> pa.RecordBatch:
    """The batch with the offsets that those cells have now."""
    numbers = {}
    for address, each in fields.items():
        digits = arrays.to_array(offsets.values[address], offsets.arrays[address].type)
        numbers[address] = _cast(digits, arrays.innermost(each.field.type))
    return _with_arrays(batch, fields, numbers)


def _cast(array: pa.Array, kind: pa.DataType) -> pa.Array:
    return arrays.with_innermost_array(array, arrays.innermost_array(array).cast(kind))


def _with_arrays(
    batch: pa.RecordBatch, fields: dict[Address, TextField], new: dict[Address, pa.Array]
) -> pa.RecordBatch:
    changes = {address: Change((fields[address].field.with_type(array.type), array)) for address, array in new.items()}
    new_fields, columns = arrays.with_changes(list(batch.schema), batch.columns, changes)
    return pa.RecordBatch.from_arrays(columns, schema=pa.schema(new_fields))
