"""Models leave much of a sentence in capitals untranslated, so they are given it in lower case."""

import regex

from tonle.text.edits import Edit

# One word alone, or a few short ones, may well be abbreviations.
_PROSE = regex.compile(r"\p{Lu}{4} \p{Lu}{2}|\p{Lu}{2} \p{Lu}{4}|(?:\p{Lu}{2,3} ){2}\p{Lu}{2}")
_CAPITAL, _SMALL = regex.compile(r"(?!İ|\bI\b)\p{Lu}"), regex.compile(r"\p{Ll}")


def is_shouted(text: str) -> bool:
    return text.isupper() and bool(_PROSE.search(text))


def lower(text: str) -> list[Edit]:
    """Lower all but the first letter. Positions stay the same."""
    first = next(index for index, sign in enumerate(text) if sign.isupper())
    return [Edit(*match.span(), match[0].lower()) for match in _CAPITAL.finditer(text, first + 1)]


def upper(text: str) -> list[Edit]:
    return [Edit(*match.span(), match[0].upper()) for match in _SMALL.finditer(text)]
