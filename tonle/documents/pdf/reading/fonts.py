"""A font of the file: how its strings are cut into codes, and each code's text and width."""

import atexit
import ctypes
import re
import statistics
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from typing import Any

import pikepdf

from tonle.documents.pdf.model import UNKNOWN
from tonle.documents.pdf.reading.encodings import CMap, name_of, simple_encoding, texts_from_program

_SUBSET_PREFIX = re.compile(r"^(?:[A-Z]{6}\+)+")
_BOLD = re.compile(r"(?i:bold|black|heavy|demi|-medi(?:ital)?$)|[-.]Bd|^(?:CM|SF|EC)(?:SS)?B|^SFSX|\.BI?$|T[BZ]I?$")
_ITALIC = re.compile(r"(?i:ital|obli|slant)|It$|^(?:CM|SF|EC)(?:BX)?(?:TI|SL)|\.B?I$")
_MONOSPACED = re.compile(
    r"(?i:mono(?!type)|courier|consol|menlo|monaco|typewriter|(?<!uni)code|NimbusMon)|^(?:CM|SF|EC)\w?\w?TT|^t?xtt"
)
_MATHEMATICS = re.compile(
    r"^(?:CMMI|CMB?SY|CMEX|MSAM|MSBM|EU[FSRE]|RSFS|MTMI|MTSY|MTEX|r?[tp]x(?:mi|sy|ex))|Math", re.I
)
_DINGBATS = re.compile(r"symbol|dingbat|wingding|webding|awesome|icons", re.I)
_SANS = re.compile(
    r"(?i:sans|arial|helvet|calibri|verdana|tahoma|segoe|gothic|roboto|myriad|frutiger|univers|aptos|SanL)|^(?:CM|SF)SS"
)
_SERIF = re.compile(
    r"(?i:times|serif|roman|georgia|garamond|cambria|minion|palat|antiqua|bookman|century|baskerv|caslon|charter|melior"
    r"|libertin|schoolb|NimbusRom|Palladio|utopia|stix|tinos)|^(?:CM|SF|EC)[A-Z]+\d"
)
# The bits of a font descriptor's /Flags.
_SERIF_FLAG = 2
_ITALIC_FLAG = 64
_BOLD_WEIGHT = 600  # semibold, in CSS and OpenType

# Python's codecs for the predefined CMaps, by a part of their names.
_CODECS = {"UCS2": "utf-16-be", "UTF16": "utf-16-be", "RKSJ": "cp932", "GB": "gbk", "B5": "cp950", "KSC": "cp949"}
_LIGATURES = {code: unicodedata.normalize("NFKC", chr(code)) for code in range(0xFB00, 0xFB07)}
_SPACES = dict.fromkeys(map(ord, "\t\r\n\xa0\u2002\u2003\u2009"), " ")
_NO_TEXT = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


def clean(text: str) -> str:
    """Text as it would be typed: with ligatures spelt out, ordinary spaces and no control codes."""
    return _NO_TEXT.sub(UNKNOWN, text.translate(_LIGATURES | _SPACES))


