"""The names of Khmer fonts from before Unicode, in which Latin codes draw Khmer letters.

They are those that the KhmerOS converter lists, and those found in public PDFs. A name that a Unicode font also has,
such as Khmer Kep, is left out.
"""

import re
from functools import lru_cache
from typing import Literal

LegacyFamily = Literal["limon", "other"]

_STYLE = "(?:regular|normal|bold|italic)*"
_LIMON = re.compile(rf"limon[srf]\d\d?{_STYLE}")  # Limon S1, but not Limon S1 Unicode or Limonada
_KHEK_FACE = "(?:anlongvill|battambang|mool|riel|sambot|samreth)"
_OTHER = re.compile(
    rf"""(?:
      abc(?:text|fancy|head)\w+            # ABC-TEXT-05, ABCTEXTFIVE
    | khek{_KHEK_FACE} | {_KHEK_FACE}khek  # Khek Mool, Mool Khek
    | lmntt\w+                             # LmnTT-F2
    | ba?idokk?\d\w?                       # Baidok3C, Bidokk1
    | truth\d+ | fk\d | thoeun[a-z]\d | (?:ksw)?kaohkong | a?rasmeikampuchea\w*
    | tactei?ng\w?                         # ornaments
    ){_STYLE}""",
    re.VERBOSE,
)
_SEPARATORS = re.compile(r"[\W_]+")
_LONGEST_NAME = 64  # a judgement: far longer than any of these names


def legacy_family(font: str) -> LegacyFamily | None:
    """Which kind of legacy Khmer font a name stands for, if any. Letter case, spaces and hyphens do not matter."""
    return _family_of(font) if len(font) <= _LONGEST_NAME else None


@lru_cache(maxsize=1024)  # a judgement: more fonts than a document names
def _family_of(font: str) -> LegacyFamily | None:
    name = _SEPARATORS.sub("", font.lower())
    if _LIMON.fullmatch(name):
        return "limon"
    return "other" if _OTHER.fullmatch(name) else None
