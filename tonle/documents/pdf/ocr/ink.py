"""The ink in a picture of a page: where it is, how it is tilted, and its connected parts. Lengths are in pixels."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageFilter

Mask = NDArray[np.bool_]
Numbers = NDArray[np.int64]

# These are judgements.
_PAPER_CELL = 32  # pixels over which the paper's brightness is taken to be even
_DARKEST_PAPER = 110  # of 255. What is darker over a whole area is a picture
_LIGHTEST_INK = 205  # of the paper's 255
_PALEST_PRINT = 185  # what shows through from the back of a sheet is paler
_FADING = 30  # levels under the threshold, within which a letter's thin strokes are lost
_MOST_SKEW = 8  # degrees
_SKEW_POINTS = 60_000  # of ink, which are enough to measure it


class Area(NamedTuple):
    """A rectangle of pixels. `right` and `bottom` are just outside it."""

    left: int
    top: int
    right: int
    bottom: int

    @property
    def width(self) -> int:
        return self.right - self.left

    @property
    def height(self) -> int:
        return self.bottom - self.top

    @property
    def slices(self) -> tuple[slice, slice]:
        return slice(max(self.top, 0), max(self.bottom, 0)), slice(max(self.left, 0), max(self.right, 0))

    def joined(self, other: "Area") -> "Area":
        left = min(self.left, other.left)
        top = min(self.top, other.top)
        return Area(left, top, max(self.right, other.right), max(self.bottom, other.bottom))


class Parts:
    """The connected parts of a mask. Each array has a number for each part."""

    def __init__(self, mask: Mask) -> None:
        rows, starts, ends = runs_of(mask)
        _, part_of_run = np.unique(_connect(rows, starts, ends, mask.shape[1]), return_inverse=True)
        self.count = int(part_of_run.max(initial=-1)) + 1
        self.left = self._extreme(np.minimum, part_of_run, starts)
        self.top = self._extreme(np.minimum, part_of_run, rows)
        self.right = self._extreme(np.maximum, part_of_run, ends)
        self.bottom = self._extreme(np.maximum, part_of_run, rows + 1)
        self.width = self.right - self.left
        self.height = self.bottom - self.top
        self.pixels = np.bincount(part_of_run, ends - starts, self.count)
        self.labels = np.full(mask.shape, self.count, np.int32)  # each pixel's part, or `count` where there is none
        self.labels[mask] = np.repeat(part_of_run, ends - starts)

    def area(self, part: int) -> Area:
        return Area(int(self.left[part]), int(self.top[part]), int(self.right[part]), int(self.bottom[part]))

    def mask(self, chosen: Mask, area: Area | None = None) -> Mask:
        """The pixels of the chosen parts."""
        return np.append(chosen, False)[self.labels[area.slices] if area else self.labels]

    def _extreme(self, choose: np.ufunc, part_of_run: Numbers, values: Numbers) -> Numbers:
        extremes = np.zeros(self.count, np.int64)
        extremes[part_of_run] = values
        choose.at(extremes, part_of_run, values)
        return extremes


def runs_of(mask: Mask) -> tuple[Numbers, Numbers, Numbers]:
    """The row, start and end of each horizontal run of set pixels, in the order of reading."""
    padded = np.pad(mask, ((0, 0), (1, 1)))
    changes = np.flatnonzero(padded[:, 1:] != padded[:, :-1])
    rows, columns = np.divmod(changes, mask.shape[1] + 1)
    return rows[::2], columns[::2], columns[1::2]


def _connect(rows: Numbers, starts: Numbers, ends: Numbers, width: int) -> Numbers:
    """For each run, the first run of its part. Runs in neighbouring rows are connected if they touch at all."""
    stride = width + 2
    first = np.searchsorted(rows * stride + ends, (rows + 1) * stride + starts)
    stop = np.searchsorted(rows * stride + starts, (rows + 1) * stride + ends, side="right")
    counts = np.maximum(stop - first, 0)
    upper = np.repeat(np.arange(len(rows)), counts)
    lower = np.repeat(first - (np.cumsum(counts) - counts), counts) + np.arange(len(upper))
    roots = np.arange(len(rows))
    while len(upper):
        np.minimum.at(roots, np.maximum(roots[upper], roots[lower]), np.minimum(roots[upper], roots[lower]))
        while not np.array_equal(roots, roots[roots]):
            roots = roots[roots]
        apart = roots[upper] != roots[lower]
        upper = upper[apart]
        lower = lower[apart]
    return roots


def grown(mask: Mask) -> Mask:
    """A mask with the pixels around it, in which a letter fades into the paper."""
    padded = np.pad(mask, 1)
    wider = padded[:, :-2] | padded[:, 1:-1] | padded[:, 2:]
    return wider[:-2] | wider[1:-1] | wider[2:]


def solid(mask: Mask) -> Mask:
    """A mask with each column filled from its first pixel to its last."""
    filled: Mask = np.maximum.accumulate(mask, axis=0) & np.maximum.accumulate(mask[::-1], axis=0)[::-1]
    return filled


def on_white_paper(grey: Image.Image) -> Image.Image:
    """The picture with its paper made white, however that is tinted or lit."""
    paper = grey.reduce(_PAPER_CELL // 4).filter(ImageFilter.MaxFilter(5)).reduce(4).filter(ImageFilter.MaxFilter(3))
    paper = paper.point(lambda level: level if level >= _DARKEST_PAPER else 255)
    levels = np.asarray(paper.resize(grey.size, Image.Resampling.BILINEAR))
    whitened = np.asarray(grey).astype(np.uint16) * 255 // levels
    return Image.fromarray(np.minimum(whitened, 255).astype(np.uint8))


def ink_of(whitened: Image.Image) -> Mask:
    """The dark pixels, by Otsu's threshold, and those of grey print that has no darker ink near it."""
    counts = np.array(whitened.histogram(), float)
    dark = np.cumsum(counts)
    dark_sum = np.cumsum(counts * np.arange(256))
    separation = (dark_sum[-1] * dark - dark_sum * dark[-1]) ** 2 / np.maximum(dark * (dark[-1] - dark), 1)
    threshold = min(int(separation.argmax()), _LIGHTEST_INK)
    pixels = np.asarray(whitened)
    darkest = _darkest_nearby(pixels)
    is_grey_print = (darkest > threshold - _FADING) & (darkest <= _PALEST_PRINT)
    thresholds = np.where(is_grey_print, np.maximum(darkest // 2 + 128, threshold), threshold).astype(np.uint8)
    thresholds = thresholds.repeat(_PAPER_CELL, axis=0).repeat(_PAPER_CELL, axis=1)
    ink: Mask = pixels <= thresholds[: whitened.height, : whitened.width]
    return ink


def _darkest_nearby(pixels: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """For each cell of the picture, the darkest level in it and in those around it."""
    rows, columns = (np.arange(0, length, _PAPER_CELL) for length in pixels.shape)
    darkest = np.minimum.reduceat(np.minimum.reduceat(pixels, columns, axis=1), rows, axis=0)
    return np.asarray(Image.fromarray(darkest).filter(ImageFilter.MinFilter(3)))


def find_tilt(ink: Mask) -> tuple[int, float]:
    """The direction of the lines, anticlockwise: 0 or 90 degrees, and the skew from that. They may be upside down.

    It is the direction along which the edges of the ink gather in the fewest rows.
    """
    edges = ink[:-2:2, ::2] != ink[2::2, ::2]
    edges &= ink[:-2:2, ::2] != np.roll(ink[:-2:2, ::2], 2, axis=1)  # corners, of which rules and pictures have few
    ys, xs = np.nonzero(edges)
    step = len(xs) // _SKEW_POINTS + 1
    if not len(xs):
        return 0, 0.0
    xs = xs[::step]
    ys = ys[::step]

    def sharpness(degrees: float) -> float:
        across = ys * math.cos(math.radians(degrees)) + xs * math.sin(math.radians(degrees))
        counts = np.bincount(((across - across.min()) / 2).astype(int))
        return float(np.square(np.diff(counts, prepend=0, append=0)).sum())

    rough = [quarter + half / 2 for quarter in (0, 90) for half in range(-2 * _MOST_SKEW, 2 * _MOST_SKEW + 1)]
    best = max(rough, key=sharpness)
    best = max((best + tenth / 10 for tenth in sorted(range(-4, 5), key=abs)), key=sharpness)
    quarter = 90 if best > 45 else 0
    return quarter, round(best - quarter, 1)
