"""Tells a column of prose, which is translated, from one of names, ids or numbers, by its header and its values.

The thresholds here are all judgements, not measurements.
"""

import re
from collections import Counter
from typing import Literal

import regex

from tonle.documents.markup.html import names
from tonle.documents.tables.cells import is_formula

# Numbers, dates, ids and URLs are codes. A word or a name may be either prose or not.
ValueKind = Literal["code", "word", "name", "phrase", "sentence"]

# Judging a value
JUDGED_LENGTH = 300  # the characters that are looked at
_SENTENCE_LOWERCASE_WORDS = 7  # this many make a sentence, even with no full stop
_PHRASE_WORDS = 8  # this many make a phrase, even if all have capitals
_PHRASE_CASELESS_LETTERS = 18  # and so do this many, in a script with no capitals to tell a name by
_DENSE_LETTER_BONUS = 2  # a Han, hiragana or Hangul character counts as this many letters more
_MOST_ADDRESS_LOWERCASE_WORDS = 3  # with more, it is prose that mentions a street
_MOST_ADDRESS_CASELESS_LETTERS = 99

# Judging a header. A longer one is a question or a title, and its words say nothing of the values.
_LONGEST_HEADER = 40
_MOST_HEADER_WORDS = 4

# Judging a column
_LONGEST_ABBREVIATED_NAME = 20  # characters. Under a header such as "name", a full stop in so few ends no sentence
_TOO_MANY_CODES_SHARE = 0.8  # of the values, even under a header of prose
_MOST_LABELS = 9  # distinct single words that may be a fixed set of labels, under a header of prose
_PHRASES_SHARE = 0.3  # of the values, to be passed where the header says nothing
_USES_OF_A_LABEL = 4  # on average. Short values that are repeated so often are a fixed set, such as "in progress"
_MOST_LABEL_SPACES = 2

_PROSE_HEADER_WORDS = names(
    "text description desc comment note message title subject summary body content question answer review feedback "
    "sentence phrase caption headline remark detail instruction prompt response reply completion definition term "
    "string translation abstract reason explanation bio tweet utterance english khmer en km beschreibung kommentar "
    "titel texte titre commentaire descriere comentariu អត្ថបទ ពិពណ៌នា បរិយាយ មតិ ចំណងជើង សំណួរ ចម្លើយ សម្គាល់"
)
# The data that says who, where or which one a row is about.
_IDENTITY_HEADER_WORDS = names(
    "id uuid key code sku name firstname lastname fullname surname username filename user author customer client "
    "owner contact person speaker assignee by beneficiary respondent participant recipient interviewer enumerator "
    "farmer employee student teacher patient manager officer "
    "company organization organisation employer brand vendor supplier manufacturer publisher address "
    "street city town village commune district province country location place email vorname nachname firma adresse "
    "stadt ort nom prénom ville nume oraș adresă ឈ្មោះ នាម អាសយដ្ឋាន ភូមិ ឃុំ ខេត្ត ស្រុក ក្រុមហ៊ុន"
)
_DATA_HEADER_WORDS = _IDENTITY_HEADER_WORDS | names(
    "ref index no number state region zip mail phone url link website path file slug date time timestamp year price "
    "amount quantity qty status type role category tag lang language locale currency gender លេខ កាលបរិច្ឆេទ តម្លៃ"
)
_LANGUAGE_WORDS = ("en", "km", "english", "khmer")
# Khmer has no spaces between words, so its known words are looked for by name. They sort after all the others.
_KHMER_HEADER_WORDS = sorted(word for word in _PROSE_HEADER_WORDS | _DATA_HEADER_WORDS if word >= "ក")
_HEADER_WORD = regex.compile(
    "|".join(_KHMER_HEADER_WORDS)
    + r"|\p{Lu}?\p{Ll}+"  # each word of review_text or reviewText
    + r"|\p{Lu}+(?!\p{Ll})"  # the URL of URLPath
)

