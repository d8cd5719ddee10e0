"""Finding a glossary's terms in a text, and the cache that spares compiling a glossary again.

Terms and texts are cut into the same tokens, each put in one spelling (see spelling.py). A term's key is its spelling
with the case folded. A search among the sorted keys finds those that the text continues with, however many there are.
"""

import threading
from bisect import bisect_right
from collections.abc import Callable, Hashable, Iterator, Mapping
from functools import lru_cache
from itertools import accumulate
from typing import Any, NamedTuple

import regex
from cachetools import LRUCache, cached
from cachetools.keys import hashkey

from tonle.errors import BadRequest
from tonle.glossary.entries import entry_fault
from tonle.glossary.spelling import (
    BLANKS,
    CLUSTER,
    TOKEN_END,
    UNSPACED_CLUSTER,
    spell_terms,
    spell_token,
    spell_tokens,
    split_tokens,
)
from tonle.text import khmer
from tonle.text.edits import Edit

_SENTENCE_END = r"^|[.!?…។៕\n\r\t\u2028\u2029]"  # or the start of the text
_SENTENCE_OPENING = r"[^\w,;]{0,16}"  # the space and the quote in `Go. "Now`. A judgement: 16 keeps the look back short
_SENTENCE_START = regex.compile(f"(?<=(?:{_SENTENCE_END}){_SENTENCE_OPENING})")

# The word segmenter is slow, so it is shown little and its answers are kept. All three sizes are judgements.
_CONTEXT_CLUSTERS = 3  # on each side of a boundary
_LONGEST_CLUSTER = 16  # characters; only a pile of marks has more
_CACHED_BOUNDARIES = 16_384

# A judgement: the few that a server's callers use at one time.
_CACHED_GLOSSARIES = 16


class Glossary:
    """Terms and their translations. Nothing changes once it is built, so threads may share it."""

    def __init__(self, terms: Mapping[str, str]) -> None:
        self._translations = _translations_by_spelling(terms)
        self._spellings_by_key: dict[str, tuple[str, ...]] = {}
        for spelled in self._translations:
            key = spelled.casefold()
            self._spellings_by_key[key] = (*self._spellings_by_key.get(key, ()), spelled)
        self._first_tokens = {key[: key.index(TOKEN_END)] for key in self._spellings_by_key}
        # Every text begins with the empty key, which ends each search.
        self._keys = ["", *sorted(self._spellings_by_key)]
        self._longest_key = max(map(len, self._keys))
        # For each key, the index of the longest other key that it begins with.
        self._prefixes = [0]
        for previous_index, key in enumerate(self._keys[1:]):
            self._prefixes.append(self._longest_prefix(key, previous_index))

    def find(self, text: str) -> list[Edit]:
        """The leftmost and then longest terms in a text, each with its translation."""
        tokens = split_tokens(text)
        folded = spell_tokens(tokens).casefold()
        folded_tokens = folded.split(TOKEN_END)
        candidates = [index for index, token in enumerate(folded_tokens) if token in self._first_tokens]
        if not candidates:
            return []
        text_offsets = _offsets(tokens)
        folded_offsets = _offsets(folded_tokens)
        edits = []
        next_free = 0
        for first in candidates:
            if first < next_free:
                continue
            position = folded_offsets[first] + first  # each earlier token also has its TOKEN_END
            match = self._longest_term(tokens, first, folded[position : position + self._longest_key])
            if match:
                term, found, next_free = match
                edits.append(self._edit(text, text_offsets[first], text_offsets[next_free], term, found))
        return edits

    def _longest_term(self, tokens: list[str], first: int, folded: str) -> tuple[str, str, int] | None:
        """The longest term at the token `first`: its spelling, the text's spelling, and the index of the next token."""
        for key in self._keys_beginning(folded):
            if not _is_word_boundary(tokens, first):
                return None
            end = first + key.count(TOKEN_END)
            found = spell_tokens(tokens[first:end])
            term = self._choose_by_case(key, found)
            if term and _is_word_boundary(tokens, end):
                return term, found, end
        return None

    def _edit(self, text: str, start: int, end: int, term: str, found: str) -> Edit:
        """Replace a term with its translation, leaving the blanks that its tokens took in."""
        matched = text[start:end]
        start = end - len(matched.lstrip(BLANKS))
        end = start + len(matched.strip(BLANKS))
        translation = self._translations[term]
        if _gained_capital(term, found) and _SENTENCE_START.match(text, start):
            translation = _capitalise(translation)
        return Edit(start, end, translation)

    def _keys_beginning(self, text: str) -> Iterator[str]:
        """The keys that the text begins with, longest first."""
        index = self._longest_prefix(text, bisect_right(self._keys, text) - 1)
        while index:
            yield self._keys[index]
            index = self._prefixes[index]

    def _longest_prefix(self, text: str, index: int) -> int:
        """The index of the longest key that the text begins with, given that of the last key that sorts before it."""
        while not text.startswith(self._keys[index]):
            index = self._prefixes[index]
        return index

    def _choose_by_case(self, key: str, found: str) -> str | None:
        """Among terms that differ only in case: the one written as found, or else the nearest to lower case."""
        if found in self._translations:
            return found
        terms = self._spellings_by_key[key]
        if found.isupper():
            return max(terms)
        # Folding makes "Maße" and "Masse" one, which they are only in capitals.
        fitting = (term for term in terms if term.lower() == found.lower() and not _is_acronym(term))
        return max(fitting, default=None)


