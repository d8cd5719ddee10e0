"""Turns a paragraph into a unit, and its translation into spans for the typesetter."""

from collections import Counter
from dataclasses import dataclass, field, replace
from itertools import groupby, pairwise
from typing import NamedTuple

import regex

from tonle.documents.pdf.layout.hyphens import Vocabulary
from tonle.documents.pdf.layout.kinds import is_all_monospaced
from tonle.documents.pdf.layout.wide_spaces import is_unspaced
from tonle.documents.pdf.model import Block, Glyph, Line, Page
from tonle.documents.pdf.typesetting.model import Colour, Span, Style
from tonle.text.masking.protection import takes_exponent
from tonle.text.units.builder import UnitBuilder
from tonle.text.units.unit import Tag, Unit

# These are judgements, in sizes of the text.
_SHIFTED = 0.12  # from the baseline, for a superscript or a subscript
_SMALLER = 0.9
_OTHER_SIZE = 0.15

_JOINS_FORMULA = regex.compile(r"[\d.]*+[=+<>×−/()\[\]|]*+[\d.]*+")
_BROKEN_ADDRESS = regex.compile(r"(?:https?:|www\.)\S*[/._=?&-]\Z")
_JOINS_NEXT_LINE = regex.compile(r"\w[–—/@_]\Z")
# What the fonts for the translation are unlikely to have: unknown glyphs, emoji, dingbats and rarer signs.
_PICTOGRAM = regex.compile(r"(?![©®°™±×÷−№])[\ufffd\p{Co}\p{So}\p{Sm}\u2460-\u24ff\ufe0f\U0001d400-\U0001d7ff]")
_PUNCTUATION = frozenset(".,:;()")
_HYPHENS = ("-", "‐", "\xad")


class LinkOnPage(NamedTuple):
    page: Page
    number: int  # an index of the page's links


class Formatting(NamedTuple):
    style: Style
    link: LinkOnPage | None = None
    struck: bool = False
    highlight: Colour | None = None


@dataclass(slots=True, eq=False)
class Kept:
    """Glyphs within a sentence that are drawn again as they were, such as a formula or a word of code."""

    glyphs: list[Glyph]
    line: Line
    formatting: Formatting

    @property
    def left(self) -> float:
        return min(glyph.left for glyph in self.glyphs)

    @property
    def right(self) -> float:
        return max(glyph.right for glyph in self.glyphs)

    @property
    def text(self) -> str:
        return "".join(glyph.text for glyph in self.glyphs)


class Raised(NamedTuple):
    """A footnote's mark, or a power."""

    text: str
    formatting: Formatting


class _Text(NamedTuple):
    text: str
    formatting: Formatting | None  # None for a space, which takes that of its neighbours


_Piece = _Text | Kept | Raised


@dataclass(slots=True, eq=False)
class Paragraph:
    blocks: list[Block]
    unit: Unit
    formatting: Formatting  # of the text outside any tags
    markup: dict[Tag, Formatting | Kept | Raised]
    spans: list[Span] = field(default_factory=list)  # of the translation
    sources: list[Formatting | Kept] = field(default_factory=list)  # what each span came from. Its id is its index

    def take(self, translation: Unit) -> None:
        """Make the spans for a translation."""
        self.spans = []
        self.sources = []
        formattings = [self.formatting]
        for part in translation:
            markup = formattings[-1] if isinstance(part, str) else self.markup[part]
            if isinstance(markup, Kept):
                self._add(Span(markup.text, markup.formatting.style, gap=markup.right - markup.left), markup)
            elif isinstance(markup, Raised):
                self._add(Span(markup.text, markup.formatting.style), markup.formatting)
            elif isinstance(part, str):
                self._add(Span(part, markup.style), markup)
            elif part.kind == "open":
                formattings.append(markup)
            else:
                formattings.pop()

    def _add(self, span: Span, source: Formatting | Kept) -> None:
        is_followed = isinstance(source, Kept) or source.link or source.struck or source.highlight
        self.spans.append(replace(span, id=len(self.spans)) if is_followed else span)
        self.sources.append(source)


