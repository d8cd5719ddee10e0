"""Tells rows of data by their values alone, where no header says what they hold.

The thresholds and the lists of words here are all judgements, not measurements.
"""

from itertools import islice

from tonle.documents.markup.html import names
from tonle.documents.office.excel.cells import Rows
from tonle.documents.tables.csv_header import TOP_ROWS
from tonle.documents.tables.prose import are_mostly_codes, header_says, header_words, kind_of, look_like_prose

# What has a name that is only its label, as in "Task name".
THINGS = names(
    "account activity course deliverable dish expense field indicator item material milestone outcome output product "
    "project service session task ទំនិញ ផលិតផល សកម្មភាព សម្ភារៈ សេវា គម្រោង សូចនាករ"
)
# Words that a report's labels have, and names do not.
_LABEL_WORDS = THINGS | names(
    "annual asset budget cost equipment fee goal income meeting monthly office plan report revenue sale staff supplies "
    "tax total training travel"
)
_NAMES_SHARE = 0.7  # of a column of names. Some are single words, which tell nothing
_FEWEST_RECORDS = 2


def are_records(rows: Rows) -> bool:
    """Whether rows have a column of proper names, or else ids, then a word that may be a name, and prose."""
    columns = _columns_of(rows)
    if any(map(_are_proper_names, columns)):
        return True
    if not columns or not are_mostly_codes(columns[0]):
        return False
    with_words = [values for values in columns if not are_mostly_codes(values)]
    prose = [values for values in with_words if look_like_prose(values)]
    return 0 < len(prose) < len(with_words)


def starts_with_record(rows: Rows) -> bool:
    """Whether the first row is no header, as it has proper names above two columns of them, and few labels."""
    first = next(iter(rows.values()))
    if sum(map(_is_label, first.values())) >= len(first) / 2:
        return False
    with_names = [values for values in _columns_of(rows) if _is_proper_name(values[0]) and _are_proper_names(values)]
    return len(with_names) > 1


def _columns_of(rows: Rows) -> list[list[str]]:
    """The first values of each column, from left to right. A row of one cell is a title or a note, and has no say."""
    columns: dict[int, list[str]] = {}
    for row in islice(rows.values(), TOP_ROWS):
        if len(row) > 1:
            for column, value in row.items():
                columns.setdefault(column, []).append(value)
    return [values for _, values in sorted(columns.items()) if len(values) >= _FEWEST_RECORDS]


def _are_proper_names(values: list[str]) -> bool:
    return sum(map(_is_proper_name, values)) >= _NAMES_SHARE * len(values)


def _is_proper_name(value: str) -> bool:
    return kind_of(value) == "name" and not _is_label(value)


def _is_label(value: str) -> bool:
    """Whether it is such as "Start Date", "Office Supplies" or "Signed By:"."""
    words = {form for word in header_words(value) for form in (word, word.removesuffix("s"))}
    return value.rstrip().endswith(":") or bool(header_says(value)) or not _LABEL_WORDS.isdisjoint(words)
