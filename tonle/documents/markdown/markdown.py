"""Markdown files. The parser says where the prose is, and translations are spliced in at those places."""

import json
from collections.abc import Iterator
from contextlib import suppress
from itertools import groupby
from typing import BinaryIO

import regex

from tonle.documents.document import Document
from tonle.documents.io.text_files import open_text, write_text
from tonle.documents.markdown.inline import Event, Prose, events
from tonle.documents.markdown.writing import PARSER
from tonle.documents.markup.html import rewrite_html
from tonle.errors import BadRequest, Unreadable
from tonle.text.scripts import has_words
from tonle.text.units.unit import Translate

_INLINE = {"Text", "Code", "InlineMath", "DisplayMath", "InlineHtml", "FootnoteReference", "SoftBreak", "HardBreak"}
_INLINE |= {"Emphasis", "Strong", "Strikethrough", "Link", "Image", "Html"}
_FRONT_MATTER = regex.compile(
    r"(?:---|\+\+\+)[ \t]*+\r?\n"
    r"""(?=(?:\s|#.*+)*+["']?[\w-][\w .-]*+["']?[:=])"""  # a rule with prose under it has no key
    r"(?:.*+\n)*?(?:---|\.\.\.|\+\+\+)[ \t]*+(?:\r?\n|\Z)"
)
_FIELD = regex.compile(r"(?m)^((?:title|description|summary) *+[:=][ \t]*+)([^\r\n]*+(?:\s*\n[ \t]++[^\s#].*+)?)")
_VALUE = regex.compile(r"""("(?:[^"\\]|\\.)*+"|'(?:[^']|'')*+'|[^\s"'>|&*!\[{#](?: *+[^\s#]|#)*+)([ \t]*+(?:#.*)?)""")
_NEEDS_QUOTES = regex.compile(r"(?i)^\P{L}|:(?: |$)| #|\p{Cc}|\s$|^(?:y|n|yes|no|on|off|true|false|null)$")
_LONE_TAG = regex.compile(r"( *<[^<>]*>)[ \t]*\r?\n")


def rewrite(document: Document, out: BinaryIO, translate: Translate) -> None:
    with open_text(document) as source, write_text(document, out) as target:
        text = source.read()
        head = found[0] if (found := _FRONT_MATTER.match(text)) else ""
        target.write(_FIELD.sub(lambda field: field[1] + _value(document, field[2], translate), head))
        try:
            target.writelines(_body(text[len(head) :], head.count("\n") + 1, translate))
        except BadRequest as error:
            raise Unreadable(f"{document.name}: {error}") from None


def _value(document: Document, source: str, translate: Translate) -> str:
    text = None
    if found := _VALUE.fullmatch(source):
        value, quote = found[1], source[0]
        with suppress(ValueError):  # YAML has escapes that JSON lacks
            text = json.loads(value) if quote == '"' else value[1:-1].replace("''", "'") if quote == "'" else value
    warning = "A title, description or summary in the front matter was left as it was. Write it as one line of text."
    if text is None and has_words(source) and warning not in document.warnings:
        document.warnings.append(warning)
    if not found or not text or not has_words(text) or text in ("true", "false", "null"):
        return source
    if (result := "".join(map(str, translate([text], "the front matter")))) == text:
        return source
    quoted = source[0] in "\"'" or _NEEDS_QUOTES.search(result)
    return (json.dumps(result, ensure_ascii=False) if quoted else result) + found[2]


def _body(text: str, line: int, translate: Translate) -> Iterator[str]:
    data, labels = text.encode(), {label.casefold() for label in PARSER.reference_definitions(text)}
    position, block = 0, ""
    for is_inline, group in groupby(events(text), lambda event: event.name in _INLINE):
        run = list(group)
        if not is_inline:
            block = run[-1].name if run[-1].edge == "Start" else ""
        elif block != "CodeBlock":
            start, end = run[0].start, run[-1].end
            yield data[position:start].decode()
            line += data.count(b"\n", position, start)
            if block == "HtmlBlock":
                yield _html(data, run, translate, f"line {line}")
            else:
                yield Prose(translate, f"line {line}", block, labels).rewrite(data, run)
            position, line = end, line + data.count(b"\n", start, end)
    yield data[position:].decode()


def _html(data: bytes, run: list[Event], translate: Translate, where: str) -> str:
    """The lines are read without the marks of the quotes and lists that they are in."""
    text, prefix, position = "", "", run[0].start
    for event in run:
        gap, position = data[position : event.start].decode(), max(position, event.end)
        if text.endswith("\n") and gap.strip("\r"):
            prefix, gap = max(prefix, gap.strip("\r"), key=len), "\r" * gap.endswith("\r")
        text += gap + data[event.start : event.end].decode()
    result = rewrite_html(text, lambda unit, _: translate(unit, where))
    if result == text:
        return data[run[0].start : position].decode()
    if (lone := _LONE_TAG.match(text)) and result.startswith(lone[1] + " "):  # or it would not start a block
        result = lone[0] + result[len(lone[1]) :].lstrip()
    return regex.sub(r"\n(?!\Z)", "\n" + prefix, result)
