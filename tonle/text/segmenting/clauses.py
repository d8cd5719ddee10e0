"""Cut a sentence that is too long for a model where it does the least harm."""

from collections.abc import Iterator
from itertools import accumulate

import regex

_BLANK = regex.compile(r"[\s\x1c-\x1f\u200b\ufeff]*")
_TRAILING_BLANK = regex.compile(_BLANK.pattern, regex.REVERSE)
# A grapheme cluster, extended over a run of U+FFFC and over the consonant under a coeng.
_CLUSTER = regex.compile(r"\X(?:(?<=\ufffc)\ufffc*(?=\ufffc)\X|(?<=\u17d2)(?=[ក-ឳ])\X)*")
_BOUNDARIES = [  # Strongest first. A piece ends where a match does.
    regex.compile(r"[;:](?=\s|\u200b?[ក-ឳ])|[៖；：]|(?<!\d)[—―]|\s[-–]-?(?=\s)"),
    regex.compile(r"(?<!\d),(?![\"'”’»])|,(?=\s|\u200b?\p{L})|[，、،]"),
    regex.compile(r"(?<=\S)(?=[^\S\xa0\u202f])(?!(?<=\d) \d{3}\b)"),  # Not inside 10 000.
    regex.compile(r"(?=[\s\u200b])"),
]
_KHMER = regex.compile(r"[ក-៝]{2,}")
_REACH = 40  # How many characters khmercut sees on either side of the ideal place: it is slow and needs much memory.


def cut(text: str, limit: int) -> list[tuple[int, int]]:
    """Return spans of at most `limit` characters and similar length, with only white space between them.

    Only a single grapheme cluster or run of U+FFFC can be longer.
    """
    if limit < 1:
        raise ValueError("limit must be at least 1")
    spans = []
    start, end = _skip(text, 0), _trim(text, 0, len(text))
    while start < end:
        stop = end if end - start <= limit else _best_stop(text, start, end, limit)
        spans.append((start, _trim(text, start, stop)))
        start = _skip(text, stop)
    return spans


def _skip(text: str, start: int) -> int:
    blank = _BLANK.match(text, start)
    return blank.end() if blank else start


def _trim(text: str, start: int, end: int) -> int:
    blank = _TRAILING_BLANK.match(text, start, end)
    return blank.start() if blank else end


def _best_stop(text: str, start: int, end: int, limit: int) -> int:
    pieces = -((start - end) // limit)
    ideal = start + (end - start) // pieces
    low, high = start + limit // 4, min(start + limit, end - limit // 4)  # Neither side may be tiny.
    window = text[start : start + limit + 2]
    safe = {start + stop for stop in accumulate(map(len, _CLUSTER.findall(window))) if stop <= limit}
    for candidates in _candidates(text, low, high, ideal):
        if stops := [stop for stop in candidates if low <= stop <= high and stop in safe]:
            return min(stops, key=lambda stop: abs(stop - ideal))
    if safe:
        return min(safe, key=lambda stop: abs(stop - ideal))
    cluster = _CLUSTER.match(text, start, end)
    return cluster.end() if cluster else end


def _candidates(text: str, low: int, high: int, ideal: int) -> Iterator[list[int]]:
    """Yield the places to cut at, one kind at a time, so that the costly kind is seldom computed."""
    for boundary in _BOUNDARIES:
        yield [match.end() for match in boundary.finditer(text, low, high + 5)]
    stops: list[int] = []
    for run in _KHMER.finditer(text, max(low, ideal - _REACH), ideal + _REACH):
        import khmercut

        # The edges of the window are no word boundaries.
        stops += [run.start() + stop for stop in accumulate(map(len, khmercut.tokenize(run[0])[:-1]))]
    yield stops
