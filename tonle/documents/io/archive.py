"""Zip archives of XML parts, as Office, ODF and EPUB files are. An entry's name is only ever a key, never a path."""

import zlib
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from io import BytesIO
from typing import BinaryIO
from urllib.parse import unquote
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from lxml import etree

from tonle.documents.document import Document
from tonle.documents.io.elements import Element
from tonle.errors import TooLarge, Unreadable

# A judgement: far more parts than a real document has. It bounds the work that is done for each one.
MOST_ENTRIES = 50_000
# A judgement: a part's name is the sender's own text, and this much of it keeps a message short.
LONGEST_SHOWN_NAME = 100
# Comments and processing instructions. A judgement: lxml takes quadratic time to write them, 2 s for 25,000.
_MOST_OUTSIDE_ROOT = 1000
BLOCK_BYTES = 1 << 20  # a judgement: little memory, and few reads
_ENCRYPTED_FLAG = 1  # bit 0 of a zip entry's general purpose flags
DAMAGE_ERRORS = (BadZipFile, zlib.error, EOFError, NotImplementedError, ValueError, OSError)
# zipfile stops at an entry's declared size, but only for these two methods does it unpack a little at a time.
METHODS = (ZIP_STORED, ZIP_DEFLATED)

_CONTENT_TYPES = "[Content_Types].xml"
_ODF_MANIFEST = "META-INF/manifest.xml"
_EPUB_ENCRYPTION = "META-INF/encryption.xml"
_LARGEST_ENCRYPTION_LIST = 2 << 20  # bytes. A judgement: a book without DRM lists its fonts, and this is thousands
_FONT_SUFFIXES = (".otf", ".ttf", ".ttc", ".woff", ".woff2")
_FONT_OBFUSCATIONS = ("http://www.idpf.org/2008/embedding", "http://ns.adobe.com/pdf/enc#RC")


class Archive:
    """An open zip file, whose parts are read one at a time. `open_archive` gives one that has been checked."""

    def __init__(self, document: Document, file: ZipFile) -> None:
        self.document = document
        self.names = file.namelist()
        self._file = file
        self._substitutes: dict[str, bytes] = {}

    def check(self) -> None:
        """Refuse an archive that is too large, locked or ambiguous."""
        self._check_entries()
        if _ODF_MANIFEST in self.names and b"encryption-data" in self.first_block(_ODF_MANIFEST):
            raise _password_protected(self.document)
        if _EPUB_ENCRYPTION in self.names:
            self._check_for_drm()

    def _check_for_drm(self) -> None:
        name = self.document.name
        if self._file.getinfo(_EPUB_ENCRYPTION).file_size > _LARGEST_ENCRYPTION_LIST:
            raise Unreadable(
                f"{name} is damaged, or protected by DRM: its {_EPUB_ENCRYPTION} is larger than the limit of "
                f"{_LARGEST_ENCRYPTION_LIST} bytes. Save it again, or ask its publisher for a copy without DRM."
            )
        encrypted = self.parse(_EPUB_ENCRYPTION).iter("{*}EncryptedData")
        if not all(map(_is_font, encrypted)):
            raise Unreadable(f"{name} is protected by DRM. Ask its publisher for a copy without it.")

    def _check_entries(self) -> None:
        """Check what the zip's directory says, without unpacking anything."""
        entries = self._file.infolist()
        check_directory(self.document, entries)
        if any(entry.compress_type not in METHODS for entry in entries):
            raise unreadable(self.document, "it is compressed in a way that documents are not")
        for part, count in Counter(self.names).items():
            if count > 1:
                raise unreadable(self.document, f"it has {count} parts named {part[:LONGEST_SHOWN_NAME]}")

    def substitute(self, part: str, content: bytes) -> None:
        """From now on, read and copy this content in place of the part's own."""
        self._substitutes[part] = content

    def blocks(self, part: str) -> Iterator[bytes]:
        """A part's content, unpacked a block at a time."""
        try:
            with BytesIO(self._substitutes[part]) if part in self._substitutes else self._file.open(part) as file:
                while block := file.read(BLOCK_BYTES):
                    yield block
        except (KeyError, *DAMAGE_ERRORS) as error:
            raise unreadable(self.document, f"its part {part[:LONGEST_SHOWN_NAME]} is missing or damaged") from error

    def first_block(self, part: str) -> bytes:
        """The start of a part's content, which is empty only if the part is."""
        return next(self.blocks(part), b"")

    def parse(self, part: str) -> Element:
        """The root of an XML part."""
        return parse_xml(self.document, b"".join(self.blocks(part)), part[:LONGEST_SHOWN_NAME])

    def content_types(self) -> dict[str, str]:
        """The content type of each part of an Office file, which lists them by name or else by extension."""
        listed = {}
        for entry in self.parse(_CONTENT_TYPES).iterchildren("{*}*"):
            name_or_extension = entry.get("PartName") or entry.get("Extension") or ""
            listed[unquote(name_or_extension).lower()] = entry.get("ContentType", "")
        types = {}
        for part in self.names:
            name = "/" + unquote(part).lower()
            extension = part.rpartition(".")[2].lower()
            types[part] = listed.get(name) or listed.get(extension, "")
        return types

    def edited(self, part: str, edit: Callable[[Element], object]) -> bytes | None:
        """Call `edit` on an XML part's root, and give the new content. None if nothing changed, or if collecting."""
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
        """Write the archive with each part's replacement, or with a copy of a part that has none.

        The parts are read even when collecting, to find damage early.
        """
        with ZipFile(out, "w") as result:
            for entry in self._file.infolist():
                content = replacement(entry.filename)
                copy = ZipInfo(entry.filename, entry.date_time)
                copy.compress_type = ZIP_STORED if self.document.collecting else entry.compress_type
                copy.create_system = entry.create_system
                copy.external_attr = entry.external_attr
                copy.file_size = entry.file_size if content is None else len(content)
                with result.open(copy, "w") as file:
                    file.writelines(self.blocks(entry.filename) if content is None else [content])


