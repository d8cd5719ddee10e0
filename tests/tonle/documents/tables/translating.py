"""Runs both passes over a table as a job does, with a model that never words a text the same way twice."""

import io
from dataclasses import replace

from tonle.documents.document import Document
from tonle.documents.formats import check, rewrite
from tonle.warning_list import WarningList


def translated(path, content=None, target="de", numbered=False, **options):
    """The result's bytes, and the document of the second pass."""
    if content is not None:
        path.write_bytes(content.encode())
    first, collected, seen, out = Document(path, path.name, target, collecting=True, **options), [], [], io.BytesIO()
    check(first)
    rewrite(first, io.BytesIO(), lambda unit, where: collected.append((unit, where)) or unit)

    def translate(unit, where):
        seen.append((unit, where))
        return [part.upper() + str(len(seen)) * numbered if isinstance(part, str) else part for part in unit]

    second = replace(first, collecting=False, warnings=WarningList())
    rewrite(second, out, translate)
    assert collected == seen
    return out.getvalue(), second
