"""A smaller output vocabulary for each batch: the target's script, and the pieces that spell the source's own words.

The output layer is most of a small decoder's work. CTranslate2 can limit it, but only by rules that source tokens
trigger. It applies the rules before it cuts the input to length, so the lists are named by extra tokens that follow the
longest sentence, and which the encoder never sees.
"""

from functools import lru_cache

import regex

from tonle.text.scripts import is_all_in, script_of

_LETTER = regex.compile(r"[\p{L}\p{M}]")
# Judgements that bound the work for one word, and the memory for all.
_LONGEST_PIECE = 24  # SentencePiece's default is 16
_LONGEST_WORD = 60
_MOST_WORDS = 20_000


class Shortlist:
    def __init__(self, vocabulary: list[str], targets: set[str]) -> None:
        self._lists = {target: script_pieces(vocabulary, target) for target in targets}
        everywhere = set.intersection(*map(set, self._lists.values()))
        self._spellings: dict[str, list[str]] = {}  # the other pieces, by their letters in lower case
        for piece in vocabulary:
            if piece not in everywhere:
                self._spellings.setdefault(piece.lower().lstrip("▁"), []).append(piece)
        self._keys_of = lru_cache(maxsize=_MOST_WORDS)(self._spell)

    def rules(self) -> bytes:
        """The contents of CTranslate2's vmap.txt."""
        rules = [(f"@{target}", pieces) for target, pieces in self._lists.items()]
        rules += [(f"={spelling}", pieces) for spelling, pieces in self._spellings.items()]
        return "".join(f"{key}\t{' '.join(pieces)}\n" for key, pieces in rules).encode()

    def keys(self, words: set[str], target: str) -> list[str]:
        """The tokens that name a batch's lists: the target's, and those that spell these words.

        There are at least two, because CTranslate2 treats an end token among the last two specially.
        """
        return ["@", f"@{target}", *set().union(*map(self._keys_of, words))]

    def all_keys(self) -> list[str]:
        return ["@", *(f"@{target}" for target in self._lists), *(f"={spelling}" for spelling in self._spellings)]

    def _spell(self, word: str) -> list[str]:
        """The keys of the pieces that occur in a word."""
        word = word[:_LONGEST_WORD]
        ends = range(1, len(word) + 1)
        parts = {word[start:end] for end in ends for start in range(max(end - _LONGEST_PIECE, 0), end)}
        return [f"={part}" for part in parts if part in self._spellings]


def script_pieces(vocabulary: list[str], target: str) -> list[str]:
    """The script's own pieces, control tokens, digits, punctuation, single letters and acronyms."""
    script = script_of(target)
    return [
        piece
        for piece in vocabulary
        if is_all_in(piece, script) or piece.isupper() or piece[0] == "<" or len(_LETTER.findall(piece)) < 2
    ]
