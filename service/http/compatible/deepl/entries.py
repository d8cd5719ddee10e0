"""A dictionary's entries, as DeepL's clients send and read them."""

import io
from collections.abc import Iterable
from typing import Literal

from msgspec import Struct

from tonle.documents.io.delimited import records
from tonle.errors import BadRequest
from tonle.glossary.entries import EntryCollector, Terms, entry_fault
from tonle.languages import base_code
from tonle.options import Language
from tonle.tasks import interruptible


class DeepLDictionary(Struct, kw_only=True):
    source_lang: Language
    target_lang: Language
    entries: str
    entries_format: Literal["tsv", "csv"] = "tsv"


def as_tsv(entries: dict[str, str]) -> str:
    return "\n".join(map("\t".join, entries.items()))


def read_terms(new: DeepLDictionary) -> Terms:
    """Read the entries. A row for other languages is skipped, and a faulty or repeated one is refused."""
    collector = EntryCollector()
    source = base_code(new.source_lang)
    target = base_code(new.target_lang)
    skipped = 0
    for number, row in enumerate(interruptible(_rows(new)), 1):
        cells = [cell.strip() for cell in row]
        if not any(cells):
            continue
        if new.entries_format == "csv" and len(cells) == 4:  # a row may name its own pair of languages
            *cells, row_source, row_target = cells
            if _is_other_language(row_source, source) or _is_other_language(row_target, target):
                skipped += 1
                continue
        if len(cells) != 2:
            raise _invalid_row(number, "it is not one term and one translation")
        term, translation = cells
        if cause := entry_fault(term, translation):
            raise _invalid_row(number, cause)
        earlier = collector.add(number, term, translation)
        if earlier:
            raise _invalid_row(number, "its term is repeated")
    warnings = [f"Rows for other languages were skipped: {skipped}."] if skipped else []
    return Terms(collector.entries, warnings)


def _rows(new: DeepLDictionary) -> Iterable[list[str]]:
    """The cells of each row. Nothing is guessed here: there is no header, and TSV has no quoting."""
    lines = io.StringIO(new.entries.removeprefix("\ufeff"), newline="")
    if new.entries_format == "csv":
        return records(lines, ",")
    return (line.split("\t") for line in lines)


def _is_other_language(stated: str, wanted: str) -> bool:
    return bool(stated) and base_code(stated) != wanted


def _invalid_row(number: int, cause: str) -> BadRequest:
    return BadRequest(f"Row {number} of entries is invalid: {cause}. Correct it.")
