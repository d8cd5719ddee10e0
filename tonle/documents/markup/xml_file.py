"""Whole XML files."""

import re
from typing import BinaryIO

from tonle.documents.document import Document
from tonle.documents.io.text_files import open_text, write_text
from tonle.documents.markup.errors import as_unreadable
from tonle.documents.markup.xml import rewrite_xml
from tonle.text.units.unit import Translate

_OTHER_ENCODING = re.compile(
    r"""\A(<\?xml\s[^>]*?encoding\s*=\s*["'])"""  # <?xml version="1.0" encoding="
    r"""(?!utf-8["'])[\w.:-]+""",  # ISO-8859-1
    re.IGNORECASE,
)


def rewrite(document: Document, out: BinaryIO, translate: Translate) -> None:
    with open_text(document) as source, write_text(document, out) as target:
        with as_unreadable(document.name):
            text = rewrite_xml(source.read(), translate)
        target.write(declare_utf8(text))


def declare_utf8(text: str) -> str:
    """Make the XML declaration say UTF-8, if it names another encoding."""
    return _OTHER_ENCODING.sub(r"\1UTF-8", text)
