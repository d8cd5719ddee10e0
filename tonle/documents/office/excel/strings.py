"""The ways that Excel stores text: strings with or without runs, threaded comments, and headers and footers."""

import re
from collections.abc import Container
from functools import partial

from tonle.documents.io.elements import XML_SPACE, Element, child, qualified
from tonle.documents.io.escaping import FORBIDDEN_IN_XML
from tonle.documents.office.run_units import translate_if_worded, translate_runs
from tonle.documents.office.runs import (
    InlineMark,
    MarkKind,
    RunGroup,
    RunItem,
    RunText,
    SourceElement,
    ensure_child,
    formatting_of,
    run_like,
)
from tonle.text.scripts import has_words
from tonle.text.units.builder import UnitBuilder
from tonle.text.units.soft_breaks import across_soft_line_ends
from tonle.text.units.unit import Translate, text_of, translate_if_changed

_ESCAPED = re.compile("_x(00[0-9A-Fa-f]{2})_")  # such as _x000D_
# XML would turn a carriage return into a line feed, and Excel would take the underscore for the start of an escape.
_NEEDS_ESCAPE = re.compile(f"[{FORBIDDEN_IN_XML}\r]|_(?=x00[0-9A-Fa-f]{{2}})")
# The order in which Excel writes the properties of a font that come before its name.
_BEFORE_FONT_NAME = ("b", "i", "strike", "outline", "shadow", "u", "vertAlign", "sz", "color")
_UTF16 = "utf-16-le"
_UTF16_UNIT_BYTES = 2

_HEADER_CODE = re.compile(
    r"""&(?:
      "[^"]*"           # a font: &"Arial,Bold"
    | K[\dA-Fa-f+-]{6}  # a colour: &KFF0000, or &K04+000 from the theme
    | \d+[ ]?           # a size, with the space that parts it from a digit: &12
    | P[+-]\d+          # the page number, plus or minus: &P+1
    | .                 # any other: &L, &D, or && for an ampersand
    )""",
    re.VERBOSE,
)
# What counts as codes against a header's length: the same, but without the space after a size or the sum after &P.
_COUNTED_HEADER_CODE = re.compile(r'&"[^"]*"|&K.{6}|&\d+|&.')
_SIZE_CODE = re.compile(r"&\d+")
_FIELD_LETTERS = "PNDTFAZG"  # page, number of pages, date, time, file, sheet, path and picture
_SECTION_LETTERS = "LCR"  # left, centre and right


def unescape(text: str | None) -> str:
    """A stored text, with each escape such as _x000D_ turned into its character."""
    return _ESCAPED.sub(lambda match: chr(int(match[1], 16)), text or "")


def escape(text: str) -> str:
    """A text as Excel stores it."""
    return _NEEDS_ESCAPE.sub(lambda match: f"_x{ord(match[0]):04X}_", text)


def translate_stored(stored: str | None, translate: Translate, where: str) -> str | None:
    """A stored text's translation, ready to store, or None if it is no different."""
    text = unescape(stored)
    if not has_words(text):
        return None
    translation = translate_if_changed([text], translate, where)
    return None if translation is None else escape(text_of(translation))


def set_text(element: Element, text: str) -> None:
    """Set an element's text so that spaces at its ends are kept."""
    element.text = text
    element.set(XML_SPACE, "preserve")


def set_font(properties: Element, element_name: str, font: str) -> None:
    """Set the one font that a style or run has for all scripts. Its element is `name` in one, `rFont` in the other."""
    ensure_child(properties, element_name, _BEFORE_FONT_NAME).set("val", font)
    scheme = child(properties, "scheme")
    if scheme is not None:  # it would put the theme's font back
        properties.remove(scheme)


def translate_string(
    string: Element, font: str | None, translate: Translate, where: str, authors: Container[str] = ()
) -> bool:
    """Translate the string of a cell or a note, but for a signature by one of `authors`. True if it changed."""
    plain = child(string, "t")
    if plain is not None:
        if child(string, "r") is None:
            return _translate_plain_string(string, plain, translate, where)
        # Text before the runs is a run with no formatting.
        run = string.makeelement(qualified(plain, "r"))
        plain.addprevious(run)
        run.append(plain)
    return translate_runs(_read_runs(string, authors), translate, where, partial(_write_runs, font))


