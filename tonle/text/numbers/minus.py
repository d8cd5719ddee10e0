"""Minus signs, which a model may drop or add while it keeps the digits."""

import re
from collections import Counter

from tonle.text.edits import Edit
from tonle.text.numbers.pairing import Counterparts
from tonle.text.numbers.readings import CURRENCY_SIGNS, Number

MINUS = re.compile(
    r"[-−–]"
    r"(?<![^\s(\[=:~≈\u1780-\u17d3].)"  # at the start, or after a space, a bracket, an operator or Khmer: not A-5
    r"(?<![\d%°]\s.)"  # not in a range: 5% -10%
    r"[$€£¥]?(?=\d)"  # -$5
)
_DASH_BEFORE = re.compile(r"[-−–—‑] ?[$€£¥]? ?$")  # anything that might be meant as a minus
_DASH_REACH = 4  # the longest match of that
_MINUS_WORD = re.compile(r"minus|moins|menos|n[eé]gativ|below|unter null|sous zéro|sub zero|ដក|អវិជ្ជមាន|ក្រោមសូន្យ", re.I)


def restore_minus_signs(pairs: list[Counterparts], source: str, output: str) -> list[Edit] | None:
    """Edits that put back lost minus signs. None if one was added, since it may stand for a word such as "loss"."""
    negative_in_source = {match.end() for match in MINUS.finditer(source)}
    negative_in_output = {match.end() for match in MINUS.finditer(output)}
    # Counted by how the number is written, because -5 and 5 may have changed places.
    added: Counter[str] = Counter()
    for number, other in pairs:
        if other.start in negative_in_output and not _follows_dash(source, number):
            added[number.text] += 1
    edits = []
    for number, other in pairs:
        is_lost = number.start in negative_in_source and not _follows_dash(output, other)
        if is_lost and added[number.text]:
            added[number.text] -= 1
        elif is_lost:
            edits.append(_add_minus(output, other))
    if any(added.values()) and not _MINUS_WORD.search(source):
        return None
    if _MINUS_WORD.search(output):
        return []
    return edits


def _follows_dash(text: str, number: Number) -> bool:
    return bool(_DASH_BEFORE.search(text, max(0, number.start - _DASH_REACH), number.start))


def _add_minus(text: str, number: Number) -> Edit:
    position = number.start
    if text.endswith(CURRENCY_SIGNS, 0, position):
        position -= 1
    return Edit(position, position, "-")
