"""Decides which lines make a paragraph. Lines that stand one under another are a stack, which is then cut."""

from collections import Counter
from collections.abc import Iterator
from itertools import groupby, pairwise, takewhile

import regex

from tonle.documents.pdf.geometry import Box
from tonle.documents.pdf.layout.lines import LIST_ITEM
from tonle.documents.pdf.layout.surroundings import Artwork, Boxes, core
from tonle.documents.pdf.layout.wide_spaces import is_unspaced
from tonle.documents.pdf.model import Line

# These are judgements, in sizes of the text unless they say otherwise.
_WIDEST_PITCH = 2.6  # from one baseline to the next, in double spacing
_USUAL_PITCH = 1.62
_PITCH_STEP = 1.18  # a pitch that is so many times its neighbour has a paragraph's space in it
_SAME_SIZE = 0.08
_INDENT = 0.7
_LONGEST_WORD = 5.0  # taken for a script that has no spaces
_PROSE_WIDTH = 16.0  # about 35 letters. Labels, addresses and most cells are narrower
_HEADING = 1.25  # times the size of the page's body text
_NEARBY = 4  # lines on each side that show where a stack's edge is

_ABBREVIATION = r"\b(?:\p{Lu}|Mrs?|Ms|Dr|Prof|Fig|No|vs|e\.g|i\.e|cf)"
ENDS_SENTENCE = regex.compile(
    rf"(?!(?<={_ABBREVIATION})\.)" + r"""[.!?:…។៕៖。！？]["'”’»)\]]*+(?:\d{1,3}|\[\d+\])?\Z"""
)
_STARTS_IN_LOWER_CASE = regex.compile(r"""[(“"‘]?\p{Ll}(?![\w.+-]*+(?:@|://)|ww\.|\p{Lu})""")
_UNFINISHED = regex.compile(
    r"""(?: \p{L}[-‐\xad] | [,&/]
          | \b (?i: the|and|of|for|with|from|into|to|that|their|its|our|your )
          | \b (?: an?|or|in|on|by|at|as|is|are )     # in capitals these are initials and codes
        ) \Z""",
    regex.VERBOSE,
)
_LABEL = regex.compile(r"\p{Lu}[\w .#/-]{0,24}:(?: |\Z)")  # Date: 1 May
_STREET = regex.compile(r"\d+\w? \p{Lu}")  # 12 River Road
_CLOSES_BRACKET = regex.compile(r"[^()]*+\)")


def starts_in_lower_case(line: Line) -> bool:
    return bool(_STARTS_IN_LOWER_CASE.match(line.text)) and not LIST_ITEM.match(line.text)


