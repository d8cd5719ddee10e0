"""Builds the fonts that a PDF carries, which hold only the clusters that it uses.

Each cluster is drawn by one glyph, and its text is in the font's ToUnicode map. Khmer draws a vowel before its
consonant, and readers that meet the glyphs one by one copy them in that order. Only some honour ActualText.
"""

import hashlib
import io
from itertools import islice

import pikepdf
import regex
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.cu2quPen import Cu2QuPen
from fontTools.pens.ttGlyphPen import TTGlyphPen
from fontTools.ttLib.tables._g_l_y_f import Glyph
from pikepdf import Dictionary, Name

from tonle.documents.pdf.typesetting.fonts import EM, Face
from tonle.documents.pdf.typesetting.shaping import Cluster

_MOST_CLUSTERS = 6000  # in one font. A judgement: with their parts they stay far below TrueType's 65,535 glyphs
_CURVE_ERROR = 0.5  # thousandths of an em, by which a cubic curve may move as it becomes quadratic
_ENTRIES_IN_A_BLOCK = 100  # the most that a CMap allows
_NONSPACING_MARK = regex.compile(r"\p{Mn}")
_MARKS_WIDTH = 2  # measured: with none, poppler may copy marks after the next quotation mark
_SYMBOLIC = 4
_SERIF = 2
_ITALIC = 64
# What readers highlight when text is selected: a usual line, and not the tallest stack.
_ASCENT = 850
_DESCENT = -250


class EmbeddedFont:
    """Clusters of one face. A cluster's code is also the number of its glyph."""

    def __init__(self, pdf: pikepdf.Pdf, face: Face, name: str) -> None:
        self.name = name
        self.dictionary = pdf.make_indirect(Dictionary(Type=Name.Font, Subtype=Name.Type0))
        self._pdf = pdf
        self._face = face
        self._clusters: list[Cluster] = []

    @property
    def is_full(self) -> bool:
        return len(self._clusters) >= _MOST_CLUSTERS

    def add(self, cluster: Cluster) -> int:
        self._clusters.append(cluster)
        return len(self._clusters)  # 0 is the glyph for what is missing

    def write(self) -> None:
        name = Name(f"/{self._subset_tag()}+{self._postscript_name()}")
        program, box = self._program()
        look = self._face.look
        descriptor = Dictionary(
            Type=Name.FontDescriptor,
            FontName=name,
            Flags=_SYMBOLIC | (_SERIF if look.serif else 0) | (_ITALIC if look.italic else 0),
            FontBBox=box,
            ItalicAngle=-12 if look.italic else 0,
            Ascent=_ASCENT,
            Descent=_DESCENT,
            CapHeight=700,
            StemV=140 if look.bold else 80,
            FontFile2=self._pdf.make_stream(program, Length1=len(program)),
        )
        descendant = Dictionary(
            Type=Name.Font,
            Subtype=Name.CIDFontType2,
            BaseFont=name,
            CIDSystemInfo=Dictionary(Registry="Adobe", Ordering="Identity", Supplement=0),
            FontDescriptor=self._pdf.make_indirect(descriptor),
            CIDToGIDMap=Name.Identity,
            W=[1, [cluster.width for cluster in self._clusters]],
        )
        self.dictionary.BaseFont = name
        self.dictionary.Encoding = Name("/Identity-H")
        self.dictionary.DescendantFonts = [self._pdf.make_indirect(descendant)]
        self.dictionary.ToUnicode = self._pdf.make_stream(self._to_unicode())

    def _postscript_name(self) -> str:
        family = "".join(
            letter for letter in self._face.path.stem.split("-")[0] if letter.isascii() and letter.isalnum()
        )
        style = ("Bold" if self._face.look.bold else "") + ("Italic" if self._face.look.italic else "")
        return f"{family or 'Font'}-{style or 'Regular'}"

    def _subset_tag(self) -> str:
        """Six capitals, which tell this subset from others of its font."""
        digest = hashlib.sha256(ascii([cluster.text for cluster in self._clusters]).encode()).digest()
        return "".join(chr(ord("A") + byte % 26) for byte in digest[:6])

    def _program(self) -> tuple[bytes, list[int]]:
        """A TrueType file in which each cluster is a composite of the face's glyphs, and the box around them all."""
        used = sorted({glyph for cluster in self._clusters for glyph, _, _ in cluster.glyphs})
        parts = {f"part{glyph}": self._outline(glyph) for glyph in used}
        glyphs = {".notdef": Glyph()}
        widths = {}
        for code, cluster in enumerate(self._clusters, 1):
            pen = TTGlyphPen(parts)
            for glyph, x, y in cluster.glyphs:
                if parts[f"part{glyph}"].numberOfContours:
                    pen.addComponent(f"part{glyph}", (1, 0, 0, 1, x, y))
            glyphs[f"cluster{code}"] = pen.glyph(componentFlags=0)
            widths[f"cluster{code}"] = max(cluster.width, 0)
        glyphs |= parts
        builder = FontBuilder(EM)
        builder.updateHead(created=0, modified=0)  # so that the same text gives the same file
        builder.setupGlyphOrder(list(glyphs))
        builder.setupCharacterMap({})
        builder.setupGlyf(glyphs)
        builder.setupHorizontalMetrics({name: (widths.get(name, 0), glyph.xMin) for name, glyph in glyphs.items()})
        builder.setupHorizontalHeader(ascent=_ASCENT, descent=_DESCENT)
        builder.setupNameTable({"familyName": self._postscript_name(), "styleName": "Regular"})
        builder.setupPost(keepGlyphNames=False)
        builder.font["maxp"].recalc(builder.font)
        builder.font["hhea"].recalc(builder.font)
        builder.font.recalcBBoxes = False  # each glyph has its box by now, and they are slow to find
        program = io.BytesIO()
        builder.save(program)
        head = builder.font["head"]
        return program.getvalue(), [head.xMin, head.yMin, head.xMax, head.yMax]

    def _outline(self, glyph: int) -> Glyph:
        pen = TTGlyphPen(None)
        self._face.font.draw_glyph_with_pen(glyph, Cu2QuPen(pen, _CURVE_ERROR))
        return pen.glyph()

    def _to_unicode(self) -> bytes:
        lines = [
            "/CIDInit /ProcSet findresource begin 12 dict begin begincmap",
            "/CIDSystemInfo << /Registry (Adobe) /Ordering (UCS) /Supplement 0 >> def",
            "/CMapName /Adobe-Identity-UCS def /CMapType 2 def",
            "1 begincodespacerange <0000> <FFFF> endcodespacerange",
        ]
        entries = (
            f"<{code:04X}> <{cluster.text.encode('utf-16-be', 'replace').hex().upper()}>"
            for code, cluster in enumerate(self._clusters, 1)
        )
        while block := list(islice(entries, _ENTRIES_IN_A_BLOCK)):
            lines += [f"{len(block)} beginbfchar", *block, "endbfchar"]
        lines.append("endcmap CMapName currentdict /CMap defineresource pop end end")
        return "\n".join(lines).encode()


