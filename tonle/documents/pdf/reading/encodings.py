"""What the codes of a font mean: its CMaps, its encoding, and the names in its embedded program."""

import io
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import pikepdf
from fontTools import agl
from fontTools.cffLib import CFFFontSet
from fontTools.encodings.StandardEncoding import StandardEncoding
from fontTools.ttLib import TTFont

_CODES = 0x10000  # a CMap's ranges cannot usefully hold more than two bytes can
_TOKEN = re.compile(rb"<[0-9A-Fa-f\s]*+>|[\[\]]|[A-Za-z]++|\d++")
_TYPE1_ENTRY = re.compile(rb"dup\s++(\d++)\s*+/(\S++)\s++put")  # dup 12 /fi put
_CODECS = {"/WinAnsiEncoding": "cp1252", "/MacRomanEncoding": "mac_roman"}
_NUMBERED_NAME = re.compile(r"[aCc]?(\d{2,3})|G([0-9A-F]{2})")  # a65 or G41: names that only repeat the code
# Where TeX's bitmap fonts have ligatures and dashes, in its encodings OT1 and T1.
_TEX_CODES = {11: "ff", 12: "fi", 13: "fl", 14: "ffi", 15: "ffl", 16: "“", 17: "”", 21: "–", 22: "—"}
_TEX_CODES |= {27: "ff", 28: "fi", 29: "fl", 30: "ffi", 31: "ffl", 136: "•"}


class CMap:
    """An embedded CMap: from codes to text, or to CIDs."""

    def __init__(self, data: bytes) -> None:
        self.texts: dict[int, str] = {}
        self.cids: dict[int, int] = {}
        self.code_spaces: list[tuple[bytes, bytes]] = []
        self._room = 4 * _CODES  # so that overlapping ranges cannot take long
        tokens = iter(_TOKEN.findall(data))
        for token in tokens:
            if token in (b"beginbfchar", b"beginbfrange", b"begincidchar", b"begincidrange", b"begincodespacerange"):
                with suppress(StopIteration, ValueError, OverflowError):
                    self._read_section(token, tokens)

    def _read_section(self, section: bytes, tokens: Iterator[bytes]) -> None:
        for token in tokens:
            if not token.startswith(b"<"):
                return
            low = _bytes_of(token)
            high = _bytes_of(next(tokens)) if section.endswith(b"range") else low
            if section == b"begincodespacerange":
                self.code_spaces.append((low, high))
                continue
            codes = range(int.from_bytes(low), int.from_bytes(high) + 1)[: self._room]
            self._room -= len(codes)
            self._map(codes, next(tokens), tokens)

    def _map(self, codes: range, value: bytes, tokens: Iterator[bytes]) -> None:
        if value == b"[":
            texts = [_text_of(token) for token in iter(tokens.__next__, b"]")]
            self.texts.update(zip(codes, texts, strict=False))
        elif value.isdigit():
            self.cids.update((code, int(value) + offset) for offset, code in enumerate(codes))
        elif value.startswith(b"<"):
            text = _text_of(value)
            for offset, code in enumerate(codes):
                self.texts[code] = text and text[:-1] + chr(ord(text[-1]) + offset)


def _bytes_of(token: bytes) -> bytes:
    digits = b"".join(token[1:-1].split()).decode()
    return bytes.fromhex(digits.zfill(len(digits) + len(digits) % 2))


def _text_of(token: bytes) -> str:
    data = _bytes_of(token)
    return data.decode("latin-1") if len(data) == 1 else data.decode("utf-16-be", "replace")


def simple_encoding(font: Any, descriptor: Any) -> dict[int, str]:
    """The text of each code of a font with one-byte codes, as its encoding gives it."""
    encoding = font.get("/Encoding")
    is_dictionary = isinstance(encoding, pikepdf.Dictionary)
    base = str(encoding.get("/BaseEncoding") if is_dictionary else encoding)
    if base not in _CODECS and font.get("/Subtype") == "/TrueType":
        base = "/WinAnsiEncoding"
    if base in _CODECS:
        texts = {code: bytes([code]).decode(_CODECS[base], "ignore") or "•" for code in range(32, 256)}
    else:
        texts = {code: agl.toUnicode(name) for code, name in _built_in_names(descriptor).items()}
    code = 0
    for entry in encoding.get("/Differences", ()) if is_dictionary else ():
        if isinstance(entry, pikepdf.Name):
            texts[code] = _text_of_name(name_of(entry), code)
            code += 1
        else:
            code = int(entry)
    return texts


def name_of(name: Any) -> str:
    """A PDF name without its slash. Bytes that are not ASCII stay escaped, since they need not be UTF-8."""
    return name.unparse().decode("latin-1")[1:] if isinstance(name, pikepdf.Name) else ""


def _text_of_name(name: str, code: int) -> str:
    if text := agl.toUnicode(name):
        return str(text)
    numbered = _NUMBERED_NAME.fullmatch(name)
    if numbered and code == (int(numbered[1]) if numbered[1] else int(numbered[2], 16)):
        return _TEX_CODES.get(code, chr(code))
    return ""


def _built_in_names(descriptor: Any) -> dict[int, str]:
    with suppress(Exception):  # fontTools raises anything for a damaged font
        if "/FontFile" in descriptor:
            clear_text = descriptor.FontFile.read_bytes().partition(b"eexec")[0]
            if entries := _TYPE1_ENTRY.findall(clear_text):
                return {int(code): name.decode("latin-1") for code, name in entries}
        elif "/FontFile3" in descriptor:
            fonts = CFFFontSet()
            fonts.decompile(io.BytesIO(descriptor.FontFile3.read_bytes()), None)
            if isinstance(fonts[0].Encoding, list):
                return dict(enumerate(fonts[0].Encoding))
    return dict(enumerate(StandardEncoding))


def texts_from_program(descendant: Any, descriptor: Any) -> dict[int, str]:
    """The text of each CID, from the character map of an embedded TrueType font, if it has kept one."""
    with suppress(Exception):  # fontTools raises anything for a damaged font
        program = TTFont(io.BytesIO(descriptor.FontFile2.read_bytes()), lazy=True)
        characters = sorted(program.getBestCmap().items(), reverse=True)
        by_glyph = {program.getGlyphID(name): chr(character) for character, name in characters}
        mapping = descendant.get("/CIDToGIDMap")
        if not isinstance(mapping, pikepdf.Stream):
            return by_glyph
        data = mapping.read_bytes()[: 2 * _CODES]
        return {cid: by_glyph.get(int.from_bytes(data[2 * cid : 2 * cid + 2]), "") for cid in range(len(data) // 2)}
    return {}
