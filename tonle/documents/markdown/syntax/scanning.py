"""Finds the constructs that a page has beyond CommonMark, and says which dialect they are signs of."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from functools import cache, cached_property
from typing import Literal, NamedTuple

import regex

from tonle.documents.markdown.syntax.constructs import CONSTRUCTS, Construct, Dialect
from tonle.documents.markdown.syntax.patterns import LINE_END, LINE_START
from tonle.documents.markup.html import VERBATIM
from tonle.tasks import interruptible
from tonle.text.markup.formulas import is_formula
from tonle.text.markup.html_names import ASKS_NO_TRANSLATION, BLOCKS

# What a piece of syntax is to the parser and to the sentence around it.
Role = Literal["block", "header", "marker", "table", "object", "suffix", "break", "open", "close"]

_FLAGS = regex.VERBOSE | regex.MULTILINE
_LINE_START = regex.compile(LINE_START, _FLAGS)
_LINE_END = regex.compile(LINE_END, _FLAGS)
_INDENTED_AS_CODE = regex.compile(r"(?<= ^ (?:\ {4}|\t) [^\n]{0,999} )", _FLAGS)  # the bound is a judgement
_BESIDE_TABLE_ROW = regex.compile(r"[ \t]*+ \r?\n [ \t]*+ \|", _FLAGS)
_BEFORE_INDENTED_SHORTCODE = regex.compile(r"\s*? \n (?P<indentation>[ \t]++) \{\{[<%] (?!\s*+/)", _FLAGS)
_FENCE_ALONE = regex.compile(r"^ (?P<prefix>[ \t>]*+) (?P<fence>`{3,}+|~{3,}+) (?=[ \t]*+\r?$)", _FLAGS)
_CONTAINER_END = regex.compile(r"(?r) ^ [ \t>]*+ :{3,}+ [ \t\r]*+ $", _FLAGS)  # searched for backwards
_LINK_DEFINITION = regex.compile(r"^ [ \t>]*+ \[ ([^\[\]\n]++) \]:", _FLAGS)
_END_TAG = regex.compile(
    r"""
      </ (?P<name>[\w.-]*+) \s*+ >
    | \{\{[<%] \s*+ / \s*+ (?P<name>[\w./-]++) \s*+ [>%]\}\}
    | \{%[-+]? \s*+ end (?P<name>[\w-]++) [^{}%]*+ %\}
    | \\end\{ (?P<name>\w++\*?) \}
    """,
    _FLAGS,
)
# The shortcodes, template tags and components that enclose code, data or a remark.
_ENCLOSES_CODE = regex.compile(
    r"""(?i) highlight | (?:\w++-)?code(?:-?block|-toggle|-snippet)? | syntax(?:highlighter)? | prism | terminal
    | mermaid | plantuml | graphviz | goat | e?charts? | katex | (?:block|inline)?math(?:jax)? | (?:la)?tex | qr
    | comment | javascript | stylesheet | schema | [\w/-]++\.inline""",
    _FLAGS,
)
_ASKS_TO_BE_KEPT = regex.compile(rf"{ASKS_NO_TRANSLATION}|\b(?:code)?lang=(?=[^<>]*+>\}}\}})")
_BREAKING_ELEMENTS = BLOCKS | {"br"}
_BRANCHES = {"else", "elsif", "elif", "when", "assign", "set", "break", "continue"}  # Liquid's and Jinja's
_ESCAPED_WORD = regex.compile(r"\\++[(\[] [\p{L}'-]{3,}+ \\++[)\]]", _FLAGS)  # \(optional\)
_CODE_INDENTATION = 4  # columns, in CommonMark


class Syntax(NamedTuple):
    """A stretch of a page that the parser is not shown."""

    role: Role
    start: int  # in characters
    end: int
    match: regex.Match[str] | None = None  # whose groups say where it has prose
    name: str = ""  # which an opening and its closing share


class Scan(NamedTuple):
    syntax: list[Syntax]  # in order
    dialect: Dialect | None


def scan(text: str, dialect: Dialect | None = None) -> Scan:
    """A page's syntax. Unless its dialect is given, that is the one of which it has most signs."""
    scanner = _Scanner(text, dialect)
    syntax = list(scanner.find(0, len(text)))
    if dialect or not scanner.signs:
        return Scan(syntax, dialect)
    shown = _likeliest(scanner.signs)
    has_constructs_of_its_own = any(shown in construct.only_in for construct in CONSTRUCTS)
    return scan(text, shown) if has_constructs_of_its_own else Scan(syntax, shown)


