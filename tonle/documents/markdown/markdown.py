"""Markdown files. The parser says where the prose is, and translations are spliced in at those places."""

from collections.abc import Callable, Iterator
from itertools import groupby
from typing import BinaryIO

import regex

from tonle.documents.document import Document
from tonle.documents.io.text_files import open_text, write_text
from tonle.documents.markdown.anchors import keep_anchors
from tonle.documents.markdown.front_matter import rewrite_front_matter
from tonle.documents.markdown.generators import read_page
from tonle.documents.markdown.heading_references import define_heading_references
from tonle.documents.markdown.html_blocks import rewrite_html_block
from tonle.documents.markdown.inline import Prose
from tonle.documents.markdown.page import Page
from tonle.documents.markdown.parser import Event
from tonle.documents.markdown.syntax import left
from tonle.documents.markdown.syntax.attributes import translate_attributes, translate_tooltip
from tonle.documents.markdown.syntax.pandoc_tables import rewrite_table
from tonle.documents.markdown.syntax.scanning import Syntax
from tonle.documents.markup.errors import as_unreadable
from tonle.tasks import interruptible
from tonle.text.edits import Edit, splice, within
from tonle.text.scripts import has_words
from tonle.text.units.passes import PartialRewrite
from tonle.text.units.unit import Translate, translate_text

# The events that a block holds. All others start or end a block.
_CONTENT = {"Text", "Code", "InlineMath", "DisplayMath", "InlineHtml", "FootnoteReference", "SoftBreak", "HardBreak"}
_CONTENT |= {"Emphasis", "Strong", "Strikethrough", "Link", "Image", "Html", "Syntax"}
_INDENTATION = regex.compile(r"(?r)[ \t]*+")  # matched backwards
_MAX_DEPTH = 8  # A judgement: of titles and tables inside each other.


def rewrite(document: Document, out: BinaryIO, translate: Translate) -> None:
    with open_text(document) as source, write_text(document, out) as target, as_unreadable(document.name):
        is_mdx = document.name.lower().endswith(".mdx")
        target.write(_rewrite(source.read(), translate, document.warn, is_mdx))


def _rewrite_text(text: str, translate: Translate) -> str:
    return _rewrite(text, translate, warn=lambda warning: None)


def _warnings_about(text: str) -> list[str]:
    warnings: list[str] = []
    if left.may_leave_prose(text):
        _rewrite(text, lambda unit, where: unit, warnings.append)
    return list(dict.fromkeys(warnings))


rewrite_markdown = PartialRewrite(_rewrite_text, _warnings_about)  # a request's Markdown, which is read as a file's is


def _rewrite(text: str, translate: Translate, warn: Callable[[str], None], is_mdx: bool = False) -> str:
    page = read_page(text, is_mdx)
    if definitions := define_heading_references(page.body):
        page = page._replace(body=Page(page.body.text + definitions, page.body.dialect))

    front_matter = rewrite_front_matter(page.front_matter, translate, warn) if page.front_matter else ""
    lines_left: dict[str, set[int]] = {}
    body = "".join(_Body(page.body, translate, lines_left, page.front_matter.count("\n") + 1).rewrite())
    for warning, lines in lines_left.items():
        warn(left.with_lines(warning, lines))
    if body == page.body.text:
        return front_matter + text.removeprefix(page.front_matter)
    return front_matter + keep_anchors(page, body)


def _starts_shallow_body(run: list[Event]) -> bool:
    """Whether indented code starts straight after a list. Python-Markdown reads it as a part of the last item."""
    return len(run) > 1 and run[-2].name == "List" and run[-1].phase == "Start" and run[-1].detail == "Indented"


class _Body:
    """Translates a page, or a title or a cell that has Markdown of its own."""

    def __init__(
        self, page: Page, translate: Translate, lines_left: dict[str, set[int]], line: int, depth: int = 0
    ) -> None:
        self._page = page
        self._translate = translate
        self._lines_left = lines_left  # by the warning that names them
        self._line = line  # of the block that is being translated
        self._depth = depth

    def rewrite(self) -> Iterator[str]:
        """The translated content of each block, and the source that lies between them."""
        data = self._page.data
        position = 0
        block = ""
        is_shallow_body = False
        for is_content, group in groupby(interruptible(self._page.events()), lambda event: event.name in _CONTENT):
            run = list(group)
            if not is_content:
                block = run[-1].name if run[-1].phase == "Start" else ""
                is_shallow_body = _starts_shallow_body(run)
                continue
            start, end = run[0].start, run[-1].end
            yield data[position:start].decode()
            self._line += data.count(b"\n", position, start)
            if is_shallow_body:
                self._leave(left.SHALLOW_BODY)
            yield data[start:end].decode() if block == "CodeBlock" else self._rewrite_block(block, run)
            self._line += data.count(b"\n", start, end)
            position = end
        yield data[position:].decode()

    def _rewrite_block(self, block: str, run: list[Event]) -> str:
        where = f"line {self._line}"
        if block == "HtmlBlock":
            return rewrite_html_block(self._page, run, self._translate, where, self._rewrite_syntax)
        return Prose(self._page, self._translate, where, block, self._rewrite_syntax).rewrite(run)

    def _rewrite_syntax(self, syntax: Syntax) -> str:
        """The source of a generator's syntax, with the prose in it translated."""
        text = self._page.text
        source = text[syntax.start : syntax.end]
        if syntax.role == "table":
            return self._rewrite_table(syntax, source)
        if not syntax.match:
            return source
        spans = {name: syntax.match.spans(name) for name in syntax.match.re.groupindex}
        edits = [Edit(start, end, self._rewrite_part(text[start:end])) for start, end in spans.get("title", [])]
        for start, end in spans.get("tooltip", []):
            edits.append(Edit(start, end, translate_tooltip(text[start:end], self._translate_text)))
        if spans.get("attributes"):
            edits += translate_attributes(syntax.match, self._translate_text, self._leave_code)
        for start, end in spans.get("script", []):
            self._leave_code(text[start:end])
        if left.is_environment_of_prose(source):
            self._leave(left.IN_LATEX)
        return splice(source, within(edits, syntax.start, syntax.end + 1))

    def _leave_code(self, code: str) -> None:
        if left.has_phrase(code):
            self._leave(left.IN_CODE)

    def _leave(self, warning: str) -> None:
        self._lines_left.setdefault(warning, set()).add(self._line)

    def _rewrite_table(self, table: Syntax, source: str) -> str:
        before = _INDENTATION.match(self._page.text, 0, table.start)
        translation = rewrite_table(source, before[0] if before else "", self._rewrite_part)
        if translation is None:
            self._leave(left.IRREGULAR_TABLE)
        return translation or source

    def _rewrite_part(self, markdown: str) -> str:
        if self._depth == _MAX_DEPTH:
            self._leave(left.TOO_DEEP)
            return markdown
        part = Page(markdown, self._page.dialect, self._page.labels)
        return "".join(_Body(part, self._translate, self._lines_left, self._line, self._depth + 1).rewrite())

    def _translate_text(self, text: str) -> str:
        return translate_text(text, self._translate, f"line {self._line}") if has_words(text) else text
