"""Quotation marks and brackets whose partner is in another sentence.

A model sees only half of such a pair, and may drop it, complete it, or write it in a style that the other half lacks.
"""

import re

from tonle.text.edits import Edit

_QUOTE = re.compile(r"""["“”„«»'‘’](?<!\w['‘’](?=\w))""")  # but no apostrophe inside a word
_KINDS = (_QUOTE, re.compile(r"[()]"), re.compile(r"[\[\]]"))
_ANY = re.compile(r"""["“”„«»'‘’()\[\]]""")
_WORD = re.compile(r"\w")
_INCHES_OR_APOSTROPHE = re.compile(r"""(?<=\d)"|(?<=\w)['’]|(?<=\s)['‘’](?=\d)""")


def mend_enclosures(source: str, translation: str) -> list[Edit]:
    """Make each mark that has no partner in the sentence come back once, as it was written."""
    if not _ANY.search(source):
        return []
    edits = sorted(edit for kind in _KINDS for edit in _mend(kind, source, translation))
    return [edit for index, edit in enumerate(edits) if not index or edits[index - 1].end <= edit.start]


def _mend(kind: re.Pattern[str], source: str, translation: str) -> list[Edit]:
    theirs = list(kind.finditer(source))
    if not theirs:
        return []
    ours = list(kind.finditer(translation))
    if len(theirs) == 2 and not ours and theirs[0].start() == 0 and not source[theirs[1].end() :].strip(".!?។"):
        return [Edit(0, 0, theirs[0][0]), _closing(theirs[1], translation)]  # a pair around the whole was dropped
    if len(theirs) % 2 == 0 or any(_INCHES_OR_APOSTROPHE.match(source, mark.start()) for mark in theirs):
        return []
    index = _lone(theirs)
    mark, opens, edits = theirs[index], _opens(theirs[index]), []
    if len(ours) == len(theirs) + 1:  # the model has completed the pair
        edits.append(_rewritten(ours.pop(-1 if opens else 0), not opens, ""))
    if len(ours) == len(theirs):
        return [*edits, _rewritten(ours[index], opens, mark[0])]
    if len(ours) > len(theirs) or len(ours) % 2:
        return []
    if not _WORD.search(source, 0, mark.start()):
        return [Edit(0, 0, mark[0])]
    if kind is not _QUOTE and _WORD.search(source, mark.end()):
        return []
    if not opens or not _WORD.search(source, mark.end()):
        return [_closing(mark, translation)]
    place = len(translation) - len(translation.partition(": ")[2] or translation)
    return [Edit(place, place, mark[0])]


def _closing(mark: re.Match[str], translation: str) -> Edit:
    """Put a mark at the end, on the same side of the stop as in the source."""
    place = len(translation if mark.end() == len(mark.string) else translation.rstrip(".!?។"))
    return Edit(place, place, mark[0])


def _lone(marks: list[re.Match[str]]) -> int:
    """Which of an odd number of marks has no partner."""
    depth, lone = 0, 0
    for index, mark in enumerate(marks):
        if _opens(mark):
            lone = lone if depth else index
            depth += 1
        elif not depth:
            return index
        else:
            depth -= 1
    return lone


def _opens(mark: re.Match[str]) -> bool:
    if mark[0] in "([„)]”":
        return mark[0] in "([„"
    before, after = mark.string[: mark.start()][-1:], mark.string[mark.end() :][:1]
    if before.isspace() and after.isspace():
        return mark[0] == "«"
    return bool(after) and (not before.strip(" \xa0:([—–") or (after.isalnum() and mark[0] != "»"))


def _rewritten(mark: re.Match[str], opens: bool, text: str) -> Edit:
    """The space that French leaves inside a mark goes with it."""
    start, end = mark.span()
    if opens:
        return Edit(start, end + mark.string[end : end + 1].isspace(), text)
    return Edit(start - mark.string[start - 1 : start].isspace(), end, text)
