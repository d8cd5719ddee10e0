"""Text that is translated as it is typed is charged for once.

A reply's receipt proves that its text has been paid for. The next request shows both, and pays for what has changed.
It is signed, so that no API process has to remember it.
"""

import hmac
import time
from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from service.http.compatible.tickets import ticket
from tonle.options import Options
from tonle.storage.ledger import DAY

LONGEST_TEXT = 100_000  # characters. A judgement: more than anybody edits in a text box


class Earlier(Struct, forbid_unknown_fields=True):
    text: Annotated[str, Meta(max_length=LONGEST_TEXT)] = ""
    receipt: str = ""


class Receipts:
    """Those of one key, for one direction and one day."""

    def __init__(self, data: Path, owner: str, options: Options) -> None:
        self._data = data
        self._terms = ["receipt", owner, options.source, options.target, int(time.time()) // DAY]
        self._is_repeatable = options.cache and options.mode != "sample"  # or else each request is all new work

    def issue(self, text: str) -> str | None:
        if len(text) > LONGEST_TEXT or not self._is_repeatable:
            return None
        return ticket(self._data, msgspec.json.encode([*self._terms, text]).decode())

    def prepaid(self, text: str, earlier: Earlier) -> int:
        """How many characters at the text's start and end were paid for. A request costs at least one."""
        expected = self.issue(earlier.text)
        if not (text and expected and hmac.compare_digest(expected.encode(), earlier.receipt.encode())):
            return 0
        start = _shared_start(text, earlier.text)
        end = _shared_start(text[start:][::-1], earlier.text[start:][::-1])
        return min(start + end, len(text) - 1)


def _shared_start(one: str, other: str) -> int:
    """How many characters both start with."""
    differences = (index for index, (own, others) in enumerate(zip(one, other, strict=False)) if own != others)
    return next(differences, min(len(one), len(other)))
