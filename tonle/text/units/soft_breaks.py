"""Line breaks that an author typed in mid-sentence to shape a paragraph, unlike those of an address, a list or verse.

A model that gets half a sentence completes it, or drops its verb. So such a break travels with the word before it.
"""

import re
from collections.abc import Collection

from tonle.text.units.unit import Tag, Translate, Unit, merge, text_of

# English words that cannot end a sentence or a line of an address. A judgement.
_UNFINISHED = re.compile(r"[\w,] (?:a|an|the|and|or|of|for|with|from|into|to|their|its|our|your|&)\Z")
_ENDS_IN_WORD = re.compile(r"[\w%\ufffc]\Z")
_LOWER_CASE_START = re.compile(r"(?P<word>[^\W\d_]++)(?:[-'’]\w++)?(?:[ ,]|[.!?](?!\w)|\Z)")  # no address or "a)"
_FINAL_STOP = re.compile(r"""[.!?…]["'”’»)]*\Z""")
_STARTS_WITH_SIGNS = re.compile(r"[,.;:!?)»”។]*+")

# These are judgements.
_FEWEST_WORDS = 3  # in a line that starts a sentence. A name or a label has fewer
_FULL_LINE = 45  # characters. Lines of verse are mostly shorter


def across_soft_breaks(translate: Translate, line_breaks: Collection[Tag]) -> Translate:
    """Wrap `translate` so that it reads on over those of `line_breaks` that are in mid-sentence.

    A unit's other breaks, such as tabs, still end sentences.
    """

    def translate_unit(unit: Unit, where: str) -> Unit:
        soft = _soft_breaks(unit, line_breaks)
        if not soft:
            return translate(unit, where)
        source = _with_anchors(unit, soft)
        translation = merge(translate(list(source), where))
        return unit if translation == source else _with_breaks(translation, soft)

    return translate_unit if line_breaks else translate


def across_soft_line_ends(translate: Translate) -> Translate:
    """The same for a unit of one text whose line ends are such breaks, as those in a spreadsheet's cell are."""

    def translate_unit(unit: Unit, where: str) -> Unit:
        first, *lines = text_of(unit).split("\n")
        with_breaks: Unit = [first]
        for number, line in enumerate(lines):
            with_breaks += (Tag("break", number), line)
        line_breaks = {Tag("break", number) for number in range(len(lines))}
        if not lines or not _soft_breaks(with_breaks, line_breaks):
            return translate(unit, where)
        translation = across_soft_breaks(translate, line_breaks)(merge(with_breaks), where)
        return merge(part if isinstance(part, str) else "\n" for part in translation)

    return translate_unit


def _soft_breaks(unit: Unit, line_breaks: Collection[Tag]) -> set[int]:
    """The ids of the breaks that are in mid-sentence."""
    breaks: list[Tag] = []
    lines = [""]
    for part in unit:
        if isinstance(part, str):
            lines[-1] += part
        elif part.kind == "object":
            lines[-1] += "\ufffc"
        elif part.kind == "break":
            breaks.append(part)
            lines.append("")
    lines = [line.strip() for line in lines]
    return {tag.id for index, tag in enumerate(breaks) if tag in line_breaks and _runs_on(lines, index)}


def _runs_on(lines: list[str], index: int) -> bool:
    """Whether the sentence of a line goes on in the next."""
    above, below = lines[index : index + 2]
    if not below[:1].isalnum():
        return False
    if _UNFINISHED.search(above):
        return True
    if not (_ENDS_IN_WORD.search(above) and _starts_in_lower_case(below)):
        return False
    words = above.split()
    if len(words) < _FEWEST_WORDS or not any(word.islower() for word in words):  # 12 Market Street
        return False
    if len(above) >= _FULL_LINE:
        return True
    # Short lines are a sentence only if there are two of them: more are verse or a list.
    is_last = index + 2 == len(lines) or not lines[index + 2] or _FINAL_STOP.search(below) is not None
    return is_last and not _starts_in_lower_case(above)


def _starts_in_lower_case(line: str) -> bool:
    start = _LOWER_CASE_START.match(line)
    return start is not None and start["word"].islower()


def _with_anchors(unit: Unit, soft: set[int]) -> Unit:
    """The unit with an anchor and one space for each soft break."""
    parts: Unit = []
    for part in unit:
        if isinstance(part, Tag) and part.kind == "break" and part.id in soft:
            if isinstance(parts[-1], str):
                parts[-1] = parts[-1].rstrip(" ")
            parts += (Tag("anchor", part.id), " ")
        elif isinstance(part, str) and parts[-1:] == [" "]:
            parts.append(part.lstrip(" "))
        else:
            parts.append(part)
    return merge(parts)


def _with_breaks(translation: Unit, soft: set[int]) -> Unit:
    """The translation with each break in the place of the space after its anchor, and after any punctuation."""
    parts: Unit = []
    waiting: Unit = []
    for part in translation:
        if isinstance(part, Tag) and part.kind == "anchor" and part.id in soft:
            waiting.append(Tag("break", part.id))
        elif isinstance(part, str) and waiting:
            signs = _STARTS_WITH_SIGNS.match(part)
            end = signs.end() if signs else 0
            parts += (part[:end], *waiting, part[end:].lstrip(" "))
            waiting = []
        elif isinstance(part, Tag) and part.kind == "close":
            parts.append(part)
        else:
            parts += (*waiting, part)
            waiting = []
    return merge(parts + waiting)
