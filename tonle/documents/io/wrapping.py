"""Sentences that run over several lines: telling where they end, and cutting their translations into lines again."""

from bisect import bisect
from collections.abc import Iterator, Sequence
from itertools import accumulate

import regex

from tonle.text.edits import Span
from tonle.text.khmer import khmer
from tonle.text.segmenting.sentences import split_sentences
from tonle.text.units.unit import Unit, characters_and_tags, merge

# A format must give the same units before and after the source language is known.
ANY_LANGUAGE = "en"

# One character for each tag, so that a unit can be searched as text. Only an object takes any room.
_STAND_INS = {"open": "\ufff9", "close": "\ufffb", "anchor": "\ufffa", "break": "\ufffa", "object": "\ufffc"}
_ZERO_WIDTH = "\ufff9\ufffa\ufffb\u200b"
_DEPTH_CHANGES = {_STAND_INS["open"]: 1, _STAND_INS["close"]: -1}

_GAP = regex.compile(
    r"""
      (?<![\ \u200b«“(])                                    # not after an opening sign, as in « oui
      (?! (?<=\d)\ \d{3}\b )                                # nor inside 10 000
      [\ \u200b]++                                          # spaces, which in Khmer may have no width
      (?! [\ufff9-\ufffb]*+ [-–—?!:;,.%»”)។៕៖ៗ] )           # nor before a sign that cannot start a line
    | (?<=[\p{Han}\p{Hira}，、。]) (?=[\p{Han}\p{Kana}])    # Chinese and Japanese need no space
    """,
    regex.VERBOSE,
)
_KHMER_RUN = regex.compile(f"{khmer.LETTER}+")
_KHMER_SYLLABLE_START = regex.compile(r"(?<!\u17d2)[ក-ឳ]")  # a consonant or independent vowel that is no subscript
_LOWER_CASE_WORD = regex.compile(r"\p{Ll}++(?![\p{L}\d])")  # but not iPhone or mp3
_PAUSE_SIGNS = ",.;:?!។៖"

_PAUSE_LINE_DIVISOR = 6  # A judgement: a cut may miss its ideal place by a sixth of a line more, to fall at a pause.
_NEARBY_GAPS = 3  # A judgement: how many gaps are tried on each side of the ideal place.


def starts_in_lower_case(text: str) -> bool:
    """Whether the first word is all in lower case."""
    return _LOWER_CASE_WORD.match(text) is not None


def ends_sentence(line: str, following: str) -> bool:
    """Whether a sentence ends between two lines, which have no white space at either end."""
    if line[-1:].isalnum():
        return False
    return not any(start < len(line) < end for start, end in split_sentences(f"{line} {following}", ANY_LANGUAGE))


def wrap(unit: Unit, shares: Sequence[int], whole_pairs: bool = False) -> list[Unit]:
    """Cut a unit between words into one line for each share, with lengths in that proportion.

    The space at a cut is dropped. If there are too few words, the last lines are empty.
    A pair of tags may open on one line and close on another, unless `whole_pairs` forbids it.
    """
    if len(shares) == 1:
        return [unit]
    items = characters_and_tags(unit)
    text = "".join(item if isinstance(item, str) else _STAND_INS[item.kind] for item in items)
    lines = []
    position = 0
    for start, end in _choose_cuts(text, list(_gaps(text, whole_pairs)), shares):
        lines.append(merge(items[position:start]))
        position = end
    lines.append(merge(items[position:]))
    return lines + [[] for _ in shares[len(lines) :]]


def _choose_cuts(text: str, gaps: list[Span], shares: Sequence[int]) -> Iterator[Span]:
    """The gap that ends each line but the last: the nearest to the line's share, or one at a pause close by."""
    columns = list(accumulate((0 if char in _ZERO_WIDTH else 1 for char in text), initial=0))
    gap_columns = [columns[start] for start, _ in gaps]
    width = columns[-1]
    pause_bonus = width / len(shares) / _PAUSE_LINE_DIVISOR

    def cost(index: int, ideal_column: float) -> float:
        distance = abs(gap_columns[index] - ideal_column)
        return distance - pause_bonus if _is_pause(text, gaps[index]) else distance

    total = sum(shares)
    first = 0  # the first gap after the last cut
    for number, share_so_far in enumerate(accumulate(shares[:-1]), 1):
        if first == len(gaps):
            return
        ideal_column = width * share_so_far / total
        later_cuts = len(shares) - 1 - number
        stop = max(len(gaps) - later_cuts, first + 1)  # leaves a word for each later line
        nearest = bisect(gap_columns, ideal_column, first, stop)
        candidates = range(max(first, nearest - _NEARBY_GAPS), min(stop, nearest + _NEARBY_GAPS))
        _, best = min((cost(index, ideal_column), index) for index in candidates)
        yield gaps[best]
        first = best + 1


def _is_pause(text: str, gap: Span) -> bool:
    """Whether a gap follows punctuation, or is a space after Khmer, which puts spaces only between phrases."""
    start, end = gap
    before = text[start - 1]
    return before in _PAUSE_SIGNS or (end > start and "ក" <= before <= "៝")


def _gaps(text: str, whole_pairs: bool) -> Iterator[Span]:
    """The places to cut at, with something to see before, between and after them."""
    gaps = [match.span() for match in _GAP.finditer(text)]
    gaps += _khmer_word_gaps(text)
    # For each position: how many visible characters come before it, and how many pairs of tags are open there.
    visible = list(accumulate((0 if char in _ZERO_WIDTH or char.isspace() else 1 for char in text), initial=0))
    depths = list(accumulate((_DEPTH_CHANGES.get(char, 0) for char in text), initial=0)) if whole_pairs else None
    visible_at_last_gap = 0
    for start, end in sorted(gaps):
        if depths and depths[start]:
            continue
        if visible_at_last_gap < visible[start] < visible[-1]:
            visible_at_last_gap = visible[start]
            yield start, end


def _khmer_word_gaps(text: str) -> Iterator[Span]:
    """The empty gaps between Khmer words that are written with nothing between them."""
    for run in _KHMER_RUN.finditer(text):
        position = run.start()
        for word in khmer.words(run[0])[:-1]:
            position += len(word)
            if _KHMER_SYLLABLE_START.match(text, position):
                yield position, position
