"""Translates Arrow's record batches, in which both Parquet and Arrow files are read."""

from collections.abc import Callable, Collection, Iterable, Iterator
from itertools import repeat
from typing import Any

import pyarrow as pa

from tonle.documents.document import Document
from tonle.documents.tables import answer_spans, columns, row_confidence
from tonle.documents.tables.nested import arrays, offset_arrays, schema_notes
from tonle.documents.tables.nested.arrays import Address, Cell, Change, Member, TextField, Window
from tonle.documents.tables.nested.checks import check_size
from tonle.documents.tables.nested.rows import Fill, NestedTable
from tonle.errors import Unreadable
from tonle.text.units.unit import Translate

WINDOW_ROWS = 1024  # whose strings are Python objects at once. A judgement: Arrow's calls then cost little a row
_FIELD_ID = b"PARQUET:field_id"
_POLARS_ENUM = b"_PL_ENUM"  # starts the keys under which Polars lists a field's only values


class _Output:
    """A text field of the result that gets new strings."""

    def __init__(self, document: Document, field: pa.Field) -> None:
        self._document = document
        inner = arrays.innermost(field.type)
        self._dictionary_type = inner if pa.types.is_dictionary(inner) else None
        string_type = inner.value_type if self._dictionary_type else inner
        self._plain_type = arrays.with_innermost(field.type, string_type)
        notes = {key: value for key, value in (field.metadata or {}).items() if not key.startswith(_POLARS_ENUM)}
        self.field = field.with_metadata(notes) if notes else field.remove_metadata()
        self._pieces: list[pa.Array] = []
        self._codes: dict[str, int] = {}  # of the dictionary. It only grows, as an Arrow file's may not be replaced

    def start_dictionary(self, texts: Iterable[str]) -> None:
        """Keep these categories in their order, even those that no row has."""
        self._codes = {text: code for code, text in enumerate(dict.fromkeys(texts))}

    def add(self, values: list[Any]) -> None:
        self._pieces.append(arrays.to_array(values, self._plain_type))

    def take(self) -> tuple[pa.Field, pa.Array]:
        """The field, and all that has been added since the last call."""
        array = pa.concat_arrays(self._pieces) if self._pieces else pa.array([], self._plain_type)
        self._pieces = []
        if self._dictionary_type:
            array = arrays.with_innermost_array(array, self._encode(arrays.innermost_array(array).to_pylist()))
        return self.field, array

    def _encode(self, texts: list[str | None]) -> pa.Array:
        kind = self._dictionary_type
        assert kind
        codes = [None if text is None else self._codes.setdefault(text, len(self._codes)) for text in texts]
        try:
            indices = pa.array(codes, kind.index_type)
        except (pa.ArrowInvalid, OverflowError):
            name = columns.list_names([self.field.name])
            raise Unreadable(
                f"In {self._document.name}, {name} has room for too few categories. Make it a column of strings."
            ) from None
        return pa.DictionaryArray.from_arrays(indices, pa.array(self._codes, kind.value_type), ordered=kind.ordered)