class EmbeddedFonts:
    """All the fonts that are added to one PDF."""

    def __init__(self, pdf: pikepdf.Pdf, prefix: str) -> None:
        self.by_name: dict[str, EmbeddedFont] = {}
        self._pdf = pdf
        self._prefix = prefix
        self._open: dict[Face, EmbeddedFont] = {}
        self._codes: dict[Cluster, tuple[str, str]] = {}

    def code_of(self, cluster: Cluster) -> tuple[str, str]:
        """The name of the font that has a cluster, and its codes there in hexadecimal."""
        found = self._codes.get(cluster)
        if not found:
            font = self._open.get(cluster.face)
            if not font or font.is_full:
                font = EmbeddedFont(self._pdf, cluster.face, f"{self._prefix}{len(self.by_name)}")
                self._open[cluster.face] = self.by_name[font.name] = font
            found = self._codes[cluster] = (font.name, "".join(f"{font.add(part):04X}" for part in _parts(cluster)))
        return found


def _parts(cluster: Cluster) -> list[Cluster]:
    """A cluster's glyphs in the PDF. If it has marks, their text goes to a second glyph, which has no ink.

    pdf.js takes a glyph whose text has any mark for one with no width, and would copy spaces into the word.
    """
    marks = cluster.text[1:]
    if not _NONSPACING_MARK.search(marks) or cluster.width < _MARKS_WIDTH:
        return [cluster]
    letter = cluster._replace(text=cluster.text[0], width=cluster.width - _MARKS_WIDTH)
    return [letter, Cluster(cluster.face, marks, (), _MARKS_WIDTH)]
