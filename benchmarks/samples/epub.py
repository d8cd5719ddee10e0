"""A book of short chapters, with both kinds of contents."""

from html import escape
from pathlib import Path

from benchmarks.samples.odt import pack

_CHAPTER = 50  # sentences
_ID = "urn:uuid:5b1d7c52-3f0e-4b7a-9a41-6c2f8e0d1a77"
_CONTAINER = """<container version="1.0" xmlns="urn:oasis:names:tc:opendocument:xmlns:container"><rootfiles>
<rootfile full-path="book/package.opf" media-type="application/oebps-package+xml"/></rootfiles></container>"""


def make(path: Path, sentences: list[str], version: int = 3) -> None:
    doctype = '<!DOCTYPE html PUBLIC "-//W3C//DTD XHTML 1.1//EN" "http://www.w3.org/TR/xhtml11/DTD/xhtml11.dtd">'

    def page(body: str) -> str:
        return (
            f'{doctype if version == 2 else "<!DOCTYPE html>"}<html xmlns="http://www.w3.org/1999/xhtml" xml:lang="en">'
            f'<head><title>The river</title></head><body xml:lang="en">{body}</body></html>'
        )

    parts = {"META-INF/container.xml": _CONTAINER}
    items = spine = links = points = extra = ""
    for number, start in enumerate(range(0, len(sentences), _CHAPTER), 1):
        title, *rest = map(escape, sentences[start : start + _CHAPTER])
        paragraphs = ("<p><em>{}</em>{}{}</p>\n".format(*sentence.partition(" ")) for sentence in rest)
        parts[f"book/{number}.xhtml"] = page(f"<h1>{title}</h1>\n{''.join(paragraphs)}")
        items += f'<item id="c{number}" href="{number}.xhtml" media-type="application/xhtml+xml"/>'
        spine += f'<itemref idref="c{number}"/>'
        links += f'<li><a href="{number}.xhtml">{title}</a></li>'
        points += f'<navPoint id="p{number}" playOrder="{number}"><navLabel><text>{title}</text></navLabel>'
        points += f'<content src="{number}.xhtml"/></navPoint>'
    if version == 3:
        nav = f'<nav xmlns:epub="http://www.idpf.org/2007/ops" epub:type="toc"><ol>{links}</ol></nav>'
        parts["book/nav.xhtml"] = page(nav)
        items += '<item id="nav" href="nav.xhtml" media-type="application/xhtml+xml" properties="nav"/>'
        extra = '<meta property="dcterms:modified">2024-01-01T00:00:00Z</meta>'
    parts["book/toc.ncx"] = f"""<ncx xmlns="http://www.daisy.org/z3986/2005/ncx/" version="2005-1" xml:lang="en">
<head><meta name="dtb:uid" content="{_ID}"/></head><docTitle><text>The river</text></docTitle>
<docAuthor><text>Mary Stone</text></docAuthor><navMap>{points}</navMap></ncx>"""
    parts["book/package.opf"] = f"""<package xmlns="http://www.idpf.org/2007/opf" version="{version}.0"
unique-identifier="id"><metadata xmlns:dc="http://purl.org/dc/elements/1.1/">
<dc:identifier id="id">{_ID}</dc:identifier><dc:title>The river</dc:title><dc:creator>Mary Stone</dc:creator>
<dc:description>&lt;p&gt;A short book.&lt;/p&gt;</dc:description><dc:language>en</dc:language>{extra}</metadata>
<manifest>{items}<item id="ncx" href="toc.ncx" media-type="application/x-dtbncx+xml"/></manifest>
<spine toc="ncx">{spine}</spine></package>"""
    pack(path, "application/epub+zip", parts)
