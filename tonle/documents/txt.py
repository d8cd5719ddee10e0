"""Plain text: line by line, but for fenced code, very long lines and prose that is plainly hard-wrapped."""

from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import BinaryIO, NamedTuple, TextIO

import regex

from tonle.documents.document import Document
from tonle.documents.io.text_files import open_text, write_text
from tonle.documents.io.wrapping import ANY_LANGUAGE, ends_sentence, starts_in_lower_case, wrap
from tonle.text.repair.polish import joiner
from tonle.text.segmenting.clauses import cut
from tonle.text.segmenting.sentences import split_sentences
from tonle.text.units.unit import Translate

_LONGEST_LINE = 10_000
_LONGEST_CODE = 20_000  # no longer block is protected
_LONGEST_PARAGRAPH = 200  # lines
_WIDTHS = range(50, 101)  # of a line that is full
_RAGGED = 8  # how much room may be left that the next word would have fitted in

_INDENT = " \t>"  # e-mail quotes with ">"
_LETTER = regex.compile(r"\p{L}")
_PROSE = regex.compile(r"[^\s|=`{}]++(?:[ \xa0\u202f]{1,2}[^\s|=`{}]++)*+")  # neither a table nor code
_CLOSED = regex.compile(r"""[.?!:…][-—"'”’“»)\]_* ]{0,4}$""")
_BROKEN_WORD = regex.compile(r"\w(?:--?|—)$")


class _Line(NamedTuple):
    number: int
    indent: str
    text: str
    end: str

    @property
    def source(self) -> str:
        return self.indent + self.text + self.end

    @property
    def width(self) -> int:
        return len(self.indent) + len(self.text)


def rewrite(document: Document, out: BinaryIO, translate: Translate) -> None:
    with open_text(document) as source, write_text(document, out) as target:
        before = written = ""
        for lines in (group for run in _runs(_lines(source)) for group in _groups(run)):
            text = _translated(lines, translate)
            if before not in "\r\n":  # the parts of a long line, which in Khmer may have no space between them
                target.write(joiner(before + lines[0].source[0], written, text))
            target.write(text)
            before, written = lines[-1].source[-1], text


def _pieces(file: TextIO) -> Iterator[str]:
    """Each line, or parts of it if it is very long."""
    rest = ""
    while text := rest + (read := file.readline(_LONGEST_LINE)):
        end = len(text)
        if len(read) == _LONGEST_LINE and read[-1] != "\n":
            spans = split_sentences(text, ANY_LANGUAGE)
            if not spans or spans[-1][0] < len(text) // 4:
                spans = cut(text, _LONGEST_LINE // 4)
            end = len(text) - 1 if read[-1] == "\r" else spans[-1][0] if spans else end
        end = end or len(text)
        yield text[:end]
        rest = text[end:]


def _lines(file: TextIO) -> Iterator[_Line]:
    """Fenced code counts as one line."""
    number, pieces = 1, _pieces(file)
    for source in pieces:
        fences = source.count("```")
        while fences % 2 and len(source) < _LONGEST_CODE and (more := next(pieces, "")):
            source, fences = source + more, fences + more.count("```")
        body = source.rstrip()
        text = body.lstrip(_INDENT)
        yield _Line(number, body[: len(body) - len(text)], text, source[len(body) :])
        number += source.count("\n") + source.count("\r") - source.count("\r\n")


def _runs(lines: Iterable[_Line]) -> Iterator[list[_Line]]:
    """Lines that are laid out like one paragraph."""
    run: list[_Line] = []
    for line in lines:
        if run and not _fills(run, line):
            yield run
            run = []
        run.append(line)
    if run:
        yield run


def _fills(run: list[_Line], line: _Line) -> bool:
    last = run[-1]
    if last.width not in _WIDTHS or line.width >= _WIDTHS.stop or len(run) == _LONGEST_PARAGRAPH:
        return False
    if line.indent != last.indent and (len(run) > 1 or line.indent.count(">") != last.indent.count(">")):
        return False
    if not (_PROSE.fullmatch(last.text) and _PROSE.fullmatch(line.text)):
        return False
    room = max(run[0].width, last.width, line.width) - last.width - len(line.text.partition(" ")[0])
    return room <= _RAGGED and any(start == 0 for start, _ in split_sentences(line.text, ANY_LANGUAGE))  # no list item


def _groups(run: list[_Line]) -> Iterator[list[_Line]]:
    """Lines are joined only in a run of whole sentences where at least half of the breaks are plainly inside one."""
    breaks = [above.text[-1] for above, below in pairwise(run) if starts_in_lower_case(below.text)]
    wrapped = (
        any(map(str.isalpha, breaks))
        and 2 * sum(char not in ".?!" for char in breaks) >= len(run) - 1
        and not starts_in_lower_case(run[0].text)
        and _CLOSED.search(run[-1].text)
    )
    start = 0
    for end in range(1, len(run) + 1):
        if not wrapped or end == len(run) or ends_sentence(run[end - 1].text, run[end].text):
            yield run[start:end]
            start = end


def _translated(lines: list[_Line], translate: Translate) -> str:
    text = "".join(line.text + " " * (not _BROKEN_WORD.search(line.text)) for line in lines[:-1]) + lines[-1].text
    if not _LETTER.search(text) or (unit := translate([text], f"line {lines[0].number}")) == [text]:
        return "".join(line.source for line in lines)
    parts = wrap(unit, [len(line.text) for line in lines])
    return "".join(line.indent + "".join(map(str, part)) + line.end for line, part in zip(lines, parts, strict=True))
