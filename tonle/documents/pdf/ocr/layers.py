"""Notices the fonts of a page whose text is not what they draw, and reads those that are Limon's."""

import unicodedata
from collections import defaultdict
from dataclasses import replace
from itertools import groupby, pairwise

import regex

from tonle.documents.io.legacy_spelling import INNER_CAPITAL, is_spelled_like_legacy, least_inner_capitals
from tonle.documents.pdf.model import UNKNOWN, Glyph, Page
from tonle.text.khmer import limon
from tonle.text.khmer.legacy_fonts import legacy_family

_MOST_KHMER_FAULTS = 0.005  # of the Khmer characters. Measured: sound layers have fewer, and broken ones far more
# These are judgements.
_SPACE = 0.15  # sizes
_FEWEST_FAULTS = 3  # fewer may be slips of the typist's
_SURE_KHMER_FAULTS = 0.04  # of the characters of a short text
_FEWEST_CODES = 8  # of a font on a page, for them to be letters and not bullets or leaders
_MOST_UNKNOWN = 0.15
_FEWEST_LETTERS = 100  # for their kinds to tell anything
_FEWEST_VOWELS = 0.17  # of Latin letters. English has about 0.4, and Czech 0.35
_MOST_RARE_LETTERS = 0.28  # of Latin letters. English has few, and Polish about half as many as this
_MOST_ODD_SIGNS = 0.25
_LIMON_SIZE = 0.55  # Limon's letters are as large as other fonts' at so much of their size

_KHMER = regex.compile(r"[\u1780-\u17d3]")
_NO_TEXT = regex.compile(r"[\ufffd\p{Co}]")
_KHMER_FAULT = regex.compile(
    r"""
      (?<![\u1780-\u17d3\u17dd\u200c\u200d]) [\u17b6-\u17d2]   # a vowel or a sign that has no letter
    | \u17d2 (?![\u1780-\u17b3])                               # a subscript sign that has none after it
    | [\u17b6-\u17c8] [\u17c1-\u17c3]                          # a vowel that is stored where it is drawn: ការេធ្វី
    | (?<=[\u1780-\u17d3]) [\ufffd\p{Co}\u0080-\u00a9\u00c0-\u05ff]  # a joined form that has no text of its own
    """,
    regex.VERBOSE,
)
_LATIN = regex.compile(r"[A-Za-z]")
_VOWEL = regex.compile(r"[AEIOUYaeiouy]")
_RARE_LETTER = regex.compile(r"[JKQVWXZjkqvwxz]")
_ODD_SIGN = regex.compile(r"""[!"#&'@\\^`~]""")  # the first codes, which a subset gives its glyphs in turn


class Layers:
    """Goes through one file's pages in turn. A font that is broken on one page is so on the next."""

    def __init__(self) -> None:
        self._broken_khmer: set[str] = set()
        self._legacy: set[str] = set()  # though their names do not say so

    def mend(self, page: Page) -> list[Glyph]:
        """Turn a page's Limon text into Unicode, and give the glyphs that must be read from its picture instead."""
        if any(legacy_family(font) == "limon" for font in {glyph.look.font for glyph in page.glyphs}):
            page.glyphs = _with_limon_read(page.glyphs)
        by_font: defaultdict[str, list[Glyph]] = defaultdict(list)
        for glyph in page.glyphs:
            if not glyph.look.symbolic:
                by_font[glyph.look.font].append(glyph)
        return [glyph for font, glyphs in by_font.items() for glyph in self._broken(font, glyphs)]

    def _broken(self, font: str, glyphs: list[Glyph]) -> list[Glyph]:
        text = "".join([glyph.text for glyph in glyphs])
        family = legacy_family(font)
        if family == "other":
            return glyphs if text.strip() and not font.lower().startswith("tacte") else []  # Tacteing has ornaments
        khmer = len(_KHMER.findall(text))
        if khmer and not family:
            if _has_khmer_faults(text, khmer):
                self._broken_khmer.add(font)
            return glyphs if font in self._broken_khmer else []
        if len(_NO_TEXT.findall(text)) > _MOST_UNKNOWN * len(text):
            unknown = [glyph for glyph in glyphs if _NO_TEXT.search(glyph.text)]
            codes = {drawn.showing.items[drawn.item] for glyph in unknown for drawn in glyph.drawn}
            if family or len(codes) >= _FEWEST_CODES:
                return unknown
        is_code = glyphs[0].look.monospaced  # which has few vowels and many signs
        if family or is_code:
            return []
        if _is_unnamed_legacy(text, glyphs):
            self._legacy.add(font)
        return glyphs if font in self._legacy or _is_scrambled(text) else []


