"""Letters and quotation marks that are spelled in another way, as in Don\\'t, don`t, caf\\u00e9 and caf&eacute;.

A mask would break the word or hide the quotation, so the model is given the character itself.
"""

import re
from functools import cached_property
from html import unescape

from tonle.text.edits import Span
from tonle.text.masking.protection import blank

# ESCAPE and TYPED_APOSTROPHE are in the verbose syntax.
ESCAPE = r"""\\['"] | \\u[0-9a-fA-F]{4} | &\#?[A-Za-z0-9]{2,8};"""
_ENDING = r"(?i:s|t|d|m|re|ve|ll|clock)\b"
TYPED_APOSTROPHE = rf"(?<=[A-Za-z]) [`´] (?={_ENDING})"
_CONTRACTION = re.compile(rf"\b[A-Za-z]++['`´]{_ENDING}")
_QUOTATION_MARKS = "'\"‘’“”"
_INNER_APOSTROPHE = re.compile(r"(?<=[^\W\d_])'(?=[^\W\d_])")
_DOUBLE_QUOTE = re.compile(r"[„“”]|«\s?|\s?»")  # what a model may write for a straight one


def read_escape(source: str) -> str | None:
    """The letter or quotation mark that an escape stands for, or None if it stands for something else."""
    if source.startswith("\\u"):
        character = chr(int(source[2:], 16))
    elif source.startswith("&"):
        character = unescape(source)
    else:
        character = '"' if source == '\\"' else "'"
    is_readable = len(character) == 1 and (character.isalpha() or character in _QUOTATION_MARKS)
    return character if is_readable else None


class Spellings:
    """Reads a text's escapes, and spells its translation in the same way."""

    def __init__(self, text: str, marked: list[Span]) -> None:
        """`marked` are the places of its escapes and of its other markup."""
        self._text = text
        self._marked = marked
        self._escapes: dict[int, str] = {}  # for `str.translate`
        self._inner_apostrophe = ""  # its escape, if the text escapes only those inside words
        self._has_typed_apostrophe = False

    @cached_property
    def _prose(self) -> str:
        return blank(self._text, self._marked)

    @cached_property
    def _unescaped(self) -> set[str]:
        """The characters that the prose has as they are."""
        return set(self._prose)

    @cached_property
    def _contractions(self) -> dict[str, str]:
        """Each contraction as it was typed, by the form that the model is given."""
        return {re.sub("[`´]", "'", word): word for word in _CONTRACTION.findall(self._text) if "'" not in word}

    def read(self, start: int, end: int) -> str | None:
        """The character that is spelled here, or None if it could not be told from others in the translation."""
        source = self._text[start:end]
        character = read_escape(source)
        assert character
        if source in "`´":
            self._has_typed_apostrophe = True
            return character
        if character not in self._unescaped:
            is_spelled_alike = self._escapes.setdefault(ord(character), source) == source
            return character if is_spelled_alike or character.isalpha() else None
        if character == "'" and self._prose[start - 1 : start].isalpha() and self._prose[end : end + 1].isalpha():
            self._inner_apostrophe = source
        elif not character.isalpha():
            return None
        return character

    def write(self, translation: str) -> str:
        """Escape what the source escaped. A typed apostrophe comes back only in a word that was left as it was."""
        if self._has_typed_apostrophe:
            translation = _CONTRACTION.sub(lambda word: self._contractions.get(word[0], word[0]), translation)
        if self._inner_apostrophe:
            translation = _INNER_APOSTROPHE.sub(lambda _: self._inner_apostrophe, translation)
        if ord('"') in self._escapes and self._unescaped.isdisjoint("„“”«»"):
            translation = _DOUBLE_QUOTE.sub('"', translation)
        return translation.translate(self._escapes) if self._escapes else translation
