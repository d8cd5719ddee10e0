"""Quotation marks and brackets whose partner is in another sentence.

A model sees only half of such a pair, and may drop it, complete it, or write it in a style that the other half lacks.
"""

import re
from itertools import pairwise

from tonle.text.edits import Edit

_QUOTE = re.compile(r"""["“”„«»'‘’](?<!\w['‘’](?=\w))""")  # but no apostrophe inside a word
_KINDS = (_QUOTE, re.compile(r"[()]"), re.compile(r"[\[\]]"))
_ANY = re.compile(r"""["“”„«»'‘’()\[\]]""")
_WORD = re.compile(r"\w")
_INCHES_OR_APOSTROPHE = re.compile(
    r'(?<=\d)"'  # a 12" screen
    r"|(?<=\w)['’]"  # the farmers' market
    r"|(?<=\s)['‘’](?=\d)"  # the '90s
)
_STOPS = ".!?។"
_SPACE_BEFORE_LAST_QUOTE = re.compile(r'(?<=[.!?…]) (?=["“”]\.?$)')


def mend_enclosures(source: str, translation: str) -> list[Edit]:
    """Make each mark that has no partner in the sentence come back once, as it was written."""
    signs = "".join(_ANY.findall(source))
    if not signs:
        return []
    edits = []
    for kind in _KINDS:
        if kind.search(signs):
            edits += _mend(kind, source, translation)
    edits.sort()
    not_overlapping = edits[:1]
    for previous, edit in pairwise(edits):
        if previous.end <= edit.start:
            not_overlapping.append(edit)
    return not_overlapping


def _mend(kind: re.Pattern[str], source: str, translation: str) -> list[Edit]:
    """Mend one kind of mark: quotation marks, round brackets or square ones."""
    source_marks = list(kind.finditer(source))
    if not source_marks:
        return []
    marks = list(kind.finditer(translation))
    if not marks and _is_pair_around_all(source_marks, source):  # the model has dropped the pair
        opening, closing = source_marks
        return [Edit(0, 0, opening[0]), _add_at_end(closing, translation)]
    if len(source_marks) % 2 == 0:
        return _without_last_space(source, translation) if kind is _QUOTE else []
    if any(_INCHES_OR_APOSTROPHE.match(source, mark.start()) for mark in source_marks):
        return []

    index = _index_of_lone_mark(source_marks)
    lone = source_marks[index]
    opens = _opens(lone)
    if len(marks) == len(source_marks):  # the model has kept it, perhaps in another style
        return [_replace(marks[index], opens, lone[0])]
    if len(marks) == len(source_marks) + 1:  # the model has given it a partner
        partner = marks.pop() if opens else marks.pop(0)
        return [_replace(partner, not opens, ""), _replace(marks[index], opens, lone[0])]
    if len(marks) < len(source_marks) and len(marks) % 2 == 0:  # the model has dropped it
        return _put_back(lone, opens, kind is _QUOTE, translation)
    return []


def _without_last_space(source: str, translation: str) -> list[Edit]:
    """Drop the space that a model puts between a stop and the closing mark, as in "Why? ". Only guillemets take one."""
    padded = _SPACE_BEFORE_LAST_QUOTE.search(translation)
    if not padded or _SPACE_BEFORE_LAST_QUOTE.search(source):
        return []
    return [Edit(*padded.span(), "")]


def _is_pair_around_all(marks: list[re.Match[str]], text: str) -> bool:
    if len(marks) != 2:
        return False
    opening, closing = marks
    return opening.start() == 0 and not text[closing.end() :].strip(_STOPS)


def _put_back(mark: re.Match[str], opens: bool, is_quote: bool, translation: str) -> list[Edit]:
    """Add a mark of the source that the translation lacks, if it is clear where."""
    source = mark.string
    if not _WORD.search(source, 0, mark.start()):
        return [Edit(0, 0, mark[0])]
    if not _WORD.search(source, mark.end()):
        return [_add_at_end(mark, translation)]
    if not is_quote:
        return []
    if not opens:
        return [_add_at_end(mark, translation)]
    # A quotation opens after a colon (She said: "Go), or else at the start.
    _, _, quoted = translation.partition(": ")
    position = len(translation) - len(quoted) if quoted else 0
    return [Edit(position, position, mark[0])]


def _add_at_end(mark: re.Match[str], translation: str) -> Edit:
    """Put a mark at the end, on the same side of the stop as in the source."""
    ends_source = mark.end() == len(mark.string)
    position = len(translation) if ends_source else len(translation.rstrip(_STOPS))
    return Edit(position, position, mark[0])


def _index_of_lone_mark(marks: list[re.Match[str]]) -> int:
    """Which of an odd number of marks has no partner."""
    depth = 0
    outermost_opening = 0
    for index, mark in enumerate(marks):
        if _opens(mark):
            if depth == 0:
                outermost_opening = index
            depth += 1
        elif depth == 0:
            return index
        else:
            depth -= 1
    return outermost_opening


def _opens(mark: re.Match[str]) -> bool:
    """Whether a mark opens. Most quotation marks open in one language and close in another, so neighbours decide."""
    sign = mark[0]
    if sign in "([„":
        return True
    if sign in ")]”":
        return False
    start, end = mark.span()
    before = mark.string[start - 1 : start]
    after = mark.string[end : end + 1]
    if not after:
        return False
    if before.isspace() and after.isspace():  # French: « oui »
        return sign == "«"
    follows_a_pause = not before.strip(" \xa0:([—–")
    return follows_a_pause or (after.isalnum() and sign != "»")


def _replace(mark: re.Match[str], opens: bool, text: str) -> Edit:
    """Replace a mark, along with the space that French leaves on its inner side."""
    start, end = mark.span()
    if opens and mark.string[end : end + 1].isspace():
        end += 1
    if not opens and mark.string[start - 1 : start].isspace():
        start -= 1
    return Edit(start, end, text)
