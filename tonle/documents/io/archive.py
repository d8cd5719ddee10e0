"""Zip archives of XML parts, as Office, ODF and EPUB files are. An entry's name is only ever a key, never a path."""

import zlib
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import BinaryIO
from urllib.parse import unquote
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from lxml import etree

from tonle.documents.document import Document
from tonle.errors import TooLarge, Unreadable

Element = etree._Element
MOST_ENTRIES = 50_000
_BLOCK = 1 << 20
_DAMAGE = (BadZipFile, zlib.error, EOFError, NotImplementedError, ValueError, OSError)
_ODF_MANIFEST, _CONTENT_TYPES = "META-INF/manifest.xml", "[Content_Types].xml"
_EPUB_ENCRYPTION, _FONTS = "META-INF/encryption.xml", (".otf", ".ttf", ".ttc", ".woff", ".woff2")
_FONT_MASKS = ("http://www.idpf.org/2008/embedding", "http://ns.adobe.com/pdf/enc#RC")


class Archive:
    def __init__(self, document: Document, file: ZipFile) -> None:
        self.document, self._file, self.names = document, file, file.namelist()

    def check(self) -> None:
        name, entries, limit = self.document.name, self._file.infolist(), self.document.limits.max_unpacked_bytes
        locked = Unreadable(f"{name} is password-protected. Remove the password and send it again.")
        if len(entries) > MOST_ENTRIES:
            raise TooLarge(f"{name} has more than {MOST_ENTRIES} parts. Split it.")
        if any(entry.flag_bits & 1 for entry in entries):
            raise locked
        # zipfile stops at an entry's declared size, but only for these two methods does it unpack a little at a time.
        if any(entry.compress_type not in (ZIP_STORED, ZIP_DEFLATED) for entry in entries):
            raise unreadable(self.document, "it is compressed in a way that documents are not")
        if sum(entry.file_size for entry in entries) > limit:
            raise TooLarge(f"{name} unpacks to more than the limit of {limit} bytes. Split it, or shrink its images.")
        for part, count in Counter(self.names).items():
            if count > 1:
                raise unreadable(self.document, f"it has {count} parts named {part[:100]}")
        if _ODF_MANIFEST in self.names and b"encryption-data" in next(self.blocks(_ODF_MANIFEST), b""):
            raise locked
        for item in self.parse(_EPUB_ENCRYPTION).iter("{*}EncryptedData") if _EPUB_ENCRYPTION in self.names else ():
            masked = any(each.get("Algorithm") in _FONT_MASKS for each in item.iterchildren("{*}EncryptionMethod"))
            font = any(each.get("URI", "").lower().endswith(_FONTS) for each in item.iter("{*}CipherReference"))
            if not masked and not font:
                raise Unreadable(f"{name} is protected by DRM. Ask its publisher for a copy without it.")

    def blocks(self, part: str) -> Iterator[bytes]:
        try:
            with self._file.open(part) as file:
                while block := file.read(_BLOCK):
                    yield block
        except (KeyError, *_DAMAGE) as error:
            raise unreadable(self.document, f"its part {part[:100]} is missing or damaged") from error

    def parse(self, part: str) -> Element:
        return parse_xml(self.document, b"".join(self.blocks(part)), part[:100])

    def content_types(self) -> dict[str, str]:
        """What each part of an Office file is."""
        listed = {
            unquote(entry.get("PartName") or entry.get("Extension") or "").lower(): entry.get("ContentType", "")
            for entry in self.parse(_CONTENT_TYPES).iterchildren("{*}*")
        }
        return {
            part: listed.get("/" + unquote(part).lower()) or listed.get(part.rpartition(".")[2].lower(), "")
            for part in self.names
        }

    def edited(self, part: str, edit: Callable[[Element], object]) -> bytes | None:
        """An XML part after `edit` has had its root, or None if that changed nothing."""
        tree = self.parse(part).getroottree()
        if self.document.collecting:
            edit(tree.getroot())
            return None
        before = etree.tostring(tree, encoding="UTF-8")
        edit(tree.getroot())
        if etree.tostring(tree, encoding="UTF-8") == before:
            return None
        return etree.tostring(tree, encoding="UTF-8", xml_declaration=True, standalone=True)

    def rewrite(self, out: BinaryIO, replacement: Callable[[str], bytes | None]) -> None:
        """Write each part's replacement, or a copy if it has none. Collecting reads them too, to find damage early."""
        with ZipFile(out, "w") as result:
            for entry in self._file.infolist():
                content = replacement(entry.filename)
                copy = ZipInfo(entry.filename, entry.date_time)
                copy.compress_type = ZIP_STORED if self.document.collecting else entry.compress_type
                copy.create_system, copy.external_attr = entry.create_system, entry.external_attr
                copy.file_size = entry.file_size if content is None else len(content)
                with result.open(copy, "w") as file:
                    file.writelines(self.blocks(entry.filename) if content is None else [content])


@contextmanager
def open_archive(document: Document) -> Iterator[Archive]:
    with document.path.open("rb") as source:
        try:
            archive = Archive(document, ZipFile(source))
        except _DAMAGE as error:
            raise unreadable(document, "it is cut short, or is not the kind of file that its name says") from error
        archive.check()
        yield archive


def check_archive(document: Document) -> None:
    with open_archive(document):
        pass


def parse_xml(document: Document, data: bytes, part: str) -> Element:
    parser = etree.XMLParser(resolve_entities=False, no_network=True, load_dtd=False, strip_cdata=False)
    try:
        root = etree.fromstring(data, parser)
    except etree.XMLSyntaxError as error:
        cause = "nests more than 256 levels deep" if "depth" in str(error) else "is not well-formed XML"
        raise unreadable(document, f"{part} {cause} at line {error.lineno}") from error
    if (doctype := root.getroottree().docinfo.internalDTD) is not None and doctype.entities():  # type: ignore[union-attr]
        raise unreadable(document, f"{part} declares XML entities, which are not allowed")
    return root


def unreadable(document: Document, cause: str) -> Unreadable:
    return Unreadable(f"{document.name} cannot be read: {cause}. Save it again from the program that made it.")
