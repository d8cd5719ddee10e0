"""The fonts that text can be set in: those that come with Tonle, and then the operator's."""

from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple

import regex
import uharfbuzz as hb

from tonle.documents.document import Document
from tonle.errors import Unreadable
from tonle.languages import language_name
from tonle.text.scripts import script_of

FACES = Path(__file__).parent / "faces"
EM = 1000  # units, in which all shaped text is measured, as PDF measures glyphs

_FONT_SUFFIXES = (".ttf", ".otf", ".ttc", ".otc")
_OUTLINE_TABLES = frozenset(("glyf", "CFF ", "CFF2"))
_COLOUR_TABLES = frozenset(("CBDT", "COLR", "SVG ", "sbix"))  # such a font's own outlines are often empty
_SLANT = 0.2  # of a face that has no italic. About Arimo's 12 degrees
_EMBOLDENING = 0.02  # of an em, for a face that has no bold. The middle of the range that HarfBuzz suggests
_LIGHTEST_BOLD = 600
_BOLD_WEIGHT = 700
_REGULAR_WEIGHT = 400
_FEWEST_LETTERS = 20  # of a script, in a font that is meant for it. A judgement: fonts of symbols have a few
_TELLING_SCRIPTS = {"Hans": "Hani", "Hant": "Hani", "Jpan": "Hira", "Kore": "Hang"}
_RIGHT_TO_LEFT_SCRIPTS = frozenset(("Adlm", "Arab", "Aran", "Hebr", "Nkoo", "Rohg", "Syrc", "Thaa"))


class Look(NamedTuple):
    bold: bool = False
    italic: bool = False
    serif: bool = False


class Face:
    """A font file in one look. Bold and italic are made from its own letters if it lacks them."""

    def __init__(self, path: Path, look: Look) -> None:
        self.path = path
        self.look = look

    @cached_property
    def characters(self) -> frozenset[str]:
        return frozenset(map(chr, _open(self.path).unicodes))

    @cached_property
    def font(self) -> hb.Font:
        face = _open(self.path)
        font = hb.Font(face)
        font.scale = (EM, EM)
        if face.has_var_data:
            font.set_variations({"wght": _BOLD_WEIGHT if self.look.bold else _REGULAR_WEIGHT})
        if self.look.bold and font.get_style_value(hb.StyleTag.WEIGHT) < _LIGHTEST_BOLD:
            font.synthetic_bold = _EMBOLDENING
        if self.look.italic and not font.get_style_value(hb.StyleTag.ITALIC):
            font.synthetic_slant = _SLANT
        return font


@cache
def faces_for(look: Look, operators_folder: str) -> tuple[Face, ...]:
    """The faces in the order in which they are tried for a character."""
    latin = "Tinos" if look.serif else "Arimo"
    khmer = "NotoSerifKhmer" if look.serif else "NotoSansKhmer"
    weight = "Bold" if look.bold else ""
    slope = "Italic" if look.italic else ""
    operators = sorted(_fonts_in(operators_folder), key=lambda path: _difference(path, look))
    paths = [
        FACES / f"{latin}-{weight + slope or 'Regular'}.ttf",
        FACES / f"{khmer}-{weight or 'Regular'}.ttf",
        *operators,
        FACES / "DejaVuSans.ttf",
    ]
    return tuple(Face(path, look) for path in paths)


def check_script(document: Document) -> None:
    """Refuse a target language that cannot be written in a PDF here."""
    script = script_of(document.target)
    refusal = f"{document.name} cannot be written as a PDF in {language_name(document.target)}"
    alternative = "for a Word file instead, with `output_format` set to docx"
    if script in _RIGHT_TO_LEFT_SCRIPTS:
        raise Unreadable(f"{refusal}, which is written from right to left. Ask {alternative}.")
    faces = faces_for(Look(), document.limits.pdf_fonts)
    if not any(_has_script(face, script) for face in faces):
        raise Unreadable(
            f"{refusal}, as the server has no font for its script ({script}). Put one in a folder, and name that "
            f"with --pdf-fonts or TONLE_PDF_FONTS. Or ask {alternative}."
        )


def _has_script(face: Face, script: str) -> bool:
    try:
        letter = regex.compile(rf"\p{{Script={_TELLING_SCRIPTS.get(script, script)}}}")
    except regex.error:  # a language's tag may name any script
        return False
    return len(letter.findall("".join(face.characters))) >= _FEWEST_LETTERS


@cache
def _fonts_in(folder: str) -> list[Path]:
    if not folder:
        return []
    if not Path(folder).is_dir():
        raise Unreadable("The server's --pdf-fonts (TONLE_PDF_FONTS) names no folder. Its operator must correct it.")
    paths = sorted(path for path in Path(folder).rglob("*") if path.suffix.lower() in _FONT_SUFFIXES)
    return [path for path in paths if path.is_file() and _has_plain_outlines(_open(path))]


def _has_plain_outlines(face: hb.Face) -> bool:
    return not _OUTLINE_TABLES.isdisjoint(face.table_tags) and _COLOUR_TABLES.isdisjoint(face.table_tags)


def _difference(path: Path, look: Look) -> tuple[bool, float, bool]:
    """How far a font is from a look: in slope, then in weight, then in serifs."""
    font = hb.Font(_open(path))
    is_italic = bool(font.get_style_value(hb.StyleTag.ITALIC))
    weight = font.get_style_value(hb.StyleTag.WEIGHT)
    wanted_weight = _BOLD_WEIGHT if look.bold else _REGULAR_WEIGHT
    is_serif = "serif" in path.name.lower()
    return is_italic != look.italic, abs(weight - wanted_weight), is_serif != look.serif


@cache
def _open(path: Path) -> hb.Face:
    return hb.Face(hb.Blob.from_file_path(path))
