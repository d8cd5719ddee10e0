"""A person's search for words, which ignores letter case, white space, Khmer typing order and curly quotes."""

import re

from tonle.memory.keys import exact_form
from tonle.text.khmer.khmer_spelling import BASE, COENG, INVISIBLE, MARKS, normalize

_STORED_IN_SEVERAL_WAYS = re.compile(
    rf"""  (?: {COENG}{BASE} | [{MARKS}] ){{2,}}  # a Khmer cluster's marks, in any order
         | {COENG}ត | [ោើឱអ]                      # Khmer that looks like other letters, or has two halves
         | ['‘’"“”.…] | [{INVISIBLE}]             # signs that may be typeset, or left out
    """,
    re.VERBOSE,
)
_WORD_OR_CHARACTER = re.compile(r"\w+|\S", re.ASCII)


class Search:
    def __init__(self, words: str) -> None:
        self._words = normalize(words).lower()
        self._form = exact_form(words).lower()

    def finds(self, text: str) -> bool:
        return self._form in text.lower() or self._form in exact_form(text).lower()

    def like_pattern(self) -> str:
        """For SQL's LIKE, to pass over most texts quickly. It leaves out what may be stored otherwise."""
        certain = _STORED_IN_SEVERAL_WAYS.sub(" ", self._words)
        # LIKE ignores the case of ASCII alone.
        characters = [each if each.isascii() or each == each.upper() else " " for each in certain]
        return "%{}%".format("%".join(_WORD_OR_CHARACTER.findall("".join(characters))))
