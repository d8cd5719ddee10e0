"""Finds the strings in Arrow's nested arrays, and builds the arrays again with other strings.

A *text field* is one whose type holds nothing but strings: a string, a list of them or a map of them. Only these become
Python objects. All else, such as images and timestamps, stays in Arrow's buffers, so it cannot change.
"""

from collections.abc import Iterator, Mapping
from copy import deepcopy
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from tonle.documents.tables.columns import Path
from tonle.documents.tables.nested.rows import column_of

Address = tuple[int, ...]  # of a field: its index in the schema, and then in each struct
_Place = tuple[int, Path] | None  # of an array's slot: its row, and its path there. None if a null hides it
_EXTENSION = b"ARROW:extension:name"  # marks a field whose type this version of Arrow does not know


class Member:
    """What one key holds: a text field's value in one slot, or a value in its map."""

    __slots__ = ("address", "entries", "holder", "index", "key", "type")

    def __init__(self, address: Address, holder: list[Any], index: int, type: pa.DataType) -> None:
        self.address = address
        self.holder = holder
        self.index = index
        self.type = type
        self.entries: list[list[Any]] | None = None  # of the map that it is in, if any
        self.key = ""  # in that map

    def copy_with(self, translations: list[tuple["Cell", str]]) -> Any:
        """Its value, with some strings replaced."""
        holder = [self.holder[self.index]]
        if not isinstance(holder[0], str):
            holder = deepcopy(holder)
        for cell, text in translations:
            _put(holder, 0, cell.inner, text)
        return holder[0]


class Cell(NamedTuple):
    """A string, or a null in the place of a string or a list."""

    path: Path
    text: str
    member: Member
    inner: tuple[int, ...]  # the indexes that lead to it in the member's value
    takes_text: bool = True  # and not a list

    def replace(self, text: str) -> None:
        _put(self.member.holder, self.member.index, self.inner, text)


def _put(holder: list[Any], index: int, inner: tuple[int, ...], text: str) -> None:
    for step in inner:
        holder, index = holder[index], step
    holder[index] = text


class TextField(NamedTuple):
    field: pa.Field
    keys: tuple[str, ...]  # the names of the fields that lead to it, with its own

    @property
    def column(self) -> str:
        return column_of(self.keys)


@dataclass
class Change:
    """What becomes of a text field: its own new form, and the copy that follows it."""

    own: tuple[pa.Field, pa.Array] | None = None
    copy: tuple[pa.Field, pa.Array] | None = None


def is_string(kind: pa.DataType) -> bool:
    if pa.types.is_dictionary(kind):
        kind = kind.value_type
    return bool(pa.types.is_string(kind) or pa.types.is_large_string(kind) or pa.types.is_string_view(kind))


def is_binary(kind: pa.DataType) -> bool:
    """Whether it holds bytes, in the end. Older writers of Parquet, such as Impala, store their strings so."""
    kind = innermost(kind)
    return bool(pa.types.is_binary(kind) or pa.types.is_large_binary(kind))


def is_container(kind: pa.DataType) -> bool:
    """Whether it is a list or a map, whose items lie one after another."""
    return isinstance(kind, pa.ListType | pa.LargeListType | pa.FixedSizeListType | pa.MapType)


def item_field(kind: pa.DataType) -> pa.Field:
    return kind.item_field if pa.types.is_map(kind) else kind.value_field


def innermost(kind: pa.DataType) -> pa.DataType:
    """The type of what lists and maps hold at the end."""
    while is_container(kind):
        kind = item_field(kind).type
    return kind


def with_innermost(kind: pa.DataType, inner: pa.DataType) -> pa.DataType:
    if not is_container(kind):
        return inner
    return _with_item_type(kind, with_innermost(item_field(kind).type, inner))


def _with_item_type(kind: pa.DataType, item_type: pa.DataType) -> pa.DataType:
    item = item_field(kind).with_type(item_type)
    if pa.types.is_map(kind):
        return pa.map_(kind.key_field, item, kind.keys_sorted)
    if pa.types.is_fixed_size_list(kind):
        return pa.list_(item, kind.list_size)
    return pa.large_list(item) if pa.types.is_large_list(kind) else pa.list_(item)


def containers(kind: pa.DataType) -> Iterator[pa.DataType]:
    """A type's lists and maps, from the outside in."""
    while is_container(kind):
        yield kind
        kind = item_field(kind).type


def has_named_entries(kind: pa.DataType) -> bool:
    return bool(pa.types.is_map(kind) and is_string(kind.key_type))


