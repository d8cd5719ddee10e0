"""The keys under which a text is found in a memory.

They are stored with each entry, so a change to them needs a migration of stored memories.
"""

import re
import unicodedata
from hashlib import blake2b
from typing import NamedTuple

from tonle.text.khmer import khmer, khmer_spelling
from tonle.text.masking.protection import BLANK
from tonle.text.masking.protection_rules import PLACEHOLDER
from tonle.text.numbers.digits import latin_digits
from tonle.text.units.unit import Tag, Unit

NUMBER = re.compile(r"\d\d*(?:[.,]\d+)*")  # `re` finds \d\d* sooner than \d+

_TEXT_OF_TAG = {"object": BLANK, "break": " "}
_NEEDLESS_SPACE = re.compile(
    rf"""\ (?: (?={khmer.LETTER}) | (?<={khmer.LETTER}\ )  # Khmer is written with or without them
             | (?=[.,;:!?)\]»”…។៕៖](?!\w))                 # Hello ! but not 3 .5
             | (?=%[.,;:!?)]?(?!\S))                       # 5 % but not a placeholder
             | (?<=[(\[«“]\ )
           )""",
    re.VERBOSE,
)
SIGN_OF_PLACEHOLDER = re.compile(r"[%{\[]")
_INVISIBLE = re.compile("[\u00ad\u200b\u2060\ufeff]")  # they only say where a line may break


class Keys(NamedTuple):
    exact: int  # equal for texts that differ only in white space, Khmer typing order, digit set and tags
    loose: int  # equal too if they differ in placeholders and numbers


def plain_text(unit: Unit) -> str:
    """A unit's text with BLANK for each object, and without its other tags."""
    return "".join([_TEXT_OF_TAG.get(part.kind, "") if isinstance(part, Tag) else part for part in unit])


def keys_of(text: str) -> Keys:
    """The keys of a `plain_text`. Each is a digest of 64 bits, so a match must still be compared with the text."""
    return keys_of_form(exact_form(text))


def keys_of_form(exact: str) -> Keys:
    loose = loose_form(exact)
    exact_key = _digest(exact)
    return Keys(exact_key, exact_key if loose == exact else _digest(loose))


def exact_form(text: str) -> str:
    if not text.isascii():
        text = _INVISIBLE.sub("", unicodedata.normalize("NFC", text))
        text = latin_digits(khmer_spelling.normalize(text))
    return _NEEDLESS_SPACE.sub("", " ".join(text.split()))


def loose_form(exact: str) -> str:
    """An `exact_form` with BLANK for each placeholder, and 0 for each number."""
    if SIGN_OF_PLACEHOLDER.search(exact):
        exact = PLACEHOLDER.sub(BLANK, exact)
    return NUMBER.sub("0", exact)


def _digest(form: str) -> int:
    return int.from_bytes(blake2b(form.encode(), digest_size=8).digest(), signed=True)
