"""An element's content as a unit, and a translation as content."""

import re
import sys

from tonle.documents.io.escaping import FORBIDDEN_IN_XML, references_for, xml_safe
from tonle.documents.markup.inline import CDATA, CDATA_END
from tonle.documents.markup.xml import ENTITIES, TOKEN
from tonle.text.units.builder import UnitBuilder
from tonle.text.units.unit import Unit, text_of

_REFERENCE = re.compile(r"(&#?[\w.:-]++;)")  # &amp; or &#8230;. The group makes `split` keep them
_NUMERIC_REFERENCE = re.compile(r"&#(?:x0*(?P<hexadecimal>[0-9a-fA-F]{1,6})|0*(?P<decimal>[0-9]{1,7}));")
_NO_CHARACTER = re.compile(f"[{FORBIDDEN_IN_XML}\ud800-\udfff]")
_ESCAPES = str.maketrans(references_for("&<>") | {"\r": "&#13;"})


class Content(UnitBuilder[str]):
    """The text that a parser reads in some content, with a tag for each element and each entity of the file's own."""

    def __init__(self, source: str) -> None:
        super().__init__()
        self._source = source
        self._comments: list[str] = []
        source = source.replace("\r\n", "\n").replace("\r", "\n")
        if "<" not in source:
            self._add_escaped_text(source)
            return
        for token in TOKEN.finditer(source):
            if token["text"]:
                self._add_escaped_text(token[0])
            elif token["cdata"] is not None:
                self.add_text(token["cdata"])
            elif not token["name"]:
                self._comments.append(token[0])
            elif token["empty"]:
                self.add_tag("break" if token["name"] == "br" else "object", token[0])
            else:
                self.add_tag("close" if token["end"] else "open", token[0])

    def _add_escaped_text(self, source: str) -> None:
        for piece in _REFERENCE.split(source):
            if not _REFERENCE.fullmatch(piece):
                self.add_text(piece)
            elif character := _character_of(piece):
                self.add_text(character)
            else:
                self.add_tag("object", piece)

    def write(self, translation: Unit) -> str:
        """A translation as content. It is a CDATA section if the source was one, and any comments come first."""
        escape = _as_cdata if self._is_cdata() else _as_text
        written = "".join(self._comments + self.restore(translation, escape))
        return written.replace("\n", "\r\n") if "\r\n" in self._source else written

    def _is_cdata(self) -> bool:
        source = self._source.strip()
        return source.startswith(CDATA) and source.endswith(CDATA_END)


def plain_text(content: str) -> str:
    """The text of a key or a comment."""
    if "&" not in content and "<" not in content:
        return content
    return text_of(Content(content).unit())


def _character_of(reference: str) -> str | None:
    number = _NUMERIC_REFERENCE.fullmatch(reference)
    if not number:
        return ENTITIES.get(reference[1:])
    code = int(number["decimal"]) if number["decimal"] else int(number["hexadecimal"], 16)
    if code > sys.maxunicode or _NO_CHARACTER.match(chr(code)):
        return None
    return chr(code)


def _as_text(text: str) -> str:
    return xml_safe(text).translate(_ESCAPES)


def _as_cdata(text: str) -> str:
    """The text as a CDATA section, or with references if it has what a section cannot hold."""
    if CDATA_END in text or "\r" in text:
        return _as_text(text)
    return CDATA + xml_safe(text) + CDATA_END
