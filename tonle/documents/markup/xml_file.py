"""Whole XML files."""

import re
from typing import BinaryIO

from tonle.documents.document import Document
from tonle.documents.io.text_files import open_text, write_text
from tonle.documents.markup.xml import rewrite_xml
from tonle.errors import BadRequest, Unreadable
from tonle.text.units.unit import Translate

_OTHER_ENCODING = re.compile(r"""(?i)\A(<\?xml\s[^>]*?encoding\s*=\s*["'])(?!utf-8["'])[\w.:-]+""")


def rewrite(document: Document, out: BinaryIO, translate: Translate) -> None:
    with open_text(document) as source, write_text(document, out) as target:
        try:
            target.write(declare_utf8(rewrite_xml(source.read(), translate)))
        except BadRequest as error:
            raise Unreadable(f"{document.name}: {error}") from None


def declare_utf8(text: str) -> str:
    return _OTHER_ENCODING.sub(r"\1UTF-8", text)
