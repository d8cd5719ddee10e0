"""Whether a stop ends a sentence, or belongs to an abbreviation, a number or an address.

sentencex is only asked about single words: given a whole text it keeps quotations together, misses Khmer's stops and
cuts long input anywhere.
"""

import re
from functools import lru_cache

import sentencex

STOPS = ".?!…" + "។៕。！？।॥؟۔።။"  # The second group have no other use than to end a sentence.

_LAST_WORD = re.compile(r"(?:[\w.°\u0300-\u036fក-៓]|(?<=^\w)['’])*")  # Read backwards; keeps the "t" of "don't" on.
_NEXT_WORD = re.compile(r"""(?P<quote>["'“„‘«»(\[¿¡]{0,3})\s?(?P<word>\w{0,30})(?P<dot>\.?)""")
_KHMER = re.compile("[ក-៓០-៩]")
_KHMER_ABBREVIATION = re.compile(
    r"(?:.*[ក-៓]\.)?[ក-ឳ](?:្[ក-អ])?[ា-៑]{0,2}"  # One letter with its subscript and vowel, as in គ.ស
    r"|.*[ក-៓]\.[ក-៓]{1,4}"  # Any few letters after an earlier dot.
)
_INITIALS = re.compile(r"(?:[^\W\d]{1,2}\.)*[^\W\d]")  # J, U.S, Ph.D
_URL_QUERY = re.compile(r"[\w%.-]{1,40}=", re.ASCII)  # The "q=" of "search?q=1".
_ADDRESS_SIGNS = ("://", "www.", "@")
_ORDINAL_DIGITS = 3  # A judgement: a longer number is a year or an amount.

# Corrections to sentencex: abbreviations that cannot end a sentence, that it lacks, and that are also common words.
_NEVER_LAST = re.compile(r"(?i:mrs?|dr|prof|vs|cf|e\.g|i\.e|z\.b|dl|dna)|Ms|MM|v")
_LACKING = re.compile(r"(?i:approx|vol|tel|ext|str|incl|excl|max|env)")
_ORDINARY = re.compile(r"(?i:no|me|may|miss|ill|art|mar|ok|mich|la|vol|max|sing|ore|loc|wash|mass|man|is|id)|[A-Z]{2,}")
# Typical first words, besides the English ones that it knows.
_FIRST_WORD = re.compile(r"I|A|Der|Die|Das|Er|Sie|Es|Wir|Ich|Les|Il|Ils|Elle|Nous|Je")
# German words that come before an ordinal: "am 3. Oktober", "der 2. Platz", "ihren 25. Geburtstag".
_BEFORE_ORDINAL = re.compile(r"(?i:[ai]m|zu[mr]|vom|beim|ins|d(?:e[mnrs]|ie|as)|(?:[ms]?ein|ihr|unser|jed)(?:e.?)?)")


def is_boundary(before: str, stop: str, closed: bool, spaced: bool, after: str, language: str) -> bool:
    """Whether a run of stops ends a sentence, judging by the text before and after it.

    `closed` means that a quote or bracket follows the stops, and `spaced` that a space comes before `after`.
    """
    punctuation_follows = after[0] in ",;:" or (after[0] in STOPS and not spaced)
    if punctuation_follows or before.endswith(("(", "[")):  # It was cheap (!) and good.
        return False
    has_unambiguous_stop = bool(stop.strip(".?!… \u200b"))
    if has_unambiguous_stop:
        return True

    behind = _LAST_WORD.match(before[::-1])
    ahead = _NEXT_WORD.match(after)
    assert behind and ahead  # Both can match nothing.
    word = behind[0][::-1]
    next_word = ahead["word"]

    if "?" in stop or "!" in stop:
        if spaced:
            return _ends_at_spaced_mark(before, word, stop, closed, after, next_word)
        return _ends_at_unspaced_mark(before, after, next_word)
    if not spaced:
        return stop == "." and _lacks_only_a_space(before, word, after, next_word)
    if stop != ".":  # An ellipsis.
        return not next_word[:1].islower()
    if _KHMER.match(word[-1:]) and not word[-1].isdigit():
        return not _KHMER_ABBREVIATION.fullmatch(word)
    if word.isdecimal():
        return closed or not _is_ordinal(before, word, next_word, language)
    if _NEVER_LAST.fullmatch(word):
        return False
    if _ORDINARY.fullmatch(word):  # "No. 5", but "He said no. Dara agreed."
        return not (after[0].isdigit() and _is_abbreviation(word, language))
    if _is_abbreviation(word, language):
        return _ends_at_abbreviation(before, word, closed, ahead, language)
    return True


