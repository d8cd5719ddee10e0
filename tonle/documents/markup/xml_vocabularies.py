"""Well-known kinds of XML in which some or all of the text is for a program, and would fail if it were translated."""

import re
from typing import BinaryIO, NamedTuple

from tonle.documents.document import Document
from tonle.documents.io.text_files import open_text
from tonle.documents.markup import xml_file
from tonle.documents.markup.xml import tags
from tonle.text.markup.html_names import names
from tonle.text.units.unit import Translate

_FEED_DATA = names(
    "link guid id uri email author contributor icon logo url generator docs comments language ttl rating day "
    "pubDate lastBuildDate published updated managingEditor webMaster dc:creator dc:date dc:language dc:identifier "
    "sy:updatePeriod itunes:author itunes:owner itunes:explicit itunes:type itunes:episodeType itunes:block "
    "itunes:complete podcast:locked podcast:medium podcast:guid podcast:person"
)


class _Vocabulary(NamedTuple):
    root: str  # a pattern for the root's start tag
    name: str
    advice: str = ""
    data: frozenset[str] | None = None  # the elements that stay. If None, the whole file does


_VOCABULARIES = [
    _Vocabulary(r"<rss[\s>]|<feed\s.*/Atom|<rdf:RDF\s.*purl\.org/rss/", "a feed", data=_FEED_DATA),
    _Vocabulary(r"<svg[\s>]", "a drawing", data=names("metadata")),
    _Vocabulary(
        r"<.*schemas\.android\.com/apk/res|<network-security-config[\s>]",
        "an Android layout, manifest or the like",
        "Keep its text in strings.xml, and translate that.",
    ),
    _Vocabulary(r"<TS[\s>]", "a Qt Linguist file", "Convert it to .xlf or .po with lconvert, and translate that."),
    _Vocabulary(r"<xliff[\s>]", "an XLIFF file", "Give it the extension .xlf."),
    _Vocabulary(r"<tmx[\s>]", "a translation memory"),
    _Vocabulary(r"<h:html\s|<html\s.*w3\.org/2002/xforms", "an XForm", "Translate the XLSForm that it was made from."),
    _Vocabulary(r"<plist[\s>]", "a property list", "Translate the app's .strings or .stringsdict files."),
    _Vocabulary(r"<(?:urlset|sitemapindex)[\s>]", "a sitemap"),
    _Vocabulary(r"<.*(?:maven\.apache\.org/|schemas\.microsoft\.com/developer/msbuild)", "a build's configuration"),
    _Vocabulary(r"<web-app[\s>]|<beans\s.*springframework\.org", "a program's configuration"),
]


def recognizes(document: Document) -> bool:
    with open_text(document) as file:
        return _vocabulary_of(file.read()) is not None


def rewrite(document: Document, out: BinaryIO, translate: Translate) -> None:
    with open_text(document) as file:
        text = file.read()
    vocabulary = _vocabulary_of(text)
    assert vocabulary  # `recognizes` came first
    if vocabulary.data is None:
        warning = f"{document.name} is {vocabulary.name}, which a program reads, so it was not translated."
        document.warn(f"{warning} {vocabulary.advice}".strip())
        out.write(document.path.read_bytes())
        return
    xml_file.rewrite(document, out, translate, ignore=vocabulary.data)


def _vocabulary_of(text: str) -> _Vocabulary | None:
    root = next(tags(text), None)
    if not root:
        return None
    return next((found for found in _VOCABULARIES if re.match(found.root, root[0], re.DOTALL)), None)
