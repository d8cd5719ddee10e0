"""Tells a hyphen that only breaks a word at the end of a line from one that belongs to it."""

import regex

from tonle.documents.pdf.model import Block

_WORD = regex.compile(r"\p{L}++(?:-\p{L}++)*+")
_BROKEN = regex.compile(r"(?r)(?P<word>\p{L}[\p{L}-]*)[-‐]\Z")
# English words that mostly keep their hyphen. A judgement.
_PREFIXES = {
    "self",
    "non",
    "well",
    "high",
    "low",
    "long",
    "short",
    "cross",
    "multi",
    "anti",
    "semi",
    "two",
    "three",
    "e",
}
_MOST_WORDS = 200_000  # A judgement: more than a long book has.
_SHORTEST_HALF = 3  # letters. Shorter words, such as "in", are also syllables


class Vocabulary:
    """The words of the pages that have been read."""

    def __init__(self) -> None:
        self._words: set[str] = set()
        self._breaks_words = False  # whether the file has shown that it hyphenates

    def learn(self, blocks: list[Block]) -> None:
        for block in blocks:
            is_broken = False
            for line in block.lines:
                words = _WORD.findall(line.text.lower())[1 if is_broken else 0 :]
                is_broken = line.text.endswith(("-", "‐", "\xad"))
                if len(self._words) < _MOST_WORDS:
                    self._words.update(words[:-1] if is_broken else words)

    def is_break(self, line: str, following: str, is_justified: bool) -> bool:
        """Whether the hyphen at the end of a line should go when the next line is joined to it."""
        before = _BROKEN.match(line)
        after = _WORD.match(following)
        if not before or not after:
            return False
        start = before["word"].lower()
        end = after[0].lower()
        if start + end in self._words:
            self._breaks_words = True
            return True
        if f"{start}-{end}" in self._words or "-" in start + end or start in _PREFIXES:
            return False
        if before["word"][-1].isupper() != after[0][0].isupper():
            return False
        known = [len(half) >= _SHORTEST_HALF and half in self._words for half in (start, end)]
        return not all(known) if is_justified or self._breaks_words else not any(known)
