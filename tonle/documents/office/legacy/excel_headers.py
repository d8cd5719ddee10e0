"""Legacy Khmer fonts in a sheet's headers and footers, where a code such as &"Limon S1,Bold" sets the font."""

import re

from tonle.documents.document import Document
from tonle.documents.io.elements import Element
from tonle.documents.office.legacy.reading import KHMER_FONT, read_text, unicode_size
from tonle.text.khmer.legacy_fonts import legacy_family

_CODE_OR_TEXT = re.compile(r"""(?P<code> &"[^"]*" | &K.{6} | &[0-9]+[ ]? | &.? ) | [^&]+""", re.VERBOSE)
_FONT_CODE = re.compile('&"([^",]*)')
_SECTION_CODES = ("&L", "&C", "&R")  # each section starts in the workbook's font


def is_unreadable(header: Element) -> bool:
    """Whether a header still names a legacy font after it was read, and so must not be translated."""
    return any(map(legacy_family, _FONT_CODE.findall(header.text or "")))


def read_page_header(document: Document, header: Element) -> None:
    """Convert a header's Limon text. One that has text in another legacy font is left as it is."""
    font = ""
    parts = []
    for match in _CODE_OR_TEXT.finditer(header.text or ""):
        part = match[0]
        if not match["code"]:
            reading = read_text(document, font, part)
            if reading.kind == "unreadable":
                return
            part = reading.text
        elif part in _SECTION_CODES:
            font = ""
        elif part.startswith('&"'):
            name = part[2:-1].partition(",")[0]
            font = font if name == "-" else name
            if legacy_family(name):
                part = part.replace(name, KHMER_FONT)
        elif legacy_family(font) and (size := unicode_size(part[1:].strip())):
            part = f"&{round(size)}" + part.lstrip("&0123456789")
        parts.append(part)
    header.text = "".join(parts)
