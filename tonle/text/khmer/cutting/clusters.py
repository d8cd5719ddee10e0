"""Khmer character clusters, the units that khmercut's model labels.

Whether a cluster ends between two characters depends on those two alone, so a text can be cut in only one way.
"""

import re

_COENG = "\u17d2"  # puts the next consonant under the last
_CONSONANTS = "\u1780-\u17b3"  # and independent vowels
_SYMBOLS = " ,.?\u17d4\u17d5\u17d7-\u17db\u19e0-\u19ff"
_MARKS = "\u17b4-\u17d3\u17d6\u17dc-\u17df\u17ea-\u17ff"  # whatever in the Khmer block starts no cluster
_DIGITS = "0-9\u17e0-\u17e9"
_KHMER = f"\u1780-\u17ff{_SYMBOLS}"

# The model's names for a cluster of one character.
_TYPES = re.compile(f"(?P<C>[{_CONSONANTS}])|(?P<W>[\u17b4-\u17c8])|(?P<D>[\u17c9-\u17d0])|(?P<S>{_COENG})")


def cluster_pattern(stops: str = "") -> str:
    """Return a verbose pattern for one cluster, which never runs on into any of the characters `stops`."""
    return rf"""
        # The first two are short cuts for the third.
          [{_CONSONANTS}{_SYMBOLS}] [{_MARKS}]*+ (?<!{_COENG})                     # កា
        | [{_CONSONANTS}] [{_MARKS}]*+ [{_CONSONANTS}] [{_MARKS}]*+ (?<!{_COENG})  # ខ្ញុំ
        | (?s:.)
          (?: (?<=[{_KHMER}]) [{_MARKS}]+            # the vowel of ស្ត្រី
            | (?<={_COENG}) [^ {stops}]              # its subscripts
            | (?<![{_KHMER}]) [^{_KHMER}{stops}]+    # (COVID-19)
            | (?<=[{_DIGITS}]) [{_DIGITS}]           # ២០២០
          )*
    """


CLUSTER = re.compile(cluster_pattern(), re.VERBOSE)


def type_of(cluster: str) -> str:
    """Return the model's name for a cluster's type: its length, or the class of its only character."""
    if len(cluster) > 1:
        return f"K{len(cluster)}"
    match = _TYPES.match(cluster)
    return str(match.lastgroup) if match else "NS"


def starts_with_letter(cluster: str) -> bool:
    """Whether a cluster starts with a Khmer consonant, vowel or sign."""
    return _TYPES.match(cluster) is not None