class BatchTranslator:
    """Chooses the columns of a file's batches, and translates one batch after another into `schema`."""

    def __init__(
        self, document: Document, schema: pa.Schema, read: Callable[[], Iterable[pa.RecordBatch]], translate: Translate
    ) -> None:
        self._document = document
        self._source_schema = schema
        unreached: list[str] = []
        self._fields = _without_other_bytes(arrays.text_fields(list(schema), unreached), read())
        self._addresses: dict[str, set[Address]] = {}  # of each column. The keys of maps are known only from rows
        for address, each in self._fields.items():
            if not _has_map(each.field):
                self._addresses.setdefault(each.column, set()).add(address)
        labels = {each.column for each in self._fields.values() if _is_dictionary(each.field)}
        labels.update(schema_notes.index_columns(schema))
        binary = _binary_beside_strings(self._fields.values())
        self._table = NestedTable(document, self._sampled(read()), translate, list(self._addresses), labels, binary)
        if unreached and not document.columns:
            names = columns.list_names(unreached)
            document.warn(f"Columns left as they were, as they are unions, list views or run-end encoded: {names}.")
        self._offset_fields = offset_arrays.offset_fields(schema)
        names_offsets = any(answer_spans.OFFSET_KEY in str(field) for field in schema)
        if names_offsets and not self._offset_fields and self._table.selection.columns:
            answer_spans.warn_of_offsets(document)

        self._outputs: dict[Address, _Output] = {}
        self._copies: dict[Address, _Output] = {}  # that `beside` adds
        self._plan_outputs()
        self._dictionaries: dict[Address, pa.Array] = {}  # the source's latest
        self._rows = 0
        self._confidences: list[float | None] = []
        self.schema = self._result_schema()

    def _sampled(self, batches: Iterable[pa.RecordBatch]) -> Iterator[columns.Row[str]]:
        """The rows. Their text is measured too, as rows that share a string unpack to more than their buffers."""
        characters = 0
        for batch in batches:
            for window in self._windows(batch):
                check_size(self._document, characters)
                for row in window.rows:
                    for column, cell in row:
                        characters += len(cell.text) or 1
                        if column not in self._addresses and (cell.takes_text or cell.member.entries):
                            self._addresses[column] = {cell.member.address}
                    yield [(column, cell.text) for column, cell in row if column in self._addresses]

    def _windows(self, batch: pa.RecordBatch) -> Iterator[Window]:
        for start in range(0, batch.num_rows, WINDOW_ROWS):
            yield Window(batch.slice(start, WINDOW_ROWS), self._fields)

    def _addresses_of(self, names: Iterable[str]) -> list[Address]:
        return sorted({address for name in names for address in self._addresses.get(name, ())})

    def _plan_outputs(self) -> None:
        selection = self._table.selection
        for source, partner in selection.partners.items():
            for address in self._addresses_of([partner]):
                self._outputs[address] = _Output(self._document, self._partner_field(address, source))
        for address in self._addresses_of(selection.unpartnered):
            field = self._fields[address].field
            if self._document.beside and not _has_map(field):  # a map gets new keys instead
                self._copies[address] = _Output(self._document, self._copied_field(address))
            else:
                self._outputs[address] = _Output(self._document, field)

    def _partner_field(self, address: Address, source: str) -> pa.Field:
        """The field, with a type that can hold text if it has had nothing but nulls."""
        field = self._fields[address].field
        if not pa.types.is_null(arrays.innermost(field.type)):
            return field
        source_type = self._fields[self._addresses_of([source])[0]].field.type
        shape = field.type if arrays.is_container(field.type) else source_type
        return field.with_type(arrays.with_innermost(shape, pa.string()))

    def _copied_field(self, address: Address) -> pa.Field:
        siblings = self._source_schema
        for index in address[:-1]:
            siblings = arrays.innermost(siblings.field(index).type)
        copied = [output.field.name for other, output in self._copies.items() if other[:-1] == address[:-1]]
        field = self._fields[address].field
        (name,) = columns.names_beside([field.name], self._document.target, taken=[*siblings.names, *copied])
        notes = {key: value for key, value in (field.metadata or {}).items() if key != _FIELD_ID}
        return field.with_name(name).with_metadata(notes)

    def _result_schema(self) -> pa.Schema:
        source = self._source_schema
        fields, _ = self._assemble([pa.nulls(0, field.type) for field in source])
        schema = pa.schema(fields, source.metadata)
        if schema.equals(source):
            return schema
        copies = {self._fields[address].keys: output.field.name for address, output in self._copies.items()}
        return schema_notes.updated(schema, source, copies)

    def translate(self, batch: pa.RecordBatch) -> pa.RecordBatch | None:
        """The batch with its translations, or None in the first pass, which writes nothing."""
        offsets = offset_arrays.read_offsets(batch, self._offset_fields) if self._offset_fields else None
        offsets_by_row = iter(offsets.rows) if offsets else repeat([])
        for number, window in enumerate(self._windows(batch)):
            if number == 0:
                self._translate_dictionaries(window)
            self._translate_window(window, offsets_by_row)
        if self._document.collecting:
            return None
        if offsets:
            batch = offset_arrays.with_offsets(batch, self._offset_fields, offsets)
        _, result = self._assemble(batch.columns)
        return pa.RecordBatch.from_arrays(result, schema=self.schema) if result else batch

    def finish(self) -> None:
        self._table.finish()

    def _translate_dictionaries(self, window: Window) -> None:
        """Translate the categories of dictionaries that are new, so that they keep their order."""
        selection = self._table.selection
        for address, output in (self._outputs | self._copies).items():
            source = arrays.innermost_array(window.arrays[address])
            if not pa.types.is_dictionary(source.type):
                continue
            if address in self._dictionaries and source.dictionary.equals(self._dictionaries[address]):
                continue
            self._dictionaries[address] = source.dictionary
            texts = [text for text in source.dictionary.to_pylist() if text is not None]
            column = self._fields[address].column
            if column in selection.unpartnered and column not in selection.choices:
                texts = self._table.translate_categories(column, texts, self._rows + 1)
            output.start_dictionary(texts)

    def _translate_window(self, window: Window, offsets_by_row: Iterator[list[tuple[str, Cell]]]) -> None:
        is_writing = not self._document.collecting
        copies = {address: list(window.values[address]) for address in self._copies}
        for row in window.rows:
            self._rows += 1
            settled = self._translate_passages(row, next(offsets_by_row))
            own, fills = self._table.translate_row(self._rows, row, self._has_room, settled)
            confidence = self._table.confidence.take()
            if not is_writing:
                continue
            self._confidences.append(confidence)
            if fills:
                _fill(fills)
            if self._document.beside:
                self._put_beside(own, copies)
            else:
                for cell, text in own:
                    if text != cell.text:
                        cell.replace(text)
        if is_writing:
            for address, output in self._outputs.items():
                output.add(window.values[address])
            for address, output in self._copies.items():
                output.add(copies[address])

    def _translate_passages(
        self, row: list[tuple[str, Cell]], offsets: list[tuple[str, Cell]]
    ) -> dict[columns.Path, str]:
        """Translate a row's passages with their answers, and move its offsets."""
        if not offsets:
            return {}
        settled = self._table.translate_passages(self._rows, [cell for _, cell in row + offsets])
        for _, cell in offsets:
            if cell.path in settled:
                cell.replace(settled[cell.path])
        return settled

    def _has_room(self, source: Cell, key: str, blank: Cell | None) -> bool:
        if not blank:
            entries = source.member.entries
            return entries is not None and all(name != key for name, _ in entries)
        if blank.member.address not in self._outputs:
            return False
        kind = self._outputs[blank.member.address].field.type if blank.member.entries is None else blank.member.type
        depth = len(list(arrays.containers(kind)))
        if not key:
            return blank.takes_text and (bool(blank.inner) or not depth)
        return depth == len(source.inner) and not any(map(pa.types.is_fixed_size_list, arrays.containers(kind)))

    def _put_beside(self, translations: list[tuple[Cell, str]], copies: dict[Address, list[Any]]) -> None:
        by_member: dict[Member, list[tuple[Cell, str]]] = {}
        for cell, text in translations:
            changed = by_member.setdefault(cell.member, [])
            if text != cell.text:
                changed.append((cell, text))
        for member, changed in by_member.items():
            if member.entries is None:
                if changed:
                    copies[member.address][member.index] = member.copy_with(changed)
            else:
                taken = [key for key, _ in member.entries]
                (key,) = columns.names_beside([member.key], self._document.target, taken)
                _add_entry(member, key, member.copy_with(changed))

    def _assemble(self, source: list[pa.Array]) -> tuple[list[pa.Field], list[pa.Array]]:
        """The fields and arrays of a batch of the result, from the source's and from what the windows have added."""
        changes: dict[Address, Change] = {}
        for address, output in self._outputs.items():
            changes.setdefault(address, Change()).own = output.take()
        for address, output in self._copies.items():
            changes.setdefault(address, Change()).copy = output.take()
        fields, result = arrays.with_changes(list(self._source_schema), source, changes)
        if self._document.confidence:
            fields.append(pa.field(row_confidence.free_name(field.name for field in fields), pa.float64()))
            result.append(pa.array(self._confidences, pa.float64()))
        self._confidences = []
        return fields, result


