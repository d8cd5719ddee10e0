"""Which module reads which files, and the refusal of those that none can."""

from dataclasses import replace
from importlib import import_module
from pathlib import PurePath
from types import ModuleType
from typing import BinaryIO, NamedTuple

from tonle.documents.document import Document
from tonle.documents.io.json_rows import START_BYTES, count_rows
from tonle.errors import TooLarge, Unreadable
from tonle.text.units.unit import Translate


class Format(NamedTuple):
    module: str  # within tonle.documents. It is imported on first use
    media_type: str
    streamed: bool = False  # is never held in memory whole, so it may be as large as any upload
    archive: bool = False  # is a ZIP file
    table: bool = False  # takes `columns`
    messages: bool = False  # takes `previous`
    wrapper: bool = False  # holds files of other formats. Its module has `check(document)`
    endings: tuple[bytes, ...] = ()  # one of which a whole file ends with
    dialects: tuple["Format", ...] = ()  # with the same suffix. Each one's module has `recognizes(document)`

    @property
    def is_shard(self) -> bool:
        """Whether it is a table of any length, such as datasets are cut into."""
        return self.table and self.streamed and not self.archive

    @property
    def may_be_messages(self) -> bool:
        return self.messages or any(dialect.messages for dialect in self.dialects)

    @property
    def is_pdf(self) -> bool:
        return self.media_type == "application/pdf"


MARKDOWN = (".md", ".markdown", ".mdx")
_OFFICE = "application/vnd.openxmlformats-officedocument."
_WORKBOOK = _OFFICE + "spreadsheetml.sheet"
_WORKBOOK_FORM = Format("forms.xlsx", _WORKBOOK, archive=True, table=True)
_TEXT_FORM = Format("forms.csv", "text/csv", table=True)
_ANDROID = Format("catalogues.keyed.xml.android", "application/xml", messages=True)
_XML_VOCABULARIES = Format("markup.xml_vocabularies", "application/xml")
_PDF_AS_DOCX = Format("pdf.docx.docx", _OFFICE + "wordprocessingml.document")
# A line for each format, after its suffixes. A suffix with a media type of its own has a line of its own.
_FORMATS_BY_SUFFIXES = {
    ".txt": Format("txt", "text/plain", streamed=True),
    ".html .htm": Format("markup.html_file", "text/html"),
    ".srt": Format("subtitles.subtitles", "application/x-subrip", streamed=True),
    ".vtt": Format("subtitles.subtitles", "text/vtt", streamed=True),
    ".csv": Format("tables.csv", "text/csv", streamed=True, table=True, dialects=(_TEXT_FORM,)),
    ".tsv": Format("tables.csv", "text/tab-separated-values", streamed=True, table=True, dialects=(_TEXT_FORM,)),
    ".jsonl .ndjson": Format("tables.nested.jsonl", "application/jsonl", streamed=True, table=True),
    ".parquet": Format(
        "tables.nested.parquet", "application/vnd.apache.parquet", streamed=True, table=True, endings=(b"PAR1", b"PARE")
    ),
    ".arrow .feather .ipc": Format("tables.nested.ipc", "application/vnd.apache.arrow.file", streamed=True, table=True),
    ".arrows": Format("tables.nested.ipc", "application/vnd.apache.arrow.stream", streamed=True, table=True),
    ".docx": Format("office.word.docx", _OFFICE + "wordprocessingml.document", archive=True),
    ".pptx": Format("office.pptx", _OFFICE + "presentationml.presentation", archive=True),
    ".xlsx": Format("office.excel.xlsx", _WORKBOOK, archive=True, table=True, dialects=(_WORKBOOK_FORM,)),
    ".odt": Format("office.odt.odt", "application/vnd.oasis.opendocument.text", archive=True),
    ".epub": Format("markup.epub", "application/epub+zip", archive=True),
    ".pdf": Format("pdf.pdf", "application/pdf"),
    ".md .markdown": Format("markdown.markdown", "text/markdown"),
    ".mdx": Format("markdown.markdown", "text/mdx"),
    ".po .pot": Format("catalogues.po", "text/x-gettext-translation", messages=True),
    ".xliff .xlf": Format("catalogues.xliff.xliff", "application/xliff+xml", messages=True),
    ".sdlxliff .mqxliff .mxliff": Format("catalogues.xliff.xliff", "application/xliff+xml", messages=True),
    ".arb": Format("catalogues.keyed.arb", "application/json", messages=True),
    ".properties": Format("catalogues.keyed.properties", "text/x-java-properties", messages=True),
    ".strings": Format("catalogues.keyed.strings", "text/plain", messages=True),
    ".xcstrings": Format("catalogues.keyed.xcstrings", "application/json", messages=True),
    ".yml .yaml": Format("catalogues.keyed.yaml.locale", "application/yaml", messages=True),
    ".json": Format("catalogues.keyed.json", "application/json", messages=True),
    ".resx .resw": Format("catalogues.keyed.xml.resx", "application/xml", messages=True),
    ".stringsdict": Format("catalogues.keyed.xml.stringsdict", "application/xml", messages=True),
    ".xml": Format("markup.xml_file", "application/xml", dialects=(_ANDROID, _XML_VOCABULARIES)),
    ".zip": Format("wrappers.zipped", "application/zip", streamed=True, archive=True, table=True, wrapper=True),
}
FORMATS = {suffix: found for suffixes, found in _FORMATS_BY_SUFFIXES.items() for suffix in suffixes.split()}

