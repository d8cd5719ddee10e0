"""The sheets of a workbook, as rows of text."""

from collections.abc import Iterator, Mapping

from tonle.documents.document import Document
from tonle.documents.io.archive import Archive, open_archive, unreadable
from tonle.documents.office.excel.new_cells import read_rows, shared_texts
from tonle.documents.office.relationships import Relationships
from tonle.glossary.header import GlossaryRow

_LONGEST_NAME = 31  # Excel's limit for a sheet


def sheets_of(document: Document) -> Iterator[tuple[str, Iterator[GlossaryRow]]]:
    """Each sheet's name, and its rows that are not empty."""
    with open_archive(document) as archive:
        parts = {kind.rpartition("spreadsheetml.")[2]: part for part, kind in archive.content_types().items()}
        main = parts.get("sheet.main+xml")
        if not main:
            raise unreadable(document, "it is not a workbook")
        shared = shared_texts(archive, parts.get("sharedStrings+xml"))
        for part, entry in Relationships(archive).listed(main, archive.parse(main), "{*}sheets/{*}sheet").items():
            yield repr(entry.get("name", "")[:_LONGEST_NAME]), _rows(archive, part, shared)


def _rows(archive: Archive, part: str, shared: Mapping[int, str]) -> Iterator[GlossaryRow]:
    try:
        for number, cells in read_rows(archive, part, shared):
            texts = [cells[column].text.strip() if column in cells else "" for column in range(1, max(cells) + 1)]
            if any(texts):
                yield number, texts
    except (ValueError, IndexError) as error:
        raise unreadable(archive.document, "the number of a row or string in it is wrong") from error
