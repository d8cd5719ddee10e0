"""A paragraph, heading or cell of Markdown as a unit."""

from collections.abc import Callable, Iterator
from html import unescape
from typing import NamedTuple

import regex

from tonle.documents.markdown.html_blocks import rewrite_html_tag
from tonle.documents.markdown.page import Page
from tonle.documents.markdown.parser import Event
from tonle.documents.markdown.syntax.scanning import Syntax
from tonle.documents.markdown.writing import EMPHASIS, MARKS, Inline, write
from tonle.documents.markup.html import VERBATIM
from tonle.text.markup.html_names import ASKS_NO_TRANSLATION
from tonle.text.scripts import has_words
from tonle.text.units.builder import UnitBuilder, without_empty_pairs
from tonle.text.units.unit import TagKind, Translate, translate_if_changed

# Marks and addresses that the parser takes for text, and escapes that are there for a reason.
_KEPT = r"""
      \[(?:TOC|[@^!][^\[\]]++)\]                # [TOC], [@name], [^note] or [!TIP]
    | \b(?:https?://|www\.)[^\s<]*[\w/]         # https://example.com
    | \\[\\*`\[\]<>$\#|~{}()@&]                 # \* and other signs that would be markup without the backslash
    | &\#(?:0*+(?:9|1[03])|x0*+[9aAdD]);        # &#10; and the other references to a tab or a line end
"""
_NOT_PLAIN_TEXT = regex.compile(
    rf"(?P<kept>{_KEPT})"
    r"""
    | \\(?P<escaped>[!-/:-@\[-`{-~])    # \. or any other ASCII punctuation
    | (?P<entity>&\#?\w{1,32};)         # &eacute; (the longest name in HTML has 31 letters)
    """,
    regex.VERBOSE,
)
_LINE_PREFIX = regex.compile(rb"[ \t>]*")  # indentation, and the marks of block quotes
_HTML_TAG = regex.compile(r"<(?P<end>/?)(?P<name>[\w-]*)")
_ASKS_NO_TRANSLATION = regex.compile(ASKS_NO_TRANSLATION)
_BETWEEN_CELLS = regex.compile(r"((?<!\\)\|[-:| ]*(?<=[| ]))")  # with the dashes under a header
_UNESCAPED_PIPE = regex.compile(r"(?<!\\)\|")
_NEED_WORDS = {"<sup>", *MARKS}
_VOID_HTML: dict[str, TagKind] = {"br": "break", "img": "object", "input": "object", "wbr": "anchor"}


class _Opening(NamedTuple):
    """Where a Markdown construct or an HTML element starts. The element may never be closed."""

    first: int  # the index of its first inline
    event: Event | None = None
    html_name: str | None = None


