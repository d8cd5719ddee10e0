"""Finding a glossary's terms in a text.

Terms and texts are cut into the same pieces (words, Khmer clusters, spaces, signs), each put in one spelling.
A search among the sorted terms then finds those that the text continues with, however many there are.
"""

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Iterator, Mapping
from functools import lru_cache
from itertools import accumulate

import regex

from tonle.errors import BadRequest
from tonle.text import khmer
from tonle.text.edits import Edit

MAX_TERM_LENGTH = 500

_END = "\0"  # closes each piece, so that "cat" is no prefix of "category"
_INVISIBLE = "\u00ad\u17b4\u17b5\u200b\u200c\u200d\u200e\u200f\u2060\ufeff"
_SPACES = " \u00a0\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a\u202f\u205f\u3000"
_BLANK = _SPACES + _INVISIBLE
_BASE = "[\u1780-\u17b3]"
_WORD = r"[\w--[\u1780-\u17dd\p{Thai}\p{Lao}\p{Myanmar}\p{Han}\p{Hiragana}\p{Katakana}ʼ]]"
_PIECE = regex.compile(
    # A Khmer cluster takes in the spaces around it, which makes them optional.
    rf"[{_BLANK}]*+{_BASE}(?:\u17d2[{_INVISIBLE}]*+{_BASE}|[\u17b6-\u17d3\u17dd{_INVISIBLE}])*+[{_BLANK}]*+"
    rf"|[{_BLANK}]++|\n"
    # "Can" is no word of "can't", nor "5" of "2.5".
    rf"|{_WORD}++(?:(?:[{_INVISIBLE}]++|(?<=[nN])['’ʼ](?=[tT]\b)|(?<=\d)[.,](?=\d)){_WORD}*+)*+"
    rf"|.[\p{{M}}{_INVISIBLE}]*+",
    regex.V1 | regex.DOTALL,
)
_LOOK_ALIKES = str.maketrans(
    dict.fromkeys(_INVISIBLE, "")
    | dict.fromkeys("‘’ʼ", "'")
    | dict.fromkeys("“”", '"')
    | dict.fromkeys("\u2010\u2011", "-")
    | {"\u0326": "\u0327", "\u17a3": "អ", "\u17a4": "អា", "ឲ": "ឱ", _END: "\n"}
)
_CLUSTER = re.compile(f"[{_BLANK}]*{_BASE}")
_UNSPACED = re.compile(f"{_CLUSTER.pattern}[^{_SPACES}]*")  # a cluster with no space after it
_SUBSCRIPT = re.compile(f"\u17d2{_BASE}")
_CONTROL = re.compile("[\0-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufffc]")
_SENTENCE_START = regex.compile(r"(?<=(?:^|[.!?…។៕\n\r\t\u2028\u2029])[^\w,;]{0,16})")
_CONTEXT = 3  # clusters shown to the segmenter, which is slow, on each side of a boundary


def _spell_cluster(cluster: str) -> str:
    """One spelling for all the key sequences that draw a Khmer cluster."""
    base = cluster[0]
    subscripts = dict.fromkeys(_SUBSCRIPT.findall(cluster.replace("្ដ", "្ត")))
    marks = set(_SUBSCRIPT.sub("", cluster[1:])) - {"\u17d2"}
    for half, whole in ("ា", "ោ"), ("ី", "ើ"):
        if marks >= {"េ", half}:
            marks = marks - {"េ", half} | {whole}
    # Under a vowel that is written above, a register shifter is drawn like the vowel u.
    if marks & set("ិីឹឺើ") or marks >= set("ាំ"):
        shifter, typed = ("៊", {"ុ", "៉"}) if base in "សហអ" else ("៉", {"ុ"})
        if marks & typed:
            marks = marks - typed | {shifter}
    ordered = sorted(subscripts, key=lambda subscript: subscript == "្រ")
    return "".join([base, *ordered, *sorted(marks, key=lambda mark: (mark not in "៉៊", mark))])


class _Spellings(dict[str, str]):
    """Each piece's one spelling, in its own letter case. A dict, because looking up is most of a search."""

    def __missing__(self, piece: str) -> str:
        if piece.isascii() and piece.isalnum():
            spelled = piece
        elif len(piece.strip(_BLANK)) > 4 * MAX_TERM_LENGTH:
            spelled = "\n"  # in no term, and normalising a pile of accents takes quadratic time
        else:
            bare = unicodedata.normalize("NFD", piece.strip(_BLANK)).translate(_LOOK_ALIKES)
            spelled = _spell_cluster(bare) if _CLUSTER.match(bare) else bare or " "
        if len(self) > 50_000:
            self.clear()
        if len(piece) < 32:
            self[piece] = spelled
        return spelled


_spell = _Spellings().__getitem__


def _join(pieces: list[str]) -> str:
    return _END.join(map(_spell, pieces)) + _END


def spelling(term: str) -> str:
    """Equal for two terms exactly when no text can tell them apart."""
    return _join(_PIECE.findall(term.strip(_BLANK)))


def fault(term: str, translation: str) -> str | None:
    """What keeps a pair out of a glossary, if anything."""
    for side, text in ("term", term), ("translation", translation):
        if not text.strip(_BLANK):
            return f"the {side} is empty"
        if not text.isprintable() and _CONTROL.search(text):
            return f"the {side} has a line break, tab or other control character"
    return f"the term is longer than {MAX_TERM_LENGTH} characters" if len(term) > MAX_TERM_LENGTH else None


