"""Finds the lines of a plain text that are code, fenced or not, settings, a patch or a displayed formula."""

import re
from bisect import bisect
from typing import NamedTuple

from tonle.tasks import checkpoint, interruptible
from tonle.text.edits import Span
from tonle.text.markup.code_lines import LineKind, kind_of_line
from tonle.text.markup.formulas import DISPLAYED, is_formula
from tonle.text.markup.settings import ENTRY, are_settings, opens_block

_LINE = re.compile(r"(?P<indent>[ \t]*+)(?P<text>[^\r\n]*+)(?:\r\n?|\n|\Z)")
_FENCE = re.compile(r"```++|^~~~(?=\w*$)")  # a longer row of tildes is more often a rule between paragraphs
_STARTS_DISPLAY = ("$$", "\\[", "\\begin{")
_STARTS_PATCH = re.compile(r"@@ -\d[\d,]*+ \+\d[\d,]*+ @@|diff --git a/|--- (?:a/|/dev/null)")
_IN_PATCH = re.compile(r"[-+]|@@ |\\ No newline|diff --git |index \w++\.\.|(?:new|deleted) file mode ")
_BULLET_AND_WORD = re.compile(r"[-+] \w")  # a changed line has no space after its sign, or a whole indent
_LIST_ITEM = re.compile(r"(?:[-*•]|\d\d?[.)]) ")
_UNFINISHED_ENDS = (":", "{", "(", "[", ",", "\\", "=", "do", "then")
_ONLY_WORDS = re.compile(r"[A-Za-z'’-]++(?:,? [A-Za-z'’-]++){3,}+[.!?]?")  # four or more
_INVISIBLE_TAG = "\ufffa"  # stands for a tag of the file's own format, such as the colour of a keyword
# What opens a string or a comment of several lines, and what closes it.
_LONG_QUOTES = {'"""': '"""', "'''": "'''", "/*": "*/"}
_LONGEST_QUOTE = 100  # lines. A judgement: longer than most docstrings.


class _Line(NamedTuple):
    start: int  # after the indent
    end: int
    indent: int
    text: str
    after_blank: bool


def find_blocks(text: str) -> list[Span]:
    """The stretches that must stay as they are. They are whole lines, but for an indent or the words beside a fence."""
    lines = _lines_with_text(text)
    kinds = _kinds_of(text, lines)
    ends_of_settings = _find_settings(lines) if len(lines) > 1 else {}
    blocks: list[Span] = []
    index = 0
    first_free = 0  # the line after the last block
    while index < len(lines):
        checkpoint()
        if kinds[index] == "prose" and index not in ends_of_settings and not _opens_something(lines[index].text):
            stop = None
        elif stop := _end_of_fence(lines, index):
            blocks.append(_between_fences(text, lines[index], lines[stop - 1]))
        elif stop := _end_of_display(text, lines, index) or _end_of_patch(lines, index) or ends_of_settings.get(index):
            blocks.append((lines[index].start, lines[stop - 1].end))
        elif _starts_code(lines, kinds, index):
            first = _start_of_code(lines, kinds, index, first_free)
            stop = _end_of_code(lines, kinds, index)
            blocks.append((lines[first].start, lines[stop - 1].end))
        first_free = stop or first_free
        index = stop or index + 1
    return blocks


def _lines_with_text(text: str) -> list[_Line]:
    lines = []
    after_blank = False
    for line in interruptible(_LINE.finditer(text)):
        content = line["text"].replace(_INVISIBLE_TAG, "").strip()
        if content:
            lines.append(_Line(*line.span("text"), len(line["indent"].expandtabs(4)), content, after_blank))
        after_blank = not content
    return lines


def _kinds_of(text: str, lines: list[_Line]) -> list[LineKind]:
    """What each line is by itself. One that lies in a formula is not code, though it may read "a = b"."""
    kinds = [kind_of_line(line.text) for line in lines]
    if "code" in kinds and any(opening in text for opening in _STARTS_DISPLAY):
        starts = [line.start for line in lines]
        for formula in DISPLAYED.finditer(text):
            first, stop = bisect(starts, formula.start()), bisect(starts, formula.end())
            if is_formula(formula[0]):
                kinds[first:stop] = ["prose"] * (stop - first)
    return kinds


def _opens_something(text: str) -> bool:
    """A quick test that prose fails: whether a line may start fenced code, a displayed formula or a patch."""
    return "```" in text or text.startswith(("~~~", "@@ ", "--- ", "diff ", *_STARTS_DISPLAY))


def _opening_fence(line: _Line) -> re.Match[str] | None:
    """The fence that a line leaves open."""
    fences = list(_FENCE.finditer(line.text))
    return fences[-1] if len(fences) % 2 == 1 else None


def _end_of_fence(lines: list[_Line], index: int) -> int | None:
    """The line after the fenced code that starts here. A fence that names its language may run to the end."""
    fence = _opening_fence(lines[index])
    if not fence:
        return None
    for last in range(index + 1, len(lines)):
        if fence[0] in lines[last].text:
            return last + 1
    names_language = fence.start() == 0 and lines[index].text[fence.end() :].isalnum()
    return len(lines) if names_language else None


