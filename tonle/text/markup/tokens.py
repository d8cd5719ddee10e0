"""Finds what may be markup in a plain text. Whether a token has a partner, and so is markup, is decided later."""

import re
from collections.abc import Callable, Iterator
from typing import Literal, NamedTuple

from tonle.tasks import checkpoint
from tonle.text.edits import Span
from tonle.text.markup.code_lines import kind_of_line
from tonle.text.markup.escapes import read_escape
from tonle.text.markup.formulas import is_formula
from tonle.text.markup.html_names import ASKS_NO_TRANSLATION, BLOCKS, CODE, HEADINGS, LIKE_CODE, names
from tonle.text.markup.token_rules import token_pattern

# "either" closes a pair if one is open, and else opens one. "escape" is a character that is spelled in another way.
Role = Literal["open", "close", "either", "object", "anchor", "break", "escape"]
Alone = Literal["text", "object", "anchor", "break"]
# An inline pair moves with its words, a block ends sentences, and a verbatim one is not translated.
Paired = Literal["inline", "block", "verbatim", "text"]


class Token(NamedTuple):
    start: int
    end: int
    role: Role
    key: str = ""  # is the same for partners. That of a tag starts with its bracket, which alone closes any: [/]
    alone: Alone = "text"  # what it is if it has no partner
    paired: Paired = "inline"  # what it is if it has one


_BBCODE_BLOCKS = names(
    "quote list olist ul ol li table tr td th cell center left right indent hr br p h1 h2 h3 h4 h5 h6"
)
_BBCODE_VERBATIM = names("code icode php html pre noparse img email youtube video media attach tex math")
_BBCODE_WITH_VALUE = names("url link color size font quote list spoiler align code")
# Rich's, which need no end tag.
_STYLES = names("b i u bold italic underline dim red green yellow blue magenta cyan")
_LAYOUT = (BLOCKS | {"br"}) - {"button"}  # in a message, <button> encloses words of the sentence
_LAYOUT_ALONE = HEADINGS | names("br hr p li ul ol div td tr")  # others, such as <option>, are also placeholders
_VERBATIM = CODE | LIKE_CODE | {"noparse"}
_ASKS_NO_TRANSLATION = re.compile(ASKS_NO_TRANSLATION)
# Names that programs write between double underscores.
_SPECIAL_NAMES = names(
    "init main name str repr new call len iter next enter exit eq lt hash doc file dict class all slots future add "
    "getitem setitem getattr setattr del contains version pycache proto construct count value user type number"
)
_BEFORE_EMPHASIS = re.compile(r"\b(?:the|an?|is|are|was|were|be|do|not|very) $", re.IGNORECASE)
_LATIN = "A-Za-z0-9À-ɏ"  # in scripts with no spaces, a delimiter touches letters on both sides
_NAMED_END = re.compile(r"(?P<name>\w*?(?:link|strong|bold|italic|code))_?(?P<end>start|open|end|close)")
# LaTeX's commands that start as \n, \r or \t do.
_COMMAND_LIKE_ESCAPE = re.compile(
    r"\\(?:n(?:abla|eq?|eg|ot|otin|u|ew(?:line|page|command)|oindent)|r(?:ef|ho|ight\w*|angle|enewcommand)"
    r"|t(?:imes|heta|au|an|o|op|ilde|ext[a-z]++|oday|ableofcontents))\b|\\[nrt][a-z]++\{"
)
_DELIMITER = r"(?:\*{1,3}+|_{1,3}+|~~?+|\|\||'{2,5}+)"
# A delimiter opens before a word, and closes after one. In %*d, */ and \* it is a part of something else.
_CAN_OPEN = re.compile(rf"(?<![{_LATIN}%\\/]){_DELIMITER}(?=[^\s.,;:)/=]|[.:]\w++[*:])")
_CAN_CLOSE = re.compile(rf"(?<=[^\s\\/(]){_DELIMITER}(?![{_LATIN}])|(?<=\w[:.!?])\*\*(?!\*)")
_STARS = re.compile(r"\*{1,3}")
_NAME_IN_UNDERSCORES = re.compile(r"__(?P<name>[A-Za-z0-9]\w{0,60}?)__(?!\w)")
_AFTER_WORD = re.compile(r"""(?<=[a-z,] )|(?<=["'(])""")
_BEFORE_WORD = re.compile(r""" [a-z]|[.,"')](?!\w)""")
_WORD_REACH = 6  # characters: the longest word of _BEFORE_EMPHASIS, with a space on each side
_LINE_REACH = 2000  # A judgement: more characters than a row of a table has.


