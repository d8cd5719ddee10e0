"""Legacy Khmer fonts in Word's runs, list labels and WordArt."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, cached_property, partial

from tonle.documents.io.archive import Archive
from tonle.documents.io.elements import XML_SPACE, Element, child, name_of, qualified
from tonle.documents.office.legacy.drawing import reading_drawing
from tonle.documents.office.legacy.drawing_styles import DrawingStyles, Theme
from tonle.documents.office.legacy.reading import (
    KHMER,
    KHMER_FONT,
    LATIN_FONT,
    FontText,
    hiding,
    names_legacy_font,
    read_runs,
    read_text,
    unicode_size,
)
from tonle.documents.office.relationships import Relationships
from tonle.documents.office.runs import ensure_child, leading_child
from tonle.documents.office.word.list_labels import LEVEL_NUMBER, is_worded
from tonle.documents.office.word.styles import RUN_ORDER, FontSettings, WordStyles, is_on, value
from tonle.text.khmer import limon
from tonle.text.khmer.legacy_fonts import legacy_family

_UNITS_A_POINT = 2
_THEME_FONT = re.compile("(major|minor)(?:Ascii|HAnsi)")
_SYMBOL_CODE = re.compile("(?:[Ff0]0)?([2-9A-Fa-f][0-9A-Fa-f])")  # F0B5 or 00B5
_WORD_ART_FONT = re.compile(r"(?<=font-family:)[^;]*")
_CHANGED_BY_LIMON = re.compile("[A-Za-z>/¬¦]")  # what would read as nonsense in a label whose font is replaced


class WordLegacyText:
    """Reads the legacy text in each part of one document."""

    def __init__(self, archive: Archive, main: str, sheet: Element | None) -> None:
        self._archive = archive
        self._main = main
        self._document = archive.document
        self._styles = WordStyles(sheet, KHMER)
        self._theme = Theme(archive, Relationships(archive).target(main, "theme"))
        self._is_in_styles = self._theme.names_legacy_font or names_legacy_font(sheet, "rFonts")

    @contextmanager
    def reading(self, root: Element) -> Iterator[None]:
        """Convert a part's Limon text, and hide its other legacy text for a while."""
        unreadable = self._read_word_art(root)
        if self._is_in_styles or names_legacy_font(root, "rFonts", "sym"):
            for paragraph, runs in _runs_by_paragraph(root).items():
                unreadable += self._read_paragraph(paragraph, runs)
        with hiding(unreadable), reading_drawing(self._document, root, DrawingStyles(self._theme)):
            yield

    def read_numbering(self, root: Element) -> list[Element]:
        """Convert the labels of lists that are set in Limon, such as "maRta %1>". Give those that can be translated."""
        readable = []
        levels_of_paragraphs = cache(partial(self._levels_of_limon_paragraphs, root))
        for level in root.iter("{*}lvl"):
            label = child(level, "lvlText")
            if label is None:
                continue
            font = value(child(child(level, "rPr"), "rFonts"), "ascii")
            if font:
                is_limon = legacy_family(font) == "limon"
            else:  # it has the font of its paragraph's mark
                is_limon = bool(_CHANGED_BY_LIMON.search(value(label))) and level in levels_of_paragraphs()
            if is_limon:
                _convert_level(level, label)
            if not is_worded(label):
                continue
            may_be_legacy = legacy_family(font) if font else self._has_legacy_text
            if may_be_legacy and not is_limon:
                self._document.warn("Some labels of lists were left, as they may be in a legacy Khmer font.")
            else:
                readable.append(label)
        return readable

    @cached_property
    def _has_legacy_text(self) -> bool:
        return self._is_in_styles or names_legacy_font(self._archive.parse(self._main), "rFonts")

    def _levels_of_limon_paragraphs(self, numbering: Element) -> set[Element]:
        """The levels of lists that number a paragraph whose mark is in Limon."""
        used = set()
        for paragraph in self._archive.parse(self._main).iter(qualified(numbering, "p")):
            properties = leading_child(paragraph, "pPr")
            place = child(properties, "numPr")
            if properties is not None and place is not None:
                font = self._font_of(properties, self._styles.inherited_by(paragraph))
                if legacy_family(font) == "limon":
                    used.add((value(child(place, "numId")), value(child(place, "ilvl")) or "0"))
        definitions = {value(num, "numId"): value(child(num, "abstractNumId")) for num in numbering.iter("{*}num")}
        wanted = {(definitions.get(list_id), depth) for list_id, depth in used}
        levels = numbering.iterfind("{*}abstractNum/{*}lvl")
        return {
            level for level in levels if (value(level.getparent(), "abstractNumId"), value(level, "ilvl")) in wanted
        }

    def _read_paragraph(self, paragraph: Element, runs: list[Element]) -> list[Element]:
        """Convert a paragraph's Limon runs, and give the text elements of those in other legacy fonts."""
        inherited = self._styles.inherited_by(paragraph)
        places = []  # each element that holds text, with its run. None stands for a run's other content
        texts = []
        for run in runs:
            font = self._font_of(run, inherited)
            if legacy_family(font) and self._is_in_unicode_font(run, inherited):
                _set_latin_font(ensure_child(run, "rPr"))  # which does not draw this text, but would its translation
                font = LATIN_FONT
            for element, text in _texts_of(run, font):
                places.append((run, element))
                texts.append(text)

        unreadable = []
        converted_runs: set[Element] = set()
        for (run, element), reading in zip(places, read_runs(self._document, texts), strict=True):
            if reading.kind == "unreadable" and element is not None:
                unreadable.append(element)
            elif reading.kind == "mislabelled":
                _set_latin_font(ensure_child(run, "rPr"))
            elif reading.kind == "converted":
                converted_runs.add(run)
                if element is not None:
                    _set_text(element, reading.text)
        for run in converted_runs:
            self._restyle(run, inherited)
        if converted_runs:
            self._restyle_mark(paragraph, inherited)
        return unreadable

    def _font_of(self, run: Element, inherited: list[FontSettings]) -> str:
        """The font that draws a run's Latin codes."""
        settings = self._styles.settings_of(run, inherited)
        font = settings.get("ascii") or settings.get("hAnsi", "")
        theme_font = _THEME_FONT.fullmatch(font)
        return self._theme.fonts[theme_font[1]] if theme_font else font

    def _is_in_unicode_font(self, run: Element, inherited: list[FontSettings]) -> bool:
        """Whether a run is marked to be drawn in its font for complex scripts, and that is no legacy font."""
        is_complex = is_on(child(child(run, "rPr"), "cs"))
        return is_complex and not legacy_family(self._styles.settings_of(run, inherited).get("cs", ""))

    def _restyle(self, run: Element, inherited: list[FontSettings]) -> None:
        old_size = self._styles.settings_of(run, inherited)["sz"]
        properties = ensure_child(run, "rPr")
        _set_fonts(properties)
        _set_size(ensure_child(properties, "sz", RUN_ORDER), old_size)
        self._styles.set_complex_script(run, KHMER_FONT, inherited)
        language = ensure_child(properties, "lang", RUN_ORDER)
        language.set(qualified(language, "bidi"), KHMER.tag)

    def _restyle_mark(self, paragraph: Element, inherited: list[FontSettings]) -> None:
        """Shrink a paragraph's mark, which sets the height of its last line and the look of its number."""
        paragraph_properties = ensure_child(paragraph, "pPr")
        if legacy_family(self._font_of(paragraph_properties, inherited)) != "limon":
            return
        old_size = self._styles.settings_of(paragraph_properties, inherited)["sz"]
        properties = child(paragraph_properties, "rPr")
        if properties is None:
            properties = _add_mark_properties(paragraph_properties)
        _set_fonts(properties)
        for name in ("sz", "szCs"):
            _set_size(ensure_child(properties, name, RUN_ORDER), old_size)

    def _read_word_art(self, root: Element) -> list[Element]:
        """Convert WordArt in Limon, and give that in other legacy fonts. Its size is that of its shape."""
        unreadable = []
        for art in root.iter("{*}textpath"):
            style = art.get("style", "")
            font = _WORD_ART_FONT.search(style)
            reading = read_text(self._document, font[0].strip("\"' ") if font else "", art.get("string", ""))
            if reading.kind == "unreadable":
                unreadable.append(art)
            elif reading.kind != "ordinary":
                art.set("string", reading.text)
                art.set("style", _WORD_ART_FONT.sub(f'"{KHMER_FONT}"', style))
        return unreadable


