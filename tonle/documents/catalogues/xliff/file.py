"""An XLIFF file as a tree, and back again as it was laid out."""

import re
from codecs import BOM_UTF8

from lxml import etree

from tonle.documents.catalogues import messages
from tonle.documents.document import Document
from tonle.documents.io.archive import parse_xml
from tonle.documents.io.elements import Element, name_of
from tonle.documents.markup.xml_file import declare_utf8
from tonle.errors import Unreadable

# An original that is embedded as base64. It may be longer than the 10 MB that libxml2 allows a text.
_EMBEDDED = re.compile(rb"(<internal-file\b[^<>]*+(?<!/)>)([\w+/=\s]++)(?=</internal-file>)")
# Trados writes references to control characters, such as &#x1E; for Word's non-breaking hyphen, though XML forbids
# them. In the tree, each is the character that far into a block of the last private use plane.
_TRADOS = b"sdl.com/FileTypes/SdlXliff"
_FORBIDDEN_REFERENCE = re.compile(rb"&#x(0?[0-8BCEF]|1[0-9A-F]);", re.IGNORECASE)
_FIRST_STAND_IN = 0x10FF00
CONTROL_STAND_INS = "[\U0010ff00-\U0010ff1f]"
_STAND_IN = re.compile(CONTROL_STAND_INS)
_DECLARATION = '<?xml version="1.0" encoding="UTF-8"?>\n'


class XliffFile:
    def __init__(self, document: Document) -> None:
        with document.path.open("rb") as file:
            self._has_bom = file.read(len(BOM_UTF8)) == BOM_UTF8
        data = declare_utf8(messages.read(document).lstrip()).encode()
        self._has_crlf = 0 < data.count(b"\r\n") == data.count(b"\n")
        self._is_trados = _TRADOS in data
        self._embedded: list[bytes] = []
        data = _EMBEDDED.sub(self._take_out, data)
        if self._is_trados:
            data = _FORBIDDEN_REFERENCE.sub(lambda match: b"&#%d;" % (_FIRST_STAND_IN + int(match[1], 16)), data)
        self.root = parse_xml(document, data, "it")
        if name_of(self.root) != "xliff" or self.root.find("{*}file") is None:
            raise Unreadable(f"{document.name} is not XLIFF: it has no <xliff> with a <file>. Export it as XLIFF.")

    def content(self) -> bytes:
        """The tree in UTF-8, with the source's line ends and byte order mark."""
        text = _DECLARATION + etree.tostring(self.root.getroottree(), encoding="unicode") + "\n"
        if self._has_crlf:
            text = text.replace("\n", "\r\n")
        if self._is_trados:
            text = _STAND_IN.sub(lambda match: f"&#x{ord(match[0]) - _FIRST_STAND_IN:X};", text)
        data = text.encode("utf-8-sig" if self._has_bom else "utf-8")
        originals = dict(enumerate(self._embedded))

        def put_back(match: re.Match[bytes]) -> bytes:
            return match[1] + originals.get(int(match[2]), match[2]) if match[2].isdigit() else match[0]

        return _EMBEDDED.sub(put_back, data) if originals else data

    def _take_out(self, match: re.Match[bytes]) -> bytes:
        self._embedded.append(match[2])
        return b"%s%d" % (match[1], len(self._embedded) - 1)


def is_version_2(root: Element) -> bool:
    return root.get("version", "").startswith("2")


def language_declarations(root: Element) -> list[tuple[Element, str]]:
    """The elements that declare the target language, each with the attribute that does."""
    if is_version_2(root):
        return [(root, "trgLang")]
    return [(file, "target-language") for file in root.iterchildren("{*}file")]
