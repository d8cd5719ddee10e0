"""A PDF comes back as a Word file. It is read as for a PDF, and its paragraphs then follow one another."""

import zipfile
from typing import BinaryIO

from tonle.documents.document import Document
from tonle.documents.office.fonts import office_language
from tonle.documents.pdf.catalog import warn_of_attachments
from tonle.documents.pdf.docx.body import Body
from tonle.documents.pdf.docx.package import Package
from tonle.documents.pdf.docx.runs import Runs
from tonle.documents.pdf.left import Left, name_pages
from tonle.documents.pdf.passes import open_for_pass
from tonle.documents.pdf.pdf import translate_paragraph
from tonle.documents.pdf.reading.pages import annotations_of
from tonle.documents.pdf.rendering import check_pixels
from tonle.text.units.unit import Translate


def rewrite(document: Document, out: BinaryIO, translate: Translate) -> None:
    language = office_language(document.target)
    left = Left()
    incomplete = []
    with open_for_pass(document) as opened, zipfile.ZipFile(out, "w") as archive:
        package = Package(archive, language)
        body = Body(Runs(package, language, opened.renderer), language.right_to_left)
        for (source, page, blocks), _, paragraphs in opened.steps():
            check_pixels(source, page.number, document)
            for paragraph in paragraphs:
                if not translate_paragraph(paragraph, document, translate):
                    paragraph.take(paragraph.unit)
            if document.collecting:
                continue
            left.note(source, page, blocks)
            body.add_page(page, blocks, paragraphs)
            has_notes = any(annotation.get("/Subtype") != "/Link" for annotation in annotations_of(source))
            has_unread = page.fixed or not page.content or (page.scan and not page.scan.is_read_whole)
            if has_notes or has_unread:
                incomplete.append(page.number)
        if not document.collecting:
            package.finish(body.xml(), body.size)
            warn_of_attachments(opened.pdf, document)
    left.warn(document)
    if incomplete:
        missing = "Form fields, comments, signatures and text that could not be read are not in the Word file"
        document.warn(f"{name_pages(incomplete)}: {missing}.", "check_file")
