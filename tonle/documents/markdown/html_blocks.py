"""A block of HTML in Markdown, which may have a generator's syntax in it."""

from collections.abc import Callable

import regex

from tonle.documents.markdown.page import Page
from tonle.documents.markdown.parser import Event
from tonle.documents.markdown.syntax.scanning import Syntax
from tonle.documents.markup.html import rewrite_html
from tonle.text.units.builder import TagNumbering
from tonle.text.units.unit import Tag, Translate, Unit, merge

_TAG_ALONE_ON_LINE = regex.compile(r"(?P<tag> *<[^<>]*>)[ \t]*\r?\n")
_INNER_LINE_END = regex.compile(r"\n(?!\Z)")
# A number between two of Unicode's noncharacters stands for each piece of syntax. The second tells a word from a break.
_STAND_IN = regex.compile("(\ufdd0[0-9]++[\ufdd1\ufdd2])")
_BREAK_WITH_SPACE = regex.compile(r"(?:(?<![ \t\r\n])[ \t\r\n]++)?(\ufdd0[0-9]++\ufdd2)[ \t\r\n]*+")


def rewrite_html_block(
    page: Page, run: list[Event], translate: Translate, where: str, rewrite_syntax: Callable[[Syntax], str]
) -> str:
    syntax = _HiddenSyntax(page, rewrite_syntax)
    html, prefix = _read(page.data, run, syntax.hide)
    html = syntax.with_space_in_breaks(html)
    result = rewrite_html(html, lambda unit, _: syntax.translate(unit, translate, where))
    if result == html:
        return syntax.restore(syntax.hide(run[0].start, max(event.end for event in run)))
    if "{" not in html:  # the model's, which could start an expression
        result = result.replace("{", "&#123;")
    # A tag such as <span> starts a block only if it is alone on its line.
    first_line = _TAG_ALONE_ON_LINE.match(html)
    if first_line and result.startswith(first_line["tag"] + " "):
        result = first_line[0] + result.removeprefix(first_line["tag"]).lstrip()
    return syntax.restore(_INNER_LINE_END.sub("\n" + prefix, syntax.with_space_again(result)))


def rewrite_html_tag(
    page: Page, start: int, end: int, translate: Translate, where: str, rewrite_syntax: Callable[[Syntax], str]
) -> str:
    """Translate the attributes of a tag that is in a paragraph."""
    syntax = _HiddenSyntax(page, rewrite_syntax)
    html = syntax.hide(start, end)
    result = rewrite_html(html, lambda unit, _: syntax.translate(unit, translate, where))
    return syntax.restore(result if "{" in html else result.replace("{", "&#123;"))


def _read(data: bytes, run: list[Event], source_between: Callable[[int, int], str]) -> tuple[str, str]:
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
        html += gap + source_between(event.start, event.end)
        position = max(position, event.end)
    return html, longest_prefix


class _HiddenSyntax:
    """Keeps a page's syntax from the reader of HTML, and gives it to the model as tags."""

    def __init__(self, page: Page, rewrite_syntax: Callable[[Syntax], str]) -> None:
        self._page = page
        self._rewrite_syntax = rewrite_syntax
        self._sources: dict[str, str] = {}  # by stand-in
        self._breaks: dict[str, str] = {}  # the stand-ins of all but words, each with the white space around it

    def hide(self, start: int, end: int) -> str:
        """A stretch of the page, with stand-ins."""
        parts: list[str] = []
        for hidden in self._page.hidden_between(start, end):
            is_word = hidden.syntax.role in ("object", "suffix")
            stand_in = f"\ufdd0{hidden.start}" + ("\ufdd1" if is_word else "\ufdd2")
            if stand_in not in self._sources:
                self._sources[stand_in] = self._rewrite_syntax(hidden.syntax)
            parts += (self._page.data[start : hidden.start].decode(), stand_in)
            start = hidden.end
        return "".join(parts) + self._page.data[start:end].decode()

    def with_space_in_breaks(self, html: str) -> str:
        """Take out the white space around each break, since HTML would join the lines."""

        def take(match: regex.Match[str]) -> str:
            self._breaks[match[1]] = match[0]
            return match[1]

        return _BREAK_WITH_SPACE.sub(take, html) if self._sources else html

    def with_space_again(self, html: str) -> str:
        return _STAND_IN.sub(lambda match: self._breaks.get(match[0], match[0]), html)

    def restore(self, html: str) -> str:
        return _STAND_IN.sub(lambda match: self._sources.get(match[0], match[0]), html)

    def translate(self, unit: Unit, translate: Translate, where: str) -> Unit:
        if not self._sources:
            return translate(unit, where)
        numbering = TagNumbering(max((part.id + 1 for part in unit if isinstance(part, Tag)), default=0))
        stand_ins: dict[str | Tag, str] = {}
        parts: Unit = []
        for part in unit:
            for piece in _STAND_IN.split(part) if isinstance(part, str) else [part]:
                if isinstance(piece, str) and piece in self._sources:
                    tag = numbering.next("break" if piece in self._breaks else "object")
                    stand_ins[tag] = piece
                    parts.append(tag)
                else:
                    parts.append(piece)
        return merge(stand_ins.get(part, part) for part in translate(merge(parts), where))
