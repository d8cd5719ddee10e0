"""Language codes and names."""

import re
from collections.abc import Iterable
from functools import lru_cache

from babel import Locale
from babel.core import get_global

from tonle.text.scripts import script_of

# CLDR takes these for other languages, but models tell them apart.
_DISTINCT = {"twi": "tw", "tw": "tw", "prs": "prs", "ajp": "ajp"}


@lru_cache(maxsize=4096)
def base_code(code: str) -> str:
    """EN-us and eng_Latn are both en. A script stays where it is not the language's usual one: dv-Latn, zh-Hant."""
    language, *subtags = re.split("[-_]", code.strip().lower())
    alias, *implied = (_DISTINCT.get(language) or get_global("language_aliases").get(language, language)).split("_")
    script = script_of("-".join([alias, *(subtags or implied)]))
    return alias if script in (script_of(alias), {"ko": "Hang"}.get(alias)) else f"{alias}-{script}"


@lru_cache(maxsize=1024)
def language_name(code: str) -> str:
    english, (language, _, script) = Locale("en"), code.partition("-")
    if language not in english.languages:
        return code
    return str(english.languages[language]) + (f" ({english.scripts.get(script, script)})" if script else "")


def english_first(codes: Iterable[str]) -> tuple[str, ...]:
    """Detection takes the first language when the evidence is weak."""
    return tuple(sorted(dict.fromkeys(codes), key=lambda code: code != "en"))


def by_code(tokens: dict[str, str]) -> dict[str, str]:
    """A model's language tokens under ordinary codes. Of several for one code, the plainest wins (pt, not pt_BR)."""
    found: dict[str, str] = {}
    for name in sorted(tokens, key=len):
        found.setdefault(base_code(name), tokens[name])
    return dict(sorted(found.items()))
