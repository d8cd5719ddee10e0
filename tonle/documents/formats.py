"""Which module reads which files, and the refusal of those that none can."""

from importlib import import_module
from pathlib import PurePath
from typing import BinaryIO, NamedTuple

from tonle.documents.document import Document
from tonle.errors import TooLarge, Unreadable
from tonle.text.units.unit import Translate


class Format(NamedTuple):
    module: str
    media_type: str
    streamed: bool = False
    archive: bool = False
    table: bool = False  # takes `columns`
    messages: bool = False  # takes `previous`


_OFFICE = "application/vnd.openxmlformats-officedocument."
FORMATS = {
    ".txt": Format("txt", "text/plain", streamed=True),
    ".html": Format("markup.html_file", "text/html"),
    ".htm": Format("markup.html_file", "text/html"),
    ".srt": Format("subtitles.subtitles", "application/x-subrip", streamed=True),
    ".vtt": Format("subtitles.subtitles", "text/vtt", streamed=True),
    ".csv": Format("tables.csv", "text/csv", streamed=True, table=True),
    ".tsv": Format("tables.csv", "text/tab-separated-values", streamed=True, table=True),
    ".jsonl": Format("tables.jsonl", "application/jsonl", streamed=True, table=True),
    ".ndjson": Format("tables.jsonl", "application/jsonl", streamed=True, table=True),
    ".docx": Format("office.word.docx", _OFFICE + "wordprocessingml.document", archive=True),
    ".pptx": Format("office.pptx", _OFFICE + "presentationml.presentation", archive=True),
    ".xlsx": Format("office.excel.xlsx", _OFFICE + "spreadsheetml.sheet", archive=True),
    ".odt": Format("office.odt.odt", "application/vnd.oasis.opendocument.text", archive=True),
    ".epub": Format("markup.epub", "application/epub+zip", archive=True),
    ".md": Format("markdown.markdown", "text/markdown"),
    ".markdown": Format("markdown.markdown", "text/markdown"),
    ".po": Format("catalogues.po", "text/x-gettext-translation", messages=True),
    ".pot": Format("catalogues.po", "text/x-gettext-translation", messages=True),
    ".xliff": Format("catalogues.xliff", "application/xliff+xml", messages=True),
    ".xlf": Format("catalogues.xliff", "application/xliff+xml", messages=True),
    ".json": Format("catalogues.json", "application/json", messages=True),
    ".xml": Format("markup.xml_file", "application/xml"),
}
_SAVE_AS = {
    ".doc": ".docx",
    ".rtf": ".docx",
    ".pages": ".docx",
    ".xls": ".xlsx",
    ".ods": ".xlsx",
    ".ppt": ".pptx",
    ".odp": ".pptx",
}
_COMPOUND_FILE = b"\xd0\xcf\x11\xe0"


def format_of(name: str) -> Format | None:
    return FORMATS.get(PurePath(name).suffix.lower())


def check(document: Document) -> Format:
    """Refuse what can be seen at a glance, so that an upload gets its answer at once."""
    name, suffix, found = document.name, PurePath(document.name).suffix.lower(), format_of(document.name)
    with document.path.open("rb") as file:
        start = file.read(8)
    if suffix == ".pdf" or start.startswith(b"%PDF-"):
        raise Unreadable(
            f"{name} is a PDF, which has no text flow to translate. Send its original, or export it as .docx."
        )
    if not found:
        remedy = f"Save it as {_SAVE_AS[suffix]}" if suffix in _SAVE_AS else f"Use one of {', '.join(FORMATS)}"
        remedy = remedy if suffix else f"If it is plain text, add .txt to its name. {remedy}"
        raise Unreadable(f"{name} is of a type that cannot be translated ({suffix or 'no extension'}). {remedy}.")
    if start.startswith(_COMPOUND_FILE):
        raise Unreadable(
            f"{name} is password-protected, or in an old binary Office format. "
            f"Remove the password and save it as {suffix}."
        )
    limit = document.limits.max_upload_bytes if found.streamed else document.limits.max_loaded_bytes
    if any(path and path.stat().st_size > limit for path in (document.path, document.previous)):
        raise TooLarge(f"{name} is larger than the limit of {limit} bytes for {suffix} files. Split it.")
    if (document.columns or document.beside) and not found.table:
        raise Unreadable(f"Only tables have columns, and {name} is not one. Leave `columns` and `beside` out.")
    if document.previous and not found.messages:
        raise Unreadable(f"`previous` is for message files, and {name} is not one. Leave it out.")
    if found.archive:
        import_module("tonle.documents.io.archive").check_archive(document)
    elif start.startswith(b"PK\x03\x04"):
        raise Unreadable(f"{name} is an archive or an Office file, not {suffix}. Give it its real extension.")
    return found


def rewrite(document: Document, out: BinaryIO, translate: Translate) -> None:
    found = format_of(document.name)
    assert found  # `check` came first
    import_module(f"tonle.documents.{found.module}").rewrite(document, out, translate)