def _between_fences(text: str, first: _Line, last: _Line) -> Span:
    """Fenced code with its fences, but without any words before the first or after the last."""
    openings = list(_FENCE.finditer(text, first.start, first.end))
    start = openings[-1].start() if openings else first.start
    before_words = text.rfind("``` ", last.start, last.end) if last != first else -1
    return start, last.end if before_words < 0 else before_words + len("```")


def _end_of_display(text: str, lines: list[_Line], index: int) -> int | None:
    """The line after the formula that starts here, if it has its lines to itself."""
    if not lines[index].text.startswith(_STARTS_DISPLAY):
        return None
    formula = DISPLAYED.match(text, lines[index].start)
    if not formula or not is_formula(formula[0]):
        return None
    while lines[index].end < formula.end():
        index += 1
    has_words_after = any(map(str.isalpha, text[formula.end() : lines[index].end]))
    return None if has_words_after else index + 1


def _end_of_patch(lines: list[_Line], index: int) -> int | None:
    """The line after the unified diff that starts here. Its unchanged lines are indented."""
    first = lines[index]
    if not _STARTS_PATCH.match(first.text):
        return None
    for stop in interruptible(range(index + 1, len(lines))):
        line = lines[stop]
        starts_list = line.after_blank and _BULLET_AND_WORD.match(line.text)
        if line.indent <= first.indent and (starts_list or not _IN_PATCH.match(line.text)):
            return stop
    return len(lines)


def _find_settings(lines: list[_Line]) -> dict[int, int]:
    """For the first line of each stretch of YAML, the line after its last."""
    found = {}
    first = 0
    while first < len(lines):
        stop = first + 1
        if ENTRY.match(lines[first].text) and not _LIST_ITEM.match(lines[first].text):
            stop = _end_of_entries(lines, first)
            if are_settings((line.indent, line.text) for line in lines[first:stop]):
                found[first] = stop
        first = stop
    return found


def _end_of_entries(lines: list[_Line], first: int) -> int:
    """The line after the keys, items and values that start here, with the comments between them."""
    stop = first
    block_indent = None  # of the key whose value is being read
    for index in interruptible(range(first, len(lines))):
        line = lines[index]
        if block_indent is not None and line.indent > block_indent:
            stop = index + 1
            continue
        is_item = line.text.startswith("- ") and not (line.after_blank and line.indent <= lines[first].indent)
        if is_item or ENTRY.match(line.text) or line.text in ("]", "}"):
            stop = index + 1
        elif not line.text.startswith(("#", "---")):
            break
        block_indent = line.indent if opens_block(line.text) else None
    return stop


def _starts_code(lines: list[_Line], kinds: list[LineKind], index: int) -> bool:
    if kinds[index] == "header" and index + 1 < len(lines):
        return lines[index + 1].indent > lines[index].indent and kinds[index + 1] != "prose"
    return kinds[index] == "code"


def _start_of_code(lines: list[_Line], kinds: list[LineKind], index: int, first_free: int) -> int:
    """The first of the comments and doubtful lines that stand right above a line of code."""
    while index > first_free and kinds[index - 1] != "prose":
        if lines[index].after_blank and kinds[index - 1] == "comment" and lines[index - 1].text.startswith("# "):
            break  # a heading
        index -= 1
    return index


def _end_of_code(lines: list[_Line], kinds: list[LineKind], first: int) -> int:
    """The line after the code that starts here: it takes in what is indented under it, and what is doubtful."""
    margin = lines[first].indent
    index = _after_statement(lines, first)
    while index < len(lines):
        checkpoint()
        line = lines[index]
        if _opening_fence(line):
            break
        if kinds[index] == "prose" and _explains(line, lines[index - 1]):
            break
        if line.indent > margin:
            goes_on = kinds[index] != "prose" or not (line.after_blank and _reads_as_paragraph(line.text))
        elif kinds[index] == "prose":
            goes_on = lines[index - 1].text.endswith((" \\", "(", "{", "[")) or line.text.startswith('"""')
        else:
            is_above_prose = kinds[index + 1 : index + 2] == ["prose"]
            goes_on = not (line.after_blank and line.text.startswith("# ") and is_above_prose)  # a heading
        if not goes_on:
            break
        margin = min(margin, line.indent)
        index = _after_statement(lines, index)
    return index


def _explains(line: _Line, above: _Line) -> bool:
    """Whether a line is words that are indented under a finished statement, as in a command's help."""
    is_under = line.indent > above.indent and not above.text.endswith(_UNFINISHED_ENDS)
    return is_under and _ONLY_WORDS.fullmatch(line.text) is not None


def _reads_as_paragraph(text: str) -> bool:
    return _LIST_ITEM.match(text) is not None or (text[0].isupper() and text.endswith((".", ":")))


def _after_statement(lines: list[_Line], index: int) -> int:
    """The next line, or the one after the docstring or comment that this one leaves open."""
    text = lines[index].text
    for opening, closing in _LONG_QUOTES.items():
        before, found, rest = text.partition(opening)
        if found and closing not in rest and before[-1:] in " (=rf":
            for last in range(index + 1, min(index + _LONGEST_QUOTE, len(lines))):
                if closing in lines[last].text:
                    return last + 1
    return index + 1
