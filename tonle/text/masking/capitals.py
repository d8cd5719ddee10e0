"""Models leave much of a sentence in capitals untranslated, so they are given it in lower case."""

import regex

from tonle.text.edits import Edit

# One word alone, or a few short ones, may well be abbreviations.
_PROSE = regex.compile(
    r"\p{Lu}{4} \p{Lu}{2}"  # WAIT HERE
    r"|\p{Lu}{2} \p{Lu}{4}"  # NO ENTRY
    r"|(?:\p{Lu}{2,3} ){2}\p{Lu}{2}"  # DO NOT GO
)
_CAPITAL = regex.compile(r"(?!İ|\bI\b)\p{Lu}")  # İ is two characters in lower case, and the word I has none
_SMALL = regex.compile(r"\p{Ll}")


def is_shouted(text: str) -> bool:
    """Whether the text is prose written all in capitals."""
    return text.isupper() and bool(_PROSE.search(text))


def lower(text: str) -> list[Edit]:
    """Edits that lower all but the first capital. Positions stay the same."""
    first = next(index for index, character in enumerate(text) if character.isupper())
    return [Edit(*match.span(), match[0].lower()) for match in _CAPITAL.finditer(text, first + 1)]


def upper(text: str) -> list[Edit]:
    """Edits that put the text in capitals."""
    return [Edit(*match.span(), match[0].upper()) for match in _SMALL.finditer(text)]