def find_tokens(text: str, stretches: list[Span]) -> Iterator[Token]:
    """The tokens in these stretches of the text, in order."""
    pattern = token_pattern(text)
    for position, end in stretches:
        while match := pattern.search(text, position, end):
            checkpoint()
            rule = match.lastgroup or ""
            position = match.end()
            if rule == "formula" and not is_formula(match[0]):
                position = match.start() + (2 if match[0][1] in "$[(" else 1)
            elif rule == "delimiter" and (name := _special_name(match)):
                position = name.end()
            elif rule in _FIXED:
                yield _FIXED[rule]._replace(start=match.start(), end=match.end())
            elif rule in _READERS and (token := _READERS[rule](match)):
                position = token.end
                yield token


def _special_name(delimiter: re.Match[str]) -> re.Match[str] | None:
    """The name that starts here, such as __init__ or the placeholder __appName__, unless it is a stressed word."""
    text = delimiter.string
    start = delimiter.start()
    match = _NAME_IN_UNDERSCORES.match(text, start)
    if not match:
        return None
    name = match["name"]
    if not name.isalpha() or name in _SPECIAL_NAMES:
        return match
    is_in_phrase = _BEFORE_EMPHASIS.search(text, max(start - _WORD_REACH, 0), start)
    is_stressed = name.istitle() or (name.islower() and is_in_phrase)
    return None if is_stressed else match


def _is_mentioned(match: re.Match[str]) -> bool:
    """Whether the match stands like a word in a sentence, as in "the <br> tag"."""
    return bool(_AFTER_WORD.match(match.string, match.start()) and _BEFORE_WORD.match(match.string, match.end()))


def _read_tag(match: re.Match[str]) -> Token | None:
    source = match[0].replace("&lt;", "<").replace("&gt;", ">")
    if source == "</>":
        return Token(*match.span(), "close", "<")
    name = match["tag_name"].lower()
    is_layout = name in _LAYOUT
    is_surely_layout = name in _LAYOUT_ALONE or (is_layout and source != f"<{name}>")
    alone: Alone = "break" if is_surely_layout and not _is_mentioned(match) else "text"
    if source.endswith("/>"):
        return Token(*match.span(), "break") if alone == "break" else None
    token = Token(*match.span(), "close" if match["tag_end"] else "open", f"<{name}", alone)
    if name in _VERBATIM or _ASKS_NO_TRANSLATION.search(match[0]):
        return token._replace(paired="verbatim")
    return token._replace(paired="block") if is_layout else token


def _read_bbcode(match: re.Match[str]) -> Token:
    if match[0] == "[/]":
        return Token(*match.span(), "close", "[", "anchor")
    name = match["bbcode_name"].lower()
    if match[0] == "[*]":
        return Token(*match.span(), "break")
    token = Token(*match.span(), "close" if match["bbcode_end"] else "open", f"[{name}")
    is_bare = match.end("bbcode_name") + 1 == match.end()
    if name in _BBCODE_VERBATIM or (name == "url" and is_bare):
        token = token._replace(paired="verbatim")
    elif name in _BBCODE_BLOCKS:
        token = token._replace(paired="block")

    if match["bbcode_end"] or _is_style(match):
        return token._replace(alone="object" if _is_mentioned(match) else "anchor")
    if name in ("hr", "br", "list", "quote") and is_bare and not _is_mentioned(match):
        return token._replace(alone="break")
    return token


def _is_style(bbcode: re.Match[str]) -> bool:
    """Whether a start tag is one even with no end tag: [bold red] or [color=red], but not rows[i] or "[i]f so"."""
    name, has_value, _ = bbcode[0][1:-1].partition("=")
    if has_value:
        return name.lower() in _BBCODE_WITH_VALUE
    before = bbcode.string[bbcode.start() - 1 : bbcode.start()]
    after = bbcode.string[bbcode.end() : bbcode.end() + 1]
    is_in_word = before.isalnum() or (len(name) == 1 and after.islower())
    return _STYLES.issuperset(name.split()) and not is_in_word


def _read_brace_tag(match: re.Match[str]) -> Token:
    name, _, _ = match[0].strip("%${}#/").lower().partition("=")
    if named_end := _NAMED_END.fullmatch(name):
        opens = named_end["end"] in ("start", "open")
        return Token(*match.span(), "open" if opens else "close", "{" + named_end["name"])
    return Token(*match.span(), "close" if "{/" in match[0] else "open", "{" + name)


def _line_around(match: re.Match[str]) -> Span:
    """The line of a match, or as much of it as is near."""
    text = match.string
    earliest = max(match.start() - _LINE_REACH, 0)
    latest = min(match.end() + _LINE_REACH, match.endpos)
    end = text.find("\n", match.end(), latest)
    return max(text.rfind("\n", earliest, match.start()) + 1, earliest), latest if end < 0 else end


