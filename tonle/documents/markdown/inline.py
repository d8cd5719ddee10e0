"""A paragraph, heading or cell of Markdown as a unit."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from html import unescape
from typing import Any, NamedTuple

import regex

from tonle.documents.markdown.writing import EMPHASIS, PARSER, Piece, write
from tonle.documents.markup.html import VERBATIM, rewrite_html
from tonle.text.scripts import has_words
from tonle.text.units.unit import Tag, Translate, Unit, merge

# What site generators read, though the parser takes it for text, and escapes that are there for a reason.
_SPECIAL = regex.compile(
    r"""(?P<object> \{[{%][^{}]{1,200}[}%]\}\}? | \[\[[^\[\]]++\]\] | \[(?:TOC|[@^!][^\[\]]++)\] | \{[:\#.][^{}]++\}
                  | \b(?:https?://|www\.)[^\s<]*[\w/] | \\[\\*`\[\]<>$\#|~{}()@&] | &\#(?:0*+(?:9|1[03])|x0*+[9aAdD]); )
      | \\(?P<escaped>[!-/:-@\[-`{-~]) | (?P<entity>&\#?\w{1,32};)""",
    regex.VERBOSE,
)
_DIRECTIVE = regex.compile(rb":::[^\r\n]*|(?:!!!|\?\?\?\+?) [^\r\n]*|: +|\{%[^{}\r\n]*%\}(?=\r?\n|\Z)")
_PREFIX = regex.compile(rb"[ \t>]*")
_HTML_TAG = regex.compile(r"<(/?)([\w-]*)")


class Event(NamedTuple):
    name: str
    edge: str  # "Start", "End" or ""
    detail: Any
    start: int  # in bytes
    end: int


def events(text: str) -> Iterator[Event]:
    """The parser's events, with ranges that take in all of their source."""
    data, position = text.encode(), 0
    collapsed: list[bool] = []
    for event, place in PARSER.events_with_range(text, merge_text=True):
        (name, detail), edge, start, end = _named(event), "", place["start"], place["end"]
        if name in ("Start", "End"):
            edge, (name, detail) = name, _named(detail)
        if name in ("Link", "Image"):
            if edge == "Start":
                collapsed.append(detail["link_type"] == "Collapsed")
            elif collapsed.pop() and not data.endswith(b"[]", 0, end):
                end += 2
        elif name == "Text" and start > position and data[start - 1 : start] == b"\\":
            start -= 1
        position = start if edge == "Start" else end
        yield Event(name, edge, detail, start, end)


def _named(value: Any) -> tuple[str, Any]:
    return (value, None) if isinstance(value, str) else next(iter(value.items()))


@dataclass
class Prose:
    translate: Translate
    where: str
    block: str
    labels: Collection[str]  # of the links that the file defines

    def rewrite(self, data: bytes, run: list[Event]) -> str:
        pieces: list[Piece] = []
        opened: list[tuple[int, Event | str]] = []  # with the name of an HTML element, which may never be closed
        position = run[0].start
        for event, following in zip(run, [*run[1:], run[-1]], strict=True):
            name, end = event.name, event.end
            if event.edge == "Start":
                double = name in ("Strong", "Image") or data.startswith(b"~~", event.start)
                end = event.start + 1 + double
            elif name.endswith("Break") and (prefix := _PREFIX.match(data, end)):
                end = prefix.end() if following.edge == "End" else max(end, min(prefix.end(), following.start))
            elif name == "Text" and (not pieces or pieces[-1].source.rstrip(" \t>").endswith("\n")):
                directive = _DIRECTIVE.match(data, position)
                if directive and directive.end() <= end:
                    pieces.append(Piece("break", directive[0].decode()))
                    position = directive.end()
            source, position = data[position:end].decode(), end
            if event.edge == "Start":
                opened.append((len(pieces), event))
                pieces.append(Piece("open", source, name if name in EMPHASIS else ""))
            elif event.edge == "End":
                while isinstance((top := opened.pop())[1], str):
                    pass
                assert isinstance(top[1], Event)
                self._close(pieces, top[0], top[1], source)
            elif name == "Text":
                pieces += _text(source)
            elif name == "InlineHtml":
                self._html(pieces, opened, source)
            elif name == "SoftBreak" and pieces[-1].kind != "break" and not _DIRECTIVE.match(data, end):
                pieces.append(Piece("wrap", source))
            elif name.endswith("Break"):
                pieces.append(Piece("break", source, "line"))
            else:
                pieces.append(Piece("anchor" if name == "FootnoteReference" else "object", source))
        return self._translated(pieces)

    def _close(self, pieces: list[Piece], first: int, start: Event, source: str) -> None:
        kind = start.detail["link_type"] if start.name in ("Link", "Image") else ""
        # A link that is its own label must go on naming it.
        closing = f"][{start.detail['id']}]" if kind in ("Shortcut", "Collapsed") else source
        if start.name == "Image":
            alt, translated = _source(pieces[first + 1 :]), self._translated(pieces[first + 1 :])
            pieces[first:] = [Piece("object", pieces[first].source + translated + (closing, source)[translated == alt])]
        elif kind in ("Autolink", "Email") or (kind and len(pieces) - first < 3 and pieces[-1].kind != "text"):
            pieces[first:] = [Piece("object", _source(pieces[first:]) + source)]
        else:
            pieces.append(Piece("close", source, pieces[first].role, closing))

    def _html(self, pieces: list[Piece], opened: list[tuple[int, Event | str]], source: str) -> None:
        tag = _HTML_TAG.search(source)
        closes, name = (tag[1], tag[2].lower()) if tag else ("", "")
        if closes and opened and opened[-1][1] == name:
            first = opened.pop()[0]
            if name in VERBATIM or regex.search(r"""translate=["']?no|notranslate""", pieces[first].source):
                pieces[first:] = [Piece("object", _source(pieces[first:]) + source)]
            elif first == len(pieces) - 1:
                pieces[first] = Piece("anchor", pieces[first].source + source)
            else:
                pieces[first] = Piece("open", pieces[first].source)
                pieces.append(Piece("close", source))
            return
        if name and not closes and name not in ("br", "img", "wbr", "input") and not source.endswith("/>"):
            opened.append((len(pieces), name))
        source = rewrite_html(source, lambda unit, _: self.translate(unit, self.where))
        if self.block == "TableCell":
            source = regex.sub(r"(?<!\\)\|", "&#124;", source)
        pieces.append(Piece("break" if name == "br" else "object" if name in ("img", "input") else "anchor", source))

    def _translated(self, pieces: list[Piece]) -> str:
        parts: Unit = []
        markup: dict[Tag, Piece] = {}
        opened: list[int] = []
        count = 0
        for piece in pieces:
            if piece.kind == "text" or piece.kind == "wrap":
                parts.append(piece.text if piece.kind == "text" else " ")
                continue
            tag = Tag(piece.kind, opened.pop() if piece.kind == "close" else count)
            count += piece.kind != "close"
            opened += [tag.id] * (piece.kind == "open")
            parts.append(tag)
            markup[tag] = piece
        unit = merge(parts)
        if not any(isinstance(part, str) and has_words(part) for part in unit):
            return _source(pieces)
        if (translation := merge(self.translate(list(unit), self.where))) == unit:
            return _source(pieces)
        return write(translation, markup, pieces, self.block, self.labels)


def _source(pieces: list[Piece]) -> str:
    return "".join(piece.source for piece in pieces)


def _text(source: str) -> Iterator[Piece]:
    position = 0
    for match in _SPECIAL.finditer(source):
        if plain := source[position : match.start()]:
            yield Piece("text", plain, text=plain)
        text = match["escaped"] or (unescape(match[0]) if match["entity"] else "")
        yield Piece("object" if match["object"] else "text", match[0], text=text)
        position = match.end()
    if plain := source[position:]:
        yield Piece("text", plain, text=plain)
