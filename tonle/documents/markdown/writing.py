"""Writing a translation as Markdown, so that its words stay words and its markup still parses."""

from itertools import pairwise
from typing import Literal, NamedTuple

import regex

from tonle.documents.io.escaping import references_for
from tonle.documents.io.wrapping import wrap
from tonle.documents.markdown.page import Page
from tonle.documents.markdown.parser import PARSER
from tonle.documents.markup.html_tokens import RAW
from tonle.text.markup.html_names import BLOCKS
from tonle.text.units.builder import UnitBuilder
from tonle.text.units.unit import Tag, TagKind, Unit, merge

EMPHASIS = {"Emphasis": "em", "Strong": "strong", "Strikethrough": "del"}  # HTML's element, by the parser's name
MARKS = ("==", "^^")  # which, like emphasis, touch the words inside them and no word outside
_EMPHASIS_EVENTS = [{phase: name} for phase in ("Start", "End") for name in EMPHASIS]

# What only some generators read as markup.
_EXTENSION = r"""
    \\(?=[A-Za-z])                      # LaTeX's \command
  | \{ | <(?==)                         # an expression, a template's tag or attributes, and what MDX takes for a tag
  | (?<!\n)(?:=(?==)|\+(?=\+)) | \^     # ==marked==, ++keys++ and ^raised^
  | (?<![\n0-9]):(?=[\w+-]++[:\[])      # :smile: and :directive[
  | (?<!\w)@(?=\w)                      # a citation
"""
# An admonition, a container, a tab, or Pandoc's title.
_OPENING = r"(?<=\n)(?:!(?=!!)|\?(?=\?\?)|/(?=//)|:(?=::)|=(?===\ \S)|%(?=\s))"
_EXTENSION_SIGN = regex.compile(rf"(?=[\\{{<=+^:@])(?:{_EXTENSION})|{_OPENING}", regex.VERBOSE)
# What could be read as markup. It is matched in a text that has the character before it and the one after it.
_MARKUP = r"""
    (?P<bracketed>(?<=[^\]])\[\p{L}[\p{L}\p{M}\d\ ,.'-]++\](?=[^(\[:]))  # [sic], a link only if it is a label
  | (?P<extension>EXTENSION)
  | (?P<opening>OPENING)
  | [`\[\]\\]                           # code, links and escapes
  | (?<!\ )[*~] | [*~](?!\ )            # *word, but not 2 * 3
  | (?<![\p{L}\d])_ | _(?![\p{L}\d])    # _word, but not snake_case
  | <(?![\ =])                          # <b, but not a < b or a <= b
  | &(?=\#?\w++;)                       # &copy;
  | !(?=\[)                             # which would make an image of a link
  | (?<=\A\])[(:]                       # straight after a link or a footnote mark: [a](b) or [a]: b
  | (?<=\n)(?:                          # at the start of a line:
        [-+*](?=[\s-])                  #   a bullet or a rule
      | [>=|~:]                         #   a quote, a heading's underline, a table or a fence
      | \#(?=[\#\s])                    #   a heading
    )
  | (?<=\n\d{1,9})[.)](?=\s)            # 1. or 1) at the start of a line. CommonMark allows nine digits
""".replace("EXTENSION", _EXTENSION).replace("OPENING", _OPENING)
_MARKUP_IN_BLOCK = {
    "TableCell": r"| \|",
    "Heading": r"| \#(?=\n) | \}(?=\n)",  # the end of "# Title #", or of "# Title {#id}"
}
_MATH_MARKUP = r"| \$"
_NEEDS_ESCAPE = {
    (block, has_math): regex.compile(_MARKUP + in_block + (_MATH_MARKUP if has_math else ""), regex.VERBOSE)
    for block, in_block in [("", ""), *_MARKUP_IN_BLOCK.items()]
    for has_math in (False, True)
}
_REFERENCES = references_for("<&")  # which more dialects know than \< and \&
_UNKNOWN_ESCAPES = "~:=$"  # Python-Markdown, which MkDocs uses, would show a backslash before these
_STATEMENT = regex.compile(r"(?:import|export)\s")  # MDX reads a paragraph that starts so as JavaScript
_STARTS_BLOCK = regex.compile(r"(?i)<[!?]|```|</?\L<names>\b", names=BLOCKS | RAW)  # <!--, a fence or <div
_LINE_END = regex.compile(r"[\r\n]+")
_WORD_CHAR = regex.compile(r"[^\s\p{P}\p{S}]")