def _translate_plain_string(string: Element, plain: Element, translate: Translate, where: str) -> bool:
    text = translate_stored(plain.text, across_soft_line_ends(translate), where)
    if text is None:
        return False
    set_text(plain, text)
    for reading in string.findall("{*}rPh"):  # these spell out the old words, by their positions
        string.remove(reading)
    return True


def _read_runs(string: Element, authors: Container[str]) -> RunGroup:
    items: list[RunItem] = []
    for run in string.iterchildren("{*}r"):
        element = child(run, "t")
        if element is None:
            continue
        text = unescape(element.text)
        trimmed = text.rstrip()
        is_signature = trimmed.endswith(":") and trimmed.removesuffix(":") in authors
        if is_signature:
            items.append(InlineMark("break", [SourceElement(run)]))
        else:
            items.append(RunText(text, run, element, formatting_of(run)))
    return RunGroup(items, string)


def _write_runs(font: str | None, template: Element, text: str) -> list[Element]:
    run = run_like(template, "")
    set_text(run[-1], escape(text))
    has_properties = len(run) > 1  # a run without any has its cell's font
    if font and has_properties:
        set_font(run[0], "rFont", font)
    return [run]


def translate_threaded_comment(comment: Element, translate: Translate, where: str) -> None:
    """Translate a comment around its mentions of people, which are stored as positions in the text, in UTF-16."""
    element = child(comment, "text")
    if element is None:
        return
    source = (element.text or "").encode(_UTF16)
    mentions = sorted(comment.iter("{*}mention"), key=lambda mention: _byte_count(mention, "startIndex"))
    builder: UnitBuilder[tuple[Element, bytes]] = UnitBuilder()  # each mention, with the name that it covers
    end = 0
    for mention in mentions:
        start = max(end, _byte_count(mention, "startIndex"))
        builder.add_text(source[end:start].decode(_UTF16))
        end = start + _byte_count(mention, "length")
        builder.add_tag("object", (mention, source[start:end]))
    builder.add_text(source[end:].decode(_UTF16))

    translation = translate_if_worded(builder.unit(), translate, where)
    if not translation:
        return
    written = bytearray()
    for part in translation:
        if isinstance(part, str):
            written += escape(part).encode(_UTF16)
        else:
            mention, name = builder.markup[part]
            mention.set("startIndex", str(len(written) // _UTF16_UNIT_BYTES))
            written += name
    element.text = written.decode(_UTF16)


def _byte_count(mention: Element, attribute: str) -> int:
    return int(mention.get(attribute, "0")) * _UTF16_UNIT_BYTES


def translate_page_header(element: Element, translate: Translate, where: str) -> None:
    """Translate a header or footer, in which & starts a code: for a section, a field or a change of formatting."""
    source = element.text or ""
    builder: UnitBuilder[str] = UnitBuilder()
    end = 0
    for match in _HEADER_CODE.finditer(source):
        builder.add_text(unescape(source[end : match.start()]))
        code = match[0]
        if code == "&&":
            builder.add_text("&")
        else:
            builder.add_tag(_code_kind(code), code)
        end = match.end()
    builder.add_text(unescape(source[end:]))

    translation = translate_if_worded(builder.unit(), translate, where)
    if not translation:
        return
    written: list[str] = []
    for part in builder.restore(translation, lambda text: escape(text).replace("&", "&&")):
        # A digit right after a font's size would be read as part of it.
        if written and _SIZE_CODE.fullmatch(written[-1]) and part[:1].isdigit():
            written.append(" ")
        written.append(part)
    element.text = "".join(written)


def length_of_codes(header: Element) -> int:
    """How many characters of a header or footer its codes take up."""
    return sum(map(len, _COUNTED_HEADER_CODE.findall(header.text or "")))


def _code_kind(code: str) -> MarkKind:
    letter = code[1]
    if letter in _FIELD_LETTERS:
        return "object"
    return "break" if letter in _SECTION_LETTERS else "anchor"
