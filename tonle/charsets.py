"""The names of encodings, and the one that a file declares."""

import codecs
import re

import webencodings

from tonle.errors import BadRequest

LONGEST_LABEL = 40  # characters. The limit of RFC 2978, by which charsets are registered

# Python's codecs that turn bytes into text, but that no file is saved in.
_NOT_CHARSETS = {"charmap", "idna", "punycode", "raw-unicode-escape", "undefined", "unicode-escape", "utf-7"}
# The web's names for encodings that browsers will not read.
_NOT_READ_ON_THE_WEB = ("replacement", "x-user-defined")

_LABEL = rf"""\s*+=\s*+["']?\s*+(?P<label>[\w.:-]{{1,{LONGEST_LABEL}}})"""  # ="ISO-8859-2
_XML_DECLARATION = re.compile(rf"\s*+<\?xml\s[^<>]*?\bencoding{_LABEL}", re.ASCII)
_PO_HEADER = re.compile(rf'^(?:msgstr)?[ \t]*+"[^\n]*?\bcharset{_LABEL}', re.ASCII | re.MULTILINE)
_META_OR_HIDDEN = re.compile(
    r"<!--.*?(?:-->|\Z)"  # a comment
    r"|<script\b.*?(?:</script|\Z)"
    r"|(?P<meta><meta\b[^<>]*+)",
    re.ASCII | re.DOTALL | re.IGNORECASE,
)
_CHARSET = re.compile(rf"\bcharset{_LABEL}", re.ASCII | re.IGNORECASE)
_NAMED_META = re.compile(r"\s(?:name|property)\s*+=", re.IGNORECASE)  # a description may speak of a charset


def codec_for(label: str) -> str | None:
    """Python's name for an encoding, or None if it is unknown.

    A label means what it does in the WHATWG Encoding Standard, where ISO-8859-1 is Windows-1252, because files that
    carry such labels use the larger sets. Python knows more, such as cp850.
    """
    if not label.isascii() or len(label) > LONGEST_LABEL:
        return None
    on_the_web = webencodings.lookup(label)
    if on_the_web and on_the_web.name not in _NOT_READ_ON_THE_WEB:
        return "gb18030" if on_the_web.name == "gbk" else str(on_the_web.codec_info.name)
    try:
        b"text".decode(label, "ignore")  # raises for codecs such as zlib
    except (LookupError, ValueError):
        return None
    name = codecs.lookup(label).name
    return None if name in _NOT_CHARSETS else name


def stated_codec(label: str) -> str:
    """Python's name for the encoding that a user states, or a refusal."""
    codec = codec_for(label)
    if not codec:
        raise BadRequest(
            f"The encoding {label[:LONGEST_LABEL]!r} is not known. Use a name such as windows-1250 or shift_jis."
        )
    return codec


def declared_label(head: bytes, name: str) -> str | None:
    """The encoding that the start of a file names, in an XML declaration, HTML's <meta> or PO's header."""
    text = head.decode("latin-1")
    name = name.lower()
    is_po = name.endswith((".po", ".pot"))
    declaration = _PO_HEADER.search(text) if is_po else _XML_DECLARATION.match(text)
    if not declaration and (name.endswith((".html", ".htm")) or text.lstrip().startswith("<")):
        declaration = _charset_in_meta(text)
    return declaration["label"] if declaration else None


def _charset_in_meta(html: str) -> re.Match[str] | None:
    for match in _META_OR_HIDDEN.finditer(html):
        tag = match["meta"] or ""
        charset = _CHARSET.search(tag)
        if charset and not _NAMED_META.search(tag):
            return charset
    return None
