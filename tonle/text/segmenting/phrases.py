"""Cuts a sentence into phrases. The text has U+FFFC over what is protected, and no phrase includes that."""

import regex

from tonle.text.edits import Span

# From a character that is no closing punctuation to one that opens no bracket.
_BETWEEN_PROTECTED = regex.compile(r"[^\s\ufffc,;:.!?)\]។](?:[^\ufffc]*[^\s\ufffc(\[])?")
_WORD = r"\p{L}[^\s\ufffc,;.!?]*+"


def between_protected(blanked: str) -> list[Span]:
    """The stretches of text around the protected spans."""
    return [match.span() for match in _BETWEEN_PROTECTED.finditer(blanked)]


def short_phrases(blanked: str, most_words: int) -> list[Span]:
    """Runs of at most so many words with no punctuation among them, for models that were trained on such."""
    phrase = rf"{_WORD}(?:\s++{_WORD}){{0,{most_words - 1}}}"
    return [match.span() for match in regex.finditer(phrase, blanked)]
