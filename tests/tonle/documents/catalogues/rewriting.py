"""Runs a message file, and perhaps its previous translation, through both passes."""

import io
import re

from tonle.documents.document import Document
from tonle.documents.formats import rewrite
from tonle.text.units.passes import recording, replaying
from tonle.warning_list import WarningList


def mark(unit):
    return [re.sub(r"\b(?:files?|[Oo]pen)\b", lambda w: w[0].upper(), p) if isinstance(p, str) else p for p in unit]


def backwards(unit):
    return [" ".join(reversed(part.split(" "))) if isinstance(part, str) else part for part in unit]


def translated(folder, name, text, target="de", previous=None, change=mark, warnings=None):
    (folder / name).write_bytes(text.encode())
    (folder / "previous").write_bytes((previous or "").encode())
    document = Document(folder / name, name, target, previous=previous and folder / "previous")
    units, out = [], io.BytesIO()
    rewrite(document, io.BytesIO(), recording(lambda unit, where: units.append(unit)))
    document.warnings = WarningList()
    rewrite(document, out, replaying(remaining := map(change, units)))
    assert next(remaining, None) is None
    if warnings is not None:
        warnings += document.warnings
    return out.getvalue().decode()
