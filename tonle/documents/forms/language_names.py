"""The names that forms give to languages. `Khmer (km)` is the usual way, but any text will do."""

import re
import unicodedata
from contextlib import suppress
from functools import lru_cache

from babel import Locale, UnknownLocaleError
from babel.core import get_global

from tonle.languages import base_code, language_name

_CODE_IN_BRACKETS = re.compile(r"\(\s*+([A-Za-z]{2,3}(?:[-_]\w{2,8}){0,2})\s*+\)$")  # (km) or (pt-BR)
_BARE_CODE = re.compile(r"[a-z]{2}")
_BETWEEN_WORDS = re.compile(r"[\s()_/,.-]+")
_AUTHORS_LANGUAGES = ("en", "fr", "es", "pt")  # a judgement: those in which most forms name other languages
# What people write, and CLDR does not have.
_OTHER_NAMES = {"km": ("cambodian", "kh", "ភាសាខ្មែរ"), "my": ("myanmar",), "fa": ("farsi",), "bn": ("bengali",)}


def new_name(code: str, other_names: list[str]) -> str:
    """What to call a language in a form that has these others."""
    language = base_code(code).partition("-")[0]  # pyxform warns of a code with a script or a region
    # Community Health Toolkit forms have `label::en`, and its app finds the language by that code.
    if other_names and all(map(_BARE_CODE.fullmatch, other_names)) and language not in other_names:
        return language
    name = language_name(base_code(code)).replace("(", "").replace(")", "")
    return f"{name} ({language})"


def stands_for(name: str, code: str) -> bool:
    """Whether a form's name for a language means this one. A code in brackets decides, if it is a language's."""
    code = base_code(code)
    if name == new_name(code, []):
        return True
    words = _words(name)
    in_brackets = _CODE_IN_BRACKETS.search(name)
    stated = base_code(in_brackets[1]) if in_brackets else ""
    if stated == "zh" and "traditional" in words:
        stated = "zh-Hant"
    if language_name(stated) != stated or stated in get_global("likely_subtags"):
        return stated == code
    if _CODE_IN_BRACKETS.fullmatch(f"({name})") and base_code(name) == code:
        return True
    return any(known <= words for known in _names_of(code))


@lru_cache(maxsize=16)  # a judgement: a form is asked about three languages
def _names_of(code: str) -> list[frozenset[str]]:
    """The words of each name that a language goes by."""
    names = [language_name(code), *_OTHER_NAMES.get(code, ())]
    for author in (*_AUTHORS_LANGUAGES, code):
        with suppress(UnknownLocaleError, ValueError, KeyError):
            names.append(Locale.parse(author, sep="-").languages[code.replace("-", "_")])
    return [_words(name) for name in names]


def _words(name: str) -> frozenset[str]:
    """A name's words without case or accents, so that Francais is français."""
    letters = unicodedata.normalize("NFKD", name.casefold())
    plain = "".join(letter for letter in letters if not unicodedata.combining(letter))
    return frozenset(_BETWEEN_WORDS.split(plain)) - {""}
