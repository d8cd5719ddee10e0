"""What a review and the child in `xliff_child.py` say to each other."""

import re
from pathlib import Path

from msgspec import Struct

from tonle.documents.document import Document

# A character that XML cannot hold goes as <x id="u001b-1"/>, where the 1 tells it from others in its text.
CONTROL_ID = re.compile(r"u(?P<code>00[01][0-9a-f]|fff[ef])-[0-9]+")


class ReturnRequest(Struct):
    document: Document
    units: Path  # where to write them


class ReturnedUnit(Struct, array_like=True):
    id: str
    source: str  # with markers
    target: str
    is_approved: bool
