"""Reads a glossary's file, which is a text file or a workbook. A server runs it as a child with a memory cap."""

from collections.abc import Iterator
from pathlib import PurePath

import msgspec

from tonle.documents import formats
from tonle.documents.document import Document
from tonle.documents.io.text_files import open_text
from tonle.documents.sandbox.capped import answer, capped, read_request
from tonle.errors import BadRequest, TooLarge
from tonle.glossary.importing import TermTable, read_table, read_text
from tonle.glossary.plausibility import check_language
from tonle.glossary.spelling import spell_term
from tonle.glossary.uploads import MOST_BYTES, GlossaryRequest, UploadedGlossary
from tonle.warning_list import WarningList

_OTHER_TERMBASES = (".tbx", ".tmx", ".xml", ".json", ".sdltb")
_START_BYTES = 64  # enough for a signature, or a byte order mark and some blank lines
_BINARY = (b"PK\x03\x04", b"\x1f\x8b", b"%PDF-", b"\xd0\xcf\x11\xe0")  # how zip, gzip, PDF and old Office files start


def read_glossary(request: GlossaryRequest) -> UploadedGlossary:
    """Read it for the languages that are given. If those are a guess, the file's own win."""
    source = None if request.source == "auto" else request.source
    try:
        table = _read(request.document, source, request.target)
    except BadRequest:
        if not request.is_guess:
            raise
        table = _read(request.document, None, None)
        if not table.target:  # or it would be used for every language
            raise
    if request.is_guess and table.target and not table.names_target:
        check_language(table.entries, table.target)
    glossary = UploadedGlossary(
        table.entries, [*request.document.warnings, *table.warnings], table.source, table.target
    )
    if len(msgspec.json.encode(glossary)) > 2 * MOST_BYTES:  # text can take twice its file's bytes in UTF-8
        raise TooLarge(f"{request.document.name} has too many terms for one glossary. Split it.")
    return glossary


def _read(document: Document, source: str | None, target: str | None) -> TermTable:
    columns = (document.columns[0], document.columns[1]) if document.columns else None
    suffix = PurePath(document.name).suffix.lower()
    if suffix == ".xlsx":
        formats.check_at_a_glance(document)
        return _read_workbook(document, source, target, columns)
    with document.path.open("rb") as raw:
        start = raw.read(_START_BYTES)
    is_termbase = suffix in _OTHER_TERMBASES and start.lstrip(b"\xef\xbb\xbf \r\n").startswith((b"<", b"{", b"["))
    if start.startswith(_BINARY) or is_termbase:
        raise BadRequest(f"{document.name} is of a type that cannot be a glossary. Save it as .xlsx, .csv or .tsv.")
    with open_text(document) as file:
        text = file.read()
    return read_text(text, source, target, columns)


def _read_workbook(
    document: Document, source: str | None, target: str | None, columns: tuple[str, str] | None
) -> TermTable:
    """The terms of all sheets with the first one's languages. Beside a sheet with a header, one without is notes."""
    sheets = list(_read_sheets(document, source, target, columns))
    tables = [table for _, table in sheets if isinstance(table, TermTable)]
    if not tables:
        refusals = [refusal for _, refusal in sheets if isinstance(refusal, BadRequest)]
        raise refusals[0] if refusals else BadRequest(f"{document.name} is empty.")
    first = next((table for table in tables if table.has_header), tables[0])
    kept: dict[str, tuple[str, str]] = {}  # each term and its translation, by the term's spelling
    warnings = WarningList(summary="{count} more rows were skipped.")
    for name, table in sheets:
        if isinstance(table, BadRequest) or table.has_header != first.has_header:
            warnings.add(f"Sheet {name} was skipped: it has no columns that are headed as terms and translations.")
            continue
        if (table.source, table.target) != (first.source, first.target):
            warnings.add(f"Sheet {name} was skipped: it is for other languages.")
            continue
        for warning in table.warnings:
            warnings.add(f"Sheet {name}: {warning}")
        for term, translation in table.entries.items():
            _, earlier = kept.setdefault(spell_term(term), (term, translation))
            if earlier != translation:
                warnings.add(f"Sheet {name} translates {term!r} otherwise. An earlier {earlier[:200]!r} was kept.")
    return first._replace(entries=dict(kept.values()), warnings=warnings)


def _read_sheets(
    document: Document, source: str | None, target: str | None, columns: tuple[str, str] | None
) -> Iterator[tuple[str, TermTable | BadRequest]]:
    """Each sheet that is not empty, with its terms or why it has none."""
    from tonle.memory.files.workbook import sheets_of  # which text files need not import

    for name, lazy_rows in sheets_of(document):
        if rows := list(lazy_rows):
            titles = next((number - 1 for number, cells in rows if sum(map(bool, cells)) > 1), 0)
            try:
                yield name, read_table(rows, titles, source, target, columns, is_delimited=False)
            except BadRequest as refusal:
                yield name, refusal


def main() -> None:
    request = read_request(GlossaryRequest)
    with capped(request.document):
        answer(read_glossary(request))


if __name__ == "__main__":
    main()