class Prose:
    """Reads the events of one paragraph, heading or cell as inlines, and translates them."""

    def __init__(
        self, page: Page, translate: Translate, where: str, block: str, rewrite_syntax: Callable[[Syntax], str]
    ) -> None:
        """`block` is the parser's name for what holds the prose."""
        self._page = page
        self._translate = translate
        self._where = where
        self._block = block
        self._rewrite_syntax = rewrite_syntax
        self._inlines: list[Inline] = []
        self._openings: list[_Opening] = []
        self._in_row = False

    def rewrite(self, run: list[Event]) -> str:
        """The translated source of a run of the page's events."""
        data = self._page.data
        position = run[0].start
        for event, following in zip(run, [*run[1:], run[-1]], strict=True):
            start, position = position, _end_of_source(data, event, following)
            source = data[start:position].decode()

            if event.phase == "Start":
                self._open(event, source)
            elif event.phase == "End":
                self._close(source)
            elif event.name == "Text" and self._is_in_row(source):
                self._add_cells(source)
            elif event.name == "Text":
                self._inlines += _read_text(source)
            elif event.name == "InlineHtml":
                self._add_html(source, start, position)
            elif event.name == "Syntax":
                gap = data[start : event.start].decode()
                self._add_syntax(event.detail, gap + self._rewrite_syntax(event.detail), event is run[-1])
            elif event.name == "SoftBreak" and self._inlines[-1].kind != "break" and not self._in_row:
                self._inlines.append(Inline("soft_break", source, ends_line=True))
            elif event.name in ("SoftBreak", "HardBreak"):
                self._inlines.append(Inline("break", source, ends_line=True))
                self._in_row = False
            elif event.name == "FootnoteReference":
                self._inlines.append(Inline("anchor", source))
            else:
                self._inlines.append(Inline("object", source))
        return self._translated(self._inlines)

    def _is_in_row(self, text: str) -> bool:
        """Whether the line starts with a bar: a line of verse, or a row of a table that the parser does not see."""
        starts_line = self._inlines[-1].ends_line if self._inlines else self._block in ("Paragraph", "Item", "")
        return self._in_row or (starts_line and text.startswith("|"))

    def _add_cells(self, text: str) -> None:
        self._in_row = True
        for index, part in enumerate(_BETWEEN_CELLS.split(text)):
            if index % 2:
                self._add_break(part)
            else:
                self._inlines += _read_text(part)

    def _add_syntax(self, syntax: Syntax, source: str, is_last: bool) -> None:
        """Add a generator's syntax. One half of a pair is a break unless the other is found, so it keeps its place."""
        previous = self._inlines[-1] if self._inlines else Inline("break", "")
        is_remark = source.startswith("{/*")  # which may hold a heading's id
        if syntax.role == "suffix" and previous.kind in ("close", "object"):
            translated_source = previous.translated_source and previous.translated_source + source
            self._inlines[-1] = previous._replace(source=previous.source + source, translated_source=translated_source)
        elif syntax.role == "suffix" and not source.endswith("}"):
            self._inlines.append(Inline("anchor", source))
        elif (syntax.role == "suffix" or is_remark) and is_last:
            self._add_break(source)
        elif syntax.role in ("object", "suffix"):
            self._inlines.append(Inline("object", source, is_syntax=True))
        elif syntax.role == "close" and self._openings and self._openings[-1].html_name == syntax.name:
            first = self._openings.pop().first
            self._inlines[first] = Inline("open", self._inlines[first].source, is_syntax=True)
            self._inlines.append(Inline("close", source, is_syntax=True))
        elif syntax.role == "open":
            self._openings.append(_Opening(len(self._inlines), html_name=syntax.name))
            self._inlines.append(Inline("break", source))
        else:
            self._add_break(source)

    def _add_break(self, source: str) -> None:
        """Add syntax that no sentence crosses, with the space or the line end before it."""
        previous = self._inlines[-1] if self._inlines else Inline("break", "")
        if previous.kind == "soft_break":
            self._inlines[-1] = previous._replace(kind="break")
        elif previous.kind == "text" and previous.source.endswith(" "):
            self._inlines[-1] = Inline("text", previous.source.rstrip(" "), text=previous.text.rstrip(" "))
            source = previous.source.removeprefix(self._inlines[-1].source) + source
        self._inlines.append(Inline("break", source))

    def _open(self, event: Event, source: str) -> None:
        self._openings.append(_Opening(len(self._inlines), event))
        emphasis = event.name if event.name in EMPHASIS else ""
        self._inlines.append(Inline("open", source, emphasis=emphasis))

    def _close(self, source: str) -> None:
        """End the innermost emphasis, link or image."""
        opening = self._openings.pop()
        while opening.event is None:  # HTML elements that were left open inside it
            opening = self._openings.pop()
        first, event = opening.first, opening.event
        link_type = event.detail["link_type"] if event.name in ("Link", "Image") else ""
        # A link whose text is its label must go on naming that label once the text has changed.
        translated_source = f"][{self._label(event)}]" if link_type in ("Shortcut", "Collapsed") else source
        # No more than one thing, such as a badge or some code, follows the opening bracket.
        has_no_text = len(self._inlines) - first <= 2 and self._inlines[-1].kind != "text"

        if event.name == "Image":
            self._close_image(first, source, translated_source)
        elif link_type in ("Autolink", "Email") or (link_type and has_no_text):
            self._collapse(first, source)
        else:
            emphasis = self._inlines[first].emphasis
            self._inlines.append(Inline("close", source, emphasis=emphasis, translated_source=translated_source))

    def _label(self, link: Event) -> str:
        """The label of a link that has no other text. The parser was not shown any syntax in it."""
        if not self._page.hidden_between(link.start, link.end):
            return str(link.detail["id"])
        source = self._page.data[link.start : link.end].decode()
        return " ".join(source.removeprefix("!").removesuffix("[]")[1:-1].split())

    def _close_image(self, first: int, source: str, translated_source: str) -> None:
        """Make an object of an image, translating its description as a unit of its own."""
        description = self._inlines[first + 1 :]
        translation = self._translated(description)
        closing = source if translation == _source_of(description) else translated_source
        self._inlines[first:] = [Inline("object", self._inlines[first].source + translation + closing)]

    def _collapse(self, first: int, closing: str) -> None:
        """Make one object of the inlines from `first` on, and the source that closes them."""
        self._inlines[first:] = [Inline("object", _source_of(self._inlines[first:]) + closing)]

    def _add_html(self, source: str, start: int, end: int) -> None:
        """Add an HTML tag or comment. A start tag is an anchor until its end tag is found."""
        tag = _HTML_TAG.search(source)
        name = tag["name"].lower() if tag else ""
        is_end_tag = bool(tag and tag["end"])
        if is_end_tag and self._openings and self._openings[-1].html_name == name:
            self._close_html(name, source)
            return
        if name and not is_end_tag and name not in _VOID_HTML and not source.endswith("/>"):
            self._openings.append(_Opening(len(self._inlines), html_name=name))
        source = rewrite_html_tag(self._page, start, end, self._translate, self._where, self._rewrite_syntax)
        if self._block == "TableCell" and not self._page.hidden_between(start, end):
            source = _UNESCAPED_PIPE.sub("&#124;", source)
        self._inlines.append(Inline(_VOID_HTML.get(name, "anchor"), source))

    def _close_html(self, name: str, end_tag: str) -> None:
        first = self._openings.pop().first
        start_tag = self._inlines[first].source
        if name in VERBATIM or _ASKS_NO_TRANSLATION.search(start_tag):
            self._collapse(first, end_tag)
        elif first == len(self._inlines) - 1:  # it is empty
            self._inlines[first] = Inline("anchor", start_tag + end_tag)
        else:
            self._inlines[first] = Inline("open", start_tag)
            self._inlines.append(Inline("close", end_tag))

    def _translated(self, inlines: list[Inline]) -> str:
        """Translate inlines as one unit, and give the result as Markdown."""
        builder: UnitBuilder[Inline] = UnitBuilder()
        for inline in inlines:
            if inline.kind == "text":
                builder.add_text(inline.text)
            elif inline.kind == "soft_break":
                builder.add_text(" ")
            else:
                builder.add_tag(inline.kind, inline)
        unit = builder.unit()
        if not any(isinstance(part, str) and has_words(part) for part in unit):
            return _source_of(inlines)
        translation = translate_if_changed(unit, self._translate, self._where)
        if translation is None:
            return _source_of(inlines)
        translation = without_empty_pairs(translation, lambda tag: builder.markup[tag].source in _NEED_WORDS)
        has_cells = any(inline.kind == "break" and "|" in inline.source for inline in inlines)
        block = "TableCell" if has_cells else self._block
        return write(translation, builder, inlines, block, self._page)