class Font:
    def __init__(self, dictionary: Any) -> None:
        self.dictionary = dictionary
        self.is_composite = dictionary.get("/Subtype") == "/Type0"
        self.is_vertical = False
        self.is_flipped = False  # its glyphs may be drawn upside down, for the page to turn over
        self.height = 1.0  # of its letters at size 1. Only a Type 3 font chooses its own
        self._codes: dict[bytes, tuple[str, float]] = {}
        self._widths: dict[int, float] = {}
        self._default_width = 0.0
        self._encoding = CMap(b"")
        self._codec: str | None = None
        self._standard_name: str | None = None  # of a standard font that gives no widths

        described = dictionary.DescendantFonts[0] if self.is_composite else dictionary
        descriptor = described.get("/FontDescriptor") or pikepdf.Dictionary()
        self.name = _SUBSET_PREFIX.sub("", name_of(described.get("/BaseFont") or descriptor.get("/FontName")))
        self._texts = _cmap_of(dictionary.get("/ToUnicode")).texts
        if self.is_composite:
            self._read_composite(described, descriptor)
        else:
            self._read_simple(descriptor)
        self._read_style(descriptor)

    def split(self, string: bytes) -> Iterable[bytes]:
        """The codes in a string."""
        if not self.is_composite:
            return [string[index : index + 1] for index in range(len(string))]
        codes = []
        index = 0
        while index < len(string):
            length = self._code_length(string[index])
            codes.append(string[index : index + length])
            index += length
        return codes

    def glyph(self, code: bytes) -> tuple[str, float]:
        """A code's text, and its width at size 1."""
        if code not in self._codes:
            self._codes[code] = self._look_up(code)
        return self._codes[code]

    def _code_length(self, first_byte: int) -> int:
        for low, high in self._encoding.code_spaces:
            if low and high and low[0] <= first_byte <= high[0]:
                return len(low)
        is_single = self._codec not in (None, "utf-16-be") and first_byte < 0x80
        return 1 if is_single else 2

    def _look_up(self, code: bytes) -> tuple[str, float]:
        number = int.from_bytes(code)
        text = self._texts.get(number, UNKNOWN)
        if self._codec:
            text = code.decode(self._codec, "replace")
            return clean(text), 0.5 if text.isascii() else 1.0
        if self._standard_name:
            return clean(text), _standard_width(self._standard_name, text[:1] or " ")
        return clean(text), self._widths.get(self._encoding.cids.get(number, number), self._default_width)

    def _read_simple(self, descriptor: Any) -> None:
        font = self.dictionary
        encoded = {code: text for code, text in simple_encoding(font, descriptor).items() if text}
        self._texts = encoded | {code: text for code, text in self._texts.items() if text not in ("\0", UNKNOWN)}
        is_type3 = font.get("/Subtype") == "/Type3"
        unit = float(font.FontMatrix[0]) if is_type3 else 0.001
        first = int(font.get("/FirstChar", 0))
        self._widths = {first + index: float(width or 0) * unit for index, width in enumerate(font.get("/Widths", ()))}
        self._default_width = float(descriptor.get("/MissingWidth", 0)) * unit
        if not self._widths:
            self._standard_name = self.name or "Helvetica"
        elif is_type3:
            # Its glyphs may be drawn at any scale. A letter is about half as wide as its size.
            usual_width = statistics.median([abs(width) for width in self._widths.values() if width] or [0.5])
            stretch = abs(float(font.FontMatrix[3]) / unit)
            self.is_flipped = True
            self.height = 1.0 if 0.2 < usual_width < 1.5 else 2 * usual_width * stretch

    def _read_composite(self, descendant: Any, descriptor: Any) -> None:
        encoding = self.dictionary.get("/Encoding")
        self._encoding = _cmap_of(encoding)
        name = name_of(encoding)
        self.is_vertical = name.endswith("-V")
        self._codec = next((codec for part, codec in _CODECS.items() if part in name), None)
        if not self._texts and name_of(self.dictionary.get("/ToUnicode")).startswith("Identity"):
            self._texts = {code: chr(code) for code in range(0xD800)}
        self._texts = self._texts or texts_from_program(descendant, descriptor)
        self._default_width = float(descendant.get("/DW", 1000)) / 1000
        entries = iter(descendant.get("/W", ()))
        with suppress(StopIteration):
            for first in entries:
                second = next(entries)
                if isinstance(second, pikepdf.Array):
                    self._widths.update((int(first) + index, float(width) / 1000) for index, width in enumerate(second))
                else:
                    cids = range(max(int(first), 0), min(int(second), 0xFFFF) + 1)
                    self._widths.update(dict.fromkeys(cids, float(next(entries)) / 1000))

    def _read_style(self, descriptor: Any) -> None:
        name = self.name
        flags = int(descriptor.get("/Flags", 0))
        self.bold = bool(_BOLD.search(name)) or float(descriptor.get("/FontWeight", 0)) >= _BOLD_WEIGHT
        self.italic = bool(_ITALIC.search(name) or flags & _ITALIC_FLAG)
        self.serif = not _SANS.search(name) and bool(_SERIF.search(name) or flags & _SERIF_FLAG)
        self.symbolic = bool(_MATHEMATICS.search(name) or _DINGBATS.search(name))
        self.monospaced = bool(_MONOSPACED.search(name)) or self._has_one_width()

    def _has_one_width(self) -> bool:
        """Whether narrow and wide letters are equally wide. The flag for that is often set wrongly."""
        widths = {text: self._widths[code] for code, text in self._texts.items() if self._widths.get(code)}
        narrow = {widths[letter] for letter in "iltfr" if letter in widths}
        wide = {widths[letter] for letter in "mwnoe" if letter in widths}
        return len(narrow) == 1 and narrow == wide


def _cmap_of(stream: Any) -> CMap:
    if isinstance(stream, pikepdf.Stream):
        with suppress(pikepdf.PdfError):
            return CMap(stream.read_bytes())
    return CMap(b"")


@cache
def _standard_font(name: str) -> tuple[Any, Any]:
    """PDFium's copy of one of the 14 standard fonts, and the document that keeps it alive."""
    import pypdfium2  # which most files never need

    owner = pypdfium2.PdfDocument.new()
    atexit.register(owner.close)  # before pypdfium2 closes its library, and complains of what is still open
    font = pypdfium2.raw.FPDFText_LoadStandardFont(owner, name.encode("latin-1"))
    return font or pypdfium2.raw.FPDFText_LoadStandardFont(owner, b"Helvetica"), owner


def _standard_width(name: str, character: str) -> float:
    import pypdfium2

    width = ctypes.c_float()
    pypdfium2.raw.FPDFFont_GetGlyphWidth(_standard_font(name)[0], ord(character), 1.0, width)
    return width.value or 0.5