class Inline(NamedTuple):
    """A stretch of a paragraph's source. A soft break is a line end that reads as a space."""

    kind: Literal["text", "soft_break"] | TagKind
    source: str
    text: str = ""  # what a text says, with its escapes read
    emphasis: str = ""  # of a delimiter: a key of EMPHASIS
    ends_line: bool = False  # in the source, which <br> does not
    translated_source: str = ""  # how it is written in a translation, if not as in the source
    is_syntax: bool = False  # a generator's, which may be read as a block if it has a line to itself


class _LineLayout(NamedTuple):
    """The lines that the source has between two breaks."""

    lengths: list[int]
    soft_breaks: list[Inline]  # each has the prefix of the line after it


def write(translation: Unit, builder: UnitBuilder[Inline], original: list[Inline], block: str, page: Page) -> str:
    """A translation as Markdown, on as many lines as the original that `builder` was given.

    `block` is the parser's name for what holds it.
    """
    translation = _move_space_out_of_emphasis(translation, builder.markup)
    inlines = _lay_out(translation, builder, original)
    written = _escape(inlines, original, block, page)
    if _STATEMENT.match(written[0]) and not _STATEMENT.match(original[0].source):
        written[0] = _reference(written[0][0]) + written[0][1:]
    return "".join(_repair_emphasis(inlines, written))


def _move_space_out_of_emphasis(unit: Unit, markup: dict[Tag, Inline]) -> Unit:
    """Turn "* word *" into " *word* ", since emphasis cannot start or end with a space. Line ends become spaces."""

    def is_delimiter(part: str | Tag, kind: TagKind) -> bool:
        if not isinstance(part, Tag) or part.kind != kind:
            return False
        return markup[part].emphasis != "" or markup[part].source in MARKS

    parts: Unit = []
    for part in unit:
        if isinstance(part, str):
            line = _LINE_END.sub(" ", part)
            text = line.lstrip()
            if space := line.removesuffix(text):
                outside = len(parts)
                while outside and is_delimiter(parts[outside - 1], "open"):
                    outside -= 1
                parts.insert(outside, space)
            if text:
                parts.append(text)
        elif is_delimiter(part, "close") and isinstance(parts[-1], str):
            line = parts[-1]
            text = line.rstrip()
            space = line.removeprefix(text)
            parts[-1:] = filter(None, [text, part, space])
        else:
            parts.append(part)
    return merge(parts)


def _lay_out(unit: Unit, builder: UnitBuilder[Inline], original: list[Inline]) -> list[Inline]:
    """The unit as inlines. Between two breaks there are as many lines as there were, with the same prefixes."""
    breaks = [index for index, part in enumerate(unit) if isinstance(part, Tag) and part.kind == "break"]
    between_breaks = pairwise([-1, *breaks, len(unit)])
    inlines: list[Inline] = []
    for (before, end), layout in zip(between_breaks, _line_layouts(original), strict=True):
        lines = [_restore(parts, builder) for parts in wrap(unit[before + 1 : end], layout.lengths) if parts]
        for number, line in enumerate(lines):
            if number > 0 and (
                _would_start_block(inlines, line[0]) or any(map(_is_syntax, lines[number - 1 : number + 1]))
            ):
                inlines.append(Inline("object", " "))
            elif number > 0:
                inlines.append(layout.soft_breaks[number - 1])
            if line[0].kind == "text" and (not inlines or inlines[-1].ends_line):
                line[0] = Inline("text", line[0].source.lstrip(" \t"))
            inlines += [inline for inline in line if inline.source]
        inlines += _restore(unit[end : end + 1], builder)  # the break, unless this is the end of the unit
    return inlines


