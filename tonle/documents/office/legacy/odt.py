"""Legacy Khmer fonts in OpenDocument text, where only styles hold formatting: converted text gets a new one."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from copy import deepcopy
from itertools import count
from typing import NamedTuple

from lxml import etree

from tonle.documents.io.archive import Archive
from tonle.documents.io.elements import Element, name_of
from tonle.documents.office.legacy.reading import (
    KHMER_FONT,
    LATIN_FONT,
    FontText,
    names_legacy_font,
    read_runs,
    unicode_size,
)
from tonle.documents.office.odt.paragraph import OFFICE, STYLE, TEXT, is_holder
from tonle.documents.office.runs import ensure_child
from tonle.text.khmer.legacy_fonts import legacy_family

_FO = "{urn:oasis:names:tc:opendocument:xmlns:xsl-fo-compatible:1.0}"
_SVG = "{urn:oasis:names:tc:opendocument:xmlns:svg-compatible:1.0}"
_FONT_ELEMENTS = ("font-face", "text-properties")
_SIZE = re.compile(r"(?P<number>[0-9]{1,4}(\.[0-9]*)?)(?P<unit>pt|%)")
_DEFAULT_POINTS = 12.0  # LibreOffice's size for text that nothing gives one
_DEEPEST_STYLE = 32  # a judgement: far longer than real chains of styles are. It also ends a circle of them
_UNREADABLE = "unreadable"  # a temporary element around text, which makes it an object in its paragraph


class _Look(NamedTuple):
    font: str = ""
    points: float = _DEFAULT_POINTS
    weight: str = "normal"
    slant: str = "normal"


class _Text(NamedTuple):
    """Text that lies in `owner`: at its start, or else after its child `previous`."""

    owner: Element
    previous: Element | None
    look: _Look

    def get(self) -> str:
        return (self.owner.text if self.previous is None else self.previous.tail) or ""

    def set(self, text: str) -> None:
        if self.previous is None:
            self.owner.text = text
        else:
            self.previous.tail = text

    def wrap(self, tag: str) -> Element:
        """Move the text into a new element."""
        wrapper = self.owner.makeelement(tag)
        wrapper.text = self.get()
        self.set("")
        if self.previous is None:
            self.owner.insert(0, wrapper)
        else:
            self.previous.addnext(wrapper)
        return wrapper


class OdtLegacyText:
    """Reads the legacy text in each part of one document."""

    def __init__(self, archive: Archive) -> None:
        self._document = archive.document
        has_styles = "styles.xml" in archive.names and archive.first_block("styles.xml")
        self._sheet = archive.parse("styles.xml") if has_styles else None
        self._is_in_styles = names_legacy_font(self._sheet, *_FONT_ELEMENTS)

    @contextmanager
    def reading(self, root: Element) -> Iterator[None]:
        """Convert a part's Limon text, and hide its other legacy text for a while."""
        if not self._is_in_styles and not names_legacy_font(root, *_FONT_ELEMENTS):
            yield
            return
        styles = _Styles(root, self._sheet)
        if root.find(f"{OFFICE}body/{OFFICE}chart") is not None:
            styles.adopt_chart_font()
        for paragraph in list(root.iter(TEXT + "p", TEXT + "h")):
            self._read_paragraph(paragraph, styles)
        yield
        etree.strip_tags(root, _UNREADABLE)

    def _read_paragraph(self, paragraph: Element, styles: "_Styles") -> None:
        looks = {paragraph: styles.look_of(paragraph, styles.default_look)}
        texts = list(_texts_in(paragraph, styles, looks))
        readings = read_runs(self._document, [FontText(text.look.font, text.get()) for text in texts])
        for text, reading in zip(texts, readings, strict=True):
            if reading.kind == "unreadable":
                text.wrap(_UNREADABLE)
            elif reading.kind == "converted":
                text.set(reading.text)

        kinds = {reading.kind for reading in readings}
        # Text that stays in another legacy font needs that font.
        replaced_families = ("limon",) if "unreadable" in kinds else ("limon", "other")
        if not kinds & {"converted", "mislabelled"}:
            return
        for owner, look in looks.items():
            # A span that only inherits its font and size stays alike to the text around it.
            parent_look = looks.get(next(owner.iterancestors()))
            is_inherited = parent_look and (parent_look.font, parent_look.points) == (look.font, look.points)
            if legacy_family(look.font) in replaced_families and not is_inherited:
                styles.restyle(owner, look, shrink="converted" in kinds)


def _texts_in(owner: Element, styles: "_Styles", looks: dict[Element, _Look]) -> Iterator[_Text]:
    """The texts of a paragraph or span, in order. The look of each span inside is added to `looks`."""
    if owner.text:
        yield _Text(owner, None, looks[owner])
    for element in owner:
        if is_holder(element):
            looks[element] = styles.look_of(element, looks[owner])
            yield from _texts_in(element, styles, looks)
        if element.tail:
            yield _Text(owner, element, looks[owner])


