"""A table's columns: sampling their values, finding those that the user names, and naming new ones."""

import re
from collections.abc import Collection, Iterable, Mapping
from typing import Generic, TypeVar

from tonle.documents.document import Document
from tonle.documents.io.delimited import MAX_COLUMNS
from tonle.documents.tables.prose import JUDGED_LENGTH
from tonle.errors import Unreadable

_SAMPLE_SIZE = 100  # values of each column. A judgement: enough to tell prose from data, and quick to judge
# Of the columns that a message lists. A judgement: enough to choose from, in a message of a few kilobytes.
_MOST_NAMES_SHOWN = 100
_LONGEST_NAME_SHOWN = 60
_LONGEST_PLACE = 200  # characters. A judgement: enough to tell one question of a survey from another
_LONGEST_REPORTED_NAME = 300  # characters, as the sandbox cuts the names that a job reports
# What a preview shows. Judgements: enough to recognize a column.
_EXAMPLES = 3
_EXAMPLE_LENGTH = 120

ColumnId = TypeVar("ColumnId")  # an index in CSV and in a sheet, and a path of keys in nested tables
Path = tuple[str | int, ...]  # of a value in a nested row: keys, and positions in lists
Row = list[tuple[ColumnId, str]]  # each value after its column. In a nested table, a column may have several


class Sample(Generic[ColumnId]):
    """A table's first rows, and some values of each column, evenly spread over all that it has."""

    def __init__(self, document: Document, rows: Iterable[Row[ColumnId]]) -> None:
        self._document = document
        self.rows: list[Row[ColumnId]] = []
        self.values: dict[ColumnId, list[str]] = {}  # of the columns that are not blank throughout
        self.last_lines: dict[ColumnId, list[str]] = {}  # of each column's first values, whose ends may be cut off
        self._counts: dict[ColumnId, int] = {}
        for row in rows:
            if len(self.rows) < _SAMPLE_SIZE:
                self.rows.append([(column, value[:JUDGED_LENGTH].strip()) for column, value in row[:MAX_COLUMNS]])
            self._add(row)

    def of(self, column: ColumnId) -> list[str]:
        return self.values.get(column, [])

    def _add(self, row: Row[ColumnId]) -> None:
        counts = self._counts
        for column, value in row:
            if not value or value.isspace():
                continue
            seen = counts.get(column, 0)
            if not seen and not self._has_room():
                continue
            counts[column] = seen + 1
            if seen < _SAMPLE_SIZE:
                self.values.setdefault(column, []).append(value[:JUDGED_LENGTH].strip())
                _, _, last_line = value[-JUDGED_LENGTH:].rstrip().rpartition("\n")
                self.last_lines.setdefault(column, []).append(last_line.strip())
            else:
                # Reservoir sampling, with a hash for chance so that a file always gives the same choice. An integer's
                # hash is itself, so it is put in a tuple.
                index = hash((seen, 0)) % seen
                if index < _SAMPLE_SIZE:
                    self.values[column][index] = value[:JUDGED_LENGTH].strip()

    def _has_room(self) -> bool:
        """Whether one more column may be sampled. If not, the user has to choose."""
        if len(self.values) < MAX_COLUMNS:
            return True
        if self._document.columns:
            return False
        raise Unreadable(f"{self._document.name} has too many columns to choose from. Name some with `columns`.")


def note_examples(document: Document, names: Mapping[ColumnId, str], sample: Sample[ColumnId]) -> None:
    """Give a preview the first values of each column, under the name by which a user would ask for it."""
    if document.column_examples is None:
        return
    first: dict[ColumnId, list[str]] = {}
    for row in sample.rows:
        for column, value in row:
            if value:
                first.setdefault(column, []).append(value)
    for column, name in names.items():
        examples = document.column_examples.setdefault(name, [])
        values = first.get(column) or sample.of(column)
        examples += [value[:_EXAMPLE_LENGTH] for value in values[: _EXAMPLES - len(examples)]]


