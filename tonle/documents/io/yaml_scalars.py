"""Writing a text as a YAML scalar that every parser reads back as that text."""

import json
import re

import regex

# What YAML forbids, or reads as a line end, unless it is escaped. JSON escapes only the first of these ranges.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")
# What YAML might not read as the same text without quotes.
_NEEDS_QUOTES = regex.compile(
    r"^(?!\p{L})"  # a number, or a sign such as - or [
    r"|:(?: |$)"  # Note: this
    r"| #"  # a comment
    r"|[\t\n]"
    r"|\s$"
    r"|^(?:y|n|yes|no|on|off|true|false|null)$",
    regex.IGNORECASE,
)
_FLOW_SIGN = re.compile(r"[,\[\]{}:?]")
_BLOCK = re.compile(
    r"(?P<header>[|>][-+0-9]*+)"  # |, >- or |2
    r"(?P<comment>[^\r\n]*+)"
    r"(?P<line_end>\r\n?|\n)"
    r"(?: *+[\r\n])*+(?P<indent> *+)"  # that of the first line with text
)
_FOLDED_BREAK = re.compile(r"^[^ \t\n].*+\n(?=\n*+[^ \t\n])", re.MULTILINE)  # one between lines that are not indented


def double_quoted(text: str) -> str:
    """The text as a string on one line. TOML reads it too."""
    written = json.dumps(text, ensure_ascii=False)
    return _UNPRINTABLE.sub(lambda character: f"\\u{ord(character[0]):04x}", written)


def write_scalar(text: str, like: str = "", in_flow: bool = False) -> str:
    """The text on one line, quoted as the scalar `like` is if it can be. `in_flow`: it is in [...] or {...}."""
    if like.startswith('"') or "\n" in text or _UNPRINTABLE.search(text):
        return double_quoted(text)
    if like.startswith("'"):
        return "'" + text.replace("'", "''") + "'"
    if _NEEDS_QUOTES.search(text) or (in_flow and _FLOW_SIGN.search(text)):
        return double_quoted(text)
    return text


def is_block(written: str) -> bool:
    return written.startswith(("|", ">"))


def write_block(text: str, like: str, like_text: str) -> str:
    """The text in the place of the block scalar `like`, which says `like_text` and is given without its last line end.

    The line ends after a block are its own, so a text that ends otherwise than `like_text` is written in quotes.
    """
    block = _BLOCK.match(like)
    if not block:
        return double_quoted(text)
    body = text.rstrip("\n")
    ends_alike = text[len(body) :] == like_text[len(like_text.rstrip("\n")) :]
    if not ends_alike or not body.strip() or body.lstrip("\n")[0] in " \t" or _UNPRINTABLE.search(body):
        return double_quoted(text) + block["comment"]
    if like.startswith(">"):
        body = _FOLDED_BREAK.sub("\\g<0>\n", body)
    first_line = like_text.lstrip("\n")
    own_spaces = len(first_line) - len(first_line.lstrip(" "))
    indent = block["indent"][own_spaces:]
    lines = [indent + line if line else "" for line in body.split("\n")]
    return block["line_end"].join([block["header"] + block["comment"], *lines])


def move_block(written: str, like: str) -> str | None:
    """A block scalar's own lines in the place of another, or None unless both have the same simple header."""
    block = _BLOCK.match(written)
    place = _BLOCK.match(like)
    if not block or not place or block["header"] != place["header"] or block["header"][1:] not in ("", "-"):
        return None
    _, *lines = re.split(r"\r\n?|\n", written)
    moved = [line and place["indent"] + line[len(block["indent"]) :] for line in lines]
    return place["line_end"].join([place["header"] + place["comment"], *moved])
