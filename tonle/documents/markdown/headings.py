"""A page's headings, with their words and their places."""

from collections.abc import Iterator
from typing import NamedTuple

import regex

from tonle.documents.markdown.page import Page
from tonle.documents.markdown.parser import events
from tonle.tasks import interruptible

_LINE_START = regex.compile(r" {0,3}#{1,6}[ \t]+")
_LINE_END = regex.compile(r"(?r)(?:[ \t]+#+)?\s*\Z")  # ## Closed ##
_UNDERLINE = regex.compile(r"(?r)[ \t]*\r?\n[ \t>]*[=-]+\s*\Z")
ATTRIBUTES = regex.compile(r"(?<!\{)\{(?P<opening>:? *)(?:[#.][^{}]*+|-|[\w-]++=[^{}]*+)\}\Z")  # {.wide} or {: #id }
_EXPLICIT_ID = regex.compile(
    r"\{(?:[^{}#]*[\s:])?#(?P<id>[^\s{}]++)[^{}]*+\}\Z"  # {#id}, {: .wide #id } or {/* #id */}
    r"""|\{(?=[^{}]*+\}\Z)[^{}]*?\bid=["']?(?P<id>[^\s"'{}]++)"""  # {id="id"}
    r"|<!-- *#(?P<id>\S+) *-->\Z"
)
_MARKUP = regex.compile(r"[\\`*_~\[<&$\n]")
_LINK_LABEL = regex.compile(r"\]\[[^\[\]`]*+\](?=[^`]{0,200}\Z)")  # as in [text][label], unless code may follow


class Heading(NamedTuple):
    level: int
    text: str  # without markup
    source: str  # without the marks that make it a heading
    start: int  # of `source` in the page
    line_end: int  # after any closing marks

    @property
    def explicit_id(self) -> str | None:
        found = _EXPLICIT_ID.search(self.source)
        return found["id"].replace("\\", "") if found else None


def find_headings(page: Page) -> list[Heading]:
    headings = []
    position = 0  # in characters, of the same place as `offset` in bytes
    offset = 0
    for event in interruptible(page.events()):
        if event.name == "Heading" and event.phase == "Start":
            position += len(page.data[offset : event.start].decode())
            offset = event.start
            level = int(event.detail["level"].removeprefix("H"))
            headings.append(_read_heading(page.data[offset : event.end].decode(), position, level))
    return headings


def _read_heading(lines: str, position: int, level: int) -> Heading:
    """The heading whose source is `lines`, at `position` in its page."""
    marks = _LINE_START.match(lines)
    ending = (_LINE_END if marks else _UNDERLINE).search(lines)
    start = marks.end() if marks else 0
    end = max(start, ending.start()) if ending else len(lines.rstrip())
    source = lines[start:end]
    line_end = len(lines.rstrip()) if marks else end
    words = ATTRIBUTES.sub("", source).rstrip()
    text = "".join(_without_markup(words)) if _MARKUP.search(words) else words
    return Heading(level, text, source, position + start, position + line_end)


def _without_markup(source: str) -> Iterator[str]:
    line = _LINK_LABEL.sub("]", " ".join(source.splitlines()))
    images = 0  # that are open. Their descriptions are no part of a slug
    # The comment keeps the parser from taking the braces of GET /users/{id} for attributes.
    for event in events(f"# {line}<!---->"):
        if event.name == "Image":
            images += 1 if event.phase == "Start" else -1
        elif event.name in ("Text", "Code", "InlineMath") and not images:
            yield event.detail
