"""A memory as TMX 1.4."""

from collections.abc import Iterable, Iterator
from html import escape
from importlib.metadata import version

from tonle.documents.io.escaping import xml_safe
from tonle.memory.entry import Entry
from tonle.memory.files.tmx_codes import OWN_FORMAT, OWN_TYPES
from tonle.text.units.unit import Tag, Unit

_START = """<?xml version="1.0" encoding="UTF-8"?>
<tmx version="1.4">
<header creationtool="Tonle" creationtoolversion="{version}" segtype="sentence" o-tmf="{format}" adminlang="en" \
srclang="{source}" datatype="unknown"/>
<body>
"""
_END = "</body>\n</tmx>\n"


def write_tmx(source: str, target: str, batches: Iterable[list[Entry]]) -> Iterator[bytes]:
    """The file, in a block for each batch."""
    source = xml_safe(escape(source))
    target = xml_safe(escape(target))
    yield _START.format(version=version("tonle"), format=OWN_FORMAT, source=source).encode()
    for entries in batches:
        yield xml_safe("".join([_unit(entry, source, target) for entry in entries])).encode()
    yield _END.encode()


def _unit(entry: Entry, source: str, target: str) -> str:
    markup = dict(entry.markup)
    numbers: dict[int, int] = {}  # by a tag's id. TMX counts from 1
    return (
        f'<tu o-tmf="{OWN_FORMAT}">\n'
        f'  <tuv xml:lang="{source}"><seg>{_segment(entry.source, markup, numbers)}</seg></tuv>\n'
        f'  <tuv xml:lang="{target}"><seg>{_segment(entry.target, markup, numbers)}</seg></tuv>\n'
        "</tu>\n"
    )


def _segment(unit: Unit, markup: dict[Tag, str], numbers: dict[int, int]) -> str:
    written = []
    for part in unit:
        if isinstance(part, str):
            written.append(_escaped(part))
            continue
        number = numbers.setdefault(part.id, len(numbers) + 1)
        native = _escaped(markup.get(part, ""))
        if part.kind == "open":
            written.append(f'<bpt i="{number}" x="{number}">{native}</bpt>')
        elif part.kind == "close":
            written.append(f'<ept i="{number}">{native}</ept>')
        else:
            written.append(f'<ph x="{number}" type="{OWN_TYPES[part.kind]}">{native}</ph>')
    return "".join(written)


def _escaped(text: str) -> str:
    return escape(text, quote=False).replace("\r", "&#13;")