def _words_part(pieces: list[str], index: int) -> bool:
    """Whether a match may start or end before this piece. Only unspaced Khmer leaves any doubt."""
    start, end = index, index
    while start > max(index - _CONTEXT, 0) and _UNSPACED.fullmatch(pieces[start - 1]):
        start -= 1
    while start < index and end < min(index + _CONTEXT, len(pieces)) and _CLUSTER.match(pieces[end]):
        end += 1
        if not _UNSPACED.fullmatch(pieces[end - 1]):
            break
    # In their one spelling, so that look-alikes are cut alike.
    window = [_spell(piece)[:16] for piece in pieces[start:end]]
    return end == index or _segmenter_cuts("".join(window[: index - start]), "".join(window[index - start :]))


@lru_cache(maxsize=16_384)
def _segmenter_cuts(before: str, after: str) -> bool:
    """A compound is a word of its own: អ្នកជំងឺ, a patient, does not hold the term ជំងឺ, illness."""
    return len(before) in accumulate(map(len, khmer.words(before + after)))


class Glossary:
    """Terms and their translations. Nothing changes once it is built, so threads may share it."""

    def __init__(self, terms: Mapping[str, str]) -> None:
        for term, translation in terms.items():
            if cause := fault(term, translation):
                raise BadRequest(f"In the glossary entry {term[:60]!r}, {cause}. Correct or remove the entry.")
        # All terms in one pass, which is much faster than one pass each.
        lines = _join(_PIECE.findall("\n".join([term.strip(_BLANK) for term in terms])))
        spellings = lines.split("\n" + _END) if terms else []
        self._translations: dict[str, str] = {}
        self._cases: dict[str, tuple[str, ...]] = {}
        for spelled, (term, translation) in zip(spellings, terms.items(), strict=True):
            translation = translation.strip()
            if spelled not in self._translations:
                self._translations[spelled] = translation
                key = spelled.casefold()
                self._cases[key] = (*self._cases.get(key, ()), spelled)
            elif self._translations[spelled] != translation:
                first = list(terms)[spellings.index(spelled)]
                raise BadRequest(
                    f"The glossary terms {first!r} and {term!r} are two spellings of one term, but are translated as "
                    f"{terms[first]!r} and {translation!r}. Keep one of them."
                )
        self._keys = ["", *sorted(self._cases)]
        self._first_pieces = {key[: key.index(_END)] for key in self._cases}
        self._longest = max(map(len, self._keys))
        # For each key, the longest other key that it begins with.
        self._shorter = [0]
        for index, key in enumerate(self._keys[1:]):
            self._shorter.append(self._longest_prefix(key, index))

    def find(self, text: str) -> list[Edit]:
        """The leftmost and then longest terms in a text, each with its translation."""
        pieces = _PIECE.findall(text)
        folded = _join(pieces).casefold()
        parts = folded.split(_END)
        candidates = [index for index, part in enumerate(parts) if part in self._first_pieces]
        if not candidates:
            return []
        offsets, lengths = (list(accumulate(map(len, each), initial=0)) for each in (pieces, parts))
        edits, done = [], 0
        for first in candidates:
            if first < done:
                continue
            position = lengths[first] + first
            for key in self._beginnings(folded[position : position + self._longest]):
                if not _words_part(pieces, first):
                    break
                last = first + key.count(_END)
                found = _join(pieces[first:last])
                if (term := self._choose(key, found)) and _words_part(pieces, last):
                    stretch = text[offsets[first] : offsets[last]]
                    start = offsets[last] - len(stretch.lstrip(_BLANK))
                    translation = self._translations[term]
                    if _gained_capital(term, found) and _SENTENCE_START.match(text, start):
                        translation = _capitalise(translation)
                    edits.append(Edit(start, start + len(stretch.strip(_BLANK)), translation))
                    done = last
                    break
        return edits

    def _longest_prefix(self, text: str, index: int) -> int:
        """The longest key that the text begins with, given the last key that sorts before it."""
        while not text.startswith(self._keys[index]):
            index = self._shorter[index]
        return index

    def _beginnings(self, text: str) -> Iterator[str]:
        """The keys that the text begins with, longest first."""
        index = self._longest_prefix(text, bisect_right(self._keys, text) - 1)
        while index:
            yield self._keys[index]
            index = self._shorter[index]

    def _choose(self, key: str, found: str) -> str | None:
        """Among terms that differ only in case: the one written as found, or else the nearest to lower case."""
        if found in self._translations:
            return found
        # Folding makes "Maße" and "Masse" one, which they are only in capitals.
        fitting = (
            term
            for term in self._cases[key]
            if found.isupper() or (term.lower() == found.lower() and not _is_acronym(term))
        )
        return max(fitting, default=None)


def _is_acronym(term: str) -> bool:
    return term.isupper() and len(letters := list(filter(str.isalpha, term))) > 1 and all(map(str.isupper, letters))


def _gained_capital(term: str, found: str) -> bool:
    word = term.partition(_END)[0]
    return word.islower() and found.startswith(word.capitalize() + _END)


def _capitalise(translation: str) -> str:
    """Names such as iPhone keep their shape."""
    return translation[0].title() + translation[1:] if translation.split()[0].islower() else translation


def compile_glossary(terms: Mapping[str, str]) -> Glossary:
    """The glossary of these terms, built once however many requests bring it."""
    return _compile(tuple(terms), tuple(terms.values()))


@lru_cache(maxsize=16)
def _compile(terms: tuple[str, ...], translations: tuple[str, ...]) -> Glossary:
    return Glossary(dict(zip(terms, translations, strict=True)))
