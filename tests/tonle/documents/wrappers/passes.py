"""Runs both passes of a job on a file, in capitals."""

import io
from dataclasses import replace
from typing import NamedTuple

from tests.tonle.documents.rewriting import shout
from tonle.documents import formats
from tonle.documents.document import Document
from tonle.text.units.passes import recording, replaying
from tonle.warning_list import WarningList


class Result(NamedTuple):
    content: bytes
    places: list[str]
    document: Document


def upload(folder, name, content, **options):
    (folder / "upload").write_bytes(content)
    return Document(folder / "upload", name, "de", **options)


def translated(folder, name, content, **options):
    document = upload(folder, name, content, **options)
    formats.check_at_a_glance(document)
    found = []
    first_pass = replace(document, collecting=True, warnings=WarningList())
    formats.rewrite(first_pass, io.BytesIO(), recording(lambda unit, where: found.append((unit, where))))
    translations = (shout(unit) for unit, _ in found)
    out = io.BytesIO()
    formats.rewrite(document, out, replaying(translations))
    assert next(translations, None) is None
    return Result(out.getvalue(), [where for _, where in found], document)