def _translations_by_spelling(terms: Mapping[str, str]) -> dict[str, str]:
    """Each translation by its term's spelling. Refuses a faulty entry, and one term with two translations."""
    for term, translation in terms.items():
        if cause := entry_fault(term, translation):
            raise BadRequest(f"In the glossary entry {term[:60]!r}, {cause}. Correct or remove the entry.")
    spellings = spell_terms(list(terms))
    translations: dict[str, str] = {}
    for spelled, (term, translation) in zip(spellings, terms.items(), strict=True):
        translation = translation.strip()
        kept = translations.setdefault(spelled, translation)
        if kept != translation:
            first = list(terms)[spellings.index(spelled)]
            raise BadRequest(
                f"The glossary terms {first!r} and {term!r} are two spellings of one term, but are translated as "
                f"{terms[first]!r} and {translation!r}. Keep one of them."
            )
    return translations


def _offsets(tokens: list[str]) -> list[int]:
    """Where each token starts when they are joined, and then where the last one ends."""
    return list(accumulate(map(len, tokens), initial=0))


def _is_word_boundary(tokens: list[str], index: int) -> bool:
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


def _is_acronym(term: str) -> bool:
    if not term.isupper():
        return False
    letters = list(filter(str.isalpha, term))
    return len(letters) > 1 and all(map(str.isupper, letters))


def _gained_capital(term: str, found: str) -> bool:
    """Whether the text capitalises a first word that the term has in lower case."""
    word = term.partition(TOKEN_END)[0]
    return word.islower() and found.startswith(word.capitalize() + TOKEN_END)


def _capitalise(translation: str) -> str:
    """Capitalise the first word if it is all lower case, so that names such as iPhone keep their shape."""
    first_word = translation.split()[0]
    if not first_word.islower():
        return translation
    return translation[0].title() + translation[1:]


class LoadedGlossary(NamedTuple):
    entries: dict[str, str]
    compiled: Glossary


# `compile_glossary` keeps a Glossary under its terms, and `load_glossary` a LoadedGlossary under its source.
_cache: LRUCache[Hashable, Any] = LRUCache(_CACHED_GLOSSARIES)
_cache_lock = threading.Lock()


def _terms_key(terms: Mapping[str, str]) -> Hashable:
    return hashkey(tuple(terms), tuple(terms.values()))


@cached(_cache, key=_terms_key, lock=_cache_lock)
def compile_glossary(terms: Mapping[str, str]) -> Glossary:
    """The glossary of these terms, built once however many requests bring it."""
    return Glossary(terms)


@cached(_cache, key=lambda source, read_entries: source, lock=_cache_lock)
def load_glossary(source: Hashable, read_entries: Callable[[], dict[str, str]]) -> LoadedGlossary:
    """The glossary in a source that never changes, such as a stored file or a request's bytes. It is read once."""
    entries = read_entries()
    # Not through `compile_glossary`, with which one glossary would take two of the cache's places.
    key = _terms_key(entries)
    with _cache_lock:
        compiled = _cache.get(key)
    return LoadedGlossary(entries, compiled or Glossary(entries))
