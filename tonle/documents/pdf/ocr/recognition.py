"""Reads the picture of a page: straightens it, finds its lines, and has Tesseract read each."""

import io
from itertools import chain
from typing import NamedTuple

import numpy as np
import regex
from PIL import Image, ImageOps

from tonle.documents.pdf.ocr import khmer
from tonle.documents.pdf.ocr.artwork import Sorted, sort_ink
from tonle.documents.pdf.ocr.grounds import with_dark_text
from tonle.documents.pdf.ocr.ink import Mask, find_tilt, grown, ink_of, on_white_paper
from tonle.documents.pdf.ocr.lines import InkLine, find_lines
from tonle.documents.pdf.ocr.looks import describe
from tonle.documents.pdf.ocr.markers import split_marker
from tonle.documents.pdf.ocr.reading import MASK_SCALE, Reading
from tonle.documents.pdf.ocr.tesseract import Word, mean_confidence, read_lines

# Chosen on the benchmark's pages and on Cambodian gazettes. Confidences are Tesseract's, from 0 to 1.
_CORE_HEIGHT = 32  # pixels, to which each line is scaled
_LONGEST_LINE = 15_000  # pixels, well within the 16-bit numbers in which Tesseract counts them
_MARGIN = 12  # pixels around it
_SURE_PAGE = 0.65  # below this, the page may be upside down or on its side
_LEGIBLE_LINE = 0.45
_SURE_LINE = 0.85  # on a page most of which cannot be read, as it is in another language
_LEGIBLE_SHORT_LINE = 0.65  # of a few letters, as the pieces of an emblem are read
_FEW_LETTERS = 6
_SAMPLED_LINES = 5
_LONG_PAGE = 3000  # the length of all its lines, in heights of their cores: about fifty lines
_SAME_HEIGHT = 0.25
_SHORTEST_WORD = 2.5
_SHORTEST_TEXT = 8  # in heights of its core, of a line that is surely text
_CLEARANCE = 0.4  # in the same, above and below a short line
_FEWEST_UNREAD = 12  # letters outside the lines that were read, for a warning. A signature has fewer parts

_LETTER = regex.compile(r"[\p{L}\p{M}\p{N}]")


class _View(NamedTuple):
    """The page in one direction."""

    quarter: int
    skew: float
    grey: Image.Image
    ink: Sorted
    lines: list[InkLine]