@contextmanager
def open_zip(document: Document) -> Iterator[ZipFile]:
    """Open the document as a zip file, of which nothing has been checked yet."""
    with document.path.open("rb") as source:
        try:
            file = ZipFile(source)
        except DAMAGE_ERRORS as error:
            raise unreadable(document, "it is cut short, or is not the kind of file that its name says") from error
        yield file


@contextmanager
def open_archive(document: Document) -> Iterator[Archive]:
    """Open the document as an archive, and check it."""
    with open_zip(document) as file:
        archive = Archive(document, file)
        archive.check()
        yield archive


def check_directory(document: Document, entries: list[ZipInfo]) -> None:
    """Refuse a zip file whose directory says that it is too large or locked."""
    name = document.name
    limit = document.limits.max_unpacked_bytes
    if len(entries) > MOST_ENTRIES:
        raise TooLarge(f"{name} has more than {MOST_ENTRIES} parts. Split it.")
    if any(entry.flag_bits & _ENCRYPTED_FLAG for entry in entries):
        raise _password_protected(document)
    if sum(entry.file_size for entry in entries) > limit:
        raise TooLarge(f"{name} unpacks to more than the limit of {limit} bytes. Split it, or shrink its images.")


def check_archive(document: Document) -> None:
    """Raise the error that opening the document would, if any."""
    with open_archive(document):
        pass


def parse_xml(document: Document, data: bytes, part: str) -> Element:
    """Parse untrusted XML, with no entities and nothing fetched. `part` is what an error calls it."""
    parser = etree.XMLParser(resolve_entities=False, no_network=True, load_dtd=False, strip_cdata=False)
    try:
        root = etree.fromstring(data, parser)
    except etree.XMLSyntaxError as error:
        # 256 is libxml2's own limit.
        cause = "nests more than 256 levels deep" if "depth" in str(error) else "is not well-formed XML"
        raise unreadable(document, f"{part} {cause} at line {error.lineno}") from error
    outside = [*root.itersiblings(preceding=True), *root.itersiblings()]
    if len(outside) > _MOST_OUTSIDE_ROOT:
        raise unreadable(document, f"{part} has more than {_MOST_OUTSIDE_ROOT} comments outside its root element")
    doctype = root.getroottree().docinfo.internalDTD
    if doctype is not None and doctype.entities():  # type: ignore[union-attr]
        raise unreadable(document, f"{part} declares XML entities, which are not allowed")
    return root


def unreadable(document: Document, cause: str) -> Unreadable:
    """The error for a damaged file. `cause` is a clause, such as "it is cut short"."""
    return Unreadable(f"{document.name} cannot be read: {cause}. Save it again from the program that made it.")


def _password_protected(document: Document) -> Unreadable:
    return Unreadable(f"{document.name} is password-protected. Remove the password and send it again.")


def _is_font(encrypted: Element) -> bool:
    """Whether something that an EPUB lists as encrypted is only a font, which books without DRM scramble too."""
    methods = encrypted.iterchildren("{*}EncryptionMethod")
    if any(method.get("Algorithm") in _FONT_OBFUSCATIONS for method in methods):
        return True
    references = encrypted.iter("{*}CipherReference")
    return any(reference.get("URI", "").lower().endswith(_FONT_SUFFIXES) for reference in references)
