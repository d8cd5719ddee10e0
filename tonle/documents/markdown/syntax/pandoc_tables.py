"""Pandoc's grid, simple and multiline tables. A cell is known by its place, so a translated table is drawn anew."""

from collections.abc import Callable, Sequence
from itertools import groupby, pairwise, zip_longest
from unicodedata import category, east_asian_width

import regex

from tonle.documents.markdown.parser import events

Row = list[str]  # the Markdown of each cell

_LINE_END = regex.compile(r"\r\n|\r|\n")
_BORDER = regex.compile(r"\+(?:[-=:]++\+)++")
_DASHES = regex.compile(r"-++")
_RULE = regex.compile(r" *+--[- ]*+")
# Pandoc 2.17 gives a column to each Khmer, Thai or Indic mark, and Pandoc 3.9 does not. A pipe table suits both,
# and so does a character reference, which is for cells that a pipe table cannot hold.
_MARK_OUTSIDE_CODE = regex.compile(r"(?:`[^`]*+`|\]\([^()]*+\))(*SKIP)(*FAIL)|(?![\u0300-\u036f])[\p{Mn}\p{Me}]")
_BREAK_OR_BAR = regex.compile(r"\\\n|\|")
_INLINE = {"Emphasis", "Strong", "Strikethrough", "Link", "Image"}
_MOST_GROWTH = 2  # A judgement: beyond this, only the columns that need it are widened.
_PADDING = 2  # columns: a space on each side of a cell's text


def rewrite_table(source: str, indentation: str, rewrite_cell: Callable[[str], str]) -> str | None:
    """The translated table, or None if cells span rows or columns. `indentation` comes before the first line."""
    lines = [line.expandtabs(4).rstrip() for line in _LINE_END.split(indentation + source)]
    table = _Grid(lines) if _BORDER.match(source) else _Simple(lines)
    if not table.is_regular:
        return None
    rows = [[rewrite_cell(cell) for cell in row] for row in table.rows]
    if rows == table.rows:
        return source
    cells = [cell for row in rows for cell in row]
    if any(map(_MARK_OUTSIDE_CODE.search, cells)) and table.header_rows <= 1 and all(map(_fits_on_line, cells)):
        lines = [indentation + line for line in _pipe_table(table, rows)]
    else:
        lines = table.draw([[_with_references(cell) for cell in row] for row in rows])
    line_end = _LINE_END.findall(source)[0]
    return str(line_end.join(lines)).removeprefix(indentation)


def _with_references(cell: str) -> str:
    return _MARK_OUTSIDE_CODE.sub(lambda mark: f"&#{ord(mark[0])};", cell)


def _fits_on_line(cell: str) -> bool:
    """Whether a cell is at most one paragraph, with no line break and no bar."""
    starts = [event.name for event in events(cell) if event.phase == "Start" and event.name not in _INLINE]
    return starts in ([], ["Paragraph"]) and not _BREAK_OR_BAR.search(cell)


def _pipe_table(table: "_Grid | _Simple", rows: list[Row]) -> list[str]:
    """The table in the form whose cells need not line up. Pandoc drops a header that is empty."""
    header, *body = rows if table.header_rows else [[""] * len(rows[0]), *rows]
    rule = [
        (":" if left else "-") + "-" * max(1, width - 2) + (":" if right else "-")
        for width, (left, right) in zip(table.widths, table.colons, strict=True)
    ]
    return ["| " + " | ".join(cell.replace("\n", " ") for cell in row) + " |" for row in [header, rule, *body]]


class _Grid:
    """+-----+-----+ between rows, and | between cells."""

    def __init__(self, lines: list[str]) -> None:
        self._margin = lines[0][: lines[0].index("+")]
        lines = [line.removeprefix(self._margin) for line in lines]
        corners = [column for column, sign in enumerate(lines[0]) if sign == "+"]
        self.widths = [right - left - 1 for left, right in pairwise(corners)]
        self._borders = [line for line in lines if _BORDER.fullmatch(line)]
        self.rows: list[Row] = []
        self.is_regular = all(border.count("+") == len(corners) for border in self._borders)
        for is_border, group in groupby(lines, lambda line: bool(_BORDER.fullmatch(line))):
            if not is_border:
                cut_lines = [_cut(line, corners)[:-1] for line in group]
                self.is_regular &= all(cell.startswith("|") for line in cut_lines for cell in line)
                self.rows.append([_cell([line[1:] for line in cell]) for cell in zip(*cut_lines, strict=True)])
        self.is_regular &= len(self._borders) == len(self.rows) + 1
        double_borders = [index for index, border in enumerate(self._borders) if "=" in border]
        self.header_rows = max(double_borders, default=0)  # or all rows, if there is a footer
        parts = self._borders[min(double_borders, default=0)].strip("+").split("+")
        self.colons = [(part.startswith(":"), part.endswith(":")) for part in parts]

    def draw(self, rows: list[Row]) -> list[str]:
        widths = _widened(self.widths, rows)
        lines = [_stretched(self._borders[0], widths)]
        for row, border in zip(rows, self._borders[1:], strict=True):
            for texts in _lines_of(row):
                cells = [_pad(" " + text, width) for text, width in zip(texts, widths, strict=True)]
                lines.append("|" + "|".join(cells) + "|")
            lines.append(_stretched(border, widths))
        return [self._margin + line for line in lines]