def recognize(picture: Image.Image, languages: list[str]) -> Reading:
    whitened = on_white_paper(with_dark_text(picture.convert("L")))
    quarter, skew = find_tilt(ink_of(whitened))
    view = _view(whitened, quarter, skew)
    words = _read_page(view, languages)
    if mean_confidence([word for line in words for word in line]) < _SURE_PAGE:
        others = (_view(whitened, (quarter + turn) % 360, skew) for turn in (180, 90, 270))
        best = max(chain([view], others), key=lambda each: _legibility(each, languages))
        if best is not view:
            view = best
            words = _read_page(view, languages)
    words = _in_right_scripts(view, words, languages)
    is_page_legible = mean_confidence([word for line in words for word in line]) >= _LEGIBLE_LINE
    loose = _letters_outside([line for line in view.lines if _looks_like_text(line, view)], view.ink)
    legible = []
    illegible = []
    for line, found in zip(view.lines, words, strict=True):
        looks_like_text = _looks_like_text(line, view)
        if _is_legible(found, looks_like_text, is_page_legible) and (looks_like_text or _stands_alone(line, loose)):
            legible.append((line, found))
        else:
            illegible.append(line)
    unread = _letters_outside([line for line, _ in legible], view.ink)
    return Reading(
        size=view.grey.size,
        quarter=view.quarter,
        skew=view.skew,
        lines=describe(legible, straighten(picture, view.quarter, view.skew)),
        illegible=[line.area for line in illegible if _looks_like_text(line, view)],
        has_unread_letters=_count_letters(unread, view.ink) >= _FEWEST_UNREAD,
        rules=view.ink.rules,
        pictures=view.ink.pictures + [line.area for line in illegible if not _looks_like_text(line, view)],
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
    return sum(len(_LETTER.findall(word.text)) * word.confidence**2 for word in _sample(view, languages))


def _sample(view: _View, languages: list[str]) -> list[Word]:
    longest = sorted(view.lines, key=lambda line: line.core.width)[-_SAMPLED_LINES:]
    return [word for line in _read(view, longest, languages) for word in line]


def _read_page(view: _View, languages: list[str]) -> list[list[Word]]:
    """Each line's words. Of many lines a few are tried first, since a picture's pattern would take minutes."""
    is_long = sum(line.core.width / line.core.height for line in view.lines) > _LONG_PAGE
    if is_long and mean_confidence(_sample(view, languages)) < _LEGIBLE_LINE:
        return [[] for _ in view.lines]
    return _read(view, view.lines, languages)


def _read(view: _View, lines: list[InkLine], languages: list[str]) -> list[list[Word]]:
    """Each line's words, at their places in the straight picture."""
    items = [split_marker(line) for line in lines]
    found = read_lines([_picture_of(line, view.grey) for _, line in items], languages)
    placed = []
    for (marker, line), words in zip(items, found, strict=True):
        scale = 1 / _enlargement(line)
        start = line.area.left - _MARGIN * scale
        moved = [
            word._replace(
                text=khmer.mended(word.text),
                left=round(start + word.left * scale),
                right=round(start + word.right * scale),
            )
            for word in words
        ]
        if "eng" in languages:
            moved = _with_pronouns(moved)
        if marker and moved:
            moved.insert(0, marker)
        placed.append(khmer.with_full_stops([word for word in moved if word.text]))
    return placed


def _with_pronouns(words: list[Word]) -> list[Word]:
    """The words, with "I" for a bar before a small Latin letter. In a font without serifs they look the same."""
    following = [word.text for word in words[1:]] + [""]
    return [
        word._replace(text="I") if word.text == "|" and "a" <= after[:1] <= "z" else word
        for word, after in zip(words, following, strict=False)
    ]


def _enlargement(line: InkLine) -> float:
    return min(_CORE_HEIGHT / line.core.height, _LONGEST_LINE / line.area.width)


def _picture_of(line: InkLine, grey: Image.Image) -> Image.Image:
    """A line alone on white, at the size that Tesseract reads best."""
    pixels = np.where(grown(line.mask), np.asarray(grey.crop(line.area)), np.uint8(255))
    scale = _enlargement(line)
    size = (max(round(line.area.width * scale), 1), max(round(line.area.height * scale), 1))
    return ImageOps.expand(Image.fromarray(pixels).resize(size, Image.Resampling.BICUBIC), _MARGIN, 255)


def _in_right_scripts(view: _View, words: list[list[Word]], languages: list[str]) -> list[list[Word]]:
    """Read lines with doubtful words of another script again, in the page's own. Khmer digits often pass for Latin."""
    doubtful = khmer.doubtful_lines(words)
    has_latin = khmer.has_real_latin(words)
    words = words.copy()
    for index, again in zip(doubtful, _read(view, [view.lines[index] for index in doubtful], ["khm"]), strict=True):
        words[index] = khmer.better_reading(words[index], again, has_latin)
    others = [language for language in languages if language != "khm"]
    stray = khmer.lines_with_stray_khmer(words) if others else []
    for index, again in zip(stray, _read(view, [view.lines[index] for index in stray], others), strict=True):
        words[index] = again
    return words


def _is_legible(words: list[Word], looks_like_text: bool, is_page_legible: bool) -> bool:
    """Whether a line was read, and is not a picture's detail."""
    text = "".join(word.text for word in words)
    letters = len(_LETTER.findall(text))
    if not letters or (len(text) == 1 and not text.isdigit()):
        return False
    if letters < len(text) / 2:  # such as (-2.5%)
        return any(map(str.isdigit, text)) and mean_confidence(words) >= _SURE_LINE
    if letters < _FEW_LETTERS and not looks_like_text:
        return is_page_legible and mean_confidence(words) >= _LEGIBLE_SHORT_LINE
    return mean_confidence(words) >= (_LEGIBLE_LINE if is_page_legible else _SURE_LINE)


def _looks_like_text(line: InkLine, view: _View) -> bool:
    """Whether a line is long, or is at least a word in the page's usual letters."""
    is_usual = abs(line.core.height / view.ink.letter_height - 1) < _SAME_HEIGHT
    return line.core.width >= (_SHORTEST_WORD if is_usual else _SHORTEST_TEXT) * line.core.height


def _letters_outside(lines: list[InkLine], ink: Sorted) -> Mask:
    """The pixels of the letters and marks that are in none of these lines."""
    outside = ink.parts.labels < ink.parts.count
    for line in lines:
        outside[line.area.slices] &= ~line.mask
    return outside


def _stands_alone(line: InkLine, loose: Mask) -> bool:
    """Whether a short line is no slice of an emblem, or of text that runs up the page."""
    reach = round(_CLEARANCE * line.core.height)
    above = line.area._replace(top=line.area.top - reach, bottom=line.area.top)
    below = line.area._replace(top=line.area.bottom, bottom=line.area.bottom + reach)
    return not (loose[above.slices].any() or loose[below.slices].any())


def _count_letters(pixels: Mask, ink: Sorted) -> int:
    """How many of the parts in these pixels are as large as letters."""
    parts = ink.parts
    present = np.unique(parts.labels[pixels])
    return int((np.minimum(parts.width, parts.height)[present] > ink.letter_height / 2).sum())


def _letters(lines: list[InkLine], ink: Sorted) -> bytes:
    """The pixels of these lines, and of the specks among them, as a small PNG file."""
    mask = np.zeros(ink.parts.labels.shape, bool)
    for line in lines:
        mask[line.area.slices] |= line.mask | ink.specks[line.area.slices]
    small = Image.fromarray(grown(mask).view(np.uint8) * 255).reduce(MASK_SCALE)
    file = io.BytesIO()
    Image.fromarray(np.asarray(small) > 0).save(file, "PNG")
    return file.getvalue()
