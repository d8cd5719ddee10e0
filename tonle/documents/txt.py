"""Plain text: line by line, but for code, very long lines and prose that is plainly hard-wrapped."""

from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import BinaryIO, NamedTuple, TextIO

import regex

from tonle.documents.document import Document
from tonle.documents.io.text_files import open_text, write_text
from tonle.documents.io.wrapping import ANY_LANGUAGE, ends_sentence, starts_in_lower_case, wrap
from tonle.text.markup.blocks import find_blocks
from tonle.text.repair.polish import joiner
from tonle.text.scripts import has_letters
from tonle.text.segmenting.clauses import cut
from tonle.text.segmenting.sentences import split_sentences
from tonle.text.units.unit import Translate, text_of

# These bound how much of a file is held at once. Their sizes are judgements.
_LONGEST_LINE = 10_000  # characters. A longer one is read in parts
_LONGEST_CODE = 20_000  # characters. No longer block is protected
_LONGEST_PARAGRAPH = 200  # lines

# What hard-wrapped prose looks like. These are judgements too, around the usual 72 to 80 columns.
_FULL_WIDTHS = range(50, 101)  # of a line that is full
_MOST_SPARE_ROOM = 8  # that a full line may still have had with the next word on it

_INDENT = " \t>"  # e-mail quotes with ">"
_FENCE = "```"
_WORD = r"[^\s|=`{}]++"  # with no sign of a table or of code
_PROSE = regex.compile(rf"{_WORD}(?:[ \xa0\u202f]{{1,2}}{_WORD})*+")  # a wider gap suggests columns
_FINAL_STOP = regex.compile(r"""[.?!:…][-—"'”’“»)\]_* ]{0,4}$""")  # with any closing signs, as in (Go.")
_BROKEN_WORD = regex.compile(r"\w(?:--?|—)$")  # as in "well-", which no space should follow


class _Line(NamedTuple):
    number: int
    indent: str
    text: str
    end: str  # trailing white space, with the line end
    is_code: bool = False  # or a part of a displayed formula

    @property
    def source(self) -> str:
        return self.indent + self.text + self.end

    @property
    def width(self) -> int:
        return len(self.indent) + len(self.text)


def rewrite(document: Document, out: BinaryIO, translate: Translate) -> None:
    with open_text(document) as source, write_text(document, out) as target:
        last_source_char = "\n"
        last_written = ""
        for paragraph in _paragraphs(_with_code_marked(_lines(source))):
            for lines in _unit_lines(paragraph):
                text = _translated(lines, translate)
                # The parts of a long line may have no space between them in Khmer, and need one in translation.
                if last_source_char not in "\r\n":
                    first_source_char = lines[0].source[0]
                    target.write(joiner(last_source_char + first_source_char, last_written, text))
                target.write(text)
                last_source_char = lines[-1].source[-1]
                last_written = text


def _read_lines(file: TextIO) -> Iterator[str]:
    """Each line, or parts of it if it is very long."""
    rest = ""
    while True:
        read = file.readline(_LONGEST_LINE)
        text = rest + read
        if not text:
            return
        is_unfinished = len(read) == _LONGEST_LINE and not read.endswith("\n")
        end = _end_of_part(text) if is_unfinished else len(text)
        yield text[:end]
        rest = text[end:]


