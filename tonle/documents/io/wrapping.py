"""Sentences that run over several lines: telling where they end, and cutting their translations into lines again."""

from bisect import bisect
from collections.abc import Iterator, Sequence
from itertools import accumulate

import regex

from tonle.text import khmer
from tonle.text.segmenting.sentences import split_sentences
from tonle.text.units.unit import Unit, merge

# A format must give the same units before and after the source language is known.
ANY_LANGUAGE = "en"

_STAND_INS = {"open": "\ufff9", "close": "\ufffb", "anchor": "\ufffa", "break": "\ufffa", "object": "\ufffc"}
_UNSEEN = "\ufff9\ufffa\ufffb\u200b"
_GAP = regex.compile(
    r"""(?<![\ \u200b«“(]) (?! (?<=\d)\ \d{3}\b ) [\ \u200b]++    # not inside 10 000
        (?! [\ufff9-\ufffb]*+ [-–—?!:;,.%»”)។៕៖ៗ] )              # nor before a sign that cannot start a line
      | (?<=[\p{Han}\p{Hira}，、。]) (?=[\p{Han}\p{Kana}])""",
    regex.VERBOSE,
)
_KHMER_RUN = regex.compile(f"{khmer.LETTER}+")
_KHMER_EDGE = regex.compile(r"(?<!\u17d2)[ក-ឳ]")
_LOWER_CASE = regex.compile(r"\p{Ll}++(?![\p{L}\d])")


def starts_in_lower_case(text: str) -> bool:
    return _LOWER_CASE.match(text) is not None


def ends_sentence(line: str, following: str) -> bool:
    """Whether a sentence ends between two lines, which have no white space at their edges."""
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
    items = [item for part in unit for item in (part if isinstance(part, str) else [part])]
    text = "".join(item if isinstance(item, str) else _STAND_INS[item.kind] for item in items)
    widths = [0, *accumulate(char not in _UNSEEN for char in text)]
    gaps = list(_gaps(text, whole_pairs))
    places = [widths[start] for start, _ in gaps]

    def cost(gap: int, ideal: float) -> float:
        start, end = gaps[gap]
        pause = text[start - 1] in ",.;:?!។៖" or (end > start and "ក" <= text[start - 1] <= "៝")
        return abs(places[gap] - ideal) - pause * widths[-1] / len(shares) / 6

    lines, start, first, total = [], 0, 0, sum(shares)
    for later, share in zip(range(len(shares) - 2, -1, -1), accumulate(shares), strict=False):
        if first == len(gaps):
            break
        ideal = widths[-1] * share / total
        stop = max(len(gaps) - later, first + 1)  # leaves a word for each later line
        near = bisect(places, ideal, first, stop)
        _, best = min((cost(gap, ideal), gap) for gap in range(max(first, near - 3), min(stop, near + 3)))
        lines.append(merge(items[start : gaps[best][0]]))
        start, first = gaps[best][1], best + 1
    lines.append(merge(items[start:]))
    return lines + [[] for _ in shares[len(lines) :]]


def _gaps(text: str, whole_pairs: bool) -> Iterator[tuple[int, int]]:
    """The places to cut at, with something to see before, between and after them."""
    gaps = [match.span() for match in _GAP.finditer(text)]
    for run in _KHMER_RUN.finditer(text):
        ends = (run.start() + end for end in accumulate(map(len, khmer.words(run[0])[:-1])))
        gaps += [(end, end) for end in ends if _KHMER_EDGE.match(text, end)]
    seen = [0, *accumulate(char not in _UNSEEN and not char.isspace() for char in text)]
    depths = [0, *accumulate((char == _STAND_INS["open"]) - (char == _STAND_INS["close"]) for char in text)]
    last = 0
    for start, end in sorted(gaps):
        if last < seen[start] < seen[-1] and not (whole_pairs and depths[start]):
            last = seen[start]
            yield start, end