class Paragraphs:
    def __init__(self, lines: list[Line], artwork: Artwork, obstacles: Boxes, margins: Box) -> None:
        self._lines = sorted((line for line in lines if line.role == "text"), key=lambda line: -line.baseline)
        self._artwork = artwork
        self._obstacles = obstacles
        self._margins = margins
        self._by_first = {line.first: line for line in lines}
        sizes: Counter[float] = Counter()
        for line in self._lines:
            sizes[line.look.size] += len(line.text)
        self._body_size = max(sizes, key=lambda size: sizes[size], default=0.0)

    def __iter__(self) -> Iterator[list[Line]]:
        for stack in self._stacks():
            paragraph = [stack[0]]
            for index in range(1, len(stack)):
                if not self._goes_on(paragraph, stack, index):
                    yield paragraph
                    paragraph = []
                paragraph.append(stack[index])
            yield paragraph

    def _stacks(self) -> list[list[Line]]:
        above = {line: self._lines_above(index) for index, line in enumerate(self._lines)}
        counts_below = Counter(upper for uppers in above.values() for upper in uppers)
        stacks: list[list[Line]] = []
        stack_of: dict[Line, list[Line]] = {}
        for line, uppers in above.items():
            is_only = len(uppers) == 1 and counts_below[uppers[0]] == 1
            upper = next((each for each in uppers if is_only or self._is_drawn_next(each, line)), None)
            if upper and stack_of[upper][-1] is upper and self._may_follow(upper, line):
                stack_of[line] = stack_of[upper]
            else:
                stack_of[line] = []
                stacks.append(stack_of[line])
            stack_of[line].append(line)
        return stacks

    @staticmethod
    def _is_drawn_next(upper: Line, line: Line) -> bool:
        return line.first == upper.last + 1 and abs(line.box.left - upper.box.left) < 3 * line.look.size

    def _lines_above(self, index: int) -> list[Line]:
        """The nearest lines of about its size over a line."""
        line = self._lines[index]
        size = line.look.size
        found: list[Line] = []
        for earlier in range(index - 1, -1, -1):
            upper = self._lines[earlier]
            pitch = upper.baseline - line.baseline
            if pitch > _WIDEST_PITCH * size or (found and upper.baseline - found[0].baseline > size / 2):
                break
            if pitch > 0.7 * size and upper.box.left < line.box.right + 2 * size and upper.box.right > line.box.left:
                is_over = upper.box.left < line.box.right or self._is_drawn_next(upper, line)
                if is_over:
                    found.append(upper)
        return found

    def _may_follow(self, upper: Line, line: Line) -> bool:
        size = line.look.size
        if abs(upper.look.size - size) > _SAME_SIZE * size or upper.leader:
            return False
        if self._artwork.is_ruled_between(upper.box, line.box):
            return False
        backgrounds = [self._artwork.background(core(each.box, size)) for each in (upper, line)]
        first, second = [background and background.colour for background in backgrounds]
        return first == second

    def _goes_on(self, paragraph: list[Line], stack: list[Line], index: int) -> bool:
        """Whether a line of a stack belongs to the paragraph that the lines before it began."""
        upper = stack[index - 1]
        line = stack[index]
        size = line.look.size
        nearby = stack[max(0, index - _NEARBY) : index + _NEARBY]
        ends_sentence = ENDS_SENTENCE.search(upper.text[-12:]) is not None
        is_wide = upper.box.width > _PROSE_WIDTH * size
        is_unfinished = _is_unfinished(upper, line, is_wide)
        reads_on = is_unfinished or (starts_in_lower_case(line) and not ends_sentence)
        if _starts_item(paragraph, line, reads_on and is_wide) or _is_spaced_apart(stack, index, reads_on, is_wide):
            return False
        if LIST_ITEM.match(line.text) and (ends_sentence or LIST_ITEM.match(paragraph[0].text)):
            return False
        is_link = line.glyphs[len(line.glyphs) // 2].link is not None
        may_change_style = is_wide and not line.look.monospaced and (reads_on or (is_link and not ends_sentence))
        if _changes_style(upper, line) and not may_change_style:
            return False
        if not is_wide and starts_in_lower_case(paragraph[0]) and len(paragraph) == 1 and not is_unfinished:
            reads_on = False  # a column of words in lower case
        if line.first != upper.last + 1:  # something else was drawn in between, as the rest of a table's row is
            if not is_wide and len(upper.text.split()) < 3:
                return is_unfinished
            if not is_wide or self._has_cell_after(upper):
                return reads_on
        if _is_indented_anew(paragraph, line) and not (reads_on and len(paragraph) == 1):
            return False

        word = _first_word_width(line, is_wide or len(paragraph) > 1) + size / 3
        slack = _slack(upper, nearby)
        is_wrapped = self._free_width(upper, _is_ragged_left(nearby)) < word + 2 * size
        if reads_on:
            return slack < word + upper.box.width or is_wrapped
        if slack > word + size / 2:
            return (
                self._is_heading(upper) and not ends_sentence and _is_centred(upper, line) and slack < upper.box.width
            )
        if ends_sentence and sum(ENDS_SENTENCE.search(each.text[-12:]) is not None for each in nearby) > 0.7 * len(
            nearby
        ):
            return False  # a sentence to a line
        if paragraph[0].marker and not ends_sentence:
            return True
        if _LABEL.match(line.text) and _LABEL.match(paragraph[0].text):
            return False
        if not is_wide and (_STREET.match(line.text) or (_STREET.match(upper.text) and upper.text.endswith(","))):
            return False
        if is_wrapped or (self._is_heading(upper) and not ends_sentence):
            return True
        if is_wide and not ends_sentence and is_unspaced(upper.text):
            return True
        if not is_wide:
            return len(paragraph) > 1 and not ends_sentence and starts_in_lower_case(upper)
        full_lines = sum(_slack(each, nearby) < 3 * size for each in nearby)
        return full_lines > 1 or (not ends_sentence and ENDS_SENTENCE.search(line.text[-12:]) is not None)

    def _is_heading(self, line: Line) -> bool:
        return line.look.size > _HEADING * self._body_size

    def _has_cell_after(self, line: Line) -> bool:
        """Whether what is drawn after a line is beside it, as the rest of a table's row is."""
        following = self._by_first.get(line.last + 1)
        return following is not None and abs(following.baseline - line.baseline) < line.look.size / 2

    def _free_width(self, line: Line, is_ragged_left: bool) -> float:
        """How much longer a line could have been."""
        inner = core(line.box, line.look.size)
        background = self._artwork.background(inner)
        bounds = self._margins.within(background.box) if background else self._margins
        left, right = self._obstacles.room_beside(inner, bounds)
        return line.box.left - left if is_ragged_left else right - line.box.right


def _is_unfinished(upper: Line, line: Line, is_wide: bool) -> bool:
    """Whether a line ends where no paragraph does. A short one may end with a comma, as in an address."""
    if upper.text.rfind("(") > upper.text.rfind(")") and _CLOSES_BRACKET.match(line.text):
        return not LIST_ITEM.match(line.text)
    return _UNFINISHED.search(upper.text[-8:]) is not None and (is_wide or not upper.text.endswith(","))


def _starts_item(paragraph: list[Line], line: Line, reads_on: bool) -> bool:
    """Whether a line's marker is its own. The number of a table's row may stand beside the middle of its text."""
    if not line.marker or paragraph[0].marker:
        return line.marker is not None
    is_in_line = abs(line.box.left - paragraph[-1].box.left) < line.look.size / 5
    is_row_number = line.marker.text[:1].isdigit() and line.first == paragraph[-1].last + 1
    return not (reads_on and is_in_line and is_row_number)


def _is_spaced_apart(stack: list[Line], index: int, reads_on: bool, is_wide: bool) -> bool:
    pitch = stack[index - 1].baseline - stack[index].baseline
    pitches = [upper.baseline - lower.baseline for upper, lower in pairwise(stack[max(0, index - 2) : index + 2])]
    if reads_on and is_wide and starts_in_lower_case(stack[index]):
        return pitch > 1.6 * min(pitches)
    if pitch > _PITCH_STEP * min(pitches):
        return True
    is_double_spaced = is_wide and (reads_on or any(map(starts_in_lower_case, stack[index - 1 : index + 2])))
    is_tall_script = is_unspaced(stack[index - 1].text + stack[index].text)
    return pitch > _USUAL_PITCH * stack[index].look.size and not is_double_spaced and not is_tall_script


def _changes_style(upper: Line, line: Line) -> bool:
    """Whether two lines have no style in common, as a heading and its text do."""
    upper_styles, styles = [
        {
            (look.bold, look.italic, look.monospaced, look.colour)
            for look, _ in groupby([glyph.look for glyph in each.glyphs if glyph.text[:1].isalnum()])
        }
        for each in (upper, line)
    ]
    return upper_styles.isdisjoint(styles)


def _is_centred(upper: Line, line: Line) -> bool:
    return abs(upper.box.centre[0] - line.box.centre[0]) < line.look.size / 3


def _is_indented_anew(paragraph: list[Line], line: Line) -> bool:
    """Whether a line starts further in or out than its paragraph's lines do."""
    upper = paragraph[-1]
    size = line.look.size
    step = line.box.left - upper.box.left
    if abs(step) < _INDENT * size:
        return False
    ends_sentence = ENDS_SENTENCE.search(upper.text[-12:]) is not None
    is_flush_right = abs(upper.box.right - line.box.right) < size / 5
    is_flush_left = len(paragraph) > 1 and abs(paragraph[-2].box.left - upper.box.left) < size / 5
    if _is_centred(upper, line) or (is_flush_right and not is_flush_left and not ends_sentence):
        return False
    if len(paragraph) == 1:
        return abs(step) > 8 * size or (step > 0 and ends_sentence and not LIST_ITEM.match(upper.text))
    return not starts_in_lower_case(line) or ends_sentence


def _first_word_width(line: Line, is_prose: bool) -> float:
    """The width of what had to go on a new line. In prose, a number is often tied to its word."""
    word = list(takewhile(lambda glyph: glyph.text != " ", line.glyphs))
    if is_prose and word and word[-1].text.isdigit() and line.text.partition(" ")[2][:1].islower():
        word += takewhile(lambda glyph: glyph.text != " ", line.glyphs[len(word) + 1 :])
    width = abs(word[-1].right - word[0].left) if word else 0.0
    return min(width, _LONGEST_WORD * line.look.size) if is_unspaced(line.text) else width


def _is_ragged_left(lines: list[Line]) -> bool:
    """Whether lines are aligned on the right alone."""
    size = lines[0].look.size
    rights = [line.box.right for line in lines]
    lefts = {round(line.box.left / size) for line in lines}
    is_indent = len(lines) == 2 and lines[0].box.width > _PROSE_WIDTH * size
    return max(rights) - min(rights) < size / 3 and len(lefts) >= min(len(lines), 3) and not is_indent


def _slack(line: Line, nearby: list[Line]) -> float:
    """How much shorter a line is than those around it."""
    size = line.look.size
    if _is_ragged_left(nearby) or all(_is_centred(line, other) for other in nearby):
        return max(other.box.width for other in nearby) - line.box.width
    flush = [other for other in nearby if abs(other.box.right - line.box.right) < size / 20]
    if len(flush) > 2 and line.box.width > _PROSE_WIDTH * size / 2:  # justified, perhaps beside a picture
        return 0.0
    return max(other.box.right for other in nearby) - line.box.right
