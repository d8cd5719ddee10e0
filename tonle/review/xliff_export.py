"""A job's segments as bilingual XLIFF 1.2, which is the version that every translator's tool opens."""

import re
import zlib
from collections.abc import Iterator
from itertools import count
from xml.sax.saxutils import escape, quoteattr

from tonle.pipeline.confidence import DOUBTFUL_BELOW
from tonle.review.segments import all_rows
from tonle.review.table import Row
from tonle.storage.jobs.job import Job
from tonle.text.units.markers import MARKER, Markers
from tonle.text.units.unit import half_pairs

UNIT_ID = re.compile(r"(?P<segment>[0-9]{1,18})-(?P<digest>[0-9a-f]{8})")

_NOT_IN_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_STATES = {
    "model": 'state="needs-review-translation" state-qualifier="mt-suggestion"',
    "kept": 'state="needs-review-translation"',
    "memory": 'state="translated" state-qualifier="leveraged-tm"',
    "edited": 'state="translated"',
}
_BLOCK_UNITS = 500  # A judgement: about 200 KB for each turn in a thread


def digest_of(text: str) -> str:
    """It goes in a unit's id, which tools keep, and so tells later which text the translator started from."""
    return f"{zlib.crc32(text.encode()):08x}"


def xliff_of(job: Job) -> Iterator[bytes]:
    """The file, in blocks."""
    info = job.info()
    parts = [
        '<?xml version="1.0" encoding="UTF-8"?>\n',
        '<xliff version="1.2" xmlns="urn:oasis:names:tc:xliff:document:1.2">\n',
        f"<file original={_attribute(info.filename)} source-language={_language(info.source)} ",
        f'target-language={_language(info.target)} datatype="plaintext">\n<body>\n',
    ]
    for row in all_rows(job):
        parts.append(_unit(row))
        if len(parts) >= _BLOCK_UNITS:
            yield "".join(parts).encode()
            parts = []
    yield "".join([*parts, "</body>\n</file>\n</xliff>\n"]).encode()


def _unit(row: Row) -> str:
    markers = row.tags()
    notes = [message for message, _ in row.coded_warnings()]
    if row.confidence < DOUBTFUL_BELOW and not notes:
        notes.append(f"Doubtful: its confidence is {row.confidence:g}.")
    name = f" resname={_attribute(row.place)}" if row.place else ""
    return "".join(
        [
            f'<trans-unit id="{row.id}-{digest_of(row.text)}"{name} xml:space="preserve">\n',
            f"  <source>{_content(row.source, markers)}</source>\n",
            f"  <target {_STATES[row.origin]}>{_content(row.text, markers)}</target>\n",
            *(f"  <note>{escape(_NOT_IN_XML.sub(' ', note))}</note>\n" for note in notes),
            "</trans-unit>\n",
        ]
    )


def _content(text: str, markers: Markers) -> str:
    halves = half_pairs(markers.values())
    controls = count(1)
    parts = []
    for part in MARKER.split(text):
        tag = markers.get(part)
        id = part.strip("</>")
        if not tag:
            escaped = escape(part, {"\r": "&#13;"})
            parts.append(_NOT_IN_XML.sub(lambda sign: f'<x id="u{ord(sign[0]):04x}-{next(controls)}"/>', escaped))
        elif tag in halves:
            parts.append(f'<bx id="{id}"/>' if tag.kind == "open" else f'<ex id="{id}"/>')
        else:
            parts.append({"open": f'<g id="{id}">', "close": "</g>"}.get(tag.kind, f'<x id="{id}"/>'))
    return "".join(parts)


def _attribute(text: str) -> str:
    return quoteattr(_NOT_IN_XML.sub(" ", text))


def _language(code: str | None) -> str:
    return _attribute((code or "und").replace("_", "-"))
