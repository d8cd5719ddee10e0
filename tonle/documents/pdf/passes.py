"""Opens a PDF for each of the two passes. A short file is read and laid out only once, which is most of the work."""

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass

import pikepdf

from tonle.documents.document import Document
from tonle.documents.pdf.file import open_pdf
from tonle.documents.pdf.model import Page
from tonle.documents.pdf.pages import Step, steps
from tonle.documents.pdf.rendering import Renderer

# Glyphs, shapes and operators. Measured: so many take about 80 MB, and fill about 70 pages of prose.
_MOST_KEPT = 250_000


@dataclass
class OpenPdf:
    document: Document
    pdf: pikepdf.Pdf
    renderer: Renderer
    closer: ExitStack
    kept: list[Step] | None = None  # all its steps, once a first pass has found them to be few

    def steps(self) -> Iterator[Step]:
        if self.kept is not None:
            kept, self.kept = self.kept[::-1], None
            while kept:
                yield kept.pop()
            return
        kept = []
        room = _MOST_KEPT if self.document.collecting else 0
        for step in steps(self.pdf, self.document, self.renderer):
            room -= _size_of(step.current.page)
            kept.append(step)
            if room <= 0:
                kept.clear()
            yield step
        if room > 0 and not self.document.warnings:  # those of reading must be given again in the second pass
            self.kept = kept


@contextmanager
def open_for_pass(document: Document) -> Iterator[OpenPdf]:
    """The file as the first pass has left it, or else opened afresh."""
    opened = _take_kept(document) or _open(document)
    with opened.closer:
        yield opened
        if opened.kept is not None:
            opened.renderer.close()  # it opens the file again if it is needed
            opened.closer = opened.closer.pop_all()
            document.carried.append(opened)


def _take_kept(document: Document) -> OpenPdf | None:
    """What the first pass has left, unless that is another file of the same ZIP."""
    kept = document.carried.pop() if document.carried else None
    if not isinstance(kept, OpenPdf):
        return None
    if kept.document.path == document.path and not document.collecting:
        return kept
    kept.closer.close()
    return None


def _open(document: Document) -> OpenPdf:
    closer = ExitStack()
    pdf = closer.enter_context(open_pdf(document))
    renderer = closer.enter_context(closing(Renderer(document)))
    return OpenPdf(document, pdf, renderer, closer)


def _size_of(page: Page) -> int:
    size = len(page.glyphs) + len(page.hidden) + len(page.fixed) + len(page.shapes)
    contents = [page.content] if page.content else []
    while contents:
        content = contents.pop()
        size += len(content.instructions)
        contents += content.forms.values()
    return size