COMPRESSIONS = {".gz": "application/gzip", ".zst": "application/zstd"}
# What may be compressed. Corpora name their JSON Lines .json.gz.
_COMPRESSIBLE = {suffix: found for suffix, found in FORMATS.items() if found.streamed and not found.archive}
_COMPRESSIBLE[".json"] = FORMATS[".jsonl"]
COMPRESSED_FORMATS = {
    suffix + compression: Format("wrappers.compressed", media_type, streamed=True, table=found.table, wrapper=True)
    for suffix, found in _COMPRESSIBLE.items()
    for compression, media_type in COMPRESSIONS.items()
}
ALL_FORMATS = FORMATS | COMPRESSED_FORMATS

# What to save a file as, where its own format cannot be read.
_SAVE_AS = {
    ".doc": ".docx",
    ".rtf": ".docx",
    ".pages": ".docx",
    ".xls": ".xlsx",
    ".ods": ".xlsx",
    ".ppt": ".pptx",
    ".odp": ".pptx",
}

# The bytes that files of each kind start with.
_PDF = b"%PDF-"
_ZIP = b"PK\x03\x04"
_COMPOUND_FILE = b"\xd0\xcf\x11\xe0"  # Microsoft's container for .doc, .xls and .ppt, and for any encrypted Office file
_COMPRESSED = {".gz": b"\x1f\x8b\x08", ".zst": b"\x28\xb5\x2f\xfd"}
_SIGNATURE_LENGTH = max(map(len, (_PDF, _ZIP, _COMPOUND_FILE)))


def format_of(name: str) -> Format | None:
    """The format that a file's name says it has, or None if no format has its suffix."""
    return ALL_FORMATS.get(_suffix(name))


def format_in(document: Document) -> Format | None:
    """The format that a file's name says it has, unless it is JSON Lines that are named .json."""
    if _suffix(document.name) == ".json" and is_json_lines(document):
        return FORMATS[".jsonl"]
    return format_of(document.name)


def is_json_lines(document: Document, start_bytes: int = START_BYTES) -> bool:
    """A file of one line is JSON too. It is taken for a table if it has a table's options, and so is an empty one."""
    with document.path.open("rb") as file:
        rows = count_rows(file.read(start_bytes))
    return rows == "several" or (rows is not None and has_table_options(document))


def suffix_of(name: str) -> str:
    """The end of a name that tells the file's type, as it is written: .docx, or .jsonl.gz."""
    path = PurePath(name)
    if path.suffix.lower() in COMPRESSIONS:
        return PurePath(path.stem).suffix + path.suffix
    return path.suffix


def check(document: Document) -> Format:
    """Give the document's format, or refuse it. This opens an archive, so a server calls it only in the sandbox."""
    found = check_at_a_glance(document)
    if found.wrapper:
        module_of(found).check(document)
    elif found.archive:
        import_module("tonle.documents.io.archive").check_archive(document)
    elif found.is_pdf:
        import_module("tonle.documents.pdf.file").check_pdf(document)
    return found