def _line_layouts(original: list[Inline]) -> list[_LineLayout]:
    # Lengths start at 1, so that every line has some share of the translation.
    layout = _LineLayout([1], [])
    layouts = [layout]
    for inline in original:
        if inline.kind == "break":
            layout = _LineLayout([1], [])
            layouts.append(layout)
        elif inline.kind == "soft_break":
            layout.lengths.append(1)
            layout.soft_breaks.append(inline)
        elif inline.kind == "text":
            layout.lengths[-1] += len(inline.source)
        else:
            layout.lengths[-1] += 1
    return layouts


def _restore(parts: Unit, builder: UnitBuilder[Inline]) -> list[Inline]:
    """Parts of a translation as inlines, whose text is not yet escaped."""
    inlines = builder.restore(parts, lambda text: Inline("text", text))
    return [
        inline._replace(source=inline.translated_source) if inline.translated_source else inline for inline in inlines
    ]


def _would_start_block(before: list[Inline], following: Inline) -> bool:
    """Whether a line end between these would start a block: after a tag alone on the first line, or before <div>."""
    if len(before) == 1 and before[0].kind != "text" and before[0].source.startswith("<"):
        return True
    return following.kind != "text" and _STARTS_BLOCK.match(following.source) is not None


def _is_syntax(line: list[Inline]) -> bool:
    """Whether a line has a generator's syntax and no text."""
    has_text = any(inline.kind == "text" and inline.source.strip() for inline in line)
    return not has_text and any(inline.is_syntax for inline in line)


def _escape(inlines: list[Inline], original: list[Inline], block: str, page: Page) -> list[str]:
    """The source of each inline, with text escaped, and a space before any that would run into the one before."""
    has_math = sum(inline.source.count("$") for inline in inlines) > 1  # a formula needs two dollar signs
    needs_escape = _NEEDS_ESCAPE[block if block in _MARKUP_IN_BLOCK else "", has_math]

    has_one_tilde = sum(inline.source.count("~") for inline in inlines) == 1
    plain_signs = _plain_signs(original)

    def escape(match: regex.Match[str]) -> str:
        is_neighbour = match.start() == 0 or match.end() == len(match.string)
        if is_neighbour or (match[0] == "~" and has_one_tilde):
            return match[0]
        if (match["extension"] or match["opening"]) and match[0] in plain_signs:
            return match[0]  # it is no markup to this page's generator
        return _escape_markup(match, block, page)

    written = [inline.source for inline in inlines]
    for index, inline in enumerate(inlines):
        previous = inlines[index - 1] if index > 0 else None
        before = _char_before(written, index)
        if inline.kind == "text":
            starts_line = previous is not None and previous.ends_line
            ends_line = index + 1 < len(inlines) and inlines[index + 1].kind == "soft_break"
            left = "\n" if starts_line else before
            right = "\n" if ends_line else _char_after(written, index)
            written[index] = needs_escape.sub(escape, left + inline.source + right)[1:-1]
        elif before in "`$" and inline.source.startswith(before):  # two stretches of code, or two formulas
            written[index] = " " + inline.source
        if previous is not None and (
            _runs_into(previous, written[index][0], "close") or _runs_into(inline, before, "open")
        ):
            written[index] = " " + written[index]
    return written


def _plain_signs(original: list[Inline]) -> set[str]:
    """The signs of extensions that the source has as mere text, with no escape."""
    text = "\n" + "".join(inline.source if inline.source == inline.text else " " for inline in original)
    return set(_EXTENSION_SIGN.findall(text))