_MISSING_VALUES = ("n/a", "na", "none", "null", "nan", "-")
_MONTH_OR_DAY = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec|mon|tue|wed|thu|fri|sat|sun)[a-z]{0,6}"
_CODE = regex.compile(
    r"[!-~]*(?:[\d_@/\\]|\w[.:]\w|[a-z][A-Z])[!-~]*"  # one ASCII word with a sign of code: A12, a/b, a.txt, camelCase
    r"|(?:Mrs?|Ms|Dr|Prof)\.?"  # a title: Dr.
    r"|(?s:\{\s*[\"'].*|\[\s*[\"'{].*)"  # JSON: {"a": 1} or ["a"]
    rf"|(?i:(?=.*\d)(?:\P{{L}}|{_MONTH_OR_DAY}|[ap]m|utc|gmt|at|st|nd|rd|th)++)"  # a date or a time: 3rd May at 5 pm
    r"|\P{L}*\d ?\p{L}+"  # a quantity: 12.5 kg
)
_ADDRESS = regex.compile(
    r"(?i)(?=.*\d).*(?:"  # a number, and one of these:
    r"\b(?:st|street|rd|road|ave|avenue|blvd|rue|str|strada|box)\b"  # 12 Main Street
    r"|stra(?:ß|ss)e"  # Hauptstraße 5
    r"|ផ្លូវ ?(?:លេខ|\d)"  # "street", and its number
    r")"
    # Or it starts with the Khmer for company, house number, village, commune, district, province or capital.
    r"|ក្រុមហ៊ុន|ផ្ទះលេខ|ភូមិ|ឃុំ|សង្កាត់|ស្រុក|ខណ្ឌ|ខេត្ត|រាជធានី"
)
# The words that have no capital even in a name.
_NAME_PARTICLES = names(
    "of the and de du des la le van von der den da di del y bin al el am an upon sur et und plc ltd inc"
)
_WORD = regex.compile(r"\p{L}[\p{L}\p{M}'’]*")
_NOT_WORDS = regex.compile(
    r"<[^<>]*>"  # a tag: <b>
    r"|(?<!\S)\S*(?:[@_]|://)\S*"  # an address or an identifier: a@b.org, user_id, https://b.org
)
_CASELESS_LETTER = regex.compile(r"[\p{Lo}\p{M}]")
_DENSE_LETTER = regex.compile(r"[\p{Hani}\p{Hira}\p{Hang}]")
_SENTENCE_END = regex.compile(
    r"(?:[!?។៕。！？؟।]"
    r"|(?<!\b(?i:inc|ltd|co|corp|jr|sr|st|rd|ave|\p{L}))\.)"  # a full stop, but not that of "Acme Inc." or "Sok D."
    r"""["'”’»)]*$"""
)


def kind_of(value: str) -> ValueKind:
    """What a value looks like."""
    value = value.strip()[:JUDGED_LENGTH]
    text = " ".join(_NOT_WORDS.sub(" ", value).split())
    words = _WORD.findall(text)
    if not words or _CODE.fullmatch(text) or is_formula(value):
        return "code"

    lowercase_words = sum(1 for word in words if _is_ordinary_word(word))
    if _SENTENCE_END.search(text) or lowercase_words >= _SENTENCE_LOWERCASE_WORDS:
        return "sentence"

    caseless_letters = len(_CASELESS_LETTER.findall(text)) + _DENSE_LETTER_BONUS * len(_DENSE_LETTER.findall(text))
    may_be_address = (
        lowercase_words <= _MOST_ADDRESS_LOWERCASE_WORDS and caseless_letters <= _MOST_ADDRESS_CASELESS_LETTERS
    )
    if may_be_address and _ADDRESS.match(text):
        return "name"
    if caseless_letters >= _PHRASE_CASELESS_LETTERS or len(words) >= _PHRASE_WORDS:
        return "phrase"
    if " " not in text:
        return "word"
    return "phrase" if lowercase_words else "name"


