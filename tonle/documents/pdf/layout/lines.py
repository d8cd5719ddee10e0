"""Makes lines of runs: puts in the spaces, and sets bullets, leaders and blanks apart from the words."""

import statistics
import unicodedata
from collections import Counter
from dataclasses import replace
from itertools import accumulate, groupby, pairwise
from typing import Literal

import regex

from tonle.documents.pdf.geometry import Box
from tonle.documents.pdf.model import ASCENT, DESCENT, Glyph, Line, Run

# These are judgements, in sizes of the text.
_SPACE = 0.14  # the narrowest gap that is a space. Kerning stays below it
_NO_GAP = 0.04  # a space glyph that leaves less is none
_TAB = 0.45  # the narrowest gap after a number that shows a list
_FARTHEST_MARKER = 4.0

_BULLET = r"[•◦▪▫■□●○◆◇►▶▸‣⁃∙·➢➤✓✔❖☐☑☒→\uE000-\uF8FF\uFFFD]"
_NUMBER = r"""
    (?: \(? (?: \d{1,3} | \p{L} | [ivx]{1,5} | [IVX]{1,5} ) [.)]     # 1.  a)  (iv)
      | \d{1,2} (?: \.\d{1,2} ){1,5} \.?                             # 2.1.3
      | \[ [\w+]{0,8} \d [a-z]? \] )                                  # [12]  [Knu84]
"""
_MARKER = regex.compile(rf"{_BULLET} | [-–—*o§] | {_NUMBER} | \d{{1,2}}", regex.VERBOSE)
_SURE_MARKER = regex.compile(_BULLET)
_DINGBAT_FONT = regex.compile("(?i)dingbat|wingding")  # whose signs are often read as letters
LIST_ITEM = regex.compile(rf"(?: [-–—*] | {_NUMBER} ) \ ", regex.VERBOSE)
_FILLER = regex.compile(r"(?P<leader>(?:[.·…] ?){5,}+|(?:… ?){2,}+)|(?P<blank>(?:_ ?){3,}+)")
_RIGHT_TO_LEFT = regex.compile(r"[\p{Bidi_Class=R}\p{Bidi_Class=AL}]")
_LEFT_TO_RIGHT = regex.compile(r"[\p{Bidi_Class=L}\d]")
# Accents that TeX draws as glyphs of their own, and the combining marks for them.
_ACCENTS = dict(
    zip("`´ˆ˜¯˘˙¨˚˝ˇ¸", "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327", strict=True)
)

_Role = Literal["text", "marker", "leader", "blank"]


def find_lines(runs: list[Run]) -> list[Line]:
    """The lines of runs that come row by row, each row from left to right."""
    lines: list[Line] = []
    for run in runs:
        first = run.first
        for role, glyphs in _parts(_with_spaces(run)):
            if line := _line_of(glyphs, role, first):
                lines.append(line)
                first = line.last + 1
        if first > run.first:
            lines[-1].last = run.last
    for before, line in pairwise(lines):
        _relate(before, line)
    return lines


def _with_spaces(run: Run) -> list[Glyph]:
    """The run's glyphs, with one space glyph between words and with accents on their letters."""
    ink = [glyph for glyph in run.glyphs if not glyph.text.isspace()]
    narrowest = _SPACE * run.size + _tracking(ink, run.size)
    glyphs: list[Glyph] = []
    spaces: list[Glyph] = []
    right = run.left
    for glyph in run.glyphs:
        if glyph.text.isspace():
            spaces.append(glyph)
            continue
        gap = glyph.left - right
        is_apart = gap > _NO_GAP * run.size if spaces else gap > narrowest and not glyph.is_mark
        if glyphs and is_apart:
            drawn = tuple(each for space in spaces for each in space.drawn)
            glyphs.append(Glyph(" ", right, glyph.left, run.baseline, glyphs[-1].look, drawn))
        elif spaces:
            glyph.drawn += tuple(each for space in spaces for each in space.drawn)
        spaces = []
        right = max(right, glyph.right)
        if gap > -run.size / 8 or not glyphs or not _put_accent(glyphs, glyph):
            glyphs.append(glyph)
    if spaces and glyphs:
        drawn = tuple(each for space in spaces for each in space.drawn)
        glyphs.append(Glyph(" ", right, right, run.baseline, glyphs[-1].look, drawn))
    return glyphs


def _tracking(ink: list[Glyph], size: float) -> float:
    """The gap between the letters of a word, in text that is spaced out."""
    gaps = [
        after.left - before.right
        for before, after in pairwise(ink[:30])
        if before.text[:1].isalpha() and after.text[:1].isalpha()
    ]
    if len(gaps) < 3 or not all(glyph.drawn and not glyph.look.symbolic for glyph in ink[:30]):
        return 0.0
    return min(max(statistics.median_low(gaps), 0.0), size)