def _escape_markup(match: regex.Match[str], block: str, page: Page) -> str:
    if match["bracketed"]:
        words = match[0][1:-1]
        is_link = " ".join(words.split()).casefold() in page.labels
        return rf"\[{words}\]" if is_link else match[0]
    sign = match[0]
    if sign == "\\" and block == "TableCell":  # even a doubled one would hide the "|" that ends the cell
        return "&#92;"
    if (match["extension"] or match["opening"]) and sign != "\\":
        return _REFERENCES.get(sign, _reference(sign))
    if page.dialect == "mkdocs" and sign in _UNKNOWN_ESCAPES:
        return _reference(sign)
    return _REFERENCES.get(sign, "\\" + sign)


def _reference(character: str) -> str:
    return f"&#{ord(character)};"


def _char_before(written: list[str], index: int) -> str:
    if index == 0:
        return "\n"
    previous = written[index - 1]
    return previous[-1]


def _char_after(written: list[str], index: int) -> str:
    if index + 1 == len(written):
        return "\n"
    following = written[index + 1]
    return following[0]


def _runs_into(inline: Inline, neighbour: str, side: TagKind) -> bool:
    """Whether this touches a word and counts only if it stands apart: an address, a citation, a command or a mark."""
    is_word = inline.kind == "object" and inline.source.startswith(("http", "www.", "@"))
    is_command = inline.is_syntax and side == "close" and inline.source[0] == "\\" and inline.source[-1].isalpha()
    is_mark = inline.kind == side and inline.source in MARKS
    return (is_word or is_command or is_mark) and _WORD_CHAR.match(neighbour) is not None


def _repair_emphasis(inlines: list[Inline], written: list[str]) -> list[str]:
    """Write emphasis in the first way that parses: as the source did, with asterisks, or as HTML.

    Whether delimiters count depends on their neighbours, which are letters in a language without spaces.
    """
    delimiters = {index: inline for index, inline in enumerate(inlines) if inline.emphasis}
    wanted = [{"Start" if inline.kind == "open" else "End": inline.emphasis} for inline in delimiters.values()]

    def parses(attempt: list[str]) -> bool:
        unprefixed = ["\n" if inline.ends_line else source for inline, source in zip(inlines, attempt, strict=True)]
        return [event for event in PARSER.events("".join(unprefixed)) if event in _EMPHASIS_EVENTS] == wanted

    if not delimiters or parses(written):
        return written
    with_asterisks = _with_asterisks(written, delimiters)
    if parses(with_asterisks):
        return with_asterisks
    return _with_html_tags(written, delimiters)


def _with_asterisks(written: list[str], delimiters: dict[int, Inline]) -> list[str]:
    """Use * for _, since only that works inside a word.

    Neither works with a letter outside it and punctuation inside, as in a*"b"*. That letter is written as a
    reference, which is the same letter to a reader and punctuation to the parser.
    """
    result = list(written)
    for index, delimiter in delimiters.items():
        result[index] = delimiter.source.replace("_", "*")
        if delimiter.kind == "open":
            outside = _char_before(result, index)
            if _WORD_CHAR.match(outside) and not _WORD_CHAR.match(_char_after(written, index)):
                result[index - 1] = result[index - 1].removesuffix(outside) + _reference(outside)
        else:
            outside = _char_after(result, index)
            if _WORD_CHAR.match(outside) and not _WORD_CHAR.match(_char_before(written, index)):
                result[index + 1] = _reference(outside) + result[index + 1].removeprefix(outside)
    return result


def _with_html_tags(written: list[str], delimiters: dict[int, Inline]) -> list[str]:
    result = list(written)
    for index, delimiter in delimiters.items():
        name = EMPHASIS[delimiter.emphasis]
        result[index] = f"<{name}>" if delimiter.kind == "open" else f"</{name}>"
    return result
