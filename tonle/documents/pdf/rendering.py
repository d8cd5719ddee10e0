"""Pictures of a file's pages, as PDFium draws them. It runs no scripts, and only one thread may call it."""

import math
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from typing import Any

import pikepdf
from PIL import Image

from tonle.documents.document import Document
from tonle.documents.pdf.geometry import Box
from tonle.documents.pdf.model import Page
from tonle.documents.pdf.reading.interpreter import BAD_OBJECT
from tonle.errors import TooLarge, Unreadable

_PAGES_AT_A_TIME = 100  # after which the file is opened afresh, as PDFium keeps all that it has read. A judgement
_PICTURE_SHARE = 0.05  # of a page, that a picture covers whose resolution counts as the scan's. A judgement


class Renderer:
    """Draws pages as they are in the uploaded file, before their /Rotate and without their annotations."""

    def __init__(self, document: Document) -> None:
        self._document = document
        self._file: Any = None
        self._pages_opened = 0

    def render(self, page: Page, scale: float, with_text: bool = True, part: Box | None = None) -> Image.Image:
        """A picture of a page or a part of it, with `scale` pixels to the point."""
        from pypdfium2 import raw

        box = page.box
        part = part or box
        crop = (part.left - box.left, part.bottom - box.bottom, box.right - part.right, box.top - part.top)
        with self._opened(page) as opened:
            opened.set_rotation(0)
            if not with_text:
                for text in opened.get_objects([raw.FPDF_PAGEOBJ_TEXT], max_depth=1):
                    raw.FPDFPageObj_SetIsActive(text, False)
            bitmap = opened.render(scale, crop=crop, draw_annots=False, may_draw_forms=False, rev_byteorder=True)
            picture: Image.Image = bitmap.to_pil().convert("RGB")
            return picture

    def resolution(self, page: Page) -> float:
        """The pixels to the point of a page's finest large picture, or 0 if it has none."""
        from pypdfium2 import raw

        finest = 0.0
        with self._opened(page) as opened:
            for picture in opened.get_objects([raw.FPDF_PAGEOBJ_IMAGE], max_depth=1):
                box = Box(*picture.get_bounds())
                area = box.width * box.height
                if area > _PICTURE_SHARE * page.box.width * page.box.height:
                    finest = max(finest, math.sqrt(math.prod(picture.get_px_size()) / area))
        return finest

    @contextmanager
    def _opened(self, page: Page) -> Iterator[Any]:
        import pypdfium2  # which most files never need

        self._pages_opened += 1
        if self._pages_opened % _PAGES_AT_A_TIME == 0:
            self.close()
        try:
            if self._file is None:
                self._file = pypdfium2.PdfDocument(self._document.path.open("rb"), autoclose=True)
            with closing(self._file[page.number - 1]) as opened:
                yield opened
        except (pypdfium2.PdfiumError, IndexError):
            name = self._document.name
            raise Unreadable(f"Page {page.number} of {name} is damaged. Download or export the file again.") from None

    def close(self) -> None:
        if self._file is not None:
            self._file.close()
            self._file = None


def check_pixels(source: pikepdf.Page, number: int, document: Document) -> None:
    """Refuse a page whose pictures are too large to decode."""
    limit = document.limits.max_page_pixels
    pixels = 0
    waiting: list[Any] = [source.obj]
    seen = set()
    while waiting:
        drawn = waiting.pop()
        if drawn.objgen in seen:
            continue
        seen.add(drawn.objgen)
        with suppress(*BAD_OBJECT):
            if drawn.get("/Subtype") == "/Image":
                pixels = max(pixels, int(drawn.Width) * int(drawn.Height))
                inner = [drawn.get("/SMask"), drawn.get("/Mask")]
            else:
                inner = list(drawn.Resources.XObject.values())
            waiting += [each for each in inner if isinstance(each, pikepdf.Stream)]
    if pixels > limit:
        raise TooLarge(
            f"Page {number} of {document.name} has a picture of {pixels} pixels, and the limit is {limit}. "
            "Scan or export it at 300 dpi."
        )
