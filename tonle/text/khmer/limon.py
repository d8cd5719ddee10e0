"""Reads text that was typed in a Limon font, in which Latin codes draw Khmer letters: km<úCa is កម្ពុជា.

Such text is in the order in which its shapes are drawn, so េ and ្រ come before their consonant, and ោ is typed as two
halves. Unicode has the order of speech. The tables were checked against the glyphs of Limon S1 and S5.
"""

import re
from bisect import bisect_right
from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate

from tonle.text.khmer.khmer_spelling import COENG, normalize


def _table(codes: str, meanings: Sequence[str]) -> dict[str, str]:
    return dict(zip(codes, meanings, strict=True))


# What a syllable is built on. Some letters are drawn as another with a tail, and some codes draw a whole word.
_BASES = {
    **_table("kxKXgcqCQjdzDZNtfTFnbpBPmyrlvshLG", "កខគឃងចឆជឈញដឋឌឍណតថទធនបផពភមយរលវសហឡអ"),
    **_table("\\|]«É»", "ឥឦឧឪឯឱ"),
    ")": "ប",  # its shape before ា
    "[": "ឱ្យ",
    "´": "ខ្ញុំ",
    **dict.fromkeys(("b£", "bJ"), "ឫ"),
    **dict.fromkeys(("b¤", "b£ú", "bJú"), "ឬ"),
    **dict.fromkeys(("B£", "BJ"), "ឭ"),
    **dict.fromkeys(("B¤", "B£ú", "BJú"), "ឮ"),
    "B§": "ឰ",
    "]u": "ឩ",
    "]_": "ឳ",
    "]‘": "ឨ",
}
# Above a subscript, ញ loses its tail. What remains is typed as ពា.
_TAILLESS_NYO = "Ba"
_SUBSCRIPTS_OF_NYO = "©ä¢ÄØJ£ð"

# Drawn to the left of the base. Here and below, a mark may have a second code that draws it lower or higher.
_LEADING = _table("eEé", "េែៃ") | dict.fromkeys("R®", COENG + "រ")
_SUBSCRIPTS = _table("áçÁÇ¶©ä¢ÄJ£ØæÐÆÑþßÞ§ñ,ö<ÖµüøVSð¥", "កខគឃងចឆជឈញញញឋឌឍណតថទធនបផពភមយលវសហអ")
_FOLLOWING = {
    **{code: COENG + letter for code, letter in _SUBSCRIPTS.items()},
    **_table("aiíIÍwåWÅuúUÚYÜOÓoóA", "ាិិីីឹឹឺឺុុូូួួឿឿៀៀៅ"),
    **_table("M¿H³:‘;’_+¾½", "ំំះៈ៉៊់៌៍៎៏័"),
    "¤": COENG + "ញុ",
    "×": "ិ៍",
}
_SIGNS = {
    **_table("0123456789", "០១២៣៤៥៦៧៨៩"),
    **_table("!@#$%^&*(", "123456789"),
    **_table(".>/²`¹¬¦{}¡°¼÷", "។.,ៗ៛៛()“”!%/+"),
    **dict.fromkeys("³H", "៖"),  # with no letter to follow, these marks serve as the colon that they look like
}
_MARKS = _LEADING | _FOLLOWING
_RIGHT_HALVES = frozenset("ឿៀៅ")  # each is typed with a េ, which Unicode's vowel includes
_CLOSED_SYLLABLE = re.compile("[\u17b6-\u17c7\u17cb]")  # a vowel or ់, which ៈ never follows
_TAKES_TRIISAP = "សហអប"
# The subscripts of ឋ and ធ look nearly alike, so people type either. The letter above says which is meant.
_MEANT_SUBSCRIPTS = dict.fromkeys("ទន", ("្ឋ", "្ធ")) | dict.fromkeys("ដណ", ("្ធ", "្ឋ"))

# Other characters that programs store for the same codes: Word's for a symbol font, and those of PDF readers.
_SYMBOL_AREA = 0xF000
_SAME_CODES = {_SYMBOL_AREA + code: code for code in range(0x20, 0x100)} | {
    0x91: ord("‘"),
    0x92: ord("’"),
    _SYMBOL_AREA + 0x91: ord("‘"),
    _SYMBOL_AREA + 0x92: ord("’"),
    ord("\N{GREEK SMALL LETTER MU}"): ord("\N{MICRO SIGN}"),
}

