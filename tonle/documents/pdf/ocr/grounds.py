"""Turns light text on a dark ground, as in a banner or a table's heading, into dark text on white."""

import numpy as np
from PIL import Image

from tonle.documents.pdf.ocr.ink import Area, Mask, Parts, grown, solid

# These are judgements. Lengths are in pixels, at about 300 to the inch, and levels are of 255.
_STEP = 4  # pixels in a cell of the map on which grounds are found
_LIGHTEST_GROUND = 175
_SMALLEST_GROUND = 6000  # pixels: a short word with its margins
_MOST_GROUNDS = 200  # on a page
_EVEN = 25  # levels by which a ground may differ from its usual one
_LEAST_EVEN = 0.6  # of its area. A photograph has less
_CONTRAST = 60  # levels by which its letters are lighter
_FEWEST_LETTERS = 3  # a large letter has fewer holes
_THICKEST_STROKE = 40  # what is thicker is paper that lies on a dark table


def with_dark_text(grey: Image.Image) -> Image.Image:
    """The picture with each dark ground inverted. Its edge stays dark, and so keeps a translation within it."""
    coarse = np.asarray(grey.reduce(_STEP))
    parts = Parts(~grown(coarse > _LIGHTEST_GROUND))  # without the rules, which join a table's grounds
    pixels = np.array(grey)
    for part in np.flatnonzero(parts.pixels * _STEP**2 > _SMALLEST_GROUND / 2)[:_MOST_GROUNDS].tolist():
        cells = parts.area(part)
        own = parts.labels[cells.slices] == part
        ground = solid(own) | solid(own.T).T
        level = int(np.median(coarse[cells.slices][own]))
        if _has_light_text(coarse[cells.slices], ground, level):
            within = pixels[Area(*(edge * _STEP for edge in cells)).slices]
            is_ground = ground.repeat(_STEP, axis=0).repeat(_STEP, axis=1)[: within.shape[0], : within.shape[1]]
            inverted = np.interp(np.arange(256), (level + _EVEN / 2, 255), (255, 0)).astype(np.uint8)
            within[is_ground] = inverted[within[is_ground]]
    return Image.fromarray(pixels)


def _has_light_text(levels: np.ndarray, ground: Mask, usual: int) -> bool:
    is_even = np.abs(levels[ground].astype(int) - usual) <= _EVEN
    light = ground & (levels > usual + _CONTRAST)
    if is_even.mean() < _LEAST_EVEN or Parts(light).count < _FEWEST_LETTERS:
        return False
    for _ in range(_THICKEST_STROKE // _STEP // 2):
        light = ~grown(~light)
    return not light.any()
