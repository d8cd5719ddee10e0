"""Turning a stretch of HTML or XML into a unit, and its translation back into markup."""

from collections.abc import Mapping
from dataclasses import dataclass
from html import unescape
from html.entities import html5
from typing import Literal

import regex

from tonle.documents.io.escaping import references_for
from tonle.text.markup.blocks import find_blocks
from tonle.text.masking.placeholders import TEMPLATE_TAG
from tonle.text.scripts import has_letters
from tonle.text.units.builder import UnitBuilder, without_empty_pairs
from tonle.text.units.soft_breaks import across_soft_breaks
from tonle.text.units.unit import TagKind, Translate, Unit, translate_if_changed

FragmentKind = Literal["text", "boundary"] | TagKind  # no unit crosses a boundary, such as <p>
Entities = Mapping[str, str]  # characters by the name of their entity, such as "amp;"

CDATA = "<![CDATA["
CDATA_END = "]]>"

_WHITE_SPACE = " \t\r\n\f"  # as HTML defines it, so without the no-break space
_WHITE_SPACE_RUN = regex.compile(f"[{_WHITE_SPACE}]+")
# Eight digits are a judgement: the highest code point takes seven, in decimal.
_REFERENCE = regex.compile(
    r"""&(?P<name>
          \#[0-9]{1,8}+(?![0-9])    # &#233;
        | \#[xX][0-9a-fA-F]{1,8}+   # &#xE9;
        | \#?[\w.:-]++(?=;)         # &eacute; or a document's own, such as &product.name;
        | [a-zA-Z0-9]++(?!=)        # &copy with no semicolon, but not the &copy=1 of an address
    );?""",
    regex.VERBOSE,
)
_NUMERIC_NAME = regex.compile(r"#[0-9]{1,8}|#[xX][0-9a-fA-F]{1,8}")
_TEMPLATE_TAG = regex.compile(f"({TEMPLATE_TAG})")  # the group makes `split` keep the tags
_LAYOUT = regex.compile(r"\n[ \t\r]*+(?:\n|[-*|] |#++ |[0-9]++\. )")  # a blank line, an item, a row or a heading


@dataclass(slots=True)
class Fragment:
    """A stretch of the source: some text, a tag, or a whole element that is not translated."""

    kind: FragmentKind
    source: str
    line: int
    has_letters: bool = False
    keeps_space: bool = False
    in_cdata: bool = False
    distance_to_close: int = 0  # of an opening tag, in fragments
    non_splitting: bool = False  # it opens an element that never ends a unit


def shows_letters(source: str, in_cdata: bool = False) -> bool:
    """Whether a reader sees any letter in this text: there is one in "&eacute;", and none in "&nbsp;"."""
    if "&" in source and not in_cdata:
        source = _REFERENCE.sub(lambda reference: _read_reference(reference, html5) or "", source)
    return has_letters(source)


def _read_reference(reference: regex.Match[str], entities: Entities) -> str | None:
    """The text that a reference stands for, or None if that is not known."""
    source = reference[0]
    if _NUMERIC_NAME.fullmatch(reference["name"]):
        return unescape(source) or None
    if source.endswith(";"):
        return entities.get(source[1:])
    return entities.get(source[1:], source)  # an unknown name with no semicolon is only text, as in AT&T


def rewrite_unit(fragments: list[Fragment], translate: Translate, entities: Entities, quote: str = "") -> str:
    """Translate well-nested fragments that hold some letters. `quote` is the one around an attribute's value."""
    sources = [fragment.source for fragment in fragments]
    original = "".join(sources)

    # The white space, anchors and breaks at either end stay where they are.
    visible = [index for index, fragment in enumerate(fragments) if _is_visible(fragment)]
    first, last = visible[0], visible[-1]
    before = "".join(sources[:first])
    after = "".join(sources[last + 1 :])
    if fragments[first].kind == "text":
        space, sources[first] = _split_leading_space(sources[first])
        before += space
    if fragments[last].kind == "text":
        sources[last], space = _split_trailing_space(sources[last])
        after = space + after

    fragments = fragments[first : last + 1]
    sources = sources[first : last + 1]
    _move_space_into_breaks(fragments, sources)
    builder = _MarkupBuilder(entities, quote)
    for fragment, source in zip(fragments, sources, strict=True):
        builder.add_fragment(fragment, source)
    unit = builder.unit()
    if not any(isinstance(part, str) and has_letters(part) for part in unit):
        return original

    line_breaks = {tag for tag, source in builder.markup.items() if tag.kind == "break" and "<br" in source.lower()}
    translate = across_soft_breaks(translate, line_breaks)
    translation = translate_if_changed(unit, translate, f"line {_first_visible_line(fragments[0])}")
    if translation is None:
        return original
    translation = without_empty_pairs(translation, lambda tag: builder.markup[tag] == "<sup>")  # an ordinal's
    return before + builder.write(translation, fragments[0].in_cdata) + after


