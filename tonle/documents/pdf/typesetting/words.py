"""Cuts a paragraph where its lines may end, and shapes what lies between."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import accumulate, pairwise
from typing import NamedTuple

import regex

from tonle.documents.pdf.typesetting.fonts import EM, Look, faces_for
from tonle.documents.pdf.typesetting.model import Span
from tonle.documents.pdf.typesetting.shaping import Shaped, shape, shaped_from
from tonle.text.khmer import khmer

_GAP = "\ufffc"  # stands for a span that is room for something
_GAP_ASCENT = 700  # a judgement: a formula in a line is about as tall as a capital
_GAP_DESCENT = 200
_LINE_ENDS = regex.compile(r"\r\n?|[\v\f\x85\u2028\u2029]")
_SPACES = " \u200b\n"  # which hang past the end of a line
_IDEOGRAPH = r"[\p{Hani}\p{Hira}\p{Kana}]"
# No line ends with a hyphen, which poppler and PDFium would leave out of the copied text.
_BREAK = regex.compile(
    rf"""
      (?<=\n)
    | (?<=[ \u200b]) (?<!-\ ) (?![ \u200b\n]) (?![!?:;»។៕៖ៗ](?:\s|$))  # after spaces, but not in "Quoi ?"
    | (?<=\p{{L}}[–—/]) (?=\p{{L}})  # and/|or
    | (?<=[។៕៖]) (?=\p{{L}})
    | (?<={_IDEOGRAPH}|[、。，：；！？）」』]) (?=[\p{{L}}\p{{Ps}}]) (?!ー)
    | (?<=\p{{L}}) (?={_IDEOGRAPH})
    """,
    regex.VERBOSE,
)
_KHMER_RUN = regex.compile(khmer.LETTER + "{2,}")
_KHMER_WORD_START = regex.compile(r"(?<!\u17d2)[\u1780-\u17b3]")  # a letter that is not a subscript
_CLUSTER_TAIL = regex.compile(r"(?:(?<=\u17d2)[\u1780-\u17b3]|\p{M}){0,16}")  # no real cluster has as many


class Piece(NamedTuple):
    """The part of a word that is in one span."""

    span: Span
    shaped: Shaped
    width: float  # in points, before any shrinking


@dataclass(slots=True)
class Word:
    """What stays on one line, with the spaces after it. Its lengths are in points, before any shrinking."""

    pieces: list[Piece]
    spaces: list[Piece]
    text: str
    width: float
    space: float
    ascent: float
    descent: float

    @property
    def ends_line(self) -> bool:
        return self.text.endswith("\n")


def find_words(spans: Sequence[Span], language: str, operators_fonts: str) -> list[Word]:
    texts = [_GAP if span.gap is not None else _LINE_ENDS.sub("\n", span.text).replace("\t", " ") for span in spans]
    text = "".join(texts)
    starts = [_cluster_start(text, start) for start in accumulate(map(len, texts), initial=0)]

    @cache  # half of a paragraph's pieces are spaces, and many words come again
    def piece(part: str, index: int) -> Piece:
        return _piece(part, spans[index], language, operators_fonts)

    def pieces(start: int, end: int) -> Iterator[Piece]:
        for index in range(bisect_right(starts, start) - 1, bisect_left(starts, end)):
            part = text[max(start, starts[index]) : min(end, starts[index + 1])].replace("\n", "")
            if part:
                yield piece(part, index)

    words = []
    for start, end in pairwise(sorted({0, len(text), *_breaks(text)})):
        word = text[start:end]
        ink_end = start + len(word.rstrip(_SPACES))
        words.append(_word(list(pieces(start, ink_end)), list(pieces(ink_end, end)), word))
    return words


def split_into_clusters(word: Word) -> list[Word]:
    """The clusters of a word that is longer than a line, each as a word."""
    parts = []
    for piece in word.pieces:
        if piece.span.gap is not None:
            parts.append(_word([piece], [], _GAP))
            continue
        for cluster, advance in zip(piece.shaped.clusters, piece.shaped.advances, strict=True):
            part = Piece(piece.span, shaped_from([(cluster, advance)]), advance * piece.span.style.size / EM)
            parts.append(_word([part], [], cluster.text))
    if parts:
        last = parts.pop()
        parts.append(_word(last.pieces, word.spaces, last.text + word.text[len(word.text.rstrip(_SPACES)) :]))
    return parts or [word]


def text_of(words: Sequence[Word]) -> str:
    return "".join(word.text for word in words).replace(_GAP, "")


def _breaks(text: str) -> Iterator[int]:
    for found in _BREAK.finditer(text):
        yield found.start()
    runs = list(_KHMER_RUN.finditer(text))
    if runs:
        for run, words in zip(runs, khmer.cut_words([run[0] for run in runs]), strict=True):
            ends = accumulate(map(len, words), initial=run.start())
            yield from (end for end in ends if run.start() < end < run.end() and _KHMER_WORD_START.match(text, end))


def _cluster_start(text: str, position: int) -> int:
    """The position, or the end of the cluster that it is in. Marks cannot be shaped apart from their letter."""
    tail = _CLUSTER_TAIL.match(text, position)
    is_after_text = position > 0 and text[position - 1] != _GAP
    return tail.end() if tail and is_after_text else position


def _piece(text: str, span: Span, language: str, operators_fonts: str) -> Piece:
    style = span.style
    if span.gap is not None:
        return Piece(span, Shaped((), (), 0, _GAP_ASCENT, _GAP_DESCENT, ""), span.gap)
    shaped = shape(text, faces_for(Look(style.bold, style.italic, style.serif), operators_fonts), language)
    return Piece(span, shaped, shaped.width * style.size / EM)


def _word(pieces: list[Piece], spaces: list[Piece], text: str) -> Word:
    width = ascent = descent = 0.0
    for piece in pieces:
        style = piece.span.style
        width += piece.width
        ascent = max(ascent, piece.shaped.ascent * style.size / EM + style.rise)
        descent = max(descent, piece.shaped.descent * style.size / EM - style.rise)
    return Word(pieces, spaces, text, width, sum(space.width for space in spaces), ascent, descent)
