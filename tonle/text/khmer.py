"""Khmer words: finding them in running text, and joining them up again."""

import threading
from itertools import accumulate, pairwise

import khmercut
import regex

ZERO_WIDTH_SPACE = "\u200b"
LETTER = r"[\u1780-\u17d3\u17d7\u17dc\u17dd]"

# khmercut breaks these at their separators, and a model then reads two numbers.
_NUMBER = regex.compile(r"[A-Za-z]*\d+(?:[.,:/]\d+)*")
_SEGMENTATION_SPACE = regex.compile(
    rf"""(?<={LETTER})\ (?={LETTER})
       | \ (?=[។៕៖,.;:!?%)\]»”…](?!\w*[A-Za-z]))  # but not before .com or %s
       | (?<=[(\[«“])\ 
       | (?<=\d\ ?\.)\ (?=\d) | (?<=\d\ ?:)\ (?=\d\d\b)
       | (?<=។)\ (?=ល\ ?។)""",  # noqa: W291
    regex.VERBOSE,
)
_STRAIGHT_QUOTATION = regex.compile(r'" ?([^"]*?) ?"')
# khmercut shares one tagger, which holds the sentence being tagged.
_tagger = threading.Lock()


def words(text: str) -> list[str]:
    """Cut a sentence into words and spaces which, joined, give it back. Numbers stay whole."""
    with _tagger:
        ends = set(accumulate(map(len, khmercut.tokenize(text)), initial=0))
    for number in _NUMBER.finditer(text):
        ends.difference_update(range(number.start() + 1, number.end()))
    return [text[start:end] for start, end in pairwise(sorted(ends))]


def separate_words(text: str) -> str:
    return " ".join(" ".join(words(text.replace(ZERO_WIDTH_SPACE, ""))).split())


def join_words(text: str) -> str:
    """Undo a model's word segmentation, keeping the spaces around numbers and Latin words."""
    return _STRAIGHT_QUOTATION.sub(r'"\1"', _SEGMENTATION_SPACE.sub("", text))
