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
_PAGE_NUMBERS = regex.compile(r"(?:(?:[ivx]++|[IVX]++|\d++)\.?+(?: |\Z))++")  # such as xiv
_LONE_LETTER = regex.compile(r"\(?\p{LC}[.)]?")  # such as a month on an axis, or a grade
_SIGNATURE = regex.compile(
    r"(?:[\w.*]++ ){0,3}[\w.*]++ ?\([^().]*+\)?;?"
)  # int open (char *name), with its names in italics
_OPERATOR = regex.compile(r"[=≤≥≈≠∑∫√∈]")

# These are judgements.
_MOST_UNREADABLE = 0.15  # of a paragraph's glyphs. Fewer are signs, which are drawn again as they were
_FEWEST_PLAIN_WORDS = 0.85  # among the words of typewritten prose
_SHORTEST_TYPED_PROSE = 6  # words, on a page that has other fonts for its prose
_FEW_CODE_LINES = 0.05  # of the lines of a page that has no other font
_TYPEWRITTEN = 0.7  # plain words, among all those of a page that was typed


def classify(blocks: list[Block]) -> None:
    is_typewritten = _is_typewritten(blocks)
    for block in blocks:
        if block.kind == "prose":
            _classify(block, is_typewritten)


def _is_typewritten(blocks: list[Block]) -> bool:
    """Whether a page uses a typewriter font for its prose, as transcripts and old reports do, and not for code."""
    lines = [line for block in blocks for line in block.lines]
    typed = [line.text for line in lines if line.look.monospaced]
    if len(typed) <= len(lines) / 2:
        return False
    if _share_of_plain_words(" ".join(typed)) > _TYPEWRITTEN:
        return True
    return len(typed) == len(lines) and sum(kind_of_line(text) == "code" for text in typed) < _FEW_CODE_LINES * len(
        typed
    )


def _classify(block: Block, is_typewritten: bool) -> None:
    glyphs = [glyph for line in block.lines for glyph in line.glyphs]
    text = block.text
    plain_text = "".join([" " if glyph.look.symbolic else glyph.text for glyph in glyphs])
    unreadable = len(UNREADABLE.findall(plain_text))
    if unreadable > 2 and unreadable > _MOST_UNREADABLE * len(glyphs):
        block.kind = "unreadable"
    elif not has_words(plain_text) or _PAGE_NUMBERS.fullmatch(text) or _LONE_LETTER.fullmatch(text):
        block.kind = "other"
    elif _is_formula(glyphs, text, plain_text):
        block.kind = "formula"
    elif glyphs[0].look.monospaced and _is_code(block, is_typewritten):
        block.kind = "code"


def is_all_monospaced(block: Block) -> bool:
    return all(glyph.look.monospaced for line in block.lines for glyph in line.glyphs if glyph.text[:1].isalpha())


def _is_formula(glyphs: list[Glyph], text: str, plain_text: str) -> bool:
    signs = sum(glyph.look.symbolic for glyph in glyphs if glyph.text != " ")
    has_operator = _OPERATOR.search(text) is not None
    if not signs and not has_operator:
        return False
    words = len(_WORD.findall(plain_text))
    return not words or (has_operator and words <= 2 and signs > 3 * words)


def _is_code(block: Block, is_typewritten: bool) -> bool:
    if not is_all_monospaced(block):
        return not is_typewritten and _SIGNATURE.fullmatch(block.text) is not None
    code_lines = sum(kind_of_line(line.text) in ("code", "header", "comment") for line in block.lines)
    share = _share_of_plain_words(block.text)
    if is_typewritten:
        return code_lines > len(block.lines) / 2 and share < _FEWEST_PLAIN_WORDS
    return code_lines > 0 or len(block.text.split()) < _SHORTEST_TYPED_PROSE or share < _FEWEST_PLAIN_WORDS


def _share_of_plain_words(text: str) -> float:
    words = text.split()
    return sum(_PLAIN_WORD.fullmatch(word) is not None for word in words) / max(len(words), 1)