def _read_bar(match: re.Match[str]) -> Token | None:
    """A bar between a table's cells, a menu's items or a message's plural forms, but not one inside a sentence."""
    start, end = _line_around(match)
    line = match.string[start:end].strip()
    is_row = line.startswith("|") and line.endswith("|")
    is_spaced = match.string[match.start() - 1 : match.end() + 1] == " | "
    is_in_sentence = line.endswith(".") and _is_mentioned(match)
    return Token(*match.span(), "break") if is_row or (is_spaced and not is_in_sentence) else None


def _read_after_colon(match: re.Match[str]) -> Token | None:
    """Code that fills the rest of the line."""
    _, end = _line_around(match)
    rest = match.string[match.end() : end].rstrip()
    is_code = not rest.endswith(("*", ">")) and kind_of_line(rest) == "code"
    return Token(match.end(), match.end() + len(rest), "break") if is_code else None


def _read_line_end(match: re.Match[str]) -> Token | None:
    """An escaped line end or tab, unless it is talked about or starts a command such as \\times."""
    text = match.string
    start, end = match.span()
    if _COMMAND_LIKE_ESCAPE.match(text, end - 2):
        return Token(start, end - 2, "break") if end - start > 2 else None
    if _AFTER_WORD.match(text, start) and text[end : end + 1].islower():
        return None
    return Token(start, end, "object" if _is_mentioned(match) else "break")


def _read_turn(match: re.Match[str]) -> Token:
    return Token(*match.span(), "object" if _is_mentioned(match) else "break")


def _read_escape(match: re.Match[str]) -> Token | None:
    if not read_escape(match[0]):
        return None
    return Token(*match.span(), "object" if _is_mentioned(match) else "escape")


def _read_delimiter(match: re.Match[str]) -> Token | None:
    """Stars and the like open before a word and close after one, so that 2 * 3 and a_b have no emphasis."""
    can_open = _CAN_OPEN.match(match.string, match.start())
    can_close = _CAN_CLOSE.match(match.string, match.start())
    if not (can_open or can_close) or len(match[0]) != len((can_open or can_close or match)[0]):
        return None
    if can_open and can_close:
        return Token(*match.span(), "either", match[0])
    key = _first_of_three_stars(match, opens=bool(can_open)) if match[0] == "***" else match[0]
    return Token(match.start(), match.start() + len(key), "open" if can_open else "close", key)


def _first_of_three_stars(match: re.Match[str], opens: bool) -> str:
    """Three stars may be two delimiters, as in **very *old*** and ***very* old**. The nearest others tell which."""
    start, end = _line_around(match)
    if opens:
        inner = _STARS.search(match.string, match.end(), end)
        return "***".removesuffix(inner[0]) if inner and inner[0] != "***" else "***"
    last_star = match.string.rfind("*", start, match.start())
    inner = _STARS.search(match.string, max(last_star - 2, 0), last_star + 1)
    return inner[0] if inner else "***"


def _fixed(role: Role, key: str = "", paired: Paired = "inline") -> Token:
    return Token(0, 0, role, key, paired=paired)


# The rules whose tokens are always the same but for their places, and those whose matches must be looked at.
_FIXED = {
    "typed_apostrophe": _fixed("escape"),
    "formula": _fixed("object"),
    "equation": _fixed("object"),
    "query": _fixed("object"),
    "kept": _fixed("object"),
    "definition": _fixed("break"),
    "layout_command": _fixed("break"),
    "heading": _fixed("break"),
    "slack_link": _fixed("open", ">"),
    "remark": _fixed("open", ">"),
    "angle_end": _fixed("close", ">"),
    "wiki_link": _fixed("open", "]]"),
    "wiki_link_end": _fixed("close", "]]"),
    "link": _fixed("open", ")"),
    "link_end": _fixed("close", ")"),
    "rst_link": _fixed("open", "`"),
    "rst_link_end": _fixed("close", "`"),
    "bare_link": _fixed("open", "]"),
    "bare_link_end": _fixed("close", "]"),
    "command": _fixed("open", "}"),
    "switch": _fixed("open", "}"),
    "brace": _fixed("open", "}", "text"),
    "brace_end": _fixed("close", "}"),
}
_READERS: dict[str, Callable[[re.Match[str]], Token | None]] = {
    "tag": _read_tag,
    "bbcode": _read_bbcode,
    "brace_tag": _read_brace_tag,
    "bar": _read_bar,
    "after_colon": _read_after_colon,
    "line_end": _read_line_end,
    "turn": _read_turn,
    "escape": _read_escape,
    "delimiter": _read_delimiter,
}
