"""What tables share: which columns to translate, and how a cell is translated."""

import re
from collections import Counter
from collections.abc import Collection, Container, Iterable, Mapping
from itertools import chain, count
from typing import Literal, TypeVar

import regex

from tonle.documents.catalogues.messages import warn_if_left_open
from tonle.documents.document import Document
from tonle.documents.markup.html import names, rewrite_html
from tonle.errors import Unreadable
from tonle.text.units.unit import Translate

MAX_COLUMNS = 16_384  # as in a spreadsheet
_SAMPLE = 100
Key = TypeVar("Key")

_PROSE_HEADS = names(
    "text description desc comment note message title subject summary body content question answer review feedback "
    "sentence phrase caption headline remark detail instruction prompt response reply completion definition term "
    "string translation abstract reason explanation bio tweet utterance english khmer en km beschreibung kommentar "
    "titel texte titre commentaire descriere comentariu អត្ថបទ ពិពណ៌នា បរិយាយ មតិ ចំណងជើង សំណួរ ចម្លើយ សម្គាល់"
)
_OTHER_HEADS = names(
    "id uuid key code sku ref index no number name firstname lastname fullname surname username filename user author "
    "customer client owner contact person speaker assignee by company organization organisation employer brand vendor "
    "supplier manufacturer publisher address street city town village commune district province state region country "
    "location place zip email mail phone url link website path file slug date time timestamp year price amount "
    "quantity qty status type role category tag lang language locale currency gender vorname nachname firma adresse "
    "stadt ort nom prénom ville nume oraș adresă ឈ្មោះ នាម អាសយដ្ឋាន ខេត្ត ស្រុក ក្រុមហ៊ុន លេខ កាលបរិច្ឆេទ តម្លៃ"
)
_HEAD_WORD = regex.compile(
    "|".join(
        [*sorted(word for word in _PROSE_HEADS | _OTHER_HEADS if word >= "ក"), r"\p{Lu}?\p{Ll}+|\p{Lu}+(?!\p{Ll})"]
    )
)
_FORMULA = re.compile(r"""=[ (+-]*(?:[\w.]+\(|\$?[A-Z]{1,3}\$?\d+\b|"|'[^']+'!|\w+[!\[]\S|[\d.]+ ?[-+*/^&])""")
_HTML = re.compile(r"(?i)</(?:p|div|li|td|h[1-6])>|<(?:br|p|li) ?/?>|(</(?:a|b|i|u|em|strong|span|su[bp])>|<img )")
_LETTER = regex.compile(r"\p{L}")
_CALENDAR = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec|mon|tue|wed|thu|fri|sat|sun)[a-z]{0,6}"
_CODE = regex.compile(
    r"[!-~]*(?:[\d_@/\\]|\w[.:]\w|[a-z][A-Z])[!-~]*|(?:Mrs?|Ms|Dr|Prof)\.?|(?s:\{\s*[\"'].*|\[\s*[\"'{].*)"
    rf"|(?i:(?=.*\d)(?:\P{{L}}|{_CALENDAR}|[ap]m|utc|gmt|at|st|nd|rd|th)++)|\P{{L}}*\d ?\p{{L}}+"
)
_ADDRESS = regex.compile(
    r"(?i)(?=.*\d).*(?:\b(?:st|street|rd|road|ave|avenue|blvd|rue|str|strada|box)\b|stra(?:ß|ss)e|ផ្លូវ ?(?:លេខ|\d))"
    r"|ក្រុមហ៊ុន|ផ្ទះលេខ|ភូមិ|ឃុំ|សង្កាត់|ស្រុក|ខណ្ឌ|ខេត្ត|រាជធានី"
)
_PARTICLES = names("of the and de du des la le van von der den da di del y bin al el am an upon sur et und plc ltd inc")
_WORD = regex.compile(r"\p{L}[\p{L}\p{M}'’]*")
_NOT_WORDS = regex.compile(r"<[^<>]*>|(?<!\S)\S*(?:[@_]|://)\S*")
_CASELESS = regex.compile(r"[\p{Lo}\p{M}]")
_DENSE = regex.compile(r"[\p{Hani}\p{Hira}\p{Hang}]")
_STOP = regex.compile(r"""(?:[!?។៕。！？؟।]|(?<!\b(?i:inc|ltd|co|corp|jr|sr|st|rd|ave|\p{L}))\.)["'”’»)]*$""")


def kind_of(value: str) -> Literal["code", "word", "name", "phrase", "sentence"]:
    """What a value looks like. Numbers, dates, ids and URLs are codes. A word or a name may be either prose or not."""
    value = value.strip()[:300]
    text = " ".join(_NOT_WORDS.sub(" ", value).split())
    words = _WORD.findall(text)
    if not words or _CODE.fullmatch(text) or is_formula(value):
        return "code"
    small = sum(word[0].islower() and word not in _PARTICLES and word[1:2] not in "'’" for word in words)
    caseless = len(_CASELESS.findall(text)) + 2 * len(_DENSE.findall(text))
    if _STOP.search(text) or small >= 7:
        return "sentence"
    if _ADDRESS.match(text) and small < 4 and caseless < 100:
        return "name"
    if caseless >= 18 or len(words) >= 8 or (small and " " in text):
        return "phrase"
    return "name" if " " in text else "word"


