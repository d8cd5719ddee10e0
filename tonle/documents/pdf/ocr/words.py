"""Puts what OCR has read into the model of a page, as glyphs and shapes."""

from itertools import pairwise

import regex

from tonle.documents.pdf.geometry import Box, Matrix, multiply, rotation
from tonle.documents.pdf.model import UNKNOWN, Glyph, Look, Page, Shape
from tonle.documents.pdf.ocr.ink import Area
from tonle.documents.pdf.ocr.reading import Reading, ReadLine
from tonle.documents.pdf.ocr.tesseract import Word

# These are judgements, in sizes of the text.
_SPACE = 0.3
_TAB = 2.0  # a narrower gap in a line is a stretched space
_DASH = 0.4  # the width of one that starts an item of a list

_LEADING_DASH = regex.compile(r"[-–—]+(?=\p{L})")


class Placement:
    """Where the pixels of a page's straight picture are."""

    def __init__(self, reading: Reading, page: Page) -> None:
        width, height = reading.size
        self.angle = reading.quarter
        self.points = max(page.box.width, page.box.height) / max(width, height)  # in a pixel
        x, y = page.box.centre
        from_centre: Matrix = (self.points, 0, 0, -self.points, -self.points * width / 2, self.points * height / 2)
        self.to_level_page = multiply(from_centre, (*rotation(reading.quarter)[:4], x, y))
        self.to_upright = multiply(self.to_level_page, rotation(-reading.quarter))
        self.tilt = multiply((1, 0, 0, 1, -x, -y), (*rotation(reading.skew)[:4], x, y))  # from there to the real page

    def upright(self, area: Area) -> Box:
        return Box(area.left, area.top, area.right, area.bottom).transformed(self.to_upright)

    def on_page(self, area: Area) -> Box:
        return Box(area.left, area.top, area.right, area.bottom).transformed(self.to_level_page)


def glyphs_of(line: ReadLine, placement: Placement) -> list[tuple[Glyph, Area]]:
    """A glyph for each word, with the pixels that belong to it."""
    size = round(line.size * placement.points, 1)
    words = _tidied(line)
    edges = [line.area.left, *((word.right + after.left) // 2 for word, after in pairwise(words)), line.area.right]
    glyphs = []
    for word, (start, end) in zip(words, pairwise(edges), strict=True):
        box = placement.upright(line.core._replace(left=word.left, right=word.right))
        colour = tuple(level / 255 for level in word.colour)
        look = Look(size, placement.angle, bold=line.bold, serif=True, colour=colour)
        confidence = min(word.confidence, word.number_confidence)
        glyph = Glyph(word.text, box.left, box.right, box.bottom, look, confidence=confidence)
        glyphs.append((glyph, line.area._replace(left=start, right=max(start, end))))
    return glyphs


def _tidied(line: ReadLine) -> list[Word]:
    """The words from one end of the line to the other, a space or a tab apart. Tesseract's boxes are often neither."""
    words = list(line.words)
    words[0] = words[0]._replace(left=line.area.left)
    if dash := _LEADING_DASH.match(words[0].text):
        end = line.area.left + round(_DASH * line.size)
        words[:1] = [
            words[0]._replace(text="-", right=end),
            words[0]._replace(text=words[0].text[dash.end() :], left=end),
        ]
    space = round(_SPACE * line.size)
    lefts = [words[0].left]
    for word in words[1:]:
        lefts.append(max(word.left, lefts[-1] + space + 1))
    rights = [
        max(word.right, left + 1) if _is_tab(word, after, line.size) else following - space
        for (word, after), (left, following) in zip(pairwise(words), pairwise(lefts), strict=True)
    ]
    rights.append(max(line.area.right, lefts[-1] + 1))
    return [word._replace(left=left, right=right) for word, left, right in zip(words, lefts, rights, strict=True)]


def _is_tab(word: Word, after: Word, size: float) -> bool:
    is_in_sentence = "។" in (word.text[-1], after.text)
    return after.left - word.right > _TAB * size and not is_in_sentence


def underline_of(line: ReadLine, rules: list[Area]) -> list[Area]:
    """The rules that lie just under a line, and reach no further than it does."""
    reach = line.size / 2
    return [
        rule
        for rule in rules
        if rule.left > line.area.left - reach / 2 and rule.right < line.area.right + reach / 2
        if 0 <= rule.top - line.core.bottom < reach
    ]


def shapes_of(reading: Reading, placement: Placement) -> list[Shape]:
    """What new text must keep clear of in a scan."""
    underlines = {rule for line in reading.lines for rule in underline_of(line, reading.rules)}
    rules = [Shape("rule", placement.on_page(rule)) for rule in reading.rules if rule not in underlines]
    return rules + [Shape("picture", placement.on_page(area)) for area in reading.pictures + reading.illegible]


def replace_broken(page: Page, broken: list[Glyph], reading: Reading) -> None:
    """Put the words that were read in place of each line that has broken glyphs. Removing a word removes those."""
    remaining = dict.fromkeys(page.glyphs)
    is_broken = set(broken)
    read: list[Glyph] = []
    if reading.lines:
        placement = Placement(reading, page)
        level = [glyph for glyph in page.glyphs if glyph.look.angle == placement.angle]
        zones = [placement.upright(line.core).grown(line.size * placement.points / 2) for line in reading.lines]
        under: list[list[Glyph]] = [[] for _ in zones]
        for glyph in level:
            x = (glyph.left + glyph.right) / 2
            near = [index for index, zone in enumerate(zones) if zone.has(x, glyph.baseline)]
            if near:
                under[min(near, key=lambda index: abs(zones[index].centre[1] - glyph.baseline))].append(glyph)
        for line, old in zip(reading.lines, under, strict=True):
            if any(glyph in is_broken and glyph.text != " " for glyph in old):
                read += _in_place_of(old, [glyph for glyph, _ in glyphs_of(line, placement)])
                for glyph in old:
                    del remaining[glyph]
    mark_unknown([glyph for glyph in remaining if glyph in is_broken])
    page.glyphs = [*read, *remaining]


def _in_place_of(old: list[Glyph], words: list[Glyph]) -> list[Glyph]:
    look = old[len(old) // 2].look
    for word in words:
        word.look = word.look._replace(colour=look.colour, serif=look.serif)
    for glyph in old:
        nearest = min(words, key=lambda word: max(word.left - glyph.left, glyph.left - word.right))
        nearest.drawn += glyph.drawn
    return words


def mark_unknown(glyphs: list[Glyph]) -> None:
    """Say that glyphs cannot be read, so that they stay as they are drawn."""
    for glyph in glyphs:
        if not glyph.text.isspace():
            glyph.text = UNKNOWN
