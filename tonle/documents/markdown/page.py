"""A page's events. The parser is shown plain CommonMark in the place of each generator's syntax.

An admonition's first line is shown as a list item, for example, so that its indented body is read as prose. Whether a
construct counts is thus the parser's decision: one that it finds in code is code.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Set
from html import unescape
from typing import NamedTuple

import regex

from tonle.documents.markdown.parser import PARSER, Event, events
from tonle.documents.markdown.syntax.constructs import Dialect
from tonle.documents.markdown.syntax.scanning import Role, Syntax, scan

# Each ends with a sign that means nothing to the parser, and that it gives back as text.
_WORD = "%"
_BLOCK = f"# {_WORD}"
_STAND_INS: dict[Role, str] = {"block": _BLOCK, "table": _BLOCK, "header": f"+   {_BLOCK}"}
_WIDEST_BULLET = 3  # columns, so that an item's body may be indented by four
_LONE_RETURN = regex.compile(r"\r(?!\n)")  # a line end of old Macs
_LABEL = regex.compile(r"\[([^\[\]]++)\]")
_INDENTATION = regex.compile(r"^[ \t]++", regex.MULTILINE)


class Hidden(NamedTuple):
    """Syntax, with its place in bytes."""

    syntax: Syntax
    start: int
    end: int


class Page:
    """The Markdown of a page, without its front matter."""

    def __init__(self, text: str, dialect: Dialect | None = None, outer_labels: Set[str] = frozenset()) -> None:
        """`dialect` is given if something else shows it. A title or a cell has the link labels of its page."""
        self.text = text
        self.data = text.encode()
        self._lines = _LONE_RETURN.sub("\n", text) if "\r" in text else text
        syntax, self.dialect = scan(self._lines, dialect)  # the dialect is None for plain Markdown
        self._hidden: list[Hidden] = []
        # For each replacement: where it starts and ends in what the parser is shown, and in the data.
        self._shown_starts = [0]
        self._shown_ends = [0]
        self._starts = [0]
        self._ends = [0]
        self._shown = self._hide(syntax)
        self.labels = outer_labels or {label.casefold() for label in PARSER.reference_definitions(self._shown)}
        used = (
            {label for label in _LABEL.findall(self._shown) if label.casefold() in outer_labels} if outer_labels else ()
        )
        self._shown += "".join(f"\n\n[{label}]: #" for label in used)

    def events(self) -> Iterator[Event]:
        """The parser's events with their places in `data`, and one named "Syntax" for each piece outside code."""
        if len(self._ends) == 1:
            yield from events(self._shown)
            return
        for name, phase, detail, shown_start, shown_end in events(self._shown):
            start, end = self._place(shown_start), self._place(shown_end)
            if name == "Text":
                yield from self._cut_text(Event(name, phase, detail, start, end))
            elif name == "Heading" and self._starts_block(start):
                yield Event("SyntaxBlock", phase, None, start, end)
            else:
                yield Event(name, phase, detail, start, end)

    def hidden_between(self, start: int, end: int) -> list[Hidden]:
        """The syntax that starts in a stretch of `data`."""
        first = bisect_left(self._hidden, start, key=lambda hidden: hidden.start)
        last = bisect_left(self._hidden, end, first, key=lambda hidden: hidden.start)
        return self._hidden[first:last]

    def syntax_sources(self) -> list[str]:
        return [self.text[hidden.syntax.start : hidden.syntax.end] for hidden in self._hidden]

    def _hide(self, syntax: list[Syntax]) -> str:
        """The text with a stand-in for each piece of syntax."""
        parts: list[str] = []
        position = 0
        for start, end, stand_in, piece in self._replacements(syntax):
            if start < position:  # a table's header, in which something was found before the table was
                continue
            between = self._lines[position:start]
            parts += (between, stand_in)
            length = len(between.encode())
            self._shown_starts.append(self._shown_ends[-1] + length)
            self._shown_ends.append(self._shown_starts[-1] + len(stand_in))
            self._starts.append(self._ends[-1] + length)
            self._ends.append(self._starts[-1] + len(self.text[start:end].encode()))
            if piece and piece.role != "marker":
                self._hidden.append(Hidden(piece, self._starts[-1], self._ends[-1]))
            position = end
        return "".join(parts) + self._lines[position:]

    def _replacements(self, syntax: list[Syntax]) -> list[tuple[int, int, str, Syntax | None]]:
        found: list[tuple[int, int, str, Syntax | None]] = []
        found += [(piece.start, piece.end, _stand_in(piece), piece) for piece in syntax]
        if self.dialect == "mdx":  # which has no indented code, so that children may be indented at will
            found += [(*indentation.span(), "", None) for indentation in _INDENTATION.finditer(self._lines)]
        return sorted(found, key=lambda replacement: (replacement[0], -replacement[1]))

    def _place(self, shown: int) -> int:
        """Where a position in what the parser was shown is in `data`. All of a stand-in is at its syntax's start."""
        index = bisect_right(self._shown_starts, shown) - 1
        if shown < self._shown_ends[index]:
            return self._starts[index]
        return self._ends[index] + shown - self._shown_ends[index]

    def _starts_block(self, position: int) -> bool:
        return any(hidden.syntax.role in _STAND_INS for hidden in self.hidden_between(position, position + 1))

    def _cut_text(self, text: Event) -> Iterator[Event]:
        position = text.start
        for syntax, start, end in self.hidden_between(text.start, text.end):
            if position < start:
                yield self._text_between(position, start)
            yield Event("Syntax", "", syntax, start, end)
            position = end
        if position == text.start:
            yield text
        elif position < text.end:
            yield self._text_between(position, text.end)

    def _text_between(self, start: int, end: int) -> Event:
        return Event("Text", "", unescape(self.data[start:end].decode()), start, end)


def _stand_in(syntax: Syntax) -> str:
    if syntax.role == "marker":
        return "+".rjust(min(syntax.end - syntax.start, _WIDEST_BULLET))
    return _STAND_INS.get(syntax.role, _WORD)
