"""Turning a stretch of HTML or XML into a unit, and its translation back into markup."""

from collections.abc import Mapping
from dataclasses import dataclass
from html import unescape
from html.entities import html5
from itertools import groupby
from typing import Literal

import regex

from tonle.text.units.unit import Tag, Translate, Unit

Kind = Literal["text", "edge", "open", "close", "object", "anchor", "break"]  # no unit crosses an edge
Entities = Mapping[str, str]  # characters by the name of their entity, such as "amp;"

CDATA, CDATA_END = "<![CDATA[", "]]>"
BLANK = " \t\r\n\f"
SPACE = regex.compile(f"[{BLANK}]+")
ESCAPES = {"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", "'": "&#39;"}
REFERENCE = regex.compile(r"&(#[0-9]{1,8}+(?![0-9])|#[xX][0-9a-fA-F]{1,8}+|#?[\w.:-]++(?=;)|[a-zA-Z0-9]++(?!=));?")
NUMBER = regex.compile(r"#[0-9]{1,8}|#[xX][0-9a-fA-F]{1,8}")
TEMPLATE = regex.compile(r"(\{[{%][^{}]{1,200}[}%]\})")
LETTER = regex.compile(r"\p{L}")


@dataclass(slots=True)
class Piece:
    kind: Kind
    source: str
    line: int
    letters: bool = False
    keeps_space: bool = False
    in_cdata: bool = False
    size: int = 0  # from an opening tag to its closing tag, in pieces
    joined: bool = False


def has_letters(source: str, in_cdata: bool = False) -> bool:
    if "&" in source and not in_cdata:
        source = REFERENCE.sub(lambda match: read_reference(match, None) or "", source)
    return LETTER.search(source) is not None


def read_reference(match: regex.Match[str], entities: Entities | None) -> str | None:
    """The text that a reference stands for, or None if that is not known. Without `entities`, HTML's are used."""
    if NUMBER.fullmatch(match[1]):
        return unescape(match[0]) or None
    return (html5 if entities is None else entities).get(match[0][1:], None if match[0][-1] == ";" else match[0])


class Draft:
    """A unit, with the markup of its tags and the way that its source spelled things."""

    def __init__(self, entities: Entities, quote: str) -> None:
        self.entities, self.quote = entities, quote
        self.unit: Unit = []
        self.markup: dict[Tag, str] = {}
        self.spellings: dict[str, str] = {}
        self.templates: dict[str, str] = {}
        self.opened: list[int] = []
        self.count = 0

    def add_tag(self, kind: Kind, source: str) -> None:
        assert kind != "text" and kind != "edge"
        tag = Tag(kind, self.opened.pop() if kind == "close" else self.count)
        self.count += kind != "close"
        if kind == "open":
            self.opened.append(tag.id)
        self.unit.append(tag)
        self.markup[tag] = source

    def add_text(self, source: str) -> None:
        position = 0
        for match in REFERENCE.finditer(source):
            if (text := read_reference(match, self.entities)) != match[0]:
                self.unit.append(source[position : match.start()])
                position = match.end()
                if text is None or len(text) > 1:
                    self.add_tag("object", match[0])
                else:
                    self.unit.append(text)
                    self.spellings.setdefault(text, f"&{match[1]};")
        self.unit.append(source[position:])
        # Escaping the operators in {% if a > b %} would break the template.
        for template in TEMPLATE.findall(source):
            if not self.quote or self.quote not in template:
                self.templates[unescape(template)] = template

    def write(self, translation: Unit, in_cdata: bool) -> str:
        # One &#101; in the source is no reason to spell every "e" in that way.
        plain = {char for char in self.spellings if char == " " or (char.isascii() and char.isalnum())}
        spellings = {char: ESCAPES[char] for char in "&<>" + self.quote} | self.spellings
        table = {ord(char): spelling for char, spelling in spellings.items() if char not in plain}
        written, sections = [], int(in_cdata)
        for item in join_text(translation):
            if isinstance(item, Tag):
                source = self.markup[item]
                if source in (CDATA, CDATA_END):  # one section may have moved into another
                    before, sections = sections, sections + (1 if source == CDATA else -1)
                    written.append("" if before and sections else source)
                else:
                    written.append(CDATA_END + source + CDATA if sections else source)
            elif sections:
                written.append(item.replace(CDATA_END, f"]]{CDATA_END}{CDATA}>"))
            else:
                parts = TEMPLATE.split(item) if self.templates else [item]
                written += [self.templates.get(part) or part.translate(table) for part in parts]
        return "".join(written)


def join_text(unit: Unit) -> Unit:
    joined: Unit = []
    for is_text, items in groupby(filter(None, unit), lambda item: isinstance(item, str)):
        group = list(items)
        joined += ["".join(map(str, group))] if is_text else group
    return joined


def rewrite_unit(pieces: list[Piece], translate: Translate, entities: Entities, quote: str = "") -> str:
    """Translate well-nested pieces that hold some letters. `quote` is the one around an attribute's value."""
    sources = [piece.source for piece in pieces]
    filled = [
        i for i, piece in enumerate(pieces) if piece.kind not in ("anchor", "break") and piece.source.strip(BLANK)
    ]
    first, last = filled[0], filled[-1]
    # White space stays as it was at the edges, and beside a break, where it is only the layout of the source.
    for index, piece in enumerate(pieces):
        if piece.kind == "text" and first <= index <= last:
            if index == first or pieces[index - 1].kind == "break":
                sources[index] = sources[index].lstrip(BLANK)
                if index > first:
                    sources[index - 1] += piece.source.removesuffix(sources[index])
            if index < last and pieces[index + 1].kind == "break":
                text = sources[index].rstrip(BLANK)
                sources[index], sources[index + 1] = text, sources[index][len(text) :] + sources[index + 1]
    original = "".join(piece.source for piece in pieces)
    after = "".join(sources[last + 1 :])
    before = original.removesuffix("".join(sources[first:]))
    if pieces[last].kind == "text":
        text = sources[last].rstrip(BLANK)
        sources[last], after = text, sources[last][len(text) :] + after

    draft = Draft(entities, quote)
    for piece, source in zip(pieces[first : last + 1], sources[first : last + 1], strict=True):
        if piece.kind != "text":
            draft.add_tag(piece.kind, source)
        else:
            add = draft.unit.append if piece.in_cdata else draft.add_text
            add(source if piece.keeps_space else SPACE.sub(" ", source))
    unit = join_text(draft.unit)
    if not any(isinstance(item, str) and LETTER.search(item) for item in unit):
        return original
    opening = pieces[first]
    line = opening.line + opening.source.removesuffix(opening.source.lstrip(BLANK)).count("\n")
    translation = translate(list(unit), f"line {line}")
    if join_text(translation) == unit:
        return original
    return before + draft.write(translation, opening.in_cdata) + after