def _put_accent(glyphs: list[Glyph], glyph: Glyph) -> bool:
    """If the glyph and the one before it are an accent and its letter, make them one."""
    accent, letter = (glyph, glyphs[-1]) if glyph.text in _ACCENTS else (glyphs[-1], glyph)
    if accent.text not in _ACCENTS or not letter.text.isalpha():
        return False
    text = unicodedata.normalize("NFC", letter.text.replace("ı", "i") + _ACCENTS[accent.text])
    glyphs[-1] = replace(letter, text=text, drawn=letter.drawn + accent.drawn)
    return True


def _parts(glyphs: list[Glyph]) -> list[tuple[_Role, list[Glyph]]]:
    parts: list[tuple[_Role, list[Glyph]]] = []
    if length := _marker_length(glyphs):
        parts.append(("marker", glyphs[:length]))
        glyphs = glyphs[length:]
    text = "".join([glyph.text for glyph in glyphs])
    fillers = list(_FILLER.finditer(text))
    if not fillers:
        return [*parts, ("text", glyphs)]
    roles: list[_Role] = ["text"] * (len(text) + 1)
    for filler in fillers:
        role: _Role = "leader" if filler["leader"] else "blank"
        roles[filler.start() : filler.end()] = [role] * len(filler[0])
    starts = accumulate((len(glyph.text) for glyph in glyphs), initial=0)
    for role, group in groupby(zip(starts, glyphs, strict=False), key=lambda pair: roles[pair[0]]):
        parts.append((role, [glyph for _, glyph in group]))
    return parts


def _marker_length(glyphs: list[Glyph]) -> int:
    """How many glyphs at the start are a bullet, or a number that a tab follows."""
    if len(glyphs) < 3:
        return 0
    first = glyphs[0]
    is_bullet = _SURE_MARKER.fullmatch(first.text) or _DINGBAT_FONT.search(first.look.font)
    if is_bullet and (glyphs[1].text == " " or first.look.font != glyphs[1].look.font):
        return 1
    length = next((index for index, glyph in enumerate(glyphs[:12]) if glyph.text == " "), 0)
    if not length or length == len(glyphs) - 1:
        return 0
    gap = glyphs[length].right - glyphs[length].left
    spaces = [glyph.right - glyph.left for glyph in glyphs[length + 1 : -1] if glyph.text == " "]
    is_tab = gap > _TAB * first.look.size and gap > 1.3 * min(spaces, default=0.0) and not glyphs[-1].look.monospaced
    word = "".join(glyph.text for glyph in glyphs[:length])
    return length if is_tab and _MARKER.fullmatch(word) else 0


def _line_of(glyphs: list[Glyph], role: _Role, first: int) -> Line | None:
    ink = [glyph for glyph in glyphs if glyph.text != " "]
    if not ink:
        return None
    if glyphs[0].text == " ":
        glyphs = glyphs[1:]
    letters = [glyph for glyph in ink if not glyph.look.symbolic and glyph.text[:1].isalpha()] or ink
    looks = Counter([glyph.look for glyph in letters])
    look = max(looks, key=lambda look: looks[look] * look.size**2)
    baseline = statistics.median_low([glyph.baseline for glyph in letters if glyph.look == look])
    if len(looks) > 1 and all(glyph.text.isupper() for glyph in letters):  # small capitals
        look = look._replace(size=max(each.size for each in looks))
    left = min([glyph.left for glyph in ink])
    right = max([glyph.right for glyph in ink])
    box = Box(left, baseline - DESCENT * look.size, right, baseline + ASCENT * look.size)
    text = "".join([glyph.text for glyph in glyphs])
    if not text.isascii() and len(_RIGHT_TO_LEFT.findall(text)) > len(letters) / 2:
        glyphs = _in_logical_order(glyphs)
        text = "".join([glyph.text for glyph in glyphs])
    return Line(glyphs, text.strip(), box, baseline, look, first, first + len(ink) - 1, role)


def _in_logical_order(glyphs: list[Glyph]) -> list[Glyph]:
    """A line of Arabic or Hebrew from right to left, but for its numbers and Latin words."""
    ordered: list[Glyph] = []
    from_right = sorted(glyphs, key=lambda glyph: -glyph.left)
    for is_latin, group in groupby(from_right, key=lambda glyph: bool(_LEFT_TO_RIGHT.match(glyph.text))):
        stretch = list(group)
        ordered += reversed(stretch) if is_latin else stretch
    return ordered


def _is_marker(line: Line) -> bool:
    return bool(_MARKER.fullmatch(line.text) or (len(line.text) == 1 and _DINGBAT_FONT.search(line.look.font)))


def _relate(before: Line, line: Line) -> None:
    """Tie a line to the marker before it, and to the leader after it."""
    size = line.look.size
    gap = line.box.left - before.box.right
    if abs(before.baseline - line.baseline) > size / 2 or not -size < gap < _FARTHEST_MARKER * size:
        return
    if line.role == "leader" and before.role == "text":
        before.leader = line
    elif line.role == "text" and not before.marker and _is_marker(before):
        before.role = "marker"
        line.marker = before
