"""What a column's heading says of its language, and of its role as a source or a translation."""

import re
from functools import cache
from typing import NamedTuple

from babel import Locale, localedata

from tonle.languages import base_code, language_name

_LONGEST_HEADING = 80  # characters. A judgement: more than any language's name

# A column's role, matched against the letters of its heading in lower case.
_NOUN = "(term|string|text|word|phrase)?s?"
SOURCE_ROLE = re.compile(f"(source|src|original)?{_NOUN}")  # "Source", "Terms", "src_text"
TRANSLATION_ROLE = re.compile(f"(target|tgt|trg|translated|translation){_NOUN}")  # "Target term", "Translation"
SOURCE_LANGUAGE_ROLE = re.compile("(source|src)(lang|language|lng)")  # "sourceLang"
TARGET_LANGUAGE_ROLE = re.compile("(target|tgt|trg)(lang|language|lng)")  # "Target language"

_LANGUAGE_CODE = re.compile(
    r"""
      [a-z]{2} ([-_][a-z]{4})? ([-_]([a-z]{2}|\d{3}))?  # en, zh-hant, en_us, es-419
    | [a-z]{3} [-_] ([a-z]{2}|[a-z]{4})                 # fil-ph, khm_khmr. Three letters alone may be a word
    """,
    re.VERBOSE,
)
_SEPARATOR = re.compile(r"[\s_.:/-]+|(?<=[a-z])(?=[A-Z])")  # of the words in text_de, label::Khmer or textDe
_BRACKETS_AT_END = re.compile(r"(?P<before>.*)[(\[](?P<inside>[^()\[\]]*)[)\]]", re.DOTALL)  # Khmer (km)
_KHMER_FOR_LANGUAGE = "ភាសា"


class Heading(NamedTuple):
    """A heading in two parts. That of title_de has the subject "title", and that of German has an empty one."""

    subject: str
    language: str | None  # a base code
    written_language: str = ""  # such as pt-BR
    has_language_twice: bool = False  # by its name and its code, as Khmer (km) has


def split_heading(heading: str, expected: tuple[str, ...]) -> Heading:
    """Take the language off the start or end of a heading. `expected` languages are known by more of their names."""
    heading = heading.strip()
    if len(heading) > _LONGEST_HEADING:
        return Heading(heading, None)
    if language := _language_named(heading, expected):
        return Heading("", language, heading)
    if brackets := _BRACKETS_AT_END.fullmatch(heading):
        before = split_heading(brackets["before"], expected)
        if language := _language_named(brackets["inside"], expected):
            return Heading(before.subject, language, brackets["inside"], before.language == language)
        if before.language and not before.subject:  # Portuguese (Brazil)
            return before
    cuts = [(heading[: gap.start()], heading[gap.end() :]) for gap in _SEPARATOR.finditer(heading)]
    # Each end is tried at its longest first, so that text_pt_BR is not taken for Breton.
    for subject, name in cuts + [(end, start) for start, end in reversed(cuts)]:
        if language := _language_named(name, expected):
            return Heading(subject, language, name)
    return Heading(heading, None)


def _language_named(name: str, expected: tuple[str, ...]) -> str | None:
    """The language whose code or name this is, with no other word."""
    name = name.strip().casefold()
    if _is_language_code(name):
        return base_code(name)
    for code in expected:
        is_three_letter_code = len(name) == 3 and name.isalpha() and base_code(name) == code
        if is_three_letter_code or name == _own_name(code):
            return code
    return _codes_by_name().get(name.removeprefix(_KHMER_FOR_LANGUAGE))


@cache
def _own_name(code: str) -> str | None:
    """What a language calls itself, such as italiano."""
    if not localedata.exists(code):
        return None
    return str(Locale(code).languages.get(code, code)).casefold()


def normal_code(code: str) -> str:
    return code.lower().replace("_", "-")


def has_role(heading: str, role: re.Pattern[str]) -> bool:
    before_brackets = heading.partition("(")[0]
    letters = re.sub(r"[\W_]", "", before_brackets.lower())
    return bool(letters and role.fullmatch(letters))


def names_a_side(heading: str) -> bool:
    return has_role(heading, SOURCE_ROLE) or has_role(heading, TRANSLATION_ROLE)


def language_in(heading: str) -> str | None:
    """The language in a heading such as en-US, Khmer, Deutsch, "English term" or "Source (en)"."""
    heading = heading[:_LONGEST_HEADING].casefold()
    if _is_language_code(heading):
        return base_code(heading)
    before_brackets, _, in_brackets = heading.partition("(")
    words = [word for word in re.split(r"[\s_]+", before_brackets) if word and not names_a_side(word)]
    if not words:
        return language_in(in_brackets.strip(") ")) if in_brackets else None
    name = " ".join(words)
    if code := _codes_by_name().get(name.removeprefix(_KHMER_FOR_LANGUAGE)):
        return code
    # What is left of "en term" is a code.
    return language_in(name) if name != heading else None


def _is_language_code(heading: str) -> bool:
    # "ID" more likely heads identifiers than Indonesian.
    if heading == "id" or not _LANGUAGE_CODE.fullmatch(heading):
        return False
    code = base_code(heading)
    _, _, script = code.partition("-")
    if script and script not in Locale("en").scripts:  # de_text
        return False
    return language_name(code) != code  # an unknown code is its own name


@cache
def _codes_by_name() -> dict[str, str]:
    """Language codes by their names in a few languages that tables are headed in."""
    codes = {"cambodian": "km", "kh": "km"}  # in Cambodia, the country's code is often used for the language
    for locale in "km", "ro", "fr", "de", "es", "en":
        codes |= {name.casefold(): code for code, name in Locale(locale).languages.items() if "_" not in code}
    return codes
