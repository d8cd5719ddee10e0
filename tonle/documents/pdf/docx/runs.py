"""The text, links and pictures within a paragraph of a Word file."""

import io
import re
from contextlib import suppress
from urllib.parse import quote
from xml.sax.saxutils import escape

import regex
from PIL import Image

from tonle.documents.io.escaping import xml_safe
from tonle.documents.office.fonts import OfficeLanguage
from tonle.documents.pdf.docx.package import PICTURE_URI, Package
from tonle.documents.pdf.geometry import Box, rotation
from tonle.documents.pdf.model import Page
from tonle.documents.pdf.reading.interpreter import BAD_OBJECT
from tonle.documents.pdf.rendering import Renderer
from tonle.documents.pdf.typesetting.model import Colour, Style
from tonle.documents.pdf.units import LinkOnPage

# These are judgements.
_PIXELS_IN_A_POINT = 2.5  # of a picture: 180 dpi
_LONGEST_SIDE = 2400  # pixels
_FEW_COLOURS = 1000  # of a chart, which is stored without loss
_PALEST = 0.8  # text that is lighter was on a dark ground, which it does not have here

_EMU_IN_A_POINT = 12700
_LARGEST_SIZE = 1638  # points: Word's limit
_SAFE_ADDRESS = re.compile(r"(?:https?|mailto|tel):", re.IGNORECASE)  # others may open a file or run a program
_ADDRESS_SIGNS = "%/:?#[]@!$&'()*+,;="
_OWN_SCRIPT = regex.compile(r"([^\p{Latn}\p{Zyyy}]+(?: +[^\p{Latn}\p{Zyyy}]+)*)")


class Runs:
    def __init__(self, package: Package, language: OfficeLanguage, renderer: Renderer) -> None:
        self._package = package
        self._language = language
        self._renderer = renderer
        self._pictures = 0

    def text(self, text: str, style: Style, struck: bool = False, is_code: bool = False) -> str:
        """Runs for a text. Words in a complex script get runs of their own, which are marked as such."""
        face = "Courier New" if is_code else "Times New Roman" if style.serif else ""
        size = min(max(round(2 * style.size), 2), 2 * _LARGEST_SIZE)
        colour = _hexadecimal(style.colour)
        properties = [
            f'<w:rFonts w:ascii="{face}" w:hAnsi="{face}"/>' if face else "",
            "<w:b/><w:bCs/>" if style.bold else "",
            "<w:i/><w:iCs/>" if style.italic else "",
            "<w:strike/>" if struck else "",
            f'<w:color w:val="{colour}"/>' if colour else "",
            f'<w:position w:val="{round(2 * style.rise)}"/>' if style.rise else "",
            f'<w:sz w:val="{size}"/><w:szCs w:val="{size}"/>',
            '<w:u w:val="single"/>' if style.underline else "",
        ]
        complex_script = "<w:rtl/>" if self._language.right_to_left else "<w:cs/>"
        runs = []
        for index, part in enumerate(_OWN_SCRIPT.split(text) if self._language.font else [text]):
            if part:
                script = complex_script if index % 2 else ""
                runs.append(f"<w:r><w:rPr>{''.join(properties)}{script}</w:rPr>{_content(part)}</w:r>")
        return "".join(runs)

    def linked(self, runs: str, link: LinkOnPage | None) -> str:
        """Runs within a link, if that leads to a web page or an address."""
        with suppress(*BAD_OBJECT):
            address = bytes(link.page.links[link.number].annotation.A.URI) if link else b""
            if _SAFE_ADDRESS.match(quoted := quote(address.strip(), safe=_ADDRESS_SIGNS)):
                return f'<w:hyperlink r:id="{self._package.add_link(quoted)}">{runs}</w:hyperlink>'
        return runs

    def picture(self, page: Page, box: Box, angle: int, room: tuple[float, float], with_text: bool = True) -> str:
        """A run with a picture of a part of a page. `box` is in the upright space of `angle`."""
        part = box.transformed(rotation(angle)).within(page.box)
        scale = min(_PIXELS_IN_A_POINT, _LONGEST_SIDE / max(part.width, part.height, 1))
        if min(part.width, part.height) * scale < 3:
            return ""
        picture = self._renderer.render(page, scale, with_text, part).rotate(-angle, expand=True, fillcolor="white")
        id = self._package.add_picture(*_encoded(picture))
        points = min(1 / scale, room[0] / picture.width, room[1] / picture.height)
        width, height = (round(side * points * _EMU_IN_A_POINT) for side in picture.size)
        self._pictures += 1
        name = f'id="{self._pictures}" name="Picture {self._pictures}"'
        return (
            f'<w:r><w:drawing><wp:inline><wp:extent cx="{width}" cy="{height}"/><wp:docPr {name}/>'
            f'<a:graphic><a:graphicData uri="{PICTURE_URI}"><pic:pic><pic:nvPicPr><pic:cNvPr {name}/><pic:cNvPicPr/>'
            f'</pic:nvPicPr><pic:blipFill><a:blip r:embed="{id}"/><a:stretch><a:fillRect/></a:stretch></pic:blipFill>'
            f'<pic:spPr><a:xfrm><a:off x="0" y="0"/><a:ext cx="{width}" cy="{height}"/></a:xfrm>'
            '<a:prstGeom prst="rect"/></pic:spPr></pic:pic></a:graphicData></a:graphic></wp:inline></w:drawing></w:r>'
        )


def _content(text: str) -> str:
    start = '<w:t xml:space="preserve">'
    text = escape(xml_safe(text)).replace("\n", f"</w:t><w:br/>{start}").replace("\t", f"</w:t><w:tab/>{start}")
    return f"{start}{text}</w:t>"


def _hexadecimal(colour: Colour) -> str:
    """A colour as RRGGBB, or nothing for the usual one."""
    if len(colour) == 4:
        colour = tuple((1 - ink) * (1 - colour[3]) for ink in colour[:3])
    levels = [min(max(level, 0.0), 1.0) for level in (colour * 3)[:3]]
    if not any(levels) or min(levels) > _PALEST:
        return ""
    return "".join(f"{round(255 * level):02X}" for level in levels)


def _encoded(picture: Image.Image) -> tuple[bytes, str]:
    file = io.BytesIO()
    extension = "png" if picture.getcolors(_FEW_COLOURS) else "jpeg"
    picture.save(file, extension, quality=85)
    return file.getvalue(), extension
