"""Writing systems: which one a language uses, and which one carries a sentence."""

import re
from collections.abc import Collection
from functools import lru_cache

import regex
from babel.core import get_global

from tonle.text.characters import has_any

_UNSPACED = r"[\p{Khmr}\p{Thai}\p{Laoo}\p{Mymr}\p{Tibt}\p{Hani}\p{Hira}\p{Kana}ーｰ]"
# ISO 15924 codes that stand for several of Unicode's scripts, or for a style of one.
_PARTS = {"Hans": "Hani", "Hant": "Hani", "Jpan": "Hani Hira Kana", "Kore": "Hang Hani", "Aran": "Arab"}
_LETTER = r"[\p{L}--\p{Zyyy}]"  # letters such as µ belong to no script
_ANY_LETTER = regex.compile(r"\p{L}")
_ANY_WORD = regex.compile(r"[\p{L}\p{M}]+")
_ASCII_WORD = re.compile("[A-Za-z]+")
_LATIN_WORD = regex.compile(r"\p{Latn}[\p{Latn}\p{M}]*")
# A word in any script but Latin. Without spaces, a word is taken to be two Han characters or three letters.
_OTHER_WORD = regex.compile(
    r"(?V1)\p{Hani}{1,2}"  # 漢字
    rf"|(?:[\p{{L}}&&{_UNSPACED}]\p{{M}}*){{1,3}}"  # ភាសា
    r"|\p{Grek}{2,}"  # λόγος, but a lone Greek letter is a symbol
    rf"|(?:[{_LETTER}--\p{{Latn}}--\p{{Grek}}]\p{{M}}*)+"  # слово
)
# Capitalised words and the small words between them, as in "Bank of the West".
_NAME = regex.compile(r"\b[A-Z]\p{Latn}*(?:(?: [a-z]{1,4}){0,2} [A-Z]\p{Latn}*)*")
_OTHER_STOP = regex.compile("[។៕。！？।؟။]")
# English words that hold a sentence together, and that other languages do not borrow.
GRAMMAR_WORD = re.compile(
    "an?|the|and|or|but|of|to|in|on|at|by|for|from|with|as|is|are|was|were|be|ha[sd]|have|do|does|did|will|can|not"
    "|i|you|he|she|it|we|they|my|your|his|her|our|their|this|that|what|how|who|where|please|means?|says?|said"
)
QUOTATION = re.compile(r'["“„«][^"“”„«»]*["“”»]|\([^()]*\)')  # or a remark in brackets

# The numbers below are all judgements.
_MOSTLY = 2 / 3  # of a text's characters
# A script still carries a text if it misses one word in ten more than the best script does, but never over half.
_WORDS_PER_EXTRA_MISS = 10
# Evidence that Latin carries a mixed sentence, where a word in another script counts 1 against.
_GRAMMAR_WEIGHT = 2
_LOWER_CASE_WEIGHT = 0.5
_OPENING_WEIGHT = 1
# Where the sentence has another script's stop, such as ។, these count against instead.
_OTHER_WORD_WEIGHT_WITH_STOP = 3
_OTHER_STOP_WEIGHT = 2


@lru_cache(maxsize=1024)
def script_of(language: str) -> str:
    """The ISO 15924 code in a language's tag, or else its likeliest one. Latin for an unknown language."""
    base, *subtags = re.split("[-_]", language.lower())
    if subtags and len(subtags[0]) == 4 and subtags[0].isalpha():
        return subtags[0].title()
    likely_tags = get_global("likely_subtags")
    with_region = "_".join([base, *map(str.upper, subtags)])
    alias = get_global("language_aliases").get(base, "")
    for name in (with_region, base, alias, alias.partition("_")[0]):  # prs stands for fa_AF
        if name in likely_tags:
            return str(likely_tags[name]).split("_")[1]  # of a tag such as km_Khmr_KH
    return "Latn"


@lru_cache(maxsize=4096)
def is_spaced(character: str) -> bool:
    """False for the letters and marks of scripts that put no spaces between words."""
    return not regex.match(rf"(?=[\p{{L}}\p{{M}}]){_UNSPACED}", character)