def paragraph_of(blocks: list[Block], vocabulary: Vocabulary) -> Paragraph:
    pieces = _pieces(blocks, vocabulary)
    lengths: Counter[Formatting] = Counter()
    for piece in pieces:
        if isinstance(piece, _Text) and piece.formatting:
            lengths[piece.formatting] += len(piece.text)
    main = _main_formatting(lengths, blocks[0])

    builder: UnitBuilder[Formatting | Kept | Raised] = UnitBuilder()
    current = main
    text_before = ""
    spaces = ""  # held back, so that they lie outside the tags on either side
    for piece in pieces:
        if isinstance(piece, _Text) and not piece.formatting:
            spaces = piece.text
            continue
        formatting = piece.formatting if isinstance(piece, _Text) and piece.formatting else current
        if isinstance(piece, _Text) and piece.text in _PUNCTUATION and formatting != main and not formatting.link:
            formatting = current  # its own style is not worth a pair of tags
        if isinstance(piece, Kept):
            formatting = current if piece.formatting.link == current.link and not spaces else main
        if current != main and formatting != current:
            builder.add_tag("close", current)
        builder.add_text(spaces)
        if formatting not in (main, current):
            builder.add_tag("open", formatting)
        current = formatting
        if isinstance(piece, _Text):
            builder.add_text(piece.text)
            text_before = piece.text
        elif isinstance(piece, Raised) and text_before and not spaces and not takes_exponent(text_before):
            builder.add_tag("anchor", piece)
        else:
            builder.add_tag("object" if text_before or isinstance(piece, Kept) else "anchor", piece)
        spaces = ""
    if current != main:
        builder.add_tag("close", current)
    return Paragraph(blocks, builder.unit(), main, builder.markup)


def _main_formatting(lengths: Counter[Formatting], block: Block) -> Formatting:
    """The plainest of the common formattings. Words that the translation adds will take it."""
    if not lengths:
        return Formatting(Style(block.look.size))
    least = max(lengths.values()) / 2
    common = [formatting for formatting, length in lengths.most_common() if length >= least]
    return min(
        common,
        key=lambda each: (bool(each.link or each.highlight), each.style.underline, each.style.bold, each.style.italic),
    )


def _pieces(blocks: list[Block], vocabulary: Vocabulary) -> list[_Piece]:
    lines = [(block, line) for block in blocks for line in block.lines]
    is_typed = all(map(is_all_monospaced, blocks))
    links: dict[bytes, LinkOnPage] = {}
    pieces: list[_Piece] = []
    for index, (block, line) in enumerate(lines):
        glyphs = line.glyphs[:-1] if line.glyphs[-1].text == " " else line.glyphs
        pieces += _LineReader(block, line, is_typed, links).pieces(glyphs)
        if index + 1 == len(lines):
            break
        following = lines[index + 1][1].text
        last = pieces[-1]
        if isinstance(last, _Text) and last.text.endswith(_HYPHENS) and line.text[-2:-1] != " ":
            if last.text.endswith("\xad") or vocabulary.is_break(line.text, following, block.alignment == "justify"):
                pieces[-1] = last._replace(text=last.text[:-1])
        elif _has_space_at_end(line, following):
            pieces.append(_Text(" ", None))
    return [
        piece._replace(text=piece.text.replace("\xad", "-")) if isinstance(piece, _Text) else piece for piece in pieces
    ]


def _has_space_at_end(line: Line, following: str) -> bool:
    if is_unspaced(line.text.rstrip("\u200b")[-1:]) and is_unspaced(following.lstrip("\u200b")[:1]):
        return line.glyphs[-1].text == " " or line.text[-1] in "។៕៖ៗ"
    is_in_address = _BROKEN_ADDRESS.search(line.text.rpartition(" ")[2]) and not following[:1].isupper()
    return not is_in_address and not _JOINS_NEXT_LINE.search(line.text[-2:])


