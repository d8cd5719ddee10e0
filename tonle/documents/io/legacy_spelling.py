"""Tells text in a legacy Khmer font by its spelling, where the font's name does not settle it."""

import regex

INNER_CAPITAL = regex.compile(r"\p{Ll}\p{Lu}")
_LATIN = regex.compile(r"[A-Za-z]")
_KHMER = regex.compile("[\u1780-\u17d3]")
_LEAST_INNER_CAPITALS = 0.1  # of Latin letters. Measured: laws in Limon have 0.14 to 0.27
_FEWEST_INNER_CAPITALS = 6  # a judgement


def is_spelled_like_legacy(text: str) -> bool:
    """Whether its words have capitals all through, as in "RbeTskm<úCa"."""
    return not text.isascii() and len(INNER_CAPITAL.findall(text)) >= least_inner_capitals(text)


def least_inner_capitals(text: str) -> float:
    return max(_FEWEST_INNER_CAPITALS, _LEAST_INNER_CAPITALS * len(_LATIN.findall(text)))


def is_unicode_khmer(text: str) -> bool:
    """Whether there is more real Khmer than Latin. Some legacy fonts were issued again for Unicode, under one name."""
    return len(_KHMER.findall(text)) > len(_LATIN.findall(text))
