"""gettext catalogues. Fuzzy, obsolete and empty entries are no translations."""

from collections.abc import Iterator

from babel.messages.plurals import get_plural

from tonle.documents.catalogues import messages
from tonle.documents.catalogues.accelerators import ALL_MARKS
from tonle.documents.catalogues.po import counts_of_forms, header_fields
from tonle.documents.catalogues.po_entries import PoEntry, parse_lines
from tonle.documents.document import Document
from tonle.documents.io.text_files import open_text
from tonle.memory.files.matching_tags import have_same_placeholders
from tonle.memory.files.pairs import (
    Languages,
    Pair,
    Reading,
    Side,
    Skipped,
    is_reversed,
    is_same_language,
    settle_languages,
    turned,
)
from tonle.text.numbers.digits import locale_of

_USUAL_SOURCE = "en"  # gettext has no field for it, as its messages are meant to be in English
_SCRIPTS = {"latin": "-Latn", "cyrillic": "-Cyrl"}  # gettext's variants, as in sr@latin


def read(document: Document, wanted: Languages) -> Reading:
    first = next(_entries(document), PoEntry())
    fields = header_fields(first) if _is_header(first) else {}
    code, _, variant = fields.get("Language", "").partition("@")
    language = code + _SCRIPTS.get(variant, "") if code else None
    stated = Languages(fields.get("X-Source-Language") or None, language)
    others = [code for code in wanted if code and not is_same_language(code, language)]
    if not stated.source and language and not others and not is_same_language(language, _USUAL_SOURCE):
        stated = Languages(_USUAL_SOURCE, language)
    source, target = settle_languages(document.name, stated, wanted)
    reverse = bool(is_reversed(stated, wanted))
    usual_rule = str(get_plural(locale_of(source if reverse else target)))
    counts = counts_of_forms(fields.get("Plural-Forms", "")) or counts_of_forms(usual_rule)
    pairs = (turned(pair, reverse) for entry in _entries(document) for pair in _pairs_of(entry, counts))
    return Reading(source, target, pairs)


def _entries(document: Document) -> Iterator[PoEntry]:
    with open_text(document) as file:
        entries = parse_lines((line.rstrip("\r\n") for line in file), document.name)
        yield from (entry for entry in entries if entry.texts)


def _is_header(entry: PoEntry) -> bool:
    return entry.key == (None, "")


def _pairs_of(entry: PoEntry, counts_by_form: list[list[int]]) -> Iterator[Pair | Skipped]:
    if _is_header(entry):
        return
    place = f"Line {entry.line}"
    if entry.obsolete:
        yield Skipped(place, "it is obsolete")
    elif "fuzzy" in entry.flags:
        yield Skipped(place, "it is fuzzy")
    else:
        for source, target in _texts_of(entry, counts_by_form):
            yield Pair(place, Side([source]), Side([target]), ALL_MARKS)


def _texts_of(entry: PoEntry, counts_by_form: list[list[int]]) -> Iterator[tuple[str, str]]:
    """Its sources with their translations. The singular gets the form for 1, and the plural that for most counts."""
    singular = entry.texts["msgid"]
    plural = entry.texts.get("msgid_plural")
    if plural is None:
        yield singular, entry.texts[entry.forms[0]]
        return
    forms = [(counts, entry.texts.get(f"msgstr[{index}]", "")) for index, counts in enumerate(counts_by_form)]
    for counts, text in forms:
        # "One file" is not translated by a form that is also for 21, and so shows the count.
        fits_singular = messages.plural_source(singular, plural, counts) == singular
        if 1 in counts and singular != plural and (fits_singular or have_same_placeholders(singular, text)):
            yield singular, text
    _, commonest = max(forms, key=lambda form: len(form[0]))
    yield plural, commonest
