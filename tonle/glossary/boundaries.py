"""Where a term may start or end in Khmer, which puts no spaces between its words."""

from functools import lru_cache
from itertools import accumulate

from tonle.glossary.spelling import CLUSTER, UNSPACED_CLUSTER, spell_token
from tonle.text.khmer import khmer

# The word segmenter is slow, so it is shown little and its answers are kept. All three sizes are judgements.
_CONTEXT_CLUSTERS = 3  # on each side of a boundary
_LONGEST_CLUSTER = 16  # characters; only a pile of marks has more
_CACHED_BOUNDARIES = 16_384


def is_word_boundary(tokens: list[str], index: int) -> bool:
    """Whether a match may start or end before this token. Only unspaced Khmer leaves any doubt."""
    start = index
    earliest = max(index - _CONTEXT_CLUSTERS, 0)
    while start > earliest and UNSPACED_CLUSTER.fullmatch(tokens[start - 1]):
        start -= 1
    if start == index:
        return True

    end = index
    latest = min(index + _CONTEXT_CLUSTERS, len(tokens))
    while end < latest and CLUSTER.match(tokens[end]):
        end += 1
        if not UNSPACED_CLUSTER.fullmatch(tokens[end - 1]):
            break
    if end == index:
        return True
    return _segmenter_cuts(_spell_clusters(tokens[start:index]), _spell_clusters(tokens[index:end]))


def _spell_clusters(clusters: list[str]) -> str:
    """The clusters in their one spelling, so that the segmenter cuts look-alikes alike."""
    return "".join([spell_token(cluster)[:_LONGEST_CLUSTER] for cluster in clusters])


@lru_cache(maxsize=_CACHED_BOUNDARIES)
def _segmenter_cuts(before: str, after: str) -> bool:
    """Whether a Khmer word ends between the two texts.

    A compound is a word of its own: អ្នកជំងឺ, a patient, does not hold the term ជំងឺ, illness.
    """
    word_ends = accumulate(map(len, khmer.words(before + after)))
    return len(before) in word_ends
