"""The units of an XML file of any size, one after another."""

import re
from collections.abc import Iterator

from lxml import etree

from tonle.documents.document import Document
from tonle.documents.io.archive import unreadable
from tonle.documents.io.elements import Element
from tonle.documents.io.text_files import open_text

_BLOCK = 64 * 1024  # characters. A judgement
_LONGEST_REFERENCE = 16  # characters
# Translators' tools write control characters, and references to them, though XML forbids both. Word's non-breaking
# and optional hyphens are the commonest. Any other stands for a space, or for nothing that a reader would see.
_CONTROLS = bytes(code for code in range(0x20) if chr(code) not in "\t\n\r")
_MEANINGS = {0x1E: "\u2011".encode(), 0x1F: "\u00ad".encode(), 0x0B: b" ", 0x0C: b" "}
_CONTROL = re.compile(b"[%b]" % re.escape(_CONTROLS))
_CONTROL_REFERENCE = re.compile(
    rb"&#(?:x0*(?P<hex>1[0-9a-f]|[0-8bcef])|0*(?P<decimal>1[124-9]|2[0-9]|3[01]|[0-8]));",  # &#x1E; or &#30;
    re.IGNORECASE,
)
_NON_CHARACTERS = ("\ufffe", "\uffff")


def stream_elements(document: Document, *names: str) -> Iterator[Element]:
    """Each element with one of these names, whole and with its ancestors. It lasts until the next is asked for."""
    tags = ["{*}" + name for name in names]
    # huge_tree: a file of Trados may hold its original as one text, longer than libxml2 otherwise allows.
    parser = etree.XMLPullParser(
        tag=tags, encoding="utf-8", resolve_entities=False, no_network=True, huge_tree=True, remove_comments=True
    )
    try:
        for block in _blocks(document):
            parser.feed(block)
            elements: list[Element] = [element for _, element in parser.read_events()]  # type: ignore[misc]
            if elements:
                _refuse_entities(document, elements[0])
                yield from elements
                last = elements[-1]
                elements.clear()  # lxml frees an element more quickly once Python has let go of it
                _drop_all_before(last)
        parser.close()
    except etree.XMLSyntaxError as error:
        raise unreadable(document, f"it is cut short, or is not well-formed XML, at line {error.lineno or 1}") from None


def _blocks(document: Document) -> Iterator[bytes]:
    """The file in UTF-8, without what XML forbids. No block ends inside a character reference."""
    with open_text(document) as file:
        text = file.read(_BLOCK).lstrip()
        while text:
            while "&" in text[-_LONGEST_REFERENCE:] and len(text) < 2 * _BLOCK:
                more = file.read(_LONGEST_REFERENCE)
                if not more:
                    break
                text += more
            for non_character in _NON_CHARACTERS:
                text = text.replace(non_character, "")
            yield _without_controls(text.encode())
            text = file.read(_BLOCK)


def _without_controls(data: bytes) -> bytes:
    if len(data.translate(None, _CONTROLS)) < len(data):
        data = _CONTROL.sub(lambda control: _MEANINGS.get(ord(control[0]), b""), data)
    return _CONTROL_REFERENCE.sub(_meaning_of_reference, data)


def _meaning_of_reference(reference: re.Match[bytes]) -> bytes:
    code = int(reference["hex"], 16) if reference["hex"] else int(reference["decimal"])
    return _MEANINGS.get(code, b"")


def _refuse_entities(document: Document, element: Element) -> None:
    doctype = element.getroottree().docinfo.internalDTD
    if doctype is not None and doctype.entities():  # type: ignore[attr-defined]
        raise unreadable(document, "it declares XML entities, which are not allowed")


def _drop_all_before(element: Element) -> None:
    for parent in element.iterancestors():
        del parent[: parent.index(element)]
        element = parent
