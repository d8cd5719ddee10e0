"""Writing a translation as Markdown, so that its words stay words and its markup still parses."""

from collections.abc import Collection
from itertools import pairwise
from typing import Literal, NamedTuple

import regex
from pyromark import Markdown, Options

from tonle.documents.io.wrapping import wrap
from tonle.documents.markup.html import BLOCKS, RAW
from tonle.text.units.unit import Tag, Unit, merge

PARSER = Markdown(
    options=Options.ENABLE_TABLES
    | Options.ENABLE_FOOTNOTES
    | Options.ENABLE_STRIKETHROUGH
    | Options.ENABLE_TASKLISTS
    | Options.ENABLE_HEADING_ATTRIBUTES
    | Options.ENABLE_MATH
    | Options.ENABLE_GFM
)
EMPHASIS = {"Emphasis": "em", "Strong": "strong", "Strikethrough": "del"}
_EDGES = [{edge: role} for edge in ("Start", "End") for role in EMPHASIS]

# Each is matched in a text that has the character before it and the one after it.
_MARKUP = r"""
    (?P<aside>(?<=[^\]])\[\p{L}[\p{L}\p{M}\d\ ,.'-]++\](?=[^(\[:])) | [`\[\]\\] | (?<!\ )[*~] | [*~](?!\ )
  | (?<![\p{L}\d])_ | _(?![\p{L}\d]) | <(?![\ =]) | &(?=\#?\w++;) | !(?=\[) | (?<=\A\])[(:]
  | (?<=\n)(?: [-+*](?=[\s-]) | [>=|~:] | \#(?=[\#\s]) ) | (?<=\n\d{1,9})[.)](?=\s)
"""
_IN_BLOCK = {"TableCell": r"| \|", "Heading": r"| \#(?=\n) | \}(?=\n)"}
_ESCAPED = {
    (block, dollars): regex.compile(_MARKUP + _IN_BLOCK.get(block, "") + r"| \$" * dollars, regex.VERBOSE)
    for block in ("", *_IN_BLOCK)
    for dollars in (False, True)
}
_ENTITIES = {"<": "&lt;", "&": "&amp;"}  # which more dialects know than their escapes
_STARTS_BLOCK = regex.compile(r"(?i)<[!?]|```|</?\L<names>\b", names=BLOCKS | RAW)
_LINE_END = regex.compile(r"[\r\n]+")
_WORD = regex.compile(r"[^\s\p{P}\p{S}]")


class Piece(NamedTuple):
    kind: Literal["text", "wrap", "open", "close", "object", "anchor", "break"]
    source: str
    role: str = ""  # a kind of emphasis, or "line" for a break that ends a line of the source
    text: str = ""  # what it says, or how it is written in a translation if that is not as in the source


def write(unit: Unit, markup: dict[Tag, Piece], source: list[Piece], block: str, labels: Collection[str]) -> str:
    pieces = _wrapped(_tightened(unit, markup), markup, source)
    dollars = sum(piece.source.count("$") for piece in pieces) > 1
    pattern = _ESCAPED[block if block in _IN_BLOCK else "", dollars]

    def escape(match: regex.Match[str]) -> str:
        if match.start() == 0 or match.end() == len(match.string):
            return match[0]
        if match["aside"]:
            is_link = " ".join(match[0][1:-1].split()).casefold() in labels
            return f"\\{match[0][:-1]}\\]" if is_link else match[0]
        if match[0] == "\\" and block == "TableCell":  # even a doubled one would hide the edge of a cell
            return "&#92;"
        return _ENTITIES.get(match[0], "\\" + match[0])

    texts = ["\n", *(piece.source for piece in pieces), "\n"]
    for index, piece in enumerate(pieces, 1):
        if piece.kind == "text":
            before = "\n" if index > 1 and _ends_line(pieces[index - 2]) else texts[index - 1][-1]
            after = "\n" if index < len(pieces) and pieces[index].kind == "wrap" else texts[index + 1][0]
            texts[index] = pattern.sub(escape, before + piece.source + after)[1:-1]
        elif texts[index - 1][-1] == piece.source[0] in "`$":  # two spans would run together
            texts[index] = " " + piece.source
        if index > 1 and (_runs_on(pieces[index - 2], texts[index][0]) or _runs_on(piece, texts[index - 1][-1])):
            texts[index] = " " + texts[index]
    return _emphasized(pieces, texts)