def heads_prose(header: str) -> bool | None:
    """What a header says of its column, if anything. Its last known word decides: review_id, company_description."""
    words = [word.lower() for word in _HEAD_WORD.findall(re.split(" of | for ", header[:200])[0])]
    # A language says little: name_en holds names.
    words.sort(key=lambda word: word not in ("en", "km", "english", "khmer"))
    for word in reversed(words):
        forms = {word, word.removesuffix("s")}
        if len(words) <= 4 and len(header) <= 40 and (forms & _PROSE_HEADS or forms & _OTHER_HEADS):
            return bool(forms & _PROSE_HEADS)
    return None


def is_prose(header: str, values: list[str]) -> bool:
    values = [value for value in values if value.lower() not in ("n/a", "na", "none", "null", "nan", "-")]
    kinds, said = Counter(map(kind_of, values)), heads_prose(header)
    phrases, distinct = kinds["phrase"] + kinds["sentence"], len(set(values))
    if said is False:
        return sum(kind_of(value) == "sentence" and len(value) > 20 for value in values) > len(values) / 2
    if said:
        return kinds["code"] < 0.8 * len(values) and (phrases + kinds["name"] > 0 or distinct > min(len(values) / 2, 9))
    enum = distinct <= len(values) / 4 and not kinds["sentence"] and all(value.count(" ") < 3 for value in values)
    return phrases > 0.3 * len(values) and not enum


def sample(document: Document, cells: Iterable[tuple[Key, str]]) -> dict[Key, list[str]]:
    """Some values of each column, evenly spread over all that it has."""
    samples: dict[Key, list[str]] = {}
    seen: dict[Key, int] = {}
    for key, value in cells:
        if not value or value.isspace():
            continue
        number = seen[key] = seen.get(key, -1) + 1
        if number < _SAMPLE:
            samples.setdefault(key, []).append(value[:300].strip())
            if len(samples) > MAX_COLUMNS:
                raise Unreadable(f"{document.name} has too many columns to choose from. Name some with `columns`.")
        # Reservoir sampling, with a hash for chance so that a file always gives the same choice.
        elif (slot := hash((number, 0)) % number) < _SAMPLE:
            samples[key][slot] = value[:300].strip()
    return samples


def warn_of_no_prose(document: Document, columns: Collection[str]) -> None:
    advice = f"No column looks like prose. Give `columns` to say which to translate: {_list(columns)}."
    document.warnings.append(f"Nothing was translated. {advice if columns else 'The file has no text.'}")


def resolve(document: Document, columns: Mapping[Key, str], aliases: Mapping[Key, str]) -> set[Key]:
    """The columns that `document.columns` asks for, by name or else by an alias such as a number."""
    exact: dict[str, set[Key]] = {}
    loose: dict[str, set[Key]] = {}
    other: dict[str, set[Key]] = {}
    for key, name in columns.items():
        exact.setdefault(name, set()).add(key)
        loose.setdefault(fold(name), set()).add(key)
        other.setdefault(fold(aliases[key]), set()).add(key)

    def find(name: str) -> set[Key]:
        return exact.get(name) or loose.get(fold(name)) or other.get(fold(name)) or set()

    def split(entry: str) -> list[str]:
        if find(entry) or not entry.strip(", "):
            return [entry]
        return [name.strip() for name in entry.split(",") if name.strip()]

    document.columns = [name for entry in document.columns for name in split(entry)]
    for name in document.columns:
        if not find(name):
            raise Unreadable(
                f"{document.name} has no column {name.strip()!r}. Choose `columns` from: {_list(columns.values())}."
            )
    return {key for name in document.columns for key in find(name)}


def fold(name: str) -> str:
    return re.sub(r"[\s_\u200b-]", "", name).casefold()


def _list(columns: Iterable[str]) -> str:
    shown = [repr(name[:60]) for name in columns]
    return ", ".join(shown[:100]) + (f" and {len(shown) - 100} more" if len(shown) > 100 else "") or "it has no text"


def name_beside(name: str, target: str, taken: Container[str]) -> str:
    candidates = chain([f"{name}_{target}"], (f"{name}_{target}_{number}" for number in count(2)))
    return next(candidate for candidate in candidates if candidate not in taken)


def is_formula(text: str) -> bool:
    return bool(_FORMULA.match(text))


def translate_cell(document: Document, text: str, translate: Translate, where: str) -> str:
    if not _LETTER.search(text):
        return text
    # In HTML a line break is only a space, so lines with no more than a bold word or a link in them are plain text.
    if "<" in text and "```" not in text and any(not tag[1] or "\n" not in text for tag in _HTML.finditer(text)):
        try:
            warn_if_left_open(document, text, where)
            return rewrite_html(text, lambda unit, _: translate(unit, where))
        except Unreadable as error:
            raise Unreadable(f"The HTML in {where} cannot be read. {error}") from None
    return "".join(map(str, translate([text], where)))
