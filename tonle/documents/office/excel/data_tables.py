"""Tells a table of data, which is translated as CSV is, from a table in a report, whose labels are all translated.

The thresholds and the lists of words here are all judgements, not measurements.
"""

import re

from tonle.documents.markup.html import names
from tonle.documents.office.excel.cells import FORMULA, NUMBER
from tonle.documents.office.excel.records import THINGS, are_records
from tonle.documents.office.excel.sheet_tables import Block
from tonle.documents.tables.columns import Sample
from tonle.documents.tables.prose import are_mostly_codes, header_says, header_words, names_an_identity

_TOTAL = re.compile(r"(?:grand |sub-?)?totals?\b|សរុប", re.IGNORECASE)
_FIELD_NAME = re.compile(r"[a-z_]\S*|\S+[_./]\w+")  # village, hhSize or Sepal.Length
_FIELD_NAMES_SHARE = 0.8  # of a header that is written for programs
_ID_WORDS = names("id uuid")
_NAME_WORDS = re.compile(r"\b(?:names?|titles?|of|the)\b|ឈ្មោះ|មុខ")  # what "Name of the task" has besides its thing
_PRICE = re.compile(r"(?:unit )?price\b|តម្លៃ", re.IGNORECASE)


def is_data(table: Block, sample: Sample[int]) -> bool:
    """Whether each row is a record of something that has an id or a name, with no row of totals as a budget has.

    A list of things, such as a price list or a work plan, is no such table unless its header is for programs.
    """
    if not table.header:  # only its values can tell, and a total does not make names into labels
        return are_records(table.rows)
    if _has_totals(table):
        return False
    if has_field_names(table):
        return True
    identities = identity_columns(table)
    has_id = any(map(_is_id, table.header.values()))
    with_words = [column for column in table.columns if not are_mostly_codes(sample.of(column))]
    if with_words and _holds_things(table, with_words[0]):
        return False
    named = identities.intersection(with_words)
    starts_with_name = bool(with_words) and with_words[0] in named
    return has_id or starts_with_name or len(named) > 1


def has_field_names(table: Block) -> bool:
    """Whether a header is written for programs, which would not find their columns under other names."""
    fields = [name for name in table.header.values() if _FIELD_NAME.fullmatch(name)]
    are_known = any(header_says(name) or not name.isalpha() for name in fields)
    filled = table.sheet.rows.get(table.header_row, {}).keys() & table.columns
    return are_known and len(fields) >= _FIELD_NAMES_SHARE * len(filled)


def identity_columns(table: Block) -> set[int]:
    """The columns that are headed as ids, or as the names of people, places or companies."""
    columns = set()
    for column, name in table.header.items():
        if _is_id(name) or (names_an_identity(name) and not _holds_things(table, column)):
            columns.add(column)
    return columns


def _holds_things(table: Block, column: int) -> bool:
    """Whether a column is such as "Task" or "Product name", or the "Name" of a price list. "Task owner" is not."""
    name = table.header.get(column, "")
    words = _NAME_WORDS.sub(" ", name.lower().replace("_", " ")).split()
    if not words:
        return bool(name) and any(map(_PRICE.match, table.header.values()))
    singular = re.sub("ies$", "y", words[-1]).removesuffix("s")
    return singular in THINGS


def _is_id(name: str) -> bool:
    return not _ID_WORDS.isdisjoint(header_words(name)[-1:])


def is_total(row: dict[int, str]) -> bool:
    """Whether a row's first text calls it a total."""
    first_text = next((value for value in row.values() if value not in (NUMBER, FORMULA)), "")
    return bool(_TOTAL.match(first_text))


def _has_totals(table: Block) -> bool:
    """Whether a row is called a total, or the last has a formula below numbers that were typed."""
    rows = list(table.rows.values())
    if any(map(is_total, rows)):
        return True
    return len(rows) > 1 and any(
        value == FORMULA and rows[-2].get(column) == NUMBER for column, value in rows[-1].items()
    )
