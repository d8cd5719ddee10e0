"""Tells a column of source code from one of prose that has code in it.

The thresholds here are all judgements, not measurements.
"""

import re

from tonle.documents.tables.prose import kind_of
from tonle.text.edits import Edit, splice
from tonle.text.markup.blocks import find_blocks
from tonle.text.markup.code_lines import kind_of_line

_MOST_PROSE_AMONG_PROGRAMS = 0.05  # of the values. A line of a long string or comment may pass for prose
_FUNCTION_HEADS_SHARE = 0.9  # of the values

_SIGN_OF_PROGRAM = re.compile(r"[=#{}\[\]<>_*/]|\w\(")
_COMMENT_MARK = r"\#|//+|--|;;+|%"
_STARTS_WITH_COMMENT = re.compile(rf'(?:{_COMMENT_MARK}|"""|\(\*\*?)\s')
# The start of a program, which may be all that is sampled of it.
_START_OF_PROGRAM = re.compile(
    rf"""
      \#!/ | \#lang\  | <\?php
    | (?P<mark>{_COMMENT_MARK}) (?:\ .*)? \r?\n (?P=mark) (?:\s|$)     # two lines of a comment. A heading has one
    | "{{3}}\s | \(\*\*?\s                                             # Julia's docstring, OCaml's comment
    | (?:use\ strict | use\ warnings | package\ [\w:]+) \ ?;           # Perl
    | require(?:_relative)?\ ['"]                                      # Ruby
    | (?: (?:class|module)\ [A-Z][\w:]*(?:\ <\ [\w:]+)? | def\ [\w.]+[?!]? ) \r?\n
    """,
    re.VERBOSE,
)
_PERL_MANUAL = re.compile(r"^=(?:head\d|pod)\b.*", re.DOTALL | re.MULTILINE)


def are_programs(values: list[str], last_lines: list[str]) -> bool:
    """Whether most of the values are source code, and hardly any has prose beside or in place of it."""
    if any("```" in value for value in values):  # Markdown, whose prose may come after what is sampled
        return False
    if _are_function_heads(values, last_lines):
        return True
    outside_code = list(map(_without_code, values))
    with_code = sum(1 for value, rest in zip(values, outside_code, strict=True) if rest != value)
    if with_code <= len(values) / 2:
        return False
    with_prose = sum(1 for rest in outside_code if any(map(_is_line_of_prose, rest.splitlines())))
    return with_prose <= _MOST_PROSE_AMONG_PROGRAMS * len(values)


def _are_function_heads(values: list[str], last_lines: list[str]) -> bool:
    """Whether each starts with a comment and ends with code, as a function does that a model is to complete."""
    commented = sum(1 for value in values if _STARTS_WITH_COMMENT.match(value))
    if not values or commented < _FUNCTION_HEADS_SHARE * len(values):
        return False
    code = sum(1 for line in last_lines if kind_of_line(line) in ("code", "header"))
    return code >= _FUNCTION_HEADS_SHARE * len(last_lines)


def _without_code(value: str) -> str:
    rest = splice(value, [Edit(*block, "") for block in find_blocks(value)])
    if not _START_OF_PROGRAM.match(value):
        return rest
    # In a program, only a sentence at the margin may be prose. "module Shop" and "use strict" are not.
    lines = _PERL_MANUAL.sub("", rest).splitlines()
    return "\n".join(line for line in lines if line[:1].isalpha() and kind_of(line) == "sentence")


def _is_line_of_prose(line: str) -> bool:
    if line[:1].isspace() or kind_of_line(line.rstrip()) != "prose":  # a part of a docstring, or a comment
        return False
    kind = kind_of(line)
    return kind == "sentence" or (kind == "phrase" and not _SIGN_OF_PROGRAM.search(line))