def _convert_level(level: Element, label: Element) -> None:
    parts = LEVEL_NUMBER.split(value(label))
    parts[::2] = map(limon.to_unicode, parts[::2])
    label.set(qualified(label, "val"), "".join(parts))
    for properties in level.iterchildren("{*}rPr"):
        _set_fonts(properties)
        for size in properties.iterchildren("{*}sz", "{*}szCs"):
            _set_size(size, value(size))


def _runs_by_paragraph(root: Element) -> dict[Element, list[Element]]:
    """Each paragraph's own runs, without those of the text boxes in it. Deleted text stays as it was typed."""
    runs = defaultdict(list)
    for run in root.iter("{*}r"):
        if "wordprocessingml" in run.tag and child(run, "delText") is None:
            paragraph = next(run.iterancestors(qualified(run, "p")), None)
            if paragraph is not None:
                runs[paragraph].append(run)
    return runs


def _texts_of(run: Element, font: str) -> Iterator[tuple[Element | None, FontText]]:
    """A run's texts, each with its element. A symbol has a font of its own, and a tab or break parts syllables."""
    for element in run:
        name = name_of(element)
        if name == "t":
            yield element, FontText(font, element.text or "")
        elif name == "sym":
            code = _SYMBOL_CODE.fullmatch(value(element, "char"))
            if code and legacy_family(value(element, "font")) == "limon":
                yield element, FontText(value(element, "font"), chr(int(code[1], 16)))
        elif name in ("tab", "br", "cr"):
            yield None, FontText(font, " ")
        elif name in ("instrText", "fldChar"):  # a field's result will look like these
            yield None, FontText(font, "")


