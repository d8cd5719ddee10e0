"""The parts of a new Word file, around its body."""

import hashlib
import zipfile
from xml.sax.saxutils import quoteattr

from tonle.documents.office.fonts import OfficeLanguage

HEADING_LEVELS = 3
BULLETS = 1  # the id of their numbering
MARGIN = 72.0  # points
_LONGEST_SIDE = 1584.0  # points: Word's limit of 22 inches
_SHORTEST_SIDE = 300.0  # which leaves room within the margins

_SCHEMAS = "http://schemas.openxmlformats.org"
_RELATIONSHIP = f"{_SCHEMAS}/officeDocument/2006/relationships"
_NAMESPACES = (
    f'xmlns:w="{_SCHEMAS}/wordprocessingml/2006/main" xmlns:r="{_RELATIONSHIP}" '
    f'xmlns:wp="{_SCHEMAS}/drawingml/2006/wordprocessingDrawing" xmlns:a="{_SCHEMAS}/drawingml/2006/main" '
    f'xmlns:pic="{_SCHEMAS}/drawingml/2006/picture"'
)
PICTURE_URI = f"{_SCHEMAS}/drawingml/2006/picture"
_WORD_TYPE = "application/vnd.openxmlformats-officedocument.wordprocessingml"
_CONTENT_TYPES = (
    f'<Types xmlns="{_SCHEMAS}/package/2006/content-types">'
    '<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>'
    '<Default Extension="png" ContentType="image/png"/><Default Extension="jpeg" ContentType="image/jpeg"/>'
    f'<Override PartName="/word/document.xml" ContentType="{_WORD_TYPE}.document.main+xml"/>'
    f'<Override PartName="/word/styles.xml" ContentType="{_WORD_TYPE}.styles+xml"/>'
    f'<Override PartName="/word/numbering.xml" ContentType="{_WORD_TYPE}.numbering+xml"/>'
    f'<Override PartName="/word/settings.xml" ContentType="{_WORD_TYPE}.settings+xml"/></Types>'
)
_NUMBERING = (
    f'<w:numbering {_NAMESPACES}><w:abstractNum w:abstractNumId="0"><w:lvl w:ilvl="0"><w:start w:val="1"/>'
    '<w:numFmt w:val="bullet"/><w:lvlText w:val="•"/><w:pPr><w:ind w:left="720" w:hanging="360"/></w:pPr></w:lvl>'
    f'</w:abstractNum><w:num w:numId="{BULLETS}"><w:abstractNumId w:val="0"/></w:num></w:numbering>'
)
_SETTINGS = (  # without which Word opens the file in its mode for Word 2007
    f'<w:settings {_NAMESPACES}><w:compat><w:compatSetting w:name="compatibilityMode" '
    'w:uri="http://schemas.microsoft.com/office/word" w:val="15"/></w:compat></w:settings>'
)


def twips(points: float) -> int:
    return round(20 * points)


def page_size(width: float, height: float) -> tuple[float, float]:
    """The nearest size that Word allows."""
    return min(max(width, _SHORTEST_SIDE), _LONGEST_SIDE), min(max(height, _SHORTEST_SIDE), _LONGEST_SIDE)


class Package:
    """Pictures go into the archive as they come, and the text at the end."""

    def __init__(self, archive: zipfile.ZipFile, language: OfficeLanguage) -> None:
        self._archive = archive
        self._language = language
        self._ids: dict[tuple[str, str], str] = {}
        for part in ("styles", "numbering", "settings"):
            self._relate(part, f"{part}.xml")

    def add_link(self, address: str) -> str:
        return self._relate("hyperlink", address)

    def add_picture(self, data: bytes, extension: str) -> str:
        name = f"media/{hashlib.sha256(data).hexdigest()[:16]}.{extension}"
        if ("image", name) not in self._ids:
            self._archive.writestr(zipfile.ZipInfo(f"word/{name}"), data)
        return self._relate("image", name)

    def finish(self, body: list[str], size: tuple[float, float]) -> None:
        width, height = map(twips, size)
        margins = " ".join(f'w:{side}="{twips(MARGIN)}"' for side in ("top", "right", "bottom", "left"))
        section = (
            f'<w:sectPr><w:pgSz w:w="{width}" w:h="{height}"/>'
            f'<w:pgMar {margins} w:header="720" w:footer="720" w:gutter="0"/></w:sectPr>'
        )
        self._write("[Content_Types].xml", _CONTENT_TYPES)
        self._write("_rels/.rels", _relationships({("officeDocument", "word/document.xml"): "rId1"}))
        self._write(
            "word/document.xml", f"<w:document {_NAMESPACES}><w:body>{''.join(body)}{section}</w:body></w:document>"
        )
        self._write("word/_rels/document.xml.rels", _relationships(self._ids))
        self._write("word/styles.xml", self._styles())
        self._write("word/numbering.xml", _NUMBERING)
        self._write("word/settings.xml", _SETTINGS)

    def _relate(self, kind: str, target: str) -> str:
        return self._ids.setdefault((kind, target), f"rId{len(self._ids) + 1}")

    def _write(self, name: str, xml: str) -> None:
        data = ('<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n' + xml).encode(errors="replace")
        self._archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)

    def _styles(self) -> str:
        language = self._language
        kind = "bidi" if language.font else "eastAsia" if language.east_asian else "val"
        fonts = f'<w:rFonts w:ascii="Arial" w:hAnsi="Arial" w:cs="{language.font or "Arial"}"/>'
        defaults = (
            f"<w:docDefaults><w:rPrDefault><w:rPr>{fonts}"
            f'<w:sz w:val="22"/><w:szCs w:val="22"/><w:lang w:{kind}={quoteattr(language.tag)}/></w:rPr></w:rPrDefault>'
            '<w:pPrDefault><w:pPr><w:spacing w:after="120"/></w:pPr></w:pPrDefault></w:docDefaults>'
            '<w:style w:type="paragraph" w:default="1" w:styleId="Normal"><w:name w:val="Normal"/></w:style>'
        )
        headings = [
            f'<w:style w:type="paragraph" w:styleId="Heading{level}"><w:name w:val="heading {level}"/>'
            '<w:basedOn w:val="Normal"/><w:next w:val="Normal"/><w:qFormat/><w:pPr><w:keepNext/>'
            f'<w:spacing w:before="240"/><w:outlineLvl w:val="{level - 1}"/></w:pPr></w:style>'
            for level in range(1, HEADING_LEVELS + 1)
        ]
        return f"<w:styles {_NAMESPACES}>{defaults}{''.join(headings)}</w:styles>"


def _relationships(ids: dict[tuple[str, str], str]) -> str:
    entries = []
    for (kind, target), id in ids.items():
        mode = ' TargetMode="External"' if kind == "hyperlink" else ""
        entries.append(f'<Relationship Id="{id}" Type="{_RELATIONSHIP}/{kind}" Target={quoteattr(target)}{mode}/>')
    return f'<Relationships xmlns="{_SCHEMAS}/package/2006/relationships">{"".join(entries)}</Relationships>'
