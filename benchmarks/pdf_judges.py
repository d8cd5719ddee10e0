"""Compares a PDF with its translation through poppler and PDFium. None of Tonle's own reading or layout is used."""

import ctypes
import re
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pypdfium2
from pypdfium2 import raw

# These are judgements.
_PROSE_WORD = re.compile(r"[(“\"]?[A-Za-z][a-z]+[.,;:)”\"]*")
_PROSE_WORDS_A_LINE = 3
_OVERLAP = 0.2  # of the smaller of two glyphs' boxes
_SCALE = 1.5  # pixels a point
_CONTRAST = 60  # levels of grey, of 255
_STRAY_PIXELS = 12

_WORD = re.compile(r'<word xMin="(-?[\d.]+)" yMin="(-?[\d.]+)"[^>]*>([^<]*)<')


def _pdftotext(path: Path, *options: str) -> str:
    return subprocess.run(["pdftotext", "-q", *options, path, "-"], capture_output=True).stdout.decode(errors="replace")


def prose_words(source: Path, result: Path) -> Iterator[tuple[list[str], list[str]]]:
    """For each page: the words of prose that are gone, and those that the result still has in the same place."""
    pages = [_pdftotext(path, "-bbox-layout").split("<page ")[1:] for path in (source, result)]
    for before, after in zip(*pages, strict=True):
        remaining = {(round(float(x)), round(float(y)), text) for x, y, text in _WORD.findall(after)}
        gone: list[str] = []
        left: list[str] = []
        for line in before.split("<line "):
            words = [word for word in _WORD.findall(line) if _PROSE_WORD.fullmatch(word[2])]
            for x, y, text in words if len(words) >= _PROSE_WORDS_A_LINE else []:
                (left if (round(float(x)), round(float(y)), text) in remaining else gone).append(text)
        yield gone, left


def lost_words(gone: list[str], read: str, result: Path) -> list[str]:
    """Those of the words that went neither to the translator, which was given `read`, nor to another place."""
    found = re.sub(r"\W", "", read + _pdftotext(result, "-raw"))
    return [word for word in gone if re.sub(r"\W", "", word) not in found]


def copied_texts(path: Path) -> dict[str, str]:
    """What each reader copies from a file, without its spaces. pdfminer.six is one of them if it is installed."""
    with pypdfium2.PdfDocument(path) as pdf:
        texts = {
            "poppler": _pdftotext(path, "-raw"),
            "PDFium": "".join(page.get_textpage().get_text_range() for page in pdf),
        }
    if shutil.which("pdf2txt.py"):
        texts["pdfminer"] = subprocess.run(["pdf2txt.py", "-n", path], capture_output=True, text=True).stdout
    return {reader: "".join(text.split()) for reader, text in texts.items()}


class _Glyph(NamedTuple):
    key: tuple[int, int, int]  # its character and its origin
    box: tuple[float, float, float, float]
    angle: float


def faults(source: Path, result: Path) -> Iterator[list[str]]:
    """For each page, what is wrong with it."""
    with pypdfium2.PdfDocument(source) as before, pypdfium2.PdfDocument(result) as after:
        for old_page, new_page in zip(before, after, strict=True):
            yield list(_page_faults(old_page, new_page))


