"""Find the sentences of a text, leaving its layout outside them.

A model that is given several sentences at once drops some, so doubtful cases are split. sentencex is only asked about
single words: given a whole text it keeps quotations together, misses Khmer's stops and cuts long input anywhere.
"""

import re
from collections.abc import Iterator
from functools import lru_cache

import sentencex

_BREAKS = r"\n\r\v\f\x1c-\x1e\x85\u2028\u2029"
_FIRM = "។៕。！？।॥؟۔።။"  # Stops that have no other use.
_STOPS = ".?!…" + _FIRM
_LINE = re.compile(rf"[^{_BREAKS}]+")
_CELL = re.compile(r"[^\t]+")
_BLANK = re.compile(r"[\s\u200b\ufeff]*")
_PLAIN = re.compile(rf"[^\W\d](?!\w{{0,4}}[.)])[^{_STOPS}{_BREAKS}\t]*+(?<![\s\u200b\ufeff])[{_STOPS}]?")
_MARKER = re.compile(
    r"""[•◦▪‣●○■□＊・※] | \d{1,3}\.(?=\u200b?[ក-ឳ])            # These need no space after them.
    | (?: [-*+–—] | >{1,9} | \#{1,6} | \[[ xX]\]
        | \(? (?: \d{1,3} | [a-zA-Zក-អ] | [ivx]{2,5} | [IVX]{2,5} ) \)
        | (?: \d{1,3} (?:\.\d\d?){0,5} | [ivx]{2,5} | [IVX]{2,5} ) \.
        | \d\d? (?:\.\d\d?){2,5}                       # 1.2.3, but neither 3.5 nor 1.000.000
        | (?!p\.\s\d) [a-zក-អ] \. (?!\s[^\W\d]\.)      # Neither "p. 5" nor "z. B."
      ) (?=\u200b?(?:\s|$))""",
    re.VERBOSE,
)
_GAP = r"(?:\u200b?[ \xa0\u202f]){0,3}\u200b?"
_ETC = rf"(?: {_GAP} ល {_GAP} ។ )"
_ENDING = re.compile(
    rf"""(?P<stop> [{_STOPS}] (?: (?<=។) (?P<etc>{_ETC}{{1,9}})
                               | (?: \u200b? (?!។{_ETC}) [{_STOPS}] | {_GAP} \.(?!\u200b?\w) ){{0,99}} ) )
    (?: \u200b? ["'”’»›)\]}}」』）]
      | \u200b? [“‘«‹*_] (?![\u200b*_]?\w)             # German closes with the quotes that open elsewhere.
      | {_GAP} [»”] (?!\u200b?\w)                      # French and Khmer leave a space before the closing quote.
      | {_GAP} ["'] $
      | \[\d{{1,3}}\]                                  # A footnote.
      | (?<=[.?!]) \ufffc{{1,999}} (?=\s[A-Z])         # Probably a closing tag.
    ){{0,9}}""",
    re.VERBOSE,
)
_LAST_WORD = re.compile(r"(?:[\w.°\u0300-\u036fក-៓]|(?<=^\w)['’])*")  # Read backwards; keeps the "t" of "don't" on.
_NEXT_WORD = re.compile(r"""(["'“„‘«»(\[¿¡]{0,3})\s?(\w{0,30})(\.?)""")
_KHMER = re.compile("[ក-៓០-៩]")
_KHMER_SHORT = re.compile(r"(?:.*[ក-៓]\.)?[ក-ឳ](?:្[ក-អ])?[ា-៑]{0,2}|.*[ក-៓]\.[ក-៓]{1,4}")
_INITIALS = re.compile(r"(?:[^\W\d]{1,2}\.)*[^\W\d]")
_QUERY = re.compile(r"[\w%.-]{1,40}=", re.ASCII)

# Corrections to sentencex: abbreviations that cannot end a sentence, that it lacks, and that are also common words.
_NEVER_LAST = re.compile(r"(?i:mrs?|dr|prof|vs|cf|e\.g|i\.e|z\.b|dl|dna)|Ms|MM|v")
_LACKING = re.compile(r"(?i:approx|vol|tel|ext|str|incl|excl|max|env)")
_ORDINARY = re.compile(r"(?i:no|me|may|miss|ill|art|mar|ok|mich|la|vol|max|sing|ore|loc|wash|mass|man|is|id)|[A-Z]{2,}")
_OPENER = re.compile(r"I|A|Der|Die|Das|Er|Sie|Es|Wir|Ich|Les|Il|Ils|Elle|Nous|Je")
_BEFORE_ORDINAL = re.compile(r"(?i:[ai]m|zu[mr]|vom|beim|ins|d(?:e[mnrs]|ie|as)|(?:[ms]?ein|ihr|unser|jed)(?:e.?)?)")


def split_sentences(text: str, language: str) -> list[tuple[int, int]]:
    """Return the (start, end) of each sentence. White space, line breaks, tabs and list markers lie between them."""
    if _PLAIN.fullmatch(text):
        return [(0, len(text))]
    language = language.replace("_", "-").partition("-")[0].lower()
    spans: list[tuple[int, int]] = []
    for line in _LINE.finditer(text):
        start = _skip_blank(text, line.start(), line.end())
        while marker := _MARKER.match(text, start, line.end()):
            start = _skip_blank(text, marker.end(), line.end())
        for cell in _CELL.finditer(text, start, line.end()):
            spans.extend(_sentences(text, cell.start(), cell.end(), language))
    return spans


