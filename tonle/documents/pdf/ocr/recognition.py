"""Reads the picture of a page: straightens it, finds its lines, and has Tesseract read each."""

import io
import statistics
from typing import NamedTuple

import numpy as np
import regex
from PIL import Image, ImageOps

from tonle.documents.pdf.ocr.artwork import Sorted, sort_ink
from tonle.documents.pdf.ocr.ink import find_tilt, grown, ink_of, on_white_paper
from tonle.documents.pdf.ocr.lines import InkLine, find_lines
from tonle.documents.pdf.ocr.looks import describe
from tonle.documents.pdf.ocr.reading import MASK_SCALE, Reading
from tonle.documents.pdf.ocr.tesseract import Word, read_lines

# Chosen on the benchmark's pages and on Cambodian gazettes. Confidences are Tesseract's, from 0 to 1.
_CORE_HEIGHT = 32  # pixels, to which each line is scaled
_MARGIN = 12  # pixels around it
_SURE_PAGE = 0.6  # below this, the page may be upside down or on its side
_SURE_LATIN = 0.85  # below this, a Latin word among others may be a misreading of them
_LEGIBLE_LINE = 0.5
_LEGIBLE_SHORT_LINE = 0.7  # of a few letters, as the pieces of an emblem are read
_FEW_LETTERS = 6
_SAMPLED_LINES = 5
_SHORTEST_TEXT = 8  # in heights of its core, of a line that is surely text

_LETTER = regex.compile(r"[\p{L}\p{M}\p{N}]")
_LATIN = regex.compile(r"\p{Latn}")
_KHMER = regex.compile(r"[\u1780-\u17b3]")
# Marks that are not where Unicode has them, as Tesseract reads them in a font that it does not know.
_STRAY_MARKS = regex.compile(r"^\p{M}+|\u17d2(?![\u1780-\u17b3])|[\u200b-\u200f]")


class _View(NamedTuple):
    """The page in one direction."""

    quarter: int
    skew: float
    grey: Image.Image
    ink: Sorted
    lines: list[InkLine]


def recognize(picture: Image.Image, languages: list[str]) -> Reading:
    whitened = on_white_paper(picture.convert("L"))
    quarter, skew = find_tilt(ink_of(whitened))
    view = _view(whitened, quarter, skew)
    words = _read(view, view.lines, languages)
    if _confidence([word for line in words for word in line]) < _SURE_PAGE:
        others = [_view(whitened, (quarter + turn) % 360, skew) for turn in (180, 90, 270)]
        best = max([view, *others], key=lambda each: _legibility(each, languages))
        if best is not view:
            view = best
            words = _read(view, view.lines, languages)
    words = _without_false_latin(view, words, languages)
    is_page_legible = _confidence([word for line in words for word in line]) >= _LEGIBLE_LINE
    legible = []
    illegible = []
    for line, found in zip(view.lines, words, strict=True):
        if _is_legible(line, found, is_page_legible):
            legible.append((line, found))
        else:
            illegible.append(line)
    return Reading(
        size=view.grey.size,
        quarter=view.quarter,
        skew=view.skew,
        lines=describe(legible, straighten(picture, view.quarter, view.skew)),
        illegible=[line.area for line in illegible if _looks_like_text(line)],
        rules=view.ink.rules,
        pictures=view.ink.pictures + [line.area for line in illegible if not _looks_like_text(line)],
        letters=_letters([line for line, _ in legible], view.ink),
    )


def straighten(picture: Image.Image, quarter: int, skew: float) -> Image.Image:
    return picture.rotate(-quarter, expand=True).rotate(-skew, Image.Resampling.BILINEAR, fillcolor="white")


def _view(whitened: Image.Image, quarter: int, skew: float) -> _View:
    grey = straighten(whitened, quarter, skew)
    ink = sort_ink(ink_of(grey))
    return _View(quarter, skew, grey, ink, find_lines(ink))


def _legibility(view: _View, languages: list[str]) -> float:
    """How many letters of the longest lines are read with confidence."""
    longest = sorted(view.lines, key=lambda line: line.core.width)[-_SAMPLED_LINES:]
    words = [word for line in _read(view, longest, languages) for word in line]
    return sum(len(_LETTER.findall(word.text)) * word.confidence**2 for word in words)