def _has_khmer_faults(text: str, khmer: int) -> bool:
    faults = len(_KHMER_FAULT.findall(text))
    return faults > khmer * (_MOST_KHMER_FAULTS if faults >= _FEWEST_FAULTS else _SURE_KHMER_FAULTS)


def _is_scrambled(text: str) -> bool:
    """Whether Latin letters and signs stand for other letters, as in "7KLV LV" for "This is"."""
    ink = unicodedata.normalize("NFD", text.replace(" ", ""))
    if len(ink) < _FEWEST_LETTERS or len(set(ink)) < 2 * _FEWEST_CODES:
        return False
    letters = len(_LATIN.findall(ink))
    if letters > max(_FEWEST_LETTERS, len(ink) / 2):
        lacks_vowels = len(_VOWEL.findall(ink)) < _FEWEST_VOWELS * letters
        return lacks_vowels or len(_RARE_LETTER.findall(ink)) > _MOST_RARE_LETTERS * letters
    return len(_ODD_SIGN.findall(ink)) > _MOST_ODD_SIGNS * len(ink)


def _is_unnamed_legacy(text: str, glyphs: list[Glyph]) -> bool:
    """Whether a font such as "CIDFont+F1" is a legacy one. Its capitals must touch the letters before them."""
    if not is_spelled_like_legacy(text):
        return False
    pairs = (pair for pair in pairwise(glyphs) if INNER_CAPITAL.fullmatch(pair[0].text + pair[1].text))
    touching = sum(abs(second.left - first.right) < _SPACE * first.look.size for first, second in pairs)
    return touching >= least_inner_capitals(text)


def _with_limon_read(glyphs: list[Glyph]) -> list[Glyph]:
    text = "".join(glyph.text for glyph in glyphs if _is_limon(glyph))
    if text.count(UNKNOWN) > _MOST_KHMER_FAULTS * len(text):
        return [replace(glyph, text=UNKNOWN) if _is_limon(glyph) and glyph.text != " " else glyph for glyph in glyphs]
    if not limon.is_limon(text):
        return glyphs
    read: list[Glyph] = []
    for is_limon, run in groupby(glyphs, key=_is_limon):
        same_font = list(run)
        read += _syllables(same_font) if is_limon else same_font
    return read


def _is_limon(glyph: Glyph) -> bool:
    return legacy_family(glyph.look.font) == "limon"


def _syllables(glyphs: list[Glyph]) -> list[Glyph]:
    """A glyph for each syllable. The vowels and marks of one are joined to its consonant, whichever is nearest."""
    texts = limon.pieces_to_unicode([glyph.text for glyph in glyphs])
    syllables: list[Glyph] = []
    leading: list[Glyph] = []
    for glyph, text in zip(glyphs, texts, strict=True):
        if text:
            look = glyph.look._replace(size=round(glyph.look.size * _LIMON_SIZE, 1), symbolic=False, monospaced=False)
            syllables.append(replace(glyph, text=text, look=look))
            parts, leading = leading, []
        elif limon.is_leading(glyph.text) or not syllables:
            leading.append(glyph)
            continue
        else:
            parts = [glyph]
        for part in parts:
            _join(syllables[-1], part)
    return syllables


def _join(syllable: Glyph, part: Glyph) -> None:
    syllable.drawn += part.drawn
    if part.right > part.left and abs(part.baseline - syllable.baseline) < syllable.look.size:
        syllable.left = min(syllable.left, part.left)
        syllable.right = max(syllable.right, part.right)