def _is_ordinary_word(word: str) -> bool:
    """Whether a word is in lower case, and is not one that names have: van, d'Arc, or a single letter."""
    is_initial_or_elided = len(word) == 1 or word[1] in "'’"
    return word[0].islower() and word not in _NAME_PARTICLES and not is_initial_or_elided


def header_says(header: str) -> Literal["prose", "data"] | None:
    """What a header says its column holds, if anything."""
    word = _deciding_word(header)
    if not word:
        return None
    return "prose" if word in _PROSE_HEADER_WORDS else "data"


def names_an_identity(header: str) -> bool:
    """Whether a header says that its column holds ids, or the names of people, places or companies."""
    words = [word for word in header_words(header) if word not in _LANGUAGE_WORDS]
    last_word = words[-1] if words else ""  # "customer satisfaction" is no customer
    return not _IDENTITY_HEADER_WORDS.isdisjoint((last_word, last_word.removesuffix("s")))


def is_known_name(text: str) -> bool:
    """Whether a text is one word that often heads a column, such as "Village"."""
    word = text.strip().lower()
    return word in _PROSE_HEADER_WORDS or word in _DATA_HEADER_WORDS


def header_words(header: str) -> list[str]:
    """A header's words in lower case. A question or a title has none that count."""
    if len(header) > _LONGEST_HEADER:
        return []
    subject, *_ = re.split(" of | for ", header)  # "name of product" is a name
    words = [word.lower() for word in _HEADER_WORD.findall(subject)]
    return words if len(words) <= _MOST_HEADER_WORDS else []


def _deciding_word(header: str) -> str | None:
    """A header's last known word, in the singular: the id of review_ids, the description of company_description."""
    words = header_words(header)
    # A language decides only if no other word does: name_en holds names.
    languages = [word for word in words if word in _LANGUAGE_WORDS]
    others = [word for word in words if word not in _LANGUAGE_WORDS]
    for word in reversed(languages + others):
        for form in (word, word.removesuffix("s")):
            if form in _PROSE_HEADER_WORDS or form in _DATA_HEADER_WORDS:
                return form
    return None


def is_prose(header: str, values: list[str]) -> bool:
    """Whether a column with this header and these sample values should be translated."""
    values = [value for value in values if value.lower() not in _MISSING_VALUES]
    expected = header_says(header)
    if expected == "data":
        return are_mostly_sentences(values)
    if expected == "prose":
        return _may_be_prose(values)
    return look_like_prose(values)


def are_mostly_codes(values: list[str]) -> bool:
    """Whether the values are nearly all numbers, dates, ids and the like. So they are if there are none."""
    codes = sum(1 for value in values if kind_of(value) == "code")
    return codes >= _TOO_MANY_CODES_SHARE * len(values)


def are_mostly_sentences(values: list[str]) -> bool:
    """Whether the values are prose even under a header of data."""
    sentences = sum(1 for value in values if len(value) > _LONGEST_ABBREVIATED_NAME and kind_of(value) == "sentence")
    return sentences > len(values) / 2


def _may_be_prose(values: list[str]) -> bool:
    """Whether the values are anything but codes, or a few single words that are repeated."""
    if are_mostly_codes(values):
        return False
    if any(kind_of(value) in ("name", "phrase", "sentence") for value in values):
        return True
    distinct = len(set(values))
    return distinct > _MOST_LABELS or distinct > len(values) / 2


def look_like_prose(values: list[str]) -> bool:
    """Whether enough of the values are phrases or sentences, and they are not a fixed set of labels."""
    kinds = Counter(map(kind_of, values))
    distinct = len(set(values))
    are_repeated = distinct <= len(values) / _USES_OF_A_LABEL or (distinct == 1 and len(values) > 1)
    are_short = all(value.count(" ") <= _MOST_LABEL_SPACES for value in values)
    if are_repeated and are_short and not kinds["sentence"]:
        return False
    return kinds["phrase"] + kinds["sentence"] > _PHRASES_SHARE * len(values)
