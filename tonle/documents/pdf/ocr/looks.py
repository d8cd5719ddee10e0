"""The size, weight and colour of the type that each line of a scan was set in."""

import statistics

import numpy as np
import regex
from PIL import Image

from tonle.documents.pdf.ocr.ink import runs_of
from tonle.documents.pdf.ocr.lines import InkLine
from tonle.documents.pdf.ocr.reading import ReadLine
from tonle.documents.pdf.ocr.tesseract import Word

# The height of a line's core, in sizes: between those of Arimo and Tinos, and of Noto's and KhmerOS's Khmer.
_SMALL_LETTERS = 0.49
_CAPITALS = 0.69
_OTHER_LETTERS = 0.68
# These are judgements.
_SAME_SIZE = 0.16  # by which two lines' measures may differ, when they were set alike
_NARROWEST_SPACE = 0.3  # of the core's height
_BOLD_STROKE = 1.3  # times as thick, for its size, as the page's usual one
_LEAST_CHROMA = 60  # of 255, of ink that is not black or grey

_WHITE = (255, 255, 255)
_SHORT_LETTER = regex.compile(r"[\p{Ll}--[bdfhklt]]", regex.VERSION1)
_TALL_LETTER = regex.compile(r"[\p{Lu}0-9bdfhklt]")
_CASELESS = regex.compile(r"\p{Lo}|[^\P{Nd}0-9]")


def describe(lines: list[tuple[InkLine, list[Word]]], straight: Image.Image) -> list[ReadLine]:
    sizes = _evened([_size(line, words) for line, words in lines], [line.core.width for line, _ in lines])
    strokes = [_stroke(line) / size for (line, _), size in zip(lines, sizes, strict=True)]
    usual_stroke = statistics.median(strokes) if strokes else 0.0
    return [
        ReadLine(
            _coloured(line, _at_gaps(line, words), straight),
            line.core,
            line.area,
            size,
            stroke > _BOLD_STROKE * usual_stroke,
        )
        for (line, words), size, stroke in zip(lines, sizes, strokes, strict=True)
    ]


def _at_gaps(line: InkLine, words: list[Word]) -> list[Word]:
    """The words, each starting and ending where the ink has a gap. Tesseract's own boxes are often far from that."""
    _, starts, ends = runs_of(line.mask.sum(axis=0, keepdims=True) == 0)
    is_space = ends - starts > _NARROWEST_SPACE * line.core.height
    starts = starts[is_space] + line.area.left
    ends = ends[is_space] + line.area.left
    words = words.copy()
    for index in range(1, len(words)):
        start = end = words[index].left
        distances = np.abs(ends - end)
        if len(distances) and distances.min() < line.core.height:
            start, end = int(starts[distances.argmin()]), int(ends[distances.argmin()])
        words[index - 1] = words[index - 1]._replace(right=start)
        words[index] = words[index]._replace(left=end)
    return words


def _size(line: InkLine, words: list[Word]) -> float:
    text = "".join(word.text for word in words)
    short = len(_SHORT_LETTER.findall(text))
    tall = len(_TALL_LETTER.findall(text))
    if len(_CASELESS.findall(text)) > short + tall:
        return line.core.height / _OTHER_LETTERS
    # In a short line, either kind of letter may have made the core. One as tall as the whole line is of tall letters.
    reaches_top = line.core.top - line.area.top < _SAME_SIZE * line.core.height
    is_of_tall_letters = tall > 0 and (reaches_top or tall > 2 * short)
    return line.core.height / (_CAPITALS if is_of_tall_letters else _SMALL_LETTERS)


def _evened(sizes: list[float], widths: list[int]) -> list[float]:
    """Give lines of nearly one size the same, starting from the size that most of the text has."""
    measured = np.array(sizes)
    evened = np.zeros(len(sizes))
    while not evened.all():
        open_sizes = np.where(evened == 0, measured, np.inf)
        candidates = np.unique(measured[evened == 0])
        is_near = np.abs(open_sizes / candidates[:, None] - 1) <= _SAME_SIZE
        closeness = np.maximum(1 - np.abs(open_sizes / candidates[:, None] - 1) / _SAME_SIZE, 0)
        best = int((closeness @ widths).argmax())
        evened[is_near[best]] = candidates[best]
    return [float(size) for size in evened]


def _stroke(line: InkLine) -> float:
    """The mean thickness of a line's strokes: twice their area over their outline."""
    mask = line.mask
    outline = np.count_nonzero(mask[1:] != mask[:-1]) + np.count_nonzero(mask[:, 1:] != mask[:, :-1])
    return float(2 * np.count_nonzero(mask) / max(int(outline), 1))


def _coloured(line: InkLine, words: list[Word], straight: Image.Image) -> list[Word]:
    """The words with their colours. Those that are not grey share one, so that a phrase is not cut into pieces."""
    pixels = np.asarray(straight.crop(line.area).convert("RGB"))
    paper = float(np.median(pixels[::2, ::2].mean(axis=2)))
    inks = []
    for word in words:
        columns = slice(max(word.left - line.area.left, 0), max(word.right - line.area.left, 0))
        inks.append(_ink_colour(pixels[:, columns][line.mask[:, columns]], paper))
    brightest = max(inks, key=np.ptp)
    red, green, blue = (int(level) // 32 * 32 for level in brightest)
    coloured = []
    for word, ink in zip(words, inks, strict=True):
        if np.ptp(brightest) >= _LEAST_CHROMA and np.ptp(ink) >= _LEAST_CHROMA / 2:
            coloured.append(word._replace(colour=(red, green, blue)))
        else:
            coloured.append(word._replace(colour=_WHITE) if ink.mean() > paper else word)
    return coloured


def _ink_colour(ink: np.ndarray, paper: float) -> np.ndarray:
    """That of the third of the pixels which differ most from the paper. The rest are mixed with it, or with a stamp."""
    if not len(ink):
        return np.zeros(3)
    contrasts = np.abs(ink.mean(axis=1) - paper)
    colour: np.ndarray = np.median(ink[contrasts >= np.quantile(contrasts, 2 / 3)], axis=0)
    return colour
