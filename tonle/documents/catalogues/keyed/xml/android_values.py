"""Telling the strings that an Android app compares or stores from those that it shows, where the file does not say.

The lists of words are judgements.
"""

import re

from tonle.text.markup.html_names import names

_VALUE_WORDS = names("value values key keys id ids code codes")
_LABEL_WORDS = names(
    "entries items options label labels title titles name names description descriptions summary text texts hint hints "
    "message messages"
)
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+")  # of sort_values, sortValues or SORT_VALUES
_REFERENCE = re.compile(
    r"@(?:null|empty)"
    r"|@[*+]?(?:[\w.]++:)?\w++/\S++"  # @string/ok or @android:string/ok
    r"|\?[\w.:/*]++"  # ?attr/title
)
_TYPED_VALUE = re.compile(
    r"(?i:true|false)"
    r"|#[0-9a-fA-F]{3,8}"  # a colour
    r"|0x[0-9a-fA-F]++"
    r"|[-+]?[0-9.]++(?:e[-+]?[0-9]++)?(?:dp|dip|sp|px|pt|in|mm|%p?)?"  # 12, 1.5dp or 50%
)
_IDENTIFIER = re.compile(
    r"[a-z0-9#-][!-~]*+"  # dark, en-US or 1080p
    r"|[A-Z][a-z]*+[A-Z0-9_][!-~]*+",  # DARK or HomeFragment
)


def is_reference(text: str) -> bool:
    return bool(_REFERENCE.fullmatch(text.strip()))


def is_typed_value(text: str) -> bool:
    """Whether aapt2 reads this as a number, a colour or the like, in an element that takes any type."""
    return bool(_TYPED_VALUE.fullmatch(text.strip()))


def is_identifier(text: str) -> bool:
    return bool(_IDENTIFIER.fullmatch(text.strip()))


def is_value(name: str, text: str) -> bool:
    """Whether a string is a preference's key or value, such as "dark" under the name theme_value."""
    return is_identifier(text) and (name.endswith("_default") or _telling_word(name) in _VALUE_WORDS)


def are_values(name: str, texts: list[str]) -> bool:
    """Whether an array holds a preference's values. Its name tells, or else that all its items are identifiers."""
    if word := _telling_word(name):
        return word in _VALUE_WORDS
    literals = [text for text in texts if not is_reference(text)]
    return bool(literals) and all(map(is_identifier, literals))


def _telling_word(name: str) -> str | None:
    """The last word that says what a resource holds: "values" in entries_values, and "labels" in key_labels."""
    words = (word.lower() for word in reversed(_WORD.findall(name)))
    return next((word for word in words if word in _VALUE_WORDS or word in _LABEL_WORDS), None)