def _end_of_source(data: bytes, event: Event, following: Event) -> int:
    """Where an event's own source ends: a start has only its delimiter, and a break has the next line's prefix too."""
    if event.phase == "Start":
        has_two_signs = event.name in ("Strong", "Image") or data.startswith(b"~~", event.start)
        return event.start + (2 if has_two_signs else 1)
    if event.name in ("SoftBreak", "HardBreak") and (prefix := _LINE_PREFIX.match(data, event.end)):
        if following.phase == "End":  # whose range starts where the construct did
            return prefix.end()
        return max(event.end, min(prefix.end(), following.start))
    return event.end


def _source_of(inlines: list[Inline]) -> str:
    return "".join(inline.source for inline in inlines)


def _read_text(source: str) -> Iterator[Inline]:
    """Cut what the parser takes for text into plain text, escaped characters and objects."""
    position = 0
    for match in _NOT_PLAIN_TEXT.finditer(source):
        if plain := source[position : match.start()]:
            yield Inline("text", plain, text=plain)
        if match["kept"]:
            yield Inline("object", match[0])
        elif match["escaped"]:
            yield Inline("text", match[0], text=match["escaped"])
        else:
            yield Inline("text", match[0], text=unescape(match["entity"]))
        position = match.end()
    if plain := source[position:]:
        yield Inline("text", plain, text=plain)
