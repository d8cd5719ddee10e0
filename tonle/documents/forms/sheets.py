"""The sheets of a form, whatever file they came from, with their headers read as pyxform reads them."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

Row = dict[int, str]  # by column, from 1. Blank cells are left out

SHEET_NAMES = ("survey", "choices", "external_choices", "settings")  # those that are read
SAMPLED_ROWS = 30  # that a survey is known by. A judgement: enough to pass over a few types that are not known
UNNAMED = ""  # the language of a column such as `label`

MEDIA = ("image", "big-image", "audio", "video")
_MESSAGES = ("constraint_message", "required_message", "no_app_error_string")
# The kinds of column that each language has one of. Any other is data, though it be called `hint`.
_KINDS_BY_SHEET = {
    "survey": ("label", "hint", "guidance_hint", *_MESSAGES, *MEDIA),
    "choices": ("label", *MEDIA),
    "external_choices": ("label",),
}
_ALIASES = {
    "caption": "label",
    "command": "type",
    "tag": "name",
    "value": "name",
    "constraining_message": "constraint_message",
    "jr:constraintmsg": "constraint_message",
    "requiredmsg": "required_message",
    "jr:requiredmsg": "required_message",
    "noapperrorstring": "no_app_error_string",
    "jr:noapperrorstring": "no_app_error_string",
}
_HEADER = re.compile(
    r"""
    (?P<stem>
      (?:(?:media|bind|body|control)\s*+::?\s*+)?   # media:: or bind::
      (?P<name>(?:jr:)?[^:]++)                      # label, image or jr:constraintMsg
    )
    (?:::?(?P<language>.*))?                        # ::Khmer (km), or :Khmer
    """,
    re.VERBOSE | re.IGNORECASE | re.DOTALL,
)
# The first word of each type of question.
_TYPE_WORDS = """acknowledge add audio audit background-audio background-geopoint barcode begin calculate
calculate_here caseid comments csv-external date datetime decimal deviceid email end file geopoint geoshape geotrace
gps hidden image imei int integer location note osm phonenumber photo q range rank select select1 select_multiple
select_multiple_from_file select_one select_one_external select_one_from_file simserial start start-geopoint string
subscriberid text time today trigger username video xml-external"""
_TYPES = set(_TYPE_WORDS.split())
_GROUP_EDGES = ("begin_", "end_")  # begin_group, end_repeat and KoboToolbox's begin_score


class Column(NamedTuple):
    number: int
    kind: str  # the usual name for what it holds: constraint_message
    stem: str  # its header as written, without the language: bind::jr:constraintMsg
    language: str  # as written: Khmer (km)


class Sheet:
    def __init__(self, name: str, rows: Iterable[tuple[int, Row]]) -> None:
        """`name` is one of SHEET_NAMES. `rows` come with their numbers, and the first is the header."""
        self.name = name
        self.rows = {number: row for number, row in rows if row}
        self.header_row = next(iter(self.rows), 1)
        self.header = self.rows.pop(self.header_row, {})
        self._has_double_colon = any("::" in header for header in self.header.values())
        self.columns = [self._read_header(number, header) for number, header in self.header.items()]
        self.translatable = [column for column in self.columns if column.kind in _KINDS_BY_SHEET.get(name, ())]

    @property
    def separator(self) -> str | None:
        """What its headers put before a language, if they show it. One `::` would end the meaning of every `:`."""
        if self._has_double_colon:
            return "::"
        return ":" if any(":" in header.removeprefix("jr:") for header in self.header.values()) else None

    def values(self, kind: str) -> dict[int, str]:
        """The text of each row in the first column of a kind, by the row's number."""
        column = next((column.number for column in self.columns if column.kind == kind), 0)
        return {number: row[column].strip() for number, row in self.rows.items() if column in row}

    def is_survey(self) -> bool:
        """Whether it has the columns of a survey, and most of its rows have a type of question."""
        kinds = {column.kind for column in self.columns}
        if not {"type", "name"} <= kinds or not self.translatable:
            return False
        types = [text.lower().split()[0] for text in self.values("type").values() if text]
        known = [name for name in types if name in _TYPES or name.startswith(_GROUP_EDGES)]
        return len(known) > len(types) / 2

    def _read_header(self, number: int, header: str) -> Column:
        match = _HEADER.fullmatch(header.strip())
        if not match or (self._has_double_colon and match["language"] and "::" not in header):
            return Column(number, "", header, UNNAMED)
        name = "_".join(match["name"].lower().split())
        language = " ".join((match["language"] or UNNAMED).split())
        return Column(number, _ALIASES.get(name, name), match["stem"].strip(), language)


@dataclass
class Changes:
    """What to write in a sheet."""

    # By row and then column: a text, or the number of the column whose cell is copied.
    cells: dict[int, dict[int, str | int]] = field(default_factory=dict)
    new_columns: dict[int, int] = field(default_factory=dict)  # each with the column that it should look like

    def write(self, row: int, column: int, content: str | int) -> None:
        self.cells.setdefault(row, {})[column] = content