def check_at_a_glance(document: Document) -> Format:
    """Give the document's format, or refuse it for its name, size, or first or last bytes. Nothing is parsed."""
    name = document.name
    suffix = _suffix(name)
    with document.path.open("rb") as file:
        start = file.read(_SIGNATURE_LENGTH)
    if start.startswith(_PDF) and suffix != ".pdf":
        raise Unreadable(f"{name} is a PDF. Give it the extension .pdf.")
    found = format_in(document)
    if not found:
        raise _unknown_type(name, suffix)
    if start.startswith(_COMPOUND_FILE):
        raise Unreadable(
            f"{name} is password-protected, or in an old binary Office format. "
            f"Remove the password and save it as {suffix}."
        )
    _check_size(document, found)
    _check_options(document, found)
    if start.startswith(_ZIP) and not found.archive:
        raise Unreadable(f"{name} is an archive or an Office file, not {suffix}. Give it its real extension.")
    _check_compression(name, start)
    _check_ending(document, found)
    return found


def rewrite(document: Document, out: BinaryIO, translate: Translate) -> None:
    """Write the document to `out`, with each of its units passed through `translate`."""
    found = recognize(document)
    if document.previous and not found.messages:
        raise _takes_no_previous(document)
    if found.is_pdf and document.output_format:
        found = _PDF_AS_DOCX
    module_of(found).rewrite(document, out, translate)


def recognize(document: Document) -> Format:
    """The format of a checked document, or the dialect of it that its content shows. This parses the file."""
    found = format_in(document)
    assert found  # `check` came first
    return next((dialect for dialect in found.dialects if module_of(dialect).recognizes(document)), found)


def module_of(found: Format) -> ModuleType:
    return import_module(f"tonle.documents.{found.module}")


def has_table_options(document: Document) -> bool:
    return without_table_options(document) != document


def without_table_options(document: Document) -> Document:
    return replace(document, columns=[], beside=False, optional_columns=False, confidence=False)


def _suffix(name: str) -> str:
    return suffix_of(name).lower()


def _unknown_type(name: str, suffix: str) -> Unreadable:
    remedy = f"Save it as {_SAVE_AS[suffix]}" if suffix in _SAVE_AS else f"Use one of {', '.join(FORMATS)}"
    if suffix.endswith(tuple(COMPRESSIONS)):
        remedy = f"Unpack it. Only these may be compressed, with a name such as a.txt.gz: {', '.join(_COMPRESSIBLE)}"
    if not suffix:
        remedy = f"If it is plain text, add .txt to its name. {remedy}"
    return Unreadable(f"{name} is of a type that cannot be translated ({suffix or 'no extension'}). {remedy}.")


def _check_compression(name: str, start: bytes) -> None:
    for compression, signature in _COMPRESSED.items():
        if start.startswith(signature) and not name.lower().endswith(compression):
            raise Unreadable(f"{name} is compressed as {compression}. Unpack it, or end its name with {compression}.")


def _check_ending(document: Document, found: Format) -> None:
    if not found.endings:
        return
    with document.path.open("rb") as file:
        file.seek(max(document.path.stat().st_size - max(map(len, found.endings)), 0))
        if not file.read().endswith(found.endings):
            suffix = _suffix(document.name)
            raise Unreadable(f"{document.name} is damaged, cut short or not {suffix}. Download it or write it again.")


def _check_size(document: Document, found: Format) -> None:
    limit = document.limits.max_upload_bytes if found.streamed else document.limits.max_loaded_bytes
    for path in (document.path, document.previous):
        if path and path.stat().st_size > limit:
            suffix = _suffix(document.name)
            raise TooLarge(f"{document.name} is larger than the limit of {limit} bytes for {suffix} files. Split it.")


def _check_options(document: Document, found: Format) -> None:
    name = document.name
    if (document.columns or document.beside) and not found.table:
        raise Unreadable(f"Only tables have columns, and {name} is not one. Leave `columns` and `beside` out.")
    if document.confidence and (not found.table or found.media_type == _WORKBOOK):
        raise takes_no_confidence(document)
    if document.previous and not found.may_be_messages:
        raise _takes_no_previous(document)


def _takes_no_previous(document: Document) -> Unreadable:
    return Unreadable(f"`previous` is for message files, and {document.name} is not one. Leave it out.")


def takes_no_confidence(document: Document) -> Unreadable:
    return Unreadable(
        f"`confidence` adds a column to data in CSV, TSV, JSON Lines, Parquet or Arrow, which {document.name} is not. "
        "Leave it out."
    )