def _without_other_bytes(
    fields: dict[Address, TextField], batches: Iterable[pa.RecordBatch]
) -> dict[Address, TextField]:
    """The fields, but for binary ones that hold anything but UTF-8, such as images."""
    binary = {address for address, each in fields.items() if arrays.is_binary(each.field.type)}
    decodable = binary
    for batch in batches if binary else ():
        decodable = {address for address in decodable if arrays.is_utf8(batch, address)}
        if not decodable:
            break
    return {address: each for address, each in fields.items() if address in decodable or address not in binary}


def _binary_beside_strings(fields: Collection[TextField]) -> set[str]:
    """The columns that are meant to be bytes. In a file with no strings, the writer may have known no difference."""
    if not any(arrays.is_string(arrays.innermost(each.field.type)) for each in fields):
        return set()
    return {each.column for each in fields if arrays.is_binary(each.field.type)}


def _fill(fills: list[Fill[Cell]]) -> None:
    copies: dict[Member, list[Fill[Cell]]] = {}  # for members whose whole value is to be copied
    for fill in fills:
        if fill.blank:
            fill.blank.replace(fill.text)
        else:
            copies.setdefault(fill.source.member, []).append(fill)
    for member, own in copies.items():
        value = member.copy_with([(fill.source, fill.text) for fill in own])
        if whole := own[0].whole:
            whole.member.holder[whole.member.index] = value
        else:
            _add_entry(member, own[0].key, value)


def _add_entry(beside: Member, key: str, value: Any) -> None:
    """Add to a member's map, whose keys stay sorted if they were."""
    entries = beside.entries
    assert entries is not None
    keys = [name for name, _ in entries]
    entries.append([key, value])
    if keys == sorted(keys):
        entries.sort(key=lambda entry: entry[0])


def _has_map(field: pa.Field) -> bool:
    return any(map(arrays.has_named_entries, arrays.containers(field.type)))


def _is_dictionary(field: pa.Field) -> bool:
    return bool(pa.types.is_dictionary(arrays.innermost(field.type)))