def _set_text(element: Element, text: str) -> None:
    """Make a text or a symbol into this text."""
    element.tag = qualified(element, "t")
    element.attrib.clear()
    element.set(XML_SPACE, "preserve")
    element.text = text


def _set_fonts(properties: Element) -> None:
    fonts = ensure_child(properties, "rFonts", RUN_ORDER)
    fonts.attrib.clear()
    fonts.set(qualified(fonts, "cs"), KHMER_FONT)
    _set_latin_font(properties)


def _set_latin_font(properties: Element) -> None:
    fonts = ensure_child(properties, "rFonts", RUN_ORDER)
    for name in ("ascii", "hAnsi"):
        fonts.attrib.pop(qualified(fonts, name + "Theme"), "")
        fonts.set(qualified(fonts, name), LATIN_FONT)


def _set_size(element: Element, old_size: str) -> None:
    size = unicode_size(old_size, _UNITS_A_POINT)
    element.set(qualified(element, "val"), str(round(size)) if size else old_size)


def _add_mark_properties(paragraph_properties: Element) -> Element:
    """Add the properties of a paragraph's mark, which only those of a section or of a tracked change may follow."""
    properties = paragraph_properties.makeelement(qualified(paragraph_properties, "rPr"))
    following = next(paragraph_properties.iterchildren("{*}sectPr", "{*}pPrChange"), None)
    if following is None:
        paragraph_properties.append(properties)
    else:
        following.addprevious(properties)
    return properties
