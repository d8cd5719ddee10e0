"""Whole XML files."""

import re
from collections.abc import Collection
from typing import BinaryIO

from tonle.documents.document import Document
from tonle.documents.io.listing import listed
from tonle.documents.io.text_files import open_text, write_text
from tonle.documents.markup.errors import as_unreadable
from tonle.documents.markup.xml import rewrite_xml
from tonle.documents.markup.xml_data import attributes_with_text, find_data
from tonle.text.units.unit import Translate

_OTHER_ENCODING = re.compile(
    r"""\A(<\?xml\s[^>]*?encoding\s*=\s*["'])"""  # <?xml version="1.0" encoding="
    r"""(?!utf-8["'])[\w.:-]+""",  # ISO-8859-1
    re.IGNORECASE,
)


def rewrite(document: Document, out: BinaryIO, translate: Translate, ignore: Collection[str] = ()) -> None:
    """`ignore` names the elements that this kind of file keeps data in."""
    with open_text(document) as source, write_text(document, out) as target, as_unreadable(document.name):
        text = source.read()
        data = find_data(text, ignore)
        target.write(declare_utf8(rewrite_xml(text, translate, ignore=ignore, data=data)))
    if names := list(dict.fromkeys(data.values())):
        document.warn(
            f"These seem to hold values that a program reads, which were not translated: {listed(names)}. "
            'Mark any that are text with translate="yes".'
        )
    if not ignore and (attributes := attributes_with_text(text)):
        document.warn(f"These attributes seem to hold text, and were not translated: {listed(attributes)}.")


def declare_utf8(text: str) -> str:
    """Make the XML declaration say UTF-8, if it names another encoding."""
    return _OTHER_ENCODING.sub(r"\1UTF-8", text)