def _runs_on(piece: Piece, neighbour: str) -> bool:
    """A bare address is a link only if it stands apart from the words around it."""
    return piece.kind == "object" and piece.source.startswith(("http", "www.")) and bool(_WORD.match(neighbour))


def _ends_line(piece: Piece) -> bool:
    return piece.kind == "wrap" or piece.role == "line"


def _tightened(unit: Unit, markup: dict[Tag, Piece]) -> Unit:
    """Emphasis cannot start or end with a space, so that goes outside."""
    parts: Unit = []
    for part in unit:
        if isinstance(part, str):
            part = _LINE_END.sub(" ", part)
            first = len(parts)
            while first and isinstance(tag := parts[first - 1], Tag) and tag.kind == "open" and markup[tag].role:
                first -= 1
            parts[first:first] = filter(None, [part.removesuffix(part.lstrip())])
            parts += filter(None, [part.lstrip()])
        elif part.kind == "close" and markup[part].role and isinstance(last := parts[-1], str):
            parts[-1:] = filter(None, [last.rstrip(), part, last[len(last.rstrip()) :]])
        else:
            parts.append(part)
    return merge(parts)


def _wrapped(unit: Unit, markup: dict[Tag, Piece], source: list[Piece]) -> list[Piece]:
    """Between two breaks, there are as many lines as there were, with the same prefixes."""
    layouts: list[tuple[list[int], list[Piece]]] = [([1], [])]
    for piece in source:
        if piece.kind == "break":
            layouts.append(([1], []))
        elif piece.kind == "wrap":
            layouts[-1][0].append(1)
            layouts[-1][1].append(piece)
        else:
            layouts[-1][0][-1] += len(piece.source) if piece.kind == "text" else 1
    breaks = [index for index, part in enumerate(unit) if isinstance(part, Tag) and part.kind == "break"]
    pieces: list[Piece] = []
    for (start, end), (shares, ends) in zip(pairwise([-1, *breaks, len(unit)]), layouts, strict=True):
        for number, line in enumerate(filter(None, wrap(unit[start + 1 : end], shares))):
            new = [Piece("text", part) if isinstance(part, str) else markup[part] for part in line]
            new = [piece._replace(source=piece.text) if piece.text else piece for piece in new]
            if number:
                lone_tag = len(pieces) == 1 and pieces[0].kind != "text" and pieces[0].source.startswith("<")
                unsafe = lone_tag or (new[0].kind != "text" and _STARTS_BLOCK.match(new[0].source))
                pieces.append(Piece("object", " ") if unsafe else ends[number - 1])
            if new[0].kind == "text" and (not pieces or _ends_line(pieces[-1])):
                new[0] = Piece("text", new[0].source.lstrip(" \t"))
            pieces += [piece for piece in new if piece.source]
        pieces += [markup[part] for part in unit[end : end + 1] if isinstance(part, Tag)]
    return pieces


def _emphasized(pieces: list[Piece], texts: list[str]) -> str:
    """Whether delimiters count depends on their neighbours, which are letters in a language without spaces."""
    marks = [(index, piece) for index, piece in enumerate(pieces, 1) if piece.role in EMPHASIS]
    wanted = [{"Start" if piece.kind == "open" else "End": piece.role} for _, piece in marks]

    def parses(attempt: list[str]) -> bool:
        shown = ["\n" if _ends_line(piece) else text for piece, text in zip(pieces, attempt[1:], strict=False)]
        return [event for event in PARSER.events("".join(shown)) if event in _EDGES] == wanted

    if not marks or parses(texts):
        return "".join(texts[1:-1])
    starred = list(texts)
    for index, piece in marks:
        starred[index] = piece.source.replace("_", "*")
        outer, inner, edge = (index - 1, index + 1, -1) if piece.kind == "open" else (index + 1, index - 1, 0)
        if _WORD.match(char := starred[outer][edge]) and not _WORD.match(texts[inner][-1 - edge]):
            reference = f"&#{ord(char)};"  # the same letter to a reader, and punctuation to the parser
            starred[outer] = starred[outer][:-1] + reference if edge else reference + starred[outer][1:]
    if parses(starred):
        return "".join(starred[1:-1])
    for index, piece in marks:
        texts[index] = f"<{'/' * (piece.kind == 'close')}{EMPHASIS[piece.role]}>"
    return "".join(texts[1:-1])
