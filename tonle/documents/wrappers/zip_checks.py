"""The ZIPs that are refused as a whole. Above all, no result may write outside its folder when it is extracted."""

import re
import unicodedata
from zipfile import ZipFile

from tonle.documents.document import Document
from tonle.documents.io.archive import LONGEST_SHOWN_NAME, check_directory, unreadable
from tonle.documents.wrappers.zip_entries import Entry
from tonle.errors import Unreadable

_SEPARATOR = re.compile(r"[/\\]")  # Windows takes either
_ROOT = re.compile(r"[/\\]|[A-Za-z]:")  # /etc, \Windows or C:
_LONGEST_PATH = 4096  # bytes: Linux's PATH_MAX
_MOST_LEVELS = 64  # of folders. A judgement: far more than real ones have. The work on a path grows with their square
_SIGNS_OF_DOCUMENT = (
    {"[Content_Types].xml", "_rels/.rels"},
    {"mimetype", "content.xml"},
    {"mimetype", "META-INF/container.xml"},
)


def checked_entries(document: Document, file: ZipFile) -> list[Entry]:
    """The entries of a ZIP that is not too large, locked or unsafe."""
    check_directory(document, file.infolist())
    if sum(info.compress_size for info in file.infolist()) > document.path.stat().st_size:
        raise unreadable(document, "its entries overlap, or are longer than it is")
    names = set(file.namelist())
    if any(signs <= names for signs in _SIGNS_OF_DOCUMENT):
        raise Unreadable(f"{document.name} is one document, such as a .docx or an .epub. Give it its real extension.")
    entries = [Entry(file, info) for info in file.infolist()]
    _check_names(document, entries)
    return entries


def parts_of(name: str) -> list[str]:
    return [part for part in _SEPARATOR.split(name) if part not in ("", ".")]


def shown(name: str) -> str:
    """A name that is short enough for a message, and cannot garble a terminal."""
    if len(name) > LONGEST_SHOWN_NAME:
        name = "…" + name[-LONGEST_SHOWN_NAME:]
    return printable(name)


def printable(text: str) -> str:
    return "".join("\ufffd" if unicodedata.category(character) == "Cc" else character for character in text)


def _check_names(document: Document, entries: list[Entry]) -> None:
    named = [(name, entry) for entry in entries for name in entry.all_names()]
    links = {_place(name): entry for name, entry in named if entry.is_link}
    for name, entry in named:
        place = _place(name)
        if len(place) > _MOST_LEVELS:
            raise _refusal(document, name, f"is more than {_MOST_LEVELS} folders deep")
        if _leads_out(name):
            raise _refusal(document, name, "would be extracted outside its folder")
        if entry.is_link and _link_leads_out(name, entry):
            raise _refusal(document, name, "is a link that leads out of its folder")
        if links and any(links.get(place[:depth], entry) is not entry for depth in range(len(place) + 1)):
            raise _refusal(document, name, "would be extracted through a link")


def _place(name: str) -> tuple[str, ...]:
    """A value that is equal for names which some file system takes for the same."""
    return tuple(parts_of(unicodedata.normalize("NFC", name).casefold()))


def _leads_out(name: str) -> bool:
    if name == "/":  # the folder itself, which some services list
        return False
    goes_up = any(part.rstrip(" ") == ".." for part in parts_of(name))  # Windows drops the spaces
    return goes_up or "\0" in name or bool(_ROOT.match(name))


def _link_leads_out(name: str, link: Entry) -> bool:
    target = link.start(_LONGEST_PATH).decode(errors="replace")
    if not target or _ROOT.match(target):
        return True
    steps = parts_of(target)
    steps_up = steps.count("..")
    # After a step down, which may be into another link, nobody can say where a step up leads.
    return steps_up >= len(parts_of(name)) or ".." in steps[steps_up:]


def _refusal(document: Document, name: str, fault: str) -> Unreadable:
    return Unreadable(f"In {document.name}, {shown(name)} {fault}. Make the ZIP again without it.")
