"""Turns a word into clusters of glyphs, each from a font that has its characters."""

import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from itertools import groupby, pairwise
from typing import NamedTuple

import regex
import uharfbuzz as hb

from tonle.documents.pdf.typesetting.fonts import Face

_GRAPHEME = regex.compile(r"\X")
_INVISIBLE = regex.compile(r"[\p{Default_Ignorable_Code_Point}\p{Cc}]")
_RIGHT_TO_LEFT = regex.compile(r"[\p{Bidi_Class=R}\p{Bidi_Class=AL}\p{Bidi_Class=AN}]")
_FEATURES = {"liga": False}  # some readers copy the ligature fi as one character
_CACHED_WORDS = 50_000  # a judgement: the vocabulary of a long book


class Cluster(NamedTuple):
    """Characters that are drawn as one shape, such as a Khmer consonant with its subscripts and vowel."""

    face: Face
    text: str  # what a reader copies
    glyphs: tuple[tuple[int, int, int], ...]  # each one's id, x and y
    width: int


class Shaped(NamedTuple):
    """A word. Its lengths are in thousandths of an em."""

    clusters: tuple[Cluster, ...]
    advances: tuple[int, ...]  # of each cluster: its width, with kerning
    width: int
    ascent: int  # of its ink
    descent: int
    missing: str  # characters that no font has


@lru_cache(maxsize=_CACHED_WORDS)
def shape(word: str, faces: tuple[Face, ...], language: str) -> Shaped:
    clusters: list[tuple[Cluster, int]] = []
    missing = ""
    for face, graphemes in groupby(_graphemes(word, faces), key=lambda grapheme: _face_with(grapheme, faces)):
        if face:
            clusters += _shape_run("".join(graphemes), face, language)
            continue
        for grapheme in graphemes:
            equivalent = unicodedata.normalize("NFKC", grapheme)  # such as a comma for a full-width one
            if equivalents_face := _face_with(equivalent, faces):
                clusters.append(_substitute(grapheme, equivalent, equivalents_face))
                continue
            visible = _INVISIBLE.sub("", grapheme)
            missing += visible
            clusters.append(_substitute(grapheme, "".join(f"[U+{ord(sign):04X}]" for sign in visible), faces[0]))
    return shaped_from(clusters, missing)


def _graphemes(word: str, faces: tuple[Face, ...]) -> Iterator[str]:
    """What must come from one font. A letter is parted from its marks if only different fonts have them."""
    for grapheme in _GRAPHEME.findall(word):
        if not _face_with(grapheme, faces) and all(_face_with(character, faces) for character in grapheme):
            yield from grapheme
        else:
            yield grapheme


def shaped_from(clusters: list[tuple[Cluster, int]], missing: str = "") -> Shaped:
    """Measure clusters, each of which comes with its advance."""
    advances = tuple(advance for _, advance in clusters)
    heights = [_heights(cluster) for cluster, _ in clusters]
    ascent = max((top for top, _ in heights), default=0)
    descent = max((bottom for _, bottom in heights), default=0)
    return Shaped(tuple(cluster for cluster, _ in clusters), advances, sum(advances), ascent, descent, missing)


@lru_cache(maxsize=_CACHED_WORDS)
def _face_with(grapheme: str, faces: tuple[Face, ...]) -> Face | None:
    if _RIGHT_TO_LEFT.search(grapheme):
        return None  # lines run from left to right, so its word would be drawn backwards
    visible = _INVISIBLE.sub("", grapheme)
    return next((face for face in faces if face.characters.issuperset(visible)), None)


def _shape_run(text: str, face: Face, language: str) -> list[tuple[Cluster, int]]:
    buffer = hb.Buffer()
    buffer.add_codepoints([ord(character) for character in text])
    buffer.language = language
    buffer.direction = "ltr"
    buffer.guess_segment_properties()
    hb.shape(face.font, buffer, _FEATURES)
    placed = zip(buffer.glyph_infos, buffer.glyph_positions, strict=True)
    by_start = {start: list(glyphs) for start, glyphs in groupby(placed, key=lambda glyph: glyph[0].cluster)}
    clusters = []
    for start, end in pairwise([*by_start, len(text)]):
        glyphs = []
        advance = 0
        for info, position in by_start[start]:
            if info.codepoint:  # a control character has no glyph
                glyphs.append((info.codepoint, advance + position.x_offset, position.y_offset))
                advance += position.x_advance
        # A lone letter keeps its own width, so that it is one glyph of the PDF however it is kerned.
        width = face.font.get_glyph_h_advance(glyphs[0][0]) if len(glyphs) == 1 and advance else advance
        clusters.append((Cluster(face, text[start:end], tuple(glyphs), width), advance))
    return clusters


def _substitute(text: str, drawn: str, face: Face) -> tuple[Cluster, int]:
    """One cluster that looks like `drawn`, and is copied as `text`."""
    glyphs = []
    width = 0
    for cluster, advance in _shape_run(drawn, face, "und"):
        glyphs += [(glyph, width + x, y) for glyph, x, y in cluster.glyphs]
        width += advance
    return Cluster(face, text, tuple(glyphs), width), width


@lru_cache(maxsize=_CACHED_WORDS)
def _heights(cluster: Cluster) -> tuple[int, int]:
    """How far a cluster's ink reaches above and below the baseline."""
    ascent = descent = 0
    for glyph, _, y in cluster.glyphs:
        if extents := cluster.face.font.get_glyph_extents(glyph):
            top = y + extents.y_bearing
            ascent = max(ascent, top)
            descent = max(descent, -(top + extents.height))
    return ascent, descent