def _ends_at_spaced_mark(before: str, word: str, stop: str, closed: bool, after: str, next_word: str) -> bool:
    """Judge a question or exclamation mark that a space follows."""
    lower_case_follows = after.lstrip("-–— ")[:1].islower()
    if not lower_case_follows or _touches_khmer(before, next_word):
        return True
    if closed:  # "Why?" he asked.
        return False
    is_name = stop == "!" and _reads_on(f"{word}!", "word", "en")  # Yahoo! is a company.
    return not is_name


def _ends_at_unspaced_mark(before: str, after: str, next_word: str) -> bool:
    """Judge a question or exclamation mark that no space follows. It may be part of a URL."""
    if _URL_QUERY.match(after):
        return False
    if _touches_khmer(before, next_word):  # Khmer needs no space between sentences.
        return not (_ends_in_address(before) and after[0].isascii())
    return next_word.istitle() and "/" not in before and not _ends_in_address(before)


def _lacks_only_a_space(before: str, word: str, after: str, next_word: str) -> bool:
    """Whether a dot with no space after it ends a sentence ("rose.The road"), and is not in a number or a name."""
    last_letters = word[-2:]
    is_initial = len(word) == 1  # "A.I funding"
    if is_initial or not (last_letters.isascii() and last_letters.isalpha()) or _ends_in_address(before):
        return False
    khmer_follows = "ក" <= after[0] <= "ឳ"
    sentence_follows = khmer_follows or (after.startswith(f"{next_word} ") and _is_first_word(next_word))
    return sentence_follows and not _NEVER_LAST.fullmatch(word)


def _is_ordinal(before: str, number: str, next_word: str, language: str) -> bool:
    """Whether the dot after a number makes it an ordinal, as in German's "am 3. Oktober"."""
    if len(number) > _ORDINAL_DIGITS:
        return False
    language_has_dotted_ordinals = _reads_on("3.", "word", language)
    if not language_has_dotted_ordinals:
        return False
    previous_word = _after_last_space(before[: -len(number)].rstrip())
    if language == "de" and _BEFORE_ORDINAL.fullmatch(previous_word):
        return True
    return _reads_on("3.", next_word, language)


def _ends_at_abbreviation(before: str, word: str, closed: bool, ahead: re.Match[str], language: str) -> bool:
    """Whether an abbreviation's dot also ends the sentence. A capital after it is a name, unless shown otherwise."""
    next_word = ahead["word"]
    initial_follows = len(next_word) == 1 and ahead["dot"] == "."  # J. K. Rowling
    if initial_follows or not next_word[:1].isupper():
        return False
    is_pronoun = word == "I" and before[-3:-2].islower()  # So did I.
    if closed or word == "etc" or is_pronoun or _is_first_word(next_word):
        return True
    if language == "de":  # Every noun has a capital.
        return False
    quotation_follows = ahead["quote"] not in ("", "(")
    cannot_be_title = word.islower() and "." not in word  # "approx.", unlike "St." or "a.m."
    return quotation_follows or cannot_be_title


def _touches_khmer(before: str, next_word: str) -> bool:
    last_character = before.rstrip(" \"'”»)")[-1:]
    return bool(_KHMER.search(last_character + next_word[:1]))


def _ends_in_address(text: str) -> bool:
    last_word = _after_last_space(text)
    return any(sign in last_word for sign in _ADDRESS_SIGNS)


def _after_last_space(text: str) -> str:
    return text.rpartition(" ")[2]


def _is_abbreviation(word: str, language: str) -> bool:
    if _INITIALS.fullmatch(word):
        return word.lower() != word.upper()  # In a script without case, one letter is as likely a word.
    if not word.isalpha():
        return False
    if _LACKING.fullmatch(word):
        return True
    return _reads_on(f"{word}.", "word", "en") or _reads_on(f"{word}.", "Smith", language)


def _is_first_word(word: str) -> bool:
    """Whether the word typically opens a sentence, as "The" does."""
    if not word.istitle():
        return False
    return bool(_FIRST_WORD.fullmatch(word)) or not _reads_on("U.S.", word, "en")


@lru_cache(maxsize=4096)
def _reads_on(left: str, right: str, language: str) -> bool:
    """Whether sentencex keeps these two words in one sentence."""
    return len(sentencex.segment(language, f"xxx {left} {right} yyy")) == 1