def _skip_blank(text: str, start: int, end: int) -> int:
    blank = _BLANK.match(text, start, end)
    return blank.end() if blank else start


def _sentences(text: str, start: int, end: int, language: str) -> Iterator[tuple[int, int]]:
    start = counted = _skip_blank(text, start, end)
    while end > start and (text[end - 1].isspace() or text[end - 1] in "\u200b\ufeff"):
        end -= 1
    quotes = 0
    for ending in _ENDING.finditer(text, start, end):
        stop = ending.end()
        following = _skip_blank(text, stop, end)
        if following == end or ending["etc"] or ending.start() == start:
            continue
        spaced = bool(text[stop:following].strip("\u200b"))
        before = text[max(start, ending.start() - 60) : ending.start()].replace("\u200b", "")
        after = text[following : min(end, following + 60)].replace("\u200b", "")
        if not _is_boundary(before, ending["stop"], stop > ending.end("stop"), spaced, after, language):
            continue
        if not spaced and text[stop - 1] == '"':  # Only counting tells whether this quote closes or opens.
            quotes, counted = quotes + text.count('"', counted, stop), stop
            if quotes % 2:
                following = stop - 1
                stop = following - (text[following - 1] == "\u200b")
        yield start, stop
        start = following
    if start < end:
        yield start, end


def _is_boundary(before: str, stop: str, closed: bool, spaced: bool, after: str, language: str) -> bool:
    """Judge a run of stops from the text on either side; `closed` means that a quote or bracket follows it."""
    if after[0] in ",;:" or (after[0] in _STOPS and not spaced) or before.endswith(("(", "[")):
        return False
    if stop.strip(".?!… \u200b"):
        return True
    last, ahead = _LAST_WORD.match(before[::-1]), _NEXT_WORD.match(after)
    assert last and ahead  # Both can match nothing.
    word, (quote, next_word, dot) = last[0][::-1], ahead.groups()
    address = not spaced and any(sign in before.rpartition(" ")[2] for sign in ("://", "www.", "@"))
    if "?" in stop or "!" in stop:
        if _KHMER.search(before.rstrip(" \"'”»)")[-1:] + next_word[:1]):
            return spaced or not (_QUERY.match(after) or (address and after[0].isascii()))
        if not spaced:
            return not address and "/" not in before and next_word.istitle() and not _QUERY.match(after)
        if after.lstrip("-–— ")[:1].islower():  # "Why?" he asked. Yahoo! is a company.
            return not (closed or (stop == "!" and _joins(f"{word}!", "word", "en")))
        return True
    if not spaced:  # A number, a name or an address, unless the space was forgotten.
        latin = word[-2:].isascii() and word[-2:].isalpha() and stop == "." and not address
        fresh = "ក" <= after[0] <= "ឳ" or (after.startswith(f"{next_word} ") and _opens(next_word))
        return latin and fresh and not _NEVER_LAST.fullmatch(word)
    if stop != ".":
        return not next_word[:1].islower()
    if _KHMER.match(word[-1:]) and not word[-1].isdigit():
        return not _KHMER_SHORT.fullmatch(word)
    if word.isdecimal():  # Some languages write ordinals with a dot.
        if closed or len(word) > 3 or not _joins("3.", "word", language):
            return True
        article = language == "de" and _BEFORE_ORDINAL.fullmatch(before[: -len(word)].rstrip().rpartition(" ")[2])
        return not (article or _joins("3.", next_word, language))
    if _NEVER_LAST.fullmatch(word):
        return False
    if _ORDINARY.fullmatch(word):
        return not (after[0].isdigit() and _is_abbreviation(word, language))
    if not _is_abbreviation(word, language):
        return True
    if not next_word[:1].isupper() or (dot and len(next_word) == 1):
        return False
    # A capital after an abbreviation is a name, unless something says otherwise.
    if closed or word == "etc" or (word == "I" and before[-3:-2].islower()) or _opens(next_word):
        return True
    return language != "de" and (quote not in ("", "(") or (word.islower() and "." not in word))


def _is_abbreviation(word: str, language: str) -> bool:
    if _INITIALS.fullmatch(word):
        return word.lower() != word.upper()  # In a script without case, one letter is as likely a word.
    if not word.isalpha():
        return False
    return bool(_LACKING.fullmatch(word)) or _joins(f"{word}.", "word", "en") or _joins(f"{word}.", "Smith", language)


def _opens(word: str) -> bool:
    """Whether the word is a typical first word, such as "The"."""
    return word.istitle() and bool(_OPENER.fullmatch(word) or not _joins("U.S.", word, "en"))


@lru_cache(maxsize=4096)
def _joins(left: str, right: str, language: str) -> bool:
    """Whether sentencex reads on from one word to the next."""
    return len(sentencex.segment(language, f"xxx {left} {right} yyy")) == 1
