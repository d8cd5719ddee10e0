"""The start of a job's first pass, for the children that only look into a table."""

import io
from collections.abc import Callable
from contextlib import suppress

from tonle.documents import formats
from tonle.documents.document import Document
from tonle.documents.io.nowhere import Nowhere
from tonle.text.units.passes import recording
from tonle.text.units.unit import Unit


class _Enough(BaseException):
    """Ends a pass early. It passes by a format's handlers of errors."""


def read_until(document: Document, is_enough: Callable[[Unit], bool]) -> None:
    """Give `is_enough` each unit until it says so. By its first unit, a table has sampled rows and chosen columns."""

    def note(unit: Unit, where: str) -> None:
        if is_enough(unit):
            raise _Enough

    document.collecting = True
    with suppress(_Enough):
        formats.rewrite(document, io.BufferedWriter(Nowhere()), recording(note))
