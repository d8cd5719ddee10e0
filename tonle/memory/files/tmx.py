"""TMX 1.1 to 1.4, in any number of languages."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import islice

from tonle.documents.document import Document
from tonle.documents.io.elements import XML_LANG, Element, name_of
from tonle.documents.tables.headings import normal_code
from tonle.errors import Unreadable
from tonle.languages import base_code
from tonle.memory.files.pairs import Languages, Pair, Reading, Skipped, is_same_language
from tonle.memory.files.tmx_codes import OWN_FORMAT, read_sides
from tonle.memory.files.xml_stream import stream_elements

_SAMPLED_UNITS = 5000  # from which the languages are learned, if they are left out. A judgement
_MOST_LANGUAGES_SHOWN = 30  # in an error: more than the European Union has
_MACHINE_AUTHOR = "MT!"  # the creationid by which Trados and others mark machine translation


def read(document: Document, wanted: Languages) -> Reading:
    source, target = wanted
    if not (source and target):
        source, target = _choose_languages(document, wanted)
    return Reading(source, target, _pairs(document, source, target))


def _choose_languages(document: Document, wanted: Languages) -> tuple[str, str]:
    """Fill in the languages that were left out, if the start of the file leaves no choice."""
    declared = None
    codes: dict[str, None] = {}
    for element in islice(stream_elements(document, "header", "tu"), _SAMPLED_UNITS):
        declared = declared or element.get("srclang")
        codes |= {base_code(code): None for code in map(_language_of, element.iterchildren("{*}tuv")) if code}
    source, target = wanted
    if not source and not is_same_language(declared, target):
        source = next((code for code in codes if is_same_language(code, declared)), None)
    others = [code for code in codes if not is_same_language(code, source or target)]
    if len(others) == 1 and (source or target):
        return source or others[0], target or others[0]
    if source and target:
        return source, target
    listed = ", ".join(code[:20] for code in islice(codes, _MOST_LANGUAGES_SHOWN)) or "no language"
    raise Unreadable(f"{document.name} has text in {listed}. Give `source` and `target`.")


def _language_of(variant: Element) -> str | None:
    return variant.get(XML_LANG) or variant.get("lang")


def _pairs(document: Document, source: str, target: str) -> Iterator[Pair | Skipped]:
    for number, unit in enumerate(stream_elements(document, "tu"), 1):
        place = f"Unit {number} (line {unit.sourceline})"
        variants = list(unit)
        codes = tuple([_language_of(variant) if isinstance(variant.tag, str) else None for variant in variants])
        source_index, target_index = _choose_variants(codes, source, target)
        if source_index is None or target_index is None:
            listed = ", ".join(code[:20] for code in codes[:_MOST_LANGUAGES_SHOWN] if code) or "no language"
            yield Skipped(place, f"it has text in {listed}, and not in both {source} and {target}")
            continue
        source_segment = _segment_of(variants[source_index])
        target_segment = _segment_of(variants[target_index])
        if source_segment is None or target_segment is None:
            yield Skipped(place, "it lacks a <seg>")
        elif unit.get("creationid") == _MACHINE_AUTHOR and unit.get("changeid") in (None, _MACHINE_AUTHOR):
            yield Skipped(place, "it is a machine's translation")
        else:
            is_own = unit.get("o-tmf") == OWN_FORMAT
            source_side, target_side = read_sides(source_segment, target_segment, is_own)
            yield Pair(place, source_side, target_side, None, is_own, is_own)


@lru_cache(maxsize=256)
def _choose_variants(codes: tuple[str | None, ...], source: str, target: str) -> tuple[int | None, int | None]:
    """Which of a unit's children are the source and the translation. A region that was asked for is preferred."""

    def choose(wanted: str) -> int | None:
        same = [index for index, code in enumerate(codes) if is_same_language(code, wanted)]
        exact = [index for index in same if normal_code(codes[index] or "") == normal_code(wanted)]
        return next(iter(exact + same), None)

    return choose(source), choose(target)


def _segment_of(variant: Element) -> Element | None:
    for element in reversed(variant):  # it comes after any notes
        if element.tag == "seg" or name_of(element) == "seg":
            return element
    return None
