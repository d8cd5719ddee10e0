"""Refusing a name for a result that says it is in another format. A result keeps its file's."""

from pathlib import Path

from tonle.documents.conversions import DOCX
from tonle.documents.folders.projects import OTHER_ARCHIVES, OTHER_DOCUMENTS
from tonle.documents.formats import COMPRESSIONS, FORMATS, MARKDOWN, suffix_of
from tonle.errors import BadRequest

_JSON = (".json", ".arb", ".xcstrings")
_XML = (".xml", ".resx", ".resw", ".stringsdict", ".xliff", ".xlf", ".sdlxliff", ".mqxliff", ".mxliff")
_ARROW = (".arrow", ".feather", ".ipc", ".arrows")
# A file with one suffix of such a group may be given any other.
_ALIKE = (MARKDOWN, _JSON, _XML, (".html", ".htm", ".xhtml", ".xml"), _ARROW)
_JSON_LINES = (".jsonl", ".ndjson")
_ARCHIVES = OTHER_ARCHIVES | {".zip"}
# Types that are no plain text: Tonle's own, and by judgement those that users may ask for.
_BINARY = _ARCHIVES | {".doc", ".docm", ".rtf", ".pages", ".xls", ".xlsm", ".ods", ".ppt", ".pptm", ".odp"}
_BINARY |= {".parquet", *_ARROW, ".orc", ".avro", ".sqlite", ".mo", ".mobi", ".png", ".jpg", ".jpeg"}
_BINARY |= {suffix for suffix, found in FORMATS.items() if found.archive or found.is_pdf}
_KNOWN = _BINARY | OTHER_DOCUMENTS | FORMATS.keys() | {".tmx", ".toml"}


def check_result_name(name: str, result: Path) -> None:
    """Refuse a result that no program could open by its suffix. One with an unknown suffix, or none, says nothing."""
    own, own_compression = _types_in(name)
    wanted, compression = _types_in(result.name)
    if own not in FORMATS or not (compression or wanted in _KNOWN):  # a job says what is wrong with an unknown type
        return
    if compression != own_compression or not _is_true_of(own, wanted):
        also = " or .docx" if own == ".pdf" else ""
        raise BadRequest(
            f"{result.name} would not be what its name says, since a translation keeps its file's format and "
            f"compression. End the name with {own}{own_compression}{also}, and convert the result afterwards."
        )


def check_folder_name(folder: Path) -> None:
    """Refuse an archive's name for a new folder of results. Names such as out.parquet are usual for folders."""
    if folder.suffix.lower() in _ARCHIVES and not folder.is_dir():
        raise BadRequest(
            f"{folder.name} would be a folder, and no archive. Give a folder's name, and pack it afterwards."
        )


def _types_in(name: str) -> tuple[str, str]:
    """The suffix of a name's format, and that of its compression."""
    suffix = suffix_of(name).lower()
    compression = next((each for each in COMPRESSIONS if suffix.endswith(each)), "")
    own = suffix.removesuffix(compression)
    return (".jsonl" if own == ".json" and compression else own), compression


def _is_true_of(own: str, wanted: str) -> bool:
    if wanted not in _KNOWN or FORMATS.get(wanted) == FORMATS[own]:
        return True
    if ".txt" in (own, wanted):  # standard input is .txt, whatever text it holds
        return _BINARY.isdisjoint((own, wanted))
    if own in _JSON_LINES:
        return wanted == ".json"  # as Spark names them
    if wanted == ".zip":
        return FORMATS[own].archive
    return (own, wanted) == (".pdf", f".{DOCX}") or any(own in alike and wanted in alike for alike in _ALIKE)