def _likeliest(signs: Counter[Dialect]) -> Dialect:
    """MDX changes how all of a page is read, so one sign of it is enough. Other generators have Liquid's tags too."""
    if signs["mdx"] > signs["vitepress"]:
        return "mdx"
    return max(signs, key=lambda dialect: (dialect != "jekyll", dialect != "mdx", signs[dialect]))


@cache
def _table(dialect: Dialect | None) -> tuple[re.Pattern[str], dict[str, list[Construct]]]:
    """A pattern for where a construct may start, and the constructs by their first character."""
    constructs = [construct for construct in CONSTRUCTS if not construct.only_in or dialect in construct.only_in]
    starts = {start for construct in constructs for start in construct.starts.split()}
    by_character = {
        character: [each for each in constructs if any(start[0] == character for start in each.starts.split())]
        for character in {start[0] for start in starts}
    }
    return re.compile("|".join(map(re.escape, sorted(starts)))), by_character


@cache
def _compiled(pattern: str) -> regex.Pattern[str]:
    return regex.compile(pattern, _FLAGS)


class _Scanner:
    def __init__(self, text: str, dialect: Dialect | None) -> None:
        self._text = text
        self._dialect = dialect
        self._position = 0  # the end of the last construct
        self._elements: set[str] = set()  # those whose start tags were found
        self.signs: Counter[Dialect] = Counter()

    def find(self, start: int, end: int) -> Iterator[Syntax]:
        may_start, constructs = _table(self._dialect)
        self._position = start
        for candidate in interruptible(iter(lambda: may_start.search(self._text, self._position, end), None)):
            for construct in constructs[candidate[0][0]]:
                match = _compiled(construct.pattern).match(self._text, candidate.start(), end)
                if match and self._is_meant(match):
                    self._position = match.end()
                    self._note(construct.shows, match)
                    yield from self._read(construct, match, end)
                    break
            else:
                self._position = candidate.start() + 1

    def _is_meant(self, match: regex.Match[str]) -> bool:
        """False for what only looks like a construct: a link, words in escaped brackets, or HTML's end tag."""
        is_span = self._dialect == "pandoc" and match[0].endswith("}")  # which Pandoc prefers to a link
        if "label" in match.re.groupindex and not is_span:
            return match["label"].casefold() not in self._link_labels
        if "unclosed" in match.re.groupindex:
            return not self._last_container_end or self._last_container_end.start() < match.start()
        if "formula" in match.re.groupindex:
            return is_formula(match["formula"]) and not _ESCAPED_WORD.fullmatch(match[0])
        if match[0].startswith("</") and self._dialect != "mdx":
            return match["name"] in self._elements
        return True

    def _note(self, dialect: Dialect | None, match: regex.Match[str]) -> None:
        if dialect and not _INDENTED_AS_CODE.match(self._text, match.start()):
            self.signs[dialect] += 1

    def _read(self, construct: Construct, match: regex.Match[str], limit: int) -> Iterator[Syntax]:
        start, end = match.span()
        if "earlier" in match.re.groupindex:
            start = match.start("earlier")
        match construct.form:
            case "fence":
                self._position = self._end_of_fence(match)
                # In MDX the parser is shown no indentation, without which it could miss a fence's end.
                if self._dialect == "mdx" or "title=" in match["attributes"]:
                    yield Syntax("block", start, self._position, match)
            case "block" | "header" | "marker" | "table":
                yield Syntax(construct.form, start, end, match)
            case "word":
                yield Syntax("object", start, end, match)
            case "word or block":
                yield self._block_or("object", start, end, match)
            case "suffix":
                yield self._block_or("suffix", start, end, match)
            case "pair":
                yield from self._read_pair(match)
            case "tag":
                yield self._read_tag(match, limit)

    def _block_or(self, role: Role, start: int, end: int, match: regex.Match[str], name: str = "") -> Syntax:
        """A block if the stretch is alone on its lines, unless it would cut a table in two."""
        if self._is_alone(start, end) and not _BESIDE_TABLE_ROW.match(self._text, end):
            return Syntax("block", start, end, match, name)
        return Syntax("break" if self._is_alone(start, end) else role, start, end, match, name)

    def _is_alone(self, start: int, end: int) -> bool:
        return bool(_LINE_END.match(self._text, end) and _LINE_START.match(self._text, start))

    def _end_of_fence(self, opening: regex.Match[str]) -> int:
        column = self._column(opening.start())
        for closing in _FENCE_ALONE.finditer(self._text, opening.end()):
            is_code = len(closing["prefix"].expandtabs(_CODE_INDENTATION)) >= column + _CODE_INDENTATION
            if closing["fence"].startswith(opening["fence"]) and (self._dialect == "mdx" or not is_code):
                return closing.end()
        return len(self._text)

    def _column(self, position: int) -> int:
        line_start = self._text.rfind("\n", 0, position) + 1
        return len(self._text[line_start:position].expandtabs(_CODE_INDENTATION))

    def _read_pair(self, match: regex.Match[str]) -> Iterator[Syntax]:
        start, end = match.span("inside")
        name = self._text[match.start() : start]
        yield Syntax("open", match.start(), start, name=name)
        yield from self.find(start, end)
        yield Syntax("close", end, match.end(), match, name)
        self._position = match.end()

    def _read_tag(self, match: regex.Match[str], limit: int) -> Syntax:
        """Read a tag of JSX, HTML, Hugo, Liquid or LaTeX. One that encloses code is taken with all of that."""
        start, end = match.span()
        name = match["name"]
        is_element = match[0].startswith("<")
        is_break = name in (_BREAKING_ELEMENTS if is_element else _BRANCHES)
        if match.groupdict().get("end"):
            return self._block_or("break" if is_break else "close", start, end, match, name)

        end_tag = self._end_tag(match)
        if not end_tag or end_tag.end() > limit:
            return self._block_or("break" if is_break else "object", start, end, match, name)
        if self._encloses_code(match):
            self._position = end_tag.end()
            return self._block_or("object", start, end_tag.end(), match, name)

        is_component = is_element and name[:1].isupper()
        if is_element:
            self._elements.add(name)
        if is_component and self._is_alone(start, end) and name != "ClientOnly":  # which is VitePress's
            self._note("mdx", match)
        if self._is_alone(start, end) and self._has_indented_shortcodes(match):
            return Syntax("header", start, end, match, name)
        encloses_lines = (is_component or not is_element) and self._is_alone(start, end_tag.end())
        return self._block_or("break" if is_break or encloses_lines else "open", start, end, match, name)

    def _has_indented_shortcodes(self, tag: regex.Match[str]) -> bool:
        inner = _BEFORE_INDENTED_SHORTCODE.match(self._text, tag.end())
        if not inner:
            return False
        return self._column(inner.end("indentation")) >= self._column(tag.start()) + _CODE_INDENTATION

    def _encloses_code(self, tag: regex.Match[str]) -> bool:
        if tag[0].startswith("\\begin") or _ASKS_TO_BE_KEPT.search(tag[0]):
            return True
        return (tag[0].startswith("<") and tag["name"] in VERBATIM) or bool(_ENCLOSES_CODE.fullmatch(tag["name"]))

    def _end_tag(self, tag: regex.Match[str]) -> regex.Match[str] | None:
        """The next end tag of the same language and name, unless this tag closes itself."""
        if tag[0].rstrip("%>} ").endswith("/"):
            return None
        end_tags = self._end_tags.get((tag[0][0], tag["name"]), [])
        index = bisect_left(end_tags, tag.end(), key=lambda end_tag: end_tag.start())
        return end_tags[index] if index < len(end_tags) else None

    @cached_property
    def _end_tags(self) -> dict[tuple[str, str], list[regex.Match[str]]]:
        """By their first character and their name."""
        found: dict[tuple[str, str], list[regex.Match[str]]] = {}
        for end_tag in interruptible(_END_TAG.finditer(self._text)):
            found.setdefault((end_tag[0][0], end_tag["name"]), []).append(end_tag)
        return found

    @cached_property
    def _last_container_end(self) -> regex.Match[str] | None:
        return _CONTAINER_END.search(self._text)

    @cached_property
    def _link_labels(self) -> set[str]:
        return {label.casefold() for label in _LINK_DEFINITION.findall(self._text)}
