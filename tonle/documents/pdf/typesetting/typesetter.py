"""Sets paragraphs in frames. A document has one typesetter, so that each font is embedded once.

typesetter = Typesetter(pdf, document)
layout = typesetter.fit(spans, frames)
typeset = typesetter.draw(layout, frames)  # append `typeset.operators` to the page's content
typesetter.add_fonts(page.Resources, typeset.fonts)
typesetter.finish()  # once, before the file is saved
"""

from collections.abc import Iterable, Sequence

import pikepdf
from cachetools import LRUCache

from tonle.documents.document import Document
from tonle.documents.pdf.digest import digest_of
from tonle.documents.pdf.typesetting.drawing import FrameDrawing
from tonle.documents.pdf.typesetting.embedding import EmbeddedFonts
from tonle.documents.pdf.typesetting.lines import Layout, lay_out
from tonle.documents.pdf.typesetting.model import Frame, Span, Typeset
from tonle.documents.pdf.typesetting.words import Word, find_words, text_of

_CACHED_PARAGRAPHS = 1000  # a judgement: more than a page has, whose paragraphs are all fitted before any is set


class Typesetter:
    def __init__(self, pdf: pikepdf.Pdf, document: Document) -> None:
        self._document = document
        self._fonts = EmbeddedFonts(pdf, _font_prefix(document))
        self._paragraphs: LRUCache[tuple[Span, ...], list[Word]] = LRUCache(_CACHED_PARAGRAPHS)

    def fit(self, spans: Sequence[Span], frames: Sequence[Frame], max_scale: float = 1.0) -> Layout:
        """Flow one paragraph through the frames in turn, at the largest scale up to `max_scale` at which it fits."""
        return lay_out(self._words(spans), frames, max_scale)

    def draw(self, layout: Layout, frames: Sequence[Frame]) -> Typeset:
        words = [word for lines in layout.lines for line in lines for word in line.words]
        missing = dict.fromkeys(sign for word in words for piece in word.pieces for sign in piece.shaped.missing)
        typeset = Typeset([], set(), layout.scale, text_of(layout.rest), "".join(missing))
        for frame, lines in zip(frames, layout.lines, strict=True):
            FrameDrawing(typeset, self._fonts, frame).draw(lines)
        return typeset

    def add_fonts(self, resources: pikepdf.Object, names: Iterable[str]) -> None:
        """Put the fonts that some operators use into the resources of their page."""
        if not isinstance(resources.get("/Font"), pikepdf.Dictionary):
            resources.Font = pikepdf.Dictionary()
        for name in sorted(names):
            resources.Font[name] = self._fonts.by_name[name].dictionary

    def finish(self) -> None:
        """Embed the glyphs that were used."""
        for font in self._fonts.by_name.values():
            font.write()

    def _words(self, spans: Sequence[Span]) -> list[Word]:
        key = tuple(spans)
        if key not in self._paragraphs:
            self._paragraphs[key] = find_words(spans, self._document.target, self._document.limits.pdf_fonts)
        return self._paragraphs[key]


def _font_prefix(document: Document) -> str:
    """The start of the new fonts' names. It holds the file's hash, as the file may be a translation with such fonts."""
    return f"/T{digest_of(document)[:6]}-"
