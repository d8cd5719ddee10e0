"""Goes through a file's pages, and gives each with its paragraphs. It holds only two pages at a time."""

from collections.abc import Iterator
from typing import NamedTuple

import pikepdf

from tonle.documents.document import Document
from tonle.documents.pdf.layout.hyphens import Vocabulary
from tonle.documents.pdf.layout.order import join_pages
from tonle.documents.pdf.layout.page import lay_out
from tonle.documents.pdf.model import Block, Page
from tonle.documents.pdf.ocr.pages import Pages
from tonle.documents.pdf.rendering import Renderer
from tonle.documents.pdf.units import Paragraph, paragraph_of


class LaidOut(NamedTuple):
    source: pikepdf.Page
    page: Page
    blocks: list[Block]


class Step(NamedTuple):
    current: LaidOut
    following: LaidOut | None  # on which the last paragraph may end
    paragraphs: list[Paragraph]  # of prose, that start on the current page


def steps(pdf: pikepdf.Pdf, document: Document, renderer: Renderer) -> Iterator[Step]:
    vocabulary = Vocabulary()
    pages = _laid_out(Pages(pdf, document, renderer), vocabulary)
    current = next(pages, None)
    while current:
        following = next(pages, None)
        if following:
            join_pages(current.blocks, following.blocks)
        starts = [block for block in current.blocks if block.kind == "prose" and not block.is_continuation]
        yield Step(current, following, [paragraph_of(block.paragraph(), vocabulary) for block in starts])
        current = following


def _laid_out(pages: Pages, vocabulary: Vocabulary) -> Iterator[LaidOut]:
    for source, page in pages:
        blocks = lay_out(page)
        if page.scan:
            page.scan.tilt(blocks)
        vocabulary.learn(blocks)
        yield LaidOut(source, page, blocks)