def _page_faults(old_page: pypdfium2.PdfPage, new_page: pypdfium2.PdfPage) -> Iterator[str]:
    old_page.set_rotation(0)
    new_page.set_rotation(0)
    old = _glyphs(old_page)
    glyphs = _glyphs(new_page)
    old_keys = {glyph.key for glyph in old}
    keys = {glyph.key for glyph in glyphs}
    new = [index for index, glyph in enumerate(glyphs) if glyph.key not in old_keys]
    gone = [glyph for glyph in old if glyph.key not in keys]
    left, bottom, right, top = old_page.get_bbox()

    def pixels(glyph: _Glyph, margin: float = 0.0) -> tuple[slice, slice]:
        x1, y1, x2, y2 = glyph.box
        edges = [
            max(0, round(edge * _SCALE))
            for edge in (top - y2 - margin, top - y1 + margin, x1 - left - margin, x2 - left + margin)
        ]
        return slice(*edges[:2]), slice(*edges[2:])

    if place := _overlap(glyphs, new):
        yield f"text overlaps at {place}"
    if any(
        x1 < left - 1 or y1 < bottom - 1 or x2 > right + 1 or y2 > top + 1
        for x1, y1, x2, y2 in (glyphs[index].box for index in new)
    ):
        yield "text leaves the page"

    old_artwork = _artwork(old_page)
    new_artwork = _artwork(new_page)
    changed = abs(old_artwork - new_artwork) > _CONTRAST
    unexplained = changed.copy()
    was_text = np.zeros_like(changed)
    for glyph in gone:
        was_text[pixels(glyph, 2)] = True
    for glyph in gone + [glyphs[index] for index in new]:
        unexplained[pixels(glyph, 5)] = False  # underlines go and come with their words
    is_thick = changed[:-3, :-3] & changed[3:, :-3] & changed[:-3, 3:] & changed[1:-2, :-3]
    if unexplained.sum() + is_thick.sum() > _STRAY_PIXELS:
        yield "artwork changed"
    for index in new:
        area = pixels(glyphs[index], -0.7)
        under = old_artwork[area][~changed[area] & ~was_text[area]]
        if under.size and np.ptp(under) > 2 * _CONTRAST and _is_square(glyphs[index]):
            yield f"text crosses artwork at {glyphs[index].key[1:]}"
            break


def _glyphs(page: pypdfium2.PdfPage) -> list[_Glyph]:
    text = page.get_textpage()
    x = ctypes.c_double()
    y = ctypes.c_double()
    glyphs: list[_Glyph] = []
    for index in range(text.count_chars()):
        character = raw.FPDFText_GetUnicode(text, index)
        raw.FPDFText_GetCharOrigin(text, index, x, y)
        key = (character, round(x.value), round(y.value))
        if character > ord(" ") and not (glyphs and glyphs[-1].key[1:] == key[1:]):
            glyphs.append(_Glyph(key, text.get_charbox(index), raw.FPDFText_GetCharAngle(text, index)))
    return glyphs


def _is_square(glyph: _Glyph) -> bool:
    """Slanted text, such as a watermark, lay over other things in the source too."""
    return abs(np.sin(2 * glyph.angle)) < 0.7


def _overlap(glyphs: list[_Glyph], new: list[int]) -> tuple[int, ...] | None:
    """The place of a new glyph that lies on another, which is not its neighbour in the text."""
    if not new:
        return None
    left, bottom, right, top = np.array([glyph.box for glyph in glyphs]).T.copy()
    areas = (right - left) * (top - bottom)
    counts = np.array([_is_square(glyph) for glyph in glyphs]) & (areas > 1)
    for index in (index for index in new if counts[index]):
        widths = (np.minimum(right, right[index]) - np.maximum(left, left[index])).clip(0)
        heights = (np.minimum(top, top[index]) - np.maximum(bottom, bottom[index])).clip(0)
        overlaps = counts & (widths * heights > _OVERLAP * np.minimum(areas, areas[index]))
        overlaps[max(0, index - 2) : index + 3] = False
        if overlaps.any():
            return glyphs[index].key[1:]
    return None


def _artwork(page: pypdfium2.PdfPage) -> np.ndarray:
    """The page in grey, without its text."""
    for each in page.get_objects([raw.FPDF_PAGEOBJ_TEXT]):
        raw.FPDFTextObj_SetTextRenderMode(each, raw.FPDF_TEXTRENDERMODE_INVISIBLE)
        raw.FPDFPageObj_SetIsActive(each, False)
    return page.render(_SCALE, grayscale=True, draw_annots=False).to_numpy().astype(np.int16).squeeze()
