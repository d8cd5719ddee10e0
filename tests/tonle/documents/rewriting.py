"""Runs a text format on a file that the test writes."""

import io

from tonle.documents.document import Document
from tonle.documents.formats import rewrite


def shout(unit):
    return [part.upper() if isinstance(part, str) else part for part in unit]


def rewritten(folder, name, content, change=shout, warnings=None):
    """The output, and each unit with its place."""
    (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    out, units = io.BytesIO(), []
    document = Document(folder / name, name, "de")
    rewrite(document, out, lambda unit, where: units.append((unit, where)) or change(unit))
    if warnings is not None:
        warnings += document.warnings
    return out.getvalue().decode(), units