def text_fields(fields: list[pa.Field], unreached: list[str], keys: tuple[str, ...] = ()) -> dict[Address, TextField]:
    """The text fields among these and inside them. `unreached` gets the columns whose strings cannot be replaced."""
    found = {}
    for index, field in enumerate(fields):
        own_keys = (*keys, field.name)
        inner = innermost(field.type)
        map_keys = [kind.key_type for kind in containers(field.type) if pa.types.is_map(kind)]
        has_plain_keys = all(is_string(kind) or pa.types.is_integer(kind) for kind in map_keys)
        if _EXTENSION in (field.metadata or {}) or isinstance(inner, pa.BaseExtensionType):
            continue  # its strings have a syntax of their own, as JSON has
        if pa.types.is_struct(inner):
            below = text_fields(list(inner), unreached, own_keys)
            found.update({(index, *address): each for address, each in below.items()})
        elif (is_string(inner) or is_binary(inner) or pa.types.is_null(inner)) and has_plain_keys:
            found[index,] = TextField(field, own_keys)
        elif _has_strings(inner):
            unreached.append(column_of(own_keys))
    return found


def _has_strings(kind: pa.DataType) -> bool:
    return is_string(kind) or any(_has_strings(kind.field(index).type) for index in range(kind.num_fields))


def _items(array: pa.Array) -> tuple[list[int], pa.Array, pa.Array | None]:
    """Where each list of an array starts, from 0, with the end of the last. Then all their items, and a map's keys."""
    if pa.types.is_fixed_size_list(array.type):
        size = array.type.list_size
        offsets = [(array.offset + index) * size for index in range(len(array) + 1)]
    else:
        offsets = array.offsets.to_pylist() if len(array) else [0]
    start = offsets[0]
    values = array.values.slice(start, offsets[-1] - start)
    offsets = [offset - start for offset in offsets]
    if pa.types.is_map(array.type):
        return offsets, values.field(1), values.field(0)
    return offsets, values, None


def innermost_array(array: pa.Array) -> pa.Array:
    while is_container(array.type):
        _, array, _ = _items(array)
    return array


def with_innermost_array(array: pa.Array, inner: pa.Array) -> pa.Array:
    """The same lists and maps around other values."""
    if not is_container(array.type):
        return inner
    offsets, old_items, keys = _items(array)
    items = with_innermost_array(old_items, inner)
    kind = _with_item_type(array.type, items.type)
    if pa.types.is_fixed_size_list(kind):
        return pa.FixedSizeListArray.from_arrays(items, type=kind, mask=_nulls(array))
    if keys is not None:
        return pa.MapArray.from_arrays(offsets, keys, items, type=kind, mask=_nulls(array))
    return type(array).from_arrays(offsets, items, type=kind, mask=_nulls(array))


def _decoded(array: pa.Array) -> pa.Array:
    """The array with strings for its bytes. Raises unless they are UTF-8."""
    return with_innermost_array(array, innermost_array(array).cast(pa.large_string()))


def array_at(batch: pa.RecordBatch, address: Address) -> pa.Array:
    array = batch.column(address[0])
    for index in address[1:]:
        array = innermost_array(array).field(index)
    return array


def is_utf8(batch: pa.RecordBatch, address: Address) -> bool:
    try:
        _decoded(array_at(batch, address))
    except pa.ArrowInvalid:
        return False
    return True


def _nulls(array: pa.Array) -> pa.Array | None:
    return pc.is_null(array) if array.null_count else None


def with_changes(
    fields: list[pa.Field], arrays: list[pa.Array], changes: Mapping[Address, Change]
) -> tuple[list[pa.Field], list[pa.Array]]:
    """The fields of a batch or a struct, and their arrays, with some text fields replaced or copied."""
    by_index: dict[int, dict[Address, Change]] = {}
    for address, change in changes.items():
        by_index.setdefault(address[0], {})[address[1:]] = change
    results = []
    for index, (field, array) in enumerate(zip(fields, arrays, strict=True)):
        own = by_index.get(index)
        if not own:
            results.append((field, array))
        elif () in own:
            change = own[()]
            results.append(change.own or (field, array))
            if change.copy:
                results.append(change.copy)
        else:
            struct = innermost_array(array)
            children = [struct.field(number) for number in range(struct.type.num_fields)]
            new_fields, children = with_changes(list(struct.type), children, own)
            struct = pa.StructArray.from_arrays(children, fields=new_fields, mask=_nulls(struct))
            rebuilt = with_innermost_array(array, struct)
            results.append((field.with_type(rebuilt.type), rebuilt))
    return [field for field, _ in results], [array for _, array in results]