def _is_visible(fragment: Fragment) -> bool:
    return fragment.kind not in ("anchor", "break") and fragment.source.strip(_WHITE_SPACE) != ""


def _first_visible_line(fragment: Fragment) -> int:
    space, _ = _split_leading_space(fragment.source)
    return fragment.line + space.count("\n")


def _split_leading_space(source: str) -> tuple[str, str]:
    text = source.lstrip(_WHITE_SPACE)
    return source.removesuffix(text), text


def _split_trailing_space(source: str) -> tuple[str, str]:
    text = source.rstrip(_WHITE_SPACE)
    return text, source.removeprefix(text)


def _move_space_into_breaks(fragments: list[Fragment], sources: list[str]) -> None:
    """Make the white space beside each break part of the break's source, since it is only layout.

    Neither the first fragment nor the last is a break.
    """
    for index, fragment in enumerate(fragments):
        if fragment.kind != "break":
            continue
        if fragments[index - 1].kind == "text":
            sources[index - 1], space = _split_trailing_space(sources[index - 1])
            sources[index] = space + sources[index]
        if fragments[index + 1].kind == "text":
            space, sources[index + 1] = _split_leading_space(sources[index + 1])
            sources[index] += space


def _is_laid_out(text: str) -> bool:
    """Whether a text's line breaks matter, because it has paragraphs, a list, a table or code."""
    return "\n" in text and bool(_LAYOUT.search(text) or find_blocks(text))


class _MarkupBuilder(UnitBuilder[str]):
    """Builds a unit from fragments, and writes its translation with the spellings that the source used."""

    def __init__(self, entities: Entities, quote: str) -> None:
        super().__init__()
        self._entities = entities
        self._quote = quote
        self._references: dict[str, str] = {}  # the first that the source has for each character
        self._template_tags: dict[str, str] = {}  # the source of each, by its text

    def add_fragment(self, fragment: Fragment, source: str) -> None:
        """Add a fragment, of which `source` is the part that belongs in the unit."""
        assert fragment.kind != "boundary"
        if fragment.kind != "text":
            self.add_tag(fragment.kind, source)
            return
        if not fragment.keeps_space and not (fragment.in_cdata and _is_laid_out(source)):
            source = _WHITE_SPACE_RUN.sub(" ", source)
        if fragment.in_cdata:
            self.add_text(source)
        else:
            self._add_escaped_text(source)
            self._remember_template_tags(source)

    def _add_escaped_text(self, source: str) -> None:
        """Add text with its references read. One that is not a single known character becomes an object."""
        position = 0
        for reference in _REFERENCE.finditer(source):
            text = _read_reference(reference, self._entities)
            if text == reference[0]:
                continue
            self.add_text(source[position : reference.start()])
            position = reference.end()
            if text is None or len(text) > 1:
                self.add_tag("object", reference[0])
            else:
                self.add_text(text)
                self._references.setdefault(text, f"&{reference['name']};")
        self.add_text(source[position:])

    def _remember_template_tags(self, source: str) -> None:
        """Keep them as they were written, since escaping the operator in {% if a > b %} would break the template."""
        for template_tag in _TEMPLATE_TAG.findall(source):
            if not self._quote or self._quote not in template_tag:
                self._template_tags[unescape(template_tag)] = template_tag

    def write(self, translation: Unit, in_cdata: bool) -> str:
        """A merged translation as markup. `in_cdata` says whether it starts inside a CDATA section."""
        escapes = self._escapes()
        written = []
        # A translation may move one section into another. They cannot nest, so only the outer one is written.
        cdata_depth = 1 if in_cdata else 0
        for part in translation:
            if isinstance(part, str):
                written.append(_escape_in_cdata(part) if cdata_depth else self._escape(part, escapes))
                continue
            source = self.markup[part]
            if source in (CDATA, CDATA_END):
                was_inside = cdata_depth != 0
                cdata_depth += 1 if source == CDATA else -1
                if not (was_inside and cdata_depth):
                    written.append(source)
            elif cdata_depth:
                written.append(CDATA_END + source + CDATA)
            else:
                written.append(source)
        return "".join(written)

    def _escapes(self) -> dict[int, str]:
        """A table for `str.translate`: the signs that must be escaped, and the characters that the source escaped."""
        escapes = references_for("&<>" + self._quote)
        for char, reference in self._references.items():
            # One &#101; in the source is no reason to spell every "e" in that way.
            is_plain = char == " " or (char.isascii() and char.isalnum())
            if not is_plain:
                escapes[char] = reference
        return str.maketrans(escapes)

    def _escape(self, text: str, escapes: dict[int, str]) -> str:
        if not self._template_tags:
            return text.translate(escapes)
        return "".join(self._template_tags.get(part) or part.translate(escapes) for part in _TEMPLATE_TAG.split(text))


def _escape_in_cdata(text: str) -> str:
    """Split each "]]>" between two sections, since it would end the one that it is in."""
    return text.replace(CDATA_END, f"]]{CDATA_END}{CDATA}>")