def is_all_in(text: str, script: str) -> bool:
    """Whether no letter belongs to another script."""
    if script == "Latn" and text.isascii():
        return True
    return not has_any(text, foreign_letter(script))


def foreign_words(text: str, script: str) -> list[str]:
    """The words that have a letter of another script than this one."""
    if text.isascii():
        return [] if script == "Latn" else _ASCII_WORD.findall(text)
    return [word for word in _ANY_WORD.findall(text) if not is_all_in(word, script)]


def has_letters(text: str) -> bool:
    """Whether there is any letter, though it may only be a symbol such as µ."""
    return text[:1].isalpha() or _ANY_LETTER.search(text) is not None


def has_words(text: str) -> bool:
    """Whether there is a word of any script. A lone Greek letter is none."""
    return bool(_ASCII_WORD.search(text) or _OTHER_WORD.search(text) or _LATIN_WORD.search(text))


def count_other_words(text: str) -> int:
    """About how many words the text has in scripts other than Latin."""
    return len(_OTHER_WORD.findall(text))


def main_scripts(text: str, scripts: Collection[str]) -> list[str]:
    """Those of `scripts` that the text is written in, borrowed words aside. Han alone fits several."""
    if text.isascii():
        return ["Latn"] if "Latn" in scripts else []
    without_ascii = _ASCII_WORD.sub("", text)
    opens_beyond_ascii = text[0].isalpha() and not text[0].isascii()
    if opens_beyond_ascii and len(without_ascii) > len(text) * _MOSTLY:  # this spares most texts the count of words
        fitting = [script for script in scripts if is_all_in(without_ascii, script)]
        if fitting:
            return fitting
    other_words = _OTHER_WORD.findall(text)
    if not other_words or _latin_carries(text):
        return [script for script in scripts if script == "Latn"]
    return _best_fitting(other_words, scripts)


def _best_fitting(words: list[str], scripts: Collection[str]) -> list[str]:
    """The script that most of the words are in, and any that come close to it."""
    misses = {script: len([word for word in words if not is_all_in(word, script)]) for script in scripts}
    fewest = min(misses.values(), default=0)
    tolerated = min(fewest + len(words) / _WORDS_PER_EXTRA_MISS, len(words) / 2)
    return [script for script, count in misses.items() if count <= tolerated]


def _latin_carries(text: str) -> bool:
    """Whether a mixed sentence is in Latin script. Every script borrows Latin names and terms, so grammar decides."""
    unquoted = QUOTATION.sub(" ", text)
    if has_words(unquoted):
        text = unquoted
    other_words = list(_OTHER_WORD.finditer(text))
    if not other_words:
        return True
    against = len(other_words)
    if _OTHER_STOP.search(text):
        against = _OTHER_WORD_WEIGHT_WITH_STOP * len(other_words) + _OTHER_STOP_WEIGHT
    return _evidence_for_latin(text, other_words[0].start()) > against


def _evidence_for_latin(text: str, first_other_word: int) -> float:
    # An English heading has capitals throughout, so what opens the sentence is never set aside as a name.
    opening_words = _LATIN_WORD.findall(text[:first_other_word])
    later_words = _LATIN_WORD.findall(_NAME.sub(" ", text[first_other_word:]))
    words = opening_words + later_words
    grammar_count = len([word for word in words if GRAMMAR_WORD.fullmatch(word.lower())])
    from_grammar = _GRAMMAR_WEIGHT * grammar_count
    from_lower_case = _LOWER_CASE_WEIGHT * len([word for word in words if word.islower()])
    if opening_words:
        return from_grammar + from_lower_case + _OPENING_WEIGHT
    return from_grammar + min(from_lower_case, grammar_count)  # without grammar, they are borrowed terms


@lru_cache(maxsize=256)
def foreign_letter(script: str) -> regex.Pattern[str]:
    """A pattern for any letter that belongs to another script."""
    own = "".join(rf"\p{{sc={part}}}" for part in _PARTS.get(script, script).split())
    try:
        return regex.compile(rf"[^{own}\P{{L}}\p{{Zyyy}}]")
    except regex.error:  # a private or unencoded script
        return foreign_letter("Latn")
