"""Sets paragraphs in frames. A document has one typesetter, so that each font is embedded once.

    typesetter = Typesetter(pdf, document)
    typeset = typesetter.set(spans, frames)  # append `typeset.operators` to the page's content
    typesetter.add_fonts(page.Resources, typeset.fonts)
    typesetter.finish()  # once, before the file is saved
"""

from collections.abc import Iterable, Sequence

import pikepdf

from tonle.documents.document import Document
from tonle.documents.pdf.typesetting.model import Frame, Span, Typeset


class Typesetter:
    def __init__(self, pdf: pikepdf.Pdf, document: Document) -> None:
        self._pdf = pdf

    def fit(self, spans: Sequence[Span], frames: Sequence[Frame]) -> float | None:
        """The scale that `set` would choose, or None if the text does not fit at any. Nothing is drawn."""
        raise NotImplementedError

    def set(self, spans: Sequence[Span], frames: Sequence[Frame], max_scale: float = 1.0) -> Typeset:
        """Flow one paragraph through the frames in turn, at the largest scale up to `max_scale` at which it fits."""
        raise NotImplementedError

    def add_fonts(self, resources: pikepdf.Object, names: Iterable[str]) -> None:
        """Put the fonts that some operators use into the resources of their page."""
        raise NotImplementedError

    def finish(self) -> None:
        """Embed the glyphs that were used."""
        raise NotImplementedError
