"""A report with headings and paragraphs, some of whose words are bold."""

from html import escape
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile

_TYPE = "application/vnd.oasis.opendocument.text"
_SPACES = {name: name for name in ("office", "style", "text", "table", "manifest")}
_SPACES |= {"fo": "xsl-fo-compatible", "svg": "svg-compatible", "draw": "drawing"}
_XMLNS = " ".join(f'xmlns:{key}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"' for key, name in _SPACES.items())
_STYLES = """<office:styles><style:default-style style:family="paragraph">
<style:text-properties fo:language="en" fo:country="US" fo:font-size="12pt"/></style:default-style>
<style:style style:name="Heading" style:family="paragraph">
<style:text-properties fo:font-size="20pt" fo:font-weight="bold"/></style:style></office:styles>"""
_BOLD = '<style:style style:name="B" style:family="text"><style:text-properties fo:font-weight="bold"/></style:style>'


def pack(path: Path, media_type: str, parts: dict[str, str]) -> None:
    with ZipFile(path, "w", ZIP_DEFLATED) as file:
        file.writestr("mimetype", media_type, ZIP_STORED)
        for name, content in parts.items():
            file.writestr(name, '<?xml version="1.0" encoding="UTF-8"?>\n' + content)


def part(root: str, content: str) -> str:
    return f'<{root} {_XMLNS} {root.partition(":")[0]}:version="1.2">{content}</{root}>'


def save(path: Path, body: str, styles: str = "", masters: str = "", more: dict[str, str] | None = None) -> None:
    content = f"<office:automatic-styles>{_BOLD}{styles}</office:automatic-styles>"
    content += f"<office:body><office:text>{body}</office:text></office:body>"
    parts = {
        "content.xml": part("office:document-content", content),
        "styles.xml": part("office:document-styles", _STYLES + masters),
        **(more or {}),
    }
    entries = "".join(
        f'<manifest:file-entry manifest:full-path="{name}" manifest:media-type="{kind}"/>'
        for name, kind in ({"/": _TYPE} | dict.fromkeys(parts, "text/xml")).items()
    )
    pack(path, _TYPE, parts | {"META-INF/manifest.xml": part("manifest:manifest", entries)})


def make(path: Path, sentences: list[str]) -> None:
    blocks = []
    for number, sentence in enumerate(map(escape, sentences)):
        first, _, rest = sentence.partition(" ")
        text = sentence if number % 3 else f'<text:span text:style-name="B">{first}</text:span> {rest}'
        heading = f'<text:h text:style-name="Heading" text:outline-level="1">{sentence}</text:h>'
        blocks.append(f"<text:p>{text}</text:p>" if number % 10 else heading)
    save(path, "".join(blocks))
