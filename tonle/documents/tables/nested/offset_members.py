"""The offsets of answers in a line of JSON, where they are numbers and so are not among its strings."""

import re

from tonle.documents.io.json_strings import STRING_LITERAL, JsonString, find_strings, literal
from tonle.documents.tables.answer_spans import OFFSET_KEY, is_offset
from tonle.text.edits import Edit, splice

KEY_LITERAL = literal(OFFSET_KEY)
_NUMBER = re.compile(r"-?[0-9][0-9.eE+-]*+")
_MEMBER = re.compile(
    rf"{KEY_LITERAL}\s*+:\s*+(?P<numbers>(?:\[(?:\s|,|null|{_NUMBER.pattern})*+\]|{_NUMBER.pattern}))"
    rf"|{STRING_LITERAL}"  # which is passed over, whatever it holds
)


def find_offsets(line: str) -> list[JsonString]:
    """Each number among the offsets of a valid line, with its digits as its text."""
    numbers = [
        number
        for member in _MEMBER.finditer(line)
        if member["numbers"]
        for number in _NUMBER.finditer(line, *member.span("numbers"))
    ]
    # Read as strings, they get their paths. Each moves what follows by its two quotation marks.
    quoted = splice(line, [Edit(*number.span(), f'"{number[0]}"') for number in numbers])
    paths = {string.start: string.path for string in find_strings(quoted, "") if is_offset(string.path)}
    return [
        JsonString(paths[number.start() + 2 * index], number[0], *number.span(), None)
        for index, number in enumerate(numbers)
    ]