def _read(view: _View, lines: list[InkLine], languages: list[str]) -> list[list[Word]]:
    """Each line's words, at their places in the straight picture."""
    found = read_lines([_picture_of(line, view.grey) for line in lines], languages)
    placed = []
    for line, words in zip(lines, found, strict=True):
        scale = line.core.height / _CORE_HEIGHT
        start = line.area.left - _MARGIN * scale
        moved = [
            Word(_STRAY_MARKS.sub("", text), round(start + left * scale), round(start + right * scale), confidence)
            for text, left, right, confidence in words
        ]
        placed.append([word for word in moved if word.text])
    return placed


def _picture_of(line: InkLine, grey: Image.Image) -> Image.Image:
    """A line alone on white, at the size that Tesseract reads best."""
    pixels = np.where(grown(line.mask), np.asarray(grey.crop(line.area)), np.uint8(255))
    scale = _CORE_HEIGHT / line.core.height
    size = (max(round(line.area.width * scale), 1), max(round(line.area.height * scale), 1))
    return ImageOps.expand(Image.fromarray(pixels).resize(size, Image.Resampling.BICUBIC), _MARGIN, 255)


def _without_false_latin(view: _View, words: list[list[Word]], languages: list[str]) -> list[list[Word]]:
    """Read doubtful Latin words on a Khmer page again, as Khmer. Tesseract often takes Khmer digits for letters."""
    text = "".join(word.text for line in words for word in line)
    if len(_KHMER.findall(text)) <= len(_LATIN.findall(text)):
        return words
    doubtful = [index for index, line in enumerate(words) if any(map(_is_doubtful_latin, line))]
    words = words.copy()
    for index, khmer in zip(doubtful, _read(view, [view.lines[index] for index in doubtful], ["khm"]), strict=True):
        words[index] = _better_of(words[index], khmer)
    return words


def _is_doubtful_latin(word: Word) -> bool:
    return word.confidence < _SURE_LATIN and bool(_LATIN.search(word.text))


def _better_of(first: list[Word], khmer: list[Word]) -> list[Word]:
    """The first reading of a line, or the Khmer one if it has no sure Latin word and is surer where they differ."""
    latin = [word for word in first if _LATIN.search(word.text)]
    if not all(map(_is_doubtful_latin, latin)):
        return first
    rivals = [word for word in khmer if any(word.left < other.right and other.left < word.right for other in latin)]
    is_mostly_doubtful = _confidence(latin) < _LEGIBLE_LINE
    return khmer if is_mostly_doubtful or _confidence(rivals) > _confidence(latin) else first


def _confidence(words: list[Word]) -> float:
    return statistics.fmean([word.confidence for word in words], [len(word.text) for word in words]) if words else 0.0


def _is_legible(line: InkLine, words: list[Word], is_page_legible: bool) -> bool:
    """Whether a line was read, and is not a picture's detail.

    Tesseract often gives a long Khmer word that it has read rightly no confidence, so there the letters decide.
    """
    text = "".join(word.text for word in words)
    letters = len(_LETTER.findall(text))
    if not letters or letters < len(text) / 2:
        return False
    if letters < _FEW_LETTERS:
        return _confidence(words) >= _LEGIBLE_SHORT_LINE
    is_khmer = len(_KHMER.findall(text)) > line.core.width / line.core.height / 2
    return (is_khmer and is_page_legible and _looks_like_text(line)) or _confidence(words) >= _LEGIBLE_LINE


def _looks_like_text(line: InkLine) -> bool:
    return line.core.width >= _SHORTEST_TEXT * line.core.height


def _letters(lines: list[InkLine], ink: Sorted) -> bytes:
    """The pixels of these lines, and of the specks among them, as a small PNG file."""
    mask = np.zeros(ink.parts.labels.shape, bool)
    for line in lines:
        mask[line.area.slices] |= line.mask | ink.parts.mask(ink.is_speck, line.area)
    small = Image.fromarray(grown(mask).view(np.uint8) * 255).reduce(MASK_SCALE)
    file = io.BytesIO()
    Image.fromarray(np.asarray(small) > 0).save(file, "PNG")
    return file.getvalue()