class Window:
    """Some rows of a batch, with their strings as Python objects."""

    def __init__(self, batch: pa.RecordBatch, fields: Mapping[Address, TextField]) -> None:
        self.rows: list[list[tuple[str, Cell]]] = [[] for _ in range(batch.num_rows)]  # each cell after its column
        self.arrays: dict[Address, pa.Array] = {}
        self.values: dict[Address, list[Any]] = {}  # a map is a list of [key, value]
        self._fields = fields
        self._wanted = {address[:depth] for address in fields for depth in range(1, len(address) + 1)}
        for index, name in enumerate(batch.schema.names):
            if (index,) in self._wanted:
                path = (name,)
                self._read(batch.column(index), (index,), [(row, path) for row in range(batch.num_rows)])

    def _read(self, array: pa.Array, address: Address, places: list[_Place]) -> None:
        if address in self._fields:
            self._read_text(array, address, places)
            return
        if array.null_count:
            validity = array.is_valid().to_pylist()
            places = [place if is_valid else None for place, is_valid in zip(places, validity, strict=True)]
        if is_container(array.type):
            self._read_items(array, address, places)
            return
        for index, field in enumerate(array.type):
            if (*address, index) in self._wanted:
                step = (field.name,)
                own_places = [place and (place[0], place[1] + step) for place in places]
                self._read(array.field(index), (*address, index), own_places)

    def _read_items(self, array: pa.Array, address: Address, places: list[_Place]) -> None:
        offsets, items, keys = _items(array)
        names = keys.to_pylist() if keys is not None and has_named_entries(array.type) else None
        item_places: list[_Place] = []
        for place, (start, end) in zip(places, pairwise(offsets), strict=True):
            steps = names[start:end] if names else range(end - start)
            item_places += [place and (place[0], (*place[1], step)) for step in steps]
        self._read(items, address, item_places)

    def _read_text(self, array: pa.Array, address: Address, places: list[_Place]) -> None:
        kind = array.type
        values = (_decoded(array) if is_binary(kind) else array).to_pylist()
        if any(map(pa.types.is_map, containers(kind))):
            values = _with_entries_as(list, values, kind, is_outer=True)
        self.arrays[address] = array
        self.values[address] = values
        is_flat = not is_container(kind)
        column = self._fields[address].column
        for index, place in enumerate(places):
            if not place:
                continue
            row, path = place
            member = Member(address, values, index, kind)
            if not is_flat:
                self._add(self.rows[row], path, values[index], kind, member, ())
            else:
                name = column if len(address) == 1 else column_of(path)  # which has the keys of any maps
                self.rows[row].append((name, Cell(path, values[index] or "", member, ())))

    def _add(
        self,
        row: list[tuple[str, Cell]],
        path: Path,
        value: Any,
        kind: pa.DataType,
        member: Member,
        inner: tuple[int, ...],
    ) -> None:
        if not isinstance(value, list):
            takes_text = value is not None or not is_container(kind)
            row.append((column_of(path), Cell(path, value or "", member, inner, takes_text)))
            return
        item_type = item_field(kind).type
        if has_named_entries(kind):
            for entry in value:
                own = Member(member.address, entry, 1, item_type)
                own.entries = value
                own.key = entry[0]
                self._add(row, (*path, own.key), entry[1], item_type, own, ())
        elif pa.types.is_map(kind):
            for index, (_, item) in enumerate(value):
                self._add(row, (*path, index), item, item_type, member, (*inner, index, 1))
        else:
            for index, item in enumerate(value):
                self._add(row, (*path, index), item, item_type, member, (*inner, index))


def to_array(values: list[Any], kind: pa.DataType) -> pa.Array:
    """A window's values of a text field, as an array."""
    if any(map(pa.types.is_map, containers(kind))):
        values = _with_entries_as(tuple, values, kind, is_outer=True)
    return pa.array(values, kind)


def _with_entries_as(pair: type, value: Any, kind: pa.DataType, is_outer: bool = False) -> Any:
    """The value with its maps' entries as lists, which can be changed, or as the tuples that Arrow takes."""
    if not isinstance(value, list):
        return value
    item_type = kind if is_outer else item_field(kind).type
    if pa.types.is_map(kind) and not is_outer:
        return [pair((key, _with_entries_as(pair, item, item_type))) for key, item in value]
    return [_with_entries_as(pair, item, item_type) for item in value]
