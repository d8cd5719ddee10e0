"""The text of an Android string: its quotes, escapes and white space, which are read after XML's own."""

import re

from tonle.documents.catalogues.keyed.xml.content import Content
from tonle.documents.io.escaping import FORBIDDEN_IN_XML
from tonle.text.units.unit import Tag, Translate, Unit, merge

_WHITE_SPACE = " \t\n\r"
_SYNTAX = re.compile(
    r"(?P<surrogates>(?:\\u[dD][89a-fA-F][0-9a-fA-F]{2})++)"  # \ud83d\ude00
    r"|\\u(?P<code>[0-9a-fA-F]{4})"  # \u2026
    r"|\\(?P<escaped>.?)"  # \n or \'
    r'|(?P<quote>")'
    rf"|(?P<space>[{_WHITE_SPACE}]{{2,}}+|[\t\n\r])",  # any white space but a single space
    re.DOTALL,
)
_CONTROLS = {"n": "\n", "t": "\t"}
_ESCAPES = {"\n": r"\n", "\t": r"\t", "\\": r"\\", "'": r"\'", '"': r"\""}
_NEEDS_ESCAPE = re.compile(
    rf"""[\\'"{FORBIDDEN_IN_XML}]"""
    r"|[^\S ]"  # aapt2 makes a plain space of most other white space
    r"|(?<= ) "  # and one of several
)
_SPACE = r"\u0020"  # which is not trimmed at either end
_PLACEHOLDER_TAG = re.compile(r"<(?:[\w.-]+:g|xliff:\w+)[\s>]")  # <xliff:g id="count">
# <a href="x"> as text. aapt2 drops such quotes, but they are written again for those who read the file.
_HTML_TAG_WITH_QUOTES = re.compile(r'<\w++(?: [\w:-]++="[^"\\<>]*+")++ ?/?>')
_HTML_TAG = re.compile(r"<[^<>]*+>")


class AndroidText:
    """A string's content. `unit` is what the app shows."""

    def __init__(self, source: str) -> None:
        self._content = Content(source)
        self._is_quoted = False
        self._html_tags: dict[str, str] = {}  # the source's spelling of each, by ours
        self._placeholders = {
            tag.id
            for tag, markup in self._content.markup.items()
            if _PLACEHOLDER_TAG.match(markup) and tag.kind == "open"
        }
        parts = self._content.unit()
        self._indent, self._end = _take_outer_space(parts)
        self.unit = merge(read for part in parts for read in self._read(part))

    def _read(self, part: str | Tag) -> Unit:
        if isinstance(part, str):
            return self._read_text(part)
        markup = self._content.markup[part]
        if markup.startswith("&"):
            if self._is_quoted:  # the entity's text may need the quotes
                self._content.markup[part] = f'"{markup}"'
        elif part.id not in self._placeholders:
            self._is_quoted = False  # as in aapt2, a quotation ends at any style's tag
        return [part]

    def _read_text(self, text: str) -> Unit:
        if "<" in text:
            self._html_tags |= {_escape(tag.replace('"', "")): tag for tag in _HTML_TAG_WITH_QUOTES.findall(text)}
        parts: Unit = []
        position = 0
        for found in _SYNTAX.finditer(text):
            parts += (text[position : found.start()], self._read_syntax(found))
            position = found.end()
        return [*parts, text[position:]]

    def _read_syntax(self, found: re.Match[str]) -> str | Tag:
        if found["surrogates"]:
            return self._content.add_tag("object", found[0])
        if found["code"]:
            return chr(int(found["code"], 16))
        if found["space"]:
            return found[0] if self._is_quoted else " "
        if found["quote"]:
            self._is_quoted = not self._is_quoted
            return ""
        return _CONTROLS.get(found["escaped"], found["escaped"])

    def around_placeholders(self, translate: Translate) -> Translate:
        """Wrap `translate` so that each <xliff:g>, with all that it holds, is one object to it."""

        def translate_unit(unit: Unit, where: str) -> Unit:
            outer: Unit = []
            hidden: dict[str | Tag, Unit] = {}  # by the object that stands for it
            parts = iter(unit)
            for part in parts:
                if isinstance(part, Tag) and part.id in self._placeholders:
                    closing = Tag("close", part.id)
                    stand_in = Tag("object", part.id)
                    hidden[stand_in] = [part, *iter(parts.__next__, closing), closing]
                    outer.append(stand_in)
                else:
                    outer.append(part)
            return [shown for part in translate(outer, where) for shown in hidden.get(part, [part])]

        return translate_unit if self._placeholders else translate

    def write(self, translation: Unit) -> str:
        """A merged translation as content."""
        parts = [self._write_text(part) if isinstance(part, str) else part for part in translation]
        for index, part in enumerate(parts):
            if isinstance(part, str):
                parts[index] = "\\" + part if part.startswith(("@", "?")) else part  # or it would start a reference
                break
        if parts and isinstance(parts[0], str) and parts[0].startswith(" "):
            parts[0] = _SPACE + parts[0].removeprefix(" ")
        if parts and isinstance(parts[-1], str) and parts[-1].endswith(" "):
            parts[-1] = parts[-1].removesuffix(" ") + _SPACE
        return self._content.write(merge([self._indent, *parts, self._end]))

    def _write_text(self, text: str) -> str:
        written = _escape(text)
        if not self._html_tags:
            return written
        return _HTML_TAG.sub(lambda tag: self._html_tags.get(tag[0], tag[0]), written)


def _take_outer_space(parts: Unit) -> tuple[str, str]:
    """Remove the white space at the start and at the end, which is only layout, and give it."""
    indent = end = ""
    if parts and isinstance(parts[0], str):
        text = parts[0].lstrip(_WHITE_SPACE)
        indent = parts[0].removesuffix(text)
        parts[0] = text
    if parts and isinstance(parts[-1], str):
        text = parts[-1].rstrip(_WHITE_SPACE)
        end = parts[-1].removeprefix(text)
        parts[-1] = text
    return indent, end


def _escape(text: str) -> str:
    return _NEEDS_ESCAPE.sub(lambda found: _ESCAPES.get(found[0]) or f"\\u{ord(found[0]):04X}", text)
