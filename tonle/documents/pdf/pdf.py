"""A PDF comes back as the same PDF, with each paragraph's translation set where the paragraph was."""

import gc
import warnings
from collections.abc import Iterable
from typing import BinaryIO

import pikepdf

from tonle.documents.document import Document
from tonle.documents.pdf import catalog
from tonle.documents.pdf.file import damaged
from tonle.documents.pdf.left import Left
from tonle.documents.pdf.model import Page
from tonle.documents.pdf.ocr.pages import reading_confidence
from tonle.documents.pdf.pages import Step
from tonle.documents.pdf.passes import open_for_pass
from tonle.documents.pdf.typesetting.fonts import check_script
from tonle.documents.pdf.typesetting.typesetter import Typesetter
from tonle.documents.pdf.units import Paragraph
from tonle.documents.pdf.writing.page import Output, PageWriter
from tonle.documents.pdf.writing.paragraphs import set_paragraphs
from tonle.text.scripts import has_words
from tonle.text.units.unit import Translate, text_of, translate_if_changed

# New objects between collections. A page has tens of thousands; measured, Python's own 700 cost a sixth of the time.
_COLLECTION_THRESHOLD = 50_000


def rewrite(document: Document, out: BinaryIO, translate: Translate) -> None:
    gc.set_threshold(_COLLECTION_THRESHOLD)
    check_script(document)
    with open_for_pass(document) as opened:
        pdf = opened.pdf
        output = Output(pdf, Typesetter(pdf, document))
        _translate_pages(output, opened.steps(), document, translate)
        catalog.translate_title(pdf, translate)
        catalog.translate_bookmarks(pdf, translate)
        catalog.translate_descriptions(pdf, translate)
        if document.collecting:
            return
        catalog.set_language(pdf, document.target)
        catalog.warn_of_attachments(pdf, document)
        catalog.void_signatures(pdf, document)
        output.typesetter.finish()
        try:
            _save(pdf, out)
        except ValueError:  # such as for a number of hundreds of digits
            raise damaged(document) from None


def _translate_pages(output: Output, pages: Iterable[Step], document: Document, translate: Translate) -> None:
    left = Left()
    writers: dict[Page, PageWriter] = {}
    for current, following, paragraphs in pages:
        changed = [paragraph for paragraph in paragraphs if translate_paragraph(paragraph, document, translate)]
        if document.collecting:
            continue
        for source, page, blocks in filter(None, (current, following)):
            if page not in writers:
                writers[page] = PageWriter(output, source, page, blocks)
        set_paragraphs(changed, writers, output.typesetter, document)
        left.note(*current)
        writers.pop(current.page).write()
    left.warn(document)


def translate_paragraph(paragraph: Paragraph, document: Document, translate: Translate) -> bool:
    """Give a paragraph the spans of its translation. If that is no different, give False: it then stays as drawn."""
    if not has_words(text_of(paragraph.unit)):
        return False
    document.confidences.reading = reading_confidence(paragraph.blocks)
    translation = translate_if_changed(paragraph.unit, translate, f"page {paragraph.blocks[0].page.number}")
    document.confidences.reading = 1.0
    if translation is not None:
        paragraph.take(translation)
    return translation is not None


def _save(pdf: pikepdf.Pdf, out: BinaryIO) -> None:
    """Save the file with its owner's restrictions, if it had any, and with its pictures as they are."""
    warnings.simplefilter("ignore", pikepdf.PageCopyWarning)  # of faults in forms, which the source had too
    pdf.save(
        out,
        encryption=pdf.is_encrypted,
        deterministic_id=not pdf.is_encrypted,
        fix_metadata_version=False,
        object_stream_mode=pikepdf.ObjectStreamMode.generate,
    )
