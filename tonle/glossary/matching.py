"""Finding a glossary's terms in a text.

Terms and texts are cut into the same tokens, each put in one spelling (see spelling.py). A term's key is its spelling
with the case folded. A search among the sorted keys finds those that the text continues with, however many there are.
A plural is found by searching again with its singular in its place.
"""

import sys
import threading
from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Collection, Hashable, Iterator, Mapping
from contextlib import nullcontext
from itertools import accumulate
from typing import NamedTuple

import regex

from tonle.errors import BadRequest
from tonle.glossary.boundaries import is_word_boundary
from tonle.glossary.cache import FileKey, GlossaryCache
from tonle.glossary.entries import check_forms, check_lengths
from tonle.glossary.plurals import AFTER_HEAD, singulars
from tonle.glossary.spelling import (
    BLANKS,
    TOKEN_END,
    spell_term,
    spell_terms,
    spell_token,
    spell_tokens,
    split_tokens,
)
from tonle.settings import MB
from tonle.tasks import interruptible
from tonle.text.edits import Edit

_SENTENCE_END = r"^|[.!?…។៕\n\r\t\u2028\u2029]"  # or the start of the text
_SENTENCE_OPENING = r"[^\w,;]{0,16}"  # the space and the quote in `Go. "Now`. A judgement: 16 keeps the look back short
_SENTENCE_START = regex.compile(f"(?<=(?:{_SENTENCE_END}){_SENTENCE_OPENING})")

_PLURAL_REACH = 8  # characters: more than a plural adds to its singular
_PLURAL_TOKENS = 15  # A judgement: a plural is looked for in the first eight words of a term, which bounds the search.
_KHMER_PLURAL = "ៗ"  # repeats the word before it
_POSSESSIVE = regex.compile(r"(?<=[sS])['’] \w")
_OPENING_QUOTE = regex.compile(r"‘|(?<!\w)'")
_LONGEST_QUOTATION = 400  # characters. A judgement: it bounds the look back

# Both are judgements. A glossary of 10,000 terms takes about 3 MB.
_CACHE_BYTES = 128 * MB
_MANY_TERMS = 50_000  # Larger glossaries are compiled one at a time, which bounds the memory that it takes.


class _Match(NamedTuple):
    term: str  # its spelling
    found: str  # the text's spelling of it, in the singular
    end: int  # the index of the next token


class Glossary:
    """Terms and their translations. Nothing changes once it is built, so threads may share it."""

    def __init__(self, terms: Mapping[str, str]) -> None:
        self._translations = _translations_by_spelling(terms)
        # Most terms are their own keys, and take no room here.
        self._other_spellings: dict[str, tuple[str, ...]] = {}
        keys = []
        for spelled in interruptible(self._translations):
            key = spelled.casefold()
            if key == spelled:
                keys.append(spelled)
            else:
                self._other_spellings[key] = (*self._other_spellings.get(key, ()), spelled)
        keys += [key for key in self._other_spellings if key not in self._translations]
        self._first_tokens = {key[: key.index(TOKEN_END)] for key in keys}
        # Every text begins with the empty key, which ends each search.
        self._keys = ["", *sorted(keys)]
        self._longest_key = max(map(len, self._keys))
        # For each key, the index of the longest other key that it begins with.
        self._prefixes = array("i", [0])
        for previous_index, key in enumerate(self._keys[1:]):
            self._prefixes.append(self._longest_prefix(key, previous_index))

    def size(self) -> int:
        """The bytes of memory that it holds."""
        searching = _size_of(self._first_tokens) + sys.getsizeof(self._keys) + sys.getsizeof(self._prefixes)
        return _size_of_dict(self._translations) + _size_of_dict(self._other_spellings) + searching

    def find(self, text: str, language: str = "en") -> list[Edit]:
        """The leftmost and then longest terms in a text, each with its translation. The language's plurals match."""
        return list(self.matches(text, language))

    def matches(self, text: str, language: str) -> Iterator[Edit]:
        """The same as `find`, one at a time."""
        tokens = split_tokens(text)
        spelled = spell_tokens(tokens)
        folded = spelled.casefold()
        folded_tokens = folded.split(TOKEN_END)
        first_tokens = self._first_tokens_in(set(spelled.split(TOKEN_END)), language)
        if not first_tokens:
            return
        text_offsets = _offsets(tokens)
        folded_offsets = _offsets(folded_tokens)
        next_free = 0
        for first, token in enumerate(interruptible(folded_tokens)):
            if first < next_free or token not in first_tokens:
                continue
            position = folded_offsets[first] + first  # each earlier token also has its TOKEN_END
            rest = folded[position : position + self._longest_key + _PLURAL_REACH]
            match = self._longest_term(tokens, first, rest)
            for plural in self._plural_terms(tokens, first, rest, language):
                if not match or plural.end > match.end:
                    match = plural
            if match:
                next_free = match.end
                if folded_tokens[next_free] == _KHMER_PLURAL or _is_possessive(text, text_offsets[next_free]):
                    next_free += 1
                yield self._edit(text, text_offsets[first], text_offsets[next_free], match.term, match.found)

    def _first_tokens_in(self, words: set[str], language: str) -> set[str]:
        """Those of the spelled words that may start a term, as they are or in the singular, with their case folded."""
        found = self._first_tokens.intersection(map(str.casefold, words))
        for word in words:
            for singular in singulars(word, language):
                if singular.casefold() in self._first_tokens:
                    found.add(word.casefold())
        return found

    def _longest_term(self, tokens: list[str], first: int, folded: str) -> _Match | None:
        """The longest term that is written at the token `first`. `folded` is the text from there on."""
        for key in self._keys_beginning(folded):
            if not is_word_boundary(tokens, first):
                return None
            end = first + key.count(TOKEN_END)
            found = spell_tokens(tokens[first:end])
            term = self._choose_by_case(key, found)
            if term and is_word_boundary(tokens, end):
                return _Match(term, found, end)
        return None

    def _plural_terms(self, tokens: list[str], first: int, folded: str, language: str) -> Iterator[_Match]:
        """The terms at the token `first` that have their last word in the plural, or the one before "of"."""
        start = 0  # of the token in `folded`
        for index in range(first, min(first + _PLURAL_TOKENS, len(tokens))):
            end = folded.find(TOKEN_END, start)
            if end < 0 or not self._begins_a_key(folded[:start]):
                return
            for singular in singulars(spell_token(tokens[index]), language):
                in_singular = folded[:start] + singular.casefold() + folded[end:]
                if match := self._term_with_singular(tokens, first, in_singular, index, singular):
                    yield match
            start = end + 1

    def _term_with_singular(
        self, tokens: list[str], first: int, folded: str, plural: int, singular: str
    ) -> _Match | None:
        """The longest term at the token `first`, if the singular stood in place of the token `plural`."""
        for key in self._keys_beginning(folded):
            end = first + key.count(TOKEN_END)
            if end <= plural:
                return None
            after = tokens[plural + 1 : end]
            if after and not _follows_head(after):
                continue
            found = spell_tokens([*tokens[first:plural], singular, *after])
            term = self._choose_by_case(key, found)
            if term and not self._is_kept_name(term):
                return _Match(term, found, end)
        return None

    def _is_kept_name(self, term: str) -> bool:
        """Whether the entry only keeps a name as it is. In place of "Roberts", "Robert" would be another."""
        return term.istitle() and spell_term(self._translations[term]) == term

    def _begins_a_key(self, text: str) -> bool:
        index = bisect_left(self._keys, text)
        return index < len(self._keys) and self._keys[index].startswith(text)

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
        terms = self._other_spellings.get(key, ())
        if key in self._translations:
            terms = (key, *terms)
        if found.isupper():
            return max(terms)
        # Folding makes "Maße" and "Masse" one, which they are only in capitals.
        fitting = (term for term in terms if term.lower() == found.lower() and not _is_acronym(term))
        return max(fitting, default=None)