class _Styles:
    """The styles that one part can use, and those that are added to it."""

    def __init__(self, root: Element, sheet: Element | None) -> None:
        self._root = root
        sources = [root] if sheet is None else [sheet, root]
        faces = [face for source in sources for face in source.iterfind(f"{OFFICE}font-face-decls/*")]
        self._families = {face.get(STYLE + "name"): face.get(_SVG + "font-family", "") for face in faces}
        common = [] if sheet is None else sheet.findall(f"{OFFICE}styles/*")
        self._automatic = {_key_of(style): style for style in root.iterfind(f"{OFFICE}automatic-styles/*")}
        self._styles = {_key_of(style): style for style in common} | self._automatic
        self.default_look = self._apply(self._styles.get(("paragraph", "")), _Look())
        self._added: dict[tuple[str, str, _Look], str] = {}
        self._numbers = count(1)

    def look_of(self, owner: Element, look: _Look) -> _Look:
        """How the text of a paragraph or span looks, where the text around it has `look`."""
        family, name = _style_of(owner)
        chain: list[Element] = []
        while name and (family, name) in self._styles and len(chain) < _DEEPEST_STYLE:
            chain.append(self._styles[family, name])
            name = chain[-1].get(STYLE + "parent-style-name", "")
        for style in reversed(chain):
            look = self._apply(style, look)
        return look

    def restyle(self, owner: Element, look: _Look, shrink: bool) -> None:
        """Give a paragraph or span a style like its own, but with Unicode fonts."""
        if shrink:
            look = _shrunk(look)
        family, name = _style_of(owner)
        key = (family, name, look)
        if key not in self._added:
            self._added[key] = self._add_style(family, name, look)
        owner.set(TEXT + "style-name", self._added[key])

    def adopt_chart_font(self) -> None:
        """Take a chart's legacy font for that of all its text, and replace Limon. Its styles are set on its axes."""
        for style in self._automatic.values():
            look = self._apply(style, _Look())
            if legacy_family(look.font):
                self.default_look = look
            if legacy_family(look.font) == "limon":
                self._set_look(style, _shrunk(look))

    def _apply(self, style: Element | None, look: _Look) -> _Look:
        properties = None if style is None else style.find(STYLE + "text-properties")
        if properties is None:
            return look
        face = properties.get(STYLE + "font-name")
        font = self._families.get(face) or face or properties.get(_FO + "font-family") or look.font
        return _Look(
            font.strip("'\""),
            _points(properties.get(_FO + "font-size", ""), look.points),
            properties.get(_FO + "font-weight", look.weight),
            properties.get(_FO + "font-style", look.slant),
        )

    def _add_style(self, family: str, old_name: str, look: _Look) -> str:
        if (family, old_name) in self._automatic:  # no style can be based on an automatic one
            style = deepcopy(self._automatic[family, old_name])
        else:
            style = self._root.makeelement(STYLE + "style", {STYLE + "family": family})
            if old_name:
                style.set(STYLE + "parent-style-name", old_name)
        names = (f"Khmer{number}" for number in self._numbers)
        name = next(name for name in names if (family, name) not in self._styles)
        style.set(STYLE + "name", name)
        self._section("automatic-styles").append(style)
        self._set_look(style, look)
        return name

    def _set_look(self, style: Element, look: _Look) -> None:
        """Give a style the Unicode fonts, with this size and weight for both scripts."""
        properties = style.find(STYLE + "text-properties")
        if properties is None:
            properties = etree.SubElement(style, STYLE + "text-properties")
        for attribute in (STYLE + "font-family-complex", STYLE + "font-charset"):
            properties.attrib.pop(attribute, "")
        properties.set(_FO + "font-family", LATIN_FONT)  # a chart reads this, and text reads the name
        properties.set(STYLE + "font-name", self._declare(LATIN_FONT))
        properties.set(STYLE + "font-name-complex", self._declare(KHMER_FONT))
        settings = {"font-size": f"{look.points:g}pt", "font-weight": look.weight, "font-style": look.slant}
        for setting, value in settings.items():
            properties.set(_FO + setting, value)
            properties.set(f"{STYLE}{setting}-complex", value)
        properties.set(STYLE + "language-complex", "km")
        properties.set(STYLE + "country-complex", "KH")

    def _declare(self, font: str) -> str:
        """Declare a font in this part, if it is not, and give its name."""
        faces = self._section("font-face-decls")
        if faces.find(f"*[@{STYLE}name='{font}']") is None:
            etree.SubElement(faces, STYLE + "font-face", {STYLE + "name": font, _SVG + "font-family": f"'{font}'"})
        return font

    def _section(self, name: str) -> Element:
        """The part's list of fonts or of automatic styles, which is added in its place if there is none."""
        order = ["scripts", "font-face-decls", "styles", "automatic-styles"]
        return ensure_child(self._root, name, order)


def _shrunk(look: _Look) -> _Look:
    return look._replace(points=unicode_size(f"{look.points:.1f}") or _DEFAULT_POINTS)


def _key_of(style: Element) -> tuple[str, str]:
    """A style's family and name. A family's default style has no name."""
    return style.get(STYLE + "family", ""), style.get(STYLE + "name", "")


def _style_of(owner: Element) -> tuple[str, str]:
    family = "paragraph" if name_of(owner) in ("p", "h") else "text"
    return family, owner.get(TEXT + "style-name", "")


def _points(size: str, inherited: float) -> float:
    """A size such as "22pt" or "120%", in points."""
    match = _SIZE.fullmatch(size)
    if not match:
        return inherited
    number = float(match["number"])
    return number if match["unit"] == "pt" else inherited * number / 100
