"""Language codes and names."""

import re
from collections.abc import Iterable
from functools import lru_cache

from babel import Locale
from babel.core import get_global

from tonle.text.language.language_codes import match_code
from tonle.text.scripts import script_of

# CLDR takes these for other languages, but models tell them apart.
_DISTINCT = {"twi": "tw", "tw": "tw", "prs": "prs", "ajp": "ajp"}


@lru_cache(maxsize=4096)
def base_code(code: str) -> str:
    """The ordinary code of a language: EN-us and eng_Latn are both en.

    A script stays where it is not the language's usual one: dv-Latn, zh-Hant.
    """
    written, *subtags = re.split("[-_]", code.strip().lower())
    alias = _DISTINCT.get(written) or get_global("language_aliases").get(written, written)
    language, *implied_subtags = alias.split("_")  # sh stands for sr_Latn
    script = script_of("-".join([language, *(subtags or implied_subtags)]))
    # CLDR gives Korean's script as Kore, which is Hangul with Han. Models name it by Hangul alone.
    is_usual = script == script_of(language) or (language == "ko" and script == "Hang")
    return language if is_usual else f"{language}-{script}"


@lru_cache(maxsize=1024)
def language_name(code: str) -> str:
    """The English name for a base code, such as "Chinese (Traditional)". The code itself if CLDR has none."""
    english = Locale("en")
    language, _, script = code.partition("-")
    language = match_code(language, english.languages)
    if language not in english.languages:
        return code
    name = str(english.languages[language])
    if script:
        return f"{name} ({english.scripts.get(script, script)})"
    return name


def english_first(codes: Iterable[str]) -> tuple[str, ...]:
    """The codes, once each and with English first, because detection takes the first when the evidence is weak."""
    unique = dict.fromkeys(codes)
    return tuple({"en": None} | unique if "en" in unique else unique)


def by_code(tokens: dict[str, str]) -> dict[str, str]:
    """A model's language tokens under ordinary codes. Of several for one code, the plainest wins (pt, not pt_BR)."""
    found: dict[str, str] = {}
    for name in sorted(tokens, key=len):
        found.setdefault(base_code(name), tokens[name])
    return dict(sorted(found.items()))