def _translations_by_spelling(terms: Mapping[str, str]) -> dict[str, str]:
    """Each translation by its term's spelling. Refuses a faulty entry, and one term with two translations."""
    check_forms(terms)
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


def _is_possessive(text: str, position: int) -> bool:
    """Whether the apostrophe of "the donors' money" is at the position. Left after a mask, a model would copy it."""
    if not _POSSESSIVE.match(text, position):
        return False
    return not _OPENING_QUOTE.search(text, max(position - _LONGEST_QUOTATION, 0), position)


def _follows_head(tokens: list[str]) -> bool:
    """Whether the tokens are the rest of a phrase after its main word: " of health", "-in-law"."""
    return len(tokens) > 1 and tokens[1].lower() in AFTER_HEAD


def _size_of(items: Collection[object]) -> int:
    return sys.getsizeof(items) + sum(map(sys.getsizeof, items))


def _size_of_dict(items: Mapping[str, object]) -> int:
    return _size_of(items) + _size_of(items.values())


def _offsets(tokens: list[str]) -> list[int]:
    """Where each token starts when they are joined, and then where the last one ends."""
    return list(accumulate(map(len, tokens), initial=0))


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


_cache = GlossaryCache(_CACHE_BYTES)
_compiling_many = threading.Lock()


def compile_glossary(terms: Mapping[str, str]) -> Glossary:
    """The glossary of these terms, built once however many jobs bring it."""

    def build() -> tuple[Glossary, int]:
        glossary = _compile(terms)
        return glossary, glossary.size() + _size_of_dict(terms)

    return _cache.get((tuple(terms), tuple(terms.values())), build)


def load_glossary(source: Hashable, read_entries: Callable[[], dict[str, str]]) -> LoadedGlossary:
    """The glossary that a request sends. It is read once for each source, such as the request's bytes."""

    def build() -> tuple[LoadedGlossary, int]:
        entries = read_entries()
        check_lengths(entries)
        glossary = _compile(entries)
        return LoadedGlossary(entries, glossary), glossary.size() + _size_of_dict(entries) + sys.getsizeof(source)

    return _cache.get(source, build)


def stored_glossary(key: FileKey, read_entries: Callable[[], dict[str, str]]) -> Glossary:
    """A glossary from a file. It is read once for each key."""

    def build() -> tuple[Glossary, int]:
        forget_deleted()
        glossary = _compile(read_entries())
        return glossary, glossary.size()

    return _cache.get(key, build)


def forget_deleted() -> None:
    """Free the memory of stored glossaries whose files are gone."""
    _cache.drop_deleted()


def _compile(terms: Mapping[str, str]) -> Glossary:
    with _compiling_many if len(terms) > _MANY_TERMS else nullcontext():
        return Glossary(terms)