def _cell(lines: list[str]) -> str:
    """The Markdown of a grid's cell, without the indentation that all its lines have."""
    indentation = min((len(line) - len(line.lstrip()) for line in lines if line.strip()), default=0)
    return "\n".join(line[indentation:].rstrip() for line in lines).rstrip()


def _stretched(border: str, widths: list[int]) -> str:
    """A border for other widths, with its colons, which align a column."""
    parts = border.strip("+").split("+")
    lines = [
        part[0] + ("=" if "=" in part else "-") * (width - 2) + part[-1]
        for part, width in zip(parts, widths, strict=True)
    ]
    return "+" + "+".join(lines) + "+"


class _Simple:
    """Runs of dashes mark the columns. A row is one line, or else all the lines up to a blank one."""

    def __init__(self, lines: list[str]) -> None:
        self._dashes = next(line for line in lines if _RULE.fullmatch(line) and " " in line.strip())
        runs = [run.span() for run in _DASHES.finditer(self._dashes)]
        self._margin = " " * runs[0][0]
        self.widths = [end - start for start, end in runs]
        starts = [0, *(start for start, _ in runs[1:])]
        is_multiline = "" in lines or (lines[0] != self._dashes and bool(_RULE.fullmatch(lines[0])))

        self._layout: list[str | None] = []  # rules and blank lines, and None for each row
        cut_rows: list[list[list[str]]] = []
        for line in lines:
            if not line or _RULE.fullmatch(line):
                self._layout.append(line)
            elif is_multiline and self._layout[-1:] == [None]:
                cut_rows[-1].append(_cut(line, starts))
            else:
                self._layout.append(None)
                cut_rows.append([_cut(line, starts)])
        self.rows = [
            ["\n".join(filter(None, map(str.strip, cell))) for cell in zip(*row, strict=True)] for row in cut_rows
        ]
        self.is_regular = not any(
            left[-1:].isalnum() and right[:1].isalnum()
            for row in cut_rows
            for line in row
            for left, right in pairwise(line)
        )
        first_row = [[line[0].removeprefix(self._margin), *line[1:]] for line in cut_rows[0]]
        if lines[0] == self._dashes:  # with no header, only the first line counts
            del first_row[1:]
        self._alignments = list(map(_alignment, zip(*first_row, strict=True), self.widths))
        self.header_rows = 0 if lines[0] == self._dashes else 1
        self.colons = [(room_on_right, room_on_left) for room_on_left, room_on_right in self._alignments]

    def draw(self, rows: list[Row]) -> list[str]:
        widths = _widened(self.widths, rows)
        dashes = "  ".join(map(_dashes, rows[0], widths, self._alignments))
        remaining = iter(rows)
        lines = []
        for line in self._layout:
            if line is None:
                lines += [
                    "  ".join(map(_align, texts, widths, self._alignments)) for texts in _lines_of(next(remaining))
                ]
            elif line:
                lines.append(dashes if " " in line.strip() else "-" * len(dashes))
            else:
                lines.append("")
        return [(self._margin + line).rstrip() for line in lines]


def _alignment(lines: Sequence[str], width: int) -> tuple[bool, bool]:
    """Whether a column's dashes go beyond the shortest line of its first cell, on the left and on the right."""
    shortest = _shortest(lines)
    return shortest.startswith(" "), _width(shortest) < width


def _dashes(first_cell: str, width: int, alignment: tuple[bool, bool]) -> str:
    """A column's dashes. For the default alignment they are no longer than its first text."""
    length = width if any(alignment) else max(len("--"), _width(_shortest(first_cell.split("\n"))))
    return _pad("-" * length, width)


def _shortest(lines: Sequence[str]) -> str:
    return min((line.rstrip() for line in lines if line.strip()), key=len, default="")


def _align(text: str, width: int, alignment: tuple[bool, bool]) -> str:
    room_on_left, room_on_right = alignment
    room = width - _width(text)
    if room_on_left:
        text = " " * (room // 2 if room_on_right else room) + text
    return _pad(text, width)


def _widened(widths: list[int], rows: list[Row]) -> list[int]:
    """Widths that hold every line. They keep their proportions, which Pandoc gives to the columns that it prints."""
    needed = [max(_width(line) for cell in column for line in cell.split("\n")) for column in zip(*rows, strict=True)]
    growth = max(1, *((need + _PADDING) / width for need, width in zip(needed, widths, strict=True)))
    growth = min(growth, _MOST_GROWTH)
    return [max(round(width * growth), need + _PADDING) for need, width in zip(needed, widths, strict=True)]


def _lines_of(row: Row) -> list[tuple[str, ...]]:
    return list(zip_longest(*(cell.split("\n") for cell in row), fillvalue=""))


def _cut(line: str, starts: list[int]) -> list[str]:
    """The parts of a line that start at these columns."""
    parts = [""] * len(starts)
    index = 0
    column = 0
    for character in line:
        width = _width(character)
        while width and index + 1 < len(starts) and column >= starts[index + 1]:
            index += 1
        parts[index] += character
        column += width
    return parts


def _pad(text: str, width: int) -> str:
    return text + " " * (width - _width(text))


def _width(text: str) -> int:
    """In columns, as Pandoc 3 counts them."""
    if text.isascii():
        return len(text)
    visible = [character for character in text if category(character) not in ("Mn", "Me", "Cf")]
    return sum(2 if east_asian_width(character) in "WF" else 1 for character in visible)
