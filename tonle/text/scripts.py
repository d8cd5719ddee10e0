"""Writing systems: which one a language uses, and which one carries a sentence."""

import re
from collections.abc import Collection
from functools import lru_cache

import regex
from babel.core import get_global

_UNSPACED = r"[\p{Khmr}\p{Thai}\p{Laoo}\p{Mymr}\p{Tibt}\p{Hani}\p{Hira}\p{Kana}ーｰ]"
# ISO 15924 codes that stand for several of Unicode's scripts, or for a style of one.
_PARTS = {"Hans": "Hani", "Hant": "Hani", "Jpan": "Hani Hira Kana", "Kore": "Hang Hani", "Aran": "Arab"}
_LETTER = r"[\p{L}--\p{Zyyy}]"  # letters such as µ belong to no script
_ANY_LETTER = regex.compile(r"\p{L}")
_ASCII_WORD = re.compile("[A-Za-z]+")
_LATIN_WORD = regex.compile(r"\p{Latn}[\p{Latn}\p{M}]*")
# Without spaces, a word is about two Han characters or three letters. A lone Greek letter is a symbol.
_OTHER_WORD = regex.compile(
    rf"(?V1)\p{{Hani}}{{1,2}}|(?:[\p{{L}}&&{_UNSPACED}]\p{{M}}*){{1,3}}|\p{{Grek}}{{2,}}"
    rf"|(?:[{_LETTER}--\p{{Latn}}--\p{{Grek}}]\p{{M}}*)+"
)
# Capitalised words and the small words between them, as in "Bank of the West".
_NAME = regex.compile(r"\b[A-Z]\p{Latn}*(?:(?: [a-z]{1,4}){0,2} [A-Z]\p{Latn}*)*")
_OTHER_STOP = regex.compile("[។៕。！？।؟။]")
_GRAMMAR = re.compile(
    "an?|the|and|or|but|of|to|in|on|at|by|for|from|with|as|is|are|was|were|be|ha[sd]|have|do|does|did|will|can|not"
    "|i|you|he|she|it|we|they|my|your|his|her|our|their|this|that|what|how|who|where|please|means?|says?|said"
)
QUOTATION = re.compile(r'["“„«][^"“”„«»]*["“”»]|\([^()]*\)')


@lru_cache(maxsize=1024)
def script_of(language: str) -> str:
    """The ISO 15924 code in a language's tag, or else its likeliest one. Latin for an unknown language."""
    base, *subtags = re.split("[-_]", language.lower())
    if subtags and len(subtags[0]) == 4 and subtags[0].isalpha():
        return subtags[0].title()
    likely = get_global("likely_subtags")
    names = ("_".join([base, *map(str.upper, subtags)]), base, get_global("language_aliases").get(base, ""))
    return next((str(likely[name]).split("_")[1] for name in names if name in likely), "Latn")


@lru_cache(maxsize=4096)
def is_spaced(character: str) -> bool:
    """False for the letters and marks of scripts that put no spaces between words."""
    return not regex.match(rf"(?=[\p{{L}}\p{{M}}]){_UNSPACED}", character)


def is_all_in(text: str, script: str) -> bool:
    """Whether no letter belongs to another script."""
    return (script == "Latn" and text.isascii()) or not _strangers(script).search(text)


def has_letters(text: str) -> bool:
    """Whether there is any letter, though it may only be a symbol such as µ."""
    return _ANY_LETTER.search(text) is not None


def has_words(text: str) -> bool:
    """Whether there is a word of any script. A lone Greek letter is none."""
    return bool(_ASCII_WORD.search(text) or _OTHER_WORD.search(text) or _LATIN_WORD.search(text))


def carriers(text: str, scripts: Collection[str]) -> list[str]:
    """Those of `scripts` that the text is written in, borrowed words aside. Han alone fits several."""
    if text.isascii():
        return ["Latn"] if "Latn" in scripts else []
    rest = _ASCII_WORD.sub("", text)
    mostly_other = text[:1].isalpha() and not text[0].isascii() and len(rest) > len(text) * 2 / 3
    if mostly_other and (fits := [script for script in scripts if is_all_in(rest, script)]):
        return fits
    others = _OTHER_WORD.findall(text)
    if not others or _latin_carries(text):
        return [script for script in scripts if script == "Latn"]
    misses = {script: sum(not is_all_in(word, script) for word in others) for script in scripts}
    tolerated = min(min(misses.values(), default=0) + len(others) / 10, len(others) / 2)
    return [script for script, count in misses.items() if count <= tolerated]


def _latin_carries(text: str) -> bool:
    """Every script borrows Latin names and terms, so Latin carries a mixed sentence only by its grammar."""
    if not has_words(frame := QUOTATION.sub(" ", text)):
        frame = text
    others = list(_OTHER_WORD.finditer(frame))
    if not others:
        return True
    # An English heading has capitals throughout, so what opens the sentence is never set aside as a name.
    opening = _LATIN_WORD.findall(frame[: others[0].start()])
    words = opening + _LATIN_WORD.findall(_NAME.sub(" ", frame[others[0].start() :]))
    grammar = sum(bool(_GRAMMAR.fullmatch(word.lower())) for word in words)
    terms = sum(map(str.islower, words)) / 2
    weight = 2 * grammar + (terms + 1 if opening else min(terms, grammar))
    return weight > (3 * len(others) + 2 if _OTHER_STOP.search(frame) else len(others))


@lru_cache(maxsize=256)
def _strangers(script: str) -> regex.Pattern[str]:
    own = "".join(rf"\p{{sc={part}}}" for part in _PARTS.get(script, script).split())
    try:
        return regex.compile(rf"[^{own}\P{{L}}\p{{Zyyy}}]")
    except regex.error:  # a private or unencoded script
        return _strangers("Latn")
