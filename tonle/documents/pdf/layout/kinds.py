"""Tells prose from what stays as it is drawn: code, formulas, and text that cannot be read."""

import regex

from tonle.documents.pdf.model import Block, Glyph
from tonle.text.markup.code_lines import kind_of_line
from tonle.text.scripts import has_words

UNREADABLE = regex.compile(r"[\ufffd\p{Co}]")
_WORD = regex.compile(
    r"\b(?!(?:sin|cos|tan|log|exp|min|max|mod|lim|arg|sup|inf|det|argm..|softmax)\b)[\p{L}\p{M}]{3,}+(?![(\d])"
)
_PLAIN_WORD = regex.compile(r"""[("“‘']?(?:\p{Lu}?[\p{Ll}\p{Lo}\p{M}'’-]++|\p{Lu}++|[\d.,$%]++)[.,;:!?)"”’]{0,2}""")
_OPERATOR = regex.compile(r"[=≤≥≈≠∑∫√∈]")

# These are judgements.
_MOST_UNREADABLE = 0.15  # of a paragraph's glyphs. Fewer are signs, which are drawn again as they were
_FEWEST_PLAIN_WORDS = 0.85  # among the words of typewritten prose
_SHORTEST_TYPED_PROSE = 6  # words, on a page that has other fonts for its prose
_TYPEWRITTEN = 0.9  # of a page's glyphs


def classify(blocks: list[Block]) -> None:
    glyph_counts = {True: 0, False: 0}
    for block in blocks:
        glyph_counts[block.look.monospaced] += len(block.text)
    is_typewritten = glyph_counts[True] > _TYPEWRITTEN * sum(glyph_counts.values())
    for block in blocks:
        if block.kind == "prose":
            _classify(block, is_typewritten)


def _classify(block: Block, is_typewritten: bool) -> None:
    glyphs = [glyph for line in block.lines for glyph in line.glyphs]
    text = block.text
    plain_text = "".join([" " if glyph.look.symbolic else glyph.text for glyph in glyphs])
    unreadable = len(UNREADABLE.findall(plain_text))
    if unreadable > 2 and unreadable > _MOST_UNREADABLE * len(glyphs):
        block.kind = "unreadable"
    elif not has_words(plain_text):
        block.kind = "other"
    elif _is_formula(glyphs, text, plain_text):
        block.kind = "formula"
    elif is_all_monospaced(block) and _is_code(block, is_typewritten):
        block.kind = "code"


def is_all_monospaced(block: Block) -> bool:
    return all(glyph.look.monospaced for line in block.lines for glyph in line.glyphs if glyph.text.isalpha())


def _is_formula(glyphs: list[Glyph], text: str, plain_text: str) -> bool:
    signs = sum(glyph.look.symbolic for glyph in glyphs if glyph.text != " ")
    has_operator = _OPERATOR.search(text) is not None
    if not signs and not has_operator:
        return False
    words = len(_WORD.findall(plain_text))
    return not words or (has_operator and words <= 2 and signs > 3 * words)


def _is_code(block: Block, is_typewritten: bool) -> bool:
    if any(kind_of_line(line.text) in ("code", "header", "comment") for line in block.lines):
        return True
    words = block.text.split()
    plain_words = sum(_PLAIN_WORD.fullmatch(word) is not None for word in words)
    if is_typewritten:
        return plain_words < len(words) / 2
    return len(words) < _SHORTEST_TYPED_PROSE or plain_words < _FEWEST_PLAIN_WORDS * len(words)
