"""Whole HTML files."""

from typing import BinaryIO

from tonle.documents.document import Document
from tonle.documents.io.text_files import open_text, write_text
from tonle.documents.markup.html import declare_utf8, rewrite_html
from tonle.errors import BadRequest, Unreadable
from tonle.text.units.unit import Translate


def rewrite(document: Document, out: BinaryIO, translate: Translate) -> None:
    with open_text(document) as source, write_text(document, out) as target:
        try:
            text = rewrite_html(source.read(), translate, document.target)
        except BadRequest as error:
            raise Unreadable(f"{document.name}: {error}") from None
        if not document.collecting:
            target.write(declare_utf8(text))