class _LineReader:
    """Cuts a line into stretches of one formatting, and into what is not translated."""

    def __init__(self, block: Block, line: Line, is_typed: bool, links: dict[bytes, LinkOnPage]) -> None:
        self._block = block
        self._line = line
        self._is_typed = is_typed
        self._links = links

    def pieces(self, glyphs: list[Glyph]) -> list[_Piece]:
        pieces: list[_Piece] = []
        roles = self._roles(glyphs)
        keys = [(role, None if role == "kept" else self._key(glyph)) for role, glyph in zip(roles, glyphs, strict=True)]
        for (role, _), pairs in groupby(zip(keys, glyphs, strict=True), key=lambda pair: pair[0]):
            group = [glyph for _, glyph in pairs]
            text = "".join([glyph.text for glyph in group])
            formatting = self._formatting(group[0])
            if role == "kept":
                pieces.append(Kept(group, self._line, formatting))
            elif role == "raised":
                rise = group[0].baseline - self._line.baseline
                style = replace(formatting.style, size=group[0].look.size, rise=rise)
                pieces.append(Raised(text, formatting._replace(style=style)))
            else:
                pieces += _with_spaces_apart(text, formatting)
        return pieces

    @staticmethod
    def _key(glyph: Glyph) -> object:
        return glyph.look, glyph.link, glyph.underlined, glyph.struck, glyph.highlight

    def _formatting(self, glyph: Glyph) -> Formatting:
        look = glyph.look
        main = self._block.look
        is_other_size = abs(look.size - main.size) > _OTHER_SIZE * main.size and not self._is_shifted(glyph)
        size = look.size if is_other_size and not (glyph.text.isupper() and look.font == main.font) else main.size
        style = Style(size, look.bold, look.italic, main.serif, look.colour, underline=glyph.underlined)
        link = None
        if glyph.link is not None:
            page = self._block.page
            link = self._links.setdefault(page.links[glyph.link].target, LinkOnPage(page, glyph.link))
        return Formatting(style, link, glyph.struck, glyph.highlight)

    def _is_shifted(self, glyph: Glyph) -> bool:
        size = self._line.look.size
        return glyph.look.size < _SMALLER * size and abs(glyph.baseline - self._line.baseline) > _SHIFTED * size

    def _roles(self, glyphs: list[Glyph]) -> list[str]:
        """For each glyph: "text", "raised" or "kept"."""
        roles = [self._role(glyph) for glyph in glyphs]
        if "kept" not in roles and "raised" not in roles:
            return roles
        spaces = [-1, *(index for index, glyph in enumerate(glyphs) if glyph.text == " "), len(glyphs)]
        words = [range(before + 1, after) for before, after in pairwise(spaces)]
        for word in words:
            _settle_word(glyphs, roles, word)
        for before, word in pairwise(words):
            _join_formulas(glyphs, roles, before, word)
        return roles

    def _role(self, glyph: Glyph) -> str:
        look = glyph.look
        if glyph.text == " " or not (glyph.drawn or glyph.text == "_"):
            return "text"
        if look.symbolic or (look.monospaced and not self._is_typed):
            return "kept"
        if not glyph.text.isascii() and _PICTOGRAM.search(glyph.text):
            return "kept"
        if self._is_shifted(glyph):
            return "raised" if glyph.baseline > self._line.baseline else "kept"
        return "text"


def _settle_word(glyphs: list[Glyph], roles: list[str], word: range) -> None:
    """Keep the whole of a formula in a word, such as f(x) or H₂O, but not the word in "k-means" or a comma after it."""
    kept = [index for index in word if roles[index] == "kept"]
    if not kept:
        raised = [index for index in word if roles[index] == "raised"]
        if "".join(glyphs[index].text for index in raised) in ("st", "nd", "rd", "th", "er", "e", "®", "™"):
            roles[word.start : word.stop] = ["text"] * len(word)
        return
    start, stop = kept[0], kept[-1] + 1
    if not glyphs[start].look.monospaced:
        head = "".join(glyph.text for glyph in glyphs[word.start : start])
        if sum(map(str.isalpha, head)) < 4:
            start = word.start
        tail = "".join(glyph.text for glyph in glyphs[stop : word.stop])
        if sum(map(str.isalpha, tail)) < 3:
            stop = word.stop
            while stop > kept[-1] + 1 and glyphs[stop - 1].text in ".,;:?!":
                stop -= 1
    roles[start:stop] = ["kept"] * (stop - start)


def _join_formulas(glyphs: list[Glyph], roles: list[str], before: range, word: range) -> None:
    """Make one formula of two words, if both are parts of it."""
    if not before or not word:
        return
    ends_kept = roles[before[-1]] == "kept"
    text = "".join(glyphs[index].text for index in word)
    if ends_kept and roles[word[0]] == "kept":
        roles[before.stop] = "kept"
    elif ends_kept and not glyphs[before[-1]].look.monospaced and _JOINS_FORMULA.fullmatch(text.rstrip(".,;")):
        length = len(word) - (len(text) - len(text.rstrip(".,;")))
        roles[before.stop : word.start + length] = ["kept"] * (length + 1)


def _with_spaces_apart(text: str, formatting: Formatting) -> list[_Piece]:
    words = text.strip(" ")
    pieces: list[_Piece] = [_Text(" ", None)] if text.startswith(" ") else []
    if words:
        pieces.append(_Text(words, formatting))
        if text.endswith(" "):
            pieces.append(_Text(" ", None))
    return pieces