def warn_of_no_prose(document: Document, names: Collection[str]) -> None:
    """Warn that no column was chosen, and list those that the user can ask for."""
    if names:
        cause = f"No column looks like prose. Give `columns` to say which to translate: {list_names(names)}."
    else:
        cause = "The file has no text."
    document.warn(f"Nothing was translated. {cause}", "nothing_translated")


def warn_if_empty(document: Document, asked: Collection[ColumnId], sample: Sample[ColumnId]) -> None:
    """Warn if the columns that were asked for have no values."""
    if not any(map(sample.of, asked)):
        state = "empty" if asked else "not in this file"
        document.warn(f"Nothing was translated. The columns that `columns` names are {state}.", "nothing_translated")


def resolve(document: Document, names: Mapping[ColumnId, str], *aliases: Mapping[ColumnId, str]) -> set[ColumnId]:
    """The columns that `document.columns` asks for, by name or else by an alias such as a number.

    Several may be asked for in one string, with commas. `document.chosen_columns` gets their names one by one.
    With `optional_columns`, those that the table lacks are passed over.
    """
    by_name: dict[str, set[ColumnId]] = {}
    by_folded_name: dict[str, set[ColumnId]] = {}
    by_alias: dict[str, set[ColumnId]] = {}
    for column, name in names.items():
        by_name.setdefault(name, set()).add(column)
        if len(name) > _LONGEST_REPORTED_NAME:
            by_folded_name.setdefault(fold(name[:_LONGEST_REPORTED_NAME]), set()).add(column)
        by_folded_name.setdefault(fold(name), set()).add(column)
    for kind in aliases:
        for column, alias in kind.items():
            by_alias.setdefault(fold(alias), set()).add(column)

    def find(name: str) -> set[ColumnId]:
        return by_name.get(name) or by_folded_name.get(fold(name)) or by_alias.get(fold(name)) or set()

    def split_at_commas(asked: str) -> list[str]:
        if find(asked) or not asked.strip(", "):
            return [asked]
        return [name.strip() for name in asked.split(",") if name.strip()]

    document.chosen_columns = [name for asked in document.columns for name in split_at_commas(asked)]
    if document.optional_columns:
        document.chosen_columns = list(filter(find, document.chosen_columns))
    for name in document.chosen_columns:
        if not find(name):
            known = list_names(dict.fromkeys((names or aliases[0]).values()))
            raise Unreadable(f"{document.name} has no column {name.strip()!r}. Choose `columns` from: {known}.")
    return {column for name in document.chosen_columns for column in find(name)}


def fold(name: str) -> str:
    """A column's name without its case or what separates its words, so that "Full Name" matches full_name."""
    return re.sub(r"[\s_\u200b-]", "", name).casefold()


def names_beside(names: Iterable[str], target: str, taken: Iterable[str]) -> list[str]:
    """A free name for the translations of each of these columns: text_de, or else text_de_2 and so on."""
    used = set(taken)
    last_numbers: dict[str, int] = {}  # so that many columns of one name do not each count from the start
    new_names = []
    for name in names:
        candidate = f"{name}_{target}"
        number = last_numbers.get(name, 1)
        while candidate in used:
            number += 1
            candidate = f"{name}_{target}_{number}"
        last_numbers[name] = number
        used.add(candidate)
        new_names.append(candidate)
    return new_names


def place(row: int, column: str) -> str:
    """What a warning calls a cell. Each of its units carries this, so a long name is cut."""
    return f"row {row}, {column[:_LONGEST_PLACE]}"


def list_names(names: Iterable[str]) -> str:
    """Columns' names for a message, which they must not make long."""
    quoted = [repr(name[:_LONGEST_NAME_SHOWN]) for name in names]
    if not quoted:
        return "it has no text"
    shown = ", ".join(quoted[:_MOST_NAMES_SHOWN])
    left_out = len(quoted) - _MOST_NAMES_SHOWN
    return f"{shown} and {left_out} more" if left_out > 0 else shown