_MOST_MARKS = 12  # on one side of a base. A judgement: no syllable has as many, and it bounds what the cache holds
_TELLING_CODES = frozenset("þÞøµ¶¤ÁÐðØ")  # common in Limon text, and hardly ever in English or French
# Measured: these take none of 18,000 lines of Cambodian laws for English, and 6 of 1,997 English sentences for Limon.
_MOST_STRAY_SHARE = 0.1
_FEWEST_TELLING_STRAYS = 2

_BASE = "|".join(map(re.escape, sorted(_BASES, key=len, reverse=True)))
_SYLLABLE_OR_OTHER = re.compile(
    rf"""
      (?P<leading>   [{re.escape("".join(_LEADING))}]{{0,{_MOST_MARKS}}} )     # eR of eRkay
      (?P<base>      {_TAILLESS_NYO}(?=[{_SUBSCRIPTS_OF_NYO}]) | {_BASE} )     # k
      (?P<following> [{re.escape("".join(_FOLLOWING))}']{{0,{_MOST_MARKS}}} )  # a
    | (?P<other> . )                                                           # a digit, a space, or a stray mark
    """,
    re.VERBOSE | re.DOTALL,
)


def to_unicode(text: str) -> str:
    """Limon text as Unicode Khmer."""
    return pieces_to_unicode([text])[0]


def pieces_to_unicode(pieces: Sequence[str]) -> list[str]:
    """Convert a text that is cut into pieces, such as runs. A syllable that is cut goes whole to its base's piece."""
    ends = list(accumulate(map(len, pieces)))
    converted: list[list[str]] = [[] for _ in pieces]
    for match in _SYLLABLE_OR_OTHER.finditer("".join(pieces).translate(_SAME_CODES)):
        leading, base, following, other = match.groups()
        if base:
            converted[bisect_right(ends, match.start("base"))].append(_syllable(leading, base, following))
        else:
            converted[bisect_right(ends, match.start())].append(_SIGNS.get(other) or _MARKS.get(other, other))
    return ["".join(parts) for parts in converted]


def is_leading(code: str) -> bool:
    """Whether a code is typed before the consonant that it belongs to."""
    return code.translate(_SAME_CODES) in _LEADING


def is_limon(text: str) -> bool:
    """Whether a text in a Limon font spells Khmer. Someone who lacks the font may have typed English in it.

    Read as Limon, English is full of marks that have no letter, and of letters that have two vowels.
    """
    text = text.translate(_SAME_CODES)
    if not _TELLING_CODES.isdisjoint(text):
        return True
    syllables = 0
    strays = 0
    for leading, base, following, other in _SYLLABLE_OR_OTHER.findall(text):
        if base:
            syllables += 1
            if _has_clashing_vowels(leading, base, following):
                strays += 1
        elif other in _MARKS and other not in _SIGNS:
            strays += 1
    return strays < _FEWEST_TELLING_STRAYS or strays <= _MOST_STRAY_SHARE * syllables


@lru_cache(maxsize=8192)  # a judgement: more syllables than a book has
def _syllable(leading: str, base: str, following: str) -> str:
    letter = "ញ" if base == _TAILLESS_NYO else _BASES[base]
    # A straight quotation mark stands for either curly one, of which only ៊ goes with these letters.
    following = following.replace("'", "‘" if letter in _TAKES_TRIISAP else "’")
    marks = "".join([_MARKS[code] for code in leading + following])
    if letter in _MEANT_SUBSCRIPTS:
        marks = marks.replace(*_MEANT_SUBSCRIPTS[letter])
    if not _RIGHT_HALVES.isdisjoint(marks):
        marks = marks.replace("េ", "")
    if marks.endswith("ៈ") and _CLOSED_SYLLABLE.search(marks):
        return normalize(letter + marks.removesuffix("ៈ")) + "៖"
    return normalize(letter + marks)


@lru_cache(maxsize=8192)
def _has_clashing_vowels(leading: str, base: str, following: str) -> bool:
    vowels = [mark for mark in _syllable(leading, base, following) if "ា" <= mark <= "ៅ"]
    lacks_left_half = "e" not in leading and not _RIGHT_HALVES.isdisjoint(vowels)
    return len(vowels) > 1 or lacks_left_half