def _end_of_part(text: str) -> int:
    """Where to cut an unfinished line: before its last sentence or clause, which may go on in what is unread."""
    if text.endswith("\r"):  # which must stay with any "\n" that follows
        return len(text) - 1
    # A cut within the first quarter would carry too much over. The fraction is a judgement.
    spans = split_sentences(text, ANY_LANGUAGE)
    if _start_of_last(spans) < len(text) // 4:
        spans = cut(text, _LONGEST_LINE // 4)
    return _start_of_last(spans) or len(text)


def _start_of_last(spans: list[tuple[int, int]]) -> int:
    start, _ = spans[-1] if spans else (0, 0)
    return start


def _lines(file: TextIO) -> Iterator[_Line]:
    """The file's lines, with their numbers. Fenced code counts as one line."""
    number = 1
    sources = _read_lines(file)
    for source in sources:
        if _FENCE in source:
            source = _read_to_closing_fence(source, sources)
        body = source.rstrip()
        text = body.lstrip(_INDENT)
        yield _Line(number, body.removesuffix(text), text, source[len(body) :])
        number += source.count("\n") + source.count("\r") - source.count("\r\n")


def _read_to_closing_fence(source: str, following: Iterator[str]) -> str:
    fences = source.count(_FENCE)
    while fences % 2 == 1 and len(source) < _LONGEST_CODE:
        line = next(following, None)
        if line is None:
            break
        source += line
        fences += line.count(_FENCE)
    return source


def _with_code_marked(lines: Iterator[_Line]) -> Iterator[_Line]:
    """Mark the lines that are code, which only their neighbours can tell."""
    while window := _next_window(lines):
        blocks = find_blocks("".join(line.source for line in window))
        blocks.reverse()
        position = 0
        for line in window:
            start = position + len(line.source) - len(line.source.lstrip())
            end = position + line.width
            position += len(line.source)
            while blocks and blocks[-1][1] < end:
                blocks.pop()
            is_code = bool(blocks) and blocks[-1][0] <= start
            yield line._replace(is_code=True) if is_code else line


def _next_window(lines: Iterator[_Line]) -> list[_Line]:
    """The next lines to look for code in. If it can, the window ends with a sentence that is not indented."""
    window = []
    length = 0
    for line in lines:
        window.append(line)
        length += len(line.source)
        may_end = not line.indent and line.text.endswith(".")
        if length >= (_LONGEST_CODE if may_end else 2 * _LONGEST_CODE):
            break
    return window


def _paragraphs(lines: Iterable[_Line]) -> Iterator[list[_Line]]:
    """Group the lines that are laid out like one paragraph."""
    paragraph: list[_Line] = []
    for line in lines:
        if paragraph and not _continues(paragraph, line):
            yield paragraph
            paragraph = []
        paragraph.append(line)
    if paragraph:
        yield paragraph


def _continues(paragraph: list[_Line], line: _Line) -> bool:
    """Whether a line looks like more of a paragraph, whose last line had no room for it."""
    last = paragraph[-1]
    if last.is_code or line.is_code:
        return False
    if last.width not in _FULL_WIDTHS or line.width >= _FULL_WIDTHS.stop or len(paragraph) == _LONGEST_PARAGRAPH:
        return False
    if line.indent != last.indent:
        # Only the first line may have an indent of its own, and at the same depth of quoting.
        same_quoting = line.indent.count(">") == last.indent.count(">")
        if len(paragraph) > 1 or not same_quoting:
            return False
    if not (_PROSE.fullmatch(last.text) and _PROSE.fullmatch(line.text)):
        return False
    page_width = max(paragraph[0].width, last.width, line.width)
    next_word, _, _ = line.text.partition(" ")
    spare_room = page_width - last.width - len(next_word)
    return spare_room <= _MOST_SPARE_ROOM and not _is_list_item(line.text)


def _is_list_item(text: str) -> bool:
    """Whether something that belongs to no sentence, such as a bullet, comes first."""
    return all(start > 0 for start, _ in split_sentences(text, ANY_LANGUAGE))


def _unit_lines(paragraph: list[_Line]) -> Iterator[list[_Line]]:
    """The lines of each unit: one at a time, unless a sentence runs on in hard-wrapped prose."""
    start = 0
    if len(paragraph) > 1:
        is_wrapped = _is_hard_wrapped(paragraph)
        for end, (above, below) in enumerate(pairwise(paragraph), 1):
            if not is_wrapped or ends_sentence(above.text, below.text):
                yield paragraph[start:end]
                start = end
    yield paragraph[start:]


def _is_hard_wrapped(paragraph: list[_Line]) -> bool:
    """Whether these are whole sentences, with at least half of the line ends plainly inside one."""
    before_lower_case = [above.text[-1] for above, below in pairwise(paragraph) if starts_in_lower_case(below.text)]
    inside_sentence = [char for char in before_lower_case if char not in ".?!"]
    line_ends = len(paragraph) - 1
    return (
        any(char.isalpha() for char in inside_sentence)
        and len(inside_sentence) >= line_ends / 2
        and not starts_in_lower_case(paragraph[0].text)
        and _FINAL_STOP.search(paragraph[-1].text) is not None
    )


def _translated(lines: list[_Line], translate: Translate) -> str:
    """Translate lines as one text, and wrap the result into as many, with the same indents and ends."""
    text = _unwrap(lines)
    is_prose = has_letters(text) and not lines[0].is_code
    translation = translate([text], f"line {lines[0].number}") if is_prose else None
    if translation is None or translation == [text]:
        return "".join(line.source for line in lines)
    shares = wrap(translation, [len(line.text) for line in lines])
    return "".join(line.indent + text_of(share) + line.end for line, share in zip(lines, shares, strict=True))


def _unwrap(lines: list[_Line]) -> str:
    texts = [line.text if _BROKEN_WORD.search(line.text) else line.text + " " for line in lines[:-1]]
    return "".join(texts) + lines[-1].text
