"""Markdown files. The parser says where the prose is, and translations are spliced in at those places."""

from collections.abc import Callable, Iterator
from itertools import groupby
from typing import BinaryIO

import regex

from tonle.documents.document import Document
from tonle.documents.io.text_files import open_text, write_text
from tonle.documents.markdown.front_matter import find_front_matter, rewrite_front_matter
from tonle.documents.markdown.inline import Prose
from tonle.documents.markdown.parser import PARSER, Event, events
from tonle.documents.markup.errors import as_unreadable
from tonle.documents.markup.html import rewrite_html
from tonle.tasks import interruptible
from tonle.text.units.passes import PartialRewrite
from tonle.text.units.unit import Translate

# The events that a block holds. All others start or end a block.
_CONTENT = {"Text", "Code", "InlineMath", "DisplayMath", "InlineHtml", "FootnoteReference", "SoftBreak", "HardBreak"}
_CONTENT |= {"Emphasis", "Strong", "Strikethrough", "Link", "Image", "Html"}
_TAG_ALONE_ON_LINE = regex.compile(r"(?P<tag> *<[^<>]*>)[ \t]*\r?\n")
_INNER_LINE_END = regex.compile(r"\n(?!\Z)")


def rewrite(document: Document, out: BinaryIO, translate: Translate) -> None:
    with open_text(document) as source, write_text(document, out) as target, as_unreadable(document.name):
        target.writelines(_rewrite(source.read(), translate, document.warn))


def _rewrite_text(text: str, translate: Translate) -> str:
    return "".join(_rewrite(text, translate, warn=lambda warning: None))


def _warnings_about(text: str) -> list[str]:
    warnings: list[str] = []
    rewrite_front_matter(find_front_matter(text), lambda unit, where: unit, warnings.append)
    return list(dict.fromkeys(warnings))


rewrite_markdown = PartialRewrite(_rewrite_text, _warnings_about)  # a request's Markdown, which is read as a file's is


def _rewrite(text: str, translate: Translate, warn: Callable[[str], None]) -> Iterator[str]:
    front_matter = find_front_matter(text)
    yield rewrite_front_matter(front_matter, translate, warn)
    first_line = front_matter.count("\n") + 1
    yield from _rewrite_body(text.removeprefix(front_matter), first_line, translate)


def _rewrite_body(text: str, line: int, translate: Translate) -> Iterator[str]:
    """The translated content of each block, and the source that lies between them."""
    data = text.encode()
    labels = {label.casefold() for label in PARSER.reference_definitions(text)}
    position = 0
    block = ""
    for is_content, group in groupby(interruptible(events(text)), lambda event: event.name in _CONTENT):
        run = list(group)
        if not is_content:
            block = run[-1].name if run[-1].phase == "Start" else ""
        elif block != "CodeBlock":
            start, end = run[0].start, run[-1].end
            yield data[position:start].decode()
            line += data.count(b"\n", position, start)
            if block == "HtmlBlock":
                yield _rewrite_html_block(data, run, translate, f"line {line}")
            else:
                yield Prose(translate, f"line {line}", block, labels).rewrite(data, run)
            line += data.count(b"\n", start, end)
            position = end
    yield data[position:].decode()


def _rewrite_html_block(data: bytes, run: list[Event], translate: Translate, where: str) -> str:
    html, prefix = _read_html_block(data, run)
    result = rewrite_html(html, lambda unit, _: translate(unit, where))
    if result == html:
        end = max(event.end for event in run)
        return data[run[0].start : end].decode()
    # A tag such as <span> starts a block only if it is alone on its line.
    first_line = _TAG_ALONE_ON_LINE.match(html)
    if first_line and result.startswith(first_line["tag"] + " "):
        result = first_line[0] + result.removeprefix(first_line["tag"]).lstrip()
    return _INNER_LINE_END.sub("\n" + prefix, result)


def _read_html_block(data: bytes, run: list[Event]) -> tuple[str, str]:
    """A block's HTML without the marks of the quotes and lists that it is in, and the longest such prefix of a line."""
    html = ""
    longest_prefix = ""
    position = run[0].start
    for event in run:
        gap = data[position : event.start].decode()
        prefix = gap.strip("\r")
        if prefix and html.endswith("\n"):
            longest_prefix = max(longest_prefix, prefix, key=len)
            gap = "\r" if gap.endswith("\r") else ""
        html += gap + data[event.start : event.end].decode()
        position = max(position, event.end)
    return html, longest_prefix
